"""Reads PostgreSQL's catalog."""

from collections.abc import Hashable, Iterable

from nightsheet.databases.catalog import (
    Catalog,
    CatalogColumn,
    CatalogReader,
    CatalogRequest,
    CatalogTable,
    Policy,
    Routine,
    TypeFamily,
    foreign_keys_from,
)

_FAMILIES = {
    **dict.fromkeys(("int2", "int4", "int8"), TypeFamily.INTEGER),
    **dict.fromkeys(("numeric", "float4", "float8"), TypeFamily.NUMBER),
    **dict.fromkeys(("text", "varchar"), TypeFamily.EXACT_TEXT),
    **dict.fromkeys(("bpchar", "citext", "name"), TypeFamily.TEXT),
    "uuid": TypeFamily.UUID,
    "date": TypeFamily.DATE,
    "timestamp": TypeFamily.TIMESTAMP,
    "timestamptz": TypeFamily.INSTANT,
}
_FIRST_USER_OID = 16384

# Each catalog row carries the transaction that last wrote it, so any migration of these objects changes the result.
# The words are in a subquery, or the planner would spend a third of the whole time on estimates for each of them.
_VERSION = f"""
select current_schemas(true)::text, array(
    select concat(oid, ':', xmin, relnamespace::regnamespace, row_security_active(oid),
        array(select xmin from pg_attribute where attrelid = c.oid),
        array(select xmin from pg_index where indrelid = c.oid),
        array(select xmin from pg_constraint where conrelid = c.oid),
        array(select xmin from pg_policy where polrelid = c.oid))
    from pg_class c where {{tables}}
    union all select concat(oid, ':', xmin) from pg_proc where oid >= {_FIRST_USER_OID} and proname = any(
        (select {{words}})::name[])
    union all select xmin::text from pg_operator where oid >= {_FIRST_USER_OID}
    union all select xmin::text from pg_cast where oid >= {_FIRST_USER_OID}
)::text
"""

_TABLES = """
select n.nspname, c.relname, c.relkind not in ('r', 'p'), pg_table_is_visible(c.oid),
    n.nspname = 'information_schema' or n.nspname ~ '^pg_',
    (select json_agg(json_build_array(attname, format_type(atttypid, atttypmod), (
        with recursive base as (
            select typname, typbasetype from pg_type where oid = atttypid
            union all select t.typname, t.typbasetype from pg_type t join base on t.oid = base.typbasetype)
        select typname from base where typbasetype = 0),
        exists(select from pg_collation where oid = attcollation and not collisdeterministic),
        not attnotnull) order by attnum)
        from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped),
    (select json_agg(array(
            select attname from pg_attribute where attrelid = c.oid and attnum = any(indkey[0:indnkeyatts - 1])))
        from pg_index where indrelid = c.oid and indisunique and indisvalid and indpred is null and indexprs is null
        -- An index does not reach the rows of tables that inherit from its own.
        and (c.relkind = 'p' or not c.relhassubclass)),
    array(select attname::text from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
        where conrelid = c.oid and contype = 'p' order by attnum),
    case when row_security_active(c.oid) then (
        select coalesce(json_agg(json_build_array(polpermissive, pg_get_expr(polqual, polrelid)) order by oid), '[]')
        from pg_policy where polrelid = c.oid and polcmd in ('r', '*') and polqual is not null
        and exists(select from unnest(polroles) r where case r when 0 then true else pg_has_role(r, 'usage') end)
    ) end,
    (select json_agg(json_build_array(conname, a.attname, pn.nspname, p.relname, pa.attname) order by conname, place)
        from pg_constraint cross join unnest(conkey, confkey) with ordinality pair (own, other, place)
        join pg_class p on p.oid = confrelid join pg_namespace pn on pn.oid = p.relnamespace
        join pg_attribute a on a.attrelid = conrelid and a.attnum = own
        join pg_attribute pa on pa.attrelid = confrelid and pa.attnum = other
        where conrelid = c.oid and contype = 'f')
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f', 'S') and {tables} order by 1, 2
"""

# An extension's immutable functions, such as citext's max() and =, compute from their arguments alone.
_ROUTINES = f"""
select distinct called_by::text, n.nspname, p.proname, n.nspname = any(current_schemas(true)),
    p.pronargs >= 1 and p.pronargs - p.pronargdefaults <= 1, is_indirect
from (
    select proname, oid, false from pg_proc where proname = any({{words}})
    union all select oprname, oprcode::oid, true from pg_operator where oid >= {_FIRST_USER_OID}
    union all select unnest(array[typname, split_part(format_type(t.oid, null), ' ', 1)::name]), castfunc, true
        from pg_cast c join pg_type t on t.oid = casttarget where c.oid >= {_FIRST_USER_OID}
) calls (called_by, oid, is_indirect)
join pg_proc p using (oid) join pg_namespace n on n.oid = p.pronamespace
where called_by = any({{words}}) and p.oid >= {_FIRST_USER_OID} and not exists(
    select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid
    and (deptype = 'i' or deptype = 'e' and (p.provolatile = 'i' or is_indirect)))
order by 1, 2, 3, 5, 6
"""

_PARTITIONS = """
select nspname, relname from pg_inherits
join pg_class c on c.oid = inhrelid join pg_namespace n on n.oid = relnamespace
"""


class PostgresCatalog(CatalogReader):
    def version(self, request: CatalogRequest) -> Hashable:
        [row] = self.snapshot.fetch(_VERSION.format(tables=self._condition(request), words=self._array(request.words)))
        return tuple(row)

    def read(self, request: CatalogRequest | None = None) -> Catalog:
        rows = self.snapshot.fetch(_TABLES.format(tables=self._condition(request) if request else "c.relkind <> 'S'"))
        tables = tuple(
            CatalogTable(
                schema,
                name,
                columns=tuple(_column(*column) for column in columns or ()),
                unique_keys=frozenset(map(frozenset, unique or ())),
                is_view=is_view,
                is_default=is_default,
                is_system=is_system,
                primary_key=tuple(primary_key),
                policies=None if policies is None else tuple(Policy(*policy) for policy in policies),
                foreign_keys=foreign_keys_from(keys or ()),
            )
            for schema, name, is_view, is_default, is_system, columns, unique, primary_key, policies, keys in rows
        )
        routines = self.snapshot.fetch(_ROUTINES.format(words=self._array(request.words))) if request else ()
        return Catalog(self.dialect, tables, tuple(Routine(*routine) for routine in routines))

    def partitions(self) -> set[tuple[str, str]]:
        return set(self.snapshot.fetch(_PARTITIONS))

    def _condition(self, request: CatalogRequest) -> str:
        """The condition on `pg_class c` that finds the requested tables."""
        names = self._array(request.tables | {name.lower() for name in request.tables})
        schemas = self._array(request.schemas | {name.lower() for name in request.schemas})
        return (
            f"c.relname = any({names}) and c.relnamespace = any(array("
            f"select oid from pg_namespace where nspname = any(current_schemas(true) || {schemas})))"
        )

    def _array(self, names: Iterable[str]) -> str:
        return f"array[{', '.join(map(self.dialect.quote_text, sorted(names)))}]::name[]"


def _column(name: str, declared: str, base_type: str, is_loosely_collated: bool, is_nullable: bool) -> CatalogColumn:
    family = TypeFamily.TEXT if is_loosely_collated else _FAMILIES.get(base_type, TypeFamily.OTHER)
    return CatalogColumn(name, declared, family, is_nullable=is_nullable)
