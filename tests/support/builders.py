"""Pieces of experiments that tests of several modules set up."""

import textwrap
from decimal import Decimal

from support.server import usual

# Graders that make no call, and pass the stand-in server's usual answer.
CHECK = {"g": {"contains": "42"}}


def flat(server, dollars, name="arm", **more):
    """A model whose every call holds, and at 20 tokens out costs, exactly this much."""
    max_tokens = 20
    per_million = Decimal(dollars) * (1_000_000 // max_tokens)
    price = {"input": 0, "output": str(per_million)}
    return server.model(name, max_tokens=max_tokens, price=price, **more)


def judged(project, server, reply, cases=1, **changes):
    """An experiment whose judges answer each request with `reply(request)`."""

    def handler(request):
        if request.model.startswith("judge"):
            return reply(request)
        return usual(request)

    server.handler = handler
    return project.setup(cases, **changes)


def app(project, source, cases=2, name="app", **changes):
    """An experiment whose one arm is the function `answer` in `source`."""
    project.write(f"{name}.py", textwrap.dedent(source))
    arms = {"a": {"python": f"{name}:answer"}}
    return project.setup(cases, arms=arms, graders=CHECK).edit(**changes)


def calibrate(project, *flags, code=0):
    return project.run(*flags, code=code, command="calibrate")
