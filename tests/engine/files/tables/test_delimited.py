from pathlib import Path

import pytest

from evalledger.engine import InputError
from evalledger.engine.files.tables.delimited import read_delimited
from evalledger.engine.files.tables.reading import Reading


def read(text, name="a.csv"):
    return read_delimited(Reading(Path(name), optional=["id", "question"]), text)


def cells(text):
    return [row.cells for row in read(text).rows]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_the_delimiter_is_the_one_that_shows_the_known_columns(delimiter):
    assert read(f"id{delimiter}question\n1{delimiter}a,b;c|d\n").delimiter == delimiter


def test_with_no_known_column_it_is_the_one_that_lines_the_rows_up():
    assert read("a;b,c,d\n1;2,5\n3;4\n5;6\n").delimiter == ";"


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.TSV", "\t"), ("a.tab", "\t")])
def test_with_one_column_the_suffix_chooses(name, delimiter):
    assert read("question\nx\n", name).delimiter == delimiter


@pytest.mark.parametrize("first_line", ["sep=:", "SEP=:", '"sep=:",,'])
def test_a_declared_delimiter_is_obeyed_and_its_line_is_counted(first_line):
    [row] = read(f"{first_line}\nid,question:b\n").rows
    assert (row.line, row.cells) == (2, ["id,question", "b"])


def test_a_row_has_the_line_that_it_starts_on_and_empty_rows_are_left_out():
    rows = read('id,question\n1,"two\nlines"\n\n , \u200b\n2,x\n').rows
    assert [row.line for row in rows] == [1, 2, 6]


def test_spaces_after_delimiters_are_dropped_only_if_the_header_has_them():
    assert cells('id, question,\n1, "a, b",\n')[1] == ["1", "a, b", ""]
    assert cells("id, question,note\n1, a, b\n")[1] == ["1", " a", " b"]
    assert cells("question\n a\n")[1] == [" a"]


def test_tsv_may_use_quotes_or_take_them_as_text():
    assert cells('id\tquestion\n1\t"a\tb"\n')[1] == ["1", "a\tb"]
    assert cells('id\tquestion\n1\t"Hi" she said\n')[1] == ["1", '"Hi" she said']


def test_csv_with_a_stray_quote_is_refused():
    with pytest.raises(InputError, match=r"a\.csv:2: a quoted cell is not closed properly"):
        read('id,question\n1,"Hi" she said\n')


def test_a_cell_may_be_longer_than_the_csv_module_allows_by_default():
    assert len(cells("question\n" + "x" * 200_000)[1][0]) == 200_000
