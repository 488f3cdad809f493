"""Reads a catalog through a snapshot, and keeps it for as long as the database says that nothing in it has changed."""

from collections.abc import Hashable

from nightsheet.errors import NightsheetError
from nightsheet.queries.catalog import mysql, postgresql, sqlite
from nightsheet.queries.catalog.model import Catalog, Wanted
from nightsheet.queries.dialects import Dialect
from nightsheet.sources.snapshot import Snapshot

MAX_KEPT = 2048

_READERS = {
    Dialect.POSTGRESQL: (postgresql.stamp, postgresql.read),
    Dialect.MYSQL: (mysql.stamp, mysql.read),
    Dialect.SQLITE: (sqlite.stamp, sqlite.read),
}
_kept: dict[Hashable, tuple[Hashable, Catalog]] = {}


def dialect_of(snapshot: Snapshot) -> Dialect:
    if snapshot.dialect not in _READERS:
        raise NightsheetError(
            f"queries on {snapshot.dialect} cannot be confined to a tenant; use PostgreSQL, MySQL, MariaDB or SQLite"
        )
    return Dialect(snapshot.dialect)


def read_catalog(snapshot: Snapshot) -> Catalog:
    """Every table and view."""
    _, read = _READERS[dialect_of(snapshot)]
    return read(snapshot, None)


def look_up(snapshot: Snapshot, wanted: Wanted) -> Catalog:
    """The part of the catalog that one query needs, as of this snapshot."""
    read_stamp, read = _READERS[dialect_of(snapshot)]
    key, stamp = (snapshot.url, wanted), read_stamp(snapshot, wanted)
    kept = _kept.get(key)
    if kept is None or kept[0] != stamp:
        if len(_kept) >= MAX_KEPT:
            _kept.clear()
        kept = _kept[key] = stamp, read(snapshot, wanted)
    return kept[1]
