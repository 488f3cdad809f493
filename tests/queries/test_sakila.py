from datetime import date
from decimal import Decimal

import pytest

from nightsheet.errors import NightsheetError
from tests.queries.databases import Database, comparable, tenant

SETTINGS = {
    "tenant_column": "store_id",
    "shared": ("film", "category", "film_category", "actor", "film_actor", "address", "city", "country"),
    "tables": {"rental": "inventory_id -> inventory.inventory_id", "payment": "rental_id -> rental.rental_id"},
}
JULY = date(2005, 7, 1), date(2005, 8, 1)
IN_PERIOD = "from payment where payment_date >= :start and payment_date < :end"
# Store 1 by hand: a temporary view outranks the table of its name.
STORE_ONE = """
create temp view inventory as select * from {0}.inventory where store_id = 1;
create temp view customer as select * from {0}.customer where store_id = 1;
create temp view staff as select * from {0}.staff where store_id = 1;
create temp view rental as select r.* from {0}.rental r join inventory using (inventory_id);
create temp view payment as select p.* from {0}.payment p join rental using (rental_id)
"""
ANALYSES = [
    """select c.name, count(*), sum(p.amount), rank() over (order by sum(p.amount) desc) from payment p
    join rental r using (rental_id) join inventory i using (inventory_id) join film_category fc using (film_id)
    join category c using (category_id) group by c.name""",
    """with spend as (select customer_id, sum(amount) as total from payment group by customer_id)
    select c.last_name, s.total from customer c left join spend s on s.customer_id = c.customer_id
    where s.total > (select avg(total) from spend)""",
    "select f.title from film f where f.film_id not in (select film_id from inventory)",
    """select s.first_name, count(r.rental_id), count(distinct r.customer_id) from rental r
    left join staff s on s.staff_id = r.staff_id where r.return_date is null group by 1""",
    """select co.country, count(*) from customer join address using (address_id) join city using (city_id)
    join country co using (country_id) group by co.country having count(*) > 5""",
]


@pytest.fixture(scope="module", params=["sakila_sqlite", "sakila_postgres"])
def sakila(request):
    return Database(request.getfixturevalue(request.param))


@pytest.mark.parametrize(
    ("store", "zone", "count", "total"),
    [
        ("1", "UTC", 3336, "14313.64"),
        ("1", "America/Edmonton", 3426, "14693.74"),
        ("2", "UTC", 3375, "14060.25"),
        ("2", "Australia/Brisbane", 3239, "13503.61"),
    ],
)
def test_july_payments_match_the_published_totals_in_detail_and_by_day(sakila, store, zone, count, total):
    who = tenant(store, timezone=zone)
    detail = sakila.read(f"select payment_date, amount {IN_PERIOD}", who, JULY, **SETTINGS)
    assert (len(detail), sum(Decimal(str(amount)) for _, amount in detail)) == (count, Decimal(total))

    by_day = sakila.read(f"select date(payment_date), sum(amount) {IN_PERIOD} group by 1", who, JULY, **SETTINGS)
    days = {paid.date() for paid, _ in detail}
    assert {day.month for day in days} == {7}
    expected = [(day, sum(amount for paid, amount in detail if paid.date() == day)) for day in days]
    assert comparable(by_day) == comparable(expected)


@pytest.mark.parametrize("sql", ANALYSES)
def test_an_analysis_equals_the_same_on_one_stores_rows(sakila, sql):
    with sakila.cursor() as cursor:
        for statement in STORE_ONE.format("main" if sakila.dialect == "sqlite" else "public").split(";"):
            cursor.execute(statement)
        expected = cursor.execute(sql).fetchall()
    assert expected
    assert comparable(sakila.read(sql, tenant("1"), **SETTINGS)) == comparable(expected)


def test_the_view_that_sums_over_both_stores_is_refused(sakila):
    with pytest.raises(NightsheetError, match='"sales_by_film_category" is a view'):
        sakila.read("select * from sales_by_film_category", tenant("1"), **SETTINGS)


def test_the_explanation_follows_the_chain(sakila):
    assert sakila.explain("select 1 from payment, film", tenant("1"), **SETTINGS).tables == {
        "payment": "by rental_id -> rental.rental_id, then inventory_id -> inventory.inventory_id, then store_id",
        "film": "shared: every tenant reads it whole",
    }


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select * from payment_p2007_01", "cannot be confined"),
        ("select get_customer_balance(1, now()::timestamp)", "user-defined function"),
        ("select * from film_in_stock(1, 2)", "user-defined function"),
        ("select group_concat(title) from film", "user-defined function"),
    ],
)
def test_inheritance_children_and_stored_functions_are_refused(sakila_postgres, sql, message):
    with pytest.raises(NightsheetError, match=message):
        Database(sakila_postgres).read(sql, tenant("1"), **SETTINGS)
