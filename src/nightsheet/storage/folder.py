"""Files on a local disk, which outlast a power cut once they have been synced."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_POOL = ThreadPoolExecutor(8, "sync")  # kept, since starting its threads takes about as long as the syncs


def settle(file: BinaryIO, part: Path, path: Path) -> None:
    """Give `file`, which is open under the name `part`, its lasting name."""
    file.flush()
    os.fsync(file.fileno())
    part.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Folder:
    """A store that only its owner can read. Keys are `<tenant's folder>/<file>`."""

    root: Path

    def location(self, key: str) -> str:
        return str(self.root / key)

    @contextmanager
    def draft(self, key: str) -> Iterator[tuple[BinaryIO, Path]]:
        part = self._part(key)
        if not part.parent.is_dir():
            self.root.mkdir(0o700, parents=True, exist_ok=True)
            part.parent.mkdir(0o700, exist_ok=True)
        try:
            with os.fdopen(os.open(part, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600), "w+b") as file:
                yield file, part.parent
        finally:
            part.unlink(missing_ok=True)

    def put(self, key: str, draft: BinaryIO, media_type: str) -> None:
        """Until it is synced, a power cut can leave part of the file. The ledger does not name it yet, so it goes."""
        draft.flush()
        self._part(key).replace(self.root / key)

    def sync(self, keys: Sequence[str]) -> set[str]:
        """Several files are synced at the same time, since the disk can then serve them with one flush."""
        found = [self._sync_file(keys[0])] if len(keys) == 1 else list(_POOL.map(self._sync_file, keys))
        _sync(self.root)  # a tenant's folder may be new
        return {key for key, is_there in zip(keys, found, strict=True) if not is_there}

    def _sync_file(self, key: str) -> bool:
        path = self.root / key
        with suppress(FileNotFoundError):
            _sync(path)
            _sync(path.parent)
            return True
        return False

    def write_note(self, name: str, content: bytes) -> None:
        own_name = f"{name}.{uuid.uuid4().hex}"  # other processes may be writing it too
        with self.draft(own_name) as (file, _):
            file.write(content)
            settle(file, self._part(own_name), self.root / name)

    def top_names(self) -> list[str]:
        return [path.name for path in self.root.iterdir()]

    def stamp(self, key: str) -> object:
        """A value that changes whenever the file is changed or replaced."""
        stat = (self.root / key).stat()
        return stat.st_ino, stat.st_size, stat.st_ctime_ns

    def fetch(self, key: str) -> BinaryIO:
        return (self.root / key).open("rb")

    def keys_in(self, folder: str) -> list[str]:
        return [f"{folder}/{path.name}" for path in (self.root / folder).glob("*")]

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)
            self._part(key).unlink(missing_ok=True)

    def remove_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / name)

    def _part(self, key: str) -> Path:
        return self.root / f"{key}.part"
