"""Reads a Table's rows from its query, to the end, so that the connection never waits for a later Table.

Rows whose place and formulas are already certain are encoded and compressed while the next ones are fetched.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from nightsheet.config.number_formats import wraps_at
from nightsheet.config.placeholders import Values, key_of
from nightsheet.data.batches import fields_of
from nightsheet.data.columns import Column, Kind
from nightsheet.errors import NightsheetError
from nightsheet.xlsx.archive import Spool
from nightsheet.xlsx.areas import MAX_ROW
from nightsheet.xlsx.fill.bodies import DURATIONS, Body, Frames, format_for
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.groups.batch import GroupedBatch
from nightsheet.xlsx.fill.groups.writer import GroupWriter
from nightsheet.xlsx.fill.placeholders import Typed
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.rows import RowWriter, row_writer
from nightsheet.xlsx.fill.targets import TargetTable, match_columns, position_of
from nightsheet.xlsx.formulas.engine.analysis import Analysis, analyze
from nightsheet.xlsx.formulas.engine.book import cached_index
from nightsheet.xlsx.formulas.row_store import RowStore
from nightsheet.xlsx.package.styles import AddedStyles
from nightsheet.xlsx.pivots.interface import Pivots
from nightsheet.xlsx.shelf import Shelf
from nightsheet.xlsx.strings import SharedStrings

_WORTH_STREAMING = 2_000
_AN_AMOUNT = r"^\W*\d[\d\s.,]*\W*$"


@dataclass(eq=False)
class Job:
    """The state of writing one workbook."""

    shelf: Shelf
    values: Values
    typed: Mapping[str, Typed] = field(default_factory=dict)
    styles: AddedStyles = field(default_factory=AddedStyles)
    strings: SharedStrings = field(default_factory=SharedStrings)
    bodies: dict[str, Body] = field(default_factory=dict)
    pivots: Pivots = field(default_factory=Pivots)

    def filling(self, prepared: PreparedTemplate, guesses: Mapping[str, int] = {}) -> Filling:
        heights = {name: max(body.rows, 1) for name, body in self.bodies.items()}
        heights.update(guesses)
        return Filling(prepared, self.bodies, heights, self.values, self.typed, self.styles, self.strings, self.pivots)


def unfilled(prepared: PreparedTemplate) -> Filling:
    """The workbook with no tenant's data in it."""
    values = {key_of(name): "{{" + name + "}}" for name in prepared.placeholders}
    return Filling(prepared, {}, {}, values, {}, AddedStyles(), SharedStrings(), Pivots())


@lru_cache(maxsize=64)
def analysis_of(prepared: PreparedTemplate) -> Analysis:
    return analyze(unfilled(prepared).book, prepared.chart_formulas)


def read_body(
    job: Job,
    prepared: PreparedTemplate,
    target: TargetTable,
    columns: Sequence[Column],
    frames: Frames | Iterator[GroupedBatch],
    formats: Mapping[int, str],
) -> Body:
    """Drain `frames` into one Table. They have passed the value rules, and `formats` are by position in the query."""
    body = job.bodies[target.table.name] = _new_body(job, prepared, target, columns, formats)
    body.waiting = RowStore(job.shelf)
    writer, wait_for, decided = None, MAX_ROW, False
    for rows in frames:
        start, body.rows = body.rows, body.rows + rows.height
        details = rows.details if isinstance(rows, GroupedBatch) else rows
        _refuse_sums_of_text(prepared, target, body, columns, details)
        refuse_overflow(prepared, target, target.table.area.bottom - target.table.body.height + body.rows)
        if not decided and body.rows > _WORTH_STREAMING:
            decided = True
            if stream := _stream(job, prepared, target):
                writer, wait_for = stream
                _keep_operands(job, prepared, target, body)
        # Formulas read a grouped Table only by SUBTOTAL over whole columns, which needs just its detail rows.
        if body.operands and details.height:
            body.operands.add(details)
        if start < wait_for:
            batch = rows.as_frame() if isinstance(rows, GroupedBatch) else rows
            body.waiting.add(batch.head(wait_for - start))
            rows, start = batch.slice(wait_for - start), wait_for
        if writer and rows.height:
            body.streamed = body.streamed or Spool(job.shelf)
            body.streamed.write_made(writer.rows(rows, start))
    return body


def refuse_overflow(prepared: PreparedTemplate, target: TargetTable, last_row: int) -> None:
    if last_row > MAX_ROW:
        table = target.table
        remedy = "; ask for fewer, or drop the template to continue on more sheets"
        if target.groups:
            remedy = ", counting its subtotals; ask for fewer, or spread them over sheets with sheet_by"
        raise NightsheetError(
            f"{prepared.workbook.where(table.sheet, table.area)}: Table {table.name} gets more rows "
            f"than fit on a sheet of {MAX_ROW:,}{remedy}"
        )


