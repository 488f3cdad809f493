"""Designs the sheets of one table from its first rows, and reads the table into them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from operator import itemgetter

import polars as pl

from nightsheet.data.columns import NUMBERS, Column, Kind
from nightsheet.errors import NightsheetError
from nightsheet.xlsx.areas import MAX_COLUMN, MAX_ROW
from nightsheet.xlsx.arrange.table import Arranged
from nightsheet.xlsx.default.design import ChartDesign, PageDesign, SheetDesign
from nightsheet.xlsx.default.fitting import Autofit, alignments
from nightsheet.xlsx.default.layout import about_name, lay_out
from nightsheet.xlsx.default.pages import fit_page, with_heights
from nightsheet.xlsx.fill.bodies import DATE_FORMATS, DURATIONS, Frames, named_position
from nightsheet.xlsx.fill.groups.reading import read_table
from nightsheet.xlsx.fill.reading import Job
from nightsheet.xlsx.names import RESERVED_BY_EXCEL, column_name, sheet_name, table_name
from nightsheet.xlsx.reshape.groups import Grouping
from nightsheet.xlsx.value_rules import ValueRules, legal_text

_SUMMABLE = {*NUMBERS, *DURATIONS}
_HEADING_WIDTH = 60


def design_of(arranged: Arranged, sheet: str, name: str) -> SheetDesign:
    """The design of a table's first sheet, as far as its columns tell. `name` is that of its Table."""
    table, columns = arranged.table, arranged.result.columns
    if not 0 < len(columns) < MAX_COLUMN:
        raise NightsheetError(f"table {table.name}: the query gives {len(columns):,} columns, which no sheet can show")
    taken: set[str] = set()
    headers = tuple(column_name(_header(arranged, index), taken) for index in range(len(columns)))
    charts = tuple(
        ChartDesign(
            chart.type,
            chart.title and legal_text(chart.title),
            named_position(table, "charts", chart.x, columns),
            tuple(named_position(table, "charts", series, columns) for series in chart.y),
        )
        for chart in table.charts
    )
    totals = frozenset(named_position(table, "totals", total, columns) for total in table.totals)
    by = tuple(headers[named_position(table, "group_by", level, columns)] for level in table.group_by)
    grouping = Grouping(by, page_break=table.page_break) if by else None
    return SheetDesign(
        sheet,
        name,
        headers,
        alignments(columns),
        totals,
        charts,
        spread=arranged.spread,
        grouping=grouping,
        language=table.language,
        look=table.look,
    )


def _header(arranged: Arranged, index: int) -> str:
    """The columns that a crosstab made are named by data, and the one after them by Nightsheet."""
    name, language = arranged.result.columns[index].name, arranged.table.language
    if arranged.table.crosstab and index >= arranged.spread.start:
        return name if index in arranged.spread else language.own(name)
    return language.text(name)


@dataclass
class TakenNames:
    """The names that the sheets and Tables of a workbook have so far, casefolded."""

    sheets: set[str]
    tables: set[str] = field(default_factory=set)


