"""Holds the `math` check against the labels that GSM8K's authors gave four models' answers.

Usage: uv run --extra math tests/benchmarks/math_labels.py SOLUTIONS.jsonl

`gsm8k.py` makes the file. The real command grades the answers as they are, against each problem's
final number, and calls no model. Each answer that is ungraded or graded against its label is named,
and it exits with 1 if any is the latter.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gsm8k import MODELS
from measure import EVALLEDGER


def grades_of(solutions):
    """The rows of the report's CSV file."""
    experiment = {
        "cases": str(solutions.resolve()),
        "arms": {model: {"column": f"answer_{model}"} for model in MODELS},
        "graders": {"right": {"math": "{{ final }}"}},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gsm8k.yaml").write_text(json.dumps(experiment))
        for command in (["run", "gsm8k.yaml"], ["report", "gsm8k.yaml", "--csv", "grades.csv"]):
            ended = subprocess.run(
                [EVALLEDGER, *command], cwd=folder, env={}, capture_output=True, text=True
            )
            # Whether one model beats another is of no interest here.
            assert ended.returncode in (0, 1, 4), ended.stderr
        with open(Path(folder, "grades.csv"), encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def outcome_of(grade, problem):
    if grade["result"] == "ungraded":
        return "ungraded"
    label = "pass" if problem[f"correct_{grade['arm']}"] else "fail"
    return "agrees" if grade["result"] == label else "disagrees"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("solutions", type=Path)
    solutions = parser.parse_args().solutions
    lines = solutions.read_text(encoding="utf-8").splitlines()
    problems = {problem["id"]: problem for problem in map(json.loads, lines)}
    grades = grades_of(solutions)
    assert len(grades) == len(problems) * len(MODELS)

    counts = Counter()
    for grade in grades:
        outcome = outcome_of(grade, problems[grade["case"]])
        counts[outcome] += 1
        if outcome != "agrees":
            print(f"{outcome}: {grade['case']}, {grade['arm']}: ...{grade['answer'][-60:]!r}")
    print(
        f"Of {len(grades)} answers, {counts['agrees']} agree with their labels,"
        f" {counts['disagrees']} disagree and {counts['ungraded']} are ungraded."
    )
    return int(counts["disagrees"] > 0)


if __name__ == "__main__":
    sys.exit(main())
