"""Renews an attempt's lease while it works, and interrupts it if its run was cancelled or taken away."""

import time
from collections.abc import Callable, Sequence

from nightsheet.config.settings import Scheduler
from nightsheet.ledger import transitions
from nightsheet.ledger.database import Ledger
from nightsheet.ledger.run import Progress, Run
from nightsheet.logs import log
from nightsheet.pipeline.execution.supervisor import Supervisor

MAX_HEARTBEAT_SECONDS = 2
"""The longest time between heartbeats. It bounds how soon a cancellation is noticed."""


class LeaseLostError(Exception):
    """The run was cancelled, or given to another worker."""


class LeaseKeeper(Supervisor):
    runs_functions_apart = True

    def __init__(
        self,
        ledger: Ledger,
        scheduler: Scheduler,
        run: Run,
        should_stop: Callable[[], bool],
        on_rows: Callable[[int], None] | None,
        companions: Callable[[Progress], Sequence[Run]] = lambda _: (),
    ) -> None:
        """`companions` gives the other runs that the worker holds. It is asked at each look, and must not wait."""
        super().__init__(scheduler.time_limit, should_stop)
        self._ledger, self._lease, self._run, self._on_rows = ledger, scheduler.lease, run, on_rows
        self._companions = companions
        self._interval = min(scheduler.lease.total_seconds() / 4, MAX_HEARTBEAT_SECONDS)
        self._next_heartbeat = self._started + self._interval

    def note(self, message: str) -> None:
        super().note(message)
        log.debug("%s", message, extra=self._run.log_fields)

    def look(self) -> None:
        if self._on_rows:
            self._on_rows(self.progress.rows)
        super().look()

    def _reason_to_stop(self) -> Exception | None:
        if reason := super()._reason_to_stop():
            return reason
        companions = self._companions(self.progress)
        if time.monotonic() < self._next_heartbeat:
            return None
        self._next_heartbeat = time.monotonic() + self._interval
        if companions:
            *_, is_held = map(self._extend_lease, [*companions, self._run])
        else:
            with self._ledger.write() as tx:
                is_held = transitions.heartbeat(tx, self._run, self.progress, self._lease)
        return None if is_held else LeaseLostError()

    def _extend_lease(self, run: Run) -> bool:
        with self._ledger.write() as tx:  # one for each run, so that it holds no lock while it waits for another
            return transitions.extend_lease(tx, run, self._lease)
