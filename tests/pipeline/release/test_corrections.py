from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from nightsheet.errors import NightsheetError
from nightsheet.ledger import outbox, releases
from nightsheet.ledger.access.audit import shell_user
from nightsheet.ledger.run import Purpose
from nightsheet.pipeline import triggers
from nightsheet.pipeline.execution.bundle import Bundle
from nightsheet.pipeline.execution.claims import claim_next, claim_within
from nightsheet.pipeline.execution.steps import store_files
from nightsheet.pipeline.execution.work import wait_for_turn
from nightsheet.pipeline.outbox.worker import DeliveryWorker
from nightsheet.pipeline.release import approval
from nightsheet.pipeline.release.diff import diff
from tests.support.outbox import attachments, deliver, deliveries, night, stored_bytes
from tests.support.shop import Shop
from tests.support.waiting import wait_for

DAY = ("sales", "--from", "2026-02-10", "--to", "2026-02-10")
AGAIN = ("backfill", *DAY, "--again", "--note", "The fee was wrong.", "--send")


def do(shop, *command):
    shop.cli(*command)
    shop.work()
    deliver(shop)


def test_a_correction_goes_only_to_those_whose_content_differs(mailing, site, mail, clock):
    do(mailing, "backfill", *DAY, "--send")
    clock.shift(timedelta(days=3))
    mailing.sql("update orders set amount = 5 where tenant_id = 'a' and amount = 2")
    do(mailing, *AGAIN)
    assert attachments(mail, "ann@a.test") == ["a_sales_2026-02-10.xlsx", "a_sales_2026-02-10_v2.xlsx"]
    assert attachments(mail, "bob@b.test") == ["b_sales_2026-02-10.xlsx"]
    assert mailing.runs(tenant="b")[1].error.startswith("unchanged")
    assert mail.mails[-1][1]["Subject"].startswith("[version 2] ")
    assert "The fee was wrong." in mail.mails[-1][1].get_body().get_content()
    assert "The fee was wrong." in site.browser("a").get("/portal").text
    tenant = site.api("a")
    assert [(run["version"], run["replaced"]) for run in tenant.get("/api/runs").json()] == [(2, False), (1, True)]
    assert tenant.get("/api/runs/1/file").status_code == 200
    assert tenant.get("/api/runs/latest/file?report=sales").headers["nightsheet-version"] == "2"
    do(mailing, *AGAIN)
    assert len(mail.mails) == 3


def test_a_correction_needs_a_note(mailing):
    assert "go together" in mailing.cli("backfill", *DAY, "--again", code=2).err


def test_a_correction_to_nothing_is_issued_although_empty_files_are_skipped(mailing):
    mailing.report(when_empty="skip")
    do(mailing, "backfill", *DAY)
    mailing.sql("delete from orders")
    do(mailing, *AGAIN)
    assert [run.version for run in mailing.runs(tenant="a")] == [1, 2]


def test_a_correction_that_cannot_be_compared_is_held(mailing):
    do(mailing, "backfill", *DAY)
    (mailing.root / "var/files" / mailing.runs()[0].file).unlink()
    do(mailing, *AGAIN)
    assert "cannot be compared with version 1" in mailing.runs(release="held")[0].hold_reason


def test_whoever_still_waits_for_a_version_gets_its_replacement_instead(mailing, mail):
    period = night(mailing)[0].period.label
    do(mailing, "run", "--tenant", "a", "--issue")
    assert attachments(mail, "ann@a.test") == [f"a_sales_{period}_v2.xlsx"]
    assert "replaced by a later version" in mailing.cli("runs", "resend", 1, code=1).err


def test_withdrawing_a_correction_brings_back_the_version_before_and_its_number_is_not_used_again(mailing):
    for _ in range(2):
        mailing.cli("run", "--tenant", "a", "--issue")
    assert "version 1, run 1, is the period's file again" in mailing.cli("runs", "withdraw", 2, "--reason", "no").err
    assert not mailing.runs()[0].replaced
    assert mailing.cli("run", "--tenant", "a", "--issue", "--json").json[0]["version"] == 3


def test_a_withdrawn_period_is_made_again_only_on_purpose(mailing):
    do(mailing, "backfill", *DAY, "--tenant", "a")
    mailing.cli("runs", "withdraw", 1, "--reason", "wrong")
    assert mailing.cli("backfill", *DAY, "--tenant", "a", "--json").json == []
    do(mailing, *AGAIN, "--tenant", "a")
    assert [(run.release, run.version) for run in mailing.runs()] == [("withdrawn", 1), ("issued", 2)]


