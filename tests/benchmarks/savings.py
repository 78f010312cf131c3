"""Measures the bill for one decision four ways: in full, batched, stopped early, and both.

Usage: uv run tests/benchmarks/savings.py SOLUTIONS.jsonl [--copies N] [--seeds N]

`gsm8k.py` makes the file, of problems and four models' published answers. The tests' stand-in for
OpenAI serves those answers on loopback, and keeps its own bill, at $1 and $5 a million tokens and
half of that in a batch. Every run is the real command, in a new journal. Its decision is told, and
its ledger must equal the bill.

A stop depends on the order, so those runs are made once for each seed. `--copies` repeats every
problem under new ids, which stands in for a larger file with the same gap.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.providers import Behaviour, Providers

EVALLEDGER = str(Path(sys.executable).with_name("evalledger"))
PAIRS = [
    ("6b_finetuning", "175b_verification"),
    ("6b_verification", "175b_verification"),
    ("6b_verification", "175b_finetuning"),
]
"""Each is a baseline and its challenger."""


class Result(NamedTuple):
    bill: Decimal
    decision: str
    difference: float
    cases_used: int
    calls: int


def experiment(pair, url, seed):
    """With no seed, it does not stop early."""
    model = {"provider": "openai", "base_url": f"{url}/v1", "max_tokens": 1000}
    model["price"] = {"input": 1, "output": 5}
    return {
        "cases": "cases.jsonl",
        "models": {name: model | {"name": name} for name in pair},
        "arms": {name: {"model": name, "prompt": "{{ question }}"} for name in pair},
        "graders": {"right": {"number": "{{ final }}"}},
        "decide": {"baseline": pair[0], "stop_early": seed is not None, "seed": seed or 0},
    }


def run(problems, copies, pair, batch, seed=None):
    by_question = {problem["question"]: problem for problem in problems}

    def answer(request):
        problem = by_question[request.body["messages"][-1]["content"]]
        return Behaviour(text=problem[f"answer_{request.model}"])

    providers = Providers(keep_requests=False)
    providers.script = answer
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases.jsonl").write_text("".join(case_lines(problems, copies)))
        Path(folder, "gsm8k.yaml").write_text(json.dumps(experiment(pair, providers.url, seed)))
        command = [EVALLEDGER, "run", "gsm8k.yaml", "--yes", "--json"]
        if batch:
            command.append("--batch")
        ended = subprocess.run(
            command, cwd=folder, env=providers.environment(), capture_output=True, text=True
        )
    providers.close()
    assert ended.returncode in (0, 1, 4), ended.stderr
    report = json.loads(ended.stdout)
    assert Decimal(report["spend"]["settled_usd"]) == providers.bill()
    (row,) = report["comparisons"]
    used = row["stopped_at"] or report["cases"]
    return Result(providers.bill(), report["decision"], row["difference"], used, providers.calls)


def case_lines(problems, copies):
    for copy in range(copies):
        for problem in problems:
            case_id = f"{problem['id']}-{copy}" if copy else problem["id"]
            case = {"id": case_id, "question": problem["question"], "final": problem["final"]}
            yield json.dumps(case) + "\n"


def describe(way, results, in_full):
    bill = statistics.mean(result.bill for result in results)
    shares = [result.bill / in_full.bill for result in results]
    used = statistics.mean(result.cases_used for result in results)
    unused_calls = statistics.mean(result.calls - 2 * result.cases_used for result in results)
    same = sum(result.decision == in_full.decision for result in results)
    print(
        f"  {way:14} ${bill:.4f} {bill / in_full.bill:4.0%}"
        f" ({min(shares):.0%} to {max(shares):.0%}),"
        f" {used:.0f} cases used, {unused_calls:.0f} calls after the stop,"
        f" the same decision in {same} of {len(results)}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    lines = options.solutions.read_text(encoding="utf-8").splitlines()
    problems = [json.loads(line) for line in lines]
    for pair in PAIRS:
        setting = problems, options.copies, pair
        in_full = run(*setting, batch=False)
        gap = f"{in_full.difference * 100:+.1f} points"
        print(f"{pair[1]} against {pair[0]}: {gap}, {in_full.decision}")
        describe("in full", [in_full], in_full)
        describe("batched", [run(*setting, batch=True)], in_full)
        stopped = [run(*setting, batch=False, seed=seed) for seed in range(options.seeds)]
        describe("stopped early", stopped, in_full)
        both = [run(*setting, batch=True, seed=seed) for seed in range(options.seeds)]
        describe("both", both, in_full)
        assert [each.cases_used for each in both] == [each.cases_used for each in stopped]


if __name__ == "__main__":
    main()
