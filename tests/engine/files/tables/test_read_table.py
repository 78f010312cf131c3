import csv
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalledger import engine
from evalledger.engine.files.tables.read_table import read_table

ROWS = [
    {"id": "007", "question": 'Caf\u00e9, "quoted";\nsecond line', "final": "NA"},
    {"id": "8", "question": "x" * 20_000, "final": "1.5"},
]


def delimited(delimiter=",", header=("id", "question", "final"), before=(), between=()):
    rows = [*before, header, ROWS[0].values(), *between, ROWS[1].values()]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(*cells):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the next sheet"])
    sheet = book.create_sheet("Cases")
    for row in (
        ["Title"],
        [],
        ["ID", "Question", "Final"],
        [7, ROWS[0]["question"], "NA"],
        [8, "x" * 20_000, 1.5],
        *cells,
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(data := io.BytesIO())
    return data.getvalue()


SAVED = {
    "plain.csv": delimited().encode(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "windows.csv": delimited(";").encode("cp1252"),
    "unicode.txt": delimited("\t").encode("utf-16"),
    "unmarked.tsv": delimited("\t").encode("utf-16-le"),
    "declared.csv": ("sep=|\r\n" + delimited("|")).encode(),
    "titled.csv": delimited(before=[["Cases, March"], []], between=[[], ["", "", ""]]).encode(),
    "headers.csv": delimited(header=(" ID", "Question ", "FINAL")).encode(),
    "totalled.csv": (delimited() + "Total,,1.5\r\n").encode(),
    "joined.csv": delimited(between=[("id", "question", "final")]).encode(),
    "array.json": json.dumps(ROWS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 1, "cases": ROWS}).encode(),
    "lines.json": "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"),
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert [row.fields for row in read_table(tmp_path / name, ROWS[0]).rows] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", b"id,question\n1,one, two\n", "a.csv:2: the row has more cells"),
        ("a.csv", b'id,question\n1,ok\n2,"never closed\n3,x\n', "a.csv:3: a quoted cell"),
        ("a.csv", b"id,question\n1\n", 'a.csv:2: the row ends before the column "question"'),
        ("a.csv", b"question,question\n1,2\n", "two columns"),
        ("a.csv", b"id,question\n", "no rows"),
        (
            "a.csv",
            b"id,question\n1,caf\xc3\xa9\n2,caf\xe9\n",
            "a.csv:3: this is not text in one encoding",
        ),
        ("a.csv", b"id,question\nx,1\nx,2\n", 'a.csv:3: duplicate id "x"; line 2'),
        ("a.csv", b"id,qestion\n1,2\n", 'a.csv:2 has no field "question". Did you mean "qestion"?'),
        (
            "a.jsonl",
            b'{"question": 1}\n{"question": \n{"question": 3}\n',
            "a.jsonl:2: this is not valid JSON",
        ),
        ("a.jsonl", b'{"question": 1, "question": 2}', "appears twice"),
        ("a.json", b'[{"question": 1},', "never closed"),
        ("a.json", b'{"question":' + b"[" * 100_000, "nested more than 100 deep"),
        ("a.xlsx", b"PK\x03\x04 nonsense", "not a readable xlsx"),
        ("a.xlsx", workbook([9, "=A1", 1]), "a.xlsx:6: the formula in B6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_its_line_and_cause(project, name, content, said):
    (project.folder / name).write_bytes(content)
    assert said in project.setup().edit(cases=name).refused()


@given(
    st.binary() | st.text('ab,;"\t\n\r{}[]:1\ufeff ').map(str.encode),
    st.sampled_from(["a.csv", "a.json", "a.tsv"]),
)
def test_no_bytes_crash_the_table_reader(tmp_path, content, name):
    (tmp_path / name).write_bytes(content)
    with suppress(engine.InputError):
        assert read_table(tmp_path / name, ["a"]).rows


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_survive_the_table_reader(tmp_path, cells, delimiter, encoding):
    rows = [{"id": str(n), "question": cell} for n, cell in enumerate(cells)]
    with open(tmp_path / "a.csv", "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    assert [row.fields for row in read_table(tmp_path / "a.csv", rows[0]).rows] == rows


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("a,b\n1.234,x\n", "."),
        ("a\tb\n1,234\tx\n", "."),
        ("a;b\n1,234;2,5\n", "?"),
        ("a;b\n1,234;x\n2,5;x\n", ","),
        ('a,b\n"2,5",x\n', ","),
        ('{"a": 2.5}\n{"a": "2,5"}\n{"b": "2.5"}\n', ","),
    ],
)
def test_the_decimal_mark_comes_from_the_column_or_else_from_the_delimiter(tmp_path, text, mark):
    (tmp_path / "a.csv").write_text(text)
    assert read_table(tmp_path / "a.csv", ["a"]).decimal_mark("a") == mark


def test_the_columns_are_those_of_any_row_in_order_of_appearance(tmp_path):
    (tmp_path / "a.NDJSON").write_text('{}\n{"b": 1}\n{"a": 1, "b": 2}\n')
    assert read_table(tmp_path / "a.NDJSON").columns == ["b", "a"]


def test_a_needed_spelling_wins_over_an_optional_one(tmp_path):
    (tmp_path / "a.csv").write_text("QUESTION,ID\nx,1\n")
    table = read_table(tmp_path / "a.csv", needed=["Question"], optional=["question", "id"])
    assert table.columns == ["Question", "id"]


@pytest.mark.parametrize("text", ["a,b\n1,é\n", '{"a": "é"}'])
def test_a_table_knows_its_encoding(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="cp1252")
    assert read_table(tmp_path / "a.txt").encoding == "Windows-1252"


def test_a_workbook_ignores_a_named_encoding(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook())
    table = read_table(tmp_path / "a.xlsx", ROWS[0], encoding="shift_jis")
    assert [row.fields for row in table.rows] == ROWS
    assert table.encoding == "UTF-8"


def test_an_old_excel_file_is_named_as_one(tmp_path):
    (tmp_path / "a.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1"))
    with pytest.raises(engine.InputError, match="old or encrypted Excel file"):
        read_table(tmp_path / "a.xls")
