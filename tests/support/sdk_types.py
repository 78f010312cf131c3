"""Holds a request's body to the types that a provider's own SDK declares for it.

Pydantic would pass over unknown keys in these, and looks inside an `Iterable` only when it is read.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typing_extensions import Annotated, NotRequired, Required, get_type_hints, is_typeddict  # noqa: UP035

_BATCHED_AT_OPENAI = {
    "/v1/chat/completions": "openai",
    "/v1/responses": "openai-responses",
    "/v1/embeddings": "openai-embeddings",
}


def check_body(provider, body):
    """Raises ValueError, which names what does not fit."""
    if provider == "gemini":
        _check_gemini(body)
    else:
        _check(body, _params_type(provider), "body")


def check_batches(providers):
    """Checks every create that the stand-in got, and each of its items. There must be one."""
    paths = ("/v1/batches", "/v1/messages/batches")
    creates = [each for each in providers.requests if each.method == "POST" and each.path in paths]
    _require(creates, "requests", "no batch was created")
    for create in creates:
        if create.path == "/v1/batches":
            _check_openai_batch(create.body, providers.batches.files)
        else:
            from anthropic.types.messages import BatchCreateParams

            _check(create.body, BatchCreateParams, "body")


def _check_openai_batch(create, files):
    from openai.types import BatchCreateParams

    _check(create, BatchCreateParams, "body")
    kind = _params_type(_BATCHED_AT_OPENAI[create["endpoint"]])
    for text in files[create["input_file_id"]].splitlines():
        line = json.loads(text)
        _require(line.keys() == {"custom_id", "method", "url", "body"}, "line", list(line))
        _check(line["custom_id"], str, "line.custom_id")
        _check(line["body"], kind, "line.body")


def _params_type(provider):
    if provider == "openai-embeddings":
        from openai.types import EmbeddingCreateParams

        return EmbeddingCreateParams
    if provider == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

        return MessageCreateParamsNonStreaming
    if provider == "openai":
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

        return CompletionCreateParamsNonStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    return ResponseCreateParamsNonStreaming


def _check_gemini(body):
    """These are models, which refuse unknown keys."""
    from google.genai import types

    kinds = {
        "contents": types.Content,
        "systemInstruction": types.Content,
        "tools": types.Tool,
        "generationConfig": types.GenerationConfig,
    }
    for key, value in body.items():
        for item in value if isinstance(value, list) else [value]:
            kinds[key].model_validate_json(json.dumps(item))


@cache
def _hints(kind):
    return get_type_hints(kind, include_extras=True)


def _check(value, kind, path):
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Required, NotRequired, Annotated):
        _check(value, arguments[0], path)
    elif origin in (Union, UnionType):
        _check_any(value, arguments, path)
    elif origin is Literal:
        _require(value in arguments, path, value)
    elif is_typeddict(kind):
        _check_keys(value, _hints(kind), path)
    elif origin is not None and issubclass(origin, Mapping):
        _require(isinstance(value, dict), path, value)
    elif origin is not None and issubclass(origin, Iterable):
        _require(isinstance(value, list), path, value)
        for index, item in enumerate(value):
            _check(item, arguments[0], f"{path}[{index}]")
    elif kind not in (Any, object):
        allowed = {float: (int, float), None: NoneType}.get(kind, origin or kind)
        _require(isinstance(value, allowed), path, value)


def _check_any(value, kinds, path):
    problems = []
    for kind in kinds:
        try:
            return _check(value, kind, path)
        except ValueError as problem:
            problems.append(str(problem))
    raise ValueError(max(problems, key=lambda problem: problem.index(" ")))


def _check_keys(value, hints, path):
    _require(isinstance(value, dict), path, value)
    for key, item in value.items():
        _require(key in hints, f"{path}.{key}", "an unknown key")
        _check(item, hints[key], f"{path}.{key}")
    for key, hint in hints.items():
        _require(key in value or get_origin(hint) is not Required, f"{path}.{key}", "nothing")


def _require(holds, path, found):
    if not holds:
        raise ValueError(f"{path} does not fit: {str(found)[:80]}")
