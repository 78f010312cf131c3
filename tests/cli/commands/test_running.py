import json

from support.project import cli


def test_the_demo_fits_one_screen_resumes_and_its_hints_work(tmp_path):
    first = cli("demo", tmp_path)
    lines = first.stdout.splitlines()
    assert (
        len(lines) <= 24
        and max(map(len, lines)) <= 80
        and "SIMULATED" in lines[0]
        and lines[1].startswith("PASS")
    )
    assert "No calls are owed" in cli("demo", tmp_path).stderr
    limited, resumed = (line.split()[1:] for line in first.stderr.splitlines()[-2:])
    assert 0 < json.loads(cli(*limited, "--json", code=3).stdout)["scores"][0]["graded"] < 40
    assert cli(*resumed).stdout.splitlines()[:10] == lines[:10]
