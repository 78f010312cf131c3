"""Experiments that may stop early, whose arms' results are set by the test."""

import random
from hashlib import sha256

from support.server import chat


def rows_with(cases, seed=1, **rates):
    """Each arm's column says "yes" or "no", at that arm's rate. A server can echo it."""
    chance = random.Random(seed)
    rows = []
    for number in range(cases):
        row = {"id": f"c{number}"}
        for arm, rate in rates.items():
            row[arm] = "yes" if chance.random() < rate else "no"
        rows.append(row)
    return rows


def in_order(rows, seed=0):
    return sorted(rows, key=lambda row: sha256(f"{seed}:{row['id']}".encode()).hexdigest())


def echo(request):
    return chat(request.prompt.split()[-1])


def set_up(project, rows, columns=False, decide=None, **changes):
    """The first arm is the baseline. With `columns`, no model is called."""
    project.server.handler = echo
    arms = {}
    for name in rows[0]:
        if name in ("id", "group"):
            continue
        prompt = f"{name} {{{{ id }}}} {{{{ {name} }}}}"
        arms[name] = {"column": name} if columns else {"model": "m", "prompt": prompt}
    settings = {
        "arms": arms,
        "graders": {"g": {"equals": "yes"}},
        "decide": {"stop_early": True, **(decide or {})},
    }
    return project.setup(rows, **settings | changes)


def deciding(report, arm="new"):
    return next(row for row in report["comparisons"] if row["arm"] == arm and row["decision"])


def outcome(report):
    """All that must be the same, however the run went."""
    comparisons = [row | {"time_ratio": None} for row in report["comparisons"]]
    stops = report["early_stopping"]["stops"]
    return report["state"], report["decision"], stops, comparisons, report["scores"]
