"""What does not change with the findings: every instance and node, and a picture of each instance's inside.

A picture leaves room for bars and genotypes, which the page fills in. So nothing moves when they change.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from inspect import cleandoc
from typing import Any

from oobn.compiling.wiring import origin
from oobn.errors import TooLarge
from oobn.nodes import holds_probabilities
from oobn.render.diagrams.folding import arrays_of
from oobn.render.diagrams.layout import lay_out
from oobn.render.diagrams.legend import key_pictures
from oobn.render.diagrams.limits import has_short_arrays, within_limits
from oobn.render.diagrams.painting import paint
from oobn.render.diagrams.plate import places_in, shared_within
from oobn.render.diagrams.scene import Scene
from oobn.render.diagrams.shapes import SMALL, Distribution, Part, Shape
from oobn.render.diagrams.subject import Subject, has_states
from oobn.render.diagrams.view import View
from oobn.render.findings import state_names
from oobn.render.parameters import parameters
from oobn.render.picture import svg_document
from oobn.render.text import printable, width
from oobn.tree import Box, Place

MOST_NODES = 100_000
MOST_WITH_BARS = 150
"""In one picture."""
MOST_BARS = 6
ROWS_FOR_ROOM = 100
"""Bars have room for the names of the states in so many rows."""
MARGIN = 8


def outline(subject: Subject, view: View) -> dict[str, Any]:
    """`view` is that of the top instance. Parts refer to each other by path."""
    if len(subject.places) > MOST_NODES:
        raise TooLarge(
            f"The explorer would hold {len(subject.places):,} nodes and ports; the limit is {MOST_NODES:,}. "
            "Draw one of the network's instances, or write SVG."
        )
    # Instances that are built alike share a picture, so a large pedigree costs little more than a trio.
    numbers: dict[Hashable, int] = {}
    drawn: list[Scene] = []
    parts = []
    for box in subject.boxes:
        inner = _parts_in(box)
        number = numbers.setdefault(box if box is subject.top else _build(inner, view), len(drawn))
        if number == len(drawn):
            drawn.append(_scene(subject, box, view))
        scene = drawn[number]
        paths = {theirs: part.path for theirs, part in zip(_parts_in(scene.top), inner, strict=True)}
        parts.append(
            {
                "path": box.path,
                "label": printable(view.words(box) or box.class_name),
                "parent": box.parent.path if box.parent else None,
                "kind": box.class_name,
                "picture": number,
                "shapes": [paths[shape.part] if shape.part else None for shape in _shapes(scene)],
                "notes": scene.notes,
            }
        )
    parts += [_node(place, view) for place in subject.places]
    return {
        "top": subject.top.path,
        "parts": parts,
        "pictures": list(map(_picture, drawn)),
        "classes": [(name, _summary(cls)) for name, cls in _classes(subject.boxes).items()],
        "key": key_pictures(drawn),
        "rowWord": subject.row_word,
    }


def _node(place: Place, view: View) -> dict[str, Any]:
    return {
        "path": place.path,
        "label": printable(view.words(place)),
        "parent": place.box.path,
        "role": place.role,
        "scope": place.scope,
        "sources": [source.path for source in place.sources],
        "origin": origin(place).path,
        "isDirichlet": holds_probabilities(place.node),
    }


def _scene(subject: Subject, box: Box, view: View) -> Scene:
    asked = list(view.bars) if box is subject.top else []
    if box is not subject.top:
        view = replace(
            view, opened=frozenset([box]), flat=False, anonymous=True, arrays=has_short_arrays(box), lifted=()
        )
        view = within_limits(box, view, None)[0]
    barred = [*asked, *_in_sight(subject, box, view)] if subject.is_bound else []
    return Scene(subject, box, replace(view, has_slots=True, bars={p: _room(p) for p in barred}))


def _in_sight(subject: Subject, top: Box, view: View) -> list[Place]:
    """The nodes that get bars."""
    places = list(view.lifted)
    if subject.root.rows > 1:
        places += [part for part in shared_within(top) if isinstance(part, Place)]
    for box in top.walk() if view.flat else view.opened:
        in_arrays = set() if view.arrays else {place for array in arrays_of(box.places) for place in array}
        places += [p for p in box.places if p not in in_arrays and not (view.flat and p.is_binding)]
    places = list(filter(has_states, places))
    return places if len(places) <= MOST_WITH_BARS else []


def _room(place: Place) -> Distribution:
    """Bars that take as much room as any real ones of this node."""
    states = place.node.states
    names = {name for row in range(min(len(states.rows), ROWS_FOR_ROOM)) for name in state_names(states, row)}
    if states.size > MOST_BARS:
        names.add("others")
    widest = max(sorted(names), key=lambda name: width(name, SMALL))
    return [(widest, 1 - 1e-9)] * min(states.size, MOST_BARS)


def _shapes(scene: Scene) -> list[Shape]:
    return [shape for shape in scene.root.walk() if shape.kind != "gate"]


def _parts_in(top: Box) -> list[Part]:
    """The instance itself, and then all that it holds."""
    return [*top.walk(), *places_in(top)]


def _build(parts: list[Part], view: View) -> Hashable:
    """All that the picture of an inner instance shows, apart from its own name."""
    numbers = {part: i for i, part in enumerate(parts)}
    build: list[tuple[object, ...]] = []
    for part in parts:
        words = None if part is parts[0] else (part.name, view.label(part))
        if isinstance(part, Box):
            shown = tuple(parameters(part.network).items()) if view.parameters else ()
            build.append(
                (words, type(part.network), numbers.get(part.parent or part), part in view.marked, shown)
            )
        else:
            node, sources = part.node, tuple(map(numbers.get, part.sources))
            states = node.states.rows[:ROWS_FOR_ROOM] if has_states(part) else None
            build.append((words, part.role, part.scope, node.name, node.kind, sources, states))
    return tuple(build)


def _picture(scene: Scene) -> str:
    numbers = {shape: i for i, shape in enumerate(_shapes(scene))}
    lay_out(scene)
    root = scene.root
    body = f'<g transform="translate({MARGIN} {MARGIN})">{paint(root, numbers)}</g>'
    return svg_document(body, root.width + 2 * MARGIN, root.height + 2 * MARGIN, "Diagram")


def _classes(boxes: Iterable[Box]) -> dict[str, type]:
    return {box.class_name: type(box.network) for box in boxes}


def _summary(cls: type) -> str:
    return printable(cleandoc(cls.__doc__ or "").partition("\n\n")[0].replace("`", ""))
