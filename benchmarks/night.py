"""Reports a second in a night of many small tenants with no stagger.

A templated night is compared with plain processes that use openpyxl, and a plain one with a plain Celery task.
An uneven night is a templated one whose tenants differ in size.

All use the same Redis, PostgreSQL (with fsync) and concurrency, and are timed from the fan-out to the last file,
with their workers already running.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psycopg
from celery import Celery

from benchmarks import statements
from benchmarks.big_ledger import tenant_ids
from benchmarks.datasets import ORDERS, load_orders
from nightsheet.cli.options import sender
from nightsheet.pipeline.scheduling.dispatch import dispatch
from nightsheet.pipeline.scheduling.plan import fire
from tests.support.cluster import Cluster
from tests.support.needs import REPOSITORY
from tests.support.servers import Postgres, Redis
from tests.support.shop import Shop
from tests.support.waiting import wait_for

SQL = f"select {', '.join(ORDERS)} from sales"
WARM_UP = 8
KINDS = ["templated", "uneven", "plain"]


def load_sales(url, tenants, rows):
    load_orders(url, rows, "pattern")
    with psycopg.connect(url, autocommit=True) as connection:
        copies = f"select {', '.join(ORDERS)}, 't' || n as tenant_id from generate_series(0, {tenants - 1}) n, pattern"
        connection.execute(f"create table sales as {copies} order by n, id")
        connection.execute("create index on sales (tenant_id)")
        connection.execute("vacuum analyze sales")
        connection.execute("checkpoint")


def until(condition):
    while not condition():
        time.sleep(0.25)


def with_nightsheet(folder, source, ledger, redis, tenants, concurrency, is_templated):
    settings = {"ledger_url": ledger, "redis_url": redis, "sources__default__max_concurrent": concurrency}
    shop = Shop(folder, **settings)
    shop.configure(sources__default__url=source)
    shop.list_tenants(*tenants)
    shop.report(sql=SQL)
    if is_templated:
        shop.write("reports/sales.toml", statements.REPORT)
        statements.make_template(folder / "templates/statement.xlsx")
    shop.task(gap="0s")
    with Cluster(shop) as cluster, psycopg.connect(ledger, autocommit=True) as watcher:
        cluster.environment = {}
        cluster.until_ready(cluster.worker(concurrency))

        def is_over():
            return not watcher.execute("select 1 from runs where finished_at is null limit 1").fetchone()

        for tenant in tenants[:WARM_UP]:
            shop.cli("run", "--tenant", tenant, "--queue")
        until(is_over)
        start = time.perf_counter()
        fire(shop.deployment, shop.deployment.workspace.task("nightly"))
        dispatch(shop.deployment, sender(shop.deployment))
        until(is_over)
        took = time.perf_counter() - start
    assert len(shop.runs(task="nightly", state="succeeded")) == len(tenants)
    return took


def with_plain_celery(folder, source, redis, tenants, concurrency):
    command = [sys.executable, "-m", "celery", "-A", "benchmarks.plain_celery", "worker", "-c", str(concurrency)]
    environment = os.environ | {"BROKER_URL": redis, "SOURCE_URL": source}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=REPOSITORY, env=environment, **quiet) as worker, Celery(broker=redis) as app:

        def make(tenants, into):
            into.mkdir()
            for tenant in tenants:
                app.send_task("report", (tenant, SQL, str(into)))
            wait_for((into / f"{tenants[-1]}.xlsx").exists, "the last file", timeout=3600)
            until(lambda: len(list(into.iterdir())) == len(tenants))

        try:
            make(tenants[:WARM_UP], folder / "warm-up")
            start = time.perf_counter()
            make(tenants, folder / "plain")
            return time.perf_counter() - start
        finally:
            worker.terminate()


def with_plain_processes(folder, source, tenants, concurrency):
    statements.make_template(template := folder / "statement.xlsx")
    (into := folder / "plain").mkdir()
    command = [sys.executable, "-m", "benchmarks.statements", source, template, into]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = [stack.enter_context(subprocess.Popen(command, cwd=REPOSITORY, **pipes)) for _ in range(concurrency)]

        def make(tenants):
            for number, worker in enumerate(workers):
                print(*tenants[number::concurrency], file=worker.stdin, flush=True)
            for worker in workers:
                worker.stdout.readline()

        make(tenants[:WARM_UP])
        start = time.perf_counter()
        make(tenants)
        took = time.perf_counter() - start
    assert len(list(into.iterdir())) == len(tenants)
    return took


def compare(kind, postgres, redis, folder, options):
    tenants, concurrency, source = tenant_ids(options.tenants), options.concurrency, postgres.new_database()
    is_templated = kind != "plain"
    if is_templated:
        statements.load_invoices(source, len(tenants), is_uneven=kind == "uneven")
        peer, report = "plain openpyxl", "three queries, 190 rows on average, totals and a chart"
    else:
        load_sales(source, len(tenants), options.rows)
        peer, report = "plain Celery", f"{options.rows} rows and 10 columns"
    plain, ours = [], []
    for _ in range(options.repeat):
        turn = Path(tempfile.mkdtemp(dir=folder))
        if is_templated:
            plain.append(with_plain_processes(turn, source, tenants, concurrency))
        else:
            plain.append(with_plain_celery(turn, source, redis.url(), tenants, concurrency))
        ledger = postgres.new_database()
        ours.append(with_nightsheet(turn, source, ledger, redis.url(), tenants, concurrency, is_templated))
    print(f"{kind}: {len(tenants):,} tenants of {report}, {concurrency} at once")
    for name, times in ((peer, plain), ("nightsheet", ours)):
        took, each = median(times), ", ".join(f"{one:.1f}" for one in times)
        print(f"  {name:15}{took:7.1f} s{len(tenants) / took:7.1f} reports/s{median(plain) / took:6.2f}x  ({each} s)")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--tenants", type=int, default=3000)
    parser.add_argument("--rows", type=int, default=200, help="of a plain report")
    parser.add_argument("--concurrency", type=int, default=2)
    parser.add_argument("--repeat", type=int, default=3, help="take turns this many times, and keep the median of each")
    options = parser.parse_args(arguments)
    with Postgres(fsync="on") as postgres, Redis() as redis, tempfile.TemporaryDirectory() as folder:
        for kind in options.kinds:
            compare(kind, postgres, redis, folder, options)


if __name__ == "__main__":
    main()
