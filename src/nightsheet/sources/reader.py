"""Reading a database through SQLAlchemy alone. The databases that have a faster and stricter way override this one."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, create_engine
from sqlalchemy.exc import ArgumentError

from nightsheet.batches import padded, result_of
from nightsheet.columns import Column, Hint, Result
from nightsheet.settings import Source

CONNECT_TIMEOUT = 10
# One idle connection is kept. The scheduler, not the pool, limits how many are at work.
POOL = {"pool_size": 1, "max_overflow": -1}

_ROWS_IN_BUFFER = 256


class Fault(Enum):
    PERMANENT = auto()
    TRANSIENT = auto()
    UNAVAILABLE = auto()
    STOPPED = auto()  # by the timeout, or else by someone on the server


class Reader:
    """One connection, for the length of one snapshot."""

    def __init__(self, connection: Connection, source: Source, zone: str) -> None:
        self.connection = connection
        self.driver: Any = connection.connection.dbapi_connection
        self.source = source
        self.zone = zone
        self.timeout = source.timeout.total_seconds()
        self.started = time.monotonic()
        self._stream: CursorResult[Any] | None = None

    @staticmethod
    def engine(url: URL) -> Engine:
        try:
            return create_engine(url, pool_pre_ping=True)
        except (TypeError, ValueError) as error:
            raise ArgumentError(str(error)) from None

    @staticmethod
    def connect_fault(error: BaseException, engine: Engine) -> Fault:
        # Nothing tells an unknown driver's missing database from its server being down, so attempts are counted.
        return Fault.TRANSIENT

    @staticmethod
    def describe(error: BaseException) -> str:
        return str(error)

    def fault(self, error: BaseException) -> Fault:
        if self.overdue():
            return Fault.STOPPED
        return Fault.TRANSIENT if self.connection.invalidated else Fault.PERMANENT

    def overdue(self) -> bool:
        return time.monotonic() - self.started >= self.timeout

    def begin(self) -> None:
        try:
            levels = self.connection.dialect.get_isolation_level_values(self.driver)
        except NotImplementedError:
            return
        if level := next((level for level in ("REPEATABLE READ", "SNAPSHOT") if level in levels), None):
            self.connection.execution_options(isolation_level=level)

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with self._timed():
            rows = self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            return list(map(tuple, rows)) if rows.returns_rows else []

    def read(self, sql: str, hints: Sequence[Hint]) -> Result:
        names, hints = self._start_stream(sql, hints)
        return result_of(names, self._streamed(), hints, self.zone, self.source.timezone)

    def columns(self, sql: str, hints: Sequence[Hint]) -> tuple[Column, ...]:
        names, hints = self._start_stream(sql, hints)
        self._close_stream()
        return result_of(names, (), hints).columns

    def interrupt(self) -> None:
        """Stop the running query, from any thread. The connection is not used again."""
        if stop := getattr(self.driver, "cancel", None) or getattr(self.driver, "interrupt", None):
            stop()

    def end(self) -> bool:
        """Leave nothing running, and tell whether the connection is as good as new."""
        self._close_stream()
        return False

    def _start_stream(self, sql: str, hints: Sequence[Hint]) -> tuple[list[str], list[Hint]]:
        options = {"no_parameters": True, "stream_results": True, "max_row_buffer": _ROWS_IN_BUFFER}
        with self._timed():
            self._stream = self.connection.exec_driver_sql(sql, execution_options=options)
        described = self._stream.cursor.description
        hints = [
            replace(hint, precision=column[4], scale=column[5]) if column[4] and (column[5] or 0) > 0 else hint
            for hint, column in zip(padded(hints, len(described)), described, strict=True)
        ]
        return list(self._stream.keys()), hints

    def _streamed(self) -> Iterator[Sequence[Any]]:
        while self._stream is not None:
            with self._timed():
                if not (rows := self._stream.fetchmany(_ROWS_IN_BUFFER)):
                    return
            yield from rows

    def _close_stream(self) -> None:
        if self._stream is not None:
            self._stream.close()

    @contextmanager
    def _timed(self) -> Iterator[None]:
        if self.overdue():
            raise TimeoutError
        timer = threading.Timer(self.started + self.timeout - time.monotonic(), self.interrupt)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
