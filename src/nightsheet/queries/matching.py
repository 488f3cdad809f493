"""Conditions that hold for exactly one tenant's rows, whatever the column's type and collation.

Each has a plain comparison that an index can serve, and where that is too lenient, a second one of the characters.
"""

import re

from nightsheet.queries.catalog.model import Family, TableColumn
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.isolation import Chain

_NO_ROWS = "1 = 0"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_EXACT = (Family.INTEGER, Family.NUMBER, Family.UUID, Family.EXACT_TEXT)


def is_plain_integer(text: str) -> bool:
    """Whether text is how a number is written, and not merely text that converts to one, as 007 does."""
    return re.fullmatch(r"0|-?[1-9][0-9]*", text) is not None


def tenant_condition(chain: Chain, column: str, tenant_id: str, dialect: Dialect, depth: int = 1) -> str:
    """`column` is the SQL for the chain's first column."""
    if chain.parent is None or chain.key is None:
        return _holds_id(column, chain.column, tenant_id, dialect)
    alias, parent = f"parent{depth}", chain.parent
    key = f"{alias}.{dialect.name_sql(chain.key.name)}"
    owned = tenant_condition(parent, f"{alias}.{dialect.name_sql(parent.column.name)}", tenant_id, dialect, depth + 1)
    if chain.column.family is not chain.key.family or chain.key.family not in _EXACT:
        column, key = _exact_pair(column, key, chain.column.family, chain.key.family, dialect)
    table = dialect.name_sql(parent.table.schema, parent.table.name)
    return f"{column} IN (SELECT {key} FROM {table} AS {alias} WHERE {owned})"


def _exact_pair(column: str, key: str, own: Family, parents: Family, dialect: Dialect) -> tuple[str, str]:
    families = {own, parents}
    if families == {Family.INTEGER, Family.NUMBER} or (dialect is Dialect.MYSQL and families == {Family.BYTES}):
        return column, key
    if dialect is Dialect.POSTGRESQL and own is not parents and families != {Family.TEXT, Family.EXACT_TEXT}:
        return _characters(column, dialect), _characters(key, dialect)  # the two types have no = between them
    return f"({column}, {_characters(column, dialect)})", f"{key}, {_characters(key, dialect)}"


def _holds_id(sql: str, column: TableColumn, tenant_id: str, dialect: Dialect) -> str:
    text = dialect.text_sql(tenant_id)
    is_number = is_plain_integer(tenant_id)
    exactly = f"{_characters(sql, dialect)} = {text}"
    match column.family:
        case Family.INTEGER | Family.NUMBER if is_number and (dialect is not Dialect.SQLITE or len(tenant_id) < 19):
            return f"{sql} = {tenant_id}"
        case Family.INTEGER | Family.NUMBER if dialect is not Dialect.SQLITE:  # SQLite's can hold text too
            return _NO_ROWS
        case Family.UUID:
            return f"{sql} = {text}" if _UUID.fullmatch(tenant_id) else _NO_ROWS
        case Family.BYTES if column.type == "binary(16)" and _UUID.fullmatch(tenant_id):
            return f"{sql} = x'{tenant_id.replace('-', '')}'"
        case Family.EXACT_TEXT | Family.BYTES:
            return f"{sql} = {text}"
        case Family.OTHER if dialect is Dialect.POSTGRESQL:  # an enum fails on a label that it lacks
            return exactly
        case _ if dialect is Dialect.SQLITE and is_number:  # a column with no type keeps 7 and '7' apart
            return f"{sql} IN ({text}, {tenant_id}) AND {exactly}"
    return f"{sql} = {text} AND {exactly}"


def _characters(sql: str, dialect: Dialect) -> str:
    match dialect:
        case Dialect.POSTGRESQL:
            return f'CAST({sql} AS text) COLLATE "C"'
        case Dialect.MYSQL:
            return f"CAST(CONVERT({sql} USING utf8mb4) AS BINARY)"
        case Dialect.SQLITE:
            return f"CAST({sql} AS TEXT) COLLATE BINARY"
