"""Simulated models, and rehearsals with --simulate."""

from decimal import Decimal


def test_simulated_models_are_seeded_marked_and_have_the_faults_asked_for(project):
    faults = {"error": 0.2, "throttled": 0.02, "lost": 0.1, "filtered": 0.2}
    model = {
        "provider": "simulated",
        "attempts": 9,
        "simulate": {"right": "{{ final }}", "faults": faults},
    }
    project.setup(30, concurrency=30, models={"m": model}, graders={"g": {"number": "{{ final }}"}})
    first, second = project.run(), project.run("--journal", project.folder / "second")
    assert first["scores"] == second["scores"] and first["spend"] == second["spend"]
    assert first["scores"][0]["ungraded"]["filtered"] and first["spend"]["attempts"]["unknown"]
    for command in (
        ["report"],
        ["status"],
        ["spend"],
        ["plan"],
        ["log"],
        ["show", "c0"],
        ["spend", "--csv"],
    ):
        assert "simulated" in project.text(*command).lower()


def test_a_rehearsal_needs_no_key_and_leaves_the_real_journal_alone(project, server):
    project.setup(
        models={name: server.model("gpt-4o", provider="openai", price=None) for name in "mj"}
    )
    report = project.run("--simulate")
    assert (
        report["simulated"]
        and report["scores"][0]["graded"] == 3
        and Decimal(report["spend"]["settled_usd"]) > 0
    )
    assert not server.requests and not project.journal.exists()


def test_a_rehearsal_is_kept_out_of_a_journal_of_real_work(project):
    project.setup().run()
    assert "holds real work" in project.refused("--simulate", "--journal", project.journal)
