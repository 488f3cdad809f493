import io
import random
import resource
import threading
import zipfile

import pytest

from nightsheet.xlsx.archive import Archive, Spool, pack
from nightsheet.xlsx.shelf import Shelf

NOISE = random.Random(1).randbytes(1_500_000)


def test_a_part_is_its_pieces_in_order(tmp_path):
    out, fixed = io.BytesIO(), pack(b"fixed")
    with Shelf(tmp_path) as shelf, Archive(out) as archive:
        body = Spool(shelf)
        for data in (b"first", NOISE, b"", b"small", NOISE[::-1], b"last"):
            body.write(data)
        archive.add("xl/sheet.xml", b"head", body, fixed)
        archive.add("xl/média.xml", fixed)
        archive.add("empty")
        assert not list(tmp_path.iterdir())
    with zipfile.ZipFile(out) as package:
        assert {name: package.read(name) for name in package.namelist()} == {
            "xl/sheet.xml": b"headfirst" + NOISE + b"small" + NOISE[::-1] + b"lastfixed",
            "xl/média.xml": b"fixed",
            "empty": b"",
        }
        assert {part.extract_version for part in package.infolist()} == {20}


def test_pieces_made_on_other_threads_keep_their_order(tmp_path):
    second_is_made, out = threading.Event(), io.BytesIO()

    def first():
        assert second_is_made.wait(30)
        return [b"fir", memoryview(b"st ")]

    with Shelf(tmp_path) as shelf, Archive(out) as archive:
        body = Spool(shelf)
        body.write_made(first)
        body.write_made(lambda: second_is_made.set() or [b"second "])
        body.write(b"third")
        archive.add("part", body)
    assert zipfile.ZipFile(out).read("part") == b"first second third"


def test_a_part_of_over_four_gigabytes_uses_zip64():
    out = io.BytesIO()
    with Archive(out) as archive:
        archive.add("large", *[pack(bytes(2**24))] * 257)
        archive.add("small", b"after")
    with zipfile.ZipFile(out) as package, package.open("large") as large:
        assert package.getinfo("large").file_size == 257 * 2**24
        assert large.read(5) == bytes(5)
        assert package.read("small") == b"after"


def test_parts_may_lie_beyond_four_gigabytes(tmp_path):
    class Sparse(io.FileIO):
        def write(self, data):
            return self.seek(len(data), io.SEEK_CUR) if data is filler.data else super().write(data)

    filler = pack(NOISE)
    with Sparse(tmp_path / "large.zip", "w") as out, Archive(out) as archive:
        archive.add("large", *[filler] * 3000)
        archive.add("small", b"after")
    with zipfile.ZipFile(tmp_path / "large.zip") as package:
        assert package.getinfo("small").header_offset > 2**32
        assert package.read("small") == b"after"


def test_a_full_disk_under_the_second_thread_fails_the_writer(tmp_path):
    out, limits = io.BytesIO(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with Shelf(tmp_path) as shelf:
        body = Spool(shelf)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"), Archive(out) as archive:  # noqa: PT012
                body.write(NOISE)
                archive.add("sheet", body)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not zipfile.is_zipfile(out)
