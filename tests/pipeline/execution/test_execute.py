import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

import pytest

from nightsheet.ledger.database import LedgerUnavailableError
from nightsheet.pipeline.cleanup.sweep import remove_orphan_files
from nightsheet.pipeline.execution.bundle import Bundle
from nightsheet.pipeline.execution.claims import claim_next
from nightsheet.pipeline.files import file_key
from tests.support.servers import free_port
from tests.support.shop import ENDLESS, Shop
from tests.support.waiting import wait_for

ACTIVE_QUERIES = "select count(*) from pg_stat_activity where datname = current_database() and state = 'active'"


def queue_night(shop, **task):
    shop.task(gap="0s", **task)
    shop.cli("fan-out", "nightly")


def test_a_night_gives_each_tenant_one_file_of_its_own_rows(tmp_path, ledger_url):
    ids = ["007", "7", "North/South", "North_South", "../x", "テスト", "acme", "ACME"]
    shop = Shop(tmp_path, ids, ledger_url=ledger_url)
    queue_night(shop)
    shop.work()
    runs = shop.runs(state="succeeded")
    assert {run.tenant: shop.rows(run) for run in runs} == {id_: [[id_, 1], [id_, 2]] for id_ in ids}
    assert shop.files() == {run.file for run in runs}
    assert len({run.file.split("/")[0].casefold() for run in runs}) == len(ids)
    data = (shop.root / "var/files" / runs[0].file).read_bytes()
    assert (runs[0].rows, runs[0].bytes, runs[0].sha256) == (2, len(data), hashlib.sha256(data).hexdigest())


@pytest.mark.parametrize(("goes_on", "stops"), [(True, False), (False, False), (True, True)])
def test_the_next_run_is_claimed_with_the_commit_only_by_a_worker_that_goes_on(tmp_path, ledger_url, goes_on, stops):
    shop = Shop(tmp_path, "ab", ledger_url=ledger_url, sources__default__max_concurrent=1)
    queue_night(shop)
    following = Bundle(shop.deployment, [claim_next(shop.deployment)], lambda: stops).carry_out(lambda: goes_on)
    assert shop.runs(state="running") == following
    assert len(following) == (goes_on and not stops)


def test_a_commit_whose_answer_is_lost_strands_no_run(tmp_path, ledger_url, monkeypatch):
    shop = Shop(tmp_path, "abc", ledger_url=ledger_url, sources__default__max_concurrent=1)
    # With `null` set, no probe writes to the ledger between the claim and the commit.
    shop.configure(sources__default__tables__orders__by="tenant_id", sources__default__tables__orders__null="nobody")
    queue_night(shop)
    write, transactions = shop.deployment.ledger.write, count()

    @contextmanager
    def losing_the_second_answer(**how):
        with write(**how) as tx:
            yield tx
        if next(transactions) == 1:
            raise LedgerUnavailableError("the connection broke")

    monkeypatch.setattr(shop.deployment.ledger, "write", losing_the_second_answer)
    shop.work()
    assert [(run.state, run.claims) for run in shop.runs()] == [("succeeded", 1)] * 3
    assert shop.files() == {run.file for run in shop.runs()}


def test_no_run_is_held_while_a_cancelled_ones_file_is_taken_away(shop, monkeypatch):
    queue_night(shop)
    cancelled, held = claim_next(shop.deployment), []
    shop.cli("runs", "cancel", cancelled.id)
    monkeypatch.setattr(shop.deployment.store, "remove", lambda _: held.append(shop.runs(state="running")))
    following = Bundle(shop.deployment, [cancelled]).carry_out(lambda: True)[0]
    assert (held, shop.runs(state="running")) == ([[]], [following])


