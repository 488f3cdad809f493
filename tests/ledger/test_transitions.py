from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from nightsheet.ledger import history, queue, releases, transitions
from nightsheet.ledger.run import File, Progress, Purpose
from nightsheet.pipeline.execution.claims import claim_next, claim_within
from nightsheet.pipeline.outbox.recipients import AddressBook
from nightsheet.pipeline.release.decision import Built, record_built
from nightsheet.pipeline.triggers import order, request_for
from tests.support.shop import Shop

LEASE = timedelta(seconds=90)


@pytest.fixture
def shop(tmp_path, ledger_url):
    shop = Shop(tmp_path, tenants="abcdef", ledger_url=ledger_url)
    shop.task(gap="0s")
    return shop


def ordered(shop, tenant="a", **how):
    return order(shop.deployment, request_for(shop.deployment.workspace, tenant, "sales"), Purpose.DRAFT, **how)


def change(shop, transition, run, *arguments):
    with shop.deployment.ledger.write() as tx:
        return transition(tx, run, Progress([]), *arguments)


def succeed(shop, run):
    built = Built([File("xlsx", "a.xlsx", f"file-{run.claims}", 1, "digest")], 0, [], False, [], False)
    with shop.deployment.ledger.write() as tx:
        book = AddressBook(shop.deployment.workspace)
        return record_built(tx, book, run, releases.lock_period(tx, run), Progress([]), built)


def reap_after(shop, time):
    with shop.deployment.ledger.write() as tx:
        return transitions.reap(replace(tx, now=tx.now + time), shop.deployment.workspace.settings.scheduler)


def make_due(shop):
    with shop.deployment.ledger.write() as tx:
        tx.connection.exec_driver_sql("update runs set not_before = created_at")


def test_an_attempt_that_lost_its_lease_can_change_nothing(shop):
    ordered(shop)
    late = claim_next(shop.deployment)
    assert reap_after(shop, LEASE / 2) == []
    assert [run.id for run in reap_after(shop, 2 * LEASE)] == [late.id]
    make_due(shop)
    current = claim_next(shop.deployment)
    assert not change(shop, transitions.heartbeat, late, LEASE)
    assert not change(shop, transitions.fail, late, "late")
    assert not succeed(shop, late)
    assert succeed(shop, current)
    assert not succeed(shop, current)
    (run,) = shop.runs()
    assert (run.state, run.file, run.attempts) == ("succeeded", "file-2", 2)
    assert [attempt.outcome for attempt in shop.attempts(run)] == ["lost", "succeeded"]


def test_a_heartbeat_keeps_the_lease(shop):
    ordered(shop)
    assert change(shop, transitions.heartbeat, claim_next(shop.deployment), 3 * LEASE)
    assert reap_after(shop, 2 * LEASE) == []


def test_retries_back_off_until_the_attempts_are_used_and_a_person_can_grant_more(shop):
    run, scheduler, delays = ordered(shop), shop.deployment.workspace.settings.scheduler, []
    for _ in range(3):
        make_due(shop)
        change(shop, transitions.try_again, claim_next(shop.deployment), "deadlock", scheduler)
        assert claim_next(shop.deployment) is None
        delays.append((shop.runs()[0].not_before - shop.attempts(run)[-1].ended_at).total_seconds())
    assert 60 <= delays[0] <= 75
    assert 120 <= delays[1] <= 150
    assert shop.runs()[0].state == "failed"
    shop.cli("runs", "retry", run.id)
    change(shop, transitions.try_again, claim_next(shop.deployment), "deadlock", scheduler)
    assert (shop.runs()[0].state, shop.runs()[0].attempts) == ("pending", 4)


def test_claims_made_at_once_never_pass_the_cap_or_share_a_run(shop):
    shop.configure(sources__default__max_concurrent=3)
    for tenant in "abcdef":
        ordered(shop, tenant)
    for _ in range(2):
        with ThreadPoolExecutor(8) as pool:
            claimed = [run for run in pool.map(claim_next, [shop.deployment] * 16) if run]
        assert len(claimed) == len({run.id for run in claimed}) == 3
        assert all(succeed(shop, run) for run in claimed)


def test_a_claim_reads_few_rows_however_many_are_due(tmp_path, postgres):
    shop = Shop(tmp_path, ledger_url=postgres.new_database())
    shop.list_tenants(*(f"t{number}" for number in range(3000)))
    shop.task(gap="0s")
    with shop.deployment.ledger.write() as tx:
        tx.connection.exec_driver_sql("alter table runs set (autovacuum_enabled = off); analyze runs")
    shop.cli("fan-out", "nightly")
    read = "select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables where relname = 'runs'"
    with shop.deployment.ledger.write(by_index=True) as tx:
        before = tx.connection.exec_driver_sql(read).scalar()
        assert claim_within(tx, shop.deployment.workspace.settings)
        assert tx.connection.exec_driver_sql(read).scalar() - before < 20


