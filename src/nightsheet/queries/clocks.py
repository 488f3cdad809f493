"""Decides which clock each time in a query has to be on.

A stored time is left as it is while it is only passed on, sorted or compared, which keeps its index in use: what it is
compared with moves to its clock, and the result moves it at the end. Anything that computes from it, such as its date,
gets it on the tenant's clock. So each time is moved once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from nightsheet.queries.conversions import is_converted_by_author
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.functions import LOCAL_FUNCTIONS
from nightsheet.queries.lineage import GAP, Lineage
from nightsheet.queries.rules import Rules
from nightsheet.queries.statement import Statement
from nightsheet.queries.syntax import call_name
from nightsheet.queries.values import AS_STORED, Clock, carried

SQLITE_TIME_CALLS = frozenset({"date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff"})
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ)
_INSTANTS = (*AS_STORED, Clock.ZONED, Clock.TEXT)
_ARRANGING = (exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets)
_READERS_OF_QUERIES = (exp.CTE, exp.From, exp.Join, exp.Lateral, exp.Exists)


def compared(node: exp.Expr | None) -> Sequence[exp.Expr]:
    """The operands of a comparison."""
    if isinstance(node, _COMPARISONS):
        return node.this, node.expression
    if isinstance(node, exp.Between):
        return node.this, node.args["low"], node.args["high"]
    if isinstance(node, exp.In) and node.expressions:
        return node.this, *node.expressions
    return ()


def is_date_literal(node: exp.Expr) -> bool:
    """Whether a node is a text that starts with a date. The tree has a time's colons blanked."""
    return node.is_string and re.match(r"\d{4}-\d\d-\d\d", node.name) is not None


