import csv
import io
import json
from contextlib import suppress
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalledger import engine
from evalledger.engine.files import numbers
from evalledger.engine.files.tables import read_table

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


def test_saving_cases_another_way_buys_nothing_and_equal_rows_are_separate_cases(project, server):
    project.write("a.csv", "question,note\nSame,1\nSame,1\n")
    project.write("b.csv", "Title\n\nNote; Question\n1; Same\n1; Same\n")
    assert [project.setup().edit(cases=name).run()["cases"] for name in ("a.csv", "b.csv")] == [
        2,
        2,
    ]
    assert len(server.requests) == 4


def test_a_decimal_comma_is_read_where_the_column_shows_it_and_refused_where_it_is_ambiguous(
    project,
):
    project.setup(arms={"a": {"column": "said"}}, graders={"g": {"number": "{{ final }}"}}).edit(
        cases="a.csv"
    )
    project.write("a.csv", "said;final\n1.234;1,234\n2.5;2,5\n")
    assert project.run()["scores"][0]["passed"] == 2
    project.write("a.csv", "said;final\n1234;1,234\n")
    assert 'a.csv:2, "1,234" is ambiguous' in project.refused()
    assert project.edit(cases={"file": "a.csv", "decimal": "."}).run()["scores"][0]["passed"] == 1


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


@given(st.text("0123456789.,-+$()e /%'_\u0663"))
def test_no_text_crashes_the_number_reader(text):
    assert len(numbers.quantities_in(text)) <= len(text)
    with suppress(ValueError):
        assert numbers.number(text, "?").is_finite()


def test_an_experiment_file_is_read_as_it_was_meant(tmp_path):
    text = (
        "arms:\n\tno:\t{column: 007}\n\t3.10: {column: on}\n"
        "graders:\n\tg: {equals: no, ignore_case: yes}\n"
        "limits:\n\tusd: $25\n\tcalls: 1e3\n\ttokens: 5,000,000\ndecide: {margin: 3%}\n"
    )
    (tmp_path / "a.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    settings = engine.load(tmp_path / "a.yaml").settings
    assert {name: arm.column for name, arm in settings.arms.items()} == {"no": "007", "3.10": "on"}
    assert (
        settings.graders["g"].equals,
        settings.graders["g"].ignore_case,
        settings.decide.margin,
    ) == (
        "no",
        True,
        0.03,
    )
    assert (settings.limits.usd, settings.limits.calls, settings.limits.tokens) == (
        Decimal(25),
        1000,
        5_000_000,
    )


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ARM = "cases: cases.jsonl\nmodels: {m: {provider: simulated}}\narms:\n  a: "


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "the file is empty"),
        ("limits:\n  usdd: 5", 'exp.yaml:2: limits.usdd: unknown key "usdd". Did you mean "usd"?'),
        ("repeats: 1\nrepeats: 2", "exp.yaml:2: repeats: duplicate key; line 1"),
        ("limits: {usd: -1}", "limits.usd: -1 is too small"),
        ("limits: {usd: .inf}", "not a number"),
        ("limits: {usd: €25}", "US dollars"),
        ("limits:\n  usd:\n", "limits.usd: it has no value"),
        ("limits: {usd: 1,000}", 'unknown key "000"'),
        ("repeats: 1.5", "not a whole number"),
        ("arms: [a]", "arms: expected keys and values, but found a list"),
        ("a: b: c", "exp.yaml:1: this is not valid YAML"),
        ("models: {m: {provider: opnai, name: x}}", 'Did you mean "openai"'),
        ("models: {m: {provider: openai, name: x, params: {n: 4}}}", "Use repeats"),
        ("models: {m: {provider: openai, name: x, api_key_env: sk-abc123}}", "not the key itself"),
        (ARM + "{model: mm, prompt: x}", 'arms.a.model: there is no model "mm"'),
        (ARM + "{model: m, column: x}", "exactly one of"),
        (ARM + "{column: id, prompt: x}", "has no effect"),
        (ARM + "{model: m, prompt: {{ question }}}", "needs quotes"),
        (ARM + "{model: m, prompt: '{{ question'}", "the template is not valid"),
        (ARM + "{model: m, prompt: '{{ question.__class__ }}'}", "unsafe"),
        (ARM + "{model: m, prompt_file: gone.txt}", "there is no file"),
        (
            ARM + "{column: id}\ngraders: {g: {number: '{{ question }}'}}",
            'cases.jsonl:1, "Question 0?" is not a number',
        ),
        (ARM + "{column: id}\ngraders: {g: {number: n/a}}", '"n/a" is not a number'),
        (ARM + "{column: id}\ngraders: {g: {regex: '('}}", "not valid"),
        (BOMB, "aliases expand"),
        ("a: &a [*a]", "nested more than 100 deep"),
        ("a: " + "[" * 100_000, "nested more than 100 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_experiment_file_names_the_place_and_the_cure(project, text, said):
    project.cases(1)
    project.file.write_text(text)
    assert said in project.refused() and not project.journal.exists()


def test_a_mistake_in_the_last_case_is_found_before_the_first_call_even_in_a_pilot(project):
    project.setup([{"question": "Fine"}, {"other": "Not fine"}])
    assert "cases.jsonl:2 has no field" in project.refused("--pilot", 1)
