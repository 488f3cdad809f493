"""How a night of faults ended, by the ledger's trigger, the store and the mails that really arrived."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import psycopg

from tests.support.faults.operator import DRAFT_PERIOD


@dataclass
class Audit:
    faults: Counter
    releases: Counter
    mails: int
    repeats: int
    """Mails that came again under the same Message-ID, which at-least-once delivery allows."""
    peak: int
    lost_in_bundles: int
    """The runs whose lease ran out while they were in a bundle, and that were then made again."""
    poisoned: dict
    broken: dict
    """Each promise that was broken, with the tenants, runs or files concerned."""


def audit(operator, mail, poisoned, thrown):
    shop = operator.shop
    built = shop.runs(state="succeeded")
    kept = [run for run in built if run.file]
    nightly = [run for run in built if run.period.label != DRAFT_PERIOD]
    with psycopg.connect(shop.settings["ledger_url"]) as ledger:
        commits = "select run_id from state_log where state = 'succeeded' group by 1 having count(*) > 1"
        issues = "select run_id from audit where action = 'issue' group by 1 having count(*) > 1"
        twice = ledger.execute(f"{commits} union all {issues}").fetchall()
        together = "select count(*) runs from attempts where outcome = 'lost' group by worker, started_at"
        [(lost_in_bundles,)] = ledger.execute(f"select coalesce(sum(runs), 0) from ({together}) lost where runs > 1")
        (peak,) = ledger.execute("select max(running) from state_log").fetchone()
    message_ids, received = defaultdict(set), set()
    for (address,), message in mail.mails:
        message_ids[address].add(message["Message-ID"])
        (attachment,) = message.iter_attachments()
        received.add((address.partition("@")[0], hashlib.sha256(attachment.get_content()).hexdigest()))
    issued = {(run.tenant, run.sha256) for run in nightly if run.release == "issued"}
    known_to_have_gone = {(run.tenant, run.sha256) for run in nightly if operator.told_of.get(run.id)}
    expected = {"0": "held", "3": "withdrawn"}
    lost = set(operator.ids).difference(poisoned, (run.tenant for run in nightly))
    broken = {
        "lost": {tenant: _history(shop, tenant) for tenant in sorted(lost)},
        "committed or issued twice": twice
        + [one for one, n in Counter(run.tenant for run in nightly).items() if n > 1],
        "file removed": [(run.id, run.tenant, run.release) for run in built if not run.file],
        "wrong rows": [run.tenant for run in kept if shop.rows(run) != [[run.tenant, 1], [run.tenant, 2]]],
        "wrong release": [run.tenant for run in nightly if run.release != expected.get(run.tenant[-1], "issued")],
        "orphan files": shop.files() - {run.file for run in built},
        "mail not received": issued - received,
        "mail of a draft, a held file or another tenant's, or of a withdrawn one unnoticed": received
        - issued
        - known_to_have_gone,
        "two mails to one address": [address for address, ids in message_ids.items() if len(ids) > 1],
    }
    distinct = sum(map(len, message_ids.values()))
    return Audit(
        faults=thrown,
        releases=Counter(str(run.release) for run in built),
        mails=distinct,
        repeats=len(mail.mails) - distinct,
        peak=peak,
        lost_in_bundles=int(lost_in_bundles),
        poisoned={run.tenant: (run.state, run.attempts) for run in shop.runs() if run.tenant in poisoned},
        broken={promise: found for promise, found in broken.items() if found},
    )


def _history(shop, tenant):
    return [
        (run.state, run.error, [(attempt.outcome, attempt.error) for attempt in shop.attempts(run)])
        for run in shop.runs(tenant=tenant)
    ]
