import polars as pl

from nightsheet.data.columns import text_field, value_field
from nightsheet.xlsx.formulas.row_store import RowStore
from nightsheet.xlsx.shelf import Shelf


def test_rows_come_back_from_the_file_as_they_were_added(tmp_path):
    def batch(number):
        ids = pl.int_range(number * 30_000, (number + 1) * 30_000, eager=True)
        return pl.DataFrame({value_field(0): ids, text_field(1): ids.cast(pl.String) + "x" * 100})

    with Shelf(tmp_path) as shelf:
        rows = RowStore(shelf)
        for number in range(5):
            rows.add(batch(number))
        assert all(kept.equals(batch(number)) for number, kept in enumerate(rows))
        assert rows.read(0, 119_999, 2).number.to_list() == [119_999, 120_000]
        assert rows.read(1, 149_999, 2).text.to_list() == ["149999" + "x" * 100, ""]
        assert list(tmp_path.iterdir()) == []


def test_a_column_that_was_not_kept_is_unknown_and_not_blank(tmp_path):
    with Shelf(tmp_path) as shelf:
        rows = RowStore(shelf, keep={0})
        rows.add(pl.DataFrame({value_field(0): [1], value_field(1): [2]}))
        assert [batch.columns for batch in rows] == [[value_field(0)]]
        assert rows.read(1, 0, 1).fault
