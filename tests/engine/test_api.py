"""The Python API."""

import asyncio
from decimal import Decimal

from evalledger import engine
from evalledger.projections import to_json
from support.project import wait_until
from support.server import HANG


def test_the_python_api_gives_typed_values_inside_a_running_loop_too(project, server):
    experiment = engine.load(project.setup().file)
    assert engine.plan(experiment).calls == {"arm": 3, "judge": 3, "panel": 0}

    async def notebook():
        return engine.run(experiment, pilot=1), await engine.run_async(experiment, limit_usd=1)

    pilot, report = asyncio.run(notebook())
    assert (pilot.state, report.state, report.scores[0].pass_rate) == ("paused", "complete", 1)
    assert engine.read_spend(project.file).settled_usd == server.bill() == Decimal("0.0012")
    assert (
        to_json(engine.read_report(project.file)) + "\n"
        == project.text("report", "--json")
        == to_json(report) + "\n"
    )


def test_cancelling_a_run_records_its_open_attempts(project, server):
    server.handler = lambda request: HANG

    async def cancelled():
        task = asyncio.create_task(engine.run_async(project.setup().file))
        await asyncio.to_thread(wait_until, lambda: len(server.requests) == 3)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancelled())
    report = engine.read_report(project.file)
    assert (report.state, report.spend.attempts.unknown) == ("paused", 3)
