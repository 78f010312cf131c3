"""An experiment whose true grades are known, and a simulated labeller who gives them."""

import csv

from .project import cli

# A check stands in for the judge where no test needs its calls. It passes what ends in "sure".
CHECK = {"g": {"regex": "sure$"}}


def answer(case, arm, is_right, is_passed):
    return f"{'right' if is_right else 'wrong'} {arm}{case} {'sure' if is_passed else 'maybe'}"


def equal_arms(cases):
    """Each is right on half the cases. The judge also passes every wrong answer of "new"."""
    rows = []
    for case in range(cases):
        old_is_right = case % 4 in (0, 1)
        new_is_right = case % 4 in (0, 2)
        old = answer(case, "o", old_is_right, old_is_right)
        new = answer(case, "n", new_is_right, True)
        rows.append({"id": f"c{case}", "question": f"Q{case}", "old": old, "new": new})
    return rows


def fairly_judged(cases, old, new):
    """`old` and `new` say of a case's number whether that arm is right."""
    rows = []
    for case in range(cases):
        row = {"id": f"c{case}", "question": f"Q{case}"}
        row["old"] = answer(case, "o", old(case), old(case))
        row["new"] = answer(case, "n", new(case), new(case))
        rows.append(row)
    return rows


def mostly(case):
    return case % 10 > 0


def seldom(case):
    return case % 10 in (1, 2)


def only_comparison(report):
    (row,) = report["comparisons"]
    return row


def set_up(project, rows, **changes):
    arms = {name: {"column": name} for name in ("old", "new")}
    settings = {"arms": arms, "graders": CHECK, "decide": {"baseline": "old"}}
    project.setup(rows, **settings | changes).run(code=None)
    return project


def drawn(project, size, *flags):
    """The rows of a new draw, as they were written."""
    path = project.folder / "drawn.csv"
    path.unlink(missing_ok=True)
    cli("label", project.file, "--by-case", "--size", size, "-o", path, *flags)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def filled(rows):
    return [row | {"expected.passed": "yes" if "right" in row["answer"] else "no"} for row in rows]


def use(project, rows, **decide):
    with (project.folder / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    decide = project.settings.get("decide", {}) | {"labels": "labels.csv"} | decide
    return project.edit(decide=decide)


def label(project, size, *flags, **decide):
    return use(project, filled(drawn(project, size, *flags)), **decide)
