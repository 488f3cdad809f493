"""Where finished workbooks are kept."""
