import pytest

from evalledger.engine.endpoints.jobs.urls import UrlTemplate
from evalledger.engine.errors import InputError, Place

RUNS = "https://ops.example/projects/{{ q }}/runs"


def url(source, value):
    return UrlTemplate(Place(), source).render({"q": value}, "row 1")


@pytest.mark.parametrize(
    ("value", "encoded"),
    [
        ("alpha", "alpha"),
        (7, "7"),
        (0, "0"),
        ("acme/site:v1.2", "acme/site:v1.2"),
        ("https://a.example/b/", "https://a.example/b/"),
        ("wait... what..", "wait...%20what.."),
        (".github/..hidden", ".github/..hidden"),
        ("...", "..."),
        ("a?b=1&c#d", "a%3Fb%3D1%26c%23d"),
        ("%2e%2e/%2F", "%252e%252e/%252F"),
        ("a\\b", "a%5Cb"),
        ("é\x02\n", "%C3%A9%02%0A"),
    ],
)
def test_a_value_that_stays_in_its_place_is_percent_encoded(value, encoded):
    assert url(RUNS, value) == f"https://ops.example/projects/{encoded}/runs"


@pytest.mark.parametrize(
    "value",
    ["../../other", "..", ".", "a/..", "a/../../b", "./a", "..\\..\\other", "", "/", "//", None],
)
def test_a_value_that_climbs_or_leaves_its_place_empty_is_refused(value):
    with pytest.raises(InputError, match=r"in row 1, .* would (lead to|leave a part)"):
        url(RUNS, value)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("http://h/a/{{ q }}", ""),
        ("http://h/a/{{ q }}?x=1", ".."),
        ("http://h/a/.{{ q }}/b", "."),
        ("http://h/a/{{ q }}{{ q }}/b", "."),
        ("http://h/a/{{ q }}.{{ q }}/b", ""),
        ("http://h/a/x{{ q }}/b", "/../.."),
        ("http://h/a/{{- q | trim -}} /b", " .. "),
        ("http://h/a/{% for p in q %}{{ p }}/{% endfor %}b", ["x", ".."]),
        ("http://h/a/{% set p %}{{ q }}{% endset %}{{ p }}/b", ".."),
        ("http://h/a/{% macro m(x) %}{{ x }}{% endmacro %}{{ m(q) }}/b", ""),
        ("http://h/a/{% filter lower %}{{ q }}{% endfilter %}/b", "../B"),
        ("http://h/a/{{ case['q'] }}/b", ".."),
        ("http://h.example{{ q }}", "/a/../b"),
    ],
)
def test_however_the_template_is_written(source, value):
    with pytest.raises(InputError, match="would"):
        url(source, value)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("https://{{ q }}.ops.example/runs", "other.example/"),
        ("https://{{ q }}.ops.example/runs", "other.example#"),
        ("https://{{ q }}.ops.example/runs", "other.example:443/x"),
        ("https://{{ q }}.ops.example/runs", ""),
        ("https://ops.example{{ q }}", ".other.example/"),
        ("https://ops.example{{ q }}/runs", ":8443"),
        ("https://ops.example{{ q }}/runs", "@other.example"),
        ("https://ops.example{{ q }}/runs", "s"),
        ("http://node{{ q }}:8000/runs", ".other.example"),
        ("http://ops.example:{{ q }}/runs", "80/other"),
        ("http://ops.example:80{{ q }}", "80/other"),
        ("http://{{ q }}/runs", "ops.example/other"),
    ],
)
def test_a_value_cannot_choose_more_of_the_server_than_it_was_given(source, value):
    with pytest.raises(InputError, match="would change the server"):
        url(source, value)


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("https://{{ q }}.ops.example/r", "eu.acme-1", "https://eu.acme-1.ops.example/r"),
        ("https://api{{ q }}.ops.example/r", "", "https://api.ops.example/r"),
        ("https://{{ q }}.ops.example./r", "eu", "https://eu.ops.example./r"),
        ("http://node{{ q }}:8000/r", 3, "http://node3:8000/r"),
        ("http://10.0.0.{{ q }}/r", 3, "http://10.0.0.3/r"),
        ("http://ops.example:{{ q }}/r", 8080, "http://ops.example:8080/r"),
        ("http://{{ q }}/r", "ops.example:81", "http://ops.example:81/r"),
        ("http://ops.example:81{{ q }}", "/ops/1", "http://ops.example:81/ops/1"),
        ("http://ops.example{{ q }}/r", "", "http://ops.example/r"),
        ("http://h/runs{{ q }}", "", "http://h/runs"),
        ("http://h/{{ q }}runs", "", "http://h/runs"),
        ("http://h/r?path={{ q }}&x={{ '' }}", "../a", "http://h/r?path=../a&x="),
        ("http://h/a/../{{ q }}", "b", "http://h/a/../b"),
        ("http://h/a{% if q %}/{{ q }}{% endif %}", "", "http://h/a"),
        ("http://h/a/{{ q }}{# why #}/{% raw %}{{ q }}{% endraw %}", "b", "http://h/a/b/{{ q }}"),
    ],
)
def test_ordinary_templates_give_what_they_say(source, value, expected):
    assert url(source, value) == expected
