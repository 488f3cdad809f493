"""Transactions on the ledger, in SQLite or PostgreSQL: its clock, its locks and its version."""

import fcntl
import os
import sqlite3
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Executable, Table, bindparam, exc, insert, inspect, update

from nightsheet.config.urls import redact
from nightsheet.errors import NightsheetError, UnavailableError
from nightsheet.ledger.bulk import Columns, as_select, columns_of
from nightsheet.ledger.engines import POOL_SIZE, postgresql_engine, sqlite_engine
from nightsheet.ledger.unsent import Row, Shape, Unsent

VERSION = max(path.name[:4] for path in Path(__file__).parent.glob("migrations/versions/[0-9]*.py"))
"""The latest migration, by its file's number. Knowing it here spares most commands the import of Alembic."""
VERSION_TABLE = "nightsheet_version"
_FEW_ROWS = 20
"""So few rows go by the plain INSERT, whose compiled form is cached."""
_ROWS_PER_UPSERT = 10_000
_NOW = "select clock_timestamp()"
# Statistics never know of the night's runs in time, and PostgreSQL would then sort all of them for each claim.
_BY_INDEX = (
    "set local enable_seqscan = off; set local enable_bitmapscan = off; set local enable_sort = off; "
    "set local jit = off; set local plan_cache_mode = force_generic_plan;"
)


class LedgerUnavailableError(UnavailableError):
    pass