def test_a_claim_passes_over_a_run_that_is_being_cancelled(tmp_path, postgres):
    shop = Shop(tmp_path, ledger_url=postgres.new_database())
    first, second = ordered(shop), ordered(shop)
    with ThreadPoolExecutor(1) as pool, shop.deployment.ledger.write() as tx:
        transitions.cancel(tx, [first.id], "not wanted")
        assert pool.submit(claim_next, shop.deployment).result(timeout=30).id == second.id


def test_thousands_of_sources_keep_their_own_caps(shop):
    shop.configure(sources__default__max_concurrent=1, **{f"sources__s{n}__url": "sqlite:///x.db" for n in range(2100)})
    first, _ = ordered(shop), ordered(shop)
    assert [run.id for run in iter(lambda: claim_next(shop.deployment), None)] == [first.id]


def test_a_claim_in_doubt_is_resumed_only_if_it_went_through(shop):
    ordered(shop)
    with suppress(ConnectionError), shop.deployment.ledger.write() as tx:
        [undone] = claim_within(tx, shop.deployment.workspace.settings)
        raise ConnectionError
    made = claim_next(shop.deployment)
    assert (undone.id, undone.claims) == (made.id, made.claims)
    with shop.deployment.ledger.write() as tx:
        assert [transitions.resume(tx, run, LEASE) for run in (undone, made)] == [False, True]


def test_a_person_goes_first_then_tonight_then_backfill(shop):
    shop.configure(sources__default__max_concurrent=20)
    shop.cli("backfill", "sales", "--from", "2020-01-01", "--to", "2020-01-02", "--tenant", "a", "--newest-first")
    shop.cli("fan-out", "nightly")
    asked = ordered(shop, "f")
    claimed = list(iter(lambda: claim_next(shop.deployment), None))
    assert claimed[0].id == asked.id
    assert [run.task for run in claimed[1:7]] == ["nightly"] * 6
    assert [run.period.label for run in claimed[7:]] == ["2020-01-02", "2020-01-01"]


def test_a_waiting_command_gets_the_next_free_place_and_loses_it_when_it_dies(shop):
    shop.configure(sources__default__max_concurrent=1)
    shop.cli("fan-out", "nightly")
    running, waiting = claim_next(shop.deployment), ordered(shop, inline=True)
    with shop.deployment.ledger.read() as tx:
        assert not queue.has_turn(tx, waiting, 1)
    succeed(shop, running)
    assert claim_next(shop.deployment) is None
    with shop.deployment.ledger.read() as tx:
        assert queue.has_turn(tx, waiting, 1)
    reap_after(shop, 2 * LEASE)
    assert shop.runs()[-1].state == "cancelled"
    assert claim_next(shop.deployment).task == "nightly"


@pytest.mark.parametrize(("overlap", "at_once"), [("queue", 1), ("allow", 2)])
def test_queue_keeps_a_tenants_periods_in_order(shop, overlap, at_once):
    shop.list_tenants("a")
    shop.task(overlap=overlap)
    for day in (2, 3):
        shop.cli("fan-out", "nightly", "--slot", f"2020-01-0{day}T01:01")
    claimed = list(iter(lambda: claim_next(shop.deployment), None))
    assert [run.period.label for run in claimed] == ["2020-01-01", "2020-01-02"][:at_once]


def test_a_cancelled_run_cannot_publish(shop):
    ordered(shop)
    run = claim_next(shop.deployment)
    shop.cli("runs", "cancel", run.id)
    assert not succeed(shop, run)
    assert "it is over" in shop.cli("runs", "cancel", run.id, code=1).err


def test_a_request_key_orders_once(shop):
    assert ordered(shop, request_key="k").id == ordered(shop, request_key="k").id != ordered(shop).id


def test_any_error_text_can_be_stored_and_holds_no_password(shop):
    ordered(shop)
    run = claim_next(shop.deployment)
    change(shop, transitions.fail, run, "\0 \ud800 postgresql://me:hunter2@host " + "x" * 10_000)
    with shop.deployment.ledger.read() as tx:
        error = history.get(tx, run.id).error
    assert error.startswith("\ufffd ? postgresql://me:***@host")
    assert len(error) == transitions.MAX_ERROR_LENGTH
