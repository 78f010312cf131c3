import jinja2
import pytest

from evalledger.engine import InputError
from evalledger.engine.errors import Place
from evalledger.engine.experiment.templates import limits
from evalledger.engine.experiment.templates.template import Template

CHARACTERS = "the limit of 32,000,000 characters"
DIGITS = "the limit of 4,000 digits"
STEPS = "the limit of 5,000 steps"
CASE = {"q": "one two\nthree", "n": 10**10, "docs": [{"t": "a"}, {"t": "b"}], "x": 2.345}


def render(source):
    return Template(Place(), source).render(CASE, "a.csv:2")


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        ("'x' * 10**10", CHARACTERS),
        ("n * q", CHARACTERS),
        ("[q] * n", CHARACTERS),
        ("[[q * 1000] * 10] * 1000", CHARACTERS),
        ("9 ** (9 ** 9)", DIGITS),
        ("10**3000 * 10**3000", DIGITS),
        ("5 | round(-n)", DIGITS),
        ("'x' | center(10000000000)", CHARACTERS),
        ("q | indent(width=n)", CHARACTERS),
        ("q.ljust(n)", CHARACTERS),
        ("q.zfill(n)", CHARACTERS),
        ("'\t'.expandtabs(2000000000)", CHARACTERS),
        ("'%9999999999s' % q", CHARACTERS),
        ("'%*s' | format(n, q)", CHARACTERS),
        ("'{:>9999999999}'.format(q)", CHARACTERS),
        ("'{0:>{1}}'.format(q, n)", CHARACTERS),
        ("[q] | map('center', n) | list", CHARACTERS),
        ("docs | batch(n, 'x') | list", CHARACTERS),
        ("docs | slice(n) | list", CHARACTERS),
        ("docs | tojson(indent=n)", CHARACTERS),
        ("range(100000) | join('x' * 100000)", CHARACTERS),
        ("('x' * 100000).join('y' * 100000)", CHARACTERS),
        ("('x' * 100000) | replace('x', 'y' * 100000)", CHARACTERS),
        ("('x' * 1000000) | wordwrap(1)", CHARACTERS),
    ],
)
def test_an_expression_that_would_be_huge_is_refused_before_it_is_made(expression, limit):
    with pytest.raises(InputError, match=f"a.csv:2: it makes .*{limit}"):
        render("{{ " + expression + " }}")


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}",
        "{% for a in range(100000) if a < 0 %}{% endfor %}",
        "{% macro f(d) %}{% if d %}{{ f(d - 1) ~ f(d - 1) }}{% endif %}{% endmacro %}{{ f(50) }}",
        "{% for a in docs recursive %}{{ loop(docs) if loop.depth < 50 }}{% endfor %}",
        "{% set a = q %}" + "{% set a = a ~ a %}" * 50,
        "{% set a = [q] %}" + "{% set a = [a, a] %}" * 50 + "{{ a }}",
        "{% set a = q %}" + "{% set a %}{{ a }}{{ a }}{% endset %}" * 50,
    ],
    ids=lambda source: source[:40],
)
def test_a_template_that_would_not_end_is_refused(source, monkeypatch):
    monkeypatch.setattr(limits, "MOST_STEPS", 5_000)
    with pytest.raises(InputError, match=STEPS):
        render(source)


def test_plain_text_in_a_loop_counts_towards_the_size():
    with pytest.raises(InputError, match=CHARACTERS):
        render("{% for a in range(100000) %}" + "x" * 20_000 + "{% endfor %}")


def test_slow_steps_are_refused_by_their_time(monkeypatch):
    monkeypatch.setattr(limits, "MOST_SECONDS", 0.01)
    with pytest.raises(InputError, match=r"the limit of 0\.01 seconds"):
        render("{% set a = q * 100000 %}{% for b in range(100000) if 'z!' in a %}{% endfor %}")


@pytest.mark.parametrize(
    "source",
    [
        "{{ '=' * 40 }} {{ 2 ** 10 }} {{ n % 7 }} {{ q + '!' }} {{ q ~ n }} {{ x | round(1) }}",
        "{% for d in docs %}{{ loop.index }}/{{ loop.length }} {{ d.t }}{% endfor %}",
        "{% for k, v in {'a': 1, 'b': 2}.items() %}{{ '{}={:>3}'.format(k, v) }}{% endfor %}",
        "{% for d in docs if d.t == 'c' %}x{% else %}none{% endfor %}",
        "{% for a in [[1, [2]], 3] recursive %}{{ loop(a) if a is iterable else a }}{% endfor %}",
        "{{ docs | map(attribute='t') | join(', ') }} {{ '-'.join(docs | map(attribute='t')) }}",
        "{{ q | indent(2) | wordwrap(5) | center(30) | replace('o', '0') }} {{ docs | tojson(2) }}",
        "{% set a, b = (1, 2) %}{{ '%s of %05d' % (a, b) }} {{ '%.1f%%' | format(x) }}",
        "{% macro m(a, b=[1]) %}<{{ a }}{{ b[0] }}>{% endmacro %}{{ m(q) }}{{ z | default('-') }}",
        "{% filter upper %}{{ q }}{% endfilter %}",
        "{% for r in docs | batch(3, 0) %}{{ r | length }}{% endfor %}",
    ],
)
def test_an_ordinary_template_gives_what_jinja2_itself_does(source):
    assert render(source) == jinja2.Template(source).render(CASE)


def test_an_unknown_filter_is_named_in_one_sentence():
    with pytest.raises(InputError, match=r"No filter named 'uper'\. The filters are"):
        render("{{ q | uper }}")


def test_loops_nested_past_what_python_compiles_are_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        render("{% for a in q %}" * 25 + "{% endfor %}" * 25)
