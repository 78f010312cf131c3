from types import SimpleNamespace

import pytest

from evalledger.engine.work.grading import patterns
from evalledger.engine.work.grading.patterns import Matcher, PatternError, captured, compile_pattern


def found(pattern, text, **options):
    return [captured(match) for match in Matcher().find_all(pattern, text, **options)]


def test_every_match_is_found_and_case_matters_unless_ignored():
    assert found("a.", "ab Ac ad") == ["ab", "ad"]
    assert found("a.", "ab Ac ad", ignore_case=True) == ["ab", "Ac", "ad"]


def test_what_is_captured_is_the_first_group_that_took_part_even_if_empty():
    assert found(r"x(\d)(\d)|y(\d*)", "x12 y3 y") == ["1", "3", ""]
    assert found(r"x(\d)?", "x") == ["x"]


def test_a_pattern_that_is_not_valid_is_refused():
    with pytest.raises(PatternError, match="is not valid"):
        compile_pattern("(")


@pytest.mark.parametrize(
    "pattern", ["(a{400}){400}", "(a{400,}){400,500}", "(b{0})(a{400}){400}", "a{100001}"]
)
def test_a_pattern_that_would_unroll_too_far_is_refused(pattern):
    with pytest.raises(PatternError, match="the limit of 100,000 times"):
        compile_pattern(pattern)


@pytest.mark.parametrize("pattern", ["a{400}b{400}c", "(a{1,400}){1,400}", "(a{100}){1000}"])
def test_repeats_that_do_not_multiply_past_the_limit_are_allowed(pattern):
    assert compile_pattern(pattern).pattern == pattern


def test_the_time_limit_shrinks_after_three_timeouts(monkeypatch):
    limits = []

    def too_slow(text, timeout):
        limits.append(timeout)
        raise TimeoutError

    monkeypatch.setattr(patterns, "compile_pattern", lambda *_: SimpleNamespace(finditer=too_slow))
    matcher = Matcher()
    for _ in range(5):
        with pytest.raises(PatternError, match="'slow' took too long"):
            matcher.find_all("slow", "text")
    assert limits == [1, 1, 1, 0.05, 0.05]
