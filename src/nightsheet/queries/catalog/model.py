"""The facts about a database that confining a query rests on. Equal facts compare equal, so they can key a cache."""

from dataclasses import dataclass
from enum import Enum, auto

from nightsheet.queries.dialects import Dialect


class Family(Enum):
    """What a column's type means for matching a tenant and for time."""

    INTEGER = auto()
    NUMBER = auto()
    UUID = auto()
    BYTES = auto()
    EXACT_TEXT = auto()  # equal only when every character is
    TEXT = auto()  # equality may ignore case, accents or trailing spaces
    DATE = auto()
    TIMESTAMP = auto()  # with no zone
    INSTANT = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class TableColumn:
    name: str
    type: str
    family: Family
    hidden: bool = False  # left out of SELECT *


@dataclass(frozen=True, slots=True)
class Policy:
    """A PostgreSQL row-level security policy that governs what the connected role reads."""

    permissive: bool
    condition: str


@dataclass(frozen=True, slots=True)
class Table:
    """`unique` names each column that is unique by itself over all the rows that a query of the table returns.

    `is_view` holds for anything that computes its rows: also materialized views, foreign and virtual tables.
    `is_default` says that the bare name means this table. `policies` is None where row-level security is not in force.
    """

    schema: str
    name: str
    columns: tuple[TableColumn, ...]
    unique: frozenset[str]
    is_view: bool
    is_default: bool
    is_system: bool = False
    primary_key: tuple[str, ...] = ()
    policies: tuple[Policy, ...] | None = None

    @property
    def label(self) -> str:
        return self.name if self.is_default else f"{self.schema}.{self.name}"

    def column(self, name: str) -> TableColumn | None:
        """The column of that name, or else the only one that differs from it in case."""
        alike = [column for column in self.columns if column.name.lower() == name.lower()]
        return next((column for column in alike if column.name == name or len(alike) == 1), None)


@dataclass(frozen=True, slots=True)
class Routine:
    """A user-defined function. `called_by` is its name, or the operator or cast type that calls it."""

    called_by: str
    schema: str
    name: str
    is_default: bool
    takes_one_argument: bool = False
    is_indirect: bool = False


@dataclass(frozen=True, slots=True)
class Catalog:
    dialect: Dialect
    tables: tuple[Table, ...]
    routines: tuple[Routine, ...] = ()

    def table(self, schema: str | None, name: str) -> Table | None:
        """The table that a query means by a name."""
        fold = self.dialect.fold
        alike = [
            table
            for table in self.tables
            if fold(table.name) == fold(name) and (table.is_default if schema is None else self.is_in(table, schema))
        ]
        return next((table for table in alike if table.name == name or len(alike) == 1), None)

    def is_in(self, table: Table, schema: str) -> bool:
        return table.schema == (schema.lower() if self.dialect is Dialect.SQLITE else schema)

    def listed(self, written: str) -> Table | None:
        """The table that the settings mean by `name` or `schema.name`."""
        return self.table(*split_name(written)) or self.table(*split_name(written.lower()))


@dataclass(frozen=True, slots=True)
class Wanted:
    """What to look up: tables of these names in the default schemas and in `schemas`, and what `words` may call."""

    tables: frozenset[str]
    schemas: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()


def split_name(written: str) -> tuple[str | None, str]:
    """The schema and the name of a table as the settings write it."""
    schema, _, name = written.strip().replace('"', "").replace("`", "").rpartition(".")
    return schema or None, name
