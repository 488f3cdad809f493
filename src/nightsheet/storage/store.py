"""The file store. A file is in it whole or not at all, and counts only once the ledger names it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from nightsheet.errors import NightsheetError, UnavailableError
from nightsheet.settings import Settings


class StoreUnavailableError(UnavailableError):
    pass


@dataclass(frozen=True)
class Stored:
    key: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Draft:
    key: str
    file: BinaryIO
    scratch: Path
    """A local folder for the writer's anonymous temporary files."""


class Store:
    def __init__(self, settings: Settings) -> None:
        self._root = settings.root / settings.storage_url

    def location(self, key: str) -> str:
        return str(self._root / key)

    @contextmanager
    def draft(self, key: str) -> Iterator[Draft]:
        """A local file to write into. It is gone afterwards, unless it was published."""
        part = self._root / f"{key}.part"
        try:
            self._root.mkdir(0o700, parents=True, exist_ok=True)
            part.parent.mkdir(0o700, exist_ok=True)
            try:
                with os.fdopen(os.open(part, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600), "w+b") as file:
                    yield Draft(key, file, part.parent)
            finally:
                part.unlink(missing_ok=True)
        except OSError as error:
            raise StoreUnavailableError(f"the file store {self._root} cannot be written: {error.strerror}") from None

    def publish(self, draft: Draft) -> Stored:
        """Call it inside `draft`."""
        size = draft.file.seek(0, os.SEEK_END)
        draft.file.seek(0)
        digest = hashlib.file_digest(draft.file, "sha256").hexdigest()  # type: ignore[call-overload]
        os.fsync(draft.file.fileno())
        path = self._root / draft.key
        (self._root / f"{draft.key}.part").rename(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return Stored(draft.key, size, digest)

    @contextmanager
    def open(self, stored: Stored) -> Iterator[BinaryIO]:
        """The file, once it has proved to be the one that was stored."""
        path = self._root / stored.key
        if not path.is_file():
            raise NightsheetError(f"the file {path} is missing from the store; `nightsheet run` builds it anew")
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != stored.sha256:
                raise NightsheetError(f"the file {path} is damaged; `nightsheet run` builds it anew")
            file.seek(0)
            yield file

    def remove(self, key: str) -> None:
        """Take away a file and any draft of it."""
        for name in (key, f"{key}.part"):
            (self._root / name).unlink(missing_ok=True)
