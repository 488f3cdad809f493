"""One description of a workbook, from which come both a Book and a file with no cached values."""

import re
from dataclasses import dataclass, field

import openpyxl
import polars as pl
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet import formula as openpyxl_formula
from openpyxl.worksheet import table as openpyxl_table

from nightsheet.data.columns import text_field, value_field
from nightsheet.xlsx.cells import error_field
from nightsheet.xlsx.formulas.cell_values import Error
from nightsheet.xlsx.formulas.engine.book import Book, cached_index
from nightsheet.xlsx.formulas.model import ArrayFormula, SheetModel, TableModel
from nightsheet.xlsx.formulas.row_store import RowStore
from nightsheet.xlsx.formulas.text import parse
from nightsheet.xlsx.shelf import Shelf

NEWER_FUNCTIONS = r"\b(?=(?:CONCAT|DAYS|IFNA|IFS|ISOWEEKNUM|MAXIFS|MINIFS|SWITCH|TEXTJOIN|XLOOKUP)\()"


@dataclass
class Model:
    """The Table `T` starts at Data!A1, with `data` and then `calculated`. `cells` are on the sheet Summary.

    `[@x]` is short for the file's own form. A cell that starts with `=` is a formula, and with `{=` an array formula.
    """

    data: dict = field(default_factory=lambda: {"Id": [1]})
    calculated: dict = field(default_factory=dict)
    cells: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)
    hidden_rows: tuple = ()
    date1904: bool = False
    batch_rows: int = 32_768

    @property
    def height(self):
        return len(next(iter(self.data.values())))

    def batch(self):
        fields = {}
        for index, values in enumerate(self.data.values()):
            dtype = pl.Boolean if any(isinstance(value, bool) for value in values) else pl.Float64
            fields[value_field(index)] = pl.Series([None if isinstance(v, str) else v for v in values], dtype=dtype)
            fields[text_field(index)] = pl.Series([v if isinstance(v, str) else None for v in values], dtype=pl.String)
        return pl.DataFrame(fields)

    def book(self, rows=None):
        columns = [*self.data, *self.calculated]
        body = dict(enumerate([*range(len(self.data)), *map(_column, self.calculated.values())]))
        table = TableModel("T", "Data", 2, 1, max(self.height, 1), columns, True, False, body, rows)
        header = {(1, index): name for index, name in enumerate(columns, 1)}
        cells = {coordinate_to_tuple(at): _content(at, content) for at, content in self.cells.items()}
        sheets = [SheetModel("Data", lambda: header), SheetModel("Summary", lambda: cells, self.hidden_rows)]
        names = {(None, name): parse(text) for name, text in self.names.items()}
        return Book(sheets, [table], names, self.date1904)

    def compute(self, scratch):
        """The values of the calculated columns by name, and those of the cells by address."""
        found = {name: [] for name in self.calculated}
        with Shelf(scratch) as shelf:
            rows = RowStore(shelf)
            for batch in self.batch().iter_slices(self.batch_rows):
                rows.add(batch)
            book = self.book(rows)
            for number, batch in enumerate(rows):
                filled = book.calculated("T", batch, number * self.batch_rows)
                for index, name in enumerate(self.calculated, len(self.data)):
                    found[name] += cached_values(filled, index)
            return found | {at: book.value("Summary", *coordinate_to_tuple(at)) for at in self.cells}

    def save(self, path):
        workbook = openpyxl.Workbook()
        workbook.epoch = CALENDAR_MAC_1904 if self.date1904 else workbook.epoch
        data, summary = workbook.active, workbook.create_sheet("Summary")
        data.title = "Data"
        data.append([*self.data, *self.calculated])
        formulas = [_column(text) for text in self.calculated.values()]
        for row, values in enumerate(zip(*self.data.values(), strict=True)):
            data.append([*values, *(f"={formula.translate(row).text}" for formula in formulas)])
            for cell in data[row + 2][: len(values)]:
                cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
        ref = f"A1:{get_column_letter(data.max_column)}{self.height + 1}"
        data.add_table(openpyxl_table.Table(displayName="T", ref=ref))
        for at, content in self.cells.items():
            if isinstance(content, str) and content.startswith("{="):
                content = openpyxl_formula.ArrayFormula(at, _stored(content[1:]))
            summary[at] = _stored(content) if isinstance(content, str) else content
        for row in self.hidden_rows:
            summary.row_dimensions[row].hidden = True
        for name, text in self.names.items():
            workbook.defined_names[name] = DefinedName(name, attr_text=text)
        workbook.save(path)
        return path


def cached_values(filled, index):
    def column(field):
        name = field(cached_index(index))
        return filled[name].to_list() if name in filled else [None] * filled.height

    fields = zip(column(value_field), column(text_field), column(error_field), strict=True)
    return [Error(error) if error else value if text is None else text for value, text, error in fields]


def _stored(text):
    return re.sub(NEWER_FUNCTIONS, "_xlfn.", re.sub(r"\[@(\w+)\]", r"T[[#This Row],[\1]]", text))


def _column(text):
    return tuple(map(_column, text)) if isinstance(text, tuple) else parse(_stored(text))


def _content(at, content):
    if isinstance(content, str) and content.startswith("{="):
        return ArrayFormula(parse(_stored(content[2:])), *coordinate_to_tuple(at) * 2)
    return parse(_stored(content[1:])) if isinstance(content, str) and content.startswith("=") else content
