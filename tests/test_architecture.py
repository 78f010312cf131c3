import ast
import subprocess
import sys

import pytest

from support import ROOT

LAYERS = ["journal", "projections", "engine", "cli"]


def imports_of(package):
    """Each import in a package, with `evalledger.` left off our own."""
    for path in (ROOT / package).rglob("*.py"):
        parents = path.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.removeprefix("evalledger.") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = parents[: len(parents) - node.level + 1] if node.level else ()
                module = ".".join(filter(None, (*base, node.module)))
                yield from (
                    f"{module}.{alias.name}".strip(".").removeprefix("evalledger.")
                    for alias in node.names
                )


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    used = {name.split(".")[0] for name in imports_of(package)} & set(LAYERS)
    assert used == set(LAYERS[: LAYERS.index(package) + 1])


def test_projections_have_no_clock_file_network_or_chance():
    impure = (
        "time",
        "os",
        "io",
        "pathlib",
        "random",
        "socket",
        "asyncio",
        "httpx",
        "lmdb",
        "journal.store",
    )
    assert not [
        name
        for name in imports_of("projections")
        if f"{name}.".startswith(tuple(f"{m}." for m in impure))
    ]


def test_a_query_does_not_load_what_only_a_run_needs(project):
    project.setup().run()
    script = f"""
import sys
from evalledger.cli import main
main(["spend", {str(project.file)!r}], standalone_mode=False)
print(*sorted({{"httpx", "jinja2", "ruamel", "genai_prices", "structlog", "msgspec"}} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
        == "msgspec"
    )
