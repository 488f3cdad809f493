"""Takes the rows of a Table from its query, and groups them if the Table is a grouped one."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from nightsheet.data.batches import fields_of
from nightsheet.data.columns import Column
from nightsheet.errors import NightsheetError
from nightsheet.xlsx.fill.bodies import Body, Frames
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.groups.aggregates import Aggregator
from nightsheet.xlsx.fill.groups.batch import GroupedBatch
from nightsheet.xlsx.fill.groups.expansion import Expansion
from nightsheet.xlsx.fill.groups.formulas import calculate_rows
from nightsheet.xlsx.fill.groups.labels import Labels, named_columns
from nightsheet.xlsx.fill.groups.order import in_group_order
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import Job, read_body
from nightsheet.xlsx.fill.targets import TargetTable, position_of
from nightsheet.xlsx.formulas.engine.book import cached_index
from nightsheet.xlsx.formulas.model import Content
from nightsheet.xlsx.formulas.row_store import RowStore

MAX_PAGE_BREAKS = 1_026  # Excel's limit for a sheet


def read_table(
    job: Job,
    prepared: PreparedTemplate,
    target: TargetTable,
    columns: Sequence[Column],
    frames: Frames,
    formats: Mapping[int, str],
) -> int:
    """Drain `frames` into the Table, as `read_body` does, and give their number of rows."""
    groups = target.groups
    if groups is None:
        return read_body(job, prepared, target, columns, frames, formats).rows
    where = prepared.workbook.where(target.table.sheet, target.table.area)
    named_columns(groups.rows, columns, list(job.values), where)
    positions = [position_of(name, columns) or 0 for name in groups.by]
    frames = in_group_order(frames, positions) if positions else frames
    if groups.copy:
        store = RowStore(job.shelf)
        read_body(job, prepared, prepared.targets[groups.copy], columns, _stored(frames, store), formats)
        frames = iter(store)
    # Formulas see the workbook as it is before this Table has rows.
    filling = job.filling(prepared)
    filling.bodies = dict(job.bodies)
    counted = [0]

    def expanded() -> Iterator[GroupedBatch]:
        body = job.bodies[target.table.name]
        calculated = [index for index in target.calculations if index not in body.sources]
        fields = {**body.sources, **{index: cached_index(index) for index in calculated}}
        labels = Labels(columns, job.values, prepared.workbook.date1904)
        aggregator = Aggregator(groups.aggregates, fields, calculated)
        expansion = Expansion(target.table.name, groups, positions, labels, aggregator)
        body.page_breaks = expansion.group_starts
        for batch in frames:
            if calculated:
                batch = _with_calculations(filling, target, body, batch, counted[0])
            counted[0] += batch.height
            yield expansion.expand(batch)
            _refuse_too_many_pages(target, body)
        if (last := expansion.finish()).height:
            yield last

    read_body(job, prepared, target, columns, expanded(), formats)
    return counted[0]


def _stored(frames: Frames, store: RowStore) -> Frames:
    for frame in frames:
        store.add(frame)
        yield frame


def _with_calculations(
    filling: Filling, target: TargetTable, body: Body, batch: pl.DataFrame, start: int
) -> pl.DataFrame:
    """The detail rows with the values of the calculated columns, which the subtotals need."""
    assert target.groups
    table = target.table
    formulas = {index: own[0] for index, own in filling.calculations(target).items() if index not in body.sources}
    if target.groups.copy:
        batch = filling.book.calculated(target.groups.copy, batch, start)
    else:
        contents: dict[int, Content] = {**body.sources, **{index: own for index, own in formulas.items() if own}}
        batch = calculate_rows(filling.book, table, filling.moves.body(table).top, table.columns, contents, batch)
    for index in formulas:
        values, texts = fields_of(batch, cached_index(index))
        if sum(field.count() for field in (values, texts) if field is not None) < batch.height:
            body.unknown.add(index)
        body.note_values(index, values)
    return batch


def _refuse_too_many_pages(target: TargetTable, body: Body) -> None:
    if len(body.page_breaks) > MAX_PAGE_BREAKS:
        raise NightsheetError(
            f"table {target.table.name}, page_break: there are more groups than the {MAX_PAGE_BREAKS:,} page breaks "
            "that Excel allows on a sheet; remove page_break, or put a coarser column first in group_by"
        )
