"""One HTML page that needs no other file: tables, and plots as embedded images."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from switch_lab.tables import Table
from system_switch.files import write_whole

# Names come from users' files, so a dollar sign in one starts no formula.
matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
)


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    note: str
    svg: bytes

    @classmethod
    def of(cls, title: str, note: str, figure: Figure) -> "Plot":
        image = io.BytesIO()
        figure.savefig(image, format="svg", bbox_inches="tight", metadata={"Date": None})
        return cls(title, note, image.getvalue())

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def write_page(path: Path, title: str, parts: Iterable[Table | Plot]) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("switch_lab", "."), autoescape=True)
    write_whole(path, templates.get_template("page.html").render(title=title, parts=parts).encode())
