"""Carries out the runs that a worker has claimed together: one after the other, with one commit for all.

A bundle is mostly one run. It has more only while quick runs are waiting, for which the ledger would otherwise take a
quarter of the time. The first run holds the bundle's one place at the source.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from nightsheet.errors import TransientError
from nightsheet.ledger.run import Progress, Run
from nightsheet.logs import carrying_on
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution.commit import Commit, Ended
from nightsheet.pipeline.execution.execute import attempt
from nightsheet.pipeline.execution.lease import LeaseKeeper
from nightsheet.pipeline.execution.outcomes import SkippedError
from nightsheet.pipeline.release.decision import Built
from nightsheet.pipeline.scheduling.dispatch import Send
from nightsheet.storage.store import StoreUnavailableError

PLANNED_SECONDS = 0.15
"""How long a bundle is meant to take. A more urgent run can be kept waiting for about this long."""
LONGEST_SECONDS = 0.3
"""After this, a bundle gives up the runs that it has not started, and commits those that it has ended."""
MOST_RUNS = 32
_GROWTH = 4


class Bundle:
    def __init__(
        self,
        deployment: Deployment,
        runs: Sequence[Run],
        should_stop: Callable[[], bool] = lambda: False,
        send: Send = lambda _: None,
    ) -> None:
        self._deployment, self._should_stop, self._send = deployment, should_stop, send
        self._unstarted = deque(runs)
        self._ended: list[Ended] = []
        self._orphans: list[str] = []
        self._lock = threading.Lock()
        self._current: Run | None = None
        self._began, self._count = time.monotonic(), 0

    def carry_out(
        self,
        goes_on: Callable[[], bool] = lambda: False,
        on_rows: Callable[[int], None] | None = None,
        only_format: str | None = None,
    ) -> list[Run]:
        """Make the files under a lease, and commit the outcomes, whatever they are. Only a request to exit is raised.

        If the caller then `goes_on`, its next runs are claimed with the same commit, and returned.
        """
        deployment, run = self._deployment, self._start_next()
        while True:
            scheduler, look = deployment.workspace.settings.scheduler, partial(self._look, run)
            with LeaseKeeper(deployment.ledger, scheduler, run, self._should_stop, on_rows, look) as keeper:
                outcome = attempt(deployment, run, keeper, only_format)
                is_exit = isinstance(outcome, SystemExit | KeyboardInterrupt)
                is_usual = isinstance(outcome, Built | SkippedError) and not keeper.holds_places
                may_go_on = not (is_exit or self._should_stop())
                with self._lock:
                    self._current = None
                    self._ended.append(Ended(run, keeper.progress, outcome))
                    if self._unstarted and is_usual and may_go_on and self._seconds() < LONGEST_SECONDS:
                        run = self._start_next()
                        continue
                following = self._commit((self._next_size() if is_usual else 1) if may_go_on and goes_on() else 0)
            if isinstance(outcome, BaseException) and is_exit:
                raise outcome
            return following

    def _start_next(self) -> Run:
        run = self._unstarted.popleft()
        if self._count and run.started_at:
            run = replace(run, attempts=1, started_at=run.started_at + timedelta(seconds=self._seconds()))
        self._current, self._count = run, self._count + 1
        return run

    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def _next_size(self) -> int:
        fitting = int(PLANNED_SECONDS * self._count / max(self._seconds(), 1e-6))
        return max(min(fitting, _GROWTH * self._count, MOST_RUNS), 1)

    def _sync_files(self) -> None:
        """If the disk reports an error, none of the files can be trusted."""
        built = {at: ended.outcome for at, ended in enumerate(self._ended) if isinstance(ended.outcome, Built)}
        keys = {file.key: at for at, one in built.items() for file in one.files if file.key}
        started, errors = time.perf_counter(), dict[int, Exception]()
        try:
            for key in self._deployment.store.sync(*keys) if keys else ():
                errors[keys[key]] = TransientError("its file was removed from the store before it could be recorded")
        except StoreUnavailableError as error:
            errors = dict.fromkeys(built, error)
        for at, outcome in built.items():
            self._ended[at] = replace(self._ended[at], outcome=errors.get(at, outcome))
            self._ended[at].progress.store_seconds += (time.perf_counter() - started) / len(built)

    def _commit(self, most_next: int) -> list[Run]:
        self._sync_files()
        commit = Commit(self._deployment, self._ended, self._unstarted, most_next, orphans=self._orphans)
        following = commit.make(self._should_stop)
        self._wake_others(commit, following)
        return following

    def _look(self, run: Run, progress: Progress) -> list[Run]:
        """Called on the supervisors' thread, whose heartbeats must not wait for the disk. Gives the other runs."""
        held = [*(ended.run for ended in self._ended.copy()), *self._unstarted.copy()]
        others = [other for other in held if other.id != run.id]
        if others and run is self._current and self._seconds() >= LONGEST_SECONDS and not self._lock.locked():
            threading.Thread(target=self._stand_alone, args=(run, progress), daemon=True).start()
        return others

    def _stand_alone(self, run: Run, progress: Progress) -> None:
        """No run waits for a slow one, which takes over the place at the source."""
        with carrying_on("breaking up a bundle"), self._lock:
            if run is self._current and (self._ended or self._unstarted):
                self._sync_files()
                commit = Commit(self._deployment, self._ended, self._unstarted, 0, (run, progress), self._orphans)
                commit.write()
                self._ended, self._unstarted = [], deque()
                self._wake_others(commit, [])

    def _wake_others(self, commit: Commit, following: Sequence[Run]) -> None:
        """An idle worker may have got the messages of these runs while they were claimed."""
        if freed := {run.id for run in commit.unstarted}.difference(run.id for run in following):
            with carrying_on("waking the workers"):
                self._send(dict.fromkeys(sorted(freed), 0))
