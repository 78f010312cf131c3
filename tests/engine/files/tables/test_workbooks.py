import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from evalledger.engine import InputError
from evalledger.engine.files.tables import workbooks
from evalledger.engine.files.tables.reading import Reading


def saved(book):
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def book_of(**rows_by_sheet):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in rows_by_sheet.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def with_xml_replaced(book, old, new):
    """For what other programs write, and openpyxl does not."""
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved(book))) as source, zipfile.ZipFile(data, "w") as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return data.getvalue()


def read(data, sheet=None):
    rows = workbooks.read_workbook(Reading(Path("a.xlsx"), ["id", "question"]), data, sheet)
    return {row.line: row.cells for row in rows}


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (True, "General", "TRUE"),
        (0, "General", "0"),
        (7, "000", "007"),
        (7, "0.00", "7"),
        (1234567890123456, "General", "1234567890123456"),
        (1 / 3, "General", "0.333333333333333"),
        (datetime.datetime(2024, 3, 1), "yyyy-mm-dd", "2024-03-01"),
        (datetime.datetime(2024, 3, 1, 9, 30), "yyyy-mm-dd hh:mm", "2024-03-01T09:30:00"),
        ("a_x000D_\nb", "General", "a\nb"),
    ],
)
def test_a_cell_is_the_text_that_a_person_sees(value, number_format, text):
    book = book_of(only=[[value]])
    book["only"]["A1"].number_format = number_format
    assert read(saved(book)) == {1: [text]}


def test_rows_keep_their_numbers_and_are_padded_to_one_width():
    book = book_of(only=[["id", "question"], [], [" "], [1]])
    assert read(saved(book)) == {1: ["id", "question"], 4: ["1", ""]}


def test_the_sheet_is_the_one_named_or_the_first_visible_with_the_most_known_columns():
    book = book_of(
        notes=[["id"]],
        hidden=[["id", "question", "h"]],
        first=[["id", "question"]],
        wider=[["id", "question", "w"]],
    )
    book["hidden"].sheet_state = "hidden"
    data = saved(book)
    assert read(data) == {1: ["id", "question"]}
    assert read(data, "notes") == {1: ["id"]}
    assert read(data, "hidden") == {1: ["id", "question", "h"]}
    with pytest.raises(InputError, match=r'no sheet "Note"\. Did you mean "notes"'):
        read(data, "Note")


@pytest.mark.parametrize(
    ("cell", "text"),
    [(b'<c r="B1"><f>1+1</f><v>2</v>', "2"), (b'<c r="B1" t="str"><f>1+1</f><v></v>', "")],
)
def test_a_formula_is_its_saved_value(cell, text):
    data = with_xml_replaced(book_of(only=[["x", 5]]), b'<c r="B1" t="n"><v>5</v>', cell)
    assert read(data) == {1: ["x", text]}


def test_a_formula_with_no_saved_value_matters_only_on_a_sheet_that_is_read():
    data = saved(book_of(cases=[["id"]], sums=[["=1+1"]]))
    assert read(data, "cases") == {1: ["id"]}
    with pytest.raises(InputError, match="the formula in A1 has no saved value"):
        read(data, "sums")


def test_rows_beyond_a_wrongly_recorded_extent_are_read():
    data = with_xml_replaced(book_of(only=[["id"], [1], [2]]), b'ref="A1:A3"', b'ref="A1:A1"')
    assert list(read(data)) == [1, 2, 3]


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks past the limit"):
        read(saved(book_of(only=[["id"]])))
