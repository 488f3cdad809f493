from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightsheet.xlsx.formulas.text import Structured, parse


@pytest.mark.parametrize(
    ("text", "below"),
    [
        ("A1+$B$2*C$3-$D4", "A2+$B$2*C$3-$D5"),
        ("SUM($D$2:D2)", "SUM($D$2:D3)"),
        ("SUM(D2:D$2)", "SUM(D$2:D3)"),
        ("SUM(A:$B,3:$9)", "SUM(A:$B,4:$9)"),
        ('\'It\'\'s A1\'!A1&"A1 ""B2"""', '\'It\'\'s A1\'!A2&"A1 ""B2"""'),
        ("'Q1'!A1+'2026'!A1+Übersicht!A1", "'Q1'!A2+'2026'!A2+Übersicht!A2"),
        ("SUM(Jan:Dec!B2,'Jan 1:Dec 1'!B2:C3)", "SUM(Jan:Dec!B3,'Jan 1:Dec 1'!B3:C4)"),
        ("[1]Rates!A1+'[2]Old rates'!A1+[1]!Rate", "[1]Rates!A2+'[2]Old rates'!A2+[1]!Rate"),
        ("SUM(Data!A1:Data!A4)", "SUM(Data!A2:A5)"),
        ("SUM(A1#)+LOG10(A1)+1E5+YTD2026+A1B+Q1.total", "SUM(A2#)+LOG10(A2)+1E5+YTD2026+A1B+Q1.total"),
        ("T1[[#This Row],[A1]]+T[a'[A1'] b]+[@B2]+C3", "T1[[#This Row],[A1]]+T[a'[A1'] b]+[@B2]+C4"),
        ("A1:INDEX(B:B,C1)", "A2:INDEX(B:B,C2)"),
        ("#REF!A1+Data!#REF!+A1", "#REF!A1+Data!#REF!+A2"),
        ("IF(A1,\n {1,2;3,4}, A1:B2 B1:C2)", "IF(A2,\n {1,2;3,4}, A2:B3 B2:C3)"),
        ("A1048576", "A1"),
    ],
)
def test_filling_down_moves_relative_rows_and_nothing_else(text, below):
    assert parse(text).translate(1).text == below


def test_filling_right_moves_relative_columns():
    assert parse("Z1+$A1+SUM(B:B,1:1)").translate(0, 2).text == "AB1+$A1+SUM(D:D,1:1)"


def test_a_reference_tells_its_book_and_sheets():
    (ref,) = parse("'[3]Jan 1:Bob''s'!$B2:C$9").refs
    assert (ref.book, ref.sheet, ref.last_sheet) == ("3", "Jan 1", "Bob's")
    assert (ref.top, ref.left, ref.bottom, ref.right) == (2, 2, 9, 3)


def test_a_stretched_cell_becomes_a_range_and_a_lost_one_an_error():
    assert parse("SUM($B$2)").rewrite(lambda ref: replace(ref, bottom=9)).text == "SUM($B$2:$B$9)"
    lost = parse("Data!A1+B1").rewrite(lambda ref: None if ref.sheet else ref)
    assert (lost.text, len(lost.refs)) == ("Data!#REF!+B1", 1)


def test_row_pieces_leave_relative_rows_as_numbers():
    assert parse('SUM($D$2:D2)&"A1"&E1').row_pieces() == ["SUM($D$2:D", 2, ')&"A1"&E', 1]
    assert parse("[@a]*$B$1").row_pieces() == ["[@a]*$B$1"]


@pytest.mark.parametrize(
    ("text", "table", "items", "first", "last"),
    [
        ("T[]", "T", [], None, None),
        ("T[#All]", "T", ["#all"], None, None),
        ("[@[Unit price]]", None, ["#this row"], "Unit price", "Unit price"),
        ("T[[#Headers],[#Data],[a]:[b]]", "T", ["#headers", "#data"], "a", "b"),
        (r"\_Prime.1[calc='#*'#]", r"\_Prime.1", [], "calc=#*#", "calc=#*#"),
        ("T[[#This Row],['# of '[kg']]]", "T", ["#this row"], "# of [kg]", "# of [kg]"),
    ],
)
def test_structured_references_are_read(text, table, items, first, last):
    assert parse(text).structured == (Structured(table, frozenset(items), first, last),)


def test_names_are_listed():
    assert parse('IF(TRUE,Rate,Data!Local)&"Quoted"').names == ("Rate", "Local")


@given(st.text("AB1$:!'\"[]#(), @"))
def test_any_text_is_accepted_and_survives_a_move_and_back(text):
    formula = parse(text)
    assert formula.translate(0).text == text
    assert formula.translate(0, 1).translate(0, -1).tokens == formula.tokens


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("SUM( A2 )+B2*2+MAX(C2,0)+SUM(D2*2)+ROUND(E2,0)", [1]),
        ("SUBTOTAL(109,A2)+SUMIF(B2,C2,D2)", [1, 2, 4]),
        ("_xlfn.XLOOKUP(IF(A2,{1,2},(B2)),C2,D2,E2)", [3, 4]),
    ],
)
def test_a_cell_where_a_range_is_expected_is_marked(text, columns):
    assert [ref.left for ref in parse(text).refs if ref.aggregated] == columns
