"""How often a judge's figure, corrected by labels, covers the truth, and how wide it is.

    python tests/benchmarks/corrections.py [TRIALS]

Each trial has 1,000 cases. Unless a row says otherwise, both arms truly pass 70% of them and differ
on 20%. At 4,000 trials or more, it exits 1 if the first table strays from the expected one.
"""

import random
import sys
from itertools import product

from evalledger.projections.comparison.corrected.decision import by_corrected_interval
from evalledger.projections.comparison.decision import by_interval
from evalledger.projections.stats.correction import DIFFERENCES, RATES, correct
from evalledger.projections.stats.intervals import ALPHA, Sums, difference_interval
from evalledger.projections.stats.looks import Look

CASES = 1000
SIZES = (30, 50, 100, 200)
FULL_TRIALS = 4000

# Its chances of passing a failure and of failing a pass: for the arm, and then for the baseline.
JUDGES = {
    "1% wrong": ((0.01, 0.01), (0.01, 0.01)),
    "10% wrong": ((0.1, 0.1), (0.1, 0.1)),
    "biased": ((0.3, 0.02), (0.05, 0.05)),
    "a coin": ((0.5, 0.5), (0.5, 0.5)),
}
SLIGHTLY_BIASED = (0.1, 0), (0, 0)
LENIENT = (0.3, 0), (0.3, 0)

# Coverage and width, in points, for each size, as an independent simulation found them.
EXPECTED = {
    "labels alone": [(99, 35.4), (97, 26.4), (96, 18.1), (96, 12.6)],
    "1% wrong": [(100, 23.1), (100, 14.8), (99, 9.3), (97, 7.0)],
    "10% wrong": [(99, 32.1), (98, 22.6), (97, 15.0), (96, 10.5)],
    "biased": [(99, 30.9), (98, 21.6), (97, 14.3), (96, 10.1)],
    "a coin": [(99, 38.8), (97, 27.9), (96, 18.6), (95, 12.8)],
}
COVERAGE_ALLOWED = 1.5
WIDTH_ALLOWED = 0.5


def chance_of_verdict(errors, truth, verdict):
    wrong = errors[truth]
    return wrong if verdict != truth else 1 - wrong


def differences(chance, judge, gap=0.0, cases=CASES):
    """For each case, the true difference and the judge's."""
    truths = {(1, 0): 0.1 + gap / 2, (0, 1): 0.1 - gap / 2, (1, 1): 0.6 + gap / 2}
    truths[0, 0] = 1 - sum(truths.values())
    outcomes = []
    weights = []
    for (arm, baseline), judged_arm, judged_baseline in product(truths, (0, 1), (0, 1)):
        outcomes.append((arm - baseline, judged_arm - judged_baseline))
        weights.append(
            truths[arm, baseline]
            * chance_of_verdict(judge[0], arm, judged_arm)
            * chance_of_verdict(judge[1], baseline, judged_baseline)
        )
    return chance.choices(outcomes, weights, k=cases)


def rates(chance, errors, rate):
    outcomes = list(product((0, 1), (0, 1)))
    weights = [
        (rate if truth else 1 - rate) * chance_of_verdict(errors, truth, verdict)
        for truth, verdict in outcomes
    ]
    return chance.choices(outcomes, weights, k=CASES)


def corrected(cases, drawn, limits=DIFFERENCES, clusters=()):
    labelled = {case: cases[case][0] for case in drawn}
    judged = {case: verdict for case, (_, verdict) in enumerate(cases)}
    return correct(labelled, judged, limits, clusters)


def coverage_and_width(intervals, truth=0.0):
    """In points."""
    covered = sum(low <= truth <= high for low, high in intervals)
    width = sum(high - low for low, high in intervals)
    return 100 * covered / len(intervals), 100 * width / len(intervals)


def interval_of(chance, judge, size):
    """The cases are independent, so the first of them are a uniform draw."""
    if judge not in JUDGES:
        cases = differences(chance, LENIENT, cases=size)
        return difference_interval(Sums.of([truth for truth, _ in cases]))
    return corrected(differences(chance, JUDGES[judge]), range(size)).interval(ALPHA)


def coverage_table(trials):
    """Returns whether every cell is as expected."""
    print("coverage / width of a difference, at", *SIZES, "labelled cases")
    agrees = True
    for judge, expected in EXPECTED.items():
        chance = random.Random(0)
        cells = []
        for size, (their_coverage, their_width) in zip(SIZES, expected, strict=True):
            intervals = [interval_of(chance, judge, size) for _ in range(trials)]
            coverage, width = coverage_and_width(intervals)
            strays = abs(coverage - their_coverage) > COVERAGE_ALLOWED
            strays |= abs(width - their_width) > WIDTH_ALLOWED
            agrees &= not strays
            cells.append(f"{coverage:5.1f} / {width:4.1f}{'!' if strays else ' '}")
        print(f"{judge:14}", *cells, flush=True)
    return agrees


def false_passes(trials):
    print("\nfalse passes, uncorrected and then with 100 labelled cases")
    settings = [
        ("biased, equal arms", JUDGES["biased"], 0.0, 0.0),
        ("biased, 5 points worse", JUDGES["biased"], -0.05, 0.0),
        ("passes 10% of the arm's failures", SLIGHTLY_BIASED, 0.0, 0.0),
        ("lenient to both, 3 worse, margin 3", LENIENT, -0.03, 0.03),
    ]
    for name, judge, gap, margin in settings:
        chance = random.Random(0)
        before = 0
        after = 0
        for _ in range(trials):
            cases = differences(chance, judge, gap)
            judged = Sums.of([verdict for _, verdict in cases])
            before += by_interval(judged, ALPHA, margin) == "pass"
            after += by_corrected_interval(corrected(cases, range(100)), ALPHA, margin) == "pass"
        print(f"{name:36} {before / trials:6.1%} {after / trials:6.1%}", flush=True)


