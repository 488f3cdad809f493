"""The templated report of the night's benchmark, and the same report as a user would fill it with openpyxl.

It has three queries and 190 rows: the account, its sales by month with a chart, and its orders.
Both Tables have totals.
"""

import sys
from pathlib import Path
from random import Random

import psycopg
from openpyxl import load_workbook

from tests.support.designs import add_table, design

ORDERS_EACH = 179
ACCOUNT = "select name, fee_rate from accounts {mine}"
MONTHS = """
select to_char(due, 'YYYY-MM') as "Month", count(*) as "Orders", sum(amount) as "Sales"
from invoices {mine} group by 1 order by 1
"""
ORDERS = """
select number as "Number", due as "Due", customer as "Customer", quantity as "Quantity", amount as "Amount"
from invoices {mine} order by number
"""
REPORT = f"""
template = "statement.xlsx"

[[values]]
name = "account"
sql = "{ACCOUNT}"

[[tables]]
name = "Months"
sql = '''{MONTHS}'''

[[tables]]
name = "Orders"
sql = '''{ORDERS}'''
""".format(mine="")


def order_counts(tenants, is_uneven):
    """Uneven tenants have as many orders on average, but half have under 60, and the largest has thousands."""
    draw = Random(21).lognormvariate
    sizes = [draw(0, 1.5) if is_uneven else 1 for _ in range(tenants)]
    scale = ORDERS_EACH * tenants / sum(sizes)
    return [max(round(size * scale), 1) for size in sizes]


def load_invoices(url, tenants, is_uneven=False):
    counts = order_counts(tenants, is_uneven)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"""
            create table accounts (tenant_id text primary key, name text not null, fee_rate numeric(4, 3) not null);
            insert into accounts select 't' || t, 'Shop ' || t, 0.02 from generate_series(0, {tenants - 1}) t;
            create table invoices (
                id bigserial primary key, tenant_id text not null references accounts, number integer not null,
                due date not null, customer text not null, quantity integer not null, amount numeric(12, 2) not null);
            insert into invoices (tenant_id, number, due, customer, quantity, amount)
            select 't' || t, n, date '2026-01-01' + n * 300 / orders, 'Customer ' || (n * t + n) % 61,
                1 + n * t % 9, (n * 7919 + t) % 100000 / 100.0
            from generate_series(0, {tenants - 1}) t, coalesce((array{counts})[t + 1]) orders,
                generate_series(1, orders) n;
            create index on invoices (tenant_id)""")
        connection.execute("vacuum analyze")
        connection.execute("checkpoint")


def make_template(path):
    path.parent.mkdir(exist_ok=True)
    with design(path) as (book, summary):
        money, day = book.add_format({"num_format": "#,##0.00"}), book.add_format({"num_format": "yyyy-mm-dd"})
        summary.write("A1", "{{account.name}}", book.add_format({"bold": True, "font_size": 16}))
        summary.write_row("A2", ["Fee rate", "{{account.fee_rate}}", "Fees"])
        summary.write_formula("D2", "=B2*SUM(Orders[Amount])", money)
        months = [
            {"header": "Month", "total_string": "Total"},
            {"header": "Orders", "total_function": "sum"},
            {"header": "Sales", "total_function": "sum", "format": money},
        ]
        add_table(summary, "A4", "Months", months, [["2026-01", 1, 1], ["2026-02", 2, 2]], total_row=True)
        chart = book.add_chart({"type": "column"})
        chart.add_series({"categories": "=Report!$A$5:$A$6", "values": "=Report!$C$5:$C$6", "name": "Sales"})
        summary.insert_chart("F2", chart)
        orders = [
            {"header": "Number", "total_string": "Total"},
            {"header": "Due", "format": day},
            "Customer",
            {"header": "Quantity", "total_function": "sum"},
            {"header": "Amount", "total_function": "sum", "format": money},
        ]
        details = book.add_worksheet("Orders")
        details.set_column("A:E", 14)
        add_table(details, "A1", "Orders", orders, [[1, 46000, "a", 1, 1], [2, 46001, "b", 2, 2]], total_row=True)


def fill_table(sheet, name, rows):
    """Replace the two sample rows, keep their formats, and move the totals."""
    table = sheet.tables[name]
    _, sample, _, totals = sheet[table.ref]
    formats, sums, top = [cell.number_format for cell in sample], [cell.value for cell in totals], sample[0].row
    for at, row in enumerate([*rows, sums], top):
        for column, (value, code) in enumerate(zip(row, formats, strict=True), 1):
            cell = sheet.cell(at, column, value)
            if code != "General":
                cell.number_format = code
    corner = f"A{top - 1}:{sample[-1].column_letter}"
    table.ref, table.autoFilter.ref = f"{corner}{top + len(rows)}", f"{corner}{top + len(rows) - 1}"


def with_openpyxl(connection, template, tenant, folder):
    queries = (sql.format(mine="where tenant_id = %s") for sql in (ACCOUNT, MONTHS, ORDERS))
    [account], months, orders = (connection.execute(sql, [tenant]).fetchall() for sql in queries)
    book = load_workbook(template)
    summary = book["Report"]
    summary["A1"], summary["B2"] = account
    fill_table(summary, "Months", months)
    fill_table(book["Orders"], "Orders", orders)
    [series] = summary._charts[0].series
    series.cat.strRef.f, series.val.numRef.f = (f"Report!${column}$5:${column}${4 + len(months)}" for column in "AC")
    book.save(Path(folder, f"{tenant}.xlsx"))


if __name__ == "__main__":  # one plain process: it answers each line of tenants once it has made their files
    url, template, folder = sys.argv[1:]
    with psycopg.connect(url, autocommit=True) as connection:
        for line in sys.stdin:
            for tenant in line.split():
                with_openpyxl(connection, template, tenant, folder)
            print(flush=True)
