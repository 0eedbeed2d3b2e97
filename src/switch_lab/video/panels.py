"""What is drawn beside and over the game: who is in control, the probabilities, and a caption.

Sizes are in `unit`s, the height of ordinary text, so that a film looks alike at any resolution.
"""

from PIL import Image, ImageDraw

from switch_lab.video import look
from switch_lab.video.captions import Caption, one_line
from system_switch.steps import Source, Step

OPTIONS_SHOWN = 5
CAPTION_LINES = 4
# The height of `decision`, in units.
DECISION_UNITS = 7.6 + 1.75 * OPTIONS_SHOWN


def colour_of(step: Step | None) -> str:
    source = step.source if step else Source.NOBODY
    return {Source.ACTOR: look.ACTOR, Source.PLAN: look.PLAN}.get(source, look.SOFT)


def decision(step: Step | None, size: tuple[int, int], unit: float) -> Image.Image:
    image = Image.new("RGB", size, look.CARD)
    draw, left, right = ImageDraw.Draw(image), unit, size[0] - unit
    middle, colour = size[0] / 2, colour_of(step)

    draw.rounded_rectangle((left, unit, right, 3.2 * unit), 1.1 * unit, look.PAGE)
    for word, own, edges in (
        ("ACTOR", look.ACTOR, (left, middle)),
        ("THINKER", look.PLAN, (middle, right)),
    ):
        if own == colour:
            draw.rounded_rectangle((edges[0], unit, edges[1], 3.2 * unit), 1.1 * unit, own)
        ink = look.PAGE if own == colour else look.SOFT
        draw.text((sum(edges) / 2, 2.1 * unit), word, ink, look.font(unit, True), "mm")
    if step is None:
        return image

    face = look.font(1.25 * unit, True)
    command = look.clipped(one_line(step.applied), face, right - left)
    draw.text((middle, 4.6 * unit), command, colour, face, "mm")
    answer, face = step.watched, look.font(0.9 * unit)
    asked = f"{step.reply.model.name} answers:" if step.reply else "the actor gave no answer"
    asked = look.clipped(one_line(asked), face, right - left)
    draw.text((left, 6.6 * unit), asked, look.SOFT, face, "lm")
    if answer is None:
        return image

    face, chances = look.font(unit), answer.probabilities
    keys = sorted(step.questions[0].keys, key=lambda key: -chances.get(key, 0))
    for row, key in enumerate(keys[:OPTIONS_SHOWN]):
        top, chance = (7.6 + 1.75 * row) * unit, chances.get(key, 0)
        line, ink = top + 0.78 * unit, look.ACTOR if key == answer.choice else look.SOFT
        for share, fill in ((1, look.LANE), (chance, look.ACTOR_BAR)):
            if share > 0.005:
                box = (left, top, left + (right - left) * share, top + 1.55 * unit)
                draw.rounded_rectangle(box, 0.3 * unit, fill)
        name = look.clipped(one_line(key), face, right - left - 4 * unit)
        draw.text((left + unit / 2, line), name, ink, face, "lm")
        draw.text((right - unit / 2, line), f"{chance:.0%}", ink, face, "rm")
    return image


def caption_box(caption: Caption, width: int, unit: float) -> Image.Image:
    face, small = look.font(1.35 * unit), look.font(0.95 * unit, True)
    room, colour = width - 2.4 * unit, look.PLAN if caption.thought else look.GATE
    lines = look.wrapped(caption.thought or "Thinking…", face, room, CAPTION_LINES)
    image = Image.new("RGB", (width, round((2.9 + 1.8 * len(lines)) * unit) + 1), look.PAGE)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 0.3 * unit, image.height), colour)
    heading = look.clipped(one_line(caption.heading), small, room)
    draw.text((1.3 * unit, 1.35 * unit), heading, colour, small, "lm")
    for row, line in enumerate(lines):
        draw.text((1.3 * unit, (3.1 + 1.8 * row) * unit), line, look.TEXT, face, "lm")
    return image
