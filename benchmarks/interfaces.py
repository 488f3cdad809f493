"""Whole features as people meet them, at growing sizes: a report by command, queue and HTTP, and the other commands."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks.big_ledger import tenant_ids
from benchmarks.datasets import ORDERS, load_orders
from benchmarks.pipelines import TENANT
from tests.support.cluster import PROGRAM, Cluster
from tests.support.servers import Postgres, Redis, free_port
from tests.support.shop import Shop, toml
from tests.support.waiting import wait_for


def command(shop, *arguments):
    """Its seconds and peak memory, as a cell of the table."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([PROGRAM, *arguments], cwd=shop.root, **quiet) as process:
        while process.poll() is None:
            with suppress(OSError, TypeError):  # it has just ended
                peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
            time.sleep(0.01)
    assert process.returncode == 0, arguments
    return f"{time.perf_counter() - start:6.2f} s {peak * 1024 / 1e6:4.0f} MB"


def over_http(client, report):
    start = time.perf_counter()
    address = f"/api/runs/{client.post('/api/runs', json={'tenant': TENANT, 'report': report}).json()['id']}"
    wait_for(lambda: client.get(address).json()["finished_at"], "the run")
    with client.stream("GET", f"{address}/file") as answer:
        assert sum(map(len, answer.raise_for_status().iter_raw())) > 0
    return f"{time.perf_counter() - start:6.2f} s"


def through_the_queue(shop, report):
    shop.cli("run", report, "--tenant", TENANT, "--queue", "--wait")
    run = shop.runs()[-1]
    return f"{(run.finished_at - run.created_at).total_seconds():6.2f} s"


def reports(folder, postgres, redis, sizes):
    shop = Shop(folder, [TENANT], postgres.new_database(), ledger_url=postgres.new_database(), redis_url=redis.url())
    for rows in sizes:
        load_orders(shop.source, rows, f"rows{rows}")
        table = "[[tables]]\n" + toml({"name": "Orders", "sql": f"select {', '.join(ORDERS)} from rows{rows}"})
        shop.write(f"reports/plain{rows}.toml", f'{table}totals = ["amount"]')
        shop.cli("template", "new", f"plain{rows}")
        shop.write(f"reports/template{rows}.toml", f'template = "plain{rows}.xlsx"\n{table}')
    port, headers = free_port(), {"Authorization": f"Bearer {shop.cli('tokens', 'create', '--admin').out.strip()}"}
    with Cluster(shop) as cluster, httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers) as client:
        cluster.environment = {}
        cluster.start("web", "--port", port)
        cluster.until_ready(cluster.worker())
        through_the_queue(shop, f"plain{sizes[0]}")
        over_http(client, f"plain{sizes[0]}")
        print(f"{'':30}{'nightsheet run':>17}{'queued to stored':>20}{'POST to downloaded':>20}")
        for kind in ("plain", "template"):
            for rows in sizes:
                report = f"{kind}{rows}"
                here = command(shop, "run", report, "--tenant", TENANT, "--out", os.devnull)
                queued, fetched = through_the_queue(shop, report), over_http(client, report)
                print(f"{f'{kind}, {rows:,} rows':30}{here:>17}{queued:>20}{fetched:>20}", flush=True)


def commands(folder, postgres, counts):
    lines = {
        "tenants list": [],
        "check": [],
        "run": ["--tenant", "t0"],
        "plan": ["nightly"],
        "fan-out": ["nightly"],
        "backfill": ["sales", "--from", "2026-01-01", "--to", "2026-01-01"],
        "runs list": [],
    }
    shops = [Shop(folder / str(count), ledger_url=postgres.new_database()) for count in counts]
    for shop, count in zip(shops, counts, strict=True):
        shop.list_tenants(
            *(f"{id_},Company {id_},Europe/Berlin" for id_ in tenant_ids(count)), header="id,name,timezone"
        )
        shop.runs()
    print(f"\n{'':14}" + "".join(f"{f'{count:,} tenants':>20}" for count in counts))
    for name, arguments in lines.items():
        print(f"{name:14}" + "".join(f"{command(shop, *name.split(), *arguments):>20}" for shop in shops), flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 100_000, 1_000_000])
    parser.add_argument("--tenants", type=int, nargs="+", default=[1000, 10_000, 100_000])
    options = parser.parse_args(arguments)
    with Postgres(fsync="on") as postgres, Redis() as redis, tempfile.TemporaryDirectory() as folder:
        reports(Path(folder, "reports"), postgres, redis, options.rows)
        commands(Path(folder), postgres, options.tenants)


if __name__ == "__main__":
    main()
