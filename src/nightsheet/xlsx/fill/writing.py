"""Putting a filled workbook's parts into its file."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import lru_cache
from itertools import chain
from typing import BinaryIO, NamedTuple, cast

from nightsheet.xlsx import strings
from nightsheet.xlsx.archive import Archive, Packed, Spool, pack
from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.fill.durations import unwrap_columns
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.parts import edited, packed_parts
from nightsheet.xlsx.fill.pictures import Picture
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import Job, refuse_overflow, unfilled
from nightsheet.xlsx.fill.rows import sheet_rows
from nightsheet.xlsx.fill.widths import column_widths, set_widths
from nightsheet.xlsx.package.breaks import add_row_breaks
from nightsheet.xlsx.package.workbook import Sheet
from nightsheet.xlsx.package.xml import MAIN, Element, children, serialize
from nightsheet.xlsx.strings import SharedStrings

_NO_ROWS = re.compile(rb"<(\w+:)?sheetData[^>]*/>")
_IN_MEMORY = 1_000_000


def write_workbook(out: BinaryIO, job: Job, prepared: PreparedTemplate, pictures: Mapping[str, Picture] = {}) -> None:
    filling, workbook = job.filling(prepared), prepared.workbook
    _refuse_overflows(filling)
    sheets = {sheet.part: sheet for sheet in workbook.sheets}
    with Archive(out) as archive:
        for part, content in prepared.fixed.items():
            archive.add(part, content)
        for part, sheet in sheets.items():
            if part in prepared.editable:
                archive.add(part, *_sheet(job, filling, sheet, edited(filling, part, pictures)))
            else:
                archive.add(part, _fixed_sheet(prepared, sheet))
        for part, content in packed_parts(filling, pictures):
            archive.add(part, content)
        for part, records in job.pivots.records().items():
            archive.add(part, *records)
        for part, name in prepared.pictures.items():
            archive.add(part, pictures[name].content)
        archive.add(strings.PART, job.strings.part())
        archive.add(workbook.styles_part, job.styles.part(workbook.styles))


def _refuse_overflows(filling: Filling) -> None:
    for sheet in filling.prepared.workbook.sheets:
        if bodies := {table: body for table, body in filling.moves[sheet.name].bodies.items() if table in sheet.tables}:
            tallest = max(bodies, key=lambda table: bodies[table].height)
            last = max(chain((body.bottom for body in bodies.values()), (row for row, _ in filling.grid(sheet).cells)))
            refuse_overflow(filling.prepared, filling.prepared.targets[tallest.name], last)


class _StaticSheets(NamedTuple):
    """The rows of the sheets that are the same for every tenant, and the shared strings that they use."""

    rows: Mapping[Sheet, bytes]
    strings: SharedStrings


def shared_strings(prepared: PreparedTemplate) -> SharedStrings:
    """A new table of strings for one workbook that is filled from this template."""
    return SharedStrings(_static_sheets(prepared).strings)


@lru_cache(maxsize=64)
def _static_sheets(prepared: PreparedTemplate) -> _StaticSheets:
    filling = unfilled(prepared)
    sheets = (sheet for sheet in prepared.workbook.sheets if sheet in prepared.static)
    rows = {sheet: b"".join(cast(Iterator[bytes], sheet_rows(filling, sheet))) for sheet in sheets}
    return _StaticSheets(rows, filling.strings)


@lru_cache(maxsize=256)
def _fixed_sheet(prepared: PreparedTemplate, sheet: Sheet) -> Packed:
    head, tail = _around_rows(unfilled(prepared), sheet, deepcopy(sheet.frame))
    return pack(head, _static_sheets(prepared).rows[sheet], tail)


def _sheet(job: Job, filling: Filling, sheet: Sheet, frame: Element) -> list[bytes | Spool]:
    """The rows are made first, since the widths and formats of the columns depend on their values."""
    if sheet in filling.prepared.static:
        rows: list[bytes | Spool] = [_static_sheets(filling.prepared).rows[sheet]]
    else:
        rows = _gathered(job, sheet_rows(filling, sheet))
        unwrap_columns(filling, sheet)
    head, tail = _around_rows(filling, sheet, frame)
    if len(rows) == 1 and isinstance(rows[0], bytes):
        return [head + rows[0] + tail]
    return [head, *rows, tail]


def _around_rows(filling: Filling, sheet: Sheet, frame: Element) -> tuple[bytes, bytes]:
    """The sheet's XML before and after its rows."""
    bodies = filling.moves[sheet.name].bodies
    corners = [corner for table, body in bodies.items() if table in sheet.tables for corner in (body[:2], body[2:])]
    rows, columns = zip(*([*filling.grid(sheet).cells, *corners] or [(1, 1)]), strict=True)
    for dimension in children(frame, "dimension"):
        dimension.set("ref", str(Area(min(rows), min(columns), max(rows), max(columns))))
    if widths := column_widths(filling, sheet):
        set_widths(frame, widths)
    add_row_breaks(frame, [area.top + row for body, area in filling.bodies_on(sheet) for row in body.page_breaks])
    head, prefix, tail = _NO_ROWS.split(serialize(frame), maxsplit=1)
    start = f'<sheetData xmlns="{MAIN}">'.encode() if prefix else b"<sheetData>"
    return head + start, b"</sheetData>" + tail


def _gathered(job: Job, pieces: Iterator[bytes | Spool]) -> list[bytes | Spool]:
    """Collect a sheet's rows: in one run of bytes if they are few, and otherwise compressed as they are made."""
    gathered: list[bytes | Spool] = []
    run: list[bytes] = []
    spool, size = None, 0
    for piece in pieces:
        if isinstance(piece, Spool):
            gathered += [b"".join(run), piece]
            run, spool, size = [], None, 0
            continue
        run.append(piece)
        if (size := size + len(piece)) > _IN_MEMORY:
            if spool is None:
                spool = Spool(job.shelf)
                gathered.append(spool)
            spool.write(b"".join(run))
            run, size = [], 0
    return [*gathered, b"".join(run)]
