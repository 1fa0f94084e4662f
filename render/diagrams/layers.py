"""The members of one expanded instance, in the layers that Graphviz chooses, with lanes for long wires."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from functools import lru_cache
from io import StringIO
from itertools import pairwise
from typing import Literal

import pygraphviz

from oobn.render.diagrams.shapes import Link, Shape

LANE = 6
"""The distance between wires that run side by side."""
MOST_LANES = 12_000
"""Past this, the longest wires are left out. Their lanes grow as the square of the members."""


@dataclass(eq=False)
class Item:
    """A member, or else a lane that carries wires past the members of a layer."""

    shape: Shape | None
    width: float
    layer: int = 0
    wish: float = 0
    """Where it would stand in the order of the code, from 0 to 1. That decides ties."""
    x: float = 0
    above: list[Step] = field(default_factory=list)
    below: list[Step] = field(default_factory=list)
    mates: list[Item] = field(default_factory=list)
    """The members of its layer with which it shares a child or a parent."""


@dataclass(eq=False)
class Step:
    """A wire between neighbouring layers. Its ends are measured from the middles of the items."""

    upper: Item
    lower: Item
    start: float
    end: float
    weight: float


Layers = list[list[Item]]


def offset(end: Shape, member: Shape) -> float:
    """How far right of a member's middle a wire meets it."""
    return 0 if end is member else end.x + end.width / 2 - member.width / 2


def layered(frame: Shape, inputs: list[Shape], outputs: list[Shape]) -> tuple[Layers, dict[Link, list[Step]]]:
    """`inputs` are alone in the first layer, and `outputs` in the last."""
    items = {child: Item(child, child.width) for child in frame.children}
    bundles: dict[tuple[Item, Item], list[Link]] = {}
    for wire in frame.wires:
        upper, lower = (items.get(end) or items[end.parent or end] for end in (wire.source, wire.target))
        bundles.setdefault((upper, lower), []).append(wire)
    weights = {pair: 1 if all(wire.is_faint for wire in wires) else 8 for pair, wires in bundles.items()}
    ends = {"source": [items[shape] for shape in inputs], "sink": [items[shape] for shape in outputs]}
    ranks = ask_graphviz("rank", list(items.values()), weights, ends)
    used = {rank: i for i, rank in enumerate(sorted(set(ranks.values())))}
    layers: Layers = [[] for _ in used]
    for item in items.values():
        item.layer = used[ranks[item]]
        layers[item.layer].append(item)
    for layer in layers:
        for i, item in enumerate(layer):
            item.wish = (i + 0.5) / len(layer)
    spans = {(upper, lower): max(lower.layer - upper.layer - 1, 0) for upper, lower in bundles}
    room, left_out = MOST_LANES, set()
    for pair in sorted(spans, key=spans.__getitem__):
        if (room := room - spans[pair]) < 0:
            left_out.add(pair)
    paths: dict[Link, list[Step]] = {}
    for (upper, lower), wires in bundles.items():
        if lower.layer < upper.layer:  # two instances can feed each other, though their nodes cannot
            for wire in wires:
                wire.back = upper.layer, lower.layer
        elif (upper, lower) not in left_out:
            paths |= _thread(upper, lower, wires, layers)
    return layers, paths


def _thread(upper: Item, lower: Item, wires: list[Link], layers: Layers) -> dict[Link, list[Step]]:
    """The wires between two members share one lane through each layer between them."""
    assert upper.shape and lower.shape
    lanes = [Item(None, LANE * (len(wires) - 1), i, upper.wish) for i in range(upper.layer + 1, lower.layer)]
    for lane in lanes:
        layers[lane.layer].append(lane)
    ends = {wire: (offset(wire.source, upper.shape), offset(wire.target, lower.shape)) for wire in wires}
    paths = {}
    for i, wire in enumerate(sorted(wires, key=ends.__getitem__)):
        offsets = [ends[wire][0], *[LANE * (i - (len(wires) - 1) / 2)] * len(lanes), ends[wire][1]]
        paths[wire] = [
            Step(a, b, start, end, 0.1 if wire.is_faint else 1)
            for (a, start), (b, end) in pairwise(zip([upper, *lanes, lower], offsets, strict=True))
        ]
        for step in paths[wire]:
            step.upper.below.append(step)
            step.lower.above.append(step)
    return paths


def ask_graphviz(
    what: Literal["rank", "order"],
    items: Sequence[Item],
    weights: dict[tuple[Item, Item], int],
    ranks: dict[str, list[Item]],
) -> dict[Item, int]:
    """The layer of each item, or its place in its layer. dot stops after that phase of its work."""
    # Points have no text, so the result does not depend on which fonts are installed.
    lines = [f"phase={1 if what == 'rank' else 2}", 'node [shape=point label=""]']
    names = {item: str(i) for i, item in enumerate(items)}
    lines += names.values()
    for rank, members in ranks.items():
        if members:
            lines.append(f"{{ rank={rank} {' '.join(names[member] for member in members)} }}")
    for (upper, lower), weight in weights.items():
        lines.append(f"{names[upper]} -> {names[lower]} [weight={weight}]")
    found = _run(f"digraph {{ {'; '.join(lines)} }}", what)
    return {item: found[name] for item, name in names.items()}


@lru_cache(maxsize=256)
def _run(source: str, what: str) -> dict[str, int]:
    with redirect_stderr(StringIO()):  # pygraphviz warns that 1,000 nodes are slow; these phases are not
        drawn = json.loads(pygraphviz.AGraph(string=source).draw(format="dot_json", prog="dot"))
    return {node["name"]: int(node[what]) for node in drawn["objects"] if "nodes" not in node}
