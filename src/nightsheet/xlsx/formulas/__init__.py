"""Excel formulas: the references in their text, and the values that a workbook caches for them."""
