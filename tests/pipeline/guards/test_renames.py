"""After an edit of the tasks or reports, each period is issued once and no recipient gets it twice."""

from datetime import timedelta

import pytest

from tests.support.outbox import attachments, deliver, night, night_at
from tests.support.shop import ALL_ORDERS


@pytest.fixture
def shop(mailing, clock):
    mailing.tick()
    return mailing


def rename(shop, folder, old, new):
    (shop.root / folder / f"{old}.toml").rename(shop.root / folder / f"{new}.toml")


def periods(mail, address="ann@a.test"):
    return sorted(name.removesuffix(".xlsx").rpartition("_")[2] for name in attachments(mail, address))


def test_a_renamed_task_does_not_mail_last_month_again(shop, mail, clock):
    shop.report(period="month")
    night_at(shop, clock, "2026-03-02 01:01")
    rename(shop, "tasks", "nightly", "daily")
    night_at(shop, clock, "2026-03-02 12:00")
    night_at(shop, clock, "2026-03-03 01:01")
    assert periods(mail) == ["2026-02"]


def test_nor_does_it_where_only_fan_out_runs(mailing, mail):
    mailing.report(period="month")
    night(mailing)
    rename(mailing, "tasks", "nightly", "daily")
    mailing.cli("fan-out", "daily", "--wait")
    assert (len(mailing.runs()), len(mail.mails)) == (2, 2)


def test_a_task_renamed_just_before_its_slot_keeps_the_day(shop, mail, clock):
    rename(shop, "tasks", "nightly", "daily")
    night_at(shop, clock, "2026-03-02 01:01:20")
    assert periods(mail) == ["2026-03-01"]


def test_a_renamed_task_stays_paused_with_its_waiting_runs(shop, mail, clock):
    clock.shift(timedelta(minutes=61))
    shop.tick()
    shop.cli("pause", "nightly")
    rename(shop, "tasks", "nightly", "daily")
    night_at(shop, clock, "2026-03-03 01:01")
    assert (mail.mails, shop.cli("status", "--json", code=None).json["paused"]) == ([], ["daily"])
    shop.cli("resume", "daily")
    night_at(shop, clock, "2026-03-03 09:00")
    assert periods(mail) == ["2026-03-01", "2026-03-02"]


@pytest.mark.parametrize("is_removed", [False, True])
def test_waiting_runs_keep_their_ready(shop, clock, is_removed):
    shop.task(gap="0", ready="select 1 = 0")
    night_at(shop, clock, "2026-03-02 01:01")
    rename(shop, "tasks", "nightly", ".away" if is_removed else "daily")
    clock.shift(timedelta(minutes=10))
    shop.work()
    assert {run.state for run in shop.runs()} == {"pending"}


def test_a_tenant_moved_back_and_forth_between_tasks_gets_each_day_once(shop, mail, clock):
    shop.task(deliver="email", gap="0", tenants__plan="daily")
    shop.task("weekly", deliver="email", gap="0", tenants__plan="weekly", cron="1 1 * * mon")
    shop.tick()
    for day in range(2, 24):
        plan = "daily" if 7 <= day < 12 or day == 20 else "weekly"
        shop.list_tenants(f"a,ann@a.test,{plan}", "b,bob@b.test,none", header="id,emails,plan")
        night_at(shop, clock, f"2026-03-{day:02} 01:01")
    assert periods(mail) == [f"2026-03-{day:02}" for day in range(1, 23)]
    assert {run.state for run in shop.runs()} == {"succeeded"}


@pytest.mark.parametrize(("plan", "state"), [("weekly", "succeeded"), ("none", "skipped")])
def test_a_moved_tenants_run_waits_for_a_broken_task_that_may_be_its_new_one(shop, clock, plan, state):
    shop.task(deliver="email", gap="0", tenants__plan="daily")
    shop.task("weekly", deliver="email", tenants__plan="weekly", cron="1 1 * * fri")
    shop.list_tenants("a,ann@a.test,daily", header="id,emails,plan")
    clock.shift(timedelta(minutes=61))
    shop.tick()
    shop.list_tenants(f"a,ann@a.test,{plan}", header="id,emails,plan")
    good = (shop.root / "tasks/weekly.toml").read_text()
    shop.write("tasks/weekly.toml", good + "[oops")
    shop.work()
    [run] = shop.runs()
    assert (run.state, run.attempts) == ("pending", 0)
    assert "tasks/weekly.toml" in run.error
    shop.write("tasks/weekly.toml", good)
    clock.shift(timedelta(minutes=1))
    shop.work()
    assert [run.state for run in shop.runs()] == [state]


@pytest.mark.parametrize("cron", ["1 1 * * *", "0 6 * * *"])
def test_two_tasks_send_one_file_to_their_own_destinations(shop, mail, clock, cron):
    shop.configure(copies__archive__url="archive")
    shop.task("archive", deliver=["archive", "email"], gap="0", cron=cron)
    for moment in ("00:30", "01:01", "06:00"):
        night_at(shop, clock, f"2026-03-02 {moment}")
    assert (len(shop.runs(tenant="a")), periods(mail)) == (1, ["2026-03-01"])
    assert [path.name for path in (shop.root / "archive/a").iterdir()] == ["a_sales_2026-03-01.xlsx"]


