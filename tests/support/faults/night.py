"""A night on real Redis, PostgreSQL and a mail server, with faults and an operator's edits thrown at it."""

import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress

import psycopg

from nightsheet.pipeline.cleanup.sweep import remove_orphan_files
from nightsheet.workers.app import make_app, send_reports
from tests.support.cluster import Cluster, pid_of
from tests.support.faults.audit import audit
from tests.support.faults.operator import Operator
from tests.support.receivers import MailServer
from tests.support.servers import Postgres, Redis
from tests.support.shop import Shop
from tests.support.waiting import wait_for

CAP, LEASE, ATTEMPTS = 3, 3, 8
POISONED = ("dies", "hungry")
# The database itself notes every commit of a file and every start, so that the audit does not rest on the product.
# A run with no attempt is one that waits its turn in a worker's bundle.
STATE_LOG = """
create table state_log (run_id bigint, state text, running bigint);
create function note_change() returns trigger language plpgsql as $$ begin
    insert into state_log select new.id, new.state, count(*) from runs where state = 'running' and attempts > 0;
    return null;
end $$;
create trigger state_log after update on runs for each row
when ((new.release is not null and old.release is null) or (new.claims, new.attempts) <> (old.claims, old.attempts))
execute function note_change();
"""
# The ledger's clock is the database's, so a function of the same name that comes first in the path can set it wrong.
MOVABLE_CLOCK = """
create table clock_error (amount interval);
insert into clock_error values ('0');
create function public.clock_timestamp() returns timestamptz language sql
as 'select pg_catalog.clock_timestamp() + (select amount from public.clock_error)';
do $$ begin execute format('alter database %I set search_path = public, pg_catalog', current_database()); end $$;
"""


class Night:
    FAULTS = (
        *("kill_worker", "kill_child", "kill_beat", "stop_worker", "freeze_worker"),
        *("flush_redis", "restart_redis", "restart_postgres", "replay_messages", "fill_disk"),
        *("hang_connection", "step_clock", "roll_deploy", "rename_task", "rename_report", "move_tenants"),
        "kill_approver",
    )

    def __init__(self, operator, cluster, postgres, redis, seed):
        self.operator, self.cluster, self.postgres, self.redis = operator, cluster, postgres, redis
        self.shop, self.hung = operator.shop, set()
        self.chance = random.Random(seed)
        self.beats = [cluster.start("beat") for _ in range(3)]
        self.workers = [cluster.worker(2) for _ in range(2)]

    def take(self, processes):
        return processes.pop(self.chance.randrange(len(processes)))

    def kill_worker(self):
        worker = self.take(self.workers)
        worker.kill()
        self.workers.append(self.cluster.worker(2))

    def stop_worker(self):
        self.take(self.workers).terminate()
        self.workers.append(self.cluster.worker(2))

    def kill_child(self):
        ours = {worker.pid for worker in self.workers}
        for run in self.shop.runs(state="running"):
            with suppress(ProcessLookupError):
                if os.getpgid(pid_of(run.worker)) in ours:
                    os.kill(pid_of(run.worker), signal.SIGKILL)
                    return

    def kill_beat(self):
        self.cluster.kill(self.take(self.beats))
        self.beats.append(self.cluster.start("beat"))

    def freeze_worker(self):
        worker = self.chance.choice(self.workers)
        self.cluster.signal(worker, signal.SIGSTOP)
        time.sleep(LEASE + 1.5)
        self.cluster.signal(worker, signal.SIGCONT)

    def flush_redis(self):
        with self.redis.client() as client:
            client.flushall()

    def restart_redis(self):
        self.redis.stop()
        time.sleep(1)
        self.redis.start()

    def restart_postgres(self):
        self.end_hung_connections()
        self.postgres.stop()
        time.sleep(1)
        self.postgres.start()

    def replay_messages(self):
        settings = self.shop.deployment.workspace.settings
        with make_app(self.shop.deployment) as app:
            send_reports(app, settings, {run.id: 0 for run in self.shop.runs()})

    def fill_disk(self):
        self.shop.write("disk-full", "")
        time.sleep(1.5)
        (self.shop.root / "disk-full").unlink()

    def hang_connection(self):
        """A server process stops in the middle of a report's query, and stays so."""

        def busy():
            with psycopg.connect(self.postgres.url()) as server:
                return server.execute("select pid from pg_stat_activity where wait_event = 'PgSleep'").fetchone()

        with suppress(ProcessLookupError):
            for pid in busy() or busy() or ():
                os.kill(pid, signal.SIGSTOP)
                self.hung.add(pid)

    def end_hung_connections(self):
        """One that went on would report that its query had timed out, which rightly fails a run for good."""
        while self.hung:
            pid = self.hung.pop()
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
                os.kill(pid, signal.SIGCONT)

    def step_clock(self):
        with psycopg.connect(self.shop.settings["ledger_url"], autocommit=True) as ledger:
            ledger.execute("update clock_error set amount = %s", [self.chance.choice(["2 days", "1 year"])])
            time.sleep(1.5)
            ledger.execute("update clock_error set amount = '0'")

    def roll_deploy(self):
        """One machine keeps the old addresses for a while after the others have the new."""
        old = shutil.copytree(
            self.shop.root, tempfile.mkdtemp(dir=self.shop.root.parent), ignore=_no_state, dirs_exist_ok=True
        )
        lagging = self.cluster.start("worker", "--concurrency", 1, "--workspace", old)
        self.cluster.until_ready(lagging)
        self.operator.change_addresses()
        time.sleep(1.5)
        lagging.terminate()

    def rename_task(self):
        self.operator.rename_task()

    def rename_report(self):
        self.operator.rename_report()

    def move_tenants(self):
        self.operator.move_tenants()

    def kill_approver(self):
        """A command approves a held file at the same time as the operator does, and is killed as it goes."""
        for run in self.shop.runs(release="held")[-1:]:
            if self.operator.is_to_approve(run):
                approver = self.cluster.start("runs", "approve", run.id)
                time.sleep(self.chance.uniform(0.3, 1.2))
                self.operator.look_at_files()
                self.cluster.kill(approver)

    def throw(self, count):
        """Each kind in turn, in a shuffled order, spread over the work and each while a run is in progress."""
        kinds = [
            kind
            for _ in range(0, count, len(self.FAULTS))
            for kind in self.chance.sample(self.FAULTS, len(self.FAULTS))
        ]
        thrown, total = Counter(), len(self.shop.runs())
        for number, kind in enumerate(kinds[:count]):

            def is_time(share=number / count / 2):
                self.operator.look_at_files(leave=1)
                states = Counter(run.state for run in self.shop.runs())
                return (
                    states
                    if not states["pending"] or (states["running"] and states["succeeded"] >= total * share)
                    else None
                )

            if not wait_for(is_time, f"a run to disturb with {kind}")["running"]:
                break
            getattr(self, kind)()
            thrown[kind] += 1
        return thrown


