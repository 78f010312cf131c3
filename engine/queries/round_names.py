"""A round's name, as it is journaled and looked up."""

import unicodedata


def tidy(name: object) -> str:
    """Two names that look the same must be one round, or the second would buy everything again."""
    return unicodedata.normalize("NFC", str(name).strip())
