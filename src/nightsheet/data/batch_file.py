"""Keeps batches in an anonymous file, which is made only when the first one is put in."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from nightsheet.data.encoded import Batch, Encoded

_VIEW_BYTES = 16  # for each value, any of which may be a text, whose view the estimated size leaves out


@dataclass(frozen=True, slots=True)
class Place:
    """Where a batch is in the file, and how its bytes become a frame."""

    span: range
    height: int
    decode: Callable[[bytes], pl.DataFrame]


class BatchFile:
    """The batches are not compressed, since that would take longer than all the rest of keeping them."""

    def __init__(self, scratch: Path) -> None:
        self._size = 0
        self._scratch = scratch
        self._file: IO[bytes] | None = None

    def put(self, batch: Batch) -> Place:
        if isinstance(batch, Encoded):
            return Place(self.put_bytes(batch.data), batch.height, batch.decode)
        return Place(self._append(batch.write_ipc_stream), batch.height, pl.read_ipc_stream)

    def get(self, place: Place) -> Encoded:
        return Encoded(self.get_bytes(place.span), place.height, place.decode)

    def put_bytes(self, data: bytes) -> range:
        return self._append(lambda file: file.write(data))

    def get_bytes(self, span: range) -> bytes:
        assert self._file
        return os.pread(self._file.fileno(), len(span), span.start)

    def _append(self, write: Callable[[IO[bytes]], object]) -> range:
        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        write(self._file)
        self._file.flush()
        start, self._size = self._size, os.fstat(self._file.fileno()).st_size
        return range(start, self._size)

    def close(self) -> None:
        """Drop the batches. A later `put` starts a new file."""
        if self._file:
            self._file.close()
        self._file, self._size = None, 0


def bytes_in_memory(batch: Batch) -> int:
    if isinstance(batch, Encoded):
        return len(batch.data)
    return int(batch.estimated_size()) + _VIEW_BYTES * batch.height * batch.width
