from decimal import Decimal

import pytest

from evalledger.engine.providers.formats.openai_usage import read_usage
from evalledger.engine.providers.stated_cost import read_cost
from evalledger.journal.usage import Usage


def usage_of(prompt=100, output=20, reasoning=None, total=None, **input_details):
    counts = {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": total,
        "prompt_tokens_details": input_details,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    return read_usage(counts, "prompt_tokens", "completion_tokens")


@pytest.mark.parametrize(("prompt", "output"), [(None, 20), (100, None), (0, 0), (-1, 20)])
def test_counts_that_are_missing_or_all_zero_are_no_usage(prompt, output):
    assert usage_of(prompt, output) is None


def test_one_count_may_be_zero():
    assert usage_of(100, 0) == Usage(input=100)
    assert usage_of(0, 20) == Usage(output=20)


@pytest.mark.parametrize(
    ("read", "written", "uncached"),
    [
        pytest.param(60, 30, 10, id="both inside the input"),
        pytest.param(60, 40, 0, id="filling the input"),
        pytest.param(90, 80, 10, id="overlapping, more read"),
        pytest.param(80, 100, 0, id="overlapping, more written"),
        pytest.param(161, 0, 100, id="additional to the input"),
    ],
)
def test_cached_tokens_are_not_also_charged_as_plain_input(read, written, uncached):
    usage = usage_of(cached_tokens=read, cache_write_tokens=written)
    assert usage == Usage(input=uncached, cache_read=read, cache_write=written, output=20)


def test_deepseeks_name_for_cached_tokens_is_read():
    counts = {"prompt_tokens": 100, "completion_tokens": 20, "prompt_cache_hit_tokens": 64}
    usage = read_usage(counts, "prompt_tokens", "completion_tokens")
    assert usage == Usage(input=36, cache_read=64, output=20)


def test_the_responses_format_keeps_its_details_under_its_own_names():
    counts = {
        "input_tokens": 100,
        "output_tokens": 20,
        "input_tokens_details": {"cached_tokens": 30},
        "output_tokens_details": {"reasoning_tokens": 15},
    }
    usage = read_usage(counts, "input_tokens", "output_tokens")
    assert usage == Usage(input=70, cache_read=30, output=20, reasoning=15)


@pytest.mark.parametrize(("for_12_hours", "long_lived"), [(30, 30), (70, 50)])
def test_long_lived_writes_are_a_part_of_all_writes(for_12_hours, long_lived):
    lifetimes = {"ttl_30m_tokens": 20, "ttl_12h_tokens": for_12_hours}
    usage = usage_of(cache_write_tokens=50, cache_write_tokens_details=lifetimes)
    assert usage == Usage(input=50, cache_write=50, cache_write_1h=long_lived, output=20)


@pytest.mark.parametrize(
    ("reasoning", "total", "output", "of_which_reasoning"),
    [
        pytest.param(15, 120, 20, 15, id="inside the output"),
        pytest.param(20, None, 20, 20, id="all of the output"),
        pytest.param(15, 135, 35, 15, id="apart, as the total shows"),
        pytest.param(None, 150, 50, 30, id="seen only in the total"),
        pytest.param(90, None, 110, 90, id="too large to be inside"),
        pytest.param(25, 150, 50, 30, id="the total shows more than the details"),
        pytest.param(None, 90, 20, 0, id="a total that is too small"),
    ],
)
def test_reasoning_is_charged_once_as_output(reasoning, total, output, of_which_reasoning):
    usage = usage_of(reasoning=reasoning, total=total)
    assert usage == Usage(input=100, output=output, reasoning=of_which_reasoning)


def test_cached_tokens_that_swell_the_total_are_not_taken_for_reasoning():
    usage = usage_of(prompt=10, cached_tokens=161, cache_write_tokens=9, total=200)
    assert usage == Usage(input=10, cache_read=161, cache_write=9, output=20)


def test_reasoning_that_happens_to_equal_the_cached_tokens_is_still_charged():
    usage = usage_of(cached_tokens=30, total=150)
    assert usage == Usage(input=70, cache_read=30, output=50, reasoning=30)


@pytest.mark.parametrize(
    ("counts", "dollars"),
    [
        ({"cost": 0.0012}, "0.0012"),
        ({"cost": 0}, "0"),
        ({"cost_in_usd_ticks": 25_000_000, "cost": 9}, "0.0025"),
        ({"cost_in_usd_ticks": 0}, "0"),
        ({"cost": 0.1, "cost_details": {"upstream_inference_cost": 2}}, "0.1"),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, "2.1"),
    ],
)
def test_a_reported_cost_is_read_exactly(counts, dollars):
    assert read_cost(counts) == Decimal(dollars)


@pytest.mark.parametrize(
    "counts", [{}, {"cost": None, "is_byok": True}, {"cost": -1}, {"cost": 0.1, "is_byok": True}]
)
def test_a_cost_that_is_missing_or_only_a_fee_is_not_the_charge(counts):
    assert read_cost(counts) is None