def test_a_withdrawal_ends_waiting_deliveries_and_names_who_has_the_file(mailing_on_each_ledger, mail):
    shop = mailing_on_each_ledger
    night(shop)
    assert "sent" not in shop.cli("runs", "withdraw", 1, "--reason", "wrong").err
    deliver(shop)
    assert mail.recipients == ["bob@b.test"]
    assert "already been sent to bob@b.test" in shop.cli("runs", "withdraw", 2, "--reason", "wrong").err


def test_a_delivery_that_wins_the_race_with_a_withdrawal_is_noticed(mailing_on_each_ledger, mail):
    shop = mailing_on_each_ledger
    shop.configure(operators__emails=["ops@example.com"])
    shop.cli("run", "--tenant", "a", "--send", "--queue")
    shop.work()
    mail.answering.clear()
    with DeliveryWorker(shop.deployment):
        wait_for(lambda: mail.mails, "the mail to be on its way")
        assert "is being sent right now" in shop.cli("runs", "withdraw", 1, "--reason", "wrong").err
        mail.answering.set()
        wait_for(lambda: "ops@example.com" in mail.recipients, "the operators to be told")
    assert "although it was withdrawn" in deliveries(shop)[0].receipt
    assert len(shop.cli("audit", "--action", "sent-after-withdrawal", "--json").json) == 1


def test_an_attempt_that_broke_off_is_not_made_again_once_its_file_is_withdrawn(mailing, mail, clock):
    mailing.cli("backfill", *DAY, "--tenant", "a", "--send")
    mailing.work()
    with mailing.deployment.ledger.write() as tx:  # its process dies before it reaches the mail server
        outbox.claim(tx, "email", outbox.Share({}), timedelta(minutes=1))
    mailing.cli("runs", "withdraw", 1, "--reason", "wrong")
    clock.shift(timedelta(minutes=2))
    deliver(mailing)
    assert mail.mails == []
    assert [(one.state, one.error) for one in deliveries(mailing)] == [("skipped", "the file was withdrawn")]


def test_a_correction_is_not_issued_if_another_version_came_while_it_was_built(mailing, monkeypatch):
    do(mailing, "backfill", *DAY, "--tenant", "a")
    mailing.sql("update orders set amount = 5")
    mailing.cli(*AGAIN, "--tenant", "a")

    def store_after_another_version(*arguments):
        monkeypatch.setattr("nightsheet.pipeline.execution.execute.store_files", store_files)
        mailing.cli("run", "--tenant", "a", "--period", "2026-02-10", "--issue")
        return store_files(*arguments)

    monkeypatch.setattr("nightsheet.pipeline.execution.execute.store_files", store_after_another_version)
    Bundle(mailing.deployment, [claim_next(mailing.deployment)]).carry_out()
    assert [(run.state, run.version) for run in mailing.runs()] == [
        ("succeeded", 1),
        ("pending", None),
        ("succeeded", 2),
    ]


def test_approvals_at_once_issue_once(mailing_on_each_ledger):
    shop = mailing_on_each_ledger
    shop.report(approve=True)
    night(shop)

    def approve(_):
        try:
            return approval.approve(shop.deployment, 1, shell_user()).version
        except NightsheetError:
            return None

    with ThreadPoolExecutor(4) as pool:
        assert [version for version in pool.map(approve, range(8)) if version] == [1]
    assert len(deliveries(shop)) == 1


def test_files_of_one_period_that_end_at_once_get_versions_of_their_own(mailing_on_each_ledger):
    shop = mailing_on_each_ledger
    shop.configure(sources__default__max_concurrent=4)
    for _ in range(4):
        shop.cli("run", "--tenant", "a", "--issue", "--queue")
    claimed = [claim_next(shop.deployment) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: Bundle(shop.deployment, [run]).carry_out(), claimed))
    assert sorted((run.version, run.replaced) for run in shop.runs()) == [(1, True), (2, True), (3, True), (4, False)]


def test_diff_names_the_cells_sums_up_and_stores_nothing(mailing_on_each_ledger):
    shop = mailing_on_each_ledger
    period = night(shop)[0].period.label
    before = shop.runs(), shop.files(), shop.cli("audit", "--json").json
    assert shop.cli("diff", "sales", "--json").json == []
    shop.report(
        sql="select tenant_id, case when tenant_id = 'a' and amount = 2 then 2.5 else amount end as amount from orders"
    )
    (found,) = shop.cli("diff", "sales", "--json", code=1).json
    assert (found["tenant"], found["period"]) == ("a", period)
    assert found["changes"] == [{"sheet": "Orders", "cell": "B3", "old": 2, "new": 2.5}]
    told = shop.cli("diff", "sales", "--period", period, code=1)
    assert ("Orders!B3: 2 -> 2.5" in told.out, told.err) == (True, "1 of 2 files differs; Orders in 1\n")
    shop.cli("diff", "sales", "--tenant", "b")
    assert (shop.runs(), shop.files(), shop.cli("audit", "--json").json) == before


