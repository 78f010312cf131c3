import re
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from msgspec import Meta, Struct

from evalledger.engine import InputError
from evalledger.engine.files.typed import convert
from evalledger.engine.files.yaml_file import YamlFile


class Inner(Struct):
    size: int


class Example(Struct):
    text: str | None = "default"
    flag: bool = False
    count: Annotated[int, Meta(ge=1, le=10)] = 5
    share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    usd: Decimal | None = Decimal(1)
    mode: Literal["stop", "warn"] = "stop"
    names: list[str] = []
    sizes: dict[str, int] | None = None
    either: str | Inner = ""
    anything: Any = "default"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
        return convert(YamlFile(tmp_path / "a.yaml"), Example)

    return read


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("text", "1.10", "1.10"),
        ("text", "null", None),
        ("text", "'null'", "null"),
        ("flag", "Yes", True),
        ("count", "1", 1),
        ("count", "1e1", 10),
        ("share", "3%", 0.03),
        ("share", "1", 1.0),
        ("usd", "$1,000.10", Decimal("1000.10")),
        ("usd", "0", Decimal(0)),
        ("usd", "~", None),
        ("mode", "' WARN'", "warn"),
        ("names", "one", ["one"]),
        ("names", "[007, no]", ["007", "no"]),
        ("sizes", "", {}),
        ("sizes", "null", None),
        ("sizes", "{a: '2'}", {"a": 2}),
        ("either", "x", "x"),
        ("either", "{size: 2}", Inner(2)),
        ("anything", "", None),
        ("anything", "{a: [True, false, no, '1']}", {"a": [True, False, "no", "1"]}),
        (
            "anything",
            "[1_000, +2, 1.5, -.5, 5., 007, .inf]",
            [1000, 2, 1.5, -0.5, 5.0, "007", ".inf"],
        ),
    ],
)
def test_a_value_is_read_as_its_key_requires(read, key, written, value):
    assert repr(getattr(read(f"{key}: {written}"), key)) == repr(value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("count: 0", "count: 0 is too small; the least is 1."),
        ("count: 11", "count: 11 is too large; the most is 10."),
        ("count: 2.5", 'count: "2.5" is not a whole number.'),
        ("share: 0", "share: 0 is too small; it must be above 0."),
        ("share: 101%", "share: 1.01 is too large; the most is 1."),
        ("usd: 2e15", "usd: 2E+15 is too large; the most is 1e+15."),
        ("usd: 5 GBP", 'usd: "5 GBP" is not in US dollars, the currency of every price and limit.'),
        ("usd:", "usd: it has no value. Give a number, or remove the key."),
        ("flag: [x]", "flag: expected true or false, but found a list."),
        ("mode: warm", 'mode: "warm" is not allowed here. Did you mean "warn"?'),
        ("names: null", 'names: expected a list, but found "null".'),
        ("names: [a, {b: c}]", "names[1]: expected text, but found keys and values."),
        ("sizes: 3", 'sizes: expected keys and values, but found "3".'),
        ("sizes: {a: x}", 'sizes.a: "x" is not a number.'),
        ("either: {}", 'either: the key "size" is missing. Add it, with a number.'),
        ("either: {sise: 1}", 'either.sise: unknown key "sise". Did you mean "size"?'),
    ],
)
def test_a_value_that_does_not_suit_its_key_is_refused(read, text, said):
    with pytest.raises(InputError, match=re.escape(f"a.yaml:1: {said}") + "$"):
        read(text)
