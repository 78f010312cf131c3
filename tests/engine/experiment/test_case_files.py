"""Files of cases as people have them: every row is read, or the plan says which is not."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import zipfile

import openpyxl
import pytest

from evalledger import engine
from evalledger.engine.experiment.cases import CaseFile
from evalledger.engine.files.tables import read_table as tables
from support.project import cli

TWO = [{"question": "One?", "n": 1}, {"question": "Two?", "n": 2}]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="a.csv", needed=(), **keys):
        if not isinstance(content, str | bytes):
            content, name = json.dumps(content), "a.json"
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "exp.yaml").write_text(json.dumps({"cases": {"file": name, **keys}}))
        return CaseFile(engine.load("exp.yaml"), needed)

    return read


@pytest.fixture
def refused(read):
    def refused(*arguments, **named):
        with pytest.raises(engine.InputError) as caught:
            read(*arguments, **named)
        return str(caught.value)

    return refused


def fields(case_file):
    return [case.fields for case in case_file.cases]


def said(case_file):
    return "\n".join(notice.message for notice in case_file.notices)


# The last row.


@pytest.mark.parametrize(
    "text",
    [
        "op,a,b,want,got\nproduct,2,3,6,6\ndifference,9,2,7,7\nsum,4,4,8,9\n",
        "op,a,b,want,got\nproduct,2,3,6,6\ndifference,9,2,7,7\nsum,4,4,8,\n",
        "op,a,b,want,got\nadd,1,1,2,2\nadd,3,3,6,7\nsum,4,4,8,9\n",
        "op,letters\ncat,3\nhorse,5\nTotal,5\n",
        "op,note\ncat,a pet\ndog,a pet\ntotal,\n",
    ],
)
def test_a_last_row_that_does_not_sum_the_rest_is_a_case(read, text):
    case_file = read(text, needed=["op", "got"])
    assert len(case_file.cases) == 3
    assert "line 4" in said(case_file) and "is kept" in said(case_file)


def test_sum_is_plainly_a_value_where_another_row_has_it(read):
    case_file = read("op,a\nsum,1\nmax,2\nsum,3\n", needed=["op"])
    assert (len(case_file.cases), said(case_file)) == (3, "")


@pytest.mark.parametrize(
    "text",
    [
        "question,n\nOne?,1\nTwo?,2\nTotal,3\n",
        "question;n\nOne?;1,25\nTwo?;2,5\nGrand total:;3,8\n",
        "id,question,n\n1,One?,1\n2,Two?,2\nTotal,,1.5\n",
        "id,question\n1,One?\n2,Two?\nTOTAL,\n",
    ],
)
def test_a_row_of_totals_is_left_out_and_named(read, text):
    case_file = read(text, needed=["question"])
    assert [case["question"] for case in fields(case_file)] == ["One?", "Two?"]
    assert "line 4" in said(case_file) and "left out" in said(case_file)


def test_a_repeated_header_and_an_empty_object_are_named(read):
    assert "on lines 3 and 5" in said(read("question,n\nx,1\nquestion,n\ny,2\nquestion,n\nz,3\n"))
    assert "left out: line 2" in said(read('{"a": 1}\n{}\n', "a.jsonl"))
    assert "left out: row 2" in said(read({"data": [{"a": 1}, {}]}))


# The header.


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("text,lang\nHello,en\nBonjour,fr\nSelamat pagi,id\nHola,es\nCiao,it\n", []),
        ("Text;Language\nHello;en\nHalo;ID\nHei;no\nHola;es\nCiao;it\n", []),
        ("text,type\nGo.,command\nWhy?,question\nHi,greeting\nType it,input\nOh,cry\n", []),
        ("Text,Label\nHi,no\nOpen it,instruction\nWhy,question\nOh,no\nAh,no\n", []),
        ("Text,Label\nHi,Greeting\nWhy,Question\nOh,Cry\nHow,Question\nYo,Greeting\n", []),
        ("Word,Class\nrun,verb\nquestion,noun\ncat,noun\nred,adjective\nup,adverb\n", []),
        ("lang\nid\nen\nfr\nes\nit\n", []),
        ("text,intent,slot\nhi,a,b\nmy id?,question,id\nyo,a,b\nok,a,b\nno,a,b\n", []),
        ("word\ncat\nprompt\ndog\nquestion\nid\n", []),
        ("word,kind\ncat,noun\ninput,id\nrun,verb\nred,adjective\nup,adverb\n", ["word"]),
        (",text\n0,cat\n1,dog\n2,id\n3,owl\n4,bee\n", []),
        ("text\tlang\nHello\ten\n\nSelamat pagi\tid\n\nHola\tes\n\nHei\tno\n\nCiao\tit\n", []),
    ],
)
def test_a_cell_that_reads_as_a_known_name_does_not_make_its_row_the_header(read, text, needed):
    case_file = read(text, needed=needed)
    assert (len(case_file.cases), said(case_file)) == (5, "")


@pytest.mark.parametrize(
    ("above", "lines"),
    [
        ("Cases for March\n", "line 1"),
        ("Cases for March,\n\nBy Ops,\n", "lines 1 and 3"),
        ("Exported,2024-03-01\n", "line 1"),
        ("Author,Ops\n", "line 1"),
        ("Author,Ops\nChecked,answer\n", "lines 1 and 2"),
        ("# version 2, revised\n", "line 1"),
    ],
)
@pytest.mark.parametrize("needed", [[], ["question"]])
def test_lines_above_the_header_are_named(read, above, lines, needed):
    case_file = read(above + "question,answer\nOne?,a\nTwo?,b\n", needed=needed)
    assert [case["question"] for case in fields(case_file)] == ["One?", "Two?"]
    assert f"leaves out {lines} above it" in said(case_file)


@pytest.mark.parametrize(
    "text",
    [
        "Tickets for May\nid\nalpha\nbeta\n",
        "Cases\nID\nalpha\nbeta\n",
        "smoke tests\nid\nalpha\nbeta\n",
        "tickets\nid\nt1\nt2\n",
    ],
)
def test_one_column_of_ids_is_found_under_a_title(read, text):
    case_file = read(text)
    assert [case.id for case in case_file.cases] == text.splitlines()[2:]
    assert "leaves out line 1 above it" in said(case_file)


@pytest.mark.parametrize(
    "text",
    [
        "What is 2+2?,4\nWhat is 3+3?,6\n",
        "Capital of France?\tParis\nCapital of Peru?\tLima\n",
        "q1,What is it,A\nq2,Who is it,B\n",
        "sum,4,4\nproduct,2,3\n",
        "Hello,en\nBye,en\nHalo,id\n",
        "Name the largest moon of Saturn.\nName a prime number.\n",
    ],
)
def test_a_table_with_no_header_is_refused_as_one(refused, text):
    message = refused(text, needed=["question"])
    assert "a.csv:1: the file seems to have no header" in message and "cases.columns" in message


def test_a_first_row_of_words_may_be_no_header_either(project):
    project.write("a.csv", "cat,gato\ndog,perro\n")
    message = project.setup().edit(cases="a.csv").refused()
    assert 'no field "question"' in message and "cases.columns" in message


def test_where_no_column_is_needed_a_header_like_a_case_is_warned_of(read):
    assert "cases.columns" in said(read("What is 2+2?,4\nWhat is 3+3?,6\n"))


@pytest.mark.parametrize(
    "text", ["country,2020,2021\nPeru,1,2\n", "0,1\n5,6\n", "How old are you?,Name\n41,A\n"]
)
def test_an_unusual_header_is_still_a_header(read, text):
    case_file = read(text)
    assert (len(case_file.cases), said(case_file)) == (1, "")


def workbook(**rows_by_sheet):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in rows_by_sheet.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_a_row_of_invisible_characters_is_an_empty_row(read):
    book = workbook(A=[["\u200b", "\ufeff"], ["a", "b"], ["x", "y"]])
    assert fields(read(book, "a.xlsx")) == [{"a": "x", "b": "y"}]


def test_a_second_sheet_of_cases_is_named(read):
    book = workbook(Notes=[["Read me"]], Dev=[["question"], ["x"]], Test=[["question"], ["y"]])
    assert 'the rows of "Test" are left out' in said(read(book, "a.xlsx"))
    assert said(read(book, "a.xlsx", sheet="Test")) == ""


# Given names.


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '"One, two?",a\nThree?,b\n'),
        ("a.csv", "One, two?;a\nThree?;b\n"),
        ("a.csv", '"One, two?", a\nThree?, b\n'),
        ("a.txt", "One, two?\ta\nThree?\tb\n"),
        ("a.json", '[["One, two?", "a"], ["Three?", "b"]]'),
        ("a.json", '{"name": "x", "values": [["One, two?", "a"], ["Three?", "b"]]}'),
        ("a.jsonl", '["One, two?", "a"]\n["Three?", "b"]\n'),
        ("a.yaml", "- ['One, two?', a]\n- ['Three?', b]\n"),
        ("a.xlsx", workbook(A=[["One, two?", "a"], ["Three?", "b"]])),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "",
)
def test_columns_names_a_table_that_has_no_header(read, name, content):
    named = read(content, name, ["question"], columns=["Question", "answer"])
    headed = read('question,answer\n"One, two?",a\nThree?,b\n')
    assert [case.content for case in named.cases] == [case.content for case in headed.cases]
    assert (named.columns, said(named)) == (["question", "answer"], "")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "Well, why?\nSo, how?\n"), ("a.json", '["Well, why?", "So, how?"]')],
)
def test_one_name_makes_a_case_of_each_line_or_item(read, name, text):
    assert fields(read(text, name, columns="q")) == [{"q": "Well, why?"}, {"q": "So, how?"}]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("a,1,x\nb,2,y\n", ["q", "n"], "a.csv:1: the row has more cells, 3, than the 2 named"),
        ("a,1\nb\n", ["q", "n"], "a.csv:2: the row has fewer cells, 1, than the 2 named"),
        ("a,1\nb,2\n", ["q"], "more cells, 2, than the 1 named"),
        ("Q,N\na,1\n", ["q", "n"], "has a header of its own"),
        ("a,1\n", ["q", "q"], 'two columns are named "q"'),
        ("a,1\n", [], "give a name for each column"),
        (TWO, ["q", "n"], "its rows have names of their own"),
        ([["a", 1], ["b"]], ["q", "n"], "fewer cells"),
    ],
)
def test_names_that_do_not_fit_are_refused_at_their_key(refused, content, columns, message):
    found = refused(content, columns=columns)
    assert "exp.yaml:1: cases.columns: " in found and message in found


def test_a_header_under_other_names_is_warned_of(read):
    assert "looks like a header" in said(read("text,size\na,1\nb,2\n", columns=["q", "n"]))
    assert "or a title" in said(read("Our cases,\na,b\nc,d\n", columns=["q", "n"]))


# Quotes.


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", 'id\tquestion\n1\tPlain\n2\t"Open\n3\tMiddle\n4\tA nail of 5"\n'),
        ("a.tsv", 'question\tanswer\nHow many?\t4\n"To be\tHamlet\nWho?\tMe\nor not"\tNo\n'),
        ("a.tsv", 'question\tanswer\nA\tx\n"Open\ty\n\nB\t12"\n'),
        ("a.csv", 'id,question,answer\nq1,Plain,a\nq2,"Well, open,b\nq3,Middle,c\nq4,Shut",d\n'),
        ("a.tsv", 'id\tquestion\tn\n1\tA\tx\n2\t"Open\tx\n3\tShort\n4\tShut"\tx\n'),
        ("a.csv", 'question,n\nA,1\n"Add 2+2,400\nAdd 3+3,600\nA nail of 5",300\n'),
        ("a.csv", 'question;answer\nPlain;a\n"Open;b\nMiddle;c\nShut";d\n'),
        ("a.csv", 'id,question\n1,"Fine, thanks"\n2,"Open\n3,Middle\n4,Shut"\n'),
    ],
)
def test_quotes_that_swallow_rows_are_refused_with_both_lines(refused, name, text):
    assert 'a quote (") that opens on line 3 and closes on line 5' in refused(text, name)


@pytest.mark.parametrize(
    ("delimiter", "cell"),
    [
        (",", "Dear team\nThanks, Ops"),
        (",", "Hello, you\nWhat now, then?\nBye, all"),
        (",", "It costs\n$1,200 a year"),
        (",", "Sum this:\nname,age,town\nA,3,B"),
        (",", "What is f(1,2)?\nExplain."),
        (",", "def f(a,b):\n  return g(a,b)"),
        (",", "Roses\n\nViolets\n"),
        ("\t", "def f():\n\treturn 1"),
        ("\t", "First\nSecond"),
        (";", "int a;\nint b;\nreturn a; // done"),
    ],
)
@pytest.mark.parametrize("header", [["id", "question"], ["question", "n"], ["topic", "question"]])
def test_a_cell_of_several_lines_is_read_without_a_word(read, delimiter, cell, header):
    others = {"id": "12", "n": "34", "topic": ["tax", "law"]}
    lines = [delimiter.join(header)]
    for index, question in enumerate([f'"{cell}"', "Plain"]):
        cells = [question if name == "question" else others[name][index] for name in header]
        lines.append(delimiter.join(cells))
    case_file = read("\n".join(lines))
    assert ([case["question"] for case in fields(case_file)], said(case_file)) == (
        [cell, "Plain"],
        "",
    )


def test_lines_like_rows_are_one_cell_where_they_lack_the_ids(read):
    assert said(read('id,question\n1,"Table:\na,b\nc,d"\n2,x\n')) == ""


def test_lines_like_rows_are_only_warned_of_in_a_file_that_quotes_well(read):
    case_file = read('topic,question\nlaw,"Table:\na,b"\ntax,"Yes, or no?"\n')
    assert len(case_file.cases) == 2 and "opens on line 2 and closes on line 3" in said(case_file)


def test_two_lines_like_rows_could_be_chance_and_are_only_warned_of(read):
    case_file = read('question,answer\nList them,"a\nb,c"\nx,y\n')
    assert len(case_file.cases) == 2 and "closes on line 3" in said(case_file)


def test_a_stray_quote_in_tsv_does_not_cut_a_real_cell_in_two(refused):
    text = 'question\tnote\nA\t"two\nlines"\n"Hi" she said\tx\n'
    assert "a.tsv:4: a quoted cell is not closed" in refused(text, "a.tsv")


# JSON and YAML.

DOCUMENTS = {
    "columns": {"question": {"0": "One?", "1": "Two?"}, "n": {"0": 1, "1": 2}},
    "index": {"0": TWO[0], "1": TWO[1]},
    "split": {"columns": ["question", "n"], "index": [0, 1], "data": [["One?", 1], ["Two?", 2]]},
    "split with no index": {"columns": ["question", "n"], "data": [["One?", 1], ["Two?", 2]]},
    "table": {"schema": {"fields": [{"name": "question"}, {"name": "n"}]}, "data": TWO},
    "one list": {"version": "1", "questions": TWO},
    "one list beside an id": {"id": "suite", "tags": ["a"], "tests": TWO},
    "one list further in": {"meta": {"by": "ops"}, "payload": {"eval set": TWO}},
    "viewer": {
        "features": [{"feature_idx": 0, "name": "question"}],
        "rows": [{"row_idx": n, "row": row, "truncated_cells": []} for n, row in enumerate(TWO)],
        "num_rows_total": 2,
    },
}


@pytest.mark.parametrize("needed", [[], ["question"]])
@pytest.mark.parametrize("shape", DOCUMENTS)
def test_a_document_gives_its_rows(read, shape, needed):
    case_file = read(DOCUMENTS[shape], needed=needed)
    assert (fields(case_file), said(case_file)) == (TWO, "")


@pytest.mark.parametrize(
    "document",
    [
        {"question": {"q1": "One?", "q2": "Two?"}},
        {"q1": {"question": "One?"}, "q2": {"question": "Two?"}},
        {"columns": ["question"], "index": ["q1", "q2"], "data": [["One?"], ["Two?"]]},
    ],
)
def test_the_labels_of_rows_are_their_ids(read, document):
    assert [case.id for case in read(document).cases] == ["q1", "q2"]


@pytest.mark.parametrize(
    ("document", "count", "words"),
    [
        ({"question": ["One?", "Two?"], "n": [1, 2]}, 2, "each list as a column"),
        ({"question": {"a": "One?", "b": "Two?"}, "n": {"a": 1, "b": 2}}, 2, "as 2 rows"),
        ({"question": {"text": "One?", "lang": "en"}}, 1, "as one row"),
        (DOCUMENTS["columns"] | {"note": "checked"}, 1, '"question" may hold several'),
        ({"version": 2, "questions": ["a", "b"]}, 1, '"questions" may hold several'),
        ({"name": "x", "things": [{"a": 1}, {"a": 2}]}, 2, 'the rows in "things"'),
        ({"question": "Q", "shots": TWO}, 1, 'not as the list in "shots"'),
        (DOCUMENTS["viewer"] | {"num_rows_total": 1319}, 2, "2 of its 1,319 rows"),
    ],
)
def test_a_document_that_could_be_read_two_ways_is_warned_of(read, document, count, words):
    case_file = read(document)
    assert len(case_file.cases) == count and words in said(case_file)


@pytest.mark.parametrize(
    ("document", "needed"),
    [
        ({"question": "Q", "choices": [{"text": "a"}, {"text": "b"}]}, ["question"]),
        ({"question": "Q", "docs": [{"a": 1}], "tools": [{"b": 1}]}, []),
        ({"messages": [{"role": "user", "content": "Hi"}]}, []),
        ({"order": {"items": [{"sku": 1}], "total": 3}}, ["order"]),
        ({"input": {"city": "Lima"}, "expected": {"country": "Peru"}}, []),
    ],
)
def test_one_case_that_holds_lists_or_objects_is_one_case(read, document, needed):
    case_file = read(document, needed=needed)
    assert (fields(case_file), said(case_file)) == ([document], "")


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"train": TWO, "test": TWO}, ["train, test", "cases.rows"]),
        ({"data": {"dev": TWO, "held out": TWO}}, ['data.dev, data."held out"', "cases.rows"]),
        ([["One?", 1]], ["no header", "cases.columns"]),
        (["One?", "Two?"], ["cases.columns"]),
        ({"v": 1, "questions": [TWO[0], None]}, ["a.json:1 (row 2): each row must be"]),
        ({"cases": []}, ["no rows"]),
        ({"rows": [{"row_idx": 0, "row": TWO[0], "truncated_cells": ["n"]}]}, ['cut "n" short']),
        ({"columns": ["a", "b"], "data": [[1]]}, ["row 1", "the 2 cells"]),
    ],
)
def test_a_document_whose_rows_are_not_certain_is_refused(refused, document, words):
    message = refused(document)
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("a.json", json.dumps({"train": [{"x": 1}], "test": TWO}), "test"),
        ("a.json", json.dumps({"data": [{"qas": TWO[:1]}, {"qas": TWO[1:]}]}), "data[].qas[]"),
        ("a.json", json.dumps({"a": 1, "frame": DOCUMENTS["columns"]}), "frame"),
        ("a.jsonl", "\n".join(json.dumps({"item": row}) for row in TWO), "[].item"),
        ("a.yml", "dev: []\ntest:\n- {question: One?, n: 1}\n- {question: Two?, n: 2}", "test"),
    ],
)
def test_rows_is_a_path_to_the_rows(read, name, text, path):
    assert fields(read(text, name, rows=path)) == TWO


@pytest.mark.parametrize(
    ("content", "path", "message"),
    [
        ({"test": TWO}, "tset", 'no list of rows at "tset". It has rows at: test.'),
        ({"test": TWO}, "test[", "not a usable JMESPath"),
        ({"test": TWO}, "test[0].n", "no list of rows"),
        ({"test": TWO}, "", "not a usable JMESPath"),
        ("question\nx\n", "test", "only JSON and YAML"),
    ],
)
def test_a_path_that_does_not_fit_is_refused_at_its_key(refused, content, path, message):
    found = refused(content, rows=path)
    assert "exp.yaml:1: cases.rows: " in found and message in found


def test_rows_further_in_than_those_that_are_read_are_named(read):
    case_file = read({"dev": TWO, "held": {"out": TWO}}, needed=["question"])
    assert '"held.out" are left out' in said(case_file)


def test_yaml_rows_have_their_lines_and_no_value_is_changed(read):
    text = (
        "# Cases\n- {a: 007, b: 1.10, c: False, d: 2024-01-02}\n- a: 7\n  b: 1.5\n  c: true\n  d:\n"
    )
    case_file = read(text, "a.yaml")
    assert fields(case_file) == [
        {"a": "007", "b": "1.10", "c": "False", "d": "2024-01-02"},
        {"a": 7, "b": 1.5, "c": True, "d": None},
    ]
    assert [case.where for case in case_file.cases] == ["a.yaml:2", "a.yaml:3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a: 1\n- a: b: c\n", "a.yaml:2: this is not valid YAML"),
        ("- a: 1\n---\n- a: 2\n", "a.yaml:2: a second YAML document"),
        ("- a: 1\n- 5\n", "a.yaml:2: each row must have keys and values"),
        ("- a: *gone\n", "undefined alias"),
        ("- a: !!python/name:len x\n", "is not supported"),
        ("- " * 5000 + "x", "nested more than 100 deep"),
        ("Just words", "no list of rows"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_rows_are_refused(refused, text, message):
    assert message in refused(text, "a.yaml")


# Kinds of file.


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"question": "Café?"}\n'),
        ("a.JSON", '{"version": 1, "questions": [{"question": "Café?"}]}'),
        ("a.csv", "question\r\nCafé?\r\n"),
        ("a.yaml", "- question: Café?\n"),
    ],
)
def test_a_gzipped_table_is_read(read, name, text):
    assert fields(read(gzip.compress(text.encode()), f"{name}.gz")) == [{"question": "Café?"}]


def test_gzip_that_is_cut_short_or_too_large_is_refused(refused, monkeypatch):
    packed = gzip.compress(b"question\n" + b"x\n" * 600_000)
    assert "damaged or cut short" in refused(packed[:-20], "a.csv.gz")
    monkeypatch.setattr(tables, "MOST_BYTES", 1 << 20)
    assert "unpacks past the limit of 1 MB" in refused(packed, "a.csv.gz")


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return data.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table cases (question)")
    return connection.serialize()


OTHER_KINDS = {
    "an Arrow or Feather file": b"ARROW1\0\0\xff\xff\xff\xff",
    "an Arrow stream": b"\xff\xff\xff\xff\x78\0\0\0\x10\0\0\0",
    "an OpenDocument file": zipped("mimetype", "content.xml"),
    "a zip archive": zipped("cases.csv"),
    "a Word document": zipped("[Content_Types].xml", "word/document.xml"),
    "a tar archive": tarred(),
    "an SQLite database": database(),
    "a Python pickle": pickle.dumps(TWO),
    "compressed with bzip2": bz2.compress(b"question\nx\n"),
    "compressed with xz": lzma.compress(b"question\nx\n", preset=0),
    "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
    "a web page": b"\n\n<!DOCTYPE html>\n<html>\n",
}


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_a_file_of_another_kind_is_refused_as_what_it_is(refused, kind):
    assert f"a.csv: this is {kind}" in refused(OTHER_KINDS[kind])


@pytest.mark.parametrize("name", ["PAR1", "BZh9", "ARROW1", "version"])
def test_a_header_that_starts_as_another_kind_of_file_does_is_read(read, name):
    assert fields(read(f"{name}\tb\nx\ty\n")) == [{name: "x", "b": "y"}]


def test_a_folder_is_refused_as_one(project):
    (project.folder / "data").mkdir()
    assert "this is a folder" in project.setup().edit(cases="data").refused()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Какая столица Франции?", "cp1251"), ("Ποια είναι;", "cp1253"), ("你好吗", "gbk")],
)
def test_a_legacy_encoding_is_warned_of_before_anything_is_sent(project, text, encoding):
    (project.folder / "a.csv").write_bytes(f"question\n{text}\n".encode(encoding))
    project.setup().edit(cases="a.csv", limits={"calls": 0})
    shown = cli("run", project.file, "--yes", "--json", code=None).stderr
    assert "cases.encoding" in shown and not project.server.requests


def test_labels_that_are_left_out_are_named_in_the_plan(project):
    project.write("r.yaml", "assertions: {right: 'Answers {question}'}")
    header = "id,split,question,answer,expected.passed\n"
    project.write("labels.csv", f"Our labels\n{header}a,validation,Why?,So,yes\nTotal,,,,1\n")
    project.setup(
        calibrate={"labels": "labels.csv", "candidates": {"r": "r.yaml"}, "profiles": "j"}
    )
    messages = str(project.json("plan", "--calibrate")["warnings"])
    assert "leaves out line 1" in messages and "line 4" in messages
    assert "{question} is not filled in" in messages


def test_the_rule_of_a_markdown_table_is_no_case(read):
    found = read("|question|n|\n|---|---:|\n|One?|1|\n|Two?|2|\n")
    assert [case.fields["question"] for case in found.cases] == ["One?", "Two?"]
    assert "line 2 is left out" in found.notices[0].message


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        ("One?,1\nTwo?,2\n\nSource: wiki,2026", ["footer"]),
        ("One?,1\n\nTwo?,2\n\nThree?,3", []),
        ('One?,1\n"Two\nlines?",2\nThree?,3', []),
    ],
)
def test_a_last_row_that_stands_apart_is_kept_and_named(read, rows, codes):
    found = read(f"question,n\n{rows}\n")
    assert (len(found.cases), [notice.code for notice in found.notices]) == (3, codes)


def test_a_header_that_its_encoding_garbled_points_to_the_encoding(read):
    text = "вопрос,ответ\nКакая столица?,Париж\nСколько?,Два\n"  # noqa: RUF001
    with pytest.raises(engine.InputError, match=r"set cases\.encoding"):
        read(text.encode("cp1251")).require_header_for(["вопрос"])
