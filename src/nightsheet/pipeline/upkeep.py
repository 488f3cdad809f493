"""Tidying up: a bounded amount at each tick, or all at once where there is no beat."""

import time

from nightsheet.ledger import audit, litter, presence, sessions
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.files import file_key
from nightsheet.pipeline.retention import discard_files, prune_slice

BATCH = 200
AUDIT_BATCH = 1000
MAX_SECONDS = 5


def upkeep(deployment: Deployment) -> None:
    """It goes on while it finds work, for up to a quarter of a tick."""
    stop = time.monotonic() + min(deployment.workspace.settings.scheduler.tick.total_seconds() / 4, MAX_SECONDS)
    _forget(deployment)
    while True:
        step = prune_slice(deployment)
        while discard_files(deployment) and time.monotonic() < stop:
            pass
        if step.is_last or not step.removed or time.monotonic() > stop:
            break
    sweep_litter(deployment)


def full_upkeep(deployment: Deployment) -> None:
    step = prune_slice(deployment, from_start=True)
    while not step.is_last:
        step = prune_slice(deployment)
    while _forget(deployment) or discard_files(deployment):
        pass
    sweep_litter(deployment)


def sweep_litter(deployment: Deployment) -> None:
    """Remove what failed attempts left. Only they are looked at, so no other file in the store is ever at risk."""
    with deployment.ledger.read() as tx:
        due = litter.due(tx, BATCH)
    if due:
        deployment.store.remove(*(file_key(one.run, one.claim) for one in due))
        with deployment.ledger.write() as tx:
            litter.swept(tx, due, deployment.workspace.settings.scheduler.max_wait)


def _forget(deployment: Deployment) -> int:
    with deployment.ledger.write() as tx:
        presence.forget_the_dead(tx)
        sessions.prune(tx)
        return audit.prune(tx, tx.now - deployment.workspace.settings.web.audit_retention, AUDIT_BATCH)
