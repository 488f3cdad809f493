"""The state that all formulas of one workbook share while they are computed."""

from collections.abc import Callable, Sequence
from typing import Any

from nightsheet.xlsx.formulas.cell_values import UnsupportedError, Values
from nightsheet.xlsx.formulas.engine.cell_cache import CellCache
from nightsheet.xlsx.formulas.grids import Source
from nightsheet.xlsx.formulas.model import Names, SheetModel, TableModel
from nightsheet.xlsx.formulas.text import Formula

_RECENT_WINDOWS = 32


class Context:
    """Finds sheets, Tables and defined names by name, and holds the results so far.

    A `dry` context has no data, and only finds out what depends on what. `Book` puts a reader for each sheet into
    `sheets`, by its name in lower case, and one for the body of each filled Table into `bodies`.
    """

    def __init__(
        self, sheets: Sequence[SheetModel], tables: Sequence[TableModel], names: Names, date1904: bool, dry: bool
    ) -> None:
        self.date1904 = date1904
        self.dry = dry
        self.sheets: dict[str, Source] = {}
        self.bodies: dict[str, Source] = {}
        self.hidden_rows = {sheet.name: sheet.hidden_rows for sheet in sheets}
        self.cache = CellCache()
        self.memo: dict[object, Any] = {}
        self._recent: dict[object, Values] = {}
        self.reading_other_rows: set[str] = set()  # the Tables with a calculated column that looks beyond its own row
        self._tables = {table.name.lower(): table for table in tables}
        self._names = {(sheet and sheet.lower(), name.lower()): formula for (sheet, name), formula in names.items()}

    def recent(self, read: Callable[..., Values], *window: object) -> Values:
        """What `read` gives for a window of cells. The last few that were used are kept."""
        key = (read, *window)
        values = self._recent.pop(key, None)
        values = self._recent[key] = read(*window) if values is None else values
        if len(self._recent) > _RECENT_WINDOWS:
            del self._recent[next(iter(self._recent))]
        return values

    def sheet(self, name: str) -> Source:
        if name.lower() not in self.sheets:
            raise UnsupportedError(f'reads the unknown sheet "{name}"')
        return self.sheets[name.lower()]

    def table(self, name: str) -> TableModel:
        if name.lower() not in self._tables:
            raise UnsupportedError(f'uses the unknown name "{name}"')
        return self._tables[name.lower()]

    def table_at(self, sheet: str, row: int, column: int) -> TableModel:
        for table in self._tables.values():
            rows = range(table.top - table.header, table.top + table.height + table.totals)
            if table.sheet == sheet and row in rows and table.has_column(column):
                return table
        raise UnsupportedError("names a column outside any Table")

    def definition(self, sheet: str, name: str) -> Formula | None:
        """The formula of a defined name as `sheet` sees it. The sheet's own names hide the workbook's."""
        return self._names.get((sheet.lower(), name.lower())) or self._names.get((None, name.lower()))
