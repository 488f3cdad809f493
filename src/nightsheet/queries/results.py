"""Keeps a query's result as its author wrote it: the names of its columns, and what is known of their values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from nightsheet.columns import Hint
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.edits import Edit, append
from nightsheet.queries.functions import LOCAL_FUNCTIONS
from nightsheet.queries.lineage import GAP, Lineage, branches_of, name_giver
from nightsheet.queries.statement import Statement
from nightsheet.queries.syntax import call_name, span_of
from nightsheet.queries.values import AS_STORED

LOCAL = Hint(local=True)


def alias_edits(statement: Statement, edits: Sequence[Edit]) -> Iterator[Edit]:
    """Name each column as the database would have, where an edit would change that name."""
    dialect = statement.dialect
    edited = {edit.span for edit in edits}
    outermost = branches_of(statement.tree)[0]
    for select in statement.tree.find_all(exp.Select):
        for projection in select.expressions:
            span = projection.meta.get("written") or span_of(projection)
            if (
                isinstance(projection, exp.Alias | exp.Star)
                or span is None
                or (isinstance(projection, exp.Column) and span not in edited)
            ):
                continue
            if not any(span[0] <= start and end <= span[1] for start, end in edited):
                continue
            giver = name_giver(projection, dialect)
            if isinstance(giver, exp.Column) and (token := statement.token_of(giver.this)):
                name = token.name(dialect)
            elif dialect is Dialect.POSTGRESQL:
                name = call_name(giver)
                if not name or (name not in LOCAL_FUNCTIONS and giver is projection and span not in edited):
                    continue
            else:
                name = statement.sql[slice(*span)]
                if dialect is Dialect.MYSQL:
                    name = name[: 255 if select is outermost else 64].rstrip()
            yield append(span, f" AS {dialect.name_sql(name)}")


def result_hints(statement: Statement, lineage: Lineage) -> tuple[Hint | None, ...]:
    """A hint for each column. None stands for the columns of table functions, however many they are."""
    hints: list[Hint | None] = []
    for output in lineage.outputs(statement.tree):
        is_stored = output.value.clock in AS_STORED
        if output is GAP and None in hints:
            if any(hint and not hint.local for hint in hints[hints.index(None) :]):
                raise statement.refusal(statement.tree, "cannot tell which columns * stands for; list them")
            del hints[hints.index(None) :]
        hints.append(None if output is GAP else replace(output.value.hint, local=not is_stored))
    return tuple(hints)
