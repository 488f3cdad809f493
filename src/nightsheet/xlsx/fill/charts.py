"""Chart series and linked text boxes: their references follow, and their caches hold the tenant's values."""

from collections.abc import Sequence
from itertools import islice

from lxml.etree import SubElement

from nightsheet.xlsx.fill.filling import Filling
from nightsheet.xlsx.formulas.cell_values import Value
from nightsheet.xlsx.formulas.text import Formula, parse
from nightsheet.xlsx.layout.series import follow_series
from nightsheet.xlsx.package.xml import Element, append, child, every, local_name, parent_of, remove, tag_beside

MAX_CACHED_POINTS = 32_000

_LABELS = ("cat", "xVal")


def fill_chart(root: Element, filling: Filling) -> None:
    follow_series(root, filling.moves)
    for element in every(root, "f"):
        formula = parse(element.text or "")
        source = parent_of(element)
        if local_name(source) in ("numRef", "strRef"):
            _cache(source, formula, filling)
        elif local_name(source) == "txData" and (texts := _values(formula, filling)) and isinstance(texts[0], str):
            append(source, "v", texts[0])


def fill_linked_text(drawing: Element, sheet: str | None, filling: Filling) -> None:
    """Fill the text boxes that are linked to a cell of text. One that is linked to a number is left to Excel."""
    for shape in every(drawing, "sp"):
        if (link := shape.get("textlink")) and (texts := every(shape, "t")):
            value = next(filling.book.values(parse(link), sheet) or iter(()), None)
            texts[0].text = value if isinstance(value, str) else ""


def _values(formula: Formula, filling: Filling) -> list[Value] | None:
    if any(ref.top and ref.bottom and ref.bottom - ref.top >= MAX_CACHED_POINTS for ref in formula.refs):
        return None
    if (found := filling.book.values(formula)) is None:
        return None
    values = list(islice(found, MAX_CACHED_POINTS + 1))
    return values if len(values) <= MAX_CACHED_POINTS else None


def _cache(source: Element, formula: Formula, filling: Filling) -> None:
    code = source.findtext("{*}numCache/{*}formatCode") or "General"
    if (old := child(source, "numCache")) is not None:
        remove(old)
    if (values := _values(formula, filling)) is None:
        return
    numeric = local_name(source) == "numRef"
    if local_name(parent_of(source)) in _LABELS and any(value is not None for value in values):
        numeric = not any(isinstance(value, str | bool) for value in values)
    if not numeric and any(type(value) is float for value in values) and _format(formula, filling) != "General":
        return
    source.tag = tag_beside(source, "numRef" if numeric else "strRef")
    cache = append(source, "numCache" if numeric else "strCache")
    source.insert(1, cache)
    if numeric:
        append(cache, "formatCode", _format(formula, filling) if code == "General" else code)
    _points(cache, values, numeric)


def _points(cache: Element, values: Sequence[Value], numeric: bool) -> None:
    append(cache, "ptCount", val=str(len(values)))
    point_tag, value_tag = tag_beside(cache, "pt"), tag_beside(cache, "v")
    for index, value in enumerate(values):
        if type(value) is float:
            text = repr(value).removesuffix(".0")
        elif isinstance(value, str):
            text = "0" if numeric else value  # Excel plots text as zero
        elif isinstance(value, bool) and not numeric:
            text = str(value).upper()
        else:
            continue
        SubElement(SubElement(cache, point_tag, idx=str(index)), value_tag).text = text


def _format(formula: Formula, filling: Filling) -> str:
    """The number format of a reference's first cell."""
    workbook = filling.prepared.workbook
    for ref in formula.refs[:1]:
        if (sheet := workbook.sheet(ref.sheet)) and ref.top and ref.left:
            return filling.format_code(filling.style_at(sheet, ref.top, ref.left))
    return "General"