def test_a_commit_that_waits_for_its_own_row_holds_up_no_claim(tmp_path, postgres):
    shop = Shop(tmp_path, ledger_url=postgres.new_database())
    queue_night(shop)
    first = claim_next(shop.deployment)

    def is_waiting():
        with shop.deployment.ledger.read() as tx:
            return tx.connection.exec_driver_sql("select count(*) from pg_locks where not granted").scalar()

    with ThreadPoolExecutor() as pool, shop.deployment.ledger.write() as tx:
        tx.connection.exec_driver_sql(f"select from runs where id = {first.id} for update")
        pool.submit(Bundle(shop.deployment, [first]).carry_out, lambda: True)
        wait_for(is_waiting, "the commit to wait")
        assert pool.submit(claim_next, shop.deployment).result(timeout=30)


def test_a_worker_whose_shift_is_over_wakes_itself_anew(shop, monkeypatch):
    queue_night(shop)
    monkeypatch.setattr("nightsheet.pipeline.execution.work.SHIFT_SECONDS", 0)
    shop.sent.clear()
    shop.work()
    [done] = shop.runs(state="succeeded")
    assert (shop.sent, shop.runs(state="running")) == ([{done.id: 0}], [])


def test_a_run_keeps_its_log_and_where_the_time_went(shop):
    (run,) = shop.cli("run", "--tenant", "a", "--json").json
    (attempt,) = shop.cli("runs", "show", run["id"], "--json").json["history"]
    assert all(attempt[f"{step}_seconds"] > 0 for step in ("query", "write", "store"))
    assert 'table "Orders": 2 rows' in shop.cli("runs", "show", run["id"]).out


def test_bad_sql_fails_at_once_and_stops_no_other_report(shop):
    shop.report("bad", "select nope from orders")
    queue_night(shop)
    shop.work()
    assert {(run.report, run.state, run.attempts) for run in shop.runs()} == {
        ("bad", "failed", 1),
        ("sales", "succeeded", 1),
    }
    assert shop.runs(state="failed")[0].error.startswith('reports/bad.toml: table "Orders": ')
    assert len(shop.files()) == 2


@pytest.mark.parametrize(
    ("when_empty", "state", "code"), [("send", "succeeded", 0), ("skip", "skipped", 0), ("fail", "failed", 1)]
)
def test_a_report_with_no_rows(shop, when_empty, state, code):
    shop.report(sql="select amount from orders where amount < 0", when_empty=when_empty)
    (run,) = shop.cli("run", "--tenant", "a", "--json", code=code).json
    assert (run["state"], len(shop.files())) == (state, state == "succeeded")


def test_a_tenant_made_inactive_since_the_slot_is_skipped(shop):
    queue_night(shop)
    shop.list_tenants("a,no", "b,yes", header="id,active")
    shop.work()
    assert [run.state for run in shop.runs()] == ["skipped", "succeeded"]


def test_a_task_waits_until_its_data_has_loaded_and_gives_up_in_the_end(shop, clock):
    queue_night(shop, ready="select count(*) > 2 from orders")
    shop.work()
    assert {(run.state, run.attempts) for run in shop.runs()} == {("pending", 0)}
    assert "2 runs: tasks/nightly.toml: ready says" in shop.cli("status", code=1).out
    shop.sql("insert into orders (tenant_id) values ('a')")
    clock.shift(timedelta(minutes=1))
    shop.work()
    assert [run.state for run in shop.runs()] == ["succeeded", "pending"]
    clock.shift(timedelta(hours=25))
    shop.work()
    assert shop.runs()[1].state == "failed"
    assert [attempt.outcome for attempt in shop.attempts(shop.runs()[1])] == ["put off", "failed"]


