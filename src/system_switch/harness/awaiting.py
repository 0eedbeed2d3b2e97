"""Users' functions may be `async def`, though a case runs on a plain thread."""

import asyncio
from contextvars import ContextVar
from types import CoroutineType
from typing import Any

# The loop of the async code that started the case, where its coroutines belong.
CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)


def awaited(value: Any) -> Any:
    if not isinstance(value, CoroutineType):
        return value
    if loop := CALLERS_LOOP.get():
        return asyncio.run_coroutine_threadsafe(value, loop).result()
    return asyncio.run(value)
