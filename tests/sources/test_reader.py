"""A database with no reader of its own. PostgreSQL stands in for one, under another name."""

import pytest
from sqlalchemy.dialects import registry

from nightsheet.batches import python_rows
from nightsheet.errors import NightsheetError, TransientError
from tests.support.cells import blank, boolean, number, serial, text

registry.register("otherdb", "sqlalchemy.dialects.postgresql.psycopg", "PGDialect_psycopg")


@pytest.fixture
def url(pg):
    return pg.url.replace("postgresql:", "otherdb:")


def test_python_values_reach_their_cells(pg, url):
    cells = {
        "1234567890123456": text("1234567890123456"),
        "1.50": number(1.5),
        "12345678901234.56::numeric(20,2)": text("12345678901234.56"),
        "'NaN'::float8": text("NaN"),
        "false": boolean(False),
        "date '2026-03-08'": serial("2026-03-08"),
        "timestamp '2026-03-08 12:00'": serial("2026-03-08 20:00"),
        "timestamptz '2026-03-08 12:00+00'": serial("2026-03-08 21:00"),
        "time '06:00'": number(0.25),
        "interval '-36 hours'": number(-1.5),
        "array[date '2026-03-08']": text('["2026-03-08"]'),
        """'{"a": "é"}'::json""": text('{"a": "é"}'),
        "'\\x00ff'::bytea": text("00ff"),
        "'50%'": text("50%"),
        "null": blank,
    }
    sql = f"select {', '.join(cells)}"
    assert pg.cells(sql, url=url, zone="Asia/Tokyo", timezone="Europe/Berlin") == [list(cells.values())]


def test_rows_are_streamed(pg, url):
    with pg.snapshot(url=url) as snapshot:
        assert next(python_rows(snapshot.read("select generate_series(1, 9000000000)"))) == (1,)


def test_queries_share_a_snapshot_and_nothing_is_committed(pg, url):
    pg.run("create table t (a int)")
    with pg.snapshot(url=url) as snapshot:
        assert [column.name for column in snapshot.columns("select a from t")] == ["a"]
        pg.run("insert into t values (1)")
        assert snapshot.fetch("select a from t") == []
        snapshot.fetch("insert into t values (2)")
    assert pg.run("select a from t") == [(1,)]


@pytest.mark.parametrize("sql", ["select pg_sleep(300)", "select generate_series(1, 9000000000)"])
def test_the_timeout_holds(pg, url, sql):
    with pytest.raises(NightsheetError, match="timeout of"), pg.snapshot(url=url, timeout="200ms") as snapshot:
        sum(batch.height for batch in snapshot.read(sql).batches)


@pytest.mark.parametrize(
    ("url", "message"),
    [("nosuchdb://127.0.0.1/db", "cannot be used"), ("mssql+pyodbc://127.0.0.1/db", "install pyodbc")],
)
def test_an_unknown_database_or_a_missing_driver_is_explained(lite, url, message):
    with pytest.raises(NightsheetError, match=message) as raised:
        lite.rows("select 1", url=url)
    assert not isinstance(raised.value, TransientError)
