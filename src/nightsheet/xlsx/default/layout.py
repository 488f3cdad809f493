"""The template for a report that names none, laid out by openpyxl. Its texts arrive through placeholders."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from itertools import product
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.utils import quote_sheetname
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.table import Table, TableColumn, TableFormula, TableStyleInfo
from openpyxl.worksheet.worksheet import Worksheet

from nightsheet.config.placeholders import key_of
from nightsheet.locales.language import AS_WRITTEN, Language
from nightsheet.xlsx.areas import Area, letters
from nightsheet.xlsx.contents import USUAL_LOOK, Look
from nightsheet.xlsx.default.charts import add_charts
from nightsheet.xlsx.default.design import PageDesign, SheetDesign
from nightsheet.xlsx.fill.prepared import PreparedTemplate
from nightsheet.xlsx.names import ABOUT, MADE_NAME, RESERVED_BY_EXCEL, sheet_name
from nightsheet.xlsx.package.parts import Package
from nightsheet.xlsx.package.workbook import read_workbook
from nightsheet.xlsx.package.xml import encode
from nightsheet.xlsx.reshape.notice import notice_style
from nightsheet.xlsx.reshape.shape import TableShape, prepare_shaped

_GREY = "FF595959"
_MOST_FROZEN = 3
_FIRST_LINE = 3
_FEW_SHEETS = 4


def about_name(language: Language) -> str:
    return sheet_name(language.own(ABOUT), set(RESERVED_BY_EXCEL))


def heading_key(design: SheetDesign) -> str:
    return key_of(f"heading.{design.table}")


def lay_out(
    designs: tuple[SheetDesign, ...], about_lines: int, has_notice: bool = False, made_line: int | None = None
) -> PreparedTemplate:
    """The About sheet has `{{title}}`, and `{{label.N}}` beside `{{value.N}}` for each of its lines.

    A sheet with a heading has the placeholder that `heading_key` gives, over `{{subheading}}`.
    """
    kept = _small_layouts if len(designs) <= _FEW_SHEETS else _large_layouts
    return kept(designs, about_lines, has_notice, made_line)


def _lay_out(
    designs: tuple[SheetDesign, ...], about_lines: int, has_notice: bool, made_line: int | None
) -> PreparedTemplate:
    book = Workbook()
    book.properties.title = "{{title}}"
    about, language = book.worksheets[0], designs[0].language if designs else AS_WRITTEN
    about.title = about_name(language)
    if made_line is not None:
        cell = f"{quote_sheetname(about.title)}!$A${made_line + _FIRST_LINE}"
        book.defined_names.add(DefinedName(MADE_NAME, hidden=True, attr_text=cell))
    look = designs[0].look if designs else USUAL_LOOK
    add_styles(book, about, look)
    for index, design in enumerate(designs):
        sheet = book.create_sheet(design.name, index)
        table_sheet(sheet, _with_literal_titles(design))
        if design.has_heading:
            add_heading(sheet, "{{" + heading_key(design) + "}}", "{{subheading}}")
    _about_sheet(about, about_lines, look)
    about.sheet_view.tabSelected = False
    file = BytesIO()
    book.save(file)
    with ZipFile(file) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    workbook = read_workbook("the report", Package(parts))
    for table in workbook.tables:
        cells = workbook.sheet_of(table).grid.cells
        for header in ((table.area.top, column) for column in table.area.columns):  # they are data, and not searched
            cells[header] = cells[header]._replace(placeholders=())
    notice_style(workbook)  # also with no notice, since every layout has the same styles
    shapes = {design.table: TableShape(grouping=design.grouping) for design in designs}
    return prepare_shaped(workbook, shapes, {}, has_notice, language)[0]


# With `sheet_by`, each tenant may have a layout of its own, and a sheet of one takes about 50 KB.
_small_layouts, _large_layouts = lru_cache(maxsize=256)(_lay_out), lru_cache(maxsize=32)(_lay_out)


def _with_literal_titles(design: SheetDesign) -> SheetDesign:
    charts = (replace(chart, title=chart.title and chart.title.replace("{{", "{{braces}}")) for chart in design.charts)
    return replace(design, charts=tuple(charts))


def add_styles(book: Workbook, sheet: Worksheet, look: Look) -> None:
    """Register the styles of the default workbook.

    Every layout has the same styles under the same numbers, so rows written for one fit another.
    """
    fill, on_fill, ink = (f"FF{color.upper()}" for color in (look.header, look.header_text, look.title_text))

    def font(color: str, size: int = 11) -> Font:
        return Font(name="Calibri", size=size, bold=True, color=color)

    def header(name: str, alignment: Alignment) -> NamedStyle:
        return NamedStyle(name, font(on_fill), PatternFill("solid", fgColor=fill), alignment=alignment)

    usual, line = Font(name="Calibri", size=11), Border(top=Side("thin", color=fill))
    for style in (
        header("Header left", Alignment("left", "center")),
        header("Header indented", Alignment("left", "center", indent=1)),
        header("Header center", Alignment("center", "center")),
        header("Header right", Alignment("right", "center", indent=2)),  # clear of the filter's button
        header("Header flush", Alignment("right", "center")),
        NamedStyle("Totals", font(ink), border=line),
        NamedStyle("Totals indented", font(ink), border=line, alignment=Alignment("left", indent=1)),
        NamedStyle("Report title", font(ink, 16), alignment=Alignment("left", "center")),
        NamedStyle("Label", font(_GREY), alignment=Alignment("left", "top")),
        NamedStyle("Fact", usual, alignment=Alignment("left", "top", wrap_text=True)),
    ):
        book.add_named_style(style)
        cell = Cell(sheet, 1, 1)
        cell.style = style
        _ = cell.style_id  # asking for the number is what assigns it
    for options in product(("left", "indented", "center"), (False, True), (False, True)):
        cell = Cell(sheet, 1, 1)
        cell.alignment = _body_alignment(*options)
        _ = cell.style_id


def _body_alignment(alignment: str, wraps: bool, is_row_tall: bool) -> Alignment:
    horizontal = {"center": "center", "indented": "left"}.get(alignment)
    return Alignment(
        horizontal,
        "top" if is_row_tall else None,
        wrap_text=wraps or None,
        indent=alignment == "indented",
    )


def add_heading(sheet: Worksheet, title: str, subtitle: str) -> None:
    sheet.sheet_view.showGridLines = False
    sheet.cell(1, 1, title).style = "Report title"
    sheet.cell(2, 1, subtitle).style = "Label"
    sheet.row_dimensions[1].height, sheet.row_dimensions[3].height = 30, 8


def table_sheet(sheet: Worksheet, design: SheetDesign, rows: int = 1) -> None:
    """Lay out the Table, with this many sample rows, and its charts."""
    top = design.header_row
    area = Area(top, 1, top + rows, len(design.headers))
    columns = [_column(sheet, design, area, index) for index in range(len(design.headers))]
    if design.totals:
        _totals_row(sheet, design, columns, area)
    whole = area._replace(bottom=area.bottom + 1) if design.totals else area
    sheet.add_table(
        Table(
            displayName=design.table,
            ref=str(whole),
            totalsRowCount=1 if design.totals else None,
            autoFilter=AutoFilter(ref=str(area)),
            tableColumns=columns,
            tableStyleInfo=TableStyleInfo(name="TableStyleLight1", showRowStripes=not design.grouping),
        )
    )
    sheet.row_dimensions[top].height = 21
    frozen_columns = design.spread.start if design.spread.start < _MOST_FROZEN else 0
    sheet.freeze_panes, sheet.print_title_rows = str(Area.cell(top + 1, frozen_columns + 1)), f"{top}:{top}"
    set_up_printing(sheet, design.page, design.look)
    if design.charts and design.is_empty:
        sheet.cell(top + 1, area.right + 2, design.language.own("No rows")).style = "Label"
    elif design.charts:
        # Each range is printed on pages of its own, so the charts do not shrink the Table.
        sheet.print_area = [str(whole._replace(top=1)), str(add_charts(sheet, design, area))]


def _column(sheet: Worksheet, design: SheetDesign, area: Area, index: int) -> TableColumn:
    header, alignment = encode(design.headers[index]), design.alignments[index]
    column, cell = TableColumn(id=index + 1, name=header), sheet.cell(area.top, index + 1, header)
    has_no_button = alignment == "right" and design.grouping
    cell.data_type, cell.style = "s", "Header flush" if has_no_button else f"Header {alignment}"
    for row in area.rows[1:]:
        sample = sheet.cell(row, index + 1)
        sample.alignment = _body_alignment(alignment, index in design.wrapped, bool(design.wrapped))
        if design.spread and index == design.spread.stop:
            formula = f"SUM({Area(row, design.spread.start + 1, row, index)})"
            sheet.cell(row, index + 1, f"={formula}")
            column.calculatedColumnFormula = column.calculatedColumnFormula or TableFormula(attr_text=formula)
    return column


def _totals_row(sheet: Worksheet, design: SheetDesign, columns: Sequence[TableColumn], area: Area) -> None:
    label = "Total of all sheets" if design.continues else "Grand Total" if design.grouping else "Total"
    for index, (header, column) in enumerate(zip(design.headers, columns, strict=True)):
        cell, letter = sheet.cell(area.bottom + 1, index + 1), letters(index + 1)
        sample = f"${letter}${area.top + 1}:${letter}${area.bottom}"
        cell.style = "Totals indented" if design.alignments[index] == "indented" else "Totals"
        if index not in design.totals:
            if index == min(set(range(len(columns))) - design.totals):
                cell.value = column.totalsRowLabel = design.language.own(label)
        elif re.fullmatch(r"[^\W_]+([ _](?!x[0-9A-Fa-f]{4}_)[^\W_]+)*", header) and not design.continues:
            cell.value, column.totalsRowFunction = f"=SUBTOTAL(109,{design.table}[{header}])", "sum"
        else:  # readers disagree on how to quote other names
            ranges = [*(f"{quote_sheetname(earlier)}!{sample}" for earlier in design.continues), sample]
            formula = f"SUBTOTAL(109,{','.join(ranges)})"
            cell.value, column.totalsRowFunction = f"={formula}", "custom"
            column.totalsRowFormula = TableFormula(attr_text=formula)


def _about_sheet(sheet: Worksheet, lines: int, look: Look) -> None:
    sheet.sheet_view.showGridLines = False
    sheet.cell(1, 1, "{{title}}").style = "Report title"
    sheet.row_dimensions[1].height = 30
    for line in range(lines):
        sheet.cell(line + _FIRST_LINE, 1, f"{{{{label.{line}}}}}").style = "Label"
        sheet.cell(line + _FIRST_LINE, 2, f"{{{{value.{line}}}}}").style = "Fact"
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = 22, 80
    set_up_printing(sheet, PageDesign(), look)


def set_up_printing(sheet: Worksheet, page: PageDesign, look: Look) -> None:
    if look.is_a4:
        sheet.page_setup.paperSize = sheet.PAPERSIZE_A4
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.fitToHeight = 0
    if page.pages_wide > 1:
        sheet.page_setup.fitToWidth, sheet.print_title_cols = page.pages_wide, "A:A"
    sheet.page_setup.orientation = "landscape" if page.is_landscape else "portrait"
    sheet.page_margins.left = sheet.page_margins.right = 0.5
    assert sheet.oddFooter is not None
    sheet.oddFooter.left.text, sheet.oddFooter.right.text = "{{title}}", "&A, &P / &N"
