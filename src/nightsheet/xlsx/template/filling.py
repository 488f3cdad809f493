"""Fills a template with one tenant's rows, values and pictures."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from nightsheet.config.placeholders import Values, text_of
from nightsheet.xlsx.arrange.table import Arranged, arrange
from nightsheet.xlsx.contents import TableData, Written
from nightsheet.xlsx.fill.bodies import Frames
from nightsheet.xlsx.fill.groups.reading import read_table
from nightsheet.xlsx.fill.pictures import load_picture
from nightsheet.xlsx.fill.placeholders import typed_values
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import Job
from nightsheet.xlsx.fill.writing import shared_strings, write_workbook
from nightsheet.xlsx.reshape.notice import NOTICE_KEY
from nightsheet.xlsx.reshape.shape import Destination, TableShape, grouping_of, shape_of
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
from nightsheet.xlsx.value_rules import ValueRules


def fill_template(
    out: BinaryIO,
    template: Template,
    tables: Sequence[TableData],
    values: Values,
    pictures: Mapping[str, Path],
    keep: Collection[str],
    scratch: Path,
    notice: str = "",
) -> Written:
    """Write one tenant's workbook. A `notice` is a short line that the workbook opens on."""
    tables = with_designed_columns(template, tables)
    images = {name: load_picture(path) for name, path in pictures.items()}
    formats = tuple((name, image.format) for name, image in images.items())
    headers = tuple((name, text_of(name, values)) for name in header_names(template, values))
    with Shelf(scratch) as shelf:
        # These tables shape the template, so they are read before it is prepared.
        early = [arrange(table, shelf) if table.crosstab or table.sheet_by else None for table in tables]
        shapes = tuple((table.name, _shape(table, own)) for table, own in zip(tables, early, strict=True))
        prepared, destinations = prepare(template, Shape(shapes, tuple(keep), formats, headers, bool(notice)))
        queries = list(zip(tables, early, destinations, strict=True))
        values = {**values, **({NOTICE_KEY: notice} if notice else {})}
        for _, arranged, destination in queries:
            values |= sheet_values(arranged, destination) if arranged else {}
        require_placeholders(prepared, values)
        typed, notes = typed_values(values, prepared.lone_keys, prepared.workbook.date1904)
        job, rows = Job(shelf, values, typed, strings=shared_strings(prepared)), 0
        # The formulas of a grouped Table are computed as it is read, and may read the other Tables.
        for table, arranged, destination in sorted(queries, key=lambda query: bool(query[0].group_by)):
            count, changes = _read(job, prepared, arranged or arrange(table, shelf), destination)
            rows += count
            notes += (f"table {table.name}, {change}" for change in changes)
        if prepared.pivots.caches:
            from nightsheet.xlsx.fill.pivots import compute_pivots

            notes += compute_pivots(job, prepared)
        write_workbook(out, job, prepared, images)
    return Written(rows, notes)


def _shape(table: TableData, arranged: Arranged | None) -> TableShape:
    return shape_of(arranged) if arranged else TableShape(grouping=grouping_of(table))


def _read(job: Job, prepared: PreparedTemplate, arranged: Arranged, destination: Destination) -> tuple[int, list[str]]:
    """Fill the Tables of one query. Gives the number of its rows, and notes on the values that had to change."""
    columns, styles, date1904 = arranged.result.columns, arranged.styles, prepared.workbook.date1904
    formats = {position: style.format for position, style in styles.items() if style.format}

    def read(name: str, batches: Frames, rules: ValueRules) -> int:
        rows = read_table(job, prepared, prepared.targets[name], columns, map(rules.apply, batches), formats)
        body = job.bodies[name]
        body.note_sizes(rules.largest)
        body.widths = {
            index: width for index, at in body.sources.items() if at in styles and (width := styles[at].width)
        }
        return rows

    rules = ValueRules(columns, date1904)
    sheets = zip(destination.by_sheet, arranged.sheets, strict=True)
    rows = sum(read(name, sheet.batches(), rules) for name, sheet in sheets)
    if destination.whole:
        rules = ValueRules(columns, date1904)
        rows = read(destination.whole, arranged.batches(), rules)
    return rows, [*arranged.result.notes, *rules.notes()]
