"""What can be told about an expression's value from the query's text: above all, the clock that a time is on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sqlglot import exp

from nightsheet.columns import Hint, Kind
from nightsheet.queries.catalog.model import Family, TableColumn
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.syntax import call_name
from nightsheet.sources.sqlite import declared_hint


class Clock(Enum):
    STORED = auto()  # no zone of its own, and in the source's
    UTC = auto()  # MySQL's TIMESTAMP, and whatever is counted from the epoch
    LOCAL = auto()  # the tenant's wall clock
    ZONED = auto()  # an instant that carries its zone
    DATE = auto()
    TEXT = auto()  # an SQLite column of text, which is STORED or DATE only where the query treats it as a time


AS_STORED = (Clock.STORED, Clock.UTC)


@dataclass(frozen=True, slots=True)
class Value:
    """`origin` is the id of a table's node and its column's name, if the value is that column unchanged."""

    clock: Clock | None = None
    hint: Hint = Hint()  # noqa: RUF009
    origin: tuple[int, str] | None = None
    is_neutral: bool = False


UNKNOWN = Value()
NEUTRAL = Value(is_neutral=True)  # NULL, or a 0 that stands in for it
DATE = Value(Clock.DATE, Hint(Kind.DATE))
LOCAL = Value(Clock.LOCAL, Hint(Kind.TIMESTAMP))
ZONED = Value(Clock.ZONED, Hint(Kind.TIMESTAMP))
NUMBER = Value(hint=Hint(Kind.FLOAT))

_CARRY_FIRST = frozenset({"any_value", "first_value", "last_value", "nth_value"})
_CARRY_ALL = frozenset({"min", "max", "coalesce", "ifnull", "nvl", "greatest", "least"})


def column_value(column: TableColumn, table_node: exp.Expr, dialect: Dialect, source_zone: str) -> Value:
    clock = {Family.TIMESTAMP: Clock.STORED, Family.DATE: Clock.DATE, Family.INSTANT: Clock.ZONED}.get(column.family)
    if clock is Clock.ZONED and dialect is Dialect.MYSQL:
        clock = Clock.STORED if source_zone == "UTC" else Clock.UTC
    if dialect is Dialect.SQLITE:
        hint = declared_hint(column.type)
        clock = Clock.TEXT if column.family is Family.TEXT else clock
    else:
        hint = NUMBER.hint if column.family in (Family.INTEGER, Family.NUMBER) else Hint()
    return Value(clock, hint, (id(table_node), column.name))


def carried(node: exp.Expr, dialect: Dialect) -> Sequence[exp.Expr]:
    """The operands, one of whose values `node` gives back unchanged."""
    name = call_name(node)
    if name in _CARRY_ALL or name == "nullif" or isinstance(node, exp.Distinct):
        return node.expressions
    if name in _CARRY_FIRST:
        return node.expressions[:1]
    if name in ("lag", "lead"):
        return node.expressions[::2]
    if name in ("if", "iif"):
        return node.expressions[1:]
    if isinstance(node, exp.Case):
        return [*node.args["ifs"], *filter(None, [node.args.get("default")])]
    if isinstance(node, exp.If):
        return [node.args["true"]]
    if isinstance(node, exp.Paren | exp.Window | exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
        return [node.this]
    if isinstance(node, exp.Cast) and dialect is Dialect.POSTGRESQL and node.to.is_type("timestamp"):
        return [node.this]
    return ()


def merged(values: Sequence[Value]) -> Value:
    """The value that is any one of several. Times on different clocks meet on the tenant's."""
    known = [value for value in values if not value.is_neutral]
    if not known:
        return NEUTRAL
    clocks, hints = {value.clock for value in known}, {value.hint for value in known}
    if len(clocks) > 1 and clocks & {*AS_STORED, Clock.LOCAL, Clock.ZONED}:
        return LOCAL
    if len(clocks) > 1 and Clock.DATE in clocks:
        return DATE
    return Value(Clock.TEXT if Clock.TEXT in clocks else known[0].clock, hints.pop() if len(hints) == 1 else Hint())


def summed(value: Value) -> Value:
    """A sum keeps a decimal's places, and can outgrow its digits."""
    return Value(hint=replace(value.hint, precision=None)) if value.hint.kind is Kind.DECIMAL else UNKNOWN
