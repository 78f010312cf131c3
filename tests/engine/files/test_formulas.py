import pytest

from evalledger.engine.files.formulas import guarded, unguarded


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-x", "-1+2", "@a", "  =1", "\tx", "\rx", "'quoted'"]
)
def test_text_that_a_spreadsheet_would_run_is_guarded_and_comes_back_whole(text):
    assert guarded(text) == "'" + text
    assert unguarded("'" + text) == text


@pytest.mark.parametrize("text", ["", "plain", "a=b", "-12", "-1.5"])
def test_other_text_and_negative_numbers_are_left_alone(text):
    assert guarded(text) == text
    assert unguarded(text) == text


def test_an_apostrophe_that_guards_nothing_stays():
    assert unguarded("'tis") == "'tis"
