"""A report with no template: each table on a sheet of its own, and a last sheet about the run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from nightsheet.locales.language import AS_WRITTEN
from nightsheet.xlsx.arrange.table import arrange
from nightsheet.xlsx.contents import Heading, TableData, Written
from nightsheet.xlsx.default.design import SheetDesign
from nightsheet.xlsx.default.layout import about_name, heading_key, lay_out
from nightsheet.xlsx.default.sheets import TableSheets, TakenNames, design_of
from nightsheet.xlsx.fill.placeholders import typed_values
from nightsheet.xlsx.fill.reading import Job
from nightsheet.xlsx.fill.writing import write_workbook
from nightsheet.xlsx.names import MADE, RESERVED_BY_EXCEL, sheet_name
from nightsheet.xlsx.reshape.notice import NOTICE_KEY
from nightsheet.xlsx.shelf import Shelf


def write_plain(
    out: BinaryIO,
    tables: Sequence[TableData],
    about: Sequence[tuple[str, object]],
    title: str,
    scratch: Path,
    notice: str = "",
    heading: Heading | None = None,
) -> Written:
    """Write one tenant's workbook. A `notice` is a short line that it opens on, and a `heading` tops each table."""
    designs: list[SheetDesign] = []
    notes: list[str] = []
    language = tables[0].language if tables else AS_WRITTEN
    rows, taken = 0, TakenNames({*RESERVED_BY_EXCEL, about_name(language).casefold()})
    # The tables have their names before any value of `sheet_by` can take one.
    names = ["" if table.sheet_by else sheet_name(table.sheet or table.name, taken.sheets) for table in tables]
    values: dict[str, object] = {"title": title, "braces": "{{", NOTICE_KEY: notice}
    values |= _about_values(about) | ({"subheading": heading.subtitle} if heading else {})
    with Shelf(scratch) as shelf:
        # A sheet may be looked at while its rows are read, which is before its heading is known.
        job = Job(shelf, defaultdict(str, values))
        for table, name in zip(tables, names, strict=True):
            arranged = arrange(table, shelf)
            sheets = TableSheets(job, arranged, taken, len(about))
            sheets.read(
                name or ("" if arranged.sheets else sheet_name(table.sheet or table.name, taken.sheets)), bool(heading)
            )
            designs += sheets.designs
            rows += sheets.rows
            notes += (f"table {table.name}, {note}" for note in sheets.notes)
            for design in sheets.designs if heading else ():
                label = sheets.labels.get(design.table)
                values[heading_key(design)] = heading and heading.title + (f": {label}" if label else "")
        lines = [*about, *(("Note", note) for note in notes)]
        labels = [label for label, _ in lines]
        made_line = labels.index(MADE) if MADE in labels and language is not AS_WRITTEN else None
        prepared = lay_out(tuple(designs), len(lines), bool(notice), made_line)
        job.values = values | _about_values([(language.own(label), value) for label, value in lines])
        job.typed, _ = typed_values(job.values, prepared.lone_keys, date1904=False)
        write_workbook(out, job, prepared)
    return Written(rows, notes)


def check_plain(table: TableData) -> None:
    """Raise what writing the table would, as far as its columns tell. It need give no rows."""
    with Shelf(Path()) as shelf:
        design_of(arrange(table, shelf), table.name, table.name)


def _about_values(lines: Sequence[tuple[str, object]]) -> dict[str, object]:
    values: dict[str, object] = {}
    for number, (label, value) in enumerate(lines):
        values.update({f"label.{number}": label, f"value.{number}": value})
    return values
