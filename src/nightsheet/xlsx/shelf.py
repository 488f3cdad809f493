"""Where the rows and compressed pieces of one workbook wait until its file is put together.

All its sheets share one allowance of memory, one anonymous file and one queue for the threads, so that none of these
grows with the number of sheets.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Self, TypeVar

from nightsheet.data.batch_file import BatchFile

_MEMORY_BYTES = 16_000_000
_THREADS = 2
_POOL = ThreadPoolExecutor(_THREADS, "spool")  # for all workbooks, since the allocators keep memory for each thread

T = TypeVar("T")


class Shelf:
    def __init__(self, scratch: Path) -> None:
        self.file = BatchFile(scratch)
        self._room = _MEMORY_BYTES
        self._queued: deque[tuple[Future[Any], Callable[[Any], None]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._queued:
            wait([task for task, _ in self._queued if not task.cancel()])
            self._queued.clear()
        self.file.close()

    @property
    def is_idle(self) -> bool:
        return not self._queued

    def take_room(self, size: int) -> bool:
        """Whether this many more bytes may stay in memory. Otherwise they belong in `file`."""
        if size > self._room:
            return False
        self._room -= size
        return True

    def submit(self, make: Callable[[], T], keep: Callable[[T], None]) -> None:
        """Call `make` on another thread. `keep` gets the results later, on this thread and in their order."""
        self.wait(until=_THREADS)
        self._queued.append((_POOL.submit(make), keep))

    def wait(self, until: int = 0) -> None:
        while len(self._queued) > until:
            task, keep = self._queued.popleft()
            keep(task.result())
