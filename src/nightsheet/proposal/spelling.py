"""A database's names in the files of a workspace, where none may become anything but a name."""

import json
import re


def toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_text(name)


def comment(text: str, mark: str = "#") -> str:
    """A line break in `text` would end the comment."""
    return f"{mark} {''.join(character if character.isprintable() else ' ' for character in text)}"
