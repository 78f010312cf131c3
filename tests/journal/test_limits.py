import pytest

from evalledger.journal.limits import Limit


@pytest.mark.parametrize(
    ("scope", "name", "per_run", "panel_only"),
    [
        ("", "limits.calls", False, False),
        ("per_run", "limits.per_run.calls", True, False),
        ("panel", "limits.panel.calls", False, True),
        ("panel.per_run", "limits.panel.per_run.calls", True, True),
    ],
)
def test_a_scope_gives_a_limit_its_name_and_what_it_counts(scope, name, per_run, panel_only):
    limit = Limit(scope, "calls", 5)
    assert (limit.name, limit.per_run, limit.panel_only) == (name, per_run, panel_only)
