"""Where charts, pictures and shapes lie on a sheet. Their markers count rows and columns from 0, and lengths in EMU."""

from collections.abc import Callable

from nightsheet.xlsx.areas import MAX_COLUMN, MAX_ROW, Area
from nightsheet.xlsx.package.workbook import Sheet, Workbook
from nightsheet.xlsx.package.xml import Element, append, child, every, tag_beside

_EMU_PER_POINT = 12_700
_EMU_PER_CHARACTER = 66_675


def anchors_on(workbook: Workbook, sheet: Sheet) -> list[Element]:
    drawings = [workbook.package.xml(part) for part in workbook.package.related(sheet.part, "drawing")]
    return [anchor for root in drawings for anchor in every(root, "twoCellAnchor", "oneCellAnchor")]


def anchor_to_cells(workbook: Workbook, sheet: Sheet) -> None:
    """Tie each drawing that is placed by its distance from the sheet's corner to the cell that it starts in."""
    for part in workbook.package.related(sheet.part, "drawing"):
        for anchor in every(workbook.package.xml(part), "absoluteAnchor"):
            anchor.tag, start = tag_beside(anchor, "oneCellAnchor"), anchor[0]
            for name, axis, size, last in (("col", "x", _width, MAX_COLUMN), ("row", "y", _height, MAX_ROW)):
                distance = max(int(start.attrib.pop(axis)), 0)
                before = _reach(sheet, size, 1, distance + 1, last) - 1
                append(start, name, str(before))
                append(start, f"{name}Off", str(round(distance - sum(size(sheet, at + 1) for at in range(before)))))
            start.tag = tag_beside(start, "from")


def anchored_area(anchor: Element, sheet: Sheet) -> Area:
    top, left = _number(anchor, "from", "row") + 1, _number(anchor, "from", "col") + 1
    if (extent := child(anchor, "ext")) is None:
        bottom = _number(anchor, "to", "row") + bool(_number(anchor, "to", "rowOff"))
        right = _number(anchor, "to", "col") + bool(_number(anchor, "to", "colOff"))
        return Area(top, left, max(top, bottom), max(left, right))
    down = int(extent.attrib["cy"]) + _number(anchor, "from", "rowOff")
    across = int(extent.attrib["cx"]) + _number(anchor, "from", "colOff")
    return Area(top, left, _reach(sheet, _height, top, down, MAX_ROW), _reach(sheet, _width, left, across, MAX_COLUMN))


def anchored_size(anchor: Element, sheet: Sheet) -> tuple[int, int]:
    """The width and height of what an anchor holds."""
    for extent in every(anchor, "ext"):
        if int(extent.get("cx", 0)) and int(extent.get("cy", 0)):
            return int(extent.attrib["cx"]), int(extent.attrib["cy"])

    def length(axis: str, size: Callable[[Sheet, int], float]) -> int:
        cells = range(_number(anchor, "from", axis) + 1, _number(anchor, "to", axis) + 1)
        ends = _number(anchor, "to", f"{axis}Off") - _number(anchor, "from", f"{axis}Off")
        return max(1, round(sum(size(sheet, cell) for cell in cells)) + ends)

    return length("col", _width), length("row", _height)


def _number(anchor: Element, marker: str, name: str) -> int:
    return int(anchor.findtext(f"{{*}}{marker}/{{*}}{name}") or 0)


def _reach(sheet: Sheet, size: Callable[[Sheet, int], float], place: int, length: float, last: int) -> int:
    while (length := length - size(sheet, place)) > 0 and place < last:
        place += 1
    return place


def _height(sheet: Sheet, row: int) -> float:
    return sheet.height(row) * _EMU_PER_POINT


def _width(sheet: Sheet, column: int) -> float:
    return sheet.width(column) * _EMU_PER_CHARACTER
