import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightsheet.tenants.names import MAX_NAME_BYTES, safe_name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Val2 ", "Val2"),
        ("North/South", "North-South"),
        ("../x", "x"),
        ("テスト", "テスト"),
        ("हिन्दी", "हिन्दी"),
        ("Mu\u0308ller & Co.", "Müller-Co"),
        ("-rf", "rf"),
        ("..", "_"),
        ("NUL", "NUL_"),
        ("テ" * 100, "テ" * 20),
    ],
)
def test_names_stay_readable(text, name):
    assert safe_name(text) == name


@given(st.text(st.characters(), max_size=100))
def test_any_text_gives_one_short_plain_piece(text):
    name = safe_name(text)
    assert 0 < len(name.encode()) <= MAX_NAME_BYTES
    assert name.isprintable()
    assert not re.search(r'[\s/\\:*?"<>|.%]|^-', name)