@dataclass(frozen=True, slots=True)
class Clocks:
    statement: Statement
    lineage: Lineage
    rules: Rules
    _meetings: dict[int, Clock | None] = field(default_factory=dict)

    def of(self, node: exp.Expr) -> Clock | None:
        return self.lineage.value(node).clock

    def needed(self, node: exp.Expr) -> Clock | None:
        """The clock that an expression must be moved to where it stands, if any."""
        if node.parent and id(node.parent) not in self._meetings and (operands := compared(node.parent)):
            self._meetings[id(node.parent)] = self._meeting_clock(operands)
        if id(node.parent) in self._meetings:
            clock = self._meetings[id(node.parent)]
            moves_all = clock is not Clock.LOCAL or self.statement.dialect is Dialect.SQLITE
            return clock if (moves_all and not isinstance(node, exp.Null)) or self.of(node) in AS_STORED else None
        if self._counts_seconds(node):
            return Clock.UTC
        if self.of(node) is Clock.TEXT:
            return Clock.LOCAL if self._is_read_as_time(node) else None
        return Clock.LOCAL if self.of(node) in AS_STORED and not self._passes_unchanged(node) else None

    def _meeting_clock(self, operands: Sequence[exp.Expr]) -> Clock | None:
        """The clock on which the operands of a comparison meet, if any of them has to move."""
        operands = [operand for operand in operands if not isinstance(operand, exp.Null)]
        clocks = {self.of(operand) for operand in operands}
        if len(clocks) == 1 and not self._is_spelled_freely(operands):
            return None
        stored = clocks & set(AS_STORED)
        if many := next((operand for operand in operands if isinstance(operand, exp.Any | exp.All)), None):
            is_kept = isinstance(many.this, exp.Query) and self._passes_to_test(many.this)
            return Clock.LOCAL if stored and not is_kept else None
        if self.statement.dialect is Dialect.SQLITE:
            if any(self.lineage.value(operand).is_number for operand in operands):
                return None
            if stored or (Clock.TEXT in clocks and clocks & {Clock.ZONED, Clock.LOCAL, Clock.DATE}):
                return Clock.STORED
            return Clock.LOCAL if Clock.ZONED in clocks or self._is_spelled_freely(operands) else None
        return Clock.LOCAL if len(stored) > 1 else next(iter(stored), None)

    def _is_spelled_freely(self, operands: Sequence[exp.Expr]) -> bool:
        """Whether an SQLite DATE column, which may also hold 00:00:00, is compared with a date."""
        values = [self.lineage.value(operand) for operand in operands]
        is_dates = self.statement.dialect is Dialect.SQLITE and all(
            self.of(each) in (Clock.DATE, Clock.LOCAL) or is_date_literal(each) for each in operands
        )
        are_columns = all(value.origin and value.is_as_spelled for value in values)
        return is_dates and any(value.is_as_spelled for value in values) and not are_columns

    def _counts_seconds(self, node: exp.Expr) -> bool:
        """Whether a time is used for the seconds since the epoch or since another, which no clock change alters."""
        parent, dialect = node.parent, self.statement.dialect
        name = call_name(parent)
        if parent is None:
            return False
        if dialect is Dialect.MYSQL:
            pair = parent.expressions[-2:] if name in ("timestampdiff", "timediff") else ()
            is_short = name == "timediff" or (
                pair and parent.expressions[0].name.lower() in ("second", "minute", "hour")
            )
            return name == "unix_timestamp" or bool(is_short and self._are_instants(pair, node))
        if dialect is Dialect.SQLITE:
            if name == "julianday" and isinstance(difference := parent.parent, exp.Sub):
                sides = [side for side in difference.iter_expressions() if call_name(side) == name]
                return self._are_instants([argument for side in sides for argument in side.expressions], node)
            is_epoch = name == "unixepoch" or (name == "strftime" and parent.expressions[0].name == "%s")
            return is_epoch and len(parent.expressions) == 1 + (name == "strftime") and node is parent.expressions[-1]
        if self.of(node) is not Clock.STORED:
            return False
        part = (
            parent.this if isinstance(parent, exp.Extract) else parent.expressions[0] if name == "date_part" else None
        )
        return (
            (part is not None and part.name.lower() == "epoch")
            or (isinstance(parent, exp.Cast) and parent.to.is_type("timestamptz"))
            or (isinstance(parent, exp.Sub) and self._are_instants([parent.this, parent.expression], node))
        )

    def _are_instants(self, pair: Sequence[exp.Expr], node: exp.Expr) -> bool:
        return (
            len(pair) == 2 and any(each is node for each in pair) and all(self.of(each) in _INSTANTS for each in pair)
        )

    def _is_read_as_time(self, node: exp.Expr) -> bool:
        parent = node.parent
        if call_name(parent) in (*SQLITE_TIME_CALLS, *LOCAL_FUNCTIONS):
            return not _counts_from_1970(node)
        is_carried = parent is not None and any(node is each for each in carried(parent, self.statement.dialect))
        return parent is not None and is_carried and self.of(parent) is Clock.LOCAL

    def _passes_unchanged(self, node: exp.Expr) -> bool:
        parent = node.parent
        if parent is None or _counts_from_1970(node) or is_converted_by_author(node, self.statement):
            return True
        if any(node is operand for operand in carried(parent, self.statement.dialect)):
            return self.of(parent) is self.of(node)
        if isinstance(parent, exp.Alias):
            node, parent = parent, parent.parent
        if isinstance(parent, exp.Select) and node.arg_key == "expressions":
            return self.output_clock(node) is self.of(node.unalias())
        if isinstance(parent, exp.In):
            return (query := parent.args.get("query")) is not None and self._passes_to_test(query)
        if isinstance(parent, exp.Tuple):
            return isinstance(parent.parent, (*_ARRANGING, exp.Distinct))
        if isinstance(parent, exp.Ordered) and (order := parent.parent):
            # percentile_disc gives back what it sorts by, and array_agg(DISTINCT x ORDER BY x) needs one x.
            return not (isinstance(order.parent, exp.WithinGroup) or isinstance(order.this, exp.Distinct))
        name = call_name(parent.parent if isinstance(parent, exp.Distinct) else parent)
        return (
            isinstance(parent, (*_ARRANGING, exp.Is, exp.Window))
            or name in ("count", "grouping", "typeof", "pg_typeof")
            or name in self.rules.safe_functions
        )

    def output_clock(self, projection: exp.Expr, offset: int = 0) -> Clock | None:
        """The clock on which whatever reads a select list expects one of its columns."""
        select = projection.parent
        assert select is not None
        query = _whole_query(select)
        if not self._is_read_as_stored(query):
            return Clock.LOCAL
        if not isinstance(query.unnest(), exp.SetOperation):
            return self.lineage.projected(projection)[offset].value.clock
        position = offset + sum(len(self.lineage.projected(each)) for each in select.expressions[: projection.index])
        outputs = self.lineage.outputs(query)
        return outputs[position].value.clock if position < len(outputs) and outputs[position] is not GAP else None

    def _is_read_as_stored(self, query: exp.Expr) -> bool:
        """Whether what reads a query can follow its columns, as ARRAY(...) and a comparison of rows cannot."""
        if query.parent is None or query.alias or isinstance(query.parent, _READERS_OF_QUERIES):
            return True
        if isinstance(query.parent, exp.Any | exp.All) or query.arg_key == "query":
            return self._passes_to_test(query)
        return isinstance(query, exp.Subquery) and len(self.lineage.outputs(query)) == 1

    def _passes_to_test(self, query: exp.Expr) -> bool:
        """Whether the subquery of IN, ANY or ALL is on the same clock as what is tested against it."""
        test = query.parent.parent if isinstance(query.parent, exp.Any | exp.All) else query.parent
        outputs = self.lineage.outputs(query)
        return test is not None and len(outputs) == 1 and outputs[0].value.clock is self.of(test.this)


def _whole_query(query: exp.Expr) -> exp.Expr:
    """A SELECT with the brackets and the set operations around it."""
    while isinstance(query.parent, exp.SetOperation | exp.Subquery) and query.arg_key in ("this", "expression"):
        if query.alias:  # the first entry of a join in brackets
            break
        query = query.parent
    return query


def _counts_from_1970(node: exp.Expr) -> bool:
    """Whether the query says that a value is a count of seconds, as in SQLite's date(x, 'unixepoch')."""
    arguments = node.parent.expressions if node.parent and call_name(node.parent) in SQLITE_TIME_CALLS else ()
    return any(each.is_string and each.name.lower() == "unixepoch" for each in arguments)
