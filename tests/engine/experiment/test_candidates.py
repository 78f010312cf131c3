import pytest

from evalledger import engine
from evalledger.engine.experiment.candidates import Candidate
from evalledger.engine.experiment.cases import Case
from evalledger.engine.experiment.labels import Label
from evalledger.journal.calibration import Expectation, FrozenLabel

RUBRICS = {
    "single.yaml": "a",
    "one/only.yml": "b",
    "many/rubric.yaml": "a",
    "many/maths.yaml": "ab",
    "unclear/x.yaml": "a",
    "unclear/y.yaml": "a",
}
"""The ids of the assertions in each file."""


@pytest.fixture
def candidate(tmp_path):
    for name, ids in RUBRICS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        lines = ["assertions:", *(f"  {key}: Is a café" for key in ids)]
        (tmp_path / name).write_text("\n".join(lines), encoding="cp1252")
    (tmp_path / "one/notes.txt").write_text("Not a rubric")
    (tmp_path / "unclear/link.yaml").symlink_to(tmp_path / "single.yaml")
    (tmp_path / "exp.yaml").write_text("{}")

    def candidate(path, *rubric_names):
        loaded = Candidate(engine.load(tmp_path / "exp.yaml"), "c", path)
        for name in rubric_names:
            frozen = FrozenLabel("id", "", "test", Expectation(), rubric=name)
            loaded.load_for([Label(frozen, Case("id", "", {}, "labels.csv:2"), "answer")])
        return loaded

    return candidate


@pytest.mark.parametrize(
    ("path", "name", "file"),
    [
        ("single.yaml", "any.yaml", "single.yaml"),
        ("one", "", "one/only.yml"),
        ("many", "", "many/rubric.yaml"),
        ("many", "maths.yaml", "many/maths.yaml"),
    ],
)
def test_a_label_gets_the_rubric_that_it_names_or_the_obvious_one(
    candidate, tmp_path, path, name, file
):
    assert candidate(path, name).rubrics[name].file.path == tmp_path / file


@pytest.mark.parametrize(
    ("path", "name", "said"),
    [
        ("unclear", "", "is a folder of 3 rubrics"),
        ("many", "math.yaml", 'Did you mean "maths.yaml"'),
        ("many", "..\\single.yaml", "leaves the folder"),
        ("many", "C:/rubric.yaml", "leaves the folder"),
        ("single.yaml", "../x.yaml", "leaves the folder"),
        ("unclear", "link.yaml", "leaves the folder"),
    ],
)
def test_a_rubric_that_is_not_in_the_folder_is_refused(candidate, path, name, said):
    with pytest.raises(engine.InputError, match=f"labels.csv:2: .*{said}"):
        candidate(path, name)


def test_a_file_that_labels_reach_by_two_names_counts_once(candidate, tmp_path):
    loaded = candidate("many", "", "rubric.yaml")
    assert loaded.size == (tmp_path / "many/rubric.yaml").stat().st_size
    [notice] = loaded.notices
    assert "rubric.yaml is read as Windows-1252." in notice.message


def test_a_candidate_must_keep_the_baselines_assertions_and_declare_new_ones(candidate):
    fewer = candidate("single.yaml", "")
    more = candidate("many/maths.yaml", "")
    more.require_assertions_of(fewer, allow_added=["b"])
    with pytest.raises(engine.InputError, match=r"Missing: none\. Added: b\."):
        more.require_assertions_of(fewer, allow_added=[])
    with pytest.raises(engine.InputError, match=r"Missing: b\. Added: none\."):
        fewer.require_assertions_of(more, allow_added=["b"])
