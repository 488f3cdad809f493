"""The file store. A file counts only once the ledger names it, and by then it is whole and on the disk."""

import hashlib
import io
import os
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from nightsheet.config.settings import FILE, Settings
from nightsheet.config.urls import expand
from nightsheet.errors import NightsheetError, UnavailableError
from nightsheet.storage.bucket import SCHEME, Bucket
from nightsheet.storage.folder import Folder
from nightsheet.storage.view import View

ANY_TEXT = "*"


class StoreUnavailableError(UnavailableError):
    pass


class FileLostError(NightsheetError):
    """A file that the ledger names is missing or damaged."""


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


@dataclass
class _Proof:
    """A file whose digest was right. It lasts while anyone reads it, so parallel readers fetch and hash it once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    file: BinaryIO | None = None


class Store:
    def __init__(self, settings: Settings) -> None:
        self._place = _place(settings)
        self._proofs = weakref.WeakValueDictionary[object, _Proof]()
        self._lock = threading.Lock()

    def location(self, key: str) -> str:
        return self._place.location(key)

    @contextmanager
    def draft(self, key: str) -> Iterator[Draft]:
        """A local file to write into. It is gone afterwards, unless it was published."""
        with self._being("written"), self._place.draft(key) as (file, scratch):
            yield Draft(key, file, scratch)

    def publish(self, draft: Draft, media_type: str) -> Stored:
        """Move a finished draft into the store. Call it before the draft's `with` block ends, and `sync` later."""
        stored = _measure(draft.key, draft.file)
        self._place.put(draft.key, draft.file, media_type)
        return stored

    def sync(self, *keys: str) -> set[str]:
        """Make published files outlast a power cut. The ledger may name them only after this.

        Returns the keys of any that have been removed meanwhile.
        """
        with self._being("written"):
            return self._place.sync(keys)

    @contextmanager
    def open(self, stored: Stored) -> Iterator[BinaryIO]:
        """Open a stored file for reading, after checking its size and digest."""
        with self._being("read"):
            try:
                version = stored, self._place.stamp(stored.key)
                with self._lock:
                    proof = self._proofs.setdefault(version, _Proof())
                with proof.lock:
                    proof.file = proof.file or self._prove(stored, proof)
            except FileNotFoundError:
                raise self._lost(stored, "is missing from the store") from None
        with io.BufferedReader(View(proof.file, stored.bytes)) as file:
            yield file

    def read_note(self, name: str) -> bytes | None:
        """A small file beside the tenants' folders, or None if there is none."""
        with self._being("read"), suppress(FileNotFoundError), self._place.fetch(name) as file:
            return file.read()
        return None

    def write_note(self, name: str, content: bytes) -> None:
        with self._being("written"):
            self._place.write_note(name, content)

    def has_tenant_folders(self) -> bool:
        with self._being("read"), suppress(FileNotFoundError):
            return any(re.search("-[0-9a-f]{16}/?$", name) for name in self._place.top_names())
        return False

    def has(self, stored: Stored) -> bool:
        """Whether the store has this file with the right size and digest."""
        with suppress(FileLostError), self.open(stored):
            return True
        return False

    def remove(self, *keys: str) -> None:
        """Take away files and any drafts of them. In a file's name, ANY_TEXT makes a key stand for all that match."""
        with self._being("tidied"):
            self._place.remove([found for key in keys for found in self._matching(key)])

    def remove_folder(self, name: str) -> None:
        with self._being("tidied"):
            self._place.remove_folder(name)

    def _matching(self, key: str) -> list[str]:
        if ANY_TEXT not in key:
            return [key]
        return [found for found in self._place.keys_in(key.rpartition("/")[0]) if fnmatchcase(found, key)]

    def _prove(self, stored: Stored, proof: _Proof) -> BinaryIO:
        file = self._place.fetch(stored.key)
        weakref.finalize(proof, file.close)
        if _measure(stored.key, file) != stored:
            file.close()
            raise self._lost(stored, "is damaged")
        return file

    def _lost(self, stored: Stored, how: str) -> FileLostError:
        return FileLostError(f"the file {self.location(stored.key)} {how}; `nightsheet run` builds it anew")

    @contextmanager
    def _being(self, used: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            root = self.location("").rstrip("/")
            raise StoreUnavailableError(f"the file store {root} cannot be {used}: {error.strerror or error}") from None


def _place(settings: Settings) -> Folder | Bucket:
    url = expand(settings.storage_url, "storage_url")
    if url.startswith(SCHEME) and url.removeprefix(SCHEME).strip("/") and "@" not in url:
        return Bucket(url, settings.s3)
    if "://" in url.removeprefix("file://"):
        raise NightsheetError(f"{FILE}: storage_url must be a folder, or s3://bucket/prefix with its keys under [s3]")
    return Folder(settings.root / Path(url.removeprefix("file://")).expanduser())


def _measure(key: str, file: BinaryIO) -> Stored:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return Stored(key, size, hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