def _no_state(_, names):
    return [name for name in names if name in ("var", "processes.log")]


def survive_night(folder, tenants, faults, seed, is_quick=False):
    """In a quick night, runs go in bundles, and one in a hundred is slow enough to break its bundle up."""
    ids = [*POISONED, *(f"t{number}" for number in range(tenants))]
    with Postgres() as postgres, Redis() as redis, MailServer() as mail:
        ledger_url, root = postgres.new_database(), folder / "workspace"
        shop = Shop(root, ids, postgres.new_database(), ledger_url=ledger_url, redis_url=redis.url(), **mail.settings)
        shop.configure(storage_url=str(root / "var/files"), scheduler__attempts=ATTEMPTS)
        shop.configure(scheduler__tick="0.5s", scheduler__lease=f"{LEASE}s", scheduler__retry_delay="0.2s")
        shop.configure(sources__default__max_concurrent=CAP, sources__default__timeout="8s")
        operator = Operator(shop, ids, is_quick)
        shop.runs()
        with psycopg.connect(ledger_url) as ledger:
            ledger.execute(STATE_LOG + MOVABLE_CLOCK)
        operator.ask_for_drafts()
        with Cluster(shop) as cluster, ExitStack() as at_the_end:
            night = Night(operator, cluster, postgres, redis, seed)
            at_the_end.callback(night.end_hung_connections)
            wait_for(lambda: len(shop.runs()) >= len(ids), "the slot to fire")
            thrown = night.throw(faults)
            wait_for(operator.is_done, "the night to end", timeout=120 + tenants)
            assert all(process.poll() is None for process in night.beats + night.workers), "a process ended by itself"
        remove_orphan_files(shop.deployment)
        return audit(operator, mail, POISONED, thrown)
