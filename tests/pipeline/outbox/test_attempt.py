import threading
from datetime import timedelta

import pytest

from nightsheet.ledger import outbox
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution import execute
from nightsheet.pipeline.outbox.worker import DeliveryWorker
from tests.support.outbox import deliver, deliveries, night, states
from tests.support.receivers import SECRET
from tests.support.shop import Shop
from tests.support.waiting import wait_for

EVERYONE = ["al@a.test", "ann@a.test", "bob@b.test"]


@pytest.fixture
def shop(tmp_path, mail):
    shop = Shop(tmp_path, **mail.settings)
    shop.list_tenants("a,ann@a.test;al@a.test,yes", "b,bob@b.test,yes", header="id,emails,active")
    shop.task(deliver=["email"], gap="0")
    return shop


def test_refusals_and_an_outage_rebuild_nothing_and_reach_nobody_twice(shop, mail, clock):
    mail.refusals["al@a.test"] = ["451 Later", "452 Mailbox full"]
    mail.stop()
    night(shop)
    deliver(shop)
    mail.start()
    for _ in range(4):
        clock.shift(timedelta(minutes=10))
        deliver(shop)
    assert mail.recipients == EVERYONE
    assert [(one.state, one.attempts) for one in deliveries(shop)] == [("sent", 2), ("sent", 4), ("sent", 2)]
    assert [run.claims for run in shop.runs()] == [1, 1]


def test_the_delay_doubles_up_to_an_hour_and_it_keeps_trying_for_a_day(shop, mail, clock):
    shop.list_tenants("a,ann@a.test", header="id,emails")
    mail.stop()
    night(shop)
    times = []
    while (delivery := deliveries(shop)[0]).due_at:
        times.append(delivery.due_at)
        clock.move_to(delivery.due_at + timedelta(milliseconds=1))
        deliver(shop)
    minutes = [(later - times[at]) / timedelta(minutes=1) for at, later in enumerate(times[1:])]
    assert all(1 <= waited / min(2**at, 60) <= 1.26 for at, waited in enumerate(minutes))
    assert times[-2] < times[0] + timedelta(days=1) <= times[-1]
    assert (delivery.state, delivery.error.partition(":")[0]) == ("failed", "gave up after a day")


def test_an_attempt_that_lost_its_run_queues_nothing(shop, monkeypatch):
    store_files = execute.store_files

    def cancelled_first(store, outputs, run, *rest):
        if run.tenant == "a":
            shop.cli("runs", "cancel", run.id)
        return store_files(store, outputs, run, *rest)

    monkeypatch.setattr(execute, "store_files", cancelled_first)
    night(shop)
    assert [one.recipient for one in deliveries(shop)] == ["bob@b.test"]


def test_many_delivery_workers_serve_each_recipient_once(shop, mail, ledger_url):
    addresses = sorted(f"r{number}@a.test" for number in range(40))
    shop.configure(ledger_url=ledger_url)
    shop.list_tenants("a," + ";".join(addresses), header="id,emails")
    night(shop)
    with (
        DeliveryWorker(Deployment(shop.root)),
        DeliveryWorker(Deployment(shop.root)),
        DeliveryWorker(Deployment(shop.root)),
    ):
        wait_for(lambda: set(states(shop)) == {"sent"}, "the mails")
    assert mail.recipients == addresses


def test_a_delivery_whose_process_died_is_taken_over_and_the_dead_one_can_change_nothing(shop, mail, clock):
    night(shop)
    with shop.deployment.ledger.write() as tx:
        lost = outbox.claim(tx, "email", outbox.Share({}), timedelta(seconds=90))
    clock.shift(timedelta(seconds=91))
    with shop.deployment.ledger.write() as tx:
        assert lost.id in [outbox.claim(tx, "email", outbox.Share({}), timedelta(seconds=90)).id for _ in EVERYONE]
        outbox.finish(tx, lost, "failed", "woke up while another held it")
    clock.shift(timedelta(seconds=91))
    deliver(shop)
    with shop.deployment.ledger.write() as tx:
        outbox.put_off(tx, lost, "woke up late", timedelta())
    assert (mail.recipients, states(shop)) == (EVERYONE, ["sent"] * 3)
    assert mail.mail_to(lost.recipient)["Message-ID"] == f"<{lost.token}@shop.test>"


