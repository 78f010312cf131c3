"""The secrets that are known: from the settings' variables, and from the rest of the environment.

The less sure it is that a variable holds a secret, the longer its value must be to count as one.
"""

import os
import re
from collections.abc import Mapping
from typing import Any, cast

from msgspec import Struct

from ...files.jsontext import as_dict, as_str
from ...providers.presets import PRESETS, Provider
from ..variables import for_models, overridden_values
from . import credentials
from .redaction import Secret

VARIABLE = re.compile(r"\$\{(\w+)\}")
_WORDS = r"(key|token|secret|passw|auth|credential|cookie|signature)"
# In a name's last word, or at the start of another. That leaves out x-portkey-provider.
SENSITIVE = re.compile(rf"{_WORDS}[^-_]*$|(^|[-_]|api){_WORDS}", re.IGNORECASE)
_USUAL_SECRET = re.compile(r"(_KEY|_TOKEN|_SECRET|PASSWORD)$")
_KEY_OF_DATA = re.compile(
    r"""
    (^|_)
    (PARTITION|SORT|RANGE|PRIMARY|FOREIGN|SHARD|INDEX|ROW|COLUMN|FIELD|GROUP|JOIN|LOOKUP|ID
      |CACHE|IDEMPOTENCY|OBJECT|PROJECT|INPUT|OUTPUT|TEXT|CONTENT|METADATA)
    _KEY$
    """,
    re.VERBOSE,
)
"""The list is closed, since the words in an `ENCRYPTION_KEY` are a passphrase."""

_SHORTEST = 8
"""Placeholders such as "none" are no secret, and removing them would damage answers."""
_SHORTEST_UNNAMED = 12
"""For a variable that nothing names as a secret. It may well hold a word such as "production"."""
_SHORTEST_UNUSED = 16
"""For a variable that is named like a secret, but that the settings never mention."""


class Found(Struct, frozen=True):
    """A secret that some text holds."""

    variable: str | None
    """None if it was typed into the experiment file."""
    is_live: bool
    """It is a key from the environment, and cannot be in the text by chance."""


class KnownSecrets:
    def __init__(self, settings: Any) -> None:
        self.all: list[Secret] = []
        self.origins: dict[str, Found] = {}
        """By each secret's value."""
        self._key_variables: set[str] = set()
        self._variables_read: dict[str, str] = {}
        self._overridden_read: set[tuple[str, str]] = set()
        models = as_dict(as_dict(settings).get("models")).values()
        self._model_names = [as_str(as_dict(model).get("name")) or "" for model in models]

    def add_variables_in(self, settings: Any) -> None:
        section = as_dict(settings)
        url = as_str(section.get("base_url") or section.get("url")) or ""
        for variable in VARIABLE.findall(url):
            if SENSITIVE.search(variable):
                self.add(value_of(variable), variable)
        for header, text in as_dict(section.get("headers")).items():
            if isinstance(text, str):
                self._add_header(header, text)
        if variable := _key_variable_of(section):
            self._key_variables.add(variable)
            self.add(value_of(variable), variable)
        for value in section.values():
            self.add_variables_in(value)

    def _add_header(self, header: str, text: str) -> None:
        holds_secret = bool(SENSITIVE.search(header))
        for variable in VARIABLE.findall(text):
            value = value_of(variable)
            if holds_secret or SENSITIVE.search(variable):
                self.add(value, variable)
            elif len(value) >= _SHORTEST_UNNAMED:
                self.add(value, variable, is_doubtful=True)
        if holds_secret:
            filled = VARIABLE.sub(lambda found: value_of(found[1]), text)
            # The last word, to leave out a scheme such as "Bearer".
            self.add(filled.rpartition(" ")[2])

    def add_environment(self) -> None:
        """Call it again once users' code has run, which may set keys, as `load_dotenv()` does."""
        for name in list(os.environ):
            value = value_of(name)
            if self._variables_read.get(name) != value:
                self._variables_read[name] = value
                self.add_variable(name, value)
        for pair in overridden_values():
            if pair not in self._overridden_read:
                self._overridden_read.add(pair)
                self.add_variable(*pair)

    def add_variable(self, name: str, value: str) -> None:
        is_named_so = credentials.is_credential(name, value)
        if name in self._key_variables or (is_named_so and not credentials.is_wordlike(value)):
            self.add(value, name)
        for credential in credentials.in_value(value):
            self.add(credential, name)
        is_a_fields_name = _KEY_OF_DATA.search(name) and credentials.is_wordlike(value)
        if _USUAL_SECRET.search(name) and len(value) >= _SHORTEST_UNUSED and not is_a_fields_name:
            self.add(value, name, is_doubtful=True)

    def add(self, value: str, variable: str | None = None, is_doubtful: bool = False) -> None:
        """`is_doubtful` says that the variable may hold something else, such as an id."""
        if len(value) < _SHORTEST or credentials.is_placeholder(value):
            return
        is_live = variable is not None and not is_doubtful and credentials.looks_generated(value)
        if value not in self.origins:
            is_in_a_name = any(value in name for name in self._model_names)
            self.all.append(Secret(value, is_in_a_name))
        if value not in self.origins or is_live:
            self.origins[value] = Found(variable, is_live)


def _key_variable_of(section: Mapping[str, Any]) -> str | None:
    """If the section is a model's, the variable that holds its key."""
    if variable := as_str(section.get("api_key_env")):
        return variable
    preset = PRESETS.get(cast(Provider, as_str(section.get("provider"))))
    return preset.key_env if preset else None


def value_of(variable: str) -> str:
    return for_models().get(variable, "").strip()
