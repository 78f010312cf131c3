import pytest

from evalledger.engine.files import jsontext


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("a", "a"),
        (None, ""),
        (0, "0"),
        (1.5, "1.5"),
        (False, "false"),
        ({"é": [1]}, '{"é":[1]}'),
        ([], "[]"),
    ],
)
def test_a_field_appears_in_a_prompt_as_text_or_as_json(value, text):
    assert jsontext.field_text(value) == text


@pytest.mark.parametrize(
    ("text", "value"), [("[NaN]", [None]), ('"a\nb"', "a\nb"), ('"\\ud83d"', "\ufffd")]
)
def test_only_the_strict_parser_refuses_what_is_nearly_json(text, value):
    assert jsontext.parse(text) == value
    with pytest.raises(ValueError):
        jsontext.parse_strictly(text)


@pytest.mark.parametrize("parse", [jsontext.parse, jsontext.parse_strictly])
def test_nesting_is_bounded(parse):
    assert parse("[" * 100 + "1" + "]" * 100)
    for depth in (101, 100_000):
        with pytest.raises(ValueError, match="nested more than 100 deep"):
            parse("[" * depth + "1" + "]" * depth)


def test_every_string_is_mapped_and_keys_too():
    assert jsontext.map_text({"a": ("b", 1), 2: None}, str.upper) == {"A": ["B", 1], "2": None}


def test_digging_gives_none_where_the_chain_breaks():
    assert jsontext.dig({"a": {"b": 0}}, "a", "b") == 0
    assert jsontext.dig({"a": [1]}, "a", "b", "c") is None
