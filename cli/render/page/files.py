"""The templates, styles and scripts in `assets/`, from which each page is put together."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import jinja2

_FOLDER = Path(__file__).parent / "assets"
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


def joined_files(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in names)


def script_hash(script: str) -> str:
    """A page's security policy lets no script run but the one with this hash."""
    return b64encode(sha256(script.encode()).digest()).decode()
