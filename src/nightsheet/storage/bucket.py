"""Files in S3 or a compatible service. An object appears there only when its upload is complete."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from nightsheet.config.destinations import S3
from nightsheet.config.urls import expand
from nightsheet.errors import NightsheetError

SCHEME = "s3://"
PART_BYTES = 8 * 2**20
"""S3 takes up to 10,000 parts of at least 5 MiB."""


class Bucket:
    """Every failure is raised as an OSError. FileNotFoundError means that the bucket exists but lacks the file."""

    def __init__(self, url: str, access: S3) -> None:
        self._url, self._access = url.rstrip("/"), access
        self._name = self._url.removeprefix(SCHEME).partition("/")[0]

    def location(self, key: str) -> str:
        return f"{self._url}/{key}"

    @contextmanager
    def draft(self, key: str) -> Iterator[tuple[BinaryIO, Path]]:
        with tempfile.TemporaryFile() as file:
            yield file, Path(tempfile.gettempdir())

    def put(self, key: str, file: BinaryIO, media_type: str) -> None:
        file.seek(0)
        with self._client() as s3:
            upload = s3.open(self.location(key), "wb", block_size=PART_BYTES, ContentType=media_type)
            try:
                shutil.copyfileobj(file, upload, PART_BYTES)
                upload.close()
            except BaseException:
                upload.closed = True  # otherwise the garbage collector would publish the part that was written
                with suppress(Exception):
                    upload.discard()
                raise

    def sync(self, keys: Sequence[str]) -> set[str]:
        """An object lasts from the moment that it has been put."""
        return set()

    def write_note(self, name: str, content: bytes) -> None:
        self.put(name, io.BytesIO(content), "application/json")

    def top_names(self) -> list[str]:
        with self._client() as s3:
            return list(s3.ls(self._url, refresh=True))

    def stamp(self, key: str) -> object:
        """A fetched object is a local copy that cannot change, so there is nothing to compare."""
        return None

    def fetch(self, key: str) -> BinaryIO:
        """Download the object into a temporary file, which vanishes when it is closed."""
        with ExitStack() as unless_done, self._client() as s3:
            copy = unless_done.enter_context(tempfile.TemporaryFile())
            with s3.open(self.location(key), "rb", cache_type="none") as download:
                shutil.copyfileobj(download, copy, PART_BYTES)
            copy.seek(0)
            unless_done.pop_all()
        return copy

    def keys_in(self, folder: str) -> list[str]:
        with self._client() as s3:
            paths = s3.find(self.location(folder))
        return [f"{folder}/{path.rpartition('/')[2]}" for path in paths]

    def remove(self, keys: Iterable[str]) -> None:
        self._remove(map(self.location, keys))

    def remove_folder(self, name: str) -> None:
        with self._client() as s3:
            paths = s3.find(self.location(name))
        self._remove(paths)

    def _remove(self, paths: Iterable[str]) -> None:
        """Objects are deleted one by one, since s3fs ignores the refusals within a bulk delete."""

        def remove(path: str) -> None:
            # S3 answers 204 to deleting a key that is missing, but Google Cloud Storage answers 404.
            with suppress(FileNotFoundError), self._client() as s3:
                s3.rm_file(path)

        _connect(self._access)  # before the threads start, so that they share one client
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(remove, paths))

    @contextmanager
    def _client(self) -> Iterator[Any]:
        s3 = _connect(self._access)
        try:
            try:
                yield s3
            except FileNotFoundError:
                if not s3.exists(self._name):
                    raise OSError(f'there is no bucket "{self._name}"') from None
                raise
        except OSError:
            raise
        except Exception as error:  # botocore's and aiohttp's own, which s3fs does not translate
            raise OSError(str(error) or type(error).__name__) from None


@cache
def _connect(access: S3) -> Any:
    import fsspec

    given = {name: value and expand(value, f"s3.{name}") for name, value in vars(access).items()}
    # The ledger does the retrying. By default, s3fs would try five times, and botocore five times for each of those.
    config: dict[str, object] = {"retries": {"mode": "standard", "total_max_attempts": 2}}
    if access.endpoint_url:  # many compatible services refuse the checksum trailers of AWS
        config |= {"request_checksum_calculation": "when_required", "response_checksum_validation": "when_required"}
    try:
        s3 = fsspec.filesystem(
            "s3",
            endpoint_url=given["endpoint_url"],
            key=given["access_key"],
            secret=given["secret_key"],
            client_kwargs={"region_name": given["region"]},
            config_kwargs=config,
            fixed_upload_size=True,
            use_listings_cache=False,
        )
    except ImportError:
        raise NightsheetError("S3 needs an extra: pip install 'nightsheet[s3]'") from None
    s3.retries = 2
    return s3
