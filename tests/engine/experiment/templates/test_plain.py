"""A plain template is read without Jinja2, and must mean just what Jinja2 makes of it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.engine.errors import InputError, Place
from evalledger.engine.experiment.templates.compiled import compiled
from evalledger.engine.experiment.templates.expressions import literal_texts
from evalledger.engine.experiment.templates.plain import plain_pieces
from evalledger.engine.experiment.templates.template import Template

NAMES = ["a", "B_2", "_x", "case", "loop", "caller", "super", "varargs", "lipsum", "block", "raw"]
SPECIAL_NAMES = ["true", "True", "none", "None", "false", "range", "self", "not", "if", "2a", "é"]
TEXTS = [*"{}%#-+ \n\r\t\x0b\x85\u2028'\"\\", "{{", "}}", "%}", "#}", "word"]
FIELDS = {name: f"<{name}>" for name in NAMES + SPECIAL_NAMES}

variables = st.builds(
    "{{{{{}{}{}}}}}".format,
    st.sampled_from(["", " ", "  ", "- "]),
    st.sampled_from(NAMES + SPECIAL_NAMES),
    st.sampled_from(["", " ", " -"]),
)
sources = st.lists(variables | st.sampled_from(TEXTS), max_size=5).map("".join)


@settings(max_examples=400)
@given(sources)
def test_what_is_taken_as_plain_means_the_same_to_jinja2(source):
    pieces = plain_pieces(source)
    if pieces is None:
        return
    jinjas = compiled(source, False, None)
    assert Template(Place(), source).render(FIELDS, "row 1") == jinjas.render(FIELDS)
    names = [piece.text for piece in pieces if piece.is_variable]
    assert names == jinjas.variables == jinjas.always_shown
    assert [piece.text for piece in pieces if not piece.is_variable] == list(literal_texts(source))


@pytest.mark.parametrize("source", ["{{ question }}", 'Reply as {"a": {"b": 1}}:\n{{a}} {{ b }}\n'])
def test_the_usual_prompts_are_plain(source):
    assert plain_pieces(source)


@pytest.mark.parametrize("source", ["{{{ a }}}", "{{ a }}\r\n", "{# {{ a }} #}", "{{ none }}"])
def test_what_jinja2_reads_in_another_way_is_not_plain(source):
    assert plain_pieces(source) is None


def test_a_field_that_a_case_lacks_is_named():
    with pytest.raises(InputError, match='row 1 has no field "question"'):
        Template(Place(), "{{ question }}").render({"questions": "?"}, "row 1")
