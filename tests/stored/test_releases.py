"""What each release stored opens, whole, in this one. The folders here are never edited."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.stored.record import SLOTS, seen_through, shop_in
from tests.support.website import Website

STORED = sorted(path.parent for path in Path(__file__).parent.glob("*/*/ledger.sql"))


def holds(found, expected):
    """A later version may show more, but nothing less or otherwise."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def restore(stored, folder, request):
    shutil.copytree(stored / "files", folder / "var/files")
    dump = (stored / "ledger.sql").read_text()
    if stored.name == "sqlite":
        with closing(sqlite3.connect(folder / "var/ledger.db")) as ledger:
            ledger.executescript(dump)
        return shop_in(folder)
    url = request.getfixturevalue("postgres").new_database()
    with psycopg.connect(url) as ledger:
        ledger.execute(dump)
    return shop_in(folder, ledger_url=url)


def test_there_is_a_release_to_hold_to():
    assert len(STORED) >= 2


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_ledger_and_its_files_open_whole_and_work_goes_on(stored, tmp_path, request):
    shop, expected = restore(stored, tmp_path, request), json.loads((stored / "expected.json").read_text())
    assert holds(seen_through(shop), expected["seen"])
    assert len({run.state for run in shop.runs()}) == 6
    assert shop.cli("status", "--json", code=1).json["paused"] == ["weekly"]

    files = [run for run in shop.runs() if run.file]
    assert shop.files() == {run.file for run in files}
    for run in files:
        shop.cli("download", run.id, "--out", tmp_path / "copy.xlsx")
        assert hashlib.sha256((tmp_path / "copy.xlsx").read_bytes()).hexdigest() == run.sha256
        assert shop.rows(run) == [[run.tenant, 1], [run.tenant, 2]]
    with Website(shop) as site:
        assert {run["tenant"] for run in site.client(expected["token"]).get("/api/runs").json()} == {"007"}
        assert site.client().get(expected["link"].removeprefix("http://localhost:8000")).status_code == 200

    before = shop.runs()
    for slot in SLOTS:
        shop.cli("fan-out", "nightly", "--slot", slot)
    assert shop.runs() == before
    shop.cli("fan-out", "nightly", "--slot", "2026-03-06T01:01")
    assert [run.period.label for run in shop.runs(tenant="テスト")[-2:]] == ["2026-03-04", "2026-03-05"]
    shop.work()
    assert shop.runs(tenant="007")[-1].state == "succeeded"
