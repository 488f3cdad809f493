"""What the example's wholesalers sell, and the words that their customers' names are made of."""

from typing import NamedTuple


class Product(NamedTuple):
    id: int
    sku: str
    name: str
    category: str
    cents: int


_PRICES = {
    "Coffee & tea": {
        "Espresso beans, 1 kg": 1890,
        "House filter blend, 1 kg": 1540,
        "Decaf beans, 500 g": 1120,
        "Breakfast tea, 250 bags": 1375,
        "Sencha, 500 g": 2460,
        "Drinking chocolate, 2 kg": 2150,
    },
    "Pantry": {
        "Oat drink, 12 x 1 l": 1990,
        "Bread flour, 16 kg": 1725,
        "Olive oil, 5 l": 4280,
        "Basmati rice, 10 kg": 2640,
        "Cane sugar sticks, 1000": 1195,
        "Vanilla syrup, 1 l": 845,
    },
    "Packaging": {
        "Paper cups 8 oz, 500": 3150,
        "Paper cups 12 oz, 500": 3690,
        "Fibre lids, 500": 2275,
        "Kraft lunch boxes, 200": 2980,
        "Napkins, 2000": 1860,
    },
    "Cleaning": {
        "Dishwasher detergent, 10 l": 3420,
        "Surface sanitiser, 5 l": 1465,
        "Espresso machine tablets, 100": 2390,
        "Nitrile gloves, 200": 1280,
    },
    "Tableware": {
        "Stoneware plates, 12": 6840,
        "Espresso cups, 12": 3960,
        "Tumblers, 24": 4320,
        "Table knives, 24": 3575,
    },
    "Equipment": {
        "Milk jug, 600 ml": 1450,
        "Chef's knife, 20 cm": 5900,
        "Bench scale, 15 kg": 12900,
        "Bar blender, 2 l": 28900,
    },
}
_LISTED = [(name, category, cents) for category, prices in _PRICES.items() for name, cents in prices.items()]
PRODUCTS = [
    Product(number, f"{category[:3].upper()}-{number:03}", name, category, cents)
    for number, (name, category, cents) in enumerate(_LISTED, start=1)
]

PLACES = (
    *("Harbour", "Corner", "Juniper", "Lantern", "Market Street", "Copper Pot", "Riverside", "Old Town", "Blue Door"),
    *("Orchard", "Station", "Hilltop", "Two Rivers", "Saffron", "Lighthouse", "Meadow", "Northgate", "Fig Tree"),
)
SEGMENTS = {
    "Café": "Cafés",
    "Coffee Bar": "Cafés",
    "Bakery": "Bakeries",
    "Bistro": "Restaurants",
    "Grill": "Restaurants",
    "Hotel": "Hotels",
    "Canteen": "Workplaces",
}
