"""What a Table's sample rows say about the rows to come, and which column of a query goes where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nightsheet.columns import Column
from nightsheet.errors import NightsheetError, did_you_mean
from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.formulas.text import Formula
from nightsheet.xlsx.package.grid import refitted
from nightsheet.xlsx.package.tables import Table
from nightsheet.xlsx.package.workbook import Workbook
from nightsheet.xlsx.package.xml import every


@dataclass(frozen=True)
class Calculation:
    """A column's formula in its first row, and in its second, from where it is filled down.

    Unless Excel itself took the column for a calculated one, it `yields` to a query's column of that name.
    """

    first: Formula
    second: Formula
    array: bool
    yields: bool


@dataclass(frozen=True, eq=False)
class Slot:
    """A Table that a query fills. Columns count from 0; those that are `drawn` hold only sparklines."""

    table: Table
    styles: tuple[int, ...]
    row: Mapping[str, str]
    calculations: Mapping[int, Calculation]
    drawn: frozenset[int]


def read_slot(workbook: Workbook, table: Table) -> Slot:
    sheet, body = workbook.sheet_of(table), table.body
    if body.height < 1:
        raise NightsheetError(
            f"{workbook.where(sheet.name, table.area)}: Table {table.name} has only a header; add a sample row"
        )
    styles = tuple(sheet.style_at(body.top, column) for column in body.columns)
    row = {
        name: value
        for name, value in refitted(sheet.grid.rows.get(body.top, {})).items()
        if name not in ("hidden", "collapsed")
    }
    calculations = {index: found for index in range(len(styles)) if (found := _calculation(workbook, table, index))}
    cells = (Area.parse(sparkline.findtext("{*}sqref") or "") for sparkline in every(sheet.frame, "sparkline"))
    return Slot(
        table, styles, row, calculations, frozenset(cell.left - body.left for cell in cells if body.covers(cell))
    )


def folded(name: str) -> str:
    """Names match whatever their case and spacing, and `order_date` is "Order Date"."""
    return "".join(name.casefold().replace("_", " ").split())


def position_of(name: str, columns: Sequence[Column]) -> int | None:
    for key in (str, str.casefold, folded):
        if found := [position for position, column in enumerate(columns) if key(column.name) == key(name)]:
            return found[0]
    return None


def match_columns(workbook: Workbook, slot: Slot, columns: Sequence[Column]) -> dict[int, int]:
    """The position in the query for each column of the Table that it fills."""
    table = slot.table
    wanted = [
        index
        for index in range(len(table.columns))
        if index not in slot.calculations or slot.calculations[index].yields
    ]
    sources = {index: at for index in wanted if (at := position_of(table.columns[index], columns)) is not None}
    needed = [index for index in wanted if index not in slot.calculations and index not in slot.drawn]
    if not sources and not table.has_header and len(needed) == len(columns):  # the designer sees no names
        return {index: position for position, index in enumerate(needed)}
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


def _calculation(workbook: Workbook, table: Table, index: int) -> Calculation | None:
    cells, column = workbook.sheet_of(table).grid.cells, table.body.left + index
    samples = [cell.formula if (cell := cells.get((row, column))) else None for row in table.body.rows]
    for row, sample in zip(table.body.rows, samples, strict=True):
        if sample and sample.array and not sample.array.is_cell:
            raise NightsheetError(
                f"{workbook.where(table.sheet, Area.cell(row, column))}: an array formula over several cells cannot "
                f"grow with Table {table.name}; give each row a formula of its own"
            )
    declared, (first, *later) = table.calculated.get(index), samples
    usual = later[0] if later else None
    alike = usual and all(one and one.formula == usual.formula.translate(rows) for rows, one in enumerate(later))
    if usual and alike and (first or declared):
        model, second = usual, usual.formula
    elif only := (declared if later else first or declared):
        model, second = only, only.formula.translate(1)
    else:
        return None
    # A running balance starts with a formula of its own. Any other exception is about the sample.
    looks_up = any(ref.top and ref.top <= table.body.top and not ref.top_fixed for ref in second.refs)
    start = first.formula if first and looks_up else second.translate(-1)
    typed_start = (cell := cells.get((table.body.top, column))) and not cell.is_blank and not first
    if (looks_up and typed_start) or (first and first.formula != start and not declared):
        return None
    return Calculation(start, second, model.array is not None, yields=not (declared and any(samples)))
