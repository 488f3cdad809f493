"""The databases whose SQL can be read with certainty, and how each spells a name and a text."""

from enum import StrEnum

from nightsheet.errors import NightsheetError


class Dialect(StrEnum):
    POSTGRESQL = "postgresql"
    MYSQL = "mysql"
    SQLITE = "sqlite"

    def name_sql(self, *parts: str) -> str:
        # SQLite takes a double-quoted name that it cannot find for a text; one in backticks is always a name.
        quote = '"' if self is Dialect.POSTGRESQL else "`"
        return ".".join(quote + part.replace(quote, quote * 2) + quote for part in parts)

    def text_sql(self, text: str) -> str:
        if "\0" in text:
            raise NightsheetError(f"{text!r} holds a NUL character, which SQL cannot carry; remove it")
        if self is Dialect.MYSQL:
            text = text.replace("\\", "\\\\")
        return "'" + text.replace("'", "''") + "'"

    def fold(self, name: str) -> str:
        """A name in the form in which two spellings of it are equal."""
        return name if self is Dialect.POSTGRESQL else name.lower()
