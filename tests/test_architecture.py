import ast
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module

import pytest

from support import ROOT

LAYERS = ["journal", "projections", "engine", "cli"]

# A part may import only those before it.
PARTS = {
    "projections": "formatting stats folds grades calibration comparison views",
    "engine": "errors diagnostics files providers experiment endpoints checkpoints queries "
    "paying usercode meter work runner audit api",
}


@cache
def imports_in(path):
    return list(each_import_in(path))


def each_import_in(path):
    """Each import in a file, with `evalledger.` left off our own."""
    parents = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.removeprefix("evalledger.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = parents[: len(parents) - node.level + 1] if node.level else ()
            module = ".".join(filter(None, (*base, node.module)))
            for alias in node.names:
                yield f"{module}.{alias.name}".strip(".").removeprefix("evalledger.")


def imports_of(package):
    for path in (ROOT / package).rglob("*.py"):
        yield from imports_in(path)


def modules_of(package):
    """By dotted name. A package's `__init__` only gathers its public names."""
    paths = [path for path in (ROOT / package).rglob("*.py") if path.stem != "__init__"]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in paths}


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    used = {name.split(".")[0] for name in imports_of(package)} & set(LAYERS)
    assert used == set(LAYERS[: LAYERS.index(package) + 1])


@pytest.mark.parametrize("package", PARTS)
def test_no_import_inside_a_package_points_back_up(package):
    order = PARTS[package].split()
    for module, path in modules_of(package).items():
        allowed = order[: order.index(module.split(".")[1]) + 1]
        used = {name.split(".")[1] for name in imports_in(path) if name.startswith(f"{package}.")}
        assert used <= set(allowed), module


def test_no_modules_import_each_other_in_a_circle():
    modules = {name: path for package in LAYERS for name, path in modules_of(package).items()}
    graph = {}
    for module, path in modules.items():
        imported = imports_in(path)
        graph[module] = {*imported, *(name.rpartition(".")[0] for name in imported)} & set(modules)
    assert set(TopologicalSorter(graph).static_order()) == set(modules)


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [path.parent for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    assert set(listed) == {".".join(["evalledger", *f.relative_to(ROOT).parts]) for f in folders}


@pytest.mark.parametrize("package", ["engine", "journal", "projections"])
def test_no_module_shadows_a_public_name(package):
    """Importing `engine.run.session` would put a package in place of the function `engine.run`."""
    entries = {path.stem for path in (ROOT / package).iterdir()}
    assert entries.isdisjoint(import_module(f"evalledger.{package}").__all__)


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
watched = {{"httpx", "jinja2", "ruamel", "genai_prices", "structlog", "msgspec"}}
print(*sorted(watched & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
        == "msgspec"
    )


def test_a_plain_run_does_not_load_what_it_does_not_use(project):
    project.setup()
    script = f"""
import sys
from evalledger.cli import main
main(["run", {str(project.file)!r}, "--yes"], standalone_mode=False)
"""
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", listing + script], text=True)
    loaded = set(printed.splitlines()[-1].split())
    assert "httpx" in loaded
    assert not loaded & UNUSED_IN_A_PLAIN_RUN


UNUSED_IN_A_PLAIN_RUN = {
    "aiohttp",
    "chardet",
    "dotenv",
    "evalledger.cli.render.page",
    "evalledger.engine.audit",
    "evalledger.engine.meter",
    "evalledger.engine.work.grading.checks.math_check",
    "genai_prices",
    "httpcore",
    "jinja2",
    "jmespath",
    "jsonschema",
    "openpyxl",
    "pyarrow",
    "pygments",
    "regex",
    "rich.console",
    "structlog",
}
