"""Excel's functions and operators. Each is written once, for single values and for columns of them."""
