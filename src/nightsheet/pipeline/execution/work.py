"""Claiming runs and carrying them out, in a worker or in the command that asked."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta

from nightsheet.ledger import history, queue, transitions
from nightsheet.ledger.monitoring.presence import this_process
from nightsheet.ledger.run import Run
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution.bundle import Bundle
from nightsheet.pipeline.execution.claims import claim_next
from nightsheet.pipeline.scheduling.dispatch import SHIFT_SECONDS, Send, reap

TURN_POLL_SECONDS = 0.1
CLAIM_TIME = timedelta(milliseconds=20)


def work(deployment: Deployment, woken_for: int, send: Send, should_stop: Callable[[], bool]) -> None:
    """Carry out due runs, the most urgent first, until none is left that there is room for.

    The run that the message was for is usually the first. When a more urgent one takes its turn, it comes after.
    """
    shift_ends = time.monotonic() + SHIFT_SECONDS
    if should_stop():
        return
    if not (run := claim_next(deployment)):
        _wake_again_if_early(deployment, woken_for, send)
        return

    def in_shift() -> bool:
        return time.monotonic() <= shift_ends

    runs = [run]
    while following := Bundle(deployment, runs, should_stop, send).carry_out(goes_on=in_shift):
        runs = following
    if not in_shift():
        send({runs[-1].id: 0})


def work_inline(
    deployment: Deployment, run: Run, on_rows: Callable[[int], None], only_format: str | None = None
) -> Run:
    """Carry out an inline run here, as soon as its source has room, and return it as it ended."""
    started = wait_for_turn(deployment, run)
    if started:
        Bundle(deployment, [started]).carry_out(on_rows=on_rows, only_format=only_format)
    with deployment.ledger.read() as tx:
        return history.get(tx, run.id)


def wait_for_turn(deployment: Deployment, run: Run) -> Run | None:
    """Claim an inline run once its source has room. Returns None if it was cancelled meanwhile."""
    settings = deployment.workspace.settings
    cap, lease = settings.caps.get(run.source, sys.maxsize), settings.scheduler.lease
    while True:
        with deployment.ledger.write() as tx:
            # A worker's commit locks its period's runs and then the claims. The other order could deadlock with it.
            history.lock(tx, run.id)
            tx = tx.locking(queue.CLAIMS)
            started = transitions.start(tx, run, this_process(), lease) if queue.has_turn(tx, run, cap) else None
            if started or not transitions.hold_place(tx, run, lease):
                return started
        time.sleep(TURN_POLL_SECONDS)
        reap(deployment)


def _wake_again_if_early(deployment: Deployment, run_id: int, send: Send) -> None:
    """Send a run's message again if it came early, since the worker's clock may be ahead of the ledger's."""
    with deployment.ledger.read() as tx:
        start = queue.start_of(tx, run_id)
    if start and -CLAIM_TIME < start - tx.now < deployment.workspace.settings.scheduler.tick:
        send({run_id: (start - tx.now + CLAIM_TIME).total_seconds()})
