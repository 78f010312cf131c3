from pathlib import Path

import pytest

from evalledger.engine import InputError
from evalledger.engine.files.tables.json_rows import looks_like_json, read_json_rows
from evalledger.engine.files.tables.reading import Reading


def read(text, name="a.json"):
    return [(row.line, row.fields) for row in read_json_rows(Reading(Path(name), ["q"]), text)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('{"a": 1}\n\n{"a": 2}\n', [1, 3]),
        ('[\n{\n"a": 1\n},\n{"a": 2},\n]', [2, 5]),
        ('[{"a": 1}]\n\ufeff[{"a": 2}]', [1, 2]),
        ('{"a": 1}{}{"a": 2}', [1, 1]),
        ('\n{"anything": [{"a": 1}, {"a": 2}]}', [2, 2]),
        ('{"tags": ["x"], "none": [], "Data": [{"a": 1}, {"a": 2}]}', [1, 1]),
    ],
)
def test_rows_are_found_in_any_arrangement_with_their_lines(text, lines):
    assert read(text) == [(lines[0], {"a": 1}), (lines[1], {"a": 2})]


@pytest.mark.parametrize(
    ("name", "text", "keys"),
    [
        ("a.json", '{"q": 1, "turns": [{"a": 1}]}', ["q", "turns"]),
        ("a.json", '{"q": 1, "data": [{"a": 1}], "rows": [{"a": 2}]}', ["q", "data", "rows"]),
        ("a.json", ' [{"cases": [{"a": 1}]}]', ["cases"]),
        ("a.jsonl", '{"cases": [{"a": 1}]}', ["cases"]),
    ],
)
def test_a_lone_case_that_holds_a_list_is_not_taken_for_a_wrapper(name, text, keys):
    [(_, fields)] = read(text, name)
    assert list(fields) == keys


def test_what_cannot_be_stored_is_replaced_and_a_raw_line_break_is_kept():
    assert read('{"a": NaN, "b": "\\ud83d", "c": "x\ny"}') == [
        (1, {"a": None, "b": "\ufffd", "c": "x\ny"})
    ]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.json", '{\n"a":\n}', "a.json:3: this is not valid JSON"),
        ("a.jsonl", '{\n"a":\n}', "a.jsonl:1: this is not valid JSON"),
        ("a.json", '[\n{"a": 1},\n2]', "a.json:3: each row must be a JSON object"),
        ("a.json", '[[{"a": 1}]]', "each row must be a JSON object"),
        ("a.json", '[\n{"a": 1}', "a.json:2: the array is never closed"),
        ("a.json", '{"a": 1, "b": 2, "b": 3}', 'the key "b" appears twice'),
    ],
)
def test_bad_json_is_refused_with_its_line(name, text, said):
    with pytest.raises(InputError, match=said):
        read(text, name)


def test_json_is_known_by_its_first_key_whatever_the_file_is_called():
    assert all(map(looks_like_json, ['{"a": 1}', ' [\n { "a": 1}]']))
    assert not any(map(looks_like_json, ["{name},b", "[id],b", 'a,{"b": 1}']))
