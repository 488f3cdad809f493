"""Stands beside the making of a file, and interrupts it at its time limit or when it is asked to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Self

from nightsheet.errors import NightsheetError
from nightsheet.ledger.run import Progress
from nightsheet.logs import carrying_on

POLL_SECONDS = 0.2


class StoppedError(Exception):
    """The process is shutting down."""


class Supervisor:
    runs_functions_apart = False
    """Whether a report's functions get a thread of their own, so that one which hangs can be left behind."""

    def __init__(self, time_limit: timedelta, should_stop: Callable[[], bool] = lambda: False) -> None:
        self.progress = Progress(log=[])
        self.interruption: Exception | None = None
        self.holds_places = False
        """Whether it has places at further sources, which are free again only after its commit."""
        self._limit, self._should_stop = time_limit.total_seconds(), should_stop
        self._cancel_query: Callable[[], None] | None = None
        self._cancelling = threading.Lock()
        self._started = time.monotonic()

    def __enter__(self) -> Self:
        _supervisors().add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _supervisors().discard(self)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def note(self, message: str) -> None:
        """Add a line to the attempt's log."""
        self.progress.log.append(f"{datetime.now(UTC):%H:%M:%S}Z {message}")

    def raise_if_interrupted(self) -> None:
        if self.interruption:
            raise self.interruption

    @contextmanager
    def cancelling_with(self, cancel_query: Callable[[], None]) -> Iterator[None]:
        self._cancel_query = cancel_query
        try:
            yield
        finally:
            with self._cancelling:  # a late cancel would hit the connection's next user
                self._cancel_query = None

    def look(self) -> None:
        self.interruption = self.interruption or self._reason_to_stop()
        # Again at every look, since a cancel that falls between two queries stops neither.
        with self._cancelling:
            if self.interruption and self._cancel_query:
                self._cancel_query()

    def _reason_to_stop(self) -> Exception | None:
        if self.seconds > self._limit:
            return NightsheetError(
                f"it took over {self._limit:g} seconds and was stopped; make it faster, or raise scheduler.time_limit"
            )
        return StoppedError() if self._should_stop() else None


@cache
def _supervisors() -> set[Supervisor]:
    """The supervisors that this process's one background thread serves. A thread each would slow small reports."""
    supervisors: set[Supervisor] = set()

    def keep_looking() -> None:
        while True:
            time.sleep(POLL_SECONDS)
            for supervisor in supervisors.copy():
                with carrying_on("a heartbeat"):
                    supervisor.look()

    threading.Thread(target=keep_looking, daemon=True).start()
    return supervisors