class TableSheets:
    """After `read`, `designs` has one entry for each sheet, and `labels` the `sheet_by` value of each that has one."""

    def __init__(self, job: Job, arranged: Arranged, taken: TakenNames, about_lines: int) -> None:
        self.designs: list[SheetDesign] = []
        self.labels: dict[str, str] = {}  # by the name of the Table
        self.rows = 0
        self._job, self._arranged, self._taken, self._about_lines = job, arranged, taken, about_lines
        self._rules = ValueRules(arranged.result.columns)
        # The first rows decide these, since the heights of all the rows depend on them.
        self._wrapped_widths: dict[int, float] = {}
        self._continuations: list[str] = []

    @property
    def notes(self) -> list[str]:
        return [*self._arranged.result.notes, *self._rules.notes(), *self._continuations]

    def read(self, name: str, has_heading: bool) -> None:
        """`name` is that of the table's sheet, unless `sheet_by` names its sheets."""
        arranged = self._arranged
        design = replace(design_of(arranged, name, ""), has_heading=has_heading)
        parts = [map(self._rules.apply, sheet.batches()) for sheet in arranged.sheets]
        frames, *later = parts or [map(self._rules.apply, arranged.result.batches)]
        first = next(frames, None)
        autofit = Autofit(arranged.result.columns, first)
        self._require_numbers(design, autofit)
        wrapped = frozenset(filter(autofit.is_long, range(len(design.headers))))
        design = replace(design, is_empty=first is None, wrapped=wrapped)
        formats = self._formats(design, autofit)
        if wrapped:
            widths, _ = self._fit(design, autofit, formats)
            self._wrapped_widths = {index: widths[index] for index in sorted(wrapped)}
        for number, own in enumerate([chain([] if first is None else [first], frames), *later]):
            if arranged.sheets:
                design = replace(design, name=sheet_name(arranged.sheets[number].label, self._taken.sheets))
            added = self._read_sheets(design, own, formats)
            self.labels |= {each.table: arranged.sheets[number].label for each in added if arranged.sheets}
            self.designs += added
        self._finish(design, autofit, formats)

    def _formats(self, design: SheetDesign, autofit: Autofit) -> dict[int, str]:
        styles, columns = self._arranged.styles, range(len(design.headers))
        formats = {index: autofit.format(index, index in design.totals) for index in columns}
        formats |= dict.fromkeys(design.spread, formats.get(design.spread.stop))
        formats |= {index: style.format for index, style in styles.items() if style.format}
        return {index: code for index, code in formats.items() if code}

    def _read_sheets(self, design: SheetDesign, frames: Frames, formats: Mapping[int, str]) -> list[SheetDesign]:
        """Rows that outgrow their sheet continue on more, unless they are grouped."""
        # The layout finds columns by their headers, which may differ from the query's names.
        named = zip(self._arranged.result.columns, design.headers, strict=True)
        columns = [replace(column, name=header) for column, header in named]
        room = MAX_ROW - design.header_row - bool(design.totals)
        if design.wrapped:
            frames = (with_heights(frame, self._wrapped_widths) for frame in frames)
        designs: list[SheetDesign] = []
        for own in [frames] if design.grouping else _by_sheet(frames, room):
            sheet = replace(design, table=table_name(self._arranged.table.name, self._taken.tables))
            if designs:
                designs[-1] = replace(designs[-1], totals=frozenset())
                sheet = replace(sheet, name=sheet_name(design.name, self._taken.sheets), charts=())
            designs.append(sheet)
            self._read_sheet(sheet, columns, own, formats)
        *earlier, last = designs
        if earlier:
            charts = "; its charts show only the first" if design.charts else ""
            names = ", ".join(each.name for each in designs[1:])
            self._continuations.append(f"more rows than a sheet holds: continued on {names}{charts}")
        return [*earlier, replace(last, continues=tuple(each.name for each in earlier))]

    def _read_sheet(
        self, sheet: SheetDesign, columns: Sequence[Column], frames: Frames, formats: Mapping[int, str]
    ) -> None:
        model, bodies = self._model_for(sheet), self._job.bodies
        prepared, namesake = lay_out((model,), self._about_lines), bodies.pop(model.table, None)
        self._styles = prepared.workbook.styles  # every layout has the same
        self.rows += read_table(self._job, prepared, prepared.targets[model.table], columns, frames, formats)
        bodies[sheet.table] = bodies.pop(model.table)
        if namesake:
            bodies[model.table] = namesake

    def _model_for(self, sheet: SheetDesign) -> SheetDesign:
        """Sheets that are named by values are read through one layout, since making one takes longer than their rows.

        Grouped rows that have a flat copy are the exception, as they refer to it by a name of its own.
        """
        if not self._arranged.sheets:
            return sheet
        name, reserved = self._arranged.table.name, {*RESERVED_BY_EXCEL, about_name(sheet.language).casefold()}
        model = replace(sheet, name=sheet_name(name, reserved), table=table_name(name, set()))
        groups = lay_out((model,), self._about_lines).targets[model.table].groups
        return sheet if groups and groups.copy else model

    def _fit(
        self, design: SheetDesign, autofit: Autofit, formats: Mapping[int, str]
    ) -> tuple[dict[int, float], PageDesign]:
        """The widths and the page that suit the rows so far."""
        labelled = design.grouping.by if design.grouping else ()
        widths = {}
        for index, header in enumerate(design.headers):
            extra = len(design.language.own("{name} Total", name="")) * (header in labelled) + (
                design.alignments[index] == "indented"
            )
            widths[index] = autofit.width(index, header, formats.get(index), self._rules.largest[index], extra)
        if design.has_heading and design.charts:  # only the Table's columns are printed, and would cut the title
            widths[0] += max(_HEADING_WIDTH - sum(widths.values()), 0)
        fixed = {index: style.width for index, style in self._arranged.styles.items() if style.width}
        fixed |= self._wrapped_widths
        return fit_page(widths | fixed, design.wrapped - fixed.keys())

    def _finish(self, design: SheetDesign, autofit: Autofit, formats: Mapping[int, str]) -> None:
        """Settle what depends on all the rows: the widths, the page, and whether timestamps show their time."""
        columns, styles, rules = self._arranged.result.columns, self._arranged.styles, self._rules
        midnights = [
            index
            for index, column in enumerate(columns)
            if column.kind is Kind.TIMESTAMP and self.rows and index not in rules.with_times
            if not (index in styles and styles[index].format)
        ]
        formats = {**formats, **dict.fromkeys(midnights, DATE_FORMATS[Kind.DATE])}
        widths, page = self._fit(design, autofit, formats)
        requested = {index: style.width for index, style in styles.items() if style.width}
        self.designs = [replace(each, page=page) for each in self.designs]
        for body in (self._job.bodies[each.table] for each in self.designs):
            body.least_widths, body.widths = widths, requested
            body.note_sizes(rules.largest)
            for index in midnights:
                self._job.styles.set_format(self._styles, body.styles[index], formats[index])

    def _require_numbers(self, design: SheetDesign, autofit: Autofit) -> None:
        """A sum of text would be 0. A column with no values has no type in SQLite, and passes."""
        columns = self._arranged.result.columns
        for setting, indexes in (
            ("totals", design.totals),
            ("charts", [y for chart in design.charts for y in chart.y]),
        ):
            for index in indexes:
                if autofit.has_only_text(index) or columns[index].kind not in (*_SUMMABLE, Kind.TEXT):
                    raise NightsheetError(
                        f'table {self._arranged.table.name}, {setting}: column "{columns[index].name}" holds no '
                        f'numbers; cast it in the query, or set columns."{columns[index].name}".type = "number"'
                    )


def _by_sheet(frames: Frames, limit: int) -> Iterator[Frames]:
    """The frames of each sheet, of which there is at least one."""

    def numbered() -> Iterator[tuple[int, pl.DataFrame | None]]:
        yield 0, None
        rows = 0
        for frame in frames:
            while frame.height > (room := limit - rows % limit):
                yield rows // limit, frame.head(room)
                frame, rows = frame.slice(room), rows + room
            yield rows // limit, frame
            rows += frame.height

    for _, own in groupby(numbered(), itemgetter(0)):
        yield (frame for _, frame in own if frame is not None)
