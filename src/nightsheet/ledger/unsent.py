"""Rows that a transaction has yet to send to PostgreSQL. They go in one statement, as one text for each table."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import JSON, Dialect, Table

Row = Mapping[str, Any]
_to_json = json.JSONEncoder(ensure_ascii=False, default=lambda moment: moment.isoformat()).encode


class Shape(NamedTuple):
    table: Table
    columns: tuple[str, ...]
    is_update: bool
    """Whether the rows change those with the same `id`. Otherwise they are inserted."""


@dataclass
class Unsent:
    rows: dict[Shape, list[Row]] = field(default_factory=dict)

    def has_room_for(self, shape: Shape) -> bool:
        """The parts of a statement run in no set order, so a table may be in only one of them."""
        return shape in self.rows or all(other.table is not shape.table for other in self.rows)

    def take(self, query: str, dialect: Dialect) -> tuple[str, tuple[object, ...]]:
        """A statement that writes the rows and then gives what `query` does, with its parameters."""
        parts: list[str] = []
        values: list[object] = []
        for shape, rows in self.rows.items():
            parts.append(f"part{len(parts)} as ({_statement(shape, len(values) + 1, dialect)})")
            # As texts, since PostgreSQL would otherwise decode them, and refuse a NUL that a JSON column can hold.
            nested = _json_columns(shape)
            values.append(_to_json([{**row, **{name: json.dumps(row[name]) for name in nested}} for row in rows]))
            if shape.is_update:
                values.append([row["id"] for row in rows])
        self.rows = {}
        return f"with {', '.join(parts)} {query}" if parts else query, tuple(values)


@cache
def _json_columns(shape: Shape) -> list[str]:
    return [name for name in shape.columns if isinstance(shape.table.c[name].type, JSON)]


@cache
def _statement(shape: Shape, parameter: int, dialect: Dialect) -> str:
    table, nested = shape.table, _json_columns(shape)
    types = {name: "text" if name in nested else table.c[name].type.compile(dialect) for name in shape.columns}
    fields = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
    given = f"json_to_recordset(${parameter}::json) given ({fields})"
    written = [name for name in shape.columns if not (shape.is_update and name == "id")]
    names = ", ".join(f'"{name}"' for name in written)
    values = ", ".join(f'given."{name}"{"::json" if name in nested else ""}' for name in written)
    if not shape.is_update:
        return f"insert into {table.name} ({names}) select {values} from {given}"
    # Without the list of ids, a plan that was made while the table was small would go on reading all of it.
    found = f"{table.name}.id = given.id and {table.name}.id = any(${parameter + 1}::bigint[])"
    return f"update {table.name} set ({names}) = row({values}) from {given} where {found}"
