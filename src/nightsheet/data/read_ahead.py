"""Reads a report's tables ahead of their writer, so that the source is let go as soon as it has given its rows.

Reading and writing take turns on one thread. While the source has more to give, the writer gets only a share of the
time. That is all it needs beside a slow source. Beside a fast one, the rows wait: in memory, and then in a file.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Self

import polars as pl

from nightsheet.data.batch_file import BatchFile, Place, bytes_in_memory
from nightsheet.data.columns import Result
from nightsheet.data.encoded import Batch, Encoded, decoded, undecoded

WRITERS_SHARE = 0.5
"""How much time the writer gets for each second of reading. Up to this, it mostly fills waits for the server."""
SMALL_BYTES = 1_000_000
"""A report that has no more than this is read whole before any of it is written."""
MEMORY_BYTES = 16_000_000

_Kept = Batch | Future[Place]


@dataclass(eq=False)
class _Table:
    result: Result
    waiting: deque[_Kept] = field(default_factory=deque)
    """The batches that have been read, or their places in the file."""


class ReadAhead:
    """`tables` starts the query of each table, by a number of the caller's choice. Each is called once.

    Once `most_bytes` wait in the file, the source waits for the writer. With `is_read_again`, all the rows are kept.
    """

    def __init__(
        self, tables: Mapping[int, Callable[[], Result]], scratch: Path, most_bytes: int, is_read_again: bool = False
    ) -> None:
        self._unstarted = dict(tables)
        self._started: dict[int, _Table] = {}
        self._current: _Table | None = None
        self._most_bytes, self._is_read_again = most_bytes, is_read_again
        self._file = BatchFile(scratch)
        self._helper = ThreadPoolExecutor(1, "read ahead")  # its thread starts with its first task
        self._last_put: Future[Place] | None = None
        self._read_bytes = self._in_memory = self._in_file = self._file_bytes = 0
        self._began: float | None = None
        self._reading_seconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._helper.shutdown()
        self._file.close()

    def read(self, number: int) -> Result:
        """A table's result. The tables may be asked for in any order."""
        while number in self._unstarted:
            self._read_on(next_table=number)
        table = self._started[number]
        return replace(table.result, batches=self._decoded(self._batches(table)))

    def _decoded(self, batches: Iterator[Batch]) -> Iterator[pl.DataFrame]:
        """Once the source is let go, each batch is decoded on another thread while the one before is written."""
        for batch in batches:
            frame = decoded(batch)
            if self._is_all_read() and self._read_bytes > SMALL_BYTES:
                for following in batches:
                    task = self._helper.submit(decoded, following)
                    yield frame
                    frame = task.result()
            yield frame

    def _batches(self, table: _Table) -> Iterator[Batch]:
        position = 0
        while True:
            while (table is self._current and position == len(table.waiting)) or self._is_sources_turn():
                self._read_on()
            if position == len(table.waiting):
                return
            if self._is_read_again:
                yield self._load(table.waiting[position])
                position += 1
            else:
                yield self._take(table.waiting.popleft())

    def _is_all_read(self) -> bool:
        return not (self._current or self._unstarted)

    def _is_sources_turn(self) -> bool:
        if self._is_all_read() or self._file_bytes >= self._most_bytes:
            return False
        assert self._began is not None
        writing_seconds = perf_counter() - self._began - self._reading_seconds
        return self._read_bytes <= SMALL_BYTES or writing_seconds > WRITERS_SHARE * self._reading_seconds

    def _read_on(self, next_table: int | None = None) -> None:
        """Read one batch, or start the next table. A source gives one result at a time."""
        start = perf_counter()
        self._began = start if self._began is None else self._began
        if self._current is None:
            number = next(iter(self._unstarted)) if next_table is None else next_table
            self._current = self._started[number] = _Table(self._unstarted.pop(number)())
        elif (batch := next(undecoded(self._current.result.batches), None)) is None:
            self._current = None
        else:
            self._current.waiting.append(self._keep(batch))
        self._reading_seconds += perf_counter() - start

    def _keep(self, batch: Batch) -> _Kept:
        size = bytes_in_memory(batch)
        self._read_bytes += size
        if self._in_memory < MEMORY_BYTES:
            self._in_memory += size
            return batch
        self._in_file += 1
        self._file_bytes += size
        if self._last_put:  # so that batches do not pile up in memory before a slow disk
            self._last_put.result()
        self._last_put = self._helper.submit(self._file.put, batch)
        return self._last_put

    def _load(self, kept: _Kept) -> Batch:
        if isinstance(kept, Future):
            return self._file.get(kept.result())
        return kept if isinstance(kept, Encoded) else kept.clone()

    def _take(self, kept: _Kept) -> Batch:
        """Load a batch for the last time, and free its room."""
        batch = self._load(kept)
        if isinstance(kept, Future):
            self._in_file -= 1
            if not self._in_file:
                self._file_bytes = 0
                self._file.close()
        else:
            self._in_memory -= bytes_in_memory(kept)
        return batch