def _refuse_sums_of_text(
    prepared: PreparedTemplate, target: TargetTable, body: Body, columns: Sequence[Column], batch: pl.DataFrame
) -> None:
    """Refuse a column of amounts that arrive as text, since a total would skip them with no error."""
    for index, where in prepared.summed[target.table.name].items():
        position = body.sources.get(index)
        if position is None:
            continue
        texts = fields_of(batch, position)[1]
        if texts is None or not texts.str.contains(_AN_AMOUNT).any():
            continue
        column, table = columns[position], target.table
        if column.kind is Kind.TEXT:
            why = f'which the query gives as text; cast it in the query, or set columns."{column.name}".type = "number"'
        else:
            why = "in which some amounts are text or have over 15 digits; cast it to a float in the query"
        raise NightsheetError(f"{where}: this adds up {table.name}[{table.columns[index]}], {why}")


def _new_body(
    job: Job, prepared: PreparedTemplate, target: TargetTable, columns: Sequence[Column], requested: Mapping[int, str]
) -> Body:
    """Match the query's columns to the Table's, and choose their styles.

    The sample's formats hold, unless the report has its own, or they would not show the column's kind of value.
    """
    styles, sources = prepared.workbook.styles, match_columns(prepared.workbook, target, tuple(columns))
    formats = {}
    for index, position in sources.items():
        needed = format_for(columns[position].kind, styles.code(target.styles[index]))
        if code := requested.get(position, needed):
            formats[index] = code
    for index in target.calculations.keys() - sources.keys():
        namesake = position_of(target.table.query_names[index], columns)
        if namesake is not None and namesake in requested:
            formats[index] = requested[namesake]
    timestamps = [index for index, position in sources.items() if columns[position].kind is Kind.TIMESTAMP]
    numbers = []
    for index, style in enumerate(target.styles):
        if index in formats:
            style = job.styles.with_format(styles, style, formats[index])
        # Whether a duration passes 24 hours, or every timestamp is a midnight, is known only after the last row.
        if index in timestamps or wraps_at(job.styles.code(styles, style)):
            style = job.styles.own_copy(styles, style)
        numbers.append(style)
    durations = [index for index, position in sources.items() if columns[position].kind in DURATIONS]
    return Body(columns, sources, numbers, formats, durations)


def _stream(job: Job, prepared: PreparedTemplate, target: TargetTable) -> tuple[RowWriter | GroupWriter, int] | None:
    """A writer for the Table's rows, and how many of them must wait because they may share a row with other cells.

    Two guesses at the heights still unknown show whether anything about those rows depends on them.
    """
    table, unread = target.table, [name for name in prepared.targets if name not in job.bodies]
    if prepared.pivots.caches:  # a pivot reads all the rows again, and moves cells by an amount that is not yet known
        return None
    if target.groups and target.groups.reads_other_cells:
        return None
    if target.calculations and not analysis_of(prepared).streams[table.name]:
        return None
    one = job.filling(prepared, {**dict.fromkeys(unread, 1), table.name: 2 * MAX_ROW})
    other = job.filling(prepared, {**dict.fromkeys(unread, 1_000), table.name: _WORTH_STREAMING})
    top, moves, sheet = one.moves.body(table).top, one.moves[table.sheet], prepared.workbook.sheet_of(table)
    if top != other.moves.body(table).top or one.row_cells(target) != other.row_cells(target):
        return None
    ends = {own.name: one.moves.body(own).bottom for own in sheet.tables if own is not table}
    if any(ends[name] <= MAX_ROW for name in unread if name in ends):
        return None
    rows = (*ends.values(), *(moves.row(*position) for position in sheet.grid.cells))
    shared = max((row for row in rows if row <= MAX_ROW), default=0) - top + 1
    writer = row_writer(job.filling(prepared, {table.name: MAX_ROW - top + 1}), target)
    return writer, max(shared, writer.leading_rows)


def _keep_operands(job: Job, prepared: PreparedTemplate, target: TargetTable, body: Body) -> None:
    needs = {*analysis_of(prepared).needs[target.table.name], *target.calculations}
    positions = {position for index, position in body.sources.items() if index in needs}
    if target.groups:
        positions.update(map(cached_index, target.calculations))
    body.operands = RowStore(job.shelf, positions)
    for batch in body.waiting or ():
        body.operands.add(batch)
