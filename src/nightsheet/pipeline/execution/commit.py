"""The one transaction that ends a bundle's attempts. It also claims the worker's next runs, which saves another."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from nightsheet.errors import NightsheetError
from nightsheet.ledger import history, releases, transitions
from nightsheet.ledger.database import LedgerUnavailableError, Transaction
from nightsheet.ledger.run import Progress, Run
from nightsheet.logs import log
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution.claims import claim_next, claim_within
from nightsheet.pipeline.execution.outcomes import log_error, record_error
from nightsheet.pipeline.outbox.recipients import AddressBook
from nightsheet.pipeline.release.decision import Built, record_built

RETRY_SECONDS = 0.5

Outcome = Built | BaseException
"""The files that an attempt stored, or the error that ended it."""


@dataclass(frozen=True)
class Ended:
    run: Run
    progress: Progress
    outcome: Outcome


@dataclass
class Commit:
    deployment: Deployment
    ended: list[Ended]
    """The bundle's first run is the first. Each is taken off this list once it has been recorded."""
    unstarted: Sequence[Run]
    most_next: int
    going_on: tuple[Run, Progress] | None = None
    """A run that is still being built, and that takes over the bundle's place."""
    orphans: list[str] = field(default_factory=list)
    """The keys of stored files that the ledger did not take."""

    _next: Sequence[Run] = ()

    def make(self, should_stop: Callable[[], bool]) -> list[Run]:
        """Record the outcomes, and return the next runs if any are wanted and due."""
        self._write_patiently(should_stop)
        if self.orphans:
            self._remove_orphans()
        return list(self._next)

    def write(self) -> None:
        """Record all the outcomes together, or else one by one, so that one run's trouble holds up no other."""
        try:
            self._write(self.ended, self.unstarted, is_last=True)
        except Exception:
            if len(self.ended) + len(self.unstarted) + bool(self.going_on) == 1:
                raise
            self._write_one_by_one()

    def _write_one_by_one(self) -> None:
        for run in self.unstarted:
            self._write([], [run], is_last=False)
        while len(self.ended) > 1:
            self._write_one(self.ended[1], is_last=False)
        if not (self.ended and self._write_one(self.ended[0], is_last=True)):
            self._write([], [], is_last=True)

    def _write_one(self, ended: Ended, is_last: bool) -> bool:
        try:
            self._write([ended], [], is_last)
        except LedgerUnavailableError:
            raise
        except Exception:  # its lease will run out
            log.exception("it could not be recorded", extra=ended.run.log_fields)
            self.ended.remove(ended)
            return False
        return True

    def _write_patiently(self, should_stop: Callable[[], bool]) -> None:
        """Wait out a short outage of the ledger, so that the work is not lost."""
        give_up = time.monotonic() + self.deployment.workspace.settings.scheduler.lease.total_seconds()
        while True:
            try:
                self.write()
                return
            except LedgerUnavailableError:
                if time.monotonic() > give_up or should_stop():
                    raise
                time.sleep(RETRY_SECONDS)

    def _write(self, ended: Sequence[Ended], unstarted: Sequence[Run], is_last: bool) -> None:
        going_on = [self.going_on[0]] if self.going_on and is_last else []
        book = AddressBook(self.deployment.workspace)
        with self.deployment.ledger.write(by_index=True) as tx:
            periods = releases.lock_periods(tx, [*(one.run for one in ended), *unstarted, *going_on])
            recorded = [self._record(tx, book, one, runs) for one, runs in zip(ended, periods, strict=False)]
            refused = [one for one, outcome in zip(ended, recorded, strict=True) if outcome is not one.outcome]
            orphans = [key for one in refused for key in _orphans_of(tx, one)]
            for run in unstarted:
                transitions.put_back(tx, run)
            if is_last:
                self._pass_place_on(tx, may_claim=not (orphans or self.orphans))
        self.orphans += orphans
        for one, outcome in zip(ended, recorded, strict=True):
            _log(one.run, outcome)
        done = {one.run.id for one in ended}
        self.ended[:] = [one for one in self.ended if one.run.id not in done]

    def _record(self, tx: Transaction, book: AddressBook, ended: Ended, of_period: Sequence[Run]) -> Outcome | None:
        """Returns what was recorded, which is nothing if the attempt no longer holds the run."""
        run, progress, outcome = ended.run, ended.progress, ended.outcome
        if isinstance(outcome, Built):
            try:
                return outcome if record_built(tx, book, run, of_period, progress, outcome) else None
            except NightsheetError as refusal:
                outcome = refusal
        return outcome if record_error(tx, self.deployment.workspace.settings, run, progress, outcome) else None

    def _pass_place_on(self, tx: Transaction, may_claim: bool) -> None:
        settings = self.deployment.workspace.settings
        lease = settings.scheduler.lease
        if self.going_on:
            transitions.heartbeat(tx, *self.going_on, lease)
        # An earlier try whose answer was lost may have claimed them.
        resumed = [run for run in self._next if transitions.resume(tx, run, lease)]
        self._next = resumed or (claim_within(tx, settings, self.most_next) if self.most_next and may_claim else [])

    def _remove_orphans(self) -> None:
        """The next run is claimed only afterwards, since nothing would renew its lease while a store hangs."""
        with suppress(NightsheetError):
            self.deployment.store.remove(*self.orphans)
        if self.most_next and not self._next and (run := claim_next(self.deployment)):
            self._next = [run]


def _orphans_of(tx: Transaction, ended: Ended) -> list[str]:
    if not isinstance(ended.outcome, Built):
        return []
    # An earlier try whose answer was lost may have gone through, and then the files have to stay.
    named = {file.key for run in history.get_many(tx, [ended.run.id]) for file in run.files}
    return [file.key for file in ended.outcome.files if file.key and file.key not in named]


def _log(run: Run, recorded: Outcome | None) -> None:
    if recorded is None:
        log.warning("stopped: the run was cancelled, or given to another worker", extra=run.log_fields)
    elif isinstance(recorded, Built):
        size = sum(file.bytes for file in recorded.files)
        log.info("succeeded: %d rows, %d bytes", recorded.rows, size, extra=run.log_fields)
    else:
        log_error(run, recorded)
