"""The requests whose usage comes late, elsewhere or in other units, or whose cap cannot be read."""

import re
from typing import Any

from ...files.jsontext import as_dict, as_list, dig, one_or_many
from ..wire import count
from .caps import gemini_section, given_caps, tokens_of_cap
from .contents import Contents
from .reading import shown

_AUDIO_MODEL = re.compile(r"(^|[-/])(audio|realtime|tts|transcribe)(-|$)")
_AUDIO = "audio is billed at rates of its own."
_OTHER_CALLS = "makes calls of its own, which no hold covers. Leave it out."


def why_refused(wire: str, model: str, body: dict[str, Any]) -> str | None:
    """A sentence that names the feature. None if the request can be priced."""
    if wire == "openai-embeddings":
        return None
    settings = body
    if wire == "gemini":
        section = gemini_section(body)
        if not isinstance(body.get(section), dict | None):
            return f"{section} is {shown(body[section])}, and must be an object."
        settings = as_dict(body.get(section))
    contents = Contents(body)
    return (
        _about_counts(wire, body, settings)
        or _about_audio(model, settings, contents)
        or _about_late_usage(body)
        or _about_other_calls(wire, body, contents)
    )


def _about_counts(wire: str, body: dict[str, Any], settings: dict[str, Any]) -> str | None:
    for path, value in given_caps(wire, body).items():
        if tokens_of_cap(wire, value) is None:
            return _not_a_count(".".join(path), value)
    for key in ("n", "candidateCount", "candidate_count"):
        if settings.get(key) is not None and count(settings[key]) is None:
            return _not_a_count(key, settings[key])
    return None


def _not_a_count(name: str, value: object) -> str:
    return (
        f"{name} is {shown(value)}, which servers read in different ways. "
        "Give a whole number above 0 and below a trillion, or leave it out."
    )


def _about_audio(model: str, settings: dict[str, Any], contents: Contents) -> str | None:
    if contents.has_audio:
        return f"its messages hold audio, and {_AUDIO}"
    for key in ("modalities", "responseModalities", "response_modalities"):
        if any(str(kind).lower() == "audio" for kind in one_or_many(settings.get(key))):
            return f"{key} asks for audio, and {_AUDIO}"
    if settings.get("audio"):
        return f"it asks for audio, and {_AUDIO}"
    if _AUDIO_MODEL.search(model.lower()):
        return f"{model} is a model for audio, and {_AUDIO}"
    return None


def _about_late_usage(body: dict[str, Any]) -> str | None:
    if body.get("background"):
        return "with background, the usage comes only after the reply. Leave it out."
    if dig(body, "reasoning", "mode") == "pro":
        return f"reasoning.mode: pro {_OTHER_CALLS}"
    return None


def _about_other_calls(wire: str, body: dict[str, Any], contents: Contents) -> str | None:
    if wire != "anthropic":
        return None
    if body.get("fallbacks"):
        return f"fallbacks {_OTHER_CALLS}"
    if body.get("compaction") is not None:
        return f"compaction {_OTHER_CALLS}"
    for edit in as_list(dig(body, "context_management", "edits")):
        if str(dig(edit, "type")).startswith("compact"):
            return f"compaction in context_management {_OTHER_CALLS}"
    for tool in (*as_list(body.get("tools")), *contents.tools):
        if str(dig(tool, "type")).startswith("advisor"):
            return f"the advisor tool {_OTHER_CALLS}"
    return None
