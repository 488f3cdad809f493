import gc
import weakref
from dataclasses import replace
from itertools import accumulate

import pytest

from nightsheet.xlsx.areas import Area
from nightsheet.xlsx.formulas.engine.body_reader import MOST_BY_ROW
from nightsheet.xlsx.formulas.engine.book import Book
from nightsheet.xlsx.formulas.model import SheetModel
from nightsheet.xlsx.formulas.row_store import RowStore
from nightsheet.xlsx.formulas.text import parse
from nightsheet.xlsx.shelf import Shelf
from tests.xlsx.formulas.cached import same
from tests.xlsx.formulas.models import Model, cached_values
from tests.xlsx.formulas.random_formulas import random_model


def orders(count):
    return {
        "Id": list(range(count)),
        "Shop": [f"s{n % 7}" for n in range(count)],
        "Sum": [n % 10 for n in range(count)],
    }


def test_a_table_of_many_batches_is_computed_by_column(tmp_path):
    data = orders(70_000)
    sums, by_shop = data["Sum"], {f"s{n}": sum(data["Sum"][n::7]) for n in range(7)}
    calculated = {
        "Share": "[@Sum]/SUM(T[Sum])",
        "Running": "SUM($C$2:C2)",
        "Balance": ("100+C2", "F2-C3"),
        "Peers": "SUMIF(T[Shop],[@Shop],T[Sum])",
        "Mirror": "VLOOKUP(69999-[@Id],T[[Id]:[Sum]],3,FALSE)",
        "Number": "ROW()-ROW(T[#Headers])",
    }
    cells = {"A1": "=MAX(T[Running])", "A2": '=SUMIFS(T[Sum],T[Shop],"s3")', "A3": "=Data!F70001"}
    cells |= {"A4": '=COUNTIFS(T[Id],">=100",T[Sum],0)', "A5": "=SUMPRODUCT(Data!A:A,Data!C:C)"}
    found = Model(data, calculated, cells, batch_rows=30_000).compute(tmp_path)
    total = sum(sums)
    assert found == {
        "Share": [each / total for each in sums],
        "Running": list(accumulate(sums)),
        "Balance": [100 - each for each in accumulate(sums)],
        "Peers": [by_shop[shop] for shop in data["Shop"]],
        "Mirror": sums[::-1],
        "Number": list(range(1, 70_001)),
        "A1": total,
        "A2": by_shop["s3"],
        "A3": 100 - total,
        "A4": 6990,
        "A5": sum(n * each for n, each in enumerate(sums)),
    }


def test_a_column_gives_the_same_at_once_as_row_by_row(tmp_path):
    model = random_model(seed=7, rows=8, columns=100, cells=0)
    at_once, by_row = model.compute(tmp_path), replace(model, batch_rows=1).compute(tmp_path)
    pairs = [(name, *pair) for name in model.calculated for pair in zip(at_once[name], by_row[name], strict=True)]
    given = [(model.calculated[name], one, other) for name, one, other in pairs if None not in (one, other)]
    assert [each for each in given if not same(*each[1:])] == []
    assert len(given) > 0.8 * len(pairs)


@pytest.mark.parametrize(
    ("formula", "last"), [("COUNTIF($B$2:B2,B2)", 43), ("IF([@Sum]=0,0,N(D1)+[@Sum])", 45), ("SUM(C2:C$301)", 9)]
)
def test_what_cannot_be_computed_by_column_is_left_blank_only_in_a_long_table(formula, last, tmp_path):
    assert Model(orders(300), {"X": formula}).compute(tmp_path)["X"][-1] == last
    assert Model(orders(MOST_BY_ROW + 10), {"X": formula}).compute(tmp_path)["X"][-1] is None


def test_a_batch_is_computed_before_the_table_has_a_height():
    model = Model(orders(5), {"Taxed": "C2*Summary!$A$1", "Twice": "[@Taxed]*2"}, {"A1": 1.5})
    planned = model.book()
    book = Book(planned.sheets, [replace(planned.tables[0], height=1)], {})
    assert cached_values(book.calculated("T", model.batch(), 90_000), 4) == [0, 3, 6, 9, 12]


