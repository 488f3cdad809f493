"""The zip file around a workbook's parts.

Python's zipfile cannot take data that is already compressed. Here a part is a run of pieces, each deflated by itself
and ended on a byte boundary. So fixed parts are compressed once for all tenants, and a sheet's rows before its head.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Self

from isal import isal_zlib

from nightsheet.data.spooled import spooled_bytes
from nightsheet.xlsx.shelf import Shelf

_LEVEL = 2
_LAST_BLOCK = b"\x03\x00"
_SMALL = 1_000_000  # less than this is not worth a thread or a file
_ZIP32_SIZE = 0xFFFF_FFFF
_ZIP32_COUNT = 0xFFFF
_UTF8_NAMES = 0x800
_DEFLATED = 8
_JANUARY_1980 = 0x21  # no clock in the file, so that the same rows give the same bytes


@dataclass(frozen=True, slots=True)
class Packed:
    """A piece of a part, compressed. `crc` and `size` are those of the original."""

    data: bytes
    crc: int
    size: int


def pack(*runs: bytes | memoryview) -> Packed:
    deflater, data, crc = isal_zlib.compressobj(_LEVEL, wbits=-isal_zlib.MAX_WBITS), [], 0
    for run in runs:
        crc = isal_zlib.crc32(run, crc)
        data.append(deflater.compress(run))
    return Packed(b"".join([*data, deflater.flush(isal_zlib.Z_SYNC_FLUSH)]), crc, sum(map(len, runs)))


class Spool:
    """A long piece of a part, made and compressed on other threads while the next rows are fetched."""

    def __init__(self, shelf: Shelf) -> None:
        self.crc = self.size = self._compressed = 0
        self._shelf = shelf
        self._pieces: list[bytes | range] = []

    def write(self, data: bytes) -> None:
        if self._shelf.is_idle and len(data) < _SMALL:
            self._append(pack(data))
        else:
            self.write_made(lambda: [data])

    def write_made(self, make: Callable[[], Sequence[bytes | memoryview]]) -> None:
        """Add the bytes that `make` returns. It is called on another thread."""
        self._shelf.submit(lambda: pack(*make()), self._append)

    def finish(self) -> int:
        """Wait for the writes, and give their compressed size."""
        self._shelf.wait()
        return self._compressed

    def copy_to(self, out: BinaryIO) -> None:
        for piece in self._pieces:
            out.write(piece if isinstance(piece, bytes) else self._shelf.file.get_bytes(piece))

    def _append(self, packed: Packed) -> None:
        size = len(packed.data)
        self._compressed += size
        stays = self._compressed <= _SMALL and self._shelf.take_room(size)
        self._pieces.append(packed.data if stays else self._shelf.file.put_bytes(packed.data))
        spooled_bytes.set(spooled_bytes.get() + size)
        self.crc = isal_zlib.crc32_combine(self.crc, packed.crc, packed.size)
        self.size += packed.size


class Archive:
    """Writes parts to `out` as they are added, and the directory when the block ends without an error."""

    def __init__(self, out: BinaryIO) -> None:
        self._out = out
        self._offset = 0
        self._directory: list[bytes] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._out.write(b"".join(self._directory) + self._ending())
            self._out.flush()

    def add(self, name: str, *content: bytes | Packed | Spool) -> None:
        pieces = [pack(piece) if isinstance(piece, bytes) else piece for piece in content]
        crc, size, compressed = 0, 0, len(_LAST_BLOCK)
        for piece in pieces:
            compressed += piece.finish() if isinstance(piece, Spool) else len(piece.data)
            crc, size = isal_zlib.crc32_combine(crc, piece.crc, piece.size), size + piece.size
        header, entry = _headers(name, crc, size, compressed, self._offset)
        self._out.write(header)
        for piece in pieces:
            if isinstance(piece, Spool):
                piece.copy_to(self._out)
            else:
                self._out.write(piece.data)
        self._out.write(_LAST_BLOCK)
        self._directory.append(entry)
        self._offset += len(header) + compressed

    def _ending(self) -> bytes:
        count, size, start = len(self._directory), sum(map(len, self._directory)), self._offset
        short = min(count, _ZIP32_COUNT)
        ending = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, short, short, size, min(start, _ZIP32_SIZE), 0)
        if count < _ZIP32_COUNT and start < _ZIP32_SIZE:
            return ending
        record = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, start)
        return record + struct.pack("<4sLQL", b"PK\6\7", 0, start + size, 1) + ending


def _headers(name: str, crc: int, size: int, compressed: int, offset: int) -> tuple[bytes, bytes]:
    """A part's own header, and its entry in the directory."""
    version, local_extra, extra = 20, b"", b""
    if max(size, compressed, offset) >= _ZIP32_SIZE:
        version = 45
        local_extra = struct.pack("<2H2Q", 1, 16, size, compressed)
        extra = struct.pack("<2H3Q", 1, 24, size, compressed, offset)
        size = compressed = offset = _ZIP32_SIZE
    encoded, flags = name.encode(), 0 if name.isascii() else _UTF8_NAMES
    common = struct.pack("<5H3LH", version, flags, _DEFLATED, 0, _JANUARY_1980, crc, compressed, size, len(encoded))
    header = b"PK\3\4" + common + struct.pack("<H", len(local_extra)) + encoded + local_extra
    entry = b"PK\1\2" + struct.pack("<H", version) + common + struct.pack("<4H2L", len(extra), 0, 0, 0, 0, offset)
    return header, entry + encoded + extra
