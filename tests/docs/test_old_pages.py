"""Pages that test_pages.py does not follow."""

import re

import pytest
from ruamel.yaml import YAML

from evalledger import engine
from support import ROOT


def blocks(page, language):
    if "<!-- start:" in (ROOT / page).read_text():
        pytest.skip("test_pages.py follows this page")
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_python_examples_run(project, monkeypatch, capsys):
    project.setup().file.rename(project.folder / "support.yaml")
    monkeypatch.chdir(project.folder)
    for source in blocks("docs/python.md", "python"):
        exec(source, {})
    assert capsys.readouterr().out.splitlines()[1:] == [
        "a g 1.0 {}",
        "arm 0.0006",
        "judge 0.0006",
        "0.0012",
        "None",
    ]


@pytest.mark.parametrize(
    "page", ["docs/money.md", "docs/judges.md", "docs/apps.md", "docs/meter.md"]
)
def test_every_yaml_fragment_is_valid(project, page):
    models = {name: {"provider": "simulated"} for name in ("big", "other")}
    base = {
        "models": models,
        "arms": {n: {"column": "id"} for n in ("prod", "new")},
        "graders": {"helpful": {"regex": "x"}},
    }
    for fragment in blocks(page, "yaml"):
        keys = YAML(typ="safe").load(fragment)
        assert engine.load(project.edit(**base | keys).file).settings.given(*keys)
