"""Where each cell or range of a template lands once its Tables have their rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from nightsheet.xlsx.areas import MAX_ROW, Area
from nightsheet.xlsx.layout.shifts import Growth, Step, Tie
from nightsheet.xlsx.package.tables import ExcelTable


class SheetMoves:
    """Where the cells of one sheet land.

    `heights` has the number of body rows by Table name. A Table that it lacks keeps its own.
    """

    def __init__(self, steps: Sequence[Step] = (), heights: Mapping[str, int] = {}) -> None:
        self.bodies: dict[ExcelTable, Area] = {}
        self._offsets: dict[int, list[tuple[int, int]]] = {}
        edges: set[int] = set()
        for step in steps:
            if isinstance(step, Growth):
                old = step.table.body
                top = self.row(old.top, old.left)
                new = old._replace(top=top, bottom=top + heights.get(step.table.name, old.height) - 1)
                self.bodies[step.table] = new
                columns, offset = old.columns, new.bottom - old.bottom
            else:
                columns, offset = step.columns, self._tied_offset(step)
            edges |= {columns.start, columns.stop}
            for column in columns:
                self._offsets.setdefault(column, []).append((step.row, offset))
        self._edges = sorted(edges)

    def row(self, row: int, column: int) -> int:
        """Where a cell lands. One in a sample row keeps its distance from the top of its Table."""
        for start, offset in reversed(self._offsets.get(column, ())):
            if start <= row:
                return row + offset
        return row

    def whole_row(self, row: int) -> int:
        """Where something that belongs to a whole row lands: with the lowest of the columns that move."""
        moving = (column for column in self._edges if column in self._offsets and self._offsets[column][0][0] <= row)
        return max((self.row(row, column) for column in moving), default=row)

    def block(self, area: Area) -> Area:
        """Where something of a fixed size lands."""
        top = self.row(area.top, area.left)
        return area._replace(top=top, bottom=min(top + area.height - 1, MAX_ROW))

    def table_at(self, row: int, column: int) -> ExcelTable | None:
        """The filled Table that has a sample cell here."""
        return next((table for table in self.bodies if table.body.holds(row, column)), None)

    def pieces(self, area: Area, stretch: bool = True) -> list[Area]:
        """A range, cut where its columns move differently, and without the sample rows that are gone.

        `stretch` says that it stands for a range even if it is one row high, and so covers all of a one-row sample.
        """
        pieces: list[Area] = []
        cuts = [area.left, *(edge for edge in self._edges if area.left < edge <= area.right), area.right + 1]
        for left, end in pairwise(cuts):
            top, bottom = self._top(area.top, left), self._bottom(area.bottom, left, stretch)
            if pieces and pieces[-1] == (top, pieces[-1].left, bottom, left - 1):
                pieces[-1] = pieces[-1]._replace(right=end - 1)
            elif top <= bottom:
                pieces.append(Area(top, left, bottom, end - 1))
        return pieces

    def area(self, area: Area, stretch: bool = True) -> Area | None:
        """A range that has to stay one rectangle: it goes with those of its columns that move."""
        pieces = self.pieces(area, stretch)
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if self._moves(piece.columns, area.bottom)] or pieces
        if not pieces:
            return None
        return area._replace(top=min(piece.top for piece in pieces), bottom=max(piece.bottom for piece in pieces))

    def _moves(self, columns: range, row: int) -> bool:
        return any(offsets[0][0] <= row + 1 for column, offsets in self._offsets.items() if column in columns)

    def _top(self, row: int, column: int) -> int:
        if table := self.table_at(row, column):
            last = self.bodies[table].bottom
            return last if table.body.top < row == table.body.bottom else min(self.row(row, column), last + 1)
        return max(1, min(self.row(row, column), MAX_ROW))

    def _bottom(self, row: int, column: int, stretch: bool) -> int:
        if table := self.table_at(row, column):
            last = self.bodies[table].bottom
            is_last = row == table.body.bottom and (stretch or table.body.height > 1)
            return min(last if is_last else self.row(row, column), last, MAX_ROW)
        return row if row == MAX_ROW else max(1, min(self.row(row, column), MAX_ROW))

    def _tied_offset(self, tie: Tie) -> int:
        first_free = [self._bottom(row, column, True) + min(tie.row - row, 2) for row, column in tie.above]
        return max([*(self.row(tie.row, column) for column in tie.leaders), *first_free]) - tie.row


_STILL = SheetMoves()


class Moves:
    """The moves of every sheet, by its name in any case."""

    def __init__(self, steps: Mapping[str, Sequence[Step]], heights: Mapping[str, int]) -> None:
        self._steps, self._heights = steps, heights
        self._sheets: dict[str | None, SheetMoves] = {}

    def __getitem__(self, sheet: str | None) -> SheetMoves:
        """Worked out when first needed. Each spelling of a sheet's name gives the same object."""
        if sheet not in self._sheets:
            folded = (sheet or "").casefold()
            name = sheet if sheet in self._steps else next((n for n in self._steps if n.casefold() == folded), None)
            if name is None or not self._steps[name]:
                self._sheets[sheet] = _STILL
            else:
                self._sheets[sheet] = SheetMoves(self._steps[name], self._heights) if name == sheet else self[name]
        return self._sheets[sheet]

    def body(self, table: ExcelTable) -> Area:
        moves = self[table.sheet]
        return moves.bodies.get(table) or moves.block(table.body)
