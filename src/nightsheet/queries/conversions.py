"""Reads the zone conversions that an author writes out: AT TIME ZONE, timezone() and CONVERT_TZ."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from nightsheet.queries.statement import Statement
from nightsheet.queries.syntax import call_name
from nightsheet.queries.values import Clock, Value

_UTC_NAMES = frozenset({"utc", "etc/utc", "gmt", "etc/gmt", "z", "zulu", "+0", "+00", "+0:00", "+00:00"})


class Conversion(NamedTuple):
    time: exp.Expr
    zone: exp.Expr


def conversion_of(node: exp.Expr | None) -> Conversion | None:
    if isinstance(node, exp.AtTimeZone):
        return Conversion(node.this, node.args["zone"])
    match call_name(node), node.expressions if node else ():
        case ("timezone", [zone, time]) | ("convert_tz", [time, _, zone]):
            return Conversion(time, zone)
    return None


def is_converted_by_author(node: exp.Expr, statement: Statement) -> bool:
    """Whether the query itself says which zone a stored time is in, so that it must arrive there unmoved."""
    while (parent := node.parent) and not isinstance(parent, exp.Query | exp.Predicate):
        if conversion := conversion_of(parent):
            return node is conversion.time and _takes_as_stored(parent, conversion, statement)
        if isinstance(parent, exp.Cast) and not parent.to.is_type("timestamp", "datetime"):
            break
        node = parent
    return False


def gives_stored_time(
    node: exp.Expr, statement: Statement, source_zone: str, value_of: Callable[[exp.Expr], Value]
) -> bool:
    """Whether an instant is converted to the source's zone to meet stored times, as `now() at time zone 'utc'` is."""
    conversion = conversion_of(node)
    if conversion is None or not _is_zone(conversion.zone, statement, source_zone):
        return False
    user = _user_of(node)
    is_compared = isinstance(user, exp.Predicate | exp.Sub)
    if call_name(node) == "convert_tz":
        return is_compared
    time = conversion.time.unnest()
    is_now = isinstance(time, exp.CurrentTimestamp) or call_name(time) == "now"
    if not (is_now or value_of(time).clock is Clock.ZONED):
        return False
    return is_compared if time.find(exp.Column) else not isinstance(user, exp.Alias | exp.Select)


def _takes_as_stored(node: exp.Expr, conversion: Conversion, statement: Statement) -> bool:
    """A time that is said to be in the tenant's zone is put on the tenant's clock first."""
    said = node.expressions[1] if call_name(node) == "convert_tz" else conversion.zone
    token = statement.token_of(said.unnest())
    return token is None or token.parameter != "tenant_timezone"


def _is_zone(node: exp.Expr, statement: Statement, zone: str) -> bool:
    token = statement.token_of(node.unnest())
    written = token.text[1:-1].lower() if token and token.kind == "text" else None
    return written == zone.lower() or {written, zone.lower()} <= _UTC_NAMES


def _user_of(node: exp.Expr) -> exp.Expr | None:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    return node.parent
