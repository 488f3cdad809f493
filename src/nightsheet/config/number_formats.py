"""Excel's number format codes: checking one that a user typed, and telling what a cell with one will show."""

import re
import unicodedata
from functools import lru_cache

# The formats that a file names only by number. Those that follow the reader's locale are given in a wide form.
BUILT_IN = {
    **dict.fromkeys((14, *range(27, 32), *range(34, 37), *range(50, 59), *range(71, 75), 77, 81), "yyyy-mm-dd"),
    **dict.fromkeys((20, 32, 75), "h:mm"),
    **dict.fromkeys((21, 33, 76), "h:mm:ss"),
    **dict.fromkeys((5, 6, 42), "$#,##0_)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00_)"),
    **dict.fromkeys((37, 38, 41), "#,##0_)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00_)"),
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    49: "@",
    78: "mm:ss",
    79: "[h]:mm:ss",
    80: "mm:ss.0",
}
GENERAL = "General"
CURRENCY = "currency"
ANY_CURRENCY = "¤"  # in a template's number format, it stands for the tenant's currency
"""Stands for the format of each tenant's own currency."""

_MAX_LENGTH, _MAX_SECTIONS = 255, 4
_GENERAL_DIGITS = 11
_NARROW = ",.:;'()-/ "  # each is about half as wide as a digit
_ESCAPED = r'"[^"]*"|[\\_*].'
_WORD = r"[a-zÀ-ÖØ-öø-ž]+|[^\W\d_a-z]+"  # in yyyy年, the code and the word are apart
_PIECE = re.compile(rf"{_ESCAPED}|\[[^\[\]]*\]|AM/PM|A/P|(?<=[0#?.])E[+-](?=[0#?])|{_WORD}|.", re.I | re.DOTALL)
_LITERALS = re.compile(rf"{_ESCAPED}|\[(?![hms]+\])[^\]]*\]|general", re.IGNORECASE)
_BRACKETS = re.compile(
    r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?(?:[1-9]|[1-4]\d|5[0-6])|h+|m+|s+|\$[^\]]*|dbnum[1-4]"
    r"|(?:[<>=]|<=|>=|<>) ?-?\d*\.?\d+)\]",
    re.IGNORECASE,
)
_DATE_CODES = re.compile("[ymdhs]+", re.IGNORECASE)


def checked_format(code: str) -> str:
    """The format with its words in quotes, as in `0.00 "USD"`. Raises ValueError if Excel would not take it."""
    if not code.replace("\u00a0", " ").replace("\u202f", " ").isprintable():
        raise ValueError("the format holds a control character")
    sections = sections_of(code)
    if len(sections) > _MAX_SECTIONS:
        raise ValueError(f'the format has over {_MAX_SECTIONS} sections; write a semicolon that is text as ";"')
    checked = ";".join(_checked_section(pieces, is_alone=len(sections) == 1) for pieces in sections)
    if len(checked) > _MAX_LENGTH:
        raise ValueError(f"the format is over {_MAX_LENGTH} characters long")
    return checked


@lru_cache(maxsize=256)
def has_currency(code: str) -> bool:
    """Whether it shows a symbol such as €, or names a currency as in `[$CHF]`."""
    shown = re.sub(r"\[\$-[^\]]*\]|_.", "", code)  # a language, and the room that a character would take
    return any(unicodedata.category(character) == "Sc" for character in shown)


@lru_cache(maxsize=256)
def is_date_format(code: str) -> bool:
    return bool(_DATE_CODES.search(_LITERALS.sub("", code)))


def is_calendar_format(code: str) -> bool:
    """Whether a format shows a day or a year."""
    return bool(re.search("[dy]", _LITERALS.sub("", code), re.IGNORECASE))


@lru_cache(maxsize=256)
def wraps_at(code: str) -> float | None:
    """The length in days at which a clock format such as `h:mm` starts again from 0. Other formats give None."""
    codes = re.sub("am/pm|a/p", "", _LITERALS.sub("", code.lower())).partition(";")[0]
    if re.search(r"[\[dy]", codes) or not re.search("[hs]", codes):
        return None
    return 1.0 if "h" in codes else 1 / 24 if "m" in codes else 1 / 1440


@lru_cache(maxsize=256)
def elapsed_format(code: str) -> str:
    """A clock format changed so that it does not wrap around: `[h]:mm` for `h:mm`."""
    sections = []
    for pieces in sections_of(code):
        # In Excel, the locale code F400 replaces the whole format by the system's time of day.
        kept = [piece for piece in pieces if piece.upper() not in ("AM/PM", "A/P", "[$-F400]", "[$-X-SYSTIME]")]
        first = next((at for at, piece in enumerate(kept) if _DATE_CODES.fullmatch(piece)), None)
        if first is not None:
            kept[first] = re.sub(r"^(.)\1*", r"[\g<0>]", kept[first])
        sections.append(re.sub(r"(?:\\? )+$", "", "".join(kept)))
    return ";".join(sections)


