"""Finds the credentials that were typed into an experiment's settings.

They are sent as they were typed, since an MCP server or a search index needs its own. They are only
kept out of the journal. Prompts are not searched: what looks like a key there is often test data,
and removing it from the answers would change their grades.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from msgspec import Struct

from ...files.jsontext import as_dict, as_list, as_str
from . import credentials
from .redaction import REDACTED

_SCHEME = re.compile(r"^(?:bearer|basic|token|apikey|key) ", re.IGNORECASE)
_NAMED_ARGUMENT = re.compile(r"([\w-]+)(?:=|: ?)((?:Bearer |Basic )?\S+)")
"""Such as --api-key=X, API_KEY=X or a header."""
_SIGN_IN_SECTIONS = ("authentication", "auth", "credentials", "headers")
_SIGN_IN_NAME = re.compile(r"(?:^|[-_])(?:key|token|auth|cookie)$", re.IGNORECASE)
"""In those sections, this is enough. Azure's data sources have an `authentication.key`."""


class Setting(Struct, frozen=True):
    name: str
    value: str | int


class Typed(Struct, frozen=True):
    credential: str
    setting: Setting | None = None
    """Set if this does nothing but give the credential, and so can be removed whole."""


def typed_in(settings: Any) -> Iterator[Typed]:
    """`settings` are plain data: an experiment's, or any part of them."""
    section = as_dict(settings)
    for key, value in section.items():
        if key in ("params", "headers") or (key == "json" and "url" in section):
            yield from _in_request(value, key)
        elif key in ("command", "api_key_command") and as_list(value):
            yield from _in_command(value)
        elif key not in ("json", "assertions"):  # These say what a grader looks for.
            yield from typed_in(value)


def masked(settings: Any) -> Any:
    """A copy without the settings that give a credential, however short it is."""
    unwanted = {typed.setting for typed in typed_in(settings)}

    def mask(value: Any, name: str) -> Any:
        if members := as_dict(value):
            return {key: mask(item, key) for key, item in members.items()}
        if items := as_list(value):
            return [mask(item, name) for item in items]
        if isinstance(value, str | int) and Setting(name, value) in unwanted:
            return REDACTED
        return value

    return mask(settings, "")


def _in_command(arguments: list[str]) -> Iterator[Typed]:
    for previous, argument in pairwise(["", *arguments]):
        setting = Setting("command", argument)
        if previous in ("-u", "--user"):
            yield from _if_credential("password", argument.partition(":")[2], setting)
        elif previous.startswith("-") and "=" not in previous and not argument.startswith("-"):
            yield from _if_credential(previous, argument, setting)
        if named := _NAMED_ARGUMENT.fullmatch(argument):
            yield from _if_credential(named[1], named[2], setting)
        yield from map(Typed, credentials.in_value(argument))


def _in_request(value: Any, name: str, parent: str = "") -> Iterator[Typed]:
    """`value` is data that is sent, whose names are a service's own."""
    if members := dict(as_dict(value)):
        # Some services take headers and variables as a list of {name, value} or {key, value}.
        label = as_str(members.get("name") or members.get("key"))
        if label and isinstance(members.get("value"), str):
            yield from _in_setting(Setting("value", members.pop("value")), label)
            members.pop("key", None)
        for key, item in members.items():
            yield from _in_request(item, key, name)
    elif items := as_list(value):
        for item in items:
            yield from _in_request(item, name, parent)
    elif isinstance(value, str) or type(value) is int:
        signs_in = parent.lower() in _SIGN_IN_SECTIONS and _SIGN_IN_NAME.search(name)
        yield from _in_setting(Setting(name, value), "api_key" if signs_in else name)


def _in_setting(setting: Setting, name: str) -> Iterator[Typed]:
    text = str(setting.value)
    yield from _if_credential(name, text, setting)
    yield from map(Typed, credentials.in_value(text))


def _if_credential(name: str, text: str, setting: Setting) -> Iterator[Typed]:
    value = _SCHEME.sub("", text)
    if credentials.is_credential(name, value):
        yield Typed(value, setting)
