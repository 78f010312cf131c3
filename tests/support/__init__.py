"""Stand-ins and helpers that the tests share."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
MEMORY_DISK = "/dev/shm"

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data sets in ../shared/data are absent"
)


def rows_of(name):
    path = DATA / name
    if not path.exists():
        return []  # Tests are parametrised from these rows even when they will be skipped.
    return [json.loads(line) for line in path.read_text().splitlines()]


def codes(report):
    return {warning["code"] for warning in report["warnings"]}


def warning(report, code):
    return next(each["message"] for each in report["warnings"] if each["code"] == code)
