from pathlib import Path

import pytest

from evalledger.engine import InputError
from evalledger.engine.files.tables.headers import RawRow
from evalledger.engine.files.tables.reading import Reading
from evalledger.engine.files.tables.rows import Row, under_header, with_known_names

READING = Reading(Path("a.csv"), needed=["q"])


def fields(*lines):
    raw_rows = [RawRow(number, line.split(",")) for number, line in enumerate(lines, start=1)]
    return [row.fields for row in under_header(READING, raw_rows)]


def test_a_known_column_takes_the_known_spelling_and_others_are_only_trimmed():
    assert fields(" Q , My Note ", " x , y ") == [{"q": " x ", "My Note": " y "}]


def test_of_two_names_that_fold_alike_only_the_exact_one_is_the_known_column():
    assert fields("Q,q", "1,2") == [{"Q": "1", "q": "2"}]


def test_a_column_with_no_name_is_left_out_and_a_short_row_is_padded():
    assert fields(",q,,note,", "0,x", "1,y,,n, , ") == [
        {"q": "x", "note": ""},
        {"q": "y", "note": "n"},
    ]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["Title", "q,n,", "x,1,extra"], "a.csv:3: the row has more cells than the 2 that line 2"),
        (["n,q", "1"], 'a.csv:2: the row ends before the column "q"'),
        (["Title", "Q, Q", "1,2"], 'a.csv:2: two columns are named "q"'),
    ],
)
def test_a_row_that_does_not_fit_the_header_is_refused(lines, said):
    with pytest.raises(InputError, match=said):
        fields(*lines)


@pytest.mark.parametrize("last", ["Total,3", "grand totals:,$3.50", ",Sum", "TOTAL,"])
def test_a_last_row_of_totals_is_not_data(last):
    assert len(fields("q,n", "x,3", last)) == 1


@pytest.mark.parametrize(
    "lines",
    [
        ["q,n", "x,3", "Total,three"],
        ["q,n", "Total,3", "x,3"],
        ["q,n", "x,3", "Total cost,3"],
        ["q", "q", "Total"],
        ["q,n", "q,1", "x,n"],
    ],
)
def test_a_case_that_only_resembles_totals_or_the_header_is_kept(lines):
    assert len(fields(*lines)) == 2


def test_the_header_of_a_joined_file_is_not_data():
    assert fields("q,n", "x,1", "\ufeffq,n", "y,2") == [{"q": "x", "n": "1"}, {"q": "y", "n": "2"}]


def test_each_json_row_is_given_the_known_names_whatever_the_order_of_its_keys():
    rows = [Row(1, {"Q": 1, "n": 2}), Row(5, {"n": 3, "Q": 4})]
    assert with_known_names(READING, rows) == [
        Row(1, {"q": 1, "n": 2}),
        Row(5, {"q": 4, "n": 3}),
    ]
