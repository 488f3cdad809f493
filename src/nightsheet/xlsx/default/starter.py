"""A template to start from: the layout that a report gets anyway, under a title and with made-up rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from openpyxl import Workbook
from openpyxl.worksheet.worksheet import Worksheet

from nightsheet.config.placeholders import PLACEHOLDER
from nightsheet.data.columns import NUMBERS, Column, Kind
from nightsheet.errors import NightsheetError
from nightsheet.xlsx.areas import letters
from nightsheet.xlsx.arrange.table import arrange
from nightsheet.xlsx.contents import USUAL_LOOK, ColumnStyle, Look, TableData
from nightsheet.xlsx.default.design import BELOW_HEADING, PageDesign, SheetDesign
from nightsheet.xlsx.default.fitting import Autofit
from nightsheet.xlsx.default.layout import add_heading, add_styles, set_up_printing, table_sheet
from nightsheet.xlsx.default.samples import SAMPLE_ROWS, sample_result, sample_value
from nightsheet.xlsx.default.sheets import design_of
from nightsheet.xlsx.fill.targets import position_of
from nightsheet.xlsx.names import RESERVED_SHEETS, sheet_name, table_names
from nightsheet.xlsx.shelf import Shelf
from nightsheet.xlsx.value_rules import ValueRules, legal_text

_TITLE, _SUBTITLE = "{{report.title}}", "{{tenant.name}}  ·  {{period.label}}"
_PORTRAIT_COLUMNS = 6
_TEXT_WIDTH, _TOTAL_WIDTH, _FIGURE_WIDTH = 24, 16, 30


def starter_workbook(tables: Sequence[TableData], figures: Mapping[str, Column], look: Look = USUAL_LOOK) -> bytes:
    """Make a starter template for a report.

    Only the columns of `tables` are looked at. `figures` are those of the one-row queries, by placeholder.
    """
    book = Workbook()
    book.properties.title, book.properties.creator = _TITLE, None
    summary = book.worksheets[0]
    add_styles(book, summary, look)
    taken = set(RESERVED_SHEETS)
    names = [sheet_name(table.name, taken) for table in tables]
    summary.title = sheet_name("Summary", taken)
    for table, name, own in zip(tables, names, table_names([table.name for table in tables]), strict=True):
        with Shelf(Path()) as shelf:
            arranged = arrange(_without_rows(table), shelf)
        styles = arranged.styles
        columns = _with_numbers(arranged.table, arranged.result.columns, styles)
        design = design_of(replace(arranged, result=replace(arranged.result, columns=tuple(columns))), name, own)
        page = PageDesign(is_landscape=len(columns) > _PORTRAIT_COLUMNS)
        design = replace(design, has_heading=True, page=page, look=look)
        _require_usable_headers(table, design, columns)
        sheet = book.create_sheet(name)
        table_sheet(sheet, design, SAMPLE_ROWS)
        _add_rows(sheet, design, columns, styles)
    if figures:
        _add_figures(summary, figures, look)
    else:
        book.remove(summary)
    for sheet in book.worksheets:
        _add_title(sheet)
    file = BytesIO()
    book.save(file)
    return file.getvalue()


def _without_rows(table: TableData) -> TableData:
    return replace(table, read=lambda: replace(table.read(), batches=iter(())))


def _require_usable_headers(table: TableData, design: SheetDesign, columns: Sequence[Column]) -> None:
    for header, column in zip(design.headers, columns, strict=True):
        if header != column.name or PLACEHOLDER.search(header):
            raise NightsheetError(
                f'table {table.name}: a template finds columns by name, and "{column.name}" is there twice or cannot '
                "be a header; give it another name with AS"
            )


def _with_numbers(table: TableData, columns: Sequence[Column], styles: Mapping[int, ColumnStyle]) -> list[Column]:
    """The columns, with those that must be numbers typed as such.

    In SQLite a computed column with no rows has no type, but a total or a chart shows that it holds numbers.
    """
    numbers = {position_of(name, columns) for name in (*table.totals, *(y for chart in table.charts for y in chart.y))}
    numbers |= {index for index, style in styles.items() if "0" in (style.format or "")}
    return [
        replace(column, kind=Kind.FLOAT) if column.kind is Kind.TEXT and index in numbers else column
        for index, column in enumerate(columns)
    ]


def _autofit(columns: Sequence[Column]) -> tuple[Autofit, list[float]]:
    """The formats and widths that suit the made-up rows, and the largest number in each column."""
    rules = ValueRules(columns)
    return Autofit(columns, rules.apply(next(sample_result(columns).batches))), rules.largest


def _add_rows(
    sheet: Worksheet, design: SheetDesign, columns: Sequence[Column], styles: Mapping[int, ColumnStyle]
) -> None:
    """Write the made-up rows, and set the widths of their columns.

    A template's widths do not follow its data, so they leave room for more than the samples.
    """
    autofit, largest = _autofit(columns)
    for index, column in enumerate(columns):
        style, is_totalled = styles.get(index, ColumnStyle()), index in design.totals
        code = style.format or autofit.format(index, is_totalled)
        for row in range(SAMPLE_ROWS):
            cell = sheet.cell(BELOW_HEADING + 1 + row, index + 1)
            if cell.value is None:
                nth = (row + index) % SAMPLE_ROWS if column.kind in NUMBERS else row
                cell.value = sample_value(column, nth, is_fraction="%" in (code or ""))
            cell.number_format = code or "General"
        if is_totalled:
            sheet.cell(BELOW_HEADING + 1 + SAMPLE_ROWS, index + 1).number_format = code or "General"
        room = _TEXT_WIDTH if column.kind is Kind.TEXT else _TOTAL_WIDTH if is_totalled or "#" in (code or "") else 12
        fitted = autofit.width(index, column.name, code, largest[index] * (SAMPLE_ROWS if is_totalled else 1))
        sheet.column_dimensions[letters(index + 1)].width = style.width or max(fitted, room)


def _add_figures(sheet: Worksheet, figures: Mapping[str, Column], look: Look) -> None:
    autofit, _ = _autofit(list(figures.values()))
    for index, (key, column) in enumerate(figures.items()):
        words = legal_text(column.name).replace("_", " ")
        label = sheet.cell(BELOW_HEADING + index, 1, words[:1].upper() + words[1:])
        label.data_type, label.style = "s", "Label"
        value = sheet.cell(BELOW_HEADING + index, 2, f"{{{{{key}}}}}")
        value.style = "Fact"
        has_any_scale = column.kind in (Kind.FLOAT, Kind.DECIMAL) and column.scale is None
        value.number_format = "#,##0.00##" if has_any_scale else (autofit.format(index, totalled=True) or "General")
    sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = _FIGURE_WIDTH
    set_up_printing(sheet, PageDesign(), look)


def _add_title(sheet: Worksheet) -> None:
    add_heading(sheet, _TITLE, _SUBTITLE)
    assert sheet.oddFooter is not None
    sheet.oddFooter.left.text = "{{tenant.name}}"
