"""The thinker in front of a chat server: a quick thought, then a reasoned one that replaces it."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from threading import Event

from system_switch.actor import Model
from system_switch.errors import Cause, ModelError
from system_switch.models.chat_fields import reasoning_fields
from system_switch.models.entries import ThinkerEntry
from system_switch.models.link import PROBE_S, Link, Served
from system_switch.models.samples import sample_situation
from system_switch.models.shrinking import TRIES
from system_switch.thinker import Situation, Thought, Words
from system_switch.thinkers.completion import Completion
from system_switch.thinkers.prompt import Prompt, fitted, read_reply, response_format, shrunk

ANSWER_TOKENS = 400
WARM_UP_TOKENS = 16
# The end of the reasoning that is handed back to a model which could not be told to stop.
NOTES_CHARS = 2000


class ModelThinker:
    """`reasoning_s` replaces the catalogue's deadline."""

    def __init__(self, link: Link[ThinkerEntry], reasoning_s: float | None = None) -> None:
        self._link = link
        self._reasoning_s = reasoning_s
        self._prompt = Prompt(link.entry.templates)
        # A model that does not reason would only be asked the same thing twice.
        self._reasons = True

    def ready(self) -> Model:
        return self._link.ready(self._warm_up)

    def think(self, situation: Situation, cancelled: Event) -> Iterator[Words | Thought]:
        if not situation.scene.menu:
            raise ModelError(Cause.REFUSED, "the menu is empty, so there is nothing to plan")
        try:
            yield from self._think(self._begin(situation, cancelled))
        except ModelError as error:
            self._link.failed(error)
            if error.cause is not Cause.CANCELLED:
                raise

    def close(self) -> None:
        self._link.server.close()

    def _begin(self, situation: Situation, cancelled: Event) -> "_Asking":
        # Thoughts are far apart, and a server can restart between two of them unseen.
        served = self._link.identify(PROBE_S)
        if situation.scene.frame_jpeg and served.entry.vision and served.vision is False:
            raise ModelError(
                Cause.REFUSED,
                f"{self._link.server.url}: this server has no vision projector: start it with "
                "--mmproj, or give its catalogue entry `vision = false`",
            )
        return _Asking(self._link, served, self._prompt, situation, cancelled)

    def _warm_up(self) -> None:
        # Small: on a CPU, the largest prompt would hold up the start for minutes.
        asking = self._begin(sample_situation(lines=2, options=4), Event())
        for _ in asking.call(asking.entry.reasoning, max_tokens=WARM_UP_TOKENS):
            pass
        if not (asking.last.reasoning or asking.last.content):
            raise ModelError(Cause.MALFORMED, f"{self._link.server.url} sent an empty reply")
        self._reasons = bool(asking.last.reasoning)

    def _think(self, asking: "_Asking") -> Iterator[Words | Thought]:
        situation, entry = asking.situation, asking.entry
        if not entry.reasoning:
            yield from asking.call(reasoning=False)
            yield asking.thought()
            return
        if situation.quick_first and self._reasons:
            try:
                yield from asking.call(reasoning=False)
                yield replace(asking.thought(), final=False)
            except ModelError as error:
                if error.cause not in (Cause.MALFORMED, Cause.MISFIT):
                    raise
                asking.cuts.append(f"quick thought: lost, as {error}")
        hurried = situation.quick_first and not situation.verbatim
        deadline_s = (self._reasoning_s or entry.reasoning_s) if hurried else math.inf
        yield from asking.call(reasoning=True, reasoning_s=deadline_s)
        reasoned = asking.last
        self._reasons |= bool(reasoned.reasoning)
        overflow = reasoned.finish_reason == "length" and bool(reasoned.reasoning)
        hung_up = reasoned.past_deadline and not reasoned.finish_reason and not reasoned.content
        if (overflow or hung_up) and not situation.verbatim:
            # The paper's thinker starts afresh.
            notes = reasoned.reasoning[-NOTES_CHARS:] if situation.quick_first else ""
            yield from asking.call(reasoning=False, notes=notes)
        end = "deadline" if reasoned.past_deadline else "overflow" if overflow else ""
        yield replace(
            asking.thought(), reasoning_tokens=reasoned.reasoning_tokens, reasoning_end=end
        )


class _Asking:
    """The calls for one situation, which stays as small as any of them needed it."""

    last: Completion

    def __init__(
        self,
        link: Link[ThinkerEntry],
        served: Served[ThinkerEntry],
        prompt: Prompt,
        situation: Situation,
        cancelled: Event,
    ) -> None:
        self._link = link
        self._served = served
        self._prompt = prompt
        self._cancelled = cancelled
        self.entry = served.entry
        self.cuts: list[str] = []
        self.situation = fitted(situation, self.entry.max_options, self.entry.vision, self.cuts)

    def call(
        self, reasoning: bool, reasoning_s: float = math.inf, notes: str = "", max_tokens: int = 0
    ) -> Generator[Words, None, None]:
        fields = {
            "max_tokens": max_tokens
            or (self.entry.reasoning_tokens if reasoning else ANSWER_TOKENS),
            "temperature": self.entry.temperature,
            **reasoning_fields(self._served.dialect, reasoning),
        }
        if reasoning_s < math.inf and self._served.dialect == "llama.cpp":
            fields["reasoning_control"] = True
        for tries_left in reversed(range(1 if self.situation.verbatim else TRIES)):
            body = {
                "messages": self._prompt.messages(self.situation, notes),
                "response_format": response_format(self.situation),
                **fields,
            }
            self.last = Completion(self._link.server, self._served)
            try:
                yield from self.last.words(body, reasoning_s, self._cancelled)
                break
            except ModelError as error:
                if error.cause is not Cause.TOO_LONG or not tries_left:
                    raise
                self.situation = shrunk(self.situation, str(error), self.cuts)
        self._served = self._link.heard(self.last.label, PROBE_S)

    def thought(self) -> Thought:
        """What the last call answered."""
        last = self.last
        if last.finish_reason in ("", "length"):
            why = (
                "reached its token limit" if last.finish_reason else "stopped with no reason given"
            )
            raise ModelError(Cause.MALFORMED, f"the reply was cut short: it {why}")
        # vLLM sometimes puts the whole reply in the reasoning.
        text, plan = read_reply(self.situation, last.content.strip() or last.reasoning)
        return Thought(
            text,
            plan,
            self._served.model,
            cuts=tuple(self.cuts),
            input_tokens=last.input_tokens,
            answer_tokens=last.answer_tokens,
        )
