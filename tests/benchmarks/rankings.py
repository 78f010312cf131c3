"""How often the ranking tells equal arms apart, and how often it finds a worse one.

    python tests/benchmarks/rankings.py [TRIALS]

Cases differ in how hard they are, and the arms pass each one independently, 70% of them in all.
"""

import random
import sys
from types import SimpleNamespace

from evalledger.journal.design import Design, FrozenArm, FrozenGrader
from evalledger.projections.comparison.arm_ranking import arm_ranking
from evalledger.projections.folds.state import State
from evalledger.projections.grades.table import Cell, GradeTable

GRADER = FrozenGrader("g", "g")
ROWS = {passed: [Cell(passed, float(passed))] for passed in (False, True)}
SETTINGS = [(3, 200), (8, 100), (20, 100), (20, 300)]
DROP = 0.2


class MadeUpTable(GradeTable):
    def __init__(self, results):
        arms = tuple(FrozenArm(name, name) for name in results)
        cases = ("",) * len(results["0"])
        super().__init__(State(), Design(cases, 1, arms, (GRADER,), "0", ()))
        self._results = results

    def rows(self, arm, grader):
        return self._results[arm.name]


def ranked(chance, arms, cases, drop):
    """Arm "0" is worse than the rest by `drop`."""
    ease = [chance.uniform(0.4, 1) for _ in range(cases)]
    results = {}
    for arm in range(arms):
        handicap = drop if arm == 0 else 0
        results[str(arm)] = [ROWS[chance.random() < each - handicap] for each in ease]
    unknown = {"unmetered": False, "compared_per_case": None, "median_ms": None, "batched": 0}
    costs = [SimpleNamespace(arm=name, **unknown) for name in results]
    return arm_ranking(MadeUpTable(results), GRADER, costs).arms


def main(trials):
    print("arms  cases  some equal arm is told apart  one 20 points worse is")
    for arms, cases in SETTINGS:
        chance = random.Random(0)
        wrong = 0
        found = 0
        for _ in range(trials):
            wrong += any(row.standing == "behind" for row in ranked(chance, arms, cases, 0))
            standings = {row.arm: row.standing for row in ranked(chance, arms, cases, DROP)}
            found += standings["0"] == "behind"
        print(f"{arms:4}  {cases:5}  {wrong / trials:28.1%}  {found / trials:22.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
