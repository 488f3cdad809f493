"""What a Table's sample rows say about the rows to come, and which column of a query goes where."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from nightsheet.config.placeholders import PLACEHOLDER
from nightsheet.data.columns import Column
from nightsheet.errors import NightsheetError, did_you_mean
from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.fill.calculations import Calculation, read_calculation, refuse_typed_totals
from nightsheet.xlsx.fill.groups.design import Groups
from nightsheet.xlsx.package.grid import refitted
from nightsheet.xlsx.package.tables import ExcelTable
from nightsheet.xlsx.package.workbook import Sheet, Workbook
from nightsheet.xlsx.package.xml import every


@dataclass(frozen=True, eq=False)
class TargetTable:
    """A Table that a query fills. Columns count from 0; those that are `drawn` hold only sparklines."""

    table: ExcelTable
    styles: tuple[int, ...]
    row: Mapping[str, str]
    calculations: Mapping[int, Calculation]
    drawn: frozenset[int]
    groups: Groups | None = None


def read_target(workbook: Workbook, table: ExcelTable, groups: Groups | None = None) -> TargetTable:
    if groups:
        return TargetTable(table, groups.styles, groups.attributes, groups.calculations, frozenset(), groups)
    sheet, body = workbook.sheet_of(table), table.body
    if body.height < 1:
        raise NightsheetError(
            f"{workbook.where(sheet.name, table.area)}: Table {table.name} has only a header; add a sample row"
        )
    refuse_typed_totals(workbook, table)
    styles = tuple(sheet.style_at(body.top, column) for column in body.columns)
    row = row_of_sample(sheet, body.top)
    calculations = {index: found for index in range(len(styles)) if (found := read_calculation(workbook, table, index))}
    cells = (Area.parse(sparkline.findtext("{*}sqref") or "") for sparkline in every(sheet.frame, "sparkline"))
    return TargetTable(
        table, styles, row, calculations, frozenset(cell.left - body.left for cell in cells if body.covers(cell))
    )


def row_of_sample(sheet: Sheet, row: int) -> dict[str, str]:
    """The attributes of a sample row that hold for a tenant's rows too."""
    attributes = refitted(sheet.grid.rows.get(row, {}))
    return {name: value for name, value in attributes.items() if name not in ("hidden", "collapsed")}


def folded(name: str) -> str:
    """Names match whatever their case and spacing, and `order_date` is "Order Date"."""
    return "".join(name.casefold().replace("_", " ").split())


def position_of(name: str, columns: Sequence[Column]) -> int | None:
    for key in (str, str.casefold, folded):
        if found := [position for position, column in enumerate(columns) if key(column.name) == key(name)]:
            return found[0]
    return None


def position_for(header: str, columns: Sequence[Column]) -> int | None:
    """The header `Amount ({{period.label}})` also matches the query's column `Amount`."""
    position = position_of(header, columns)
    if position is None and PLACEHOLDER.search(header):
        return position_of(re.sub(r"^\W+|\W+$", "", PLACEHOLDER.sub(" ", header)), columns)
    return position


@lru_cache(maxsize=256)
def match_columns(workbook: Workbook, target: TargetTable, columns: tuple[Column, ...]) -> Mapping[int, int]:
    """The position in the query for each column of the Table that it fills."""
    table = target.table
    wanted = [
        index
        for index in range(len(table.columns))
        if index not in target.calculations or target.calculations[index].yields
    ]
    found = {index: position_for(table.query_names[index], columns) for index in wanted}
    sources = {index: position for index, position in found.items() if position is not None}
    needed = [index for index in wanted if index not in target.calculations and index not in target.drawn]
    if not sources and not table.has_header and len(needed) == len(columns):  # the designer sees no names
        return {index: position for position, index in enumerate(needed)}
    nameless = [index for index in needed if index not in sources and PLACEHOLDER.search(table.query_names[index])]
    left_over = [position for position in range(len(columns)) if position not in sources.values()]
    if len(nameless) == len(left_over):
        sources.update(zip(nameless, left_over, strict=True))
    for index in wanted:
        name, cell = table.columns[index], Area.cell(table.area.top, table.area.left + index)
        where = f'{workbook.where(table.sheet, cell)}: column "{name}" of Table {table.name}'
        if index in sources and [column.name for column in columns].count(columns[sources[index]].name) > 1:
            raise NightsheetError(f"{where} could be either of two columns of the query; give them different names")
        if index in needed and index not in sources:
            spare = [column.name for position, column in enumerate(columns) if position not in sources.values()]
            hint = did_you_mean(name, spare) or (
                f"; the query has {', '.join(column.name for column in columns)}. "
                "Add it to the query, or give it one formula in all its rows"
            )
            raise NightsheetError(f"{where} is filled by nothing{hint}")
    return sources
