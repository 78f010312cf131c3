import pytest

from evalledger.engine.usercode.sources import SourceFile, source_files


@pytest.fixture
def folder_of(tmp_path):
    def folder_of(files):
        for path, source in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(source)
        return tmp_path.resolve()

    return folder_of


def test_every_form_of_import_is_followed_through_the_folder_and_no_further(folder_of):
    folder = folder_of(
        {
            "app/__init__.py": "from . import settings",
            "app/settings.py": "",
            "app/rag/answer.py": "import os, plain\nfrom ..shared import x\nfrom . import near",
            "app/rag/near.py": "def later():\n    from lazy import *",
            "app/shared.py": "import app.rag.answer",
            "app/unused.py": "",
            "plain.py": "",
            "lazy.py": "",
        }
    )
    assert sorted(source_files(folder, "app.rag.answer")) == [
        "app",
        "app.rag.answer",
        "app.rag.near",
        "app.settings",
        "app.shared",
        "lazy",
        "plain",
    ]


def test_a_package_comes_before_a_module_and_is_kept_even_if_it_cannot_be_parsed(folder_of):
    folder = folder_of({"app.py": "", "app/__init__.py": "def ("})
    assert source_files(folder, "app") == {"app": SourceFile(folder / "app/__init__.py", b"def (")}


def test_folders_on_the_import_path_count_unless_they_hold_installed_packages(
    folder_of, monkeypatch
):
    folder = folder_of(
        {
            "evals/app.py": "import own, installed, outside",
            "evals/src/own.py": "",
            "evals/venv/site-packages/installed.py": "",
            "outside.py": "",
        }
    )
    for entry in ("evals/src", "evals/venv/site-packages", "."):
        monkeypatch.syspath_prepend(folder / entry)
    assert sorted(source_files(folder / "evals", "app")) == ["app", "own"]
