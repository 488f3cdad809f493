from datetime import UTC, date, datetime

import pytest

from nightsheet.batches import python_rows
from nightsheet.example.files import example_root
from nightsheet.example.seed import seed
from nightsheet.queries.session import tenant_session
from nightsheet.reports.definition import load_report
from nightsheet.reports.request import Request
from nightsheet.settings import load_settings
from nightsheet.tenants.registry import load_registry
from nightsheet.urls import database_url

NOW = datetime(2026, 4, 2, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def sources(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    urls = [f"sqlite:///{folder}/shop.db", postgres.new_database()]
    for url in urls:
        seed(database_url(url, "url", folder), NOW)
    return [load_settings(example_root()).source("default").model_copy(update={"url": url}) for url in urls]


def tables_of(source, name, tenant_id):
    """Each table of a report, as its columns by name."""
    root = example_root()
    settings, report = load_settings(root), load_report(root / f"reports/{name}.toml")
    tenant = load_registry(root, None).get(tenant_id)
    request = Request(settings, report, tenant, settings.calendar.last_complete(report.period, NOW, tenant.zone))
    tables = {}
    with tenant_session(source, tenant) as session:
        for table in report.tables:
            result = session.read(table.sql, request.parameters)
            rows = list(python_rows(result))
            tables[table.name] = {column.name: [row[at] for row in rows] for at, column in enumerate(result.columns)}
            assert {*table.totals, *table.columns} <= set(tables[table.name])
    return tables


def total(column):
    return round(float(sum(column)), 2)


@pytest.mark.parametrize("tenant_id", ["acme", "monsoon", "kowhai"])
def test_daily_sales_add_up_alike_on_every_sheet_and_database(sources, tenant_id):
    sums = set()
    for source in sources:
        tables = tables_of(source, "sales", tenant_id)
        orders = tables["Orders"]
        assert len({number[:9] for number in orders["Order"]}) == 1
        assert len(set(orders["Order"])) == len(orders["Order"])
        sums |= {total(orders["Amount"]), total(tables["Categories"]["Sales"]), total(tables["Products"]["Sales"])}
    assert len(sums) == 1


@pytest.mark.parametrize("tenant_id", ["acme", "monsoon", "kowhai"])
def test_the_statement_has_each_local_day_and_adds_up_alike_on_every_database(sources, tenant_id):
    sums, refunds = set(), set()
    for source in sources:
        tables = tables_of(source, "statement", tenant_id)
        days = tables["Days"]
        assert days["Day"] == [date(2026, 3, day) for day in range(1, 32)]
        assert total(days["Fees"] + days["Payout"]) == total(days["Sales"])
        sums |= {total(tables[name]["Sales"]) for name in ("Days", "Customers", "Categories")}
        refunds.add(total(tables["Refunds"]["Amount"]))
    assert (len(sums), len(refunds)) == (1, 1)
