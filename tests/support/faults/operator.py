"""What an operator does during the night of faults: edits, approvals and withdrawals.

A tenant's number decides what happens to its file. Those that end in 0 are held for good, in 1 or 2 are held and then
approved, and in 3 are withdrawn as soon as they are issued. Those that end in 4 also get a draft.
"""

import itertools
from contextlib import suppress

from nightsheet.errors import NightsheetError
from nightsheet.ledger import outbox
from nightsheet.ledger.access.audit import shell_user
from nightsheet.pipeline.release import approval

SLOW_ORDERS = "select tenant_id, amount from orders, (select pg_sleep(0.3)) as pause order by id"
MOSTLY_QUICK_ORDERS = SLOW_ORDERS.replace("0.3", "case right(:tenant_id, 2) when '55' then 0.8 else 0 end")
HOLDING = [{"sql": "select right(:tenant_id, 1) not in ('0', '1', '2')", "message": "it is to be held"}]
DRAFT_PERIOD = "2020-01-01"


class Operator:
    def __init__(self, shop, ids, is_quick=False):
        self.shop, self.ids = shop, ids
        self.edits, self.domain, self.moves = itertools.count(1), 0, 0
        self.told_of = {}
        """For each withdrawn run, whether the operator was told that a mail had gone or might have."""
        (shop.root / "tasks/nightly.toml").unlink()
        gap, sql = ("0s", MOSTLY_QUICK_ORDERS) if is_quick else ("0.05s", SLOW_ORDERS)
        for group in ("odd", "even"):
            shop.task(group, cron="* * * * * *", gap=gap, window="1h", deliver="email", tenants__group=group)
        shop.report(sql=sql, checks=HOLDING)
        self._list_tenants()

    def _list_tenants(self):
        groups = ("odd", "even")
        rows = (f"{id_},{id_}@d{self.domain}.test,{groups[(at + self.moves) % 2]}" for at, id_ in enumerate(self.ids))
        self.shop.list_tenants(*rows, header="id,emails,group")

    def ask_for_drafts(self):
        for id_ in [id_ for id_ in self.ids if id_.endswith("4")][:5]:
            self.shop.cli("run", "--tenant", id_, "--period", DRAFT_PERIOD, "--queue")

    def change_addresses(self):
        self.domain += 1
        self._list_tenants()

    def move_tenants(self):
        self.moves += 1
        self._list_tenants()

    def rename_task(self):
        self._rename("tasks")

    def rename_report(self):
        self._rename("reports")

    def _rename(self, folder):
        path = min((self.shop.root / folder).glob("*.toml"))
        path.rename(path.with_stem(f"renamed{next(self.edits)}"))

    def is_to_approve(self, run):
        return run.tenant[-1] in "12"

    def look_at_files(self, leave=0):
        """Approve and withdraw what is due for that. Returns how many there were."""
        held = [run for run in self.shop.runs(release="held") if self.is_to_approve(run)][leave:]
        wrong = [run for run in self.shop.runs(release="issued") if run.tenant.endswith("3")]
        for run in held + held:
            with suppress(NightsheetError):
                approval.approve(self.shop.deployment, run.id, shell_user())
        for run in wrong:
            done = approval.withdraw(self.shop.deployment, run.id, shell_user(), "it is wrong")
            self.told_of[run.id] = any(delivery.attempts for delivery in done.deliveries)
        return len(held + wrong)

    def is_done(self):
        is_built = all(run.finished_at for run in self.shop.runs())
        if self.look_at_files() or not is_built:
            return False
        with self.shop.deployment.ledger.read() as tx:
            return not outbox.backlog(tx).pending
