"""`sheet_by`, with and without a template."""

import tempfile

import openpyxl
import pytest

from nightsheet.errors import NightsheetError
from nightsheet.xlsx.contents import Chart, Crosstab, Heading
from nightsheet.xlsx.default.sheets import TableSheets
from tests.support.designs import (
    SAMPLE,
    TOTALLED,
    add_table,
    assert_cached_values_hold,
    cells,
    design,
    fill,
    found,
    parts,
    plain,
    refused,
    remarks,
    rows_of,
    sales,
    table,
)
from tests.support.workbooks import assert_valid, read_calamine

ROWS = [("Toys", "a", 1), ("O'Neil & Co", "b", 2), ("Toys", "c", 4), (None, "d", 8)]
NAMES = ["Toys", "O'Neil & Co", "(blank)"]


def by_category(rows=ROWS, **settings):
    return table("Sales", ["Category", "Item", "Amount"], rows, sheet_by="category", **settings)


def template(path, summary=None):
    with design(path) as (book, sheet):
        sheet.write_row("A1", ["Sales of {{sheet.Category}}", "=SUM(Amounts)", "=MAX(Sales[Amount])*Terms!A1"])
        add_table(sheet, "A3", "Sales", TOTALLED, SAMPLE, total_row=True)
        book.define_name("Amounts", "=Report!$B$4:$B$6")
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"categories": "=Report!$A$4:$A$6", "values": "=Report!$B$4:$B$6"})
        chart.set_title({"name": "{{sheet.category}}"})
        sheet.insert_chart("E3", chart)
        sheet.write_comment("A1", "A note")
        sheet.print_area("A1:B7")
        sheet.set_landscape()
        terms = book.add_worksheet("Terms")
        terms.write_row("A1", [10, summary])
        terms.write_url("A2", "internal:Report!A1")
        terms.print_area("A1:C9")
    return path


def test_the_sheet_is_repeated_with_its_chart_names_and_print_set_up(path):
    out = fill(template(path), by_category())
    book = openpyxl.load_workbook(out)
    assert book.sheetnames == [*NAMES, "Terms"]
    tops = [("Sales of Toys", 5, 40), ("Sales of O'Neil & Co", 2, 20), ("Sales of ", 8, 80)]
    assert [rows_of(out, name)[0] for name in NAMES] == tops
    assert [sheet.print_area for sheet in book] == [
        *("'Toys'!$A$1:$B$6", "'O''Neil & Co'!$A$1:$B$5", "'(blank)'!$A$1:$B$5", "'Terms'!$A$1:$C$9")
    ]
    assert {book[name].page_setup.orientation for name in NAMES} == {"landscape"}
    assert [sheet.title for sheet in book if sheet.sheet_view.tabSelected] == ["Toys"]
    assert book["Terms"]["A2"].hyperlink.location == "Toys!A1"
    charts = [found(out, f"xl/charts/chart{number}.xml", "v") for number in (1, 2, 3)]
    assert charts == [["a", "c", "1", "4"], ["b", "2"], ["d", "8"]]
    assert found(out, "xl/charts/chart2.xml", "t") == ["O'Neil & Co"]
    assert remarks(path, by_category()) == []
    assert_cached_values_hold(out)


@pytest.mark.parametrize("summary", ["=SUM(Sales[Amount])", "=SUM(Amounts)", "=Report!B7"])
def test_a_formula_on_another_sheet_reads_the_rows_of_all_the_sheets(path, summary):
    out = fill(template(path, summary), by_category())
    book = openpyxl.load_workbook(out)
    assert [(sheet.title, sheet.sheet_state) for sheet in book][:2] == [("Report", "hidden"), ("Toys", "visible")]
    assert (book.active.title, cells(out, "Terms")["B1"], cells(out, "Toys")["B1"]) == ("Toys", 15, 5)
    assert_valid(out)


def test_each_sheet_has_its_own_groups(path):
    out = fill(template(path, "=SUM(Sales[Amount])"), by_category(group_by=["Item"]))
    assert [row[:2] for row in rows_of(out, "Toys")[3:]] == [
        ("a", 1),
        ("a Total", 1),
        ("c", 4),
        ("c Total", 4),
        ("Total", 5),
    ]
    assert (cells(out, "Terms")["B1"], cells(out, "Toys")["B1"], cells(out, "(blank)")["C1"]) == (15, 5, 80)
    assert_cached_values_hold(out)


