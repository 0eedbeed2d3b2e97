"""What a host knows of one model. docs/models.md describes each field."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

Dialect = Literal["llama.cpp", "vllm", "ollama", "openai"]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
Probability = Annotated[float, Meta(ge=0, le=1)]
FlagName = Annotated[str, Meta(pattern=r"^[A-Za-z_][\w.-]*\Z")]


class Entry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    role: ClassVar[str]

    # Files for this host's llama.cpp: in a Hugging Face repository, or without one on its disk.
    repo: Annotated[str, Meta(pattern=r"^(\w[\w.-]*/\w[\w.-]*)?\Z")] = ""
    weights: str = ""
    projector: str = ""
    flags: dict[FlagName, bool | int | float | str] = {}
    vram_gb: Annotated[float, Meta(ge=0)] | None = None

    # Or a server that is already running.
    url: str = ""
    model: str = ""
    key_variable: str = ""
    dialect: Dialect | None = None
    templates: str = ""

    def __post_init__(self) -> None:
        if not self.weights and not self.url:
            raise ValueError("needs `weights` or `url`")
        for name in (self.weights, self.projector) if self.repo else ():
            if name.startswith("/") or ".." in PurePosixPath(name).parts:
                raise ValueError(
                    f'{name!r} is not a file in {self.repo}; for a local one, repo = ""'
                )
        for value in (self.weights, self.projector, *self.flags.values()):
            # llama.cpp's presets have no quoting, and would read the rest as a comment.
            if re.search(r"[;#\r\n]", str(value)):
                raise ValueError(f"llama.cpp cannot take ; or # or a line break, as in {value!r}")

    def files(self, models_dir: Path) -> dict[str, Path]:
        """Where its files lie, by llama.cpp's flag for each. A running server has none."""
        named = {} if self.url else {"model": self.weights, "mmproj": self.projector}
        return {flag: models_dir / self.repo / name for flag, name in named.items() if name}

    def is_called(self, label: str) -> bool:
        """Whether a server that reports `label`, a file or a name, runs this model."""
        return label in (PurePosixPath(self.weights).name, self.model) and bool(label)


class ActorEntry(Entry, frozen=True):
    role = "actor"

    api: Literal["systemone", "predict", "chat"] = "systemone"
    # By default as many as its server takes.
    max_options: Annotated[int, Meta(ge=2)] | None = None
    question_tokens: Count | None = None
    option_tokens: Count | None = None
    thresholds: dict[str, Probability] = {}
    # The share of decisions that the paper hands to its thinker.
    percentile: Annotated[float, Meta(ge=0, lt=100)] = 30
    shuffle: bool = False


class ThinkerEntry(Entry, frozen=True):
    role = "thinker"

    vision: bool = True
    max_options: Annotated[int, Meta(ge=2)] = 64
    reasoning: bool = True
    # Room for the paper's median of 1,300 tokens at 130 a second.
    reasoning_s: Seconds = 12
    reasoning_tokens: Count = 4000
    timeout_s: Seconds = 180
    temperature: Annotated[float, Meta(ge=0)] = 0.3
