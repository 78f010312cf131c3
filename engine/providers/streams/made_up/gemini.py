"""An answer in Gemini's format."""

from ....files.jsontext import Fields, parse_or_none
from .answer import Answer


def whole(answer: Answer) -> Fields:
    return _last_chunk(answer, answer.text)


def streamed(answer: Answer) -> list[Fields]:
    if answer.tool or not answer.text:
        return [whole(answer)]
    *earlier, last = answer.fragments
    return [*(_chunk(answer, text) for text in earlier), _last_chunk(answer, last)]


def _chunk(answer: Answer, text: str) -> Fields:
    part: Fields = {"text": text}
    if answer.tool:
        part = {"functionCall": {"name": answer.tool, "args": parse_or_none(text)}}
    content = {"role": "model", "parts": [part]}
    candidates = [{"index": index, "content": content} for index in range(answer.choices)]
    return {"candidates": candidates, "modelVersion": answer.model, "responseId": answer.id}


def _last_chunk(answer: Answer, text: str) -> Fields:
    chunk = _chunk(answer, text)
    for candidate in chunk["candidates"]:
        candidate["finishReason"] = answer.reason(
            complete="STOP",
            tool="STOP",
            truncated="MAX_TOKENS",
            refused="SAFETY",
            filtered="SAFETY",
        )
    chunk["usageMetadata"] = {
        "promptTokenCount": answer.input_tokens,
        "candidatesTokenCount": answer.output_tokens,
        "totalTokenCount": answer.input_tokens + answer.output_tokens,
    }
    return chunk
