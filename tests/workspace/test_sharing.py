import pytest


@pytest.mark.parametrize(
    ("isolation", "url", "home"),
    [("schema", "postgresql://127.0.0.1/shop", 'schema "one"'), ("database", "sqlite:///{tenant.schema}.db", "one.db")],
)
def test_two_tenants_that_would_see_the_same_rows_both_fail_and_the_others_go_on(shop, isolation, url, home):
    shop.configure(sources__default__isolation=isolation, sources__default__url=url)
    shop.list_tenants("a,one,yes", "b,one,yes", "c,two,yes", "old,two,no", header="id,schema,active")
    message = shop.cli("run", "--tenant", "b", code=1).err
    assert 'tenants "b" and "a" are both given' in message
    assert home in message
    assert [tenant["id"] for tenant in shop.cli("tenants", "list", "--json", code=1).json] == ["c", "old"]
