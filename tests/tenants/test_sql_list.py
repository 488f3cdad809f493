from uuid import UUID

import psycopg
import pytest

from nightsheet.errors import TransientError, UnavailableError
from nightsheet.tenants.tenant import Tenant


def test_tenants_come_from_the_applications_own_table(load, postgres):
    def query(sql):
        with psycopg.connect(postgres.url()) as connection:
            cursor = connection.execute(sql)
            return [column.name for column in cursor.description], cursor.fetchall()

    sql = f"""select '{UUID(int=7)}'::uuid as id, null as name, array['a@example.com', 'b@example.com'] as emails,
              false as active, 1.50 as "Fee rate" """
    key = str(UUID(int=7))
    assert list(load(sql, "list.sql", query).tenants.values()) == [
        Tenant(key, key, emails=("a@example.com", "b@example.com"), active=False, extra={"fee_rate": "1.50"})
    ]


@pytest.mark.parametrize("ids", [["Val2 ", "Val2", " Val2", "1E+5", "id", "# 1", '="7"', "Total"], ["a ", "b "]])
def test_an_id_from_a_database_is_exact(load, ids):
    registry = load("select", "list.sql", lambda sql: (["id", "name"], [(key, None) for key in ids]))
    assert (list(registry.tenants), registry.remarks) == (ids, {})


def test_the_padding_of_a_char_column_puts_an_id_in_doubt(load):
    registry = load("select", "list.sql", lambda sql: (["id"], [("ab  ",), ("abcd",)]))
    assert [tenant.doubt for tenant in registry.tenants.values()] == ["tenants/list.sql, row 1", None]


def test_numbers_are_ids_unless_they_have_lost_digits(load):
    registry = load("select", "list.sql", lambda sql: (["id"], [(2**62,), (7.0,), (1e17,)]))
    assert list(registry.tenants) == [str(2**62), "7"]
    assert registry.problems[0].message.startswith('tenants/list.sql, row 3: the id "1e+17"')


def test_an_outage_does_not_make_a_tenant_unknown(load):
    def query(sql):
        raise UnavailableError("the database is down")

    load("id\na\n")
    registry = load("select", "list.sql", query)
    assert (list(registry.tenants), registry.problems[0].transient) == (["a"], True)
    with pytest.raises(TransientError, match=r"list\.sql: the database is down"):
        registry.get("b")
