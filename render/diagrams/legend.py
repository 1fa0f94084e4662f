"""The key below a diagram. It explains only what the diagram shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from oobn.classes.genetics.loci import Alleles
from oobn.nodes import Dirichlet
from oobn.render.diagrams.painting import loop_svg, mark_svg, paint, wire_svg
from oobn.render.diagrams.scene import Scene
from oobn.render.diagrams.shapes import SMALL, Kind, Link, Shape, Style
from oobn.render.picture import svg_document
from oobn.render.text import Line
from oobn.tree import Role

PITCH = 20
SAMPLE = 24
ROLES: dict[Role, str] = {"hidden": "node", "input": "input", "output": "output"}
OBSERVED: dict[Kind, str] = {"node": "node with a finding", "closed": "instance with findings"}
WIRES: dict[tuple[Style, bool], str] = {
    ("arc", False): "probabilistic dependence",
    ("information", False): "known when deciding",
    ("binding", False): "binding: the same node, passed on",
    ("bundle", False): "one or more nodes, passed on",
    ("arc", True): "dependence on unknown {}",
    ("binding", True): "binding of unknown {}",
    ("bundle", True): "unknown {}, passed on",
}


def legend_svg(scenes: Sequence[Scene], room: float) -> tuple[str, float]:
    """The entries in rows of at most `room` points, and their height."""
    parts, x, y = [], 0.0, 0.0
    for sample, words in _entries(scenes):
        line = Line(words, SMALL)
        if x and x + SAMPLE + 6 + line.width > room:
            x, y = 0, y + PITCH
        parts.append(
            f'<g transform="translate({x:.1f} {y:g})">{sample}{line.svg(SAMPLE + 6, 7, "start")}</g>'
        )
        x += SAMPLE + 6 + line.width + 18
    return "\n".join(parts), y + PITCH


def key_pictures(scenes: Sequence[Scene]) -> list[tuple[str, str]]:
    """Each symbol as a picture of its own, with its words."""
    return [
        (svg_document(f'<g transform="translate(1 1)">{sample}</g>', SAMPLE + 6, PITCH, words), words)
        for sample, words in _entries(scenes)
    ]


def _entries(scenes: Sequence[Scene]) -> Iterator[tuple[str, str]]:
    shapes = [shape for scene in scenes for shape in scene.root.walk()]
    nodes = [shape for shape in shapes if shape.kind == "node" and not shape.bars]
    if any(shape.kind in ("open", "closed") and shape.parent for shape in shapes):
        yield _sample(Shape("closed", None, [], None)), "instance of a class"
    if any(shape.kind == "closed" and shape.is_stack for shape in shapes):
        yield _sample(Shape("closed", None, [], None, is_stack=True), 20, 12), "many like instances"
    for role, words in ROLES.items():
        if any(node.role == role and node.outline == "oval" for node in nodes):
            yield _sample(Shape("node", None, [], None, role)), words
    for outline, words in (("rectangle", "decision"), ("diamond", "utility")):
        if part := next((node.part for node in nodes if node.outline == outline), None):
            yield _sample(Shape("node", part, [], None)), words
    for kind, words in OBSERVED.items():
        if scenes[0].view.has_slots or any(shape.is_observed and shape.kind == kind for shape in shapes):
            yield _sample(Shape(kind, None, [], None, is_observed=True)), words
    if any(shape.is_marked for shape in shapes):
        yield mark_svg(20, 3), "person in question"
    row = scenes[0].subject.row_word
    if any(shape.kind == "plate" for shape in shapes):
        yield _sample(Shape("plate", None, [Line("")], None), 18, 11), f"repeated for each {row}"
    if any(shape.is_chained for shape in shapes):
        yield _sample(Shape("node", None, [], None), 15) + loop_svg(15, 7.5), f"depends on the {row} before"
    used = {(link.style, link.is_faint) for scene in scenes for link in scene.links}
    for (style, is_faint), words in WIRES.items():
        if (style, is_faint) in used:
            curve = [(0.0, 7.0), (6.0, 7.0), (12.0, 7.0), (SAMPLE - 6.0, 7.0)]
            wire = Link(shapes[0], shapes[0], style, is_faint, curve=curve, tip=(SAMPLE, 7))
            yield wire_svg(wire), words.format(_unknowns(scenes))


def _unknowns(scenes: Sequence[Scene]) -> str:
    """What the Dirichlet nodes hold. Only those of alleles are frequencies."""
    nodes = [place.node for scene in scenes for place in scene.subject.places]
    is_genetic = {isinstance(node.states, Alleles) for node in nodes if isinstance(node, Dirichlet)}
    if len(is_genetic) == 2:
        return "frequencies or probabilities"
    return "frequencies" if True in is_genetic else "probabilities"


def _sample(shape: Shape, width: float = SAMPLE, height: float = 15) -> str:
    shape.width, shape.height = width, height
    return paint(shape, {}).replace('rx="7"', 'rx="4"')
