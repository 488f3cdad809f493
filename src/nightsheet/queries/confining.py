"""The edits that make each table in a query stand for the tenant's rows of it."""

import re
from collections.abc import Iterator, Mapping

from sqlglot import exp

from nightsheet.queries.catalog.model import Table
from nightsheet.queries.dialects import Dialect
from nightsheet.queries.edits import Edit, Inputs, append, replace
from nightsheet.queries.isolation import Chain
from nightsheet.queries.lineage import Lineage
from nightsheet.queries.matching import tenant_condition
from nightsheet.queries.references import Reference
from nightsheet.queries.statement import Statement

# A subquery with a limit is evaluated by itself, before any condition from outside it.
_FENCES = {
    Dialect.POSTGRESQL: " OFFSET 0",
    Dialect.MYSQL: " LIMIT 18446744073709551615",
    Dialect.SQLITE: " LIMIT -1 OFFSET 0",
}
_ROW_IDS = frozenset({"rowid", "_rowid_", "oid"})
_UNGROUPABLE = re.compile(r"(json|xml|point|line|lseg|box|path|polygon|circle)(\[\])?")


def naming_edits(statement: Statement, tables: Mapping[int, Table]) -> Iterator[Edit]:
    """Give each table its schema and each WITH query a name of its own, so the server cannot take one for the other."""
    dialect = statement.dialect
    names = {}
    for number, cte in enumerate(statement.tree.find_all(exp.CTE), 1):
        token = statement.token_of(cte.args["alias"].this)
        if token is None:
            raise statement.refusal(cte, "cannot read the name of a WITH query; write it as a plain word")
        names[id(cte)] = dialect.name_sql(f"with{number}_{token.name(dialect)[:40]}")
        yield replace((token.start, token.end), names[id(cte)])
    for reference in statement.references:
        if reference.cte:
            alias = "" if reference.alias else f" AS {dialect.name_sql(reference.name)}"
            yield replace(reference.name_span, names[id(reference.cte)] + alias)
        elif table := tables.get(id(reference.node)):
            yield replace(reference.name_span, dialect.name_sql(table.schema, table.name))


def filter_edits(
    statement: Statement, lineage: Lineage, chains: Mapping[int, Chain], is_fenced: bool
) -> Iterator[Edit]:
    """Filter each table that has a chain. A fence keeps other tenants' rows from every expression of the author's."""
    dialect = statement.dialect
    wrapped = set()
    for number, reference in enumerate(statement.references, 1):
        if (chain := chains.get(id(reference.node))) is None:
            continue
        alias = dialect.name_sql(reference.alias.name(dialect) if reference.alias else chain.table.name)
        if dialect is Dialect.POSTGRESQL and not is_fenced:
            # Joined to one row of no columns, it stays a table, on whose primary key GROUP BY can rely.
            yield _filter(reference, chain, dialect, alias, "(", f" JOIN (SELECT) AS tenant_filter{number} ON ", ")")
            continue
        columns = ", ".join(["*", *_hidden_columns(statement, lineage, chain.table)])
        fence = _FENCES[dialect] if is_fenced else ""
        yield _filter(reference, chain, dialect, alias, f"(SELECT {columns} FROM ", " WHERE ", f"{fence}) AS {alias}")
        wrapped.add(dialect.fold(chain.table.name))
        if dialect is Dialect.POSTGRESQL:
            yield from _grouping_edits(statement, lineage, reference, chain.table, alias)
    for column in statement.tree.find_all(exp.Column):
        if (schema := column.args.get("db")) and statement.name_of(table := column.args["table"]) in wrapped:
            yield replace((schema.meta["start"], table.meta["start"]), "")  # a subquery is in no schema


def _filter(
    reference: Reference, chain: Chain, dialect: Dialect, alias: str, head: str, middle: str, tail: str
) -> Edit:
    column = f"{alias}.{dialect.name_sql(_column_names(reference, chain.table)[chain.column.name])}"

    def make(text: str, inputs: Inputs) -> str:
        return head + text + middle + tenant_condition(chain, column, inputs.tenant.id, dialect) + tail

    return Edit(reference.span, make)


def _column_names(reference: Reference, table: Table) -> dict[str, str]:
    """What the query calls each column, since an alias such as `o (a, b)` renames the first ones."""
    names = [column.name for column in table.columns]
    return dict(zip(names, [*reference.column_aliases, *names[len(reference.column_aliases) :]], strict=False))


def _hidden_columns(statement: Statement, lineage: Lineage, table: Table) -> list[str]:
    """The columns that the query names and `*` leaves out."""
    hidden = {column.name.lower() for column in table.columns if column.hidden}
    if statement.dialect is Dialect.SQLITE and not table.is_view:
        hidden |= _ROW_IDS - {column.name.lower() for column in table.columns}
    if not hidden:
        return []
    named = {column.name.lower(): column for column in statement.tree.find_all(exp.Column) if not lineage.find(column)}
    wanted = sorted(hidden & named.keys())
    if wanted and any(select.is_star for select in statement.tree.find_all(exp.Select)):
        raise statement.refusal(named[wanted[0]], f"{wanted[0]} cannot be used together with *; list the columns")
    return [f"{name} AS {name}" for name in map(statement.dialect.name_sql, wanted)]


def _grouping_edits(
    statement: Statement, lineage: Lineage, reference: Reference, table: Table, alias: str
) -> Iterator[Edit]:
    """A subquery has no primary key, so where the query groups by that, group by the columns that follow from it."""
    select = reference.node.find_ancestor(exp.Select)
    if select is None or not table.primary_key or not (group := select.args.get("group")):
        return
    grouped = {lineage.grouped_value(select, item).origin for item in group.expressions}
    if all((id(reference.node), name) in grouped for name in table.primary_key):
        names = _column_names(reference, table)
        others = [names[column.name] for column in table.columns if not _UNGROUPABLE.fullmatch(column.type)]
        plain = next(item for item in group.expressions if lineage.grouped_value(select, item).origin)
        yield append(statement.span(plain), "".join(f", {alias}.{statement.dialect.name_sql(n)}" for n in others))
