"""A template's cell styles, and the copies of them with another number format that a fill adds."""

import re
from copy import deepcopy
from functools import lru_cache

from nightsheet.xlsx.archive import Packed, pack
from nightsheet.xlsx.package.xml import Element, append, child, children, every, remove, serialize

_FIRST_CUSTOM_FORMAT = 164
_BUILT_IN_DATES = {*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59), *range(71, 82)}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general', re.IGNORECASE)


class Styles:
    def __init__(self, root: Element) -> None:
        self.root = root
        for choice in list(children(child(root, "cellXfs"), "AlternateContent")):  # from Hancom Office
            choice.addprevious(every(choice, "xf")[-1])
            remove(choice)
        self.codes = {
            int(entry.attrib["numFmtId"]): entry.get("formatCode", "")
            for entry in children(child(root, "numFmts"), "numFmt")
        }
        styles = list(children(child(root, "cellXfs"), "xf"))
        self.format_ids = [int(style.get("numFmtId", 0)) for style in styles]
        self.painted = [any(style.get(name, "0") != "0" for name in ("fillId", "borderId")) for style in styles]

    def is_general(self, style: int) -> bool:
        number = self.format_ids[style]
        return self.codes[number].casefold() == "general" if number in self.codes else number == 0

    def is_date(self, style: int) -> bool:
        number = self.format_ids[style]
        return is_date_format(self.codes[number]) if number in self.codes else number in _BUILT_IN_DATES


class AddedStyles:
    """The styles of one workbook beyond its template's. Their numbers are known at once, so rows need not wait."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str], int] = {}

    def with_format(self, styles: Styles, style: int, code: str) -> int:
        return self._numbers.setdefault((style, code), len(styles.format_ids) + len(self._numbers))

    def code(self, styles: Styles, style: int) -> str:
        """A style's number format, as near as a chart's cache needs it."""
        if added := [code for (_, code), number in self._numbers.items() if number == style]:
            return added[0]
        return styles.codes.get(styles.format_ids[style], "yyyy-mm-dd" if styles.is_date(style) else "General")

    def part(self, styles: Styles) -> Packed:
        return _part(styles, tuple(self._numbers))


@lru_cache(maxsize=256)
def is_date_format(code: str) -> bool:
    return bool(re.search("[dmyhs]", _LITERALS.sub("", code), re.IGNORECASE))


@lru_cache(maxsize=256)
def date_width(code: str) -> int:
    """About the most characters that a date format shows."""
    shown = max(re.sub(r'\[(?![hms]+\])[^\]]*\]|["\\]', "", code).split(";"), key=len)
    return len(shown) + 5 * len(re.findall("mmmm|dddd", shown)) + len(re.findall(r"\b[dmh]\b", shown))


@lru_cache(maxsize=256)
def _part(styles: Styles, added: tuple[tuple[int, str], ...]) -> Packed:
    root = deepcopy(styles.root)
    formats, cell_styles = child(root, "numFmts"), child(root, "cellXfs")
    numbers = {code: number for number, code in styles.codes.items()}
    # Conditional formats number their own codes from the same pool.
    used = [int(element.get("numFmtId", 0)) for element in root.iterfind(".//*[@numFmtId]")] if added else []
    for style, code in added:
        if formats is None:
            root.insert(0, formats := append(root, "numFmts"))
        if code not in numbers:
            numbers[code] = max([_FIRST_CUSTOM_FORMAT - 1, *used, *numbers.values()]) + 1
            append(formats, "numFmt", numFmtId=str(numbers[code]), formatCode=code)
            formats.set("count", str(len(formats)))
        assert cell_styles is not None
        cell_styles.append(copy := deepcopy(cell_styles[style]))
        copy.attrib.update({"numFmtId": str(numbers[code]), "applyNumberFormat": "1"})
        cell_styles.set("count", str(len(cell_styles)))
    return pack(serialize(root))