@pytest.mark.parametrize("service", ["source", "store"])
def test_a_service_that_is_down_pauses_its_runs_at_no_cost_in_attempts(tmp_path, clock, service):
    shop = Shop(tmp_path, "abcde")
    queue_night(shop)
    if service == "source":
        shop.configure(sources__default__url=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/shop")
    else:
        (shop.root / "var/files").rename(shop.root / "away")
        shop.write("var/files", "not a folder")
    for turn in range(1, 8):
        shop.work()
        assert sum(run.claims for run in shop.runs()) == turn
        clock.shift(timedelta(minutes=6))
    assert {(run.state, run.attempts) for run in shop.runs()} == {("pending", 0)}
    assert not any("hunter2" in run.error for run in shop.runs())
    shop.configure(sources__default__url=shop.source)
    if service == "store":
        (shop.root / "var/files").unlink()
    shop.work()
    assert {(run.state, run.attempts) for run in shop.runs()} == {("succeeded", 1)}


def test_one_source_that_is_down_holds_up_no_other(shop):
    shop.configure(sources__other__url=f"postgresql://127.0.0.1:{free_port()}/shop")
    shop.list_tenants("a,other", "b,default", header="id,source")
    queue_night(shop)
    shop.work()
    assert [run.state for run in shop.runs()] == ["pending", "succeeded"]


def test_a_run_by_hand_fails_at_once_when_the_source_is_down(shop):
    shop.configure(sources__default__url=f"postgresql://127.0.0.1:{free_port()}/shop")
    assert shop.cli("run", "--tenant", "a", "--json", code=1).json[0]["state"] == "failed"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize(
    ("how", "state", "attempts"), [("cancel", "cancelled", 1), ("time limit", "failed", 1), ("stop", "pending", 0)]
)
def test_a_query_in_progress_is_stopped(tmp_path, request, database, how, state, attempts):
    source = request.getfixturevalue("postgres").new_database() if database == "postgresql" else "sqlite:///shop.db"
    limit = "0.5s" if how == "time limit" else "1h"
    shop, stop = Shop(tmp_path, "a", source, scheduler__lease="2s", scheduler__time_limit=limit), threading.Event()
    shop.report(sql=ENDLESS)
    queue_night(shop)
    run = claim_next(shop.deployment)
    with ThreadPoolExecutor() as pool:
        attempt = pool.submit(Bundle(shop.deployment, [run], stop.is_set).carry_out)
        wait_for(lambda: shop.runs()[0].log or shop.runs()[0].finished_at, "a heartbeat")
        if how == "cancel":
            shop.cli("runs", "cancel", run.id)
        elif how == "stop":
            stop.set()
        attempt.result()
    assert (shop.runs()[0].state, shop.runs()[0].attempts, shop.files()) == (state, attempts, set())
    assert ("scheduler.time_limit" in shop.runs()[0].error) == (how == "time limit")
    if database == "postgresql":
        wait_for(lambda: shop.sql(ACTIVE_QUERIES) == [(1,)], "the server to end the query")


def test_a_late_attempt_takes_its_file_away_again(shop, clock):
    queue_night(shop)
    late = claim_next(shop.deployment)
    clock.shift(timedelta(minutes=5))
    shop.tick()
    shop.work()
    Bundle(shop.deployment, [late]).carry_out()
    assert shop.files() == {run.file for run in shop.runs()}
    assert shop.runs()[0].file == file_key(late, 2)


def test_what_a_killed_attempt_left_is_removed_although_its_report_was_renamed_meanwhile(shop, clock):
    shop.tick()
    queue_night(shop)
    shop.write(f"var/files/{file_key(claim_next(shop.deployment), 1)}.part", "half")
    (shop.root / "reports/sales.toml").rename(shop.root / "reports/takings.toml")
    shop.tick()
    clock.shift(timedelta(minutes=5))
    shop.tick()
    shop.work()
    assert {run.report for run in shop.runs()} == {"takings"}
    assert shop.files() == {run.file for run in shop.runs()}


def test_cleaning_up_removes_what_a_killed_attempt_left_even_later_and_nothing_else(shop, clock):
    queue_night(shop)
    killed = claim_next(shop.deployment)
    shop.write(f"var/files/{file_key(killed, 1)}.part", "half")
    shop.write("var/files/someone-elses.xlsx", "whole")
    clock.shift(timedelta(minutes=5))
    shop.tick()
    shop.work()
    expected = {"someone-elses.xlsx", *(run.file for run in shop.runs())}
    assert shop.files() == expected
    shop.write(f"var/files/{file_key(killed, 1)}", "written after a long freeze")
    clock.shift(timedelta(minutes=5))
    remove_orphan_files(shop.deployment)
    assert shop.files() == expected
