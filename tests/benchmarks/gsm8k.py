"""Makes the file that `savings.py` and `math_labels.py` read, from GSM8K's published answers.

Usage: uv run tests/benchmarks/gsm8k.py example_model_solutions.jsonl > solutions.jsonl

The input is in `grade_school_math/data` of github.com/openai/grade-school-math (Cobbe et al. 2021,
MIT licence). Its first 200 problems are kept, each with four models' answers and their labels.
"""

import argparse
import json
from itertools import islice

PROBLEMS = 200
MODELS = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]


def case_of(number, problem):
    case = {
        "id": f"gsm8k-{number:03}",
        "question": problem["question"],
        "final": problem["ground_truth"].rpartition("A: ")[2].strip(),
    }
    for model in MODELS:
        case[f"answer_{model}"] = problem[model]["solution"]
        case[f"correct_{model}"] = problem[model]["is_correct"]
    return case


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("published")
    with open(parser.parse_args().published, encoding="utf-8") as lines:
        for number, line in enumerate(islice(lines, PROBLEMS)):
            print(json.dumps(case_of(number, json.loads(line))))
