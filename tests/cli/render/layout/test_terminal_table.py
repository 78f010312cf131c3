from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.cli.render.layout.blocks import TextTable
from evalledger.cli.render.layout.terminal_table import MOST_ROWS_FITTED, table_lines

HEADER = ["name", "cost", "note"]
ROWS = [["中文", "$1,234.50", "one two three four"], ["b", "$2.00", ""]]
TABLE = TextTable(HEADER, ROWS, numeric=(1,))
LINES = [
    "name       cost  note",
    "中文  $1,234.50  one two three four",
    "b         $2.00",
]


def lines(table, width=80):
    return [text for text, _ in table_lines(table, width)]


@pytest.mark.parametrize("width", [35, 160])
def test_columns_are_two_spaces_apart_with_numbers_to_the_right(width):
    assert lines(TABLE, width) == LINES


def test_the_widest_text_wraps_when_the_table_does_not_fit():
    assert lines(TABLE, 34)[1:3] == ["中文  $1,234.50  one two three", "                 four"]


def test_in_too_narrow_a_terminal_numbers_stay_whole_and_text_keeps_twelve_cells():
    table = TextTable(["id", "in all"], [["abcdefghijklmnop", "1,000 tokens"]], numeric=(1,))
    assert lines(table, 5) == ["id                  in all", "abcdefghijkl  1,000 tokens", "mnop"]


def test_a_blank_header_takes_no_line():
    assert lines(TextTable(["", ""], [["a", "b\nc"]])) == ["a  b", "   c"]
    assert lines(TextTable(["", ""], [])) == []
    assert lines(TextTable(["", "x"], [["a", "b"]])) == ["   x", "a  b"]


def test_every_line_of_a_wrapped_header_is_a_title():
    table = TextTable(["worst profile", "n"], [["a", "1"]], numeric=(1,))
    assert list(table_lines(table, 11)) == [
        ("worst         n", "title"),
        ("profile", "title"),
        ("a             1", "plain"),
    ]


@pytest.mark.parametrize("variable", ["TERM=dumb", "FORCE_COLOR=1", "NO_COLOR=1", "COLUMNS=10"])
def test_the_variables_that_rich_reads_change_nothing(monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))
    assert list(table_lines(TABLE, 80)) == list(
        zip(LINES, ["title", "plain", "plain"], strict=True)
    )


def test_a_very_long_table_looks_the_same_but_keeps_one_line_to_a_row():
    rows = ROWS * MOST_ROWS_FITTED + [["c", "$3.00", "x\ny"]]
    shown = list(table_lines(TextTable(HEADER, rows, numeric=(1,)), 20))
    assert len(shown) == 1 + len(rows)
    assert shown[:3] == [(LINES[0], "title"), (LINES[1], "plain"), (LINES[2], "plain")]
    assert shown[-1] == ("c         $3.00  x y", "plain")


CHARACTERS = st.sampled_from(["a", "b", " ", "中", "\n", "\u2028", "e\u0301"])
TEXT = st.lists(CHARACTERS, max_size=40).map("".join)
NUMBER = st.integers(0, 10**12).map("${:,}".format)


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXT, NUMBER, TEXT, TEXT), min_size=1, max_size=3), st.integers(1, 90))
def test_at_any_width_nothing_is_lost_or_added_and_no_line_ends_in_a_space(rows, width):
    shown = lines(TextTable([""] * 4, rows, numeric=(1,)), width)
    cells = [cell for row in rows for cell in row]
    assert Counter("".join("".join(shown).split())) == Counter("".join("".join(cells).split()))
    assert all(row[1] in " ".join(shown).split() for row in rows)
    assert not any(line.endswith(" ") for line in shown)


def test_a_name_that_is_too_long_stays_whole_above_the_rest_of_its_row():
    rows = [["1", "grid/a-long-model/terse", "90%"], ["2", "short", "8%"]]
    table = TextTable(["", "arm", "rate"], rows, numeric=(0, 2), names=1)
    assert [text for text, _ in table_lines(table, 20)] == [
        "   arm          rate",
        "1  grid/a-long-model/terse",
        "                 90%",
        "2  short          8%",
    ]
