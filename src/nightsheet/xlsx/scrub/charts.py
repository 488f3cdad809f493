"""The copies of cells that charts and linked text boxes keep."""

from nightsheet.xlsx.package.workbook import Workbook
from nightsheet.xlsx.package.xml import child, every, local_name, remove


def remove_chart_caches(workbook: Workbook) -> None:
    package = workbook.package
    for part in package.everywhere("chart", "chartEx"):
        root = package.xml(part)
        for cache in every(root, "strCache", "multiLvlStrCache", "dlblRangeCache", "dlblFieldTableCache", "geoCache"):
            remove(cache)
        for cache in every(root, "numCache"):  # its number format is design, and stays for the cache that replaces it
            cache[:] = every(cache, "formatCode")
        for source in every(root, "numDim", "strDim", "txData"):
            if child(source, "f") is not None:
                source[:] = [element for element in source if local_name(element) not in ("lvl", "v")]
    for part in package.everywhere("drawing", "chartUserShapes"):
        for shape in every(package.xml(part), "sp"):
            if shape.get("textlink"):
                for text in every(shape, "t"):
                    text.text = ""
