"""The parts around a workbook's cells, such as Tables, drawings and charts, as one tenant gets them."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache

from nightsheet.xlsx.archive import Packed, pack
from nightsheet.xlsx.fill.charts import fill_chart, fill_linked_text
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.pictures import Picture, fit_pictures
from nightsheet.xlsx.fill.placeholders import fill_part, filled_cell
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import unfilled
from nightsheet.xlsx.layout.follow import follow_part, names_other_cells
from nightsheet.xlsx.package.tables import ExcelTable
from nightsheet.xlsx.package.xml import Element, encode, every, local_name, remove, serialize, unset

_MOST_SHARED_BYTES = 50_000
_MOST_SHARED_PARTS = 2_000


def packed_parts(filling: Filling, pictures: Mapping[str, Picture]) -> Iterator[tuple[str, Packed]]:
    """Each part that differs between tenants, except the sheets.

    Tenants with as many rows share a part that only follows the rows. It is made from nothing but those numbers.
    """
    prepared, heights = filling.prepared, filling.heights
    followed, shared = _sharing(prepared)
    sheets = {sheet.part for sheet in prepared.workbook.sheets}
    own = {table.part for table in prepared.workbook.tables if _has_formula_replaced(filling, table)}
    without_data: Filling | None = None
    if len(shared) > _MOST_SHARED_PARTS:
        shared.clear()
    for part in prepared.editable:
        if part in followed and part not in own:
            key = (part, *map(heights.get, followed[part]))
            if not (packed := shared.get(key)):
                without_data = without_data or replace(unfilled(prepared), heights=heights)
                packed = shared[key] = pack(serialize(edited(without_data, part, {})))
            yield part, packed
        elif part not in sheets:
            yield part, pack(serialize(edited(filling, part, pictures)))


@lru_cache(maxsize=32)
def _sharing(prepared: PreparedTemplate) -> tuple[Mapping[str, Sequence[str]], dict[object, Packed]]:
    return _tables_followed(prepared), {}


def _tables_followed(prepared: PreparedTemplate) -> dict[str, list[str]]:
    """For each part that shows nothing of a tenant's, the Tables whose heights can change it."""
    workbook, found = prepared.workbook, dict[str, list[str]]()
    labelled = {table.part for table in workbook.tables if any(_placeholders_in_totals(prepared, table))}
    for part, sheet in () if prepared.pivots.caches else prepared.editable.items():
        root = workbook.package.xml(part)
        is_own = part in prepared.with_placeholders or part in labelled or (prepared.pictures and every(root, "pic"))
        shows_cells = local_name(root) in ("worksheet", "chartSpace") or any(
            shape.get("textlink") for shape in every(root, "sp")
        )
        if not (is_own or shows_cells) and len(serialize(root)) <= _MOST_SHARED_BYTES:
            stays_home = sheet and not names_other_cells(root) and not part.endswith(".rels")
            found[part] = [table.name for table in workbook.tables if not stays_home or table.sheet == sheet]
    return found


def _placeholders_in_totals(prepared: PreparedTemplate, table: ExcelTable) -> list[Sequence[str]]:
    cells = prepared.workbook.sheet_of(table).grid.cells
    totals = (cells.get((table.area.bottom, column)) for column in table.area.columns if table.has_totals)
    return [cell.placeholders for cell in totals if cell]


def _has_formula_replaced(filling: Filling, table: ExcelTable) -> bool:
    body = filling.bodies.get(table.name)
    return bool(body and table.calculated.keys() & body.sources.keys())


def edited(filling: Filling, part: str, pictures: Mapping[str, Picture]) -> Element:
    prepared, sheet = filling.prepared, filling.prepared.editable[part]
    root = deepcopy(prepared.workbook.package.xml(part))
    if part in prepared.with_placeholders:  # before any data is put in, which is never searched
        fill_part(root, filling.values)
    if part in prepared.with_references:
        follow_part(root, sheet, filling.moves)
    match local_name(root):
        case "workbook":
            for element in every(root, "definedName"):
                element.text = filling.names[prepared.workbook.scope(element), element.attrib["name"]].text
        case "chartSpace":
            fill_chart(root, filling)
        case "wsDr" | "userShapes":
            fill_linked_text(root, sheet, filling)
            fit_pictures(root, pictures)
        case "table":
            _update_columns(root, next(table for table in prepared.workbook.tables if table.part == part), filling)
    filling.pivots.write(root, part, prepared.workbook, filling.moves, filling.format_code)
    return root


def _update_columns(root: Element, table: ExcelTable, filling: Filling) -> None:
    """Drop the formulas that the query replaced, and repeat the labels of the totals row as they were filled in."""
    sheet, body = filling.prepared.workbook.sheet_of(table), filling.bodies.get(table.name)
    for index, column in enumerate(every(root, "tableColumn")):
        if body and index in table.calculated and index in body.sources:
            remove(every(column, "calculatedColumnFormula")[0])
        total = sheet.grid.cells.get((table.area.bottom, table.area.left + index)) if table.has_totals else None
        if total and total.placeholders:
            unset(column, "totalsRowLabel", "totalsRowFunction")
            if label := filled_cell(total, filling.values).value:
                column.set("totalsRowLabel", encode(str(label)))
        elif not table.has_totals and "{{" in column.get("totalsRowLabel", ""):
            unset(column, "totalsRowLabel")
