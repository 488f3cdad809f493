"""Checks a template against a report, with no rows."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.arrange.table import Arranged, arrange
from nightsheet.xlsx.contents import TableData
from nightsheet.xlsx.fill.groups.labels import named_columns
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import analysis_of
from nightsheet.xlsx.fill.targets import TargetTable, match_columns, position_of
from nightsheet.xlsx.reshape.shape import shape_of
from nightsheet.xlsx.shelf import Shelf
from nightsheet.xlsx.template.loading import Template
from nightsheet.xlsx.template.preparing import (
    Shape,
    header_names,
    prepare,
    require_placeholders,
    sheet_values,
    with_designed_columns,
)

_CELLS_NAMED = 20


def check_template(
    template: Template,
    tables: Sequence[TableData],
    placeholders: Collection[str],
    pictures: Collection[str],
    keep: Collection[str],
) -> list[str]:
    """Raise what a fill would, and remark on what the designer may not expect. The tables need give no rows."""
    tables = with_designed_columns(template, tables)
    with Shelf(Path()) as shelf:
        arranged = [arrange(table, shelf) for table in tables]
    headers = tuple((name, name) for name in header_names(template, placeholders))
    shapes = tuple((each.table.name, shape_of(each)) for each in arranged)
    shape = Shape(shapes, tuple(keep), tuple((name, "png") for name in pictures), headers)
    prepared, destinations = prepare(template, shape)
    known = list(placeholders)
    for each, destination in zip(arranged, destinations, strict=True):
        known += sheet_values(each, destination)
    require_placeholders(prepared, known)
    remarks = list(prepared.remarks)
    if prepared.pivots.caches:
        from nightsheet.xlsx.fill.pivots import check_pivots

        remarks += check_pivots(prepared)
    for each, destination in zip(arranged, destinations, strict=True):
        remarks += _unshown_columns(prepared, prepared.targets[destination.whole or ""], each, known)
    return [*remarks, *_blank_cells(prepared)]


def _unshown_columns(
    prepared: PreparedTemplate, target: TargetTable, arranged: Arranged, known: Sequence[str]
) -> Iterator[str]:
    columns, table = arranged.result.columns, arranged.table
    where = prepared.workbook.where(target.table.sheet, target.table.area)
    shown: set[int | None] = {*match_columns(prepared.workbook, target, tuple(columns)).values()}
    shown |= {position_of(name, columns) for name in (*table.group_by, table.sheet_by) if name}
    shown |= {arranged.spread.stop} if table.crosstab else set()
    if target.groups:
        shown |= set(named_columns(target.groups.rows, columns, known, where))
    if unused := [f'"{column.name}"' for position, column in enumerate(columns) if position not in shown]:
        yield f"{where}: Table {target.table.name} does not show the query's {', '.join(unused)}"


def _blank_cells(prepared: PreparedTemplate) -> Iterator[str]:
    blanks: dict[tuple[str, str], list[str]] = {}
    for blank in analysis_of(prepared).blanks:
        blanks.setdefault((blank.sheet, blank.reason), []).append(str(Area.cell(blank.row, blank.column)))
    for (sheet, reason), cells in blanks.items():
        more = f" and {len(cells) - _CELLS_NAMED:,} more" if len(cells) > _CELLS_NAMED else ""
        yield (
            f"{prepared.workbook.where(sheet)}!{', '.join(cells[:_CELLS_NAMED])}{more}: "
            f"stays blank in previews until Excel calculates, because it {reason}"
        )
