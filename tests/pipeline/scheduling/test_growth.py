"""Work is counted, never timed: as calls in Python, instructions of SQLite, and rows that PostgreSQL reads."""

import cProfile
import pstats
from dataclasses import fields, replace
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import delete, event

from nightsheet.ledger import history, transitions
from nightsheet.ledger.run import NewRun
from nightsheet.ledger.schema import runs
from nightsheet.pipeline.execution.bundle import Bundle
from nightsheet.pipeline.execution.claims import claim_next
from nightsheet.pipeline.scheduling.plan import fire
from nightsheet.workspace.workspace import Workspace
from tests.support.shop import Shop
from tests.support.waiting import wait_for


def calls(action):
    with cProfile.Profile() as profile:
        action()
    return pstats.Stats(profile).total_calls


def instructions(shop, action):
    steps = []
    engine = shop.deployment.ledger.engine
    event.listen(engine, "checkout", lambda driver, *_: driver.set_progress_handler(lambda: steps.append(1), 10))
    action()
    return len(steps) * 10


def idle_tick(root, reports=1, tasks=1):
    shop = Shop(root)
    for number in range(reports):
        shop.report(f"report{number}")
    for number in range(tasks):
        shop.task(f"task{number}")
    for _ in range(2):
        shop.tick()
    return calls(shop.tick)


@pytest.mark.parametrize("many", ["reports", "tasks"])
def test_a_definition_adds_little_to_an_idle_tick(tmp_path, clock, many):
    few, more = (idle_tick(tmp_path / str(count), **{many: count}) for count in (10, 100))
    assert more < 4 * few


def test_a_list_that_cannot_be_read_makes_no_other_be_queried_or_planned_again(shop, clock, monkeypatch):
    shop.write("tenants/more.sql", "select 'c' as id")
    shop.write("tenants/old.xls", "")
    shop.tick()
    idle = calls(shop.tick)
    queries, query = [], Workspace._query_tenants
    monkeypatch.setattr(Workspace, "_query_tenants", lambda *given: queries.append(1) or query(*given))
    for minutes in (61, 20):
        clock.shift(timedelta(minutes=minutes))
        shop.tick()
    shop.work()
    assert (len(shop.runs(state="succeeded")), len(queries)) == (3, 1)
    assert calls(shop.tick) < 1.5 * idle
    (shop.root / "tenants/old.xls").unlink()
    shop.write("tenants/old.csv", "id\nd")
    shop.tick()
    assert [run.period.label for run in shop.runs(tenant="d")] == ["2026-03-01"]


@pytest.mark.parametrize("gap", ["5m", "0s"], ids=["none is due", "the source is full"])
def test_a_claim_costs_the_same_however_many_runs_wait(tmp_path, clock, gap):
    def work(tenants):
        shop = Shop(tmp_path / str(tenants))
        shop.list_tenants(*(f"t{number}" for number in range(tenants)))
        shop.task(gap=gap)
        shop.cli("fan-out", "nightly")
        return instructions(shop, lambda: [claim_next(shop.deployment) for _ in range(4)])

    assert work(500) < 1.2 * work(50)


@pytest.mark.parametrize("tenants", [200, 2000])
def test_the_rows_that_postgresql_reads_for_a_run_do_not_grow_with_the_night(tmp_path, postgres, tenants):
    shop = Shop(tmp_path, ledger_url=(url := postgres.new_database()))
    shop.list_tenants(*(f"t{number},t@example.com" for number in range(tenants)), header="id,emails")
    shop.task(gap="0s", deliver="email")
    fire(shop.deployment, shop.deployment.workspace.task("nightly"))

    def rows_read():
        shop.deployment.ledger.engine.dispose()  # a connection reports its counts when it ends
        with psycopg.connect(url, autocommit=True) as connection:
            others = "select from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
            wait_for(lambda: connection.execute(others).fetchone() is None, "the connections to end")
            return connection.execute("select sum(seq_tup_read + idx_tup_fetch) from pg_stat_user_tables").fetchone()[0]

    Bundle(shop.deployment, [claim_next(shop.deployment)]).carry_out()
    before, runs, made = rows_read(), [claim_next(shop.deployment)], 0
    while made < 60:
        made, runs = made + len(runs), Bundle(shop.deployment, runs).carry_out(goes_on=lambda: True)
    assert 0 < rows_read() - before < 50 * made


def test_many_runs_are_added_as_few_are(tmp_path, ledger_url):
    shop = Shop(tmp_path, ledger_url=ledger_url)
    rows = [
        f"é\\{{{number}}}',{'Asia/Tokyo' if number % 2 else 'Nowhere' if number % 3 else 'UTC'}" for number in range(60)
    ]
    shop.list_tenants(*rows, header="id,timezone")
    shop.write("tasks/nightly.toml", 'gap = "1s"\ndeliver = "email"')
    shop.report("all", scope="all")
    shown = shop.cli("fan-out", "nightly", "--json").json
    many = shop.runs()
    assert shown == [run.as_json() for run in many] == shop.cli("fan-out", "nightly", "--json").json
    with shop.deployment.ledger.write() as tx:
        new = [NewRun(**{field.name: getattr(run, field.name) for field in fields(NewRun)}) for run in many]
        tx.execute(delete(runs))
        few = [history.get(tx, *transitions.add(tx, [run])) for run in new]
    assert len(many) == 61
    assert {run.tenant for run in many} >= {row.split(",")[0] for row in rows}
    assert [replace(run, id=0, created_at=tx.now, sent=False) for run in many] == [replace(run, id=0) for run in few]
