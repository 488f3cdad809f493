import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from nightsheet.pipeline.execution.bundle import Bundle
from nightsheet.pipeline.execution.claims import claim_next
from tests.support.shop import Shop
from tests.support.waiting import wait_for


def define(shop, body, more=""):
    shop.write(
        "reports/rows.py", "import time\n\ndef rows(call):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    )
    shop.write(
        "reports/sales.toml", f'[params]\nleast = 3\n[[tables]]\nname = "Orders"\npython = "rows.py:rows"\n{more}'
    )


def run(shop, code=0):
    return shop.cli("run", "--tenant", "a", "--period", "2026-03-08", code=code)


def test_a_function_gets_its_tenant_period_and_params_and_needs_no_source(shop):
    shop.write("nightsheet.toml", "")
    shop.list_tenants("a,pro,Asia/Tokyo", header="id,plan,timezone")
    define(
        shop, "return [{'plan': call.tenant.plan, 'from': call.period.start, 'least': call.params['least'], 'x': '=1'}]"
    )
    shop.cli("check")
    run(shop)
    assert shop.rows(shop.runs()[0]) == [["pro", datetime(2026, 3, 8).date(), 3, "=1"]]


def test_an_edit_of_the_file_needs_no_restart(shop):
    for number in (1, 2):
        define(shop, f"yield {{'n': {number}}}")
        run(shop)
    assert [shop.rows(one) for one in shop.runs()] == [[[1]], [[2]]]


def test_no_rows_give_the_columns_that_the_report_names(shop):
    define(shop, "return []", 'totals = ["amount"]')
    run(shop)
    assert shop.runs()[0].rows == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {}['nope']", "reports/rows.py, line 4: KeyError: 'nope'"),
        ("yield from ({'n': n} for n in range(25_000))\nraise SystemExit(3)", "reports/rows.py, line 5: SystemExit: 3"),
        ("return (", "reports/rows.py, line 4: SyntaxError"),
        ("pass", "the rows are None"),
        ("return [{'tenant_id': 'a', 'n': 1}] * 25_000 + [{'tenant_id': 'b', 'n': 2}]", "25,001"),
    ],
)
def test_a_fault_fails_the_run_with_its_place_and_stores_nothing(shop, body, message):
    define(shop, body)
    assert message in run(shop, code=1).err
    assert shop.files() == set()


def test_the_verified_column_is_left_out(shop):
    define(shop, "return [{'tenant_id': call.tenant.id, 'n': 1}]")
    run(shop)
    assert shop.rows(shop.runs()[0]) == [[1]]


@pytest.mark.parametrize("body", ["time.sleep(20)", "while True:\n    yield {'n': 1}"], ids=["waits", "never ends"])
def test_the_time_limit_ends_a_function(shop, body):
    shop.configure(scheduler__time_limit="0.5s", max_rows=10**12)
    define(shop, body)
    assert "it took over 0.5 seconds" in run(shop, code=1).err


def test_a_cancellation_ends_a_function_that_waits(shop):
    shop.configure(scheduler__lease="1s")
    define(shop, "time.sleep(100)")
    shop.cli("run", "--tenant", "a", "--queue")
    worker = threading.Thread(target=shop.work)
    worker.start()
    wait_for(lambda: shop.runs(state="running"), "the run to start")
    shop.cli("runs", "cancel", 1)
    wait_for(lambda: not worker.is_alive(), "the worker to let go", timeout=30)


def test_each_source_keeps_its_cap_and_reports_that_cross_do_not_block_each_other(tmp_path, postgres, ledger_url):
    """A query takes a lock that only one session can have, and gives 0 if another has it."""
    first, second = postgres.new_database(), postgres.new_database()
    shop = Shop(tmp_path, "abcd", first, ledger_url=ledger_url, sources__default__max_concurrent=3)
    Shop(tmp_path / "other", "abcd", second).sql(
        "create function alone() returns int language sql as "
        "'select pg_try_advisory_xact_lock(1)::int from pg_sleep(0.1)'"
    )
    shop.configure(
        sources__warehouse__url=second,
        sources__warehouse__max_concurrent=1,
        sources__warehouse__safe_functions=["alone"],
    )
    own = '[[tables]]\nname = "Own"\nsql = "select amount from orders"\n'
    other = '[[tables]]\nname = "Orders"\nsource = "warehouse"\nsql = "select tenant_id, alone() from orders"\n'
    shop.write("reports/sales.toml", own + other)
    shop.write("reports/back.toml", other + own)
    shop.list_tenants("a,default", "b,default", "c,default", "d,warehouse", header="id,source")
    shop.task(gap="0")
    shop.cli("check")
    shop.cli("fan-out", "nightly")

    def work(_):
        while any(not one.finished_at for one in shop.runs()):
            claimed = claim_next(shop.deployment)
            if claimed:
                Bundle(shop.deployment, [claimed]).carry_out()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert [shop.rows(one) for one in shop.runs()] == [[[one.tenant, 1]] * 2 for one in shop.runs()]
    assert len(shop.runs(state="succeeded")) == 8
