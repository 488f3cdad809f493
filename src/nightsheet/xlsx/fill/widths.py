"""Column widths: those that a report sets, and room for dates and amounts larger than those of the sample.

Text spills over the next cell, but Excel shows a date or number that does not fit as ####.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise

from lxml.etree import SubElement

from nightsheet.config.number_formats import date_width, is_date_format, number_width
from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.fill.bodies import DATE_FORMATS, format_for
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.placeholders import lone_key
from nightsheet.xlsx.package.workbook import Sheet
from nightsheet.xlsx.package.xml import Element, append, child, every, tag_beside

_MARGIN = 1
_PADDING = 0.7  # the part of a column's width that no digit can use
_ROOM_TO_SPARE = 1.15  # for a reader whose fonts are wider


def column_widths(filling: Filling, sheet: Sheet) -> dict[int, float]:
    """The columns that do not keep the template's width. Call it once the sheet's rows have been written."""
    if sheet in filling.prepared.static:
        return {}
    widths: dict[int, float] = {}
    requested: dict[int, float] = {}
    for body, area in filling.bodies_on(sheet):
        widths |= {area.left + index: width for index, width in body.least_widths.items()}
        requested |= {area.left + index: width for index, width in body.widths.items()}

    def current(column: int) -> float:
        return widths.get(column) or _designed_widths(sheet)(column)

    for column, code in _dates(filling, sheet):
        if date_width(code) + _MARGIN > current(column):
            widths[column] = date_width(code) + _MARGIN
    for column, characters in filling.pivots.label_widths(sheet, filling.moves):
        if characters > current(column):
            widths[column] = characters
    for cells, digits in _numbers(filling, sheet):
        if digits + _PADDING > current(cells.left):
            merged = _merged_area(filling, sheet, cells)
            beside = sum(map(current, merged.columns[1:]))
            if digits + _PADDING > current(cells.left) + beside:
                widths[cells.left] = math.ceil(digits * _ROOM_TO_SPARE + _MARGIN - beside)
    return widths | requested


def _numbers(filling: Filling, sheet: Sheet) -> Iterator[tuple[Area, float]]:
    """Each place that holds numbers, and how many digits wide the largest of them is."""
    styles = filling.prepared.workbook.styles

    def width(style: int, size: float) -> float:
        return number_width(filling.styles.code(styles, style), size) * filling.styles.digit_width(styles, style)

    for body, area in filling.bodies_on(sheet):
        for index, size in body.largest.items():
            if size:
                yield Area.cell(area.top, area.left + index), width(body.styles[index], size)
    for position, size in filling.pivots.largest_numbers(sheet, filling.grid(sheet), filling.moves):
        yield Area.cell(*position), width(filling.grid(sheet).cells[position].style, size)
    for position, cell in filling.grid(sheet).cells.items():
        if type(cell.value) is float and (cell.formula or cell.placeholders):
            yield Area.cell(*position), width(cell.style, abs(cell.value))


def _dates(filling: Filling, sheet: Sheet) -> Iterator[tuple[int, str]]:
    """The column and format of each date whose cell held something else in the template."""
    styles = filling.prepared.workbook.styles
    for body, area in filling.bodies_on(sheet):
        for index, code in body.formats.items():
            if is_date_format(code):
                yield area.left + index, filling.styles.code(styles, body.styles[index])
    for position, _ in filling.pivots.largest_numbers(sheet, filling.grid(sheet), filling.moves):
        code = filling.format_code(filling.grid(sheet).cells[position].style)
        if is_date_format(code):
            yield position[1], code
    if filling.typed and sheet.part in filling.prepared.with_placeholders:
        for (row, column), cell in sheet.grid.cells.items():
            typed = filling.typed.get(lone_key(cell) or "") if cell.placeholders else None
            if typed and typed.kind in DATE_FORMATS and not any(area.holds(row, column) for area in _merges(sheet)):
                code = styles.code(cell.style)
                yield column, format_for(typed.kind, code) or code


def _merged_area(filling: Filling, sheet: Sheet, cell: Area) -> Area:
    moved = map(filling.moves[sheet.name].block, _merges(sheet))
    return next((area for area in moved if area.covers(cell)), cell)


@lru_cache(maxsize=256)
def _designed_widths(sheet: Sheet) -> Callable[[int], float]:
    return cache(sheet.width)


@lru_cache(maxsize=256)
def _merges(sheet: Sheet) -> list[Area]:
    return [Area.parse(merge.attrib["ref"]) for merge in every(sheet.frame, "mergeCell")]


def set_widths(frame: Element, widths: Mapping[int, float]) -> None:
    if (spans := child(frame, "cols")) is None:
        spans = append(frame, "cols")
        every(frame, "sheetData")[0].addprevious(spans)
    old = [(int(span.attrib["min"]), int(span.attrib["max"]) + 1, dict(span.attrib)) for span in spans]
    del spans[:]
    tag = tag_beside(spans, "col")
    cuts = {*widths, *(column + 1 for column in widths), *(edge for start, end, _ in old for edge in (start, end))}
    for start, end in pairwise(sorted(cuts)):
        attributes = next((dict(own) for first, stop, own in old if first <= start < stop), {})
        if start in widths:
            attributes.update(width=f"{widths[start]:g}", customWidth="1")
        if attributes:
            SubElement(spans, tag, {**attributes, "min": str(start), "max": str(end - 1)})
