"""Reads the catalog of MySQL and MariaDB."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from nightsheet.queries.catalog.model import Catalog, Family, Routine, Table, TableColumn, Wanted
from nightsheet.queries.dialects import Dialect
from nightsheet.sources.snapshot import Snapshot

_FAMILIES = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint"), Family.INTEGER),
    **dict.fromkeys(("decimal", "float", "double"), Family.NUMBER),
    **dict.fromkeys(("char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum"), Family.TEXT),
    **dict.fromkeys(("binary", "varbinary"), Family.BYTES),
    "uuid": Family.UUID,
    "date": Family.DATE,
    "datetime": Family.TIMESTAMP,
    "timestamp": Family.INSTANT,
}
_SYSTEM_SCHEMAS = ("information_schema", "mysql", "performance_schema", "sys")


def stamp(snapshot: Snapshot, wanted: Wanted) -> Hashable:
    """MySQL counts no schema versions, so the definitions themselves stand for one."""
    definitions = []
    for schema, name, is_view in _tables(snapshot, wanted):
        show = "show columns from" if is_view else "show create table"  # a view's definition takes another privilege
        rows = snapshot.fetch(f"{show} {Dialect.MYSQL.name_sql(schema, name)}")
        definitions.append((schema, name, re.sub(r" AUTO_INCREMENT=\d+", "", str(rows))))
    return tuple(definitions), _routines(snapshot)


def read(snapshot: Snapshot, wanted: Wanted | None) -> Catalog:
    tables = tuple(_table(snapshot, *found) for found in _tables(snapshot, wanted))
    return Catalog(Dialect.MYSQL, tables, _routines(snapshot) if wanted else ())


def _tables(snapshot: Snapshot, wanted: Wanted | None) -> list[tuple[str, str, bool]]:
    schemas = sorted({snapshot.url.database or "", *(wanted.schemas if wanted else ())} - {""})
    names = f" and lower(table_name) in ({_list(name.lower() for name in wanted.tables)})" if wanted else ""
    return sorted(
        (schema, name, kind not in ("BASE TABLE", "SYSTEM VERSIONED"))
        for schema in schemas
        for name, kind in snapshot.fetch(
            "select table_name, table_type from information_schema.tables "
            f"where table_schema = {Dialect.MYSQL.text_sql(schema)}{names}"
        )
    )


def _table(snapshot: Snapshot, schema: str, name: str, is_view: bool) -> Table:
    table = Dialect.MYSQL.name_sql(schema, name)
    columns = tuple(
        TableColumn(column, declared, _FAMILIES.get(re.split(r"\W", declared)[0], Family.OTHER), "INVISIBLE" in extra)
        for column, declared, _, _, _, extra in snapshot.fetch(f"show columns from {table}")
    )
    keys = defaultdict(list)
    for _, repeats, key, _, column, *_ in snapshot.fetch(f"show index from {table}"):
        if not repeats:
            keys[key].append(column)
    return Table(
        schema,
        name,
        columns,
        unique=frozenset(key[0] for key in keys.values() if len(key) == 1 and key[0]),
        is_view=is_view,
        is_default=schema == snapshot.url.database,
        is_system=schema.lower() in _SYSTEM_SCHEMAS,
        primary_key=tuple(keys["PRIMARY"]),
    )


def _routines(snapshot: Snapshot) -> tuple[Routine, ...]:
    """Those of the current database. One of another needs its database's name, which no built-in function has."""
    rows = snapshot.fetch(
        "select routine_schema, routine_name from information_schema.routines "
        "where routine_schema = database() and routine_type = 'FUNCTION' order by 2"
    )
    return tuple(Routine(name.lower(), schema, name, is_default=True) for schema, name in rows)


def _list(texts: Iterable[str]) -> str:
    return ", ".join(map(Dialect.MYSQL.text_sql, sorted(texts))) or "null"
