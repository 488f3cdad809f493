import json
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import openpyxl
import pytest

from tests.support.shop import Shop
from tests.support.workbooks import assert_valid, read_openpyxl

REPORT = """
title = "Takings"
[[values]]
name = "Sum up"
sql = 'select count(*) as "Order count", max(tenant_id) as who from orders'
[[tables]]
name = "Orders"
sql = 'select tenant_id as "Who", placed_at as "Placed", amount as "Net [€]", amount * 0.25 as "Part" from orders'
totals = ["Net [€]", "Part"]
columns.Part = { format = "0.0%" }
[[tables.charts]]
type = "bar"
x = "Who"
y = ["Part"]
"""


def use_template(shop):
    """Make the edit that the command asks for."""
    text = (shop.root / "reports/sales.toml").read_text()
    shop.write("reports/sales.toml", f'template = "sales.xlsx"\n{text}')


def filled(shop, tenant):
    assert "note:" not in shop.cli("check").err
    shop.cli("run", "sales", "--tenant", tenant, "--out", shop.root / "filled.xlsx")
    assert_valid(shop.root / "filled.xlsx")
    return read_openpyxl(shop.root / "filled.xlsx")


@pytest.mark.parametrize("server", [None, "postgres"])
def test_a_starter_holds_no_tenants_data_and_fills_as_it_is(tmp_path, request, server):
    source = request.getfixturevalue(server).new_database() if server else "sqlite:///shop.db"
    shop, path = Shop(tmp_path, ("zebra", "yak"), source), tmp_path / "templates/sales.xlsx"
    shop.write("reports/sales.toml", REPORT)
    outcome = shop.cli("template", "new", "sales")
    assert outcome.out == f"{path}\n"
    assert 'template = "sales.xlsx"' in outcome.err
    assert_valid(path, forbid=["zebra", "yak"])
    sample = openpyxl.load_workbook(path)["Orders"][5]
    assert [cell.data_type for cell in sample[:4]] == ["s", "d", "n", "n"]
    assert [cell.number_format for cell in sample[1:4]] == ["yyyy-mm-dd hh:mm:ss", "#,##0", "0.0%"]

    use_template(shop)
    sheets = filled(shop, "yak")
    noon = datetime.now(UTC).replace(hour=12, tzinfo=None) - timedelta(days=1)
    assert [row[0] for row in sheets["Orders"][:2]] == ["Takings", f"yak  ·  {noon.date()}"]
    assert [(row[0], *row[2:4]) for row in sheets["Orders"][4:]] == [
        ("yak", 1, 0.25),
        ("yak", 2, 0.5),
        ("Total", 3, 0.75),
    ]
    assert sheets["Summary"][3:] == [("Order count", 2), ("Who", "yak")]
    with ZipFile(tmp_path / "filled.xlsx") as package:
        assert b"$D$5:$D$6" in package.read("xl/charts/chart1.xml")


def test_queries_whose_names_no_table_can_have_each_fill_their_own(shop):
    names = ["Sales (€)", "Sales ($)", "Sales", "2026 Q1", "A1", "QA/Prod", "%", "Summary"]
    tables = (f'[[tables]]\nname = {json.dumps(name)}\nsql = "select {at} as n"\n' for at, name in enumerate(names))
    shop.write("reports/sales.toml", "".join(tables))
    shop.cli("template", "new", "sales")
    use_template(shop)
    assert [rows[4:] for rows in filled(shop, "a").values()] == [[(at,)] for at in range(len(names))]


def test_the_file_that_a_report_names_is_the_one_written(shop):
    shop.report(template="brand.xlsx")
    assert "To use it" not in shop.cli("template", "new", "sales", "--tenant", "b").err
    assert filled(shop, "a")["Orders"][4:] == [("a", 1), ("a", 2)]


def test_no_file_is_overwritten(shop):
    shop.write("templates/sales.xlsx", "a week's work")
    assert "--out" in shop.cli("template", "new", "sales", code=1).err
    assert (shop.root / "templates/sales.xlsx").read_text() == "a week's work"
    assert "move the workbook" in shop.cli("template", "new", "sales", "--out", shop.root / "other.xlsx").err
    assert_valid(shop.root / "other.xlsx")


def test_two_columns_of_one_name_are_refused_before_anything_is_written(shop):
    shop.report(sql="select amount, id as amount from orders")
    assert "another name with AS" in shop.cli("template", "new", "sales", code=1).err
    assert not (shop.root / "templates").exists()
