"""The example's rows. Each day of each tenant has its own random seed, so the past never changes."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate, product
from random import Random

from sqlalchemy import Table

from nightsheet.example import schema
from nightsheet.example.catalogue import PLACES, PRODUCTS, SEGMENTS
from nightsheet.tenants.tenant import Tenant

Rows = dict[Table, list[tuple[object, ...]]]

_ORDERS_A_DAY = {
    "acme": 120,
    "brightquay": 55,
    "gruenfeld": 28,
    "monsoon": 20,
    "redfern": 16,
    "hoshizora": 12,
    "wattlebay": 9,
    "ipe": 6,
    "tallgrass": 5,
    "comptoir": 4,
    "kowhai": 3,
}
_FEE_RATES = {"enterprise": 0.015, "pro": 0.02}
_BY_WEEKDAY = (1.25, 1.1, 1.0, 1.1, 0.95, 0.4, 0.25)
_BY_HOUR = list(accumulate((2, 1, 1, 1, 1, 3, 8, 14, 20, 24, 22, 16, 10, 12, 18, 20, 16, 10, 7, 5, 5, 6, 6, 4)))
_POPULARITY = list(accumulate(1 / (item.cents + 1000) for item in PRODUCTS))
_CHANNELS = ("Web shop", "Web shop", "Web shop", "App", "App", "Phone", "Standing order")
_QUANTITIES = (1, 1, 1, 2, 2, 2, 3, 4, 6, 12)
_REASONS = ("Damaged in transit", "Wrong item sent", "Ordered by mistake", "Arrived late")
_REFUND_DAYS = 7


def shop_rows(tenants: list[Tenant], now: datetime) -> Rows:
    """Each tenant's trade from before the last two whole months up to its own last midnight."""
    rows: Rows = defaultdict(list)
    rows[schema.marker].append((_stamp(now),))
    rows[schema.products] += [(*item[:-1], item.cents / 100) for item in PRODUCTS]
    for tenant in tenants:
        rows[schema.accounts].append((tenant.id, tenant.name, _FEE_RATES.get(tenant.extra.get("plan") or "", 0.029)))
        customers = _add_customers(rows, tenant)
        today = now.astimezone(tenant.zone).date()
        end = datetime.combine(today, time(), tenant.zone)
        day = _month_before(_month_before(today)) - timedelta(days=_REFUND_DAYS)
        while day < today:
            _add_day(rows, tenant, customers, day, end)
            day += timedelta(days=1)
    return rows


def _month_before(day: date) -> date:
    return (day.replace(day=1) - timedelta(days=1)).replace(day=1)


def _stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _add(rows: Rows, table: Table, *values: object) -> int:
    row_id = len(rows[table]) + 1
    rows[table].append((row_id, *values))
    return row_id


def _size(tenant: Tenant) -> int:
    return _ORDERS_A_DAY.get(tenant.id, 1)


def _add_customers(rows: Rows, tenant: Tenant) -> list[int]:
    names = Random(tenant.id).sample(list(product(PLACES, SEGMENTS)), k=5 + _size(tenant))
    return [_add(rows, schema.customers, tenant.id, f"{place} {kind}", SEGMENTS[kind]) for place, kind in names]


def _add_day(rows: Rows, tenant: Tenant, customers: list[int], day: date, end: datetime) -> None:
    random = Random(f"{tenant.id} {day}")
    count = max(1, round(_size(tenant) * _BY_WEEKDAY[day.weekday()] * random.uniform(0.8, 1.2)))
    hours = random.choices(range(24), cum_weights=_BY_HOUR, k=count)
    midnight = datetime.combine(day, time(), tenant.zone)
    moments = sorted(midnight + timedelta(hours=hour, seconds=random.randrange(3600)) for hour in hours)
    for number, placed in enumerate(moments, start=1):
        rank = int(len(customers) * random.random() ** 2)  # a few customers place most orders
        percent_off = 10 if rank == 0 else 5 if rank < 4 else 0
        order_id = len(rows[schema.orders]) + 1
        items = listed = total = 0
        for item in sorted(set(random.choices(PRODUCTS, cum_weights=_POPULARITY, k=random.randint(1, 5)))):
            quantity = random.choice(_QUANTITIES)
            cents = item.cents * quantity * (100 - percent_off) // 100
            items, listed, total = items + quantity, listed + item.cents * quantity, total + cents
            line_id = _add(rows, schema.order_lines, order_id, item.id, quantity, cents / 100)
            if random.random() < 0.015:
                refunded = placed + timedelta(days=random.uniform(1, _REFUND_DAYS))
                reason = random.choice(_REASONS)
                if refunded < end:
                    _add(rows, schema.refunds, line_id, _stamp(refunded), reason, cents / 100)
        head = (tenant.id, customers[rank], f"SO-{day:%y%m%d}-{number:03}", _stamp(placed), random.choice(_CHANNELS))
        _add(rows, schema.orders, *head, items, (listed - total) / 100, total / 100)