def test_a_later_task_adds_its_destination_to_a_held_file_that_was_built_again(shop, mail, clock):
    shop.configure(copies__archive__url="archive")
    shop.report(approve=True)
    shop.task("archive", deliver=["archive"], gap="0", cron="0 6 * * *")
    for moment in ("00:30", "01:01"):
        night_at(shop, clock, f"2026-03-02 {moment}")
    [rebuilt] = shop.cli("run", "--tenant", "a", "--issue", "--json").json
    night_at(shop, clock, "2026-03-02 06:00")
    shop.cli("runs", "approve", rebuilt["id"])
    assert periods(mail) == ["2026-03-01"]
    assert [path.name for path in shop.root.glob("archive/a/*")] == ["a_sales_2026-03-01.xlsx"]


@pytest.mark.parametrize("is_planned", [False, True])
@pytest.mark.parametrize("option", ["--issue", "--send"])
def test_a_period_that_an_operator_issued_is_delivered_once_and_not_issued_again(shop, mail, clock, option, is_planned):
    clock.shift(timedelta(minutes=61))
    if is_planned:
        shop.tick()
    shop.cli("run", "--tenant", "a", option)
    night_at(shop, clock, "2026-03-02 01:02")
    assert (len(shop.runs(tenant="a", release="issued")), periods(mail)) == (1, ["2026-03-01"])
    assert shop.files() == {run.file for run in shop.runs() if run.file}


@pytest.mark.parametrize(
    "edit",
    [
        {},
        {"title": "Sales", "sql": "select amount from orders"},
        {"renamed_from": "sales", "sql": "select id from orders"},
    ],
    ids=["same queries", "same title", "said so"],
)
def test_a_renamed_report_keeps_its_history_runs_and_deliveries(shop, mail, clock, edit):
    shop.report(period="month")
    shop.task(deliver="email", gap="1h")
    clock.shift(timedelta(minutes=61))
    shop.tick()
    shop.work()
    (shop.root / "reports/sales.toml").unlink()
    shop.report("revenue", **{"sql": ALL_ORDERS, "period": "month", **edit})
    deliver(shop)
    night_at(shop, clock, "2026-03-03 01:01")
    night_at(shop, clock, "2026-03-03 06:00")
    assert (periods(mail), periods(mail, "bob@b.test")) == (["2026-02"], ["2026-02"])
    assert [run.report for run in shop.runs()] == ["revenue"] * 2


def test_another_report_in_place_of_one_starts_afresh(shop, clock):
    night_at(shop, clock, "2026-03-02 01:01")
    (shop.root / "reports/sales.toml").unlink()
    shop.report("refunds", sql="select id from orders")
    night_at(shop, clock, "2026-03-03 01:01")
    assert [run.report for run in shop.runs(tenant="a")] == ["sales", "refunds"]


@pytest.mark.parametrize(
    ("file", "broken"),
    [
        ("reports/sales.toml", "oops ="),
        ("reports/sales.toml", '[[tables]]\nname = "Orders"\nsql = "select amo"'),
        ("reports/sales.toml", 'template = "new.xlsx"\n[[tables]]\nname = "Orders"\nsql = "select 1"'),
        ("tasks/nightly.toml", "oops ="),
        ("tenants/list.csv", "id,timezone\na,Mars\nb,Mars"),
        ("tenants/list.csv", "id"),
    ],
)
def test_runs_wait_for_a_definition_that_is_broken_after_planning(shop, mail, clock, file, broken):
    clock.shift(timedelta(minutes=61))
    shop.tick()
    good = (shop.root / file).read_text()
    shop.write(file, broken)
    shop.work()
    assert {(run.state, run.attempts) for run in shop.runs()} == {("pending", 0)}
    shop.write(file, good)
    night_at(shop, clock, "2026-03-02 01:10")
    assert periods(mail) == ["2026-03-01"]


def test_held_files_are_approved_under_their_reports_new_name_before_any_tick(mailing, mail):
    mailing.report(approve=True)
    period = night(mailing)[0].period.label
    (mailing.root / "reports/sales.toml").rename(mailing.root / "reports/orders.toml")
    mailing.cli("runs", "approve", "--report", "orders", "--period", period)
    assert len(mail.mails) == 2


def test_a_worker_that_still_has_a_reports_old_name_leaves_its_runs_for_one_with_the_new(shop, mail, clock):
    clock.shift(timedelta(minutes=61))
    shop.tick()
    rename(shop, "reports", "sales", "revenue")
    shop.tick()
    rename(shop, "reports", "revenue", "sales")  # as on a machine that the deploy has not reached
    shop.work()
    assert {(run.report, run.state, run.attempts) for run in shop.runs()} == {("revenue", "pending", 0)}
    rename(shop, "reports", "sales", "revenue")
    night_at(shop, clock, "2026-03-02 02:00")
    assert periods(mail) == ["2026-03-01"]