def test_a_column_of_array_formulas_takes_whole_ranges():
    model = Model(orders(9), {"Best": "MAX(IF(T[Shop]=[@Shop],T[Sum]))"})
    planned = model.book()
    book = Book(planned.sheets, [replace(planned.tables[0], arrays={3})], {})
    assert cached_values(book.calculated("T", model.batch(), 0), 3) == [7, 8, 2, 3, 4, 5, 6, 7, 8]


def test_a_table_with_no_rows_reads_as_one_blank_row(tmp_path):
    found = Model(orders(0), cells={"A1": "=SUM(T[Sum])", "A2": "=ROWS(T)&COUNTA(T[Id])"}).compute(tmp_path)
    assert found == {"A1": 0, "A2": "10"}


def test_a_long_chain_is_followed_and_a_long_circle_left_blank(tmp_path):
    chain = {f"A{row}": f"=A{row + 1}+1" for row in range(1, 3000)}
    assert Model(cells=chain).compute(tmp_path)["A1"] == 2999
    assert set(Model(cells=chain | {"A3000": "=A1"}).compute(tmp_path).values()) == {None}


def test_too_much_nesting_is_left_blank(tmp_path):
    names = {f"Twice{n}x": f"Twice{n + 1}x+Twice{n + 1}x" for n in range(60)} | {"Twice60x": "1", "Loop": "Loop+1"}
    cells = {"A1": "=" + "(" * 4000 + "1" + ")" * 4000, "A2": "=1" + "+1" * 4000, "A3": "=Loop", "A4": "=Twice0x"}
    cells |= {"B1": "=" + "IF(1," * 64 + "5" + ")" * 64, "B2": "=Twice45x"}
    found = Model(cells=cells, names=names).compute(tmp_path)
    assert found == {"A1": None, "A2": None, "A3": None, "A4": None, "B1": 5, "B2": 2**15}


def test_an_empty_string_gives_a_value_only_where_a_blank_would_give_the_same(tmp_path):
    cells = {"A1": "=COUNTA(T[Note])", "A2": '=COUNTIF(T[Note],"a")&MATCH("a",T[Note],0)&SUM(T[Note])'}
    found = Model({"Note": ["", "a"]}, {"X": 'IF([@Note]="","-",[@Note])', "Y": "[@Note]"}, cells).compute(tmp_path)
    assert found == {"X": ["-", "a"], "Y": [None, "a"], "A1": None, "A2": "120"}


def test_empty_cells_that_a_pivot_may_grow_into_are_unknown():
    formulas = ["B9", "SUM(B:B)", "SUM(B1:B9)", "SUM(B1:B4)+B5+C9"]
    cells = {(row, 1): parse(text) for row, text in enumerate(formulas, 1)} | {(5, 2): 7.0}
    book = Book([SheetModel("S", cells.copy, unknown=[Area.parse("B5:B1048576")])], [], {})
    assert [book.value("S", row, 1) for row in range(1, 5)] == [None, None, None, 7]


def test_a_chart_gets_all_its_values_or_none(tmp_path):
    model = Model({"Sum": [1, None, "n/a"]}, {"Luck": "RAND()"}, names={"Sums": "T[Sum]"})
    with Shelf(tmp_path) as shelf:
        rows = RowStore(shelf)
        rows.add(model.batch())
        book = model.book(rows)
        assert list(book.values(parse("Data!$A$1:$A$5"))) == ["Sum", 1, None, "n/a", None]
        assert list(book.values(parse("[0]!Sums"))) == [1, None, "n/a"]
        assert book.values(parse("Data!$B$2:$B$4")) is None


def test_rows_are_freed_with_the_book_and_not_by_a_later_collection(tmp_path):
    model = Model(orders(3), {"X": "[@Sum]/SUM(T[Sum])"}, {"A1": "=MAX(T[X])", "A2": "=NOW()"})
    rows = RowStore(Shelf(tmp_path))
    rows.add(model.batch())
    book, watched = model.book(rows), weakref.ref(rows)
    gc.disable()
    try:
        assert (book.value("Summary", 1, 1), book.value("Summary", 2, 1)) == (2 / 3, None)
        del book, rows
        assert watched() is None
    finally:
        gc.enable()