@lru_cache(maxsize=256)
def date_width(code: str) -> int:
    """About the most characters that a date format shows."""
    shown = max(re.sub(r'\[(?![hms]+\])[^\]]*\]|["\\]', "", code).split(";"), key=len)
    return len(shown) + 5 * len(re.findall("mmmm|dddd", shown)) + len(re.findall(r"\b[dmh]\b", shown))


def number_width(code: str, size: float) -> float:
    """About how many digits wide a number of this size is, with room for its sign. A calendar date gives 0."""
    if not is_date_format(code):
        return _number_width(code, len(f"{size:.0f}") if size >= 1 else 0)
    if unit := re.search(r"\[([hms])\1*\]", code.lower()):
        units = size * {"h": 24, "m": 1440, "s": 86_400}[unit[1]]
        return len(f"{units:.0f}") + _width(_LITERALS.sub("", code.partition(";")[0])) - len(unit[0])
    return 0


@lru_cache(maxsize=1024)
def _number_width(code: str, digits: int) -> float:
    widths = [0.0]
    for pieces in sections_of(code)[:2]:
        pattern = "".join(piece for piece in pieces if piece in "0#?,.%")
        whole, point, decimals = pattern.replace("%", "").partition(".")
        thousands = len(whole + decimals) - len((whole + decimals).rstrip(","))
        shown = max(digits + 2 * pattern.count("%") - 3 * thousands, whole.count("0"), 1)
        if any(piece.upper() in ("E+", "E-") for piece in pieces):
            shown = 3
        elif not pattern:
            shown = min(shown, _GENERAL_DIGITS)
        commas = (shown - 1) // 3 if "," in whole.rstrip(",") else 0
        text = "".join(map(_shown_literal, pieces)) + "," * commas + point + decimals.rstrip(",")
        widths.append(shown + _width(text) + (0.5 if len(widths) == 1 else 0))
    return max(widths)


def _shown_literal(piece: str) -> str:
    if piece in "0#?,.@" or piece.startswith("*") or piece.lower() == "general":
        return ""
    if piece.startswith("["):
        return piece[2:-1].partition("-")[0] if piece.startswith("[$") else ""
    return piece[1:] if piece[0] in "\\_" else piece.strip('"')


def _width(text: str) -> float:
    return sum(0.5 if character in _NARROW else 1.5 if character == "%" else 1 for character in text)


def sections_of(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for piece in _PIECE.findall(code):
        if piece == ";":
            sections.append([])
        else:
            sections[-1].append(piece)
    return sections


def _checked_section(pieces: list[str], is_alone: bool) -> str:
    _refuse_unfinished(pieces)
    pieces = [part for piece in pieces for part in _around_iso_t(piece)]
    words = [piece for piece in pieces if piece.isalpha() and piece.lower() != "general"]
    bare = re.sub(r"s\]?\.0{1,3}(?!0)", "s", _LITERALS.sub("", "".join(pieces)), flags=re.IGNORECASE)
    has_digits = bool(re.search("[0#?]", bare))
    has_value = has_digits or "@" in bare or any(piece.lower() == "general" for piece in pieces)
    dates = [word for word in words if _DATE_CODES.fullmatch(word)]
    if has_value and ("[" in bare or len(dates) > 1 or any("yy" in word.lower() for word in dates)):
        raise ValueError("the format mixes digits with a date or time; put what is text in double quotes")
    if has_digits and "@" in bare:
        raise ValueError('the format mixes digits with @, which stands for text; write the character as "@"')
    texts = words if has_value else [word for word in words if word not in dates]
    if not has_value and any(len(word) > 1 and len(set(word.lower())) == 1 for word in texts):
        raise ValueError("the format has an unknown code; whatever your language, write a date as in dd.mm.yyyy")
    if is_alone and not has_value and not dates and "[" not in bare and texts:
        raise ValueError('this is no Excel number format; write "currency", or one such as "#,##0.00" or "yyyy-mm-dd"')
    return "".join(f'"{piece}"' if piece in texts else piece for piece in pieces)


def _refuse_unfinished(pieces: list[str]) -> None:
    for piece in pieces:
        if piece == '"':
            raise ValueError("the format has a quote that is never closed")
        if piece in ("[", "]"):
            raise ValueError(f'the format has a "{piece}" with no partner')
        if piece in ("\\", "_", "*"):
            raise ValueError(f'the format ends in "{piece}", which needs a character after it')
        if piece.startswith("[") and not _BRACKETS.fullmatch(piece):
            raise ValueError(f"the format has {piece}, which is no colour, condition or currency; put text in quotes")


def _around_iso_t(piece: str) -> list[str]:
    """`ddThh` is two codes with a letter between them."""
    match = re.fullmatch("([dD]+)(T)([hH]+)", piece)
    return list(match.groups()) if match else [piece]