def rate_coverage(trials):
    print("\na rate, over the four judges: least coverage / most often wholly above the truth")
    for rate in (0.5, 0.7, 0.9, 0.97):
        cells = []
        for size in SIZES:
            chance = random.Random(0)
            least = 100
            most = 0
            for errors, _ in JUDGES.values():
                found = [
                    corrected(rates(chance, errors, rate), range(size), RATES).interval(ALPHA)
                    for _ in range(trials)
                ]
                least = min(least, coverage_and_width(found, rate)[0])
                most = max(most, 100 * sum(low > rate for low, _ in found) / trials)
            cells.append(f"{least:5.1f} / {most:3.1f} ")
        print(f"{rate:<14.0%}", *cells, flush=True)


def clustered(chance, clusters):
    """Each cluster has a gap of its own, and the judge favours the arm in a third of them."""
    cases = []
    for _ in range(clusters):
        judge = ((0.9, 0), (0, 0.3)) if chance.random() < 1 / 3 else JUDGES["1% wrong"]
        cases += differences(chance, judge, chance.choice((-0.2, 0.2)), CASES // clusters)
    return cases


def rarely_wrong(chance, clusters):
    """In a fifth of the clusters the arm always loses, and the judge sees a tie."""
    cases = []
    for _ in range(clusters):
        if chance.random() < 0.2:
            cases += [(-1, 0)] * (CASES // clusters)
        else:
            cases += differences(chance, JUDGES["1% wrong"], cases=CASES // clusters)
    return cases


def cluster_coverage(trials):
    print("\ncoverage with clusters: allowed for / ignored")
    for (kind, truth), count in product([(clustered, 0), (rarely_wrong, -0.2)], (5, 10, 50)):
        chance = random.Random(0)
        clusters = [case * count // CASES for case in range(CASES)]
        cells = []
        for size in SIZES:
            allowed_for = []
            ignored = []
            for _ in range(trials):
                cases = kind(chance, count)
                drawn = chance.sample(range(CASES), size)
                allowed_for.append(corrected(cases, drawn, clusters=clusters).interval(ALPHA))
                ignored.append(corrected(cases, drawn).interval(ALPHA))
            both = [coverage_and_width(each, truth)[0] for each in (allowed_for, ignored)]
            cells.append("{:5.1f} / {:4.1f}".format(*both))
        print(f"{kind.__name__:12} {count:2}", *cells, flush=True)


def abstaining(chance):
    """The judge is 10% wrong. It abstains on 30% of the arm's failures and 5% of its passes.

    For each case: the true difference, the judge's or None, and that with abstaining as a fail.
    """
    cases = []
    for arm, baseline in chance.choices([(1, 1), (1, 0), (0, 1), (0, 0)], [6, 1, 1, 2], k=CASES):
        of_arm, of_baseline = (truth ^ (chance.random() < 0.1) for truth in (arm, baseline))
        if chance.random() < (0.05 if arm else 0.3):
            cases.append((arm - baseline, None, -of_baseline))
        else:
            cases.append((arm - baseline, of_arm - of_baseline, of_arm - of_baseline))
    return cases


def abstention_coverage(trials):
    print("\ncoverage when the judge abstains: with those labels counted / left out")
    chance = random.Random(0)
    found = {size: ([], []) for size in SIZES}
    for _ in range(trials):
        cases = abstaining(chance)
        every = [(truth, filled_in) for truth, _, filled_in in cases]
        graded = [(truth, verdict) for truth, verdict, _ in cases if verdict is not None]
        for size, (counted, left_out) in found.items():
            counted.append(corrected(every, range(size)).interval(ALPHA))
            left_out.append(corrected(graded, range(size)).interval(ALPHA))
    for both in found.values():
        print("{:5.1f} / {:4.1f}".format(*(coverage_and_width(each)[0] for each in both)), end=" ")
    print()


def repeat_coverage(trials):
    print("\ncoverage with three repeats, under the biased judge")
    chance = random.Random(0)
    found = {size: [] for size in SIZES}
    for _ in range(trials):
        repeats = zip(*(differences(chance, JUDGES["biased"]) for _ in range(3)), strict=True)
        cases = [[sum(values) / 3 for values in zip(*case, strict=True)] for case in repeats]
        for size, intervals in found.items():
            intervals.append(corrected(cases, range(size)).interval(ALPHA))
    print(*(f"{coverage_and_width(intervals)[0]:5.1f}" for intervals in found.values()))


def labelling_until_it_settles(trials):
    print("\nfalse passes, labelling 50 more cases at a time up to 500: widened / not")
    chance = random.Random(0)
    passes = {True: 0, False: 0}
    for _ in range(trials):
        cases = differences(chance, JUDGES["biased"])
        looks = {size: corrected(cases, range(size)) for size in range(50, 501, 50)}
        for widened in passes:
            decisions = [
                by_corrected_interval(look, Look(1, size / 50 if widened else 1).alpha, 0.0)
                for size, look in looks.items()
            ]
            settled = [each for each in decisions if each != "inconclusive"]
            passes[widened] += settled[:1] == ["pass"]
    print(f"{passes[True] / trials:.1%} / {passes[False] / trials:.1%}")


def main(trials):
    agrees = coverage_table(trials)
    false_passes(trials)
    rate_coverage(trials // 2)
    cluster_coverage(trials // 2)
    abstention_coverage(trials // 2)
    repeat_coverage(trials // 2)
    labelling_until_it_settles(trials)
    if trials >= FULL_TRIALS and not agrees:
        sys.exit("The cells marked ! are not as expected.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FULL_TRIALS)
