"""Opening a template's file, and refusing one that is no ordinary workbook."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from nightsheet.errors import NightsheetError

MAX_FILE_BYTES = 20_000_000
MAX_EXPANDED_BYTES = 100_000_000
MAX_PARTS = 5_000
MAX_ELEMENTS = 2_000_000
"""Parsed, an XML element takes over 100 bytes, however short it is in the file."""

SAVE_AS = 'save it from Excel as "Excel Workbook (*.xlsx)"'
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_SMALLER = "a template needs only a few sample rows and small pictures"


def read_parts(path: Path) -> dict[str, bytes]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise NightsheetError(f"{path.name}: the file is over {MAX_FILE_BYTES // 10**6} MB; {_SMALLER}")
        with path.open("rb") as file:
            if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
                raise NightsheetError(
                    f"{path.name}: this is an old .xls workbook, or one that is encrypted; {SAVE_AS}, with no password"
                )
            with ZipFile(file) as package:
                return _expanded(package, path.name)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise damaged(path.name, error) from error
    except OSError as error:
        raise NightsheetError(f"{path.name}: the template cannot be read: {error.strerror} ({path})") from error


def damaged(name: str, cause: object) -> NightsheetError:
    return NightsheetError(f"{name}: the file is damaged or is not an .xlsx workbook ({cause}); {SAVE_AS}")


def _expanded(package: ZipFile, name: str) -> dict[str, bytes]:
    entries = [entry for entry in package.infolist() if not entry.is_dir()]
    if len(entries) > MAX_PARTS:
        raise NightsheetError(f"{name}: the workbook has over {MAX_PARTS:,} parts; {_SMALLER}")
    if sum(entry.file_size for entry in entries) > MAX_EXPANDED_BYTES:
        raise NightsheetError(f"{name}: the workbook expands to over {MAX_EXPANDED_BYTES // 10**6} MB; {_SMALLER}")
    if any(entry.flag_bits & 1 for entry in entries):
        raise NightsheetError(f"{name}: the file is encrypted; {SAVE_AS}, with no password")
    parts = {}
    for entry in entries:
        with package.open(entry) as part:  # a read of a stated length expands no more, whatever the entry claims
            parts[entry.filename.replace("\\", "/")] = part.read(entry.file_size + 1)
    markup = (part for part in parts.values() if part[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"))
    if sum(part.count(b"<") - part.count(b"</") for part in markup) > MAX_ELEMENTS:
        raise NightsheetError(f"{name}: the workbook has over {MAX_ELEMENTS:,} XML elements; {_SMALLER}")
    return parts