@dataclass(frozen=True)
class Transaction:
    connection: Connection
    now: datetime
    """The database's clock, so that machines whose own clocks differ agree on leases."""
    _unsent: Unsent = field(default_factory=Unsent)

    def execute(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        self.flush()
        return self.connection.execute(statement, values)

    def add(self, table: Table, rows: Sequence[Row]) -> None:
        """Insert rows. On PostgreSQL, a few of them wait for the next statement, and are then sent together."""
        if len(rows) <= _FEW_ROWS and self.connection.dialect.name != "sqlite":
            for row in rows:
                self._keep(Shape(table, tuple(row), is_update=False), row)
        elif rows:
            self.insert_columns(_insert_into(table), columns_of(rows))

    def change(self, table: Table, row_id: int, changes: Row) -> None:
        """Update a row that this transaction has locked. On PostgreSQL, the change waits as added rows do."""
        if self.connection.dialect.name == "sqlite":
            self.execute(_update_of(table), {"row_id": row_id, **changes})
        else:
            self._keep(Shape(table, ("id", *changes), is_update=True), {"id": row_id, **changes})

    def _keep(self, shape: Shape, row: Row) -> None:
        if not self._unsent.has_room_for(shape):
            self.flush()
        self._unsent.rows.setdefault(shape, []).append(row)

    def flush(self) -> None:
        if self._unsent.rows:
            self._send(_NOW)

    def locking(self, lock: str) -> "Transaction":
        """The rest of this transaction, as if it had begun now with `Ledger.write(lock)`."""
        if self.connection.dialect.name == "sqlite":
            return self
        return replace(self, now=self._send(_now_holding(lock)).astimezone(UTC))

    def _send(self, query: str) -> datetime:
        """Send the waiting rows along with a query for the time."""
        now: datetime = self.connection.exec_driver_sql(*self._unsent.take(query, self.connection.dialect)).scalar_one()
        return now

    def insert(self, table: Table) -> Any:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return import_module(f"sqlalchemy.dialects.{self.connection.dialect.name}").insert(table)

    def insert_columns(self, statement: Any, columns: Columns) -> CursorResult[*tuple[Any, ...]]:
        """Run an INSERT for one row or for thousands."""
        if len(next(iter(columns.values()))) <= _FEW_ROWS:
            rows = zip(*columns.values(), strict=True)
            return self.execute(statement, [dict(zip(columns, row, strict=True)) for row in rows])
        query = as_select(statement.table, columns, self.connection.dialect)
        return self.execute(statement.from_select(list(columns), query))

    def upsert(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        """No two of the rows may have the same key."""
        rest = iter(rows)
        while chunk := list(islice(rest, _ROWS_PER_UPSERT)):
            statement = self.insert(table)
            changes = {name: statement.excluded[name] for name in chunk[0] if not table.c[name].primary_key}
            statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
            self.insert_columns(statement, columns_of(chunk))


class Ledger:
    def __init__(self, url: URL, patience: timedelta = timedelta(seconds=90)) -> None:
        """`patience` is how long a frozen process may keep a transaction, and so its locks, on PostgreSQL."""
        self._url = url
        self._patience = str(min(int(patience.total_seconds() * 1000), 2**31 - 1))  # the most that PostgreSQL takes
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._is_current = False
        self.engine = sqlite_engine(url) if self._is_sqlite else postgresql_engine(url)
        weakref.finalize(self, self.engine.dispose)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connect() as connection:
            yield Transaction(connection, datetime.now(UTC) if self._is_sqlite else _first_answer(connection, _NOW))

    @contextmanager
    def write(self, lock: str | None = None, by_index: bool = False) -> Iterator[Transaction]:
        """A transaction. Those that name the same `lock` run one after the other, in all processes.

        `by_index` is for one whose every statement finds its few rows by an index.
        """
        with self._connect() as connection:
            tx = self._begin(connection, lock, by_index)
            yield tx
            tx.flush()
            connection.commit()

    def _begin(self, connection: Connection, lock: str | None, by_index: bool = False) -> Transaction:
        if self._is_sqlite:
            connection.exec_driver_sql("begin immediate")
            return Transaction(connection, datetime.now(UTC))
        limit = f"set local idle_in_transaction_session_timeout = {self._patience};"
        begin = f"begin isolation level read committed; {limit} {_BY_INDEX if by_index else ''} {_now_holding(lock)}"
        return Transaction(connection, _first_answer(connection, begin))

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            if not self._is_current:
                self._upgrade()
            with self.engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            is_damaged = type(error.orig) is sqlite3.DatabaseError
            if not (isinstance(error, exc.OperationalError) or error.connection_invalidated or is_damaged):
                raise
            cause = redact(str(error.orig).strip().splitlines()[0])
            kind = NightsheetError if self._is_misconfigured(error) else LedgerUnavailableError
            raise kind(f"the ledger (ledger_url) cannot be used: {cause}") from None

    def _is_misconfigured(self, error: exc.DBAPIError) -> bool:
        """Whether the error shows a wrong setting. A process that has used the ledger waits out any failure."""
        if self._is_sqlite or self._is_current or error.statement or error.orig is None:
            return False
        from nightsheet.databases.postgresql.connection import is_refusal

        return is_refusal(error.orig, self.engine)

    def _upgrade(self) -> None:
        with self._first_to_open(), self.engine.connect() as connection:
            if _version(connection) != VERSION:
                from nightsheet.ledger.migrations.upgrade import upgrade

                connection.rollback()
                if self._is_sqlite:  # to alter a table SQLite copies and drops it, which must not cascade
                    connection.exec_driver_sql("pragma foreign_keys = off")
                try:
                    self._begin(connection, "migrations")
                    upgrade(connection, _version(connection), VERSION_TABLE)
                    connection.commit()
                finally:
                    connection.invalidate()
        self._is_current = True

    @contextmanager
    def _first_to_open(self) -> Iterator[None]:
        """Lock a SQLite ledger's folder, since SQLite fails if two processes enter WAL mode at the same time."""
        if not self._is_sqlite:
            yield
            return
        path = Path(self._url.database or "")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            folder = os.open(path.parent, os.O_RDONLY)
            if not path.exists():
                path.touch(0o600)
        except OSError as error:
            raise LedgerUnavailableError(f"the ledger {path} cannot be opened: {error.strerror}") from None
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


@cache
def _insert_into(table: Table) -> Executable:
    return insert(table)


@cache
def _update_of(table: Table) -> Executable:
    return update(table).where(table.c.id == bindparam("row_id"))


def _now_holding(lock: str | None) -> str:
    return f"{_NOW} from pg_advisory_xact_lock({zlib.crc32(f'nightsheet {lock}'.encode())})" if lock else _NOW


def _first_answer(connection: Connection, sql: str) -> datetime:
    """Send PostgreSQL the statements that open a transaction, in one round trip, and give the time that they end with.

    This also finds out whether the server has closed the connection while it sat in the pool, so no ping is needed.
    """
    for tries_left in range(POOL_SIZE, -1, -1):
        driver: Any = connection.connection.driver_connection
        try:
            now: datetime = driver.execute(sql).set_result(-1).fetchone()[0]
            break
        except connection.dialect.loaded_dbapi.Error as error:
            connection.invalidate()
            if not tries_left:
                raise exc.OperationalError(sql, None, error) from None
    if not connection.in_transaction():
        connection.begin()
    return now.astimezone(UTC)


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"select version_num from {VERSION_TABLE}").scalar()
