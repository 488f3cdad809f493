"""Which column names the tenant, and which table lists the tenants."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nightsheet.errors import NightsheetError, did_you_mean
from nightsheet.proposal.database import Database, Link, words_of
from nightsheet.queries.catalog.model import Table, TableColumn

Ask = Callable[[str, Sequence[str]], int | None]
"""Puts a question with its choices, and gives the position of the answer, or None if nobody answers."""

# The shape of a schema cannot tell a tenant from a country, to which even more tables lead. Only names can.
_TENANT_WORDS = {
    *("tenant", "organization", "organisation", "org", "account", "company", "workspace", "team", "client"),
    *("store", "shop", "site", "merchant", "business", "firm", "school", "clinic", "agency"),
}
_MOST_CHOICES = 8


@dataclass(frozen=True)
class Tenancy:
    """`holders` have the tenant in `column`. `namesakes` have a column of that name that means something else."""

    column: str
    table: Table | None
    key: TableColumn | None
    holders: Sequence[Table]
    namesakes: Sequence[Table]

    @property
    def held(self) -> dict[Table, TableColumn]:
        """Each holder's own column."""
        return {table: column for table in self.holders if (column := table.column(self.column))}


def find_tenancy(database: Database, column: str | None, ask: Ask) -> Tenancy:
    if not database.tables:
        raise NightsheetError("the database has no tables that this account can see; check its name in --source")
    names = Counter(column.name for table in database.tables for column in table.columns)
    if column is not None:
        if not any(table.column(column) for table in database.tables):
            raise NightsheetError(f'--tenant-column: no table has a column "{column}"{did_you_mean(column, names)}')
        return _tenancy(database, column)
    linking = {link.column.name for link in database.links}
    likely = [
        _tenancy(database, name)
        for name, count in names.items()
        if _noun(name) == "tenant"
        or (_noun(name) in _TENANT_WORDS and (name in linking or (count > 1 and name.lower().endswith("id"))))
    ]
    if found := _clear_choice(likely):
        return found
    others = [_tenancy(database, name) for name, _ in names.most_common() if name in linking][:_MOST_CHOICES]
    choices = sorted(likely, key=lambda each: -len(each.holders)) or others
    labels = [f"{each.column} (in {', '.join(table.label for table in each.holders[:4])})" for each in choices]
    if choices and (answer := ask("Which column tells one tenant's rows from another's?", labels)) is not None:
        return choices[answer]
    offer = f", such as {' or '.join(each.column for each in choices)}" if choices else ""
    raise NightsheetError(
        f"cannot tell which column names the tenant; add --tenant-column with its name{offer}. "
        "With a schema or a database for each tenant, run `nightsheet init` with no --source, and set `isolation`"
    )


def _noun(column: str) -> str:
    *words, last = words_of(column) or [""]
    return "".join([*words, "id" if last in ("uuid", "key") else last]).removesuffix("id")


def _clear_choice(likely: Sequence[Tenancy]) -> Tenancy | None:
    """The one called tenant, or else the commonest, if each other one belongs to it or is far rarer."""
    if not likely:
        return None
    named = [each for each in likely if _noun(each.column) == "tenant"]
    first, *rest = sorted(named or likely, key=lambda each: -len(each.holders))
    is_clear = all(
        first.table not in other.holders
        and (other.table in first.holders or len(first.holders) > 2 * len(other.holders))
        for other in rest
    )
    return first if is_clear else None


def _tenancy(database: Database, column: str) -> Tenancy:
    links = [link for link in database.links if link.column == link.table.column(column)]
    having = [table for table in database.tables if table.column(column)]
    if not links:
        return Tenancy(column, None, None, having, ())
    (table, key), _ = Counter((link.parent, link.key) for link in links).most_common(1)[0]

    def means_another(link: Link) -> bool:
        return link.is_declared and (link.parent, link.key) != (table, key) and link.key != link.parent.column(column)

    namesakes = [link.table for link in links if means_another(link) and link.table != table]
    return Tenancy(column, table, key, [each for each in having if each != table and each not in namesakes], namesakes)
