"""A filled Table's rows, kept for formulas to read: in memory while they are few, then in an anonymous file."""

from bisect import bisect_right
from collections.abc import Collection, Iterator

import polars as pl

from nightsheet.data.batch_file import Place, bytes_in_memory
from nightsheet.data.columns import text_field, value_field
from nightsheet.data.encoded import decoded
from nightsheet.xlsx.formulas.cell_values import BLANK, EMPTY, LOGICAL, NUMBER, TEXT, UNCERTAIN, Values, chain
from nightsheet.xlsx.formulas.vectors import Vector, where
from nightsheet.xlsx.shelf import Shelf

_MEMORY_BYTES = 2_000_000


class RowStore:
    """Holds batches in order, on disk once they are many.

    `keep` limits it to some columns of the query, by position.
    """

    def __init__(self, shelf: Shelf, keep: Collection[int] | None = None) -> None:
        self.height = 0
        self._keep = None if keep is None else {field(at) for at in keep for field in (value_field, text_field)}
        self._starts: list[int] = []
        self._batches: list[dict[str, pl.Series | Place]] = []
        self._bytes = 0
        self._shelf = shelf
        self._loaded: dict[str, tuple[Place, pl.Series]] = {}

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(self.batch, range(len(self._batches)))

    def batch(self, number: int) -> pl.DataFrame:
        """One of the batches, counted from 0 in the order in which they were added."""
        return pl.DataFrame(list(map(self._field, self._batches[number].values())))

    def add(self, batch: pl.DataFrame) -> None:
        # One field that is kept may hold on to the memory of its whole batch.
        size = bytes_in_memory(batch)
        self._bytes += size
        stays = self._bytes <= _MEMORY_BYTES and self._shelf.take_room(size)
        fields = (field for field in batch.get_columns() if self._keep is None or field.name in self._keep)
        self._batches.append({one.name: one if stays else self._shelf.file.put(one.to_frame()) for one in fields})
        self._starts.append(self.height)
        self.height += batch.height

    def read(self, position: int, start: int, count: int) -> Values:
        """The values of some rows of one column. Rows past the last are blank."""
        if self._keep is not None and value_field(position) not in self._keep:
            return Values(UNCERTAIN)
        runs, end = [], start + count
        while start < min(end, self.height):
            index = bisect_right(self._starts, start) - 1
            batch, names = self._batches[index], (value_field(position), text_field(position))
            length = min(end, *self._starts[index + 1 : index + 2], self.height) - start
            fields = [self._load(name, batch[name]) if name in batch else None for name in names]
            runs.append((field_values(fields[0], fields[1], start - self._starts[index], length), length))
            start += length
        return chain([*runs, (Values(BLANK), end - start)] if start < end else runs)

    def _field(self, kept: pl.Series | Place) -> pl.Series:
        return kept if isinstance(kept, pl.Series) else decoded(self._shelf.file.get(kept)).to_series()

    def _load(self, name: str, kept: pl.Series | Place) -> pl.Series:
        if isinstance(kept, pl.Series):
            return kept
        if name not in self._loaded or self._loaded[name][0] != kept:
            self._loaded[name] = kept, self._field(kept)
        return self._loaded[name][1]


def field_values(values: pl.Series | None, texts: pl.Series | None, start: int, count: int) -> Values:
    """Some rows of a column of a batch, as the values that formulas work on."""
    kind, number, text = BLANK, 0.0, ""
    if values is not None:
        kind, number = _filled(values.slice(start, count), LOGICAL if values.dtype == pl.Boolean else NUMBER, kind)
    if texts is not None:
        kind, text = _filled(texts.slice(start, count), TEXT, kind)
        kind = where((kind == TEXT) & (text == ""), EMPTY, kind)
    result = Values(kind, number, text)
    return result.take(0) if count == 1 else result


def _filled(field: pl.Series, kind: int, otherwise: Vector) -> tuple[Vector, Vector]:
    field = field if kind == TEXT else field.cast(pl.Float64)
    if not field.null_count():
        return kind, field
    missing = field.is_null()
    return where(missing, otherwise, kind), where(missing, "" if kind == TEXT else 0.0, field)