def test_a_slow_server_keeps_its_lease_and_holds_up_no_other_destination(shop, mail, receiver):
    shop.configure(scheduler__lease="2s", webhooks__crm__url=receiver.url, webhooks__crm__secret=SECRET)
    shop.task(deliver=["email", "crm"], gap="0")
    mail.answering.clear()
    with DeliveryWorker(shop.deployment), DeliveryWorker(Deployment(shop.root)):
        night(shop)
        wait_for(lambda: len(receiver.calls) == 2 and len(mail.mails) == 3, "the webhooks, while the mails hang")
        assert [one.state for one in deliveries(shop) if one.recipient] == ["pending"] * 3
        threading.Event().wait(2.6)
        mail.answering.set()
    assert (mail.recipients, set(states(shop))) == (EVERYONE, {"sent"})


def test_a_tenant_that_was_made_inactive_gets_nothing_more(shop, mail):
    night(shop)
    shop.list_tenants("a,ann@a.test;al@a.test,no", "b,bob@b.test,yes", header="id,emails,active")
    deliver(shop)
    assert (mail.recipients, states(shop)) == (["bob@b.test"], ["skipped", "skipped", "sent"])


def test_a_broken_list_only_delays_the_mail(shop, mail, clock):
    night(shop)
    good = (shop.root / "tenants/list.csv").read_text()
    shop.write("tenants/list.csv", good.replace("id,", "key,"))
    deliver(shop)
    assert states(shop) == ["pending"] * 3
    shop.write("tenants/list.csv", good)
    clock.shift(timedelta(minutes=2))
    deliver(shop)
    assert mail.recipients == EVERYONE


def test_a_tenant_with_no_address_shows_in_its_run_in_status_and_in_check(shop, mail):
    shop.list_tenants("a,", "b,", header="id,emails")
    night(shop)
    shop.list_tenants("a,", "b,bob@b.test", header="id,emails")
    deliver(shop)
    assert mail.recipients == ["bob@b.test"]
    assert "email: skipped: the tenant has no address" in shop.cli("runs", "show", 1).out
    assert 'no address for "email": a' in shop.cli("status", code=None).out
    assert 'no address for "email": a' in shop.cli("check").err
    shop.cli("run", "--tenant", "a", "--send", code=1)


@pytest.mark.parametrize("limit", ["7MB", "0"])
def test_a_damaged_file_is_neither_attached_nor_linked(shop, mail, limit):
    shop.configure(email__attach_up_to=limit, public_url="https://reports.test")
    night(shop)
    shop.write(f"var/files/{shop.runs()[0].file}", "rot")
    deliver(shop)
    assert mail.recipients == ["bob@b.test"]
    status = shop.cli("status", "--json", code=None).json["deliveries"]
    assert (status["failed"], "is damaged" in status["errors"][0]) == (2, True)


def test_staging_reaches_no_tenant_by_any_way(shop, mail, receiver):
    hooks = {f"webhooks__{name}__{key}": value for name in ("crm", "own") for key, value in
             {"url": f"{receiver.url}/live", "secret": SECRET}.items()}  # fmt: skip
    shop.configure(**hooks, webhooks__own__redirect=f"{receiver.url}/staging", copies__out__url="out")
    shop.configure(email__redirect="qa@shop.test", operators__heartbeat_url=f"{receiver.url}/alive")
    shop.task(deliver=["email", "crm", "own", "out"], gap="0")
    night(shop)
    shop.cli("fan-out", "nightly", "--wait")
    assert mail.recipients == ["qa@shop.test"] * 3
    assert sorted(letter["Subject"].split("]")[0] for _, letter in mail.mails) == [f"[for {to}" for to in EVERYONE]
    assert (receiver.accepted, (shop.root / "out").exists()) == (["/staging"] * 2, False)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("emial", {}, 'tasks/nightly.toml: deliver: there is no destination "emial"; did you mean "email"?'),
        ("email", {"email__url": ""}, "email is not set up"),
        ("email", {"email__url": "mail.test:25"}, "must be like smtp://host:port"),
        ("email", {"email__url": "smtp://me:${UNSET}@mail.test"}, "${UNSET}, which is not set"),
        ("email", {"email__subject": "{{tenant.nmae}}"}, "did you mean {{tenant.name}}"),
        ("crm", {"webhooks__crm__url": "https://crm.test", "webhooks__crm__secret": "short"}, "24 or more bytes"),
        ("out", {"copies__out__url": "ftp://files.test"}, "must be a folder, s3://"),
    ],
)
def test_a_destination_that_cannot_work_is_found_before_anything_is_built(shop, name, settings, message):
    shop.configure(**settings)
    shop.task(deliver=name)
    assert message in shop.cli("check", code=1).err
    assert message in shop.cli("status", code=1).out
    shop.cli("run", "--tenant", "a", "--send", code=1)
    assert not shop.runs()
