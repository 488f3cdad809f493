"""Computing a workbook's pivots once its Tables have their rows, and before anything below a pivot has its place."""

from collections.abc import Iterator
from functools import partial

from nightsheet.config.number_formats import is_date_format
from nightsheet.xlsx.archive import Spool
from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.fill.reading import Job, unfilled
from nightsheet.xlsx.formulas.cell_values import SOME_ERROR, UNCERTAIN
from nightsheet.xlsx.formulas.engine.book import Book
from nightsheet.xlsx.formulas.grids import Range
from nightsheet.xlsx.formulas.summaries import summarize
from nightsheet.xlsx.pivots.compute.cache import UNKNOWN_VALUES
from nightsheet.xlsx.pivots.compute.source import Rows
from nightsheet.xlsx.pivots.computing import compute_cache, reasons_not_computed, refuse_unsafe_refreshes
from nightsheet.xlsx.pivots.design.cache import CacheDesign
from nightsheet.xlsx.pivots.filled import FilledPivots
from nightsheet.xlsx.pivots.refusals import remark_not_computed, remarks_on


def compute_pivots(job: Job, prepared: PreparedTemplate) -> list[str]:
    """Put the pivots into `job`, and give notes on them."""
    plan = prepared.pivots
    job.pivots = FilledPivots(plan, pending=True)
    filling = job.filling(prepared)

    def new_spool() -> Spool:
        return Spool(job.shelf)

    date1904 = prepared.workbook.date1904
    caches = [compute_cache(plan, cache, _rows(filling, cache), date1904, new_spool) for cache in plan.caches]
    job.pivots = FilledPivots(plan, caches)
    return [note for cache in caches for note in cache.notes()]


def check_pivots(prepared: PreparedTemplate) -> Iterator[str]:
    """Raise what a fill would whatever the rows, and give remarks."""
    plan = prepared.pivots
    for cache in plan.caches:
        unknown = dict.fromkeys(_unknown_fields(prepared, cache), UNKNOWN_VALUES)
        reasons = reasons_not_computed(plan.of(cache), unknown, unknown)
        refuse_unsafe_refreshes(plan.of(cache), reasons)
        yield from (remark_not_computed(pivot.design, reason) for pivot, reason in reasons.items())
    for pivot in plan.pivots:
        yield from remarks_on(pivot.design, pivot.room)


def _rows(filling: Filling, cache: CacheDesign) -> Rows | None:
    if (sheet := cache.source.sheet) is None:
        return None
    area = filling.moves[sheet.name].area(cache.source.area) or cache.source.area
    codes = (filling.format_code(filling.style_at(sheet, area.top, column)) for column in area.columns)
    return Rows(filling.book, sheet.name, area, [is_date_format(code) for code in codes])


def _unknown_fields(prepared: PreparedTemplate, cache: CacheDesign) -> Iterator[int]:
    """The fields that are made of a column whose formula only Excel can calculate."""
    filling = unfilled(prepared)
    filling.pivots = FilledPivots(prepared.pivots, pending=True)
    book, source = filling.book, cache.source
    dry = Book(book.sheets, book.tables, book.names, book.date1904, dry=True)
    for index, field in enumerate(cache.fields):
        column = cache.column_of(index)
        if source.sheet and column is not None:
            cells = Range(
                dry.context.sheet(source.sheet.name), source.area.top, source.area.left + column, source.area.height, 1
            )
            if dry.cache.run(partial(summarize, cells)).worst in (UNCERTAIN, SOME_ERROR):
                yield index
        elif not field.formula:
            yield index
