"""Quick runs are claimed and committed in bundles, and each still has every promise that it has alone."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from nightsheet.errors import NightsheetError
from nightsheet.ledger import queue, transitions
from nightsheet.ledger.database import LedgerUnavailableError
from nightsheet.ledger.monitoring import counts
from nightsheet.pipeline.cleanup.sweep import remove_orphan_files
from nightsheet.pipeline.execution import bundle, commit
from nightsheet.pipeline.execution.claims import claim_next, claim_within
from tests.support.shop import Shop
from tests.support.waiting import wait_for

TENANTS = "abcdef"


@pytest.fixture
def shop(tmp_path, ledger_url, monkeypatch):
    """However slow the machine, its runs count as quick."""
    monkeypatch.setattr(bundle, "PLANNED_SECONDS", 1000)
    monkeypatch.setattr(bundle, "LONGEST_SECONDS", 1000)
    shop = Shop(tmp_path, TENANTS, ledger_url=ledger_url, sources__default__max_concurrent=1)
    shop.task(gap="0s")
    return shop


@pytest.fixture
def before_attempt(monkeypatch):
    """What to do as a tenant's run is about to be built. An error that it returns becomes the run's outcome."""
    steps, attempt = {}, bundle.attempt

    def with_step(deployment, run, *rest):
        error = steps.pop(run.tenant, lambda: None)()
        return error if isinstance(error, BaseException) else attempt(deployment, run, *rest)

    monkeypatch.setattr(bundle, "attempt", with_step)
    return steps


def claim(shop, most):
    with shop.deployment.ledger.write(by_index=True) as tx:
        return claim_within(tx, shop.deployment.workspace.settings, most)


def claim_night(shop, most=4):
    shop.cli("fan-out", "nightly")
    return claim(shop, most)


def carry_out(shop, runs, should_stop=lambda: False, goes_on=False):
    shop.sent.clear()
    return bundle.Bundle(shop.deployment, runs, should_stop, shop.sent.append).carry_out(lambda: goes_on)


def states(shop, runs):
    now = {run.id: run for run in shop.runs()}
    return [(now[run.id].state, now[run.id].claims, now[run.id].attempts) for run in runs]


def reap(shop):
    with shop.deployment.ledger.write() as tx:
        scheduler = shop.deployment.workspace.settings.scheduler
        transitions.reap(replace(tx, now=tx.now + 2 * scheduler.lease), scheduler)


DONE, UNTOUCHED = ("succeeded", 1, 1), ("pending", 0, 0)


def test_a_bundle_gives_each_tenant_its_own_file_mail_and_history(shop, mail):
    shop.configure(**mail.settings)
    shop.list_tenants(*(f"{id_},{id_}@example.com" for id_ in TENANTS), header="id,emails")
    shop.task(gap="0s", deliver="email")
    carry_out(shop, claimed := claim_night(shop, 6))
    runs = sorted(shop.runs(), key=lambda run: run.started_at)
    assert [run.id for run in runs] == [run.id for run in claimed]
    assert len({run.started_at for run in runs}) == 6
    assert len({run.finished_at for run in runs}) == 1
    assert states(shop, runs) == [DONE] * 6
    for run in runs:
        assert (shop.rows(run), run.release, run.version) == ([[run.tenant, 1], [run.tenant, 2]], "issued", 1)
        shown = shop.cli("runs", "show", run.id, "--json").json
        assert [one["recipient"] for one in shown["deliveries"]] == [f"{run.tenant}@example.com"]
        assert [(one.outcome, one.started_at) for one in shop.attempts(run)] == [("succeeded", run.started_at)]


def test_bundles_grow_while_runs_are_quick_and_never_form_of_slow_ones(shop, monkeypatch):
    following = carry_out(shop, claim_night(shop, 1), goes_on=True)
    assert len(following) == 4
    monkeypatch.setattr(bundle, "PLANNED_SECONDS", 0)
    shop.report("more")
    shop.cli("fan-out", "nightly")
    assert len(carry_out(shop, following, goes_on=True)) == 1


def test_a_bundle_takes_one_place_at_its_source(shop):
    shop.configure(sources__default__max_concurrent=2)
    assert [len(claim_night(shop, 3)), len(claim(shop, 2)), len(claim(shop, 2))] == [3, 2, 0]
    with shop.deployment.ledger.read() as tx:
        assert counts.running(tx) == {"default": 2}
        assert queue.stalled(tx, {"default": 2}) == []
        assert len(queue.stalled(tx, {"default": 3})) == 1


def test_a_bundle_keeps_to_one_source(shop):
    shop.configure(sources__other__url="sqlite:///shop.db")
    shop.list_tenants("a,default", "b,other", "c,default", "d,other", header="id,source")
    first, second = claim_night(shop), claim(shop, 4)
    assert sorted([run.source for run in runs] for runs in (first, second)) == [["default"] * 2, ["other"] * 2]


def test_a_run_that_a_person_waits_for_goes_alone(shop):
    for tenant in "ab":
        shop.cli("run", "--tenant", tenant, "--period", "2020-01-01", "--queue")
    assert [run.purpose for run in claim_night(shop)] == ["draft"]


def test_a_check_sees_the_period_before_although_both_were_waiting(shop):
    shop.write(
        "reports/sales.toml",
        """
        [[tables]]
        name = "Orders"
        sql = "select amount from orders"
        [[checks]]
        message = "it has no period before"
        sql = "select :previous_rows is not null or :start_date = '2020-01-01'"
        """,
    )
    shop.cli("backfill", "sales", "--from", "2020-01-01", "--to", "2020-01-06", "--tenant", "a")
    shop.work()
    assert [run.release for run in shop.runs()] == ["issued"] * 6


def test_a_crash_charges_no_run_of_a_bundle_and_each_then_goes_alone(shop):
    shop.configure(scheduler__attempts=1)
    runs = claim_night(shop)
    reap(shop)
    assert states(shop, runs) == [("pending", 1, 0)] * 4
    assert [run.id for run in claim(shop, 4)] == [runs[0].id]
    reap(shop)
    assert states(shop, runs[:1]) == [("failed", 2, 1)]


def test_a_frozen_worker_that_wakes_commits_nothing_of_its_bundle(shop):
    frozen = claim_night(shop)
    reap(shop)
    shop.work()
    made = shop.runs()
    carry_out(shop, frozen)
    assert shop.runs() == made
    assert shop.files() == {run.file for run in made}


def test_a_cancelled_run_leaves_no_file_and_the_rest_of_its_bundle_stands(shop):
    runs = claim_night(shop)
    shop.cli("runs", "cancel", runs[2].id)
    carry_out(shop, runs)
    assert states(shop, runs) == [DONE, DONE, ("cancelled", 1, 0), DONE]
    assert shop.files() == {run.file for run in shop.runs(state="succeeded")}


def test_the_place_stays_taken_when_the_first_runs_of_a_bundle_are_cancelled(shop, before_attempt):
    runs = claim_night(shop)
    for run in (runs[0], runs[3]):
        shop.cli("runs", "cancel", run.id)
        assert claim_next(shop.deployment) is None
    before_attempt[runs[1].tenant] = lambda: NightsheetError("bad SQL")
    carry_out(shop, runs)
    assert states(shop, runs)[1:3] == [("failed", 1, 1), UNTOUCHED]
    assert claim_next(shop.deployment)


def test_every_run_keeps_its_lease_while_the_disk_is_slow(shop, monkeypatch):
    shop.configure(scheduler__lease="1s")
    runs, sync = claim_night(shop, 2), shop.deployment.store.sync

    def slow_sync(*keys):
        wait_for(lambda: all(run.lease_until > runs[0].lease_until for run in shop.runs(state="running")), "renewals")
        reap(shop)  # a crash at this point still charges neither
        return sync(*keys)

    monkeypatch.setattr(shop.deployment.store, "sync", slow_sync)
    carry_out(shop, runs)
    assert states(shop, runs) == [("pending", 1, 0)] * 2


def test_a_run_whose_file_has_vanished_is_not_issued(shop, before_attempt):
    runs = claim_night(shop, 2)
    before_attempt[runs[1].tenant] = lambda: (shop.root / "var/files" / shop.files().pop()).unlink()
    carry_out(shop, runs)
    assert states(shop, runs) == [("pending", 1, 1), DONE]


def test_a_list_of_tenants_that_is_being_read_again_keeps_no_commit_waiting(shop, monkeypatch):
    (shop.root / "tenants/list.csv").unlink()
    shop.write("tenants/list.sql", "select distinct tenant_id as id from orders")
    workspace, meanwhile = shop.deployment.workspace, []
    old, query = workspace.registry(), workspace._query_tenants

    def while_a_commit_asks(*given):
        monkeypatch.setattr(workspace, "_query_tenants", query)
        meanwhile.append(workspace.registry(timedelta.max))
        return query(*given)

    monkeypatch.setattr(workspace, "_query_tenants", while_a_commit_asks)
    assert workspace.registry(timedelta()) is not old
    assert meanwhile[0] is old


def test_a_failure_ends_the_bundle_and_costs_the_others_nothing(shop, before_attempt):
    runs = claim_night(shop)
    before_attempt[runs[1].tenant] = lambda: NightsheetError("bad SQL")
    carry_out(shop, runs)
    assert states(shop, runs) == [DONE, ("failed", 1, 1), UNTOUCHED, UNTOUCHED]
    assert shop.sent == [{runs[2].id: 0, runs[3].id: 0}]


def test_a_worker_that_is_stopped_keeps_what_it_made_and_hands_back_the_rest(shop, before_attempt):
    runs = claim_night(shop)
    before_attempt[runs[1].tenant] = SystemExit
    with pytest.raises(SystemExit):
        carry_out(shop, runs, goes_on=True)
    assert states(shop, runs) == [DONE, ("pending", 1, 0), UNTOUCHED, UNTOUCHED]
    runs = [claim_next(shop.deployment)]
    assert carry_out(shop, runs, should_stop=lambda: True, goes_on=True) == []
    runs = claim(shop, 2)
    assert carry_out(shop, runs, should_stop=lambda: True, goes_on=True) == []
    assert states(shop, runs)[1] == UNTOUCHED


@pytest.mark.parametrize("slow", [0, 2])
def test_no_run_waits_for_a_slow_one_which_keeps_the_place(shop, before_attempt, monkeypatch, slow):
    runs, seen = claim_night(shop), []

    def take_long():
        monkeypatch.setattr(bundle, "LONGEST_SECONDS", 0)
        wait_for(lambda: shop.sent, "the other workers to be woken")
        seen.extend([states(shop, runs), claim_next(shop.deployment)])

    before_attempt[runs[slow].tenant] = take_long
    carry_out(shop, runs)
    assert seen == [[DONE] * slow + [("running", 1, 1)] + [UNTOUCHED] * (3 - slow), None]
    assert shop.sent == [{run.id: 0 for run in runs[slow + 1 :]}]
    assert states(shop, runs) == [DONE] * (slow + 1) + [UNTOUCHED] * (3 - slow)


def test_a_run_of_two_sources_does_not_wait_for_a_place_that_its_own_bundle_holds(shop):
    shop.configure(sources__other__url="sqlite:///shop.db", sources__other__max_concurrent=1)
    shop.configure(scheduler__time_limit="20s")
    tables = (
        f'[[tables]]\nname = "{name}"\nsource = "{name}"\nsql = "select amount from orders"\n'
        for name in ("default", "other")
    )
    shop.write("reports/sales.toml", "".join(tables))
    runs = claim_night(shop)
    carry_out(shop, runs)
    assert states(shop, runs) == [DONE, UNTOUCHED, UNTOUCHED, UNTOUCHED]


def test_a_bundle_whose_commit_gets_no_answer_is_recorded_once_and_strands_no_run(shop, before_attempt, monkeypatch):
    runs, write, transactions = claim_night(shop), shop.deployment.ledger.write, count()

    @contextmanager
    def losing_an_answer(*lock, by_index=False):
        with write(*lock, by_index=by_index) as tx:
            yield tx
        if by_index and not next(transactions):
            raise LedgerUnavailableError("the connection broke")

    monkeypatch.setattr(shop.deployment.ledger, "write", losing_an_answer)
    following = carry_out(shop, runs, goes_on=True)
    assert {run.id for run in following} == {run.id for run in shop.runs(state="running")}
    carry_out(shop, following)
    assert states(shop, shop.runs()) == [DONE] * 6
    assert shop.files() == {run.file for run in shop.runs()}


@pytest.mark.parametrize("faulty", [0, 1])
def test_a_run_that_cannot_be_recorded_does_not_take_its_bundle_with_it(shop, before_attempt, monkeypatch, faulty):
    runs, record = claim_night(shop), commit.record_built

    def failing_for_one(tx, book, run, *rest):
        assert run.id != runs[faulty].id
        return record(tx, book, run, *rest)

    def take_long():
        monkeypatch.setattr(bundle, "LONGEST_SECONDS", 0)
        wait_for(lambda: shop.sent, "the other workers to be woken")

    monkeypatch.setattr(commit, "record_built", failing_for_one)
    before_attempt[runs[2].tenant] = take_long
    carry_out(shop, runs)
    assert [state for state, _, _ in states(shop, runs)].index("running") == faulty
    assert states(shop, [runs[1 - faulty], *runs[2:]]) == [DONE, DONE, UNTOUCHED]


@pytest.mark.parametrize("ledger_url", ["postgresql"], indirect=True)
def test_a_bundles_commit_cannot_deadlock_with_a_command_that_locks_several_runs(shop):
    runs = claim_night(shop)
    with ThreadPoolExecutor() as pool, shop.deployment.ledger.write() as tx:
        lock = "select from runs where id = {0.id} for update nowait".format
        tx.connection.exec_driver_sql(lock(runs[3]))
        pool.submit(carry_out, shop, runs)
        wait_for(lambda: len(shop.runs(state="succeeded")) == 2, "the runs that are not locked")
        tx.connection.exec_driver_sql(lock(runs[0]))
    assert states(shop, runs) == [DONE] * 4


@pytest.mark.parametrize("ledger_url", ["postgresql"], indirect=True)
def test_nor_can_its_putting_back_of_runs(shop, before_attempt):
    runs = claim_night(shop)
    before_attempt[runs[1].tenant] = lambda: NightsheetError("bad SQL")
    with ThreadPoolExecutor() as pool, shop.deployment.ledger.write() as tx:
        lock = "select from runs where id = {0.id} for update nowait".format
        tx.connection.exec_driver_sql(lock(runs[3]))
        pool.submit(carry_out, shop, runs)
        wait_for(lambda: states(shop, runs)[2] == UNTOUCHED, "the run that is not locked")
        tx.connection.exec_driver_sql(lock(runs[0]))
    assert states(shop, runs) == [DONE, ("failed", 1, 1), UNTOUCHED, UNTOUCHED]


def test_every_file_and_its_folders_are_on_the_disk_before_the_ledger_names_it(shop, monkeypatch):
    runs, synced = claim_night(shop), {}
    assert shop.deployment.store
    monkeypatch.setattr(os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: states(shop, runs)}))
    carry_out(shop, runs)
    files = [shop.root / "var/files" / run.file for run in shop.runs(state="succeeded")]
    assert len(files) == 4
    for path in (path for file in files for path in (file, file.parent, file.parent.parent)):
        assert DONE not in synced[path.stat().st_ino]


def test_files_that_the_disk_did_not_take_are_not_recorded_and_cost_no_attempt(shop, monkeypatch):
    runs = claim_night(shop)
    assert shop.deployment.store

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    carry_out(shop, runs)
    assert states(shop, runs) == [("pending", 1, 0)] * 4
    remove_orphan_files(shop.deployment)
    assert shop.files() == set()


def test_any_text_is_stored_as_it_is(shop):
    ids = ['a"b', "c\\d", "é'😀", "{}"]
    shop.list_tenants(*('"' + id_.replace('"', '""') + '"' for id_ in ids))
    runs = claim_night(shop)
    with shop.deployment.ledger.write() as tx:
        for run in runs:
            details = {"release": "draft", "note": run.tenant, "notes": [f"{run.tenant}\0\ud800"]}
            transitions.succeed(tx, replace(run, attempts=1), commit.Progress([]), [], details)
    assert {(run.note, *run.notes) for run in shop.runs()} == {(id_, f"{id_}\0\ud800") for id_ in ids}
    assert {run.finished_at - tx.now for run in shop.runs()} == {timedelta()}
