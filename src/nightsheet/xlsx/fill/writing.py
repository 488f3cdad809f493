"""Putting a filled workbook's parts into its file."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import lru_cache
from itertools import chain, pairwise
from typing import BinaryIO

from nightsheet.xlsx.archive import Archive, Packed, Spool, pack
from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.fill.blueprint import Blueprint
from nightsheet.xlsx.fill.charts import fill_chart, fill_linked_text
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.pictures import Picture, fit_pictures
from nightsheet.xlsx.fill.placeholders import fill_part
from nightsheet.xlsx.fill.reading import Job, refuse_overflow
from nightsheet.xlsx.fill.rows import sheet_rows
from nightsheet.xlsx.layout.follow import follow_part
from nightsheet.xlsx.package.styles import AddedStyles
from nightsheet.xlsx.package.workbook import Sheet
from nightsheet.xlsx.package.xml import MAIN, Element, append, child, children, every, local_name, remove, serialize

_NO_ROWS = re.compile(rb"<(\w+:)?sheetData[^>]*/>")
_IN_MEMORY = 1_000_000


def write_workbook(out: BinaryIO, job: Job, blueprint: Blueprint, pictures: Mapping[str, Picture] = {}) -> None:
    filling, workbook = job.filling(blueprint), blueprint.workbook
    _refuse_overflows(filling)
    sheets = {sheet.part: sheet for sheet in workbook.sheets}
    with Archive(out) as archive:
        for part, content in blueprint.fixed.items():
            archive.add(part, content)
        for part, sheet in sheets.items():
            if part in blueprint.editable:
                archive.add(part, *_gathered(job, _sheet(filling, sheet, _edited(filling, part, pictures))))
            else:
                archive.add(part, _fixed_sheet(blueprint, sheet))
        for part in blueprint.editable:
            if part not in sheets:
                archive.add(part, serialize(_edited(filling, part, pictures)))
        for part, name in blueprint.pictures.items():
            archive.add(part, pictures[name].content)
        archive.add(workbook.styles_part, job.styles.part(workbook.styles))


def _refuse_overflows(filling: Filling) -> None:
    for sheet in filling.blueprint.workbook.sheets:
        if bodies := filling.moves[sheet.name].bodies:
            tallest = max(bodies, key=lambda table: bodies[table].height)
            last = max(chain((body.bottom for body in bodies.values()), (row for row, _ in filling.grid(sheet).cells)))
            refuse_overflow(filling.blueprint, filling.blueprint.slots[tallest.name], last)


def _edited(filling: Filling, part: str, pictures: Mapping[str, Picture]) -> Element:
    blueprint, sheet = filling.blueprint, filling.blueprint.editable[part]
    root = deepcopy(blueprint.workbook.package.xml(part))
    if part in blueprint.with_placeholders:  # before any data is put in, which is never searched
        fill_part(root, filling.values)
    follow_part(root, sheet, filling.moves)
    match local_name(root):
        case "workbook":
            for element in every(root, "definedName"):
                element.text = filling.names[blueprint.workbook.scope(element), element.attrib["name"]].text
        case "chartSpace":
            fill_chart(root, filling)
        case "wsDr" | "userShapes":
            fill_linked_text(root, sheet, filling)
            fit_pictures(root, pictures)
        case "table":
            _forget_replaced_formulas(root, part, filling)
    return root


def _forget_replaced_formulas(root: Element, part: str, filling: Filling) -> None:
    for name, slot in filling.blueprint.slots.items():
        if slot.table.part == part:
            for index in slot.table.calculated.keys() & filling.bodies[name].sources.keys():
                remove(every(every(root, "tableColumn")[index], "calculatedColumnFormula")[0])


@lru_cache(maxsize=256)
def _fixed_sheet(blueprint: Blueprint, sheet: Sheet) -> Packed:
    pieces = _sheet(Filling(blueprint, {}, {}, {}, {}, AddedStyles()), sheet, deepcopy(sheet.frame))
    return pack(b"".join(piece for piece in pieces if isinstance(piece, bytes)))


def _sheet(filling: Filling, sheet: Sheet, frame: Element) -> Iterator[bytes | Spool]:
    bodies = filling.moves[sheet.name].bodies
    corners = [corner for body in bodies.values() for corner in (body[:2], body[2:])]
    rows, columns = zip(*([*filling.grid(sheet).cells, *corners] or [(1, 1)]), strict=True)
    for dimension in children(frame, "dimension"):
        dimension.set("ref", str(Area(min(rows), min(columns), max(rows), max(columns))))
    if widths := {
        area.left + index: width
        for table, area in bodies.items()
        for index, width in filling.bodies[table.name].widths.items()
    }:
        _set_widths(frame, widths)
    head, prefix, tail = _NO_ROWS.split(serialize(frame), maxsplit=1)
    yield head + (f'<sheetData xmlns="{MAIN}">'.encode() if prefix else b"<sheetData>")
    yield from sheet_rows(filling, sheet)
    yield b"</sheetData>" + tail


def _set_widths(frame: Element, widths: Mapping[int, float]) -> None:
    if (spans := child(frame, "cols")) is None:
        every(frame, "sheetData")[0].addprevious(spans := append(frame, "cols"))
    old = [(int(span.attrib["min"]), int(span.attrib["max"]) + 1, dict(span.attrib)) for span in spans]
    del spans[:]
    cuts = {*widths, *(column + 1 for column in widths), *(edge for start, end, _ in old for edge in (start, end))}
    for start, end in pairwise(sorted(cuts)):
        attributes = next((dict(own) for first, stop, own in old if first <= start < stop), {})
        if start in widths:
            attributes.update(width=f"{widths[start]:g}", customWidth="1")
        if attributes:
            append(spans, "col", **{**attributes, "min": str(start), "max": str(end - 1)})


def _gathered(job: Job, pieces: Iterator[bytes | Spool]) -> list[bytes | Spool]:
    """A small sheet becomes one run of bytes. A large one is compressed as it is made."""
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
                gathered.append(spool := job.files.enter_context(Spool(job.scratch)))
            spool.write(b"".join(run))
            run, size = [], 0
    return [*gathered, b"".join(run)]
