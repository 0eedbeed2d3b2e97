"""What a model server's error means, and what to do about it."""

import re
from typing import Any

from system_switch.errors import Cause, ModelError
from system_switch.models.printable import printable

MAX_MESSAGE_CHARS = 200

# The first match wins, in "STATUS type: message". The status alone misleads: llama.cpp answers 500
# to a prompt that is too long, and to an image that it cannot see.
MEANINGS = (
    (r"^40[13] ", Cause.REFUSED, "set SWITCH_MODEL_KEY, or the entry's key_variable, to its key"),
    (r"physical batch size", Cause.TOO_LONG, "this prompt needs -b {size} -ub {size}"),
    (r"exceed_context_size", Cause.TOO_LONG, "this prompt needs -c {size} for each slot"),
    (
        r"^413 |too many options|max_tokens_exceeded|maximum context length|context window",
        Cause.TOO_LONG,
        "",
    ),
    (r"Loading model|model is not loaded", Cause.LOADING, ""),
    (r"mmproj", Cause.REFUSED, "this server has no vision projector: start it with --mmproj"),
    (
        r"not a decision model",
        Cause.REFUSED,
        "load a GGUF with decision metadata, or end the URL with /v1/chat/completions",
    ),
    (r"use /v1/systemone", Cause.REFUSED, "it can be an actor, but cannot chat or think"),
    (r"inference failed", Cause.CRASHED, "see its log; to name a checkpoint, give URL#MODEL"),
    (r"^40[04] .*\bmodel\b", Cause.REFUSED, "name one of its models, as in URL#MODEL"),
    (
        r"^404 .* /v1/systemone$",
        Cause.REFUSED,
        "llama.cpp has it from b11361 on; for doomLaya, end the URL with /predict",
    ),
    (r"expected peg-native format|Failed to parse input", Cause.MALFORMED, ""),
    (r"^500 .*(Jinja Exception|parse_error)", Cause.REFUSED, ""),
    (r"^500 .*(proxy error|Could not establish)|^502 ", Cause.UNREACHABLE, ""),
    (r"^(429|503|529) |model limit reached", Cause.BUSY, ""),
    (r"^(408|504) ", Cause.LATE, ""),
    (r"^50[01] .*not.supported", Cause.REFUSED, ""),
    (r"^500 ", Cause.CRASHED, "see its log"),
    (r"", Cause.REFUSED, ""),
)


def refusal(server: str, path: str, status: int, body: Any) -> ModelError:
    """`body` is the reply's JSON, or its text where it is not JSON."""
    error = body.get("error") or body.get("detail") or body if isinstance(body, dict) else body
    kind, message = "", error
    if isinstance(error, dict):
        kind, message = error.get("type", ""), error.get("message", error)
    # A template's error comes after its whole trace, and a page may be any length.
    words = printable(" ".join(str(message).split()))
    words = words if len(words) <= MAX_MESSAGE_CHARS else f"{words[:100]} ... {words[-100:]}"
    cause, advice = next(
        (cause, advice)
        for pattern, cause, advice in MEANINGS
        if re.search(pattern, f"{status} {kind}: {words} {path}")
    )
    advice = advice and f"; {advice.format(size=_size_for(words))}"
    return ModelError(cause, f"{server}{path} answered {status}: {words}{advice}")


def _size_for(message: str) -> int:
    """A power of two, from 2,048 up, that holds the prompt whose size the message gives."""
    tokens = re.search(r"\((\d+) tokens\)", message)
    return max(2048, 1 << int(tokens[1]).bit_length() if tokens else 0)
