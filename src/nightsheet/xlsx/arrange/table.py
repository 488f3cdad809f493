"""One table's rows with the report's types, crosstab and sheets applied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from nightsheet.data.columns import Result
from nightsheet.errors import NightsheetError
from nightsheet.xlsx.arrange.crosstab import crosstab
from nightsheet.xlsx.arrange.sheets import SheetRows, split_by
from nightsheet.xlsx.contents import ColumnStyle, TableData
from nightsheet.xlsx.fill.bodies import named_position, read_styled
from nightsheet.xlsx.fill.targets import position_of
from nightsheet.xlsx.formulas.row_store import RowStore
from nightsheet.xlsx.layout.series import MAX_SERIES
from nightsheet.xlsx.shelf import Shelf


@dataclass(frozen=True)
class Arranged:
    """`table` names the columns of `result`, which for a crosstab are not those of the query."""

    table: TableData
    result: Result
    styles: Mapping[int, ColumnStyle]
    spread: range = range(0)  # the columns that a crosstab made of values; their total follows them
    sheets: Sequence[SheetRows] = ()  # none unless the table has `sheet_by` and rows

    def batches(self) -> Iterator[pl.DataFrame]:
        """All the rows, sheet after sheet."""
        return chain(self.result.batches, *(sheet.batches() for sheet in self.sheets))


def arrange(table: TableData, shelf: Shelf) -> Arranged:
    """Run the table's query. With a crosstab or `sheet_by` this reads all its rows, and otherwise none yet."""
    arranged = Arranged(table, *read_styled(table))
    if table.crosstab:
        arranged = _crosstabbed(arranged)
    columns = arranged.result.columns
    levels = [named_position(table, "group_by", name, columns) for name in table.group_by]
    if len(set(levels)) < len(levels):
        raise NightsheetError(f"table {table.name}, group_by: a column is named twice")
    if table.sheet_by is None:
        return arranged
    position = named_position(table, "sheet_by", table.sheet_by, columns)
    sheets = split_by(table.name, arranged.result, position, RowStore(shelf))
    return replace(arranged, sheets=sheets)


def _crosstabbed(flat: Arranged) -> Arranged:
    """What the report says about the column of values holds for each column that is made of it."""
    table, columns = flat.table, flat.result.columns
    assert table.crosstab
    across = named_position(table, "crosstab.columns", table.crosstab.columns, columns)
    summed = named_position(table, "crosstab.values", table.crosstab.values, columns)
    if across == summed:
        raise NightsheetError(f"table {table.name}, crosstab: columns and values must be different columns")
    row_names = {"group_by": table.group_by, "sheet_by": [table.sheet_by], "charts": [each.x for each in table.charts]}
    for setting, names in row_names.items():
        for name in (name for name in names if name and position_of(name, columns) in (across, summed)):
            raise NightsheetError(
                f'table {table.name}, {setting}: the crosstab turns "{name}" into columns; name one of the others'
            )
    result, spread = crosstab(table.name, flat.result, across, summed, table.language)
    made = [column.name for column in result.columns[spread.start :]]

    def expanded(names: Sequence[str], into: Sequence[str]) -> tuple[str, ...]:
        return tuple(chain.from_iterable(into if position_of(name, columns) == summed else [name] for name in names))

    kept = [position for position in range(len(columns)) if position not in (across, summed)]
    origins = [*kept, *[summed] * len(made)]
    styles = {position: flat.styles[origin] for position, origin in enumerate(origins) if origin in flat.styles}
    totals = tuple(dict.fromkeys(expanded([*table.totals, table.crosstab.values], made)))
    charts = [replace(chart, y=expanded(chart.y, made[:-1])[:MAX_SERIES]) for chart in table.charts]
    return Arranged(replace(table, totals=totals, charts=charts), result, styles, spread)