def test_a_tenant_with_no_rows_gets_one_empty_sheet(path):
    out = fill(template(path), by_category([]))
    assert_valid(out)
    assert list(read_calamine(out)) == ["Report", "Terms"]
    assert list(read_calamine(plain(out, by_category([])))) == ["Sales", "About"]


@pytest.mark.parametrize("has_template", [True, False])
def test_names_are_made_legal_and_unique(path, has_template):
    values = ["a/b", "A:B", "History", "x" * 40, "x" * 41, "'", "{{tenant.name}}", "Terms" if has_template else "About"]
    data = by_category([(value, "a", 1) for value in values])
    out = fill(template(path), data) if has_template else plain(path, data)
    assert_valid(out)
    names = [
        "a-b",
        "A-B (2)",
        "History (2)",
        "x" * 31,
        "x" * 27 + " (2)",
        "Sheet",
        "{tenant.name}",
        f"{values[-1]} (2)",
    ]
    assert list(read_calamine(out)) == [*names, values[-1]]


def test_with_no_template_each_sheet_has_its_total_chart_and_heading(path):
    data = by_category(totals=["Amount"], charts=[Chart("bar", None, "Item", ("Amount",))])
    assert_valid(plain(path, data, sales(1, "Toys"), heading=Heading("Sales", "Acme, March")))
    sheets = read_calamine(path)
    assert list(sheets) == ["Toys (2)", *NAMES[1:], "Toys", "About"]
    assert [row[::2] for row in sheets["Toys (2)"]] == [
        *(("Sales: Toys", ""), ("Acme, March", ""), ("", "")),
        *(("Category", "Amount"), ("Toys", 1), ("Toys", 4), ("Total", 5)),
    ]
    assert sum("charts/chart" in name for name in parts(path)) == 3


def test_rows_in_any_order_keep_their_order_on_each_sheet(path):
    rows = [(n % 3, f"item {n}", n) for n in range(45_000)]
    sheets = read_calamine(plain(path, by_category(rows)))
    assert [sheets[str(rest)][1:] for rest in range(3)] == [rows[rest::3] for rest in range(3)]


def test_too_many_sheets_are_refused(path):
    with pytest.raises(NightsheetError, match='column "Category" has over 250 different values'):
        plain(path, by_category([(n, "a", 1) for n in range(251)]))


def test_another_filled_table_on_the_sheet_is_refused(path):
    with design(path) as (_, sheet):
        add_table(sheet, "A1", "Sales", TOTALLED, SAMPLE)
        add_table(sheet, "D1", "More", TOTALLED, SAMPLE)
    assert "cannot repeat Table More; move that to another sheet" in refused(path, by_category(), sales(1, "More"))


@pytest.mark.parametrize("name", ["Sales", "About", "Other"])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"group_by": ["Kind"]},
        {"group_by": ["Kind"], "charts": [Chart("column", None, "Item", ("Amount",))]},
        {"crosstab": Crosstab("Kind", "Amount")},
    ],
    ids=["flat", "groups", "groups and a chart", "crosstab"],
)
def test_sheets_that_share_a_layout_come_out_as_with_one_each(path, monkeypatch, name, layout):
    rows = [
        (label, f"k{n // 900}", f"i{n}", n)
        for label, count in [("A", 2500), ("B", 3), ("C", 2100)]
        for n in range(count)
    ]
    split = table(name, ["Category", "Kind", "Item", "Amount"], rows, sheet_by="Category", totals=["Amount"], **layout)
    shared = parts(plain(path, sales(2, "Other"), split))
    monkeypatch.setattr(TableSheets, "_model_for", lambda _, sheet: sheet)
    assert parts(plain(path, sales(2, "Other"), split)) == shared


def test_all_the_sheets_share_one_allowance_of_memory_and_one_file(path, monkeypatch):
    rows = [(f"S{number % 12}", f"item {number}", number) for number in range(30_000)]
    in_memory, opened, new_file = parts(plain(path, by_category(rows, totals=["Amount"]))), [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **where: opened.append(1) or new_file(**where))
    monkeypatch.setattr("nightsheet.xlsx.shelf._MEMORY_BYTES", 300_000)
    assert parts(plain(path, by_category(rows, totals=["Amount"]))) == in_memory
    assert opened == [1]
