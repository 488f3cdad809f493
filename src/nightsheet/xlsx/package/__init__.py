"""A workbook as a file holds it: parts, sheets, Tables and styles."""
