"""The version of the code that folds: a digest of its source, so that no one has to raise it."""

import os
import sys
import time
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from ... import journal, projections

_LOADED_AT = time.time()


@cache
def code_version() -> str:
    packages = (journal.__file__, projections.__file__, __file__)
    return version_of([Path(file).parent for file in packages], _LOADED_AT)


def version_of(folders: list[Path], loaded_at: float) -> str:
    """Source that has changed since it was loaded is not what runs, and fits no checkpoint."""
    digest = sha256(f"{sys.version_info[:2]} {msgspec.__version__}".encode())
    for folder in folders:
        for path in _sources(folder):
            with open(path, "rb") as file:
                digest.update(file.read())
                if loaded_at < os.fstat(file.fileno()).st_mtime <= time.time():
                    digest.update(os.urandom(16))
    return digest.hexdigest()


def _sources(folder: Path) -> list[str]:
    found: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        found += [os.path.join(parent, name) for name in files if name.endswith((".py", ".pyc"))]
    return sorted(found)
