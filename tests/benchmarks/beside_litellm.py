"""Measures what the meter adds to a call, beside what LiteLLM's proxy adds.

Usage: uv run tests/benchmarks/beside_litellm.py [ROUNDS]

LiteLLM is installed under ~/.cache on first use. It all runs with no route but loopback.
"""

import sys
from pathlib import Path

from meter import AT_ONCE, METER, timing_under
from peers import CACHE, install_and_isolate, version_of
from ratios import print_ratio

RELAY = Path(__file__).resolve().with_name("litellm_relay.py")
LITELLM = [sys.executable, RELAY, CACHE / "litellm/bin/litellm"]


def one_round():
    direct_ms, _ = timing_under([])
    our_ms, our_rate = timing_under(METER)
    their_ms, their_rate = timing_under(LITELLM)
    we_add = our_ms - direct_ms
    they_add = their_ms - direct_ms
    print(
        f"the meter adds {we_add:.2f} ms, and passes {our_rate:.0f} calls a second; "
        f"LiteLLM {they_add:.2f} ms, and {their_rate:.0f}",
        flush=True,
    )
    return we_add / they_add, our_rate / their_rate


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    install_and_isolate(["litellm"])
    print(version_of("litellm"), flush=True)
    added, rates = zip(*[one_round() for _ in range(rounds)], strict=True)
    print_ratio("time added to a call / that added by LiteLLM", added, "at most 0.1")
    print_ratio(f"calls a second with {AT_ONCE} open / LiteLLM's", rates, "at least 10")
