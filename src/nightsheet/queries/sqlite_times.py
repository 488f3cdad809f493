"""SQLite has no type for times and knows no zones. It keeps text, in several spellings."""

import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from sqlglot import exp

from nightsheet.errors import NightsheetError
from nightsheet.queries.catalog.model import Table
from nightsheet.queries.clocks import Clocks, compared, is_date_literal
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.edits import Edit, Inputs
from nightsheet.queries.syntax import span_of
from nightsheet.queries.values import Clock
from nightsheet.sources.snapshot import Snapshot

BY_TIME = "by_time"

_TIMES = (Clock.ZONED, Clock.DATE, Clock.LOCAL)
_SAMPLED_ROWS = 20


def sqlite_moved(sql: str, old: str, new: str, zone_of_dates: str | None = None) -> str:
    """A time in any of its spellings, as YYYY-MM-DD HH:MM:SS in the new zone, which compares rightly as text."""
    zones = ", ".join(map(Dialect.SQLITE.text_sql, (old, new, zone_of_dates or old)))
    return f"in_zone({sql}, {zones})"


def sqlite_respelled(sql: str, zone: str, zone_of_dates: str | None = None) -> str:
    """As `sqlite_moved` within one zone. The two usual spellings are spared a call into Python."""
    usual = f"WHEN {sql} LIKE '____-__-__ __:__:__' THEN {sql}"
    if zone_of_dates in (None, zone):
        usual += f" WHEN {sql} LIKE '____-__-__' THEN {sql} || ' 00:00:00'"
    return f"CASE {usual} ELSE {sqlite_moved(sql, zone, zone, zone_of_dates)} END"


def add_sqlite_functions(connection: sqlite3.Connection, source_zone: str) -> None:
    def by_time(left: str, right: str) -> int:
        if not (len(left) == len(right) <= len("YYYY-MM-DD HH:MM:SS") and left[10:11] == right[10:11]):
            left, right = respelled(left), respelled(right)
        return (left > right) - (left < right)

    @lru_cache(maxsize=64)
    def respelled(text: str) -> str:
        return str(_in_zone(text, source_zone, source_zone, source_zone))

    connection.create_function("in_zone", 4, _in_zone, deterministic=True)
    connection.create_collation(BY_TIME, by_time)


def _in_zone(value: str | float | bytes | None, old: str, new: str, zone_of_dates: str) -> str | float | bytes | None:
    if not isinstance(value, str) or value[4:5] != "-":
        return value
    try:
        moment = datetime.fromisoformat(value)
        if moment.tzinfo is None:
            zone = zone_of_dates if len(value) == len("YYYY-MM-DD") else old
            if zone == new:
                return moment.isoformat(" ")
            moment = moment.replace(tzinfo=ZoneInfo(zone))
        return moment.astimezone(ZoneInfo(new)).isoformat(" ")[: 26 if moment.microsecond else 19]
    except (ValueError, OverflowError):
        return value


def index_range(clocks: Clocks, comparison: exp.Expr) -> Iterator[Edit]:
    """SQLite cannot use an index on a column that is respelled, so bound the bare text too, by whole days."""
    if isinstance(comparison.parent, exp.Not) or comparison.args.get("negate"):
        return
    column, *others = compared(comparison)
    has_lower = isinstance(comparison, exp.GT | exp.GTE | exp.EQ | exp.Between)
    has_upper = isinstance(comparison, exp.LT | exp.LTE | exp.EQ | exp.Between)
    first, last = span_of(column), span_of(others[-1])
    if len(others) == 1 and not isinstance(column, exp.Column) and not isinstance(comparison, exp.In):
        column, others, has_lower, has_upper = others[0], [column], has_upper, has_lower
    if not (isinstance(column, exp.Column) and clocks.of(column) and clocks.needed(column)):
        return
    if not (first and last and (has_lower or has_upper)) or any(other.find(exp.Select) for other in others):
        return
    statement = clocks.statement
    bare = statement.text[slice(*statement.span(column))]
    lower, upper = statement.span(others[0]), statement.span(others[-1])
    # A text may carry its own offset, and a plain date is on the tenant's clock.
    hours = 14 if clocks.rules.zone == "UTC" else 26

    def make(text: str, inputs: Inputs) -> str:
        bounds = [f"{bare} >= ifnull(date({inputs.text(lower)}, '-{hours} hours'), '')"] if has_lower else []
        bounds += [f"{bare} < ifnull(date({inputs.text(upper)}, '+{hours + 24} hours'), 'z')"] if has_upper else []
        return f"({' AND '.join(bounds)} AND {text})"

    if all(clocks.of(other) in _TIMES or is_date_literal(other) for other in others):
        yield Edit((first[0], last[1]), make)


def compared_as_text(clocks: Clocks, tables: Mapping[int, Table]) -> Iterator[tuple[str, str]]:
    """The table and name of each column that is compared with a time."""
    for column in clocks.statement.tree.find_all(exp.Column):
        origin = clocks.lineage.value(column).origin
        if origin and compared(column.parent) and clocks.needed(column) and not tables[origin[0]].is_view:
            yield tables[origin[0]].name, origin[1]


def require_text_times(snapshot: Snapshot, table: str, column: str) -> None:
    """Any number is less than any text, so a column of numbers would fall in no period, without a word."""
    sample = (
        f"select {Dialect.SQLITE.name_sql(column)} as x from {Dialect.SQLITE.name_sql(table)} limit {_SAMPLED_ROWS}"
    )
    if snapshot.fetch(f"select min(typeof(x) in ('integer', 'real')) from ({sample}) where x is not null") == [(1,)]:
        raise NightsheetError(
            f"{table}.{column} holds numbers, not dates as text; if they count seconds since 1970, compare it with "
            f"unixepoch(:start) and read it as datetime({column}, 'unixepoch')"
        )