@pytest.mark.parametrize(
    ("period", "message"), [((), "no such column"), (("--period", "2020-01-01"), "no issued file")]
)
def test_diff_fails_when_it_cannot_tell(mailing, period, message):
    night(mailing)
    mailing.report(sql="select nope from orders")
    assert message in mailing.cli("diff", "sales", *period, code=1).err


def test_diff_waits_for_room_at_the_source(mailing):
    night(mailing)
    mailing.configure(sources__default__max_concurrent=1)
    mailing.cli("run", "--tenant", "b", "--queue")
    running = claim_next(mailing.deployment)
    with ThreadPoolExecutor(1) as pool:
        compared = pool.submit(diff, mailing.deployment, mailing.runs()[0], 10)
        wait_for(lambda: mailing.runs(state="pending"), "diff to ask for its turn")
        assert not compared.done()
        Bundle(mailing.deployment, [running]).carry_out()
        assert compared.result().listed == []


def test_a_command_that_waits_for_its_turn_does_not_deadlock_with_a_commit_of_the_same_period(tmp_path, postgres):
    shop = Shop(tmp_path, ledger_url=postgres.new_database())
    deployment = shop.deployment
    request = triggers.request_for(deployment.workspace, "a", "sales")
    waiting = triggers.order(deployment, request, Purpose.DRAFT, inline=True)

    def is_blocked():
        with deployment.ledger.read() as tx:
            blocked = "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type"
            return tx.connection.exec_driver_sql(f"{blocked} = 'Lock'").scalar()

    with ThreadPoolExecutor(1) as pool:
        with deployment.ledger.write() as tx:  # these are the steps of a worker's commit
            releases.lock_period(tx, waiting)
            turn = pool.submit(wait_for_turn, deployment, waiting)
            wait_for(is_blocked, "the command to meet the lock")
            claim_within(tx, deployment.workspace.settings)
        assert turn.result().state == "running"


def test_an_attempt_that_broke_off_does_not_bring_the_old_version_after_the_new_one(mailing, mail, clock):
    mailing.cli("backfill", *DAY, "--tenant", "a", "--send")
    mailing.work()
    with mailing.deployment.ledger.write() as tx:  # its process dies while the mail server keeps it waiting
        outbox.claim(tx, "email", outbox.Share({}), timedelta(minutes=1))
    mailing.sql("update orders set amount = 5")
    mailing.cli(*AGAIN, "--tenant", "a")
    mailing.work()
    clock.shift(timedelta(minutes=2))
    deliver(mailing)
    assert attachments(mail, "ann@a.test") == ["a_sales_2026-02-10_v2.xlsx"]


def test_withdrawing_a_correction_names_who_is_left_with_no_version(mailing, mail):
    for amount in (5, 6):
        mailing.sql(f"update orders set amount = {amount}")
        mailing.cli(*AGAIN, "--tenant", "a")
        mailing.work()
    told = mailing.cli("runs", "withdraw", 2, "--reason", "wrong again").err
    assert "not been sent (email ann@a.test); `nightsheet runs resend 1 --failed` sends it" in told
    mailing.cli("runs", "resend", 1, "--failed")
    assert attachments(mail, "ann@a.test") == ["a_sales_2026-02-10.xlsx"]


@pytest.mark.parametrize("is_held", [True, False])
def test_a_redirected_file_never_goes_to_whoever_waits_for_the_period(mailing, mail, monkeypatch, is_held):
    mailing.report(approve=is_held)
    mailing.cli("backfill", *DAY, "--tenant", "a", "--send")
    mailing.work()
    mailing.report()
    with monkeypatch.context() as patch:
        patch.setenv("NIGHTSHEET_EMAIL__REDIRECT", "qa@shop.test")
        told = mailing.cli("run", "--tenant", "a", "--period", "2026-02-10", "--send", code=int(is_held)).err
    deliver(mailing)
    if is_held:
        assert "leave out --send" in told
        assert (mail.mails, mailing.runs()[0].release) == ([], "held")
    else:
        assert attachments(mail, "qa@shop.test") == ["a_sales_2026-02-10_v2.xlsx"]
        assert attachments(mail, "ann@a.test") == ["a_sales_2026-02-10.xlsx"]


def test_a_trial_that_an_older_version_showed_the_tenant_is_not_what_the_schedule_mails(mailing, mail):
    mailing.report(sql="select 'our margin' as trial")
    mailing.cli("run", "--tenant", "a")
    with mailing.deployment.ledger.write() as tx:  # as migration 0004 leaves it
        tx.connection.exec_driver_sql("update runs set release = 'issued', version = 1")
    mailing.report()
    night(mailing)
    deliver(mailing)
    (sent,) = mail.mail_to("ann@a.test").iter_attachments()
    assert sent.get_content() == stored_bytes(mailing, mailing.runs(tenant="a")[1])
