"""The order within layers. Graphviz knows nothing of ports or mates, so its order is only the start."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, permutations, product
from math import copysign

from oobn.render.diagrams.layers import Item, Layers, Step, ask_graphviz

MOST_TO_IMPROVE = 1500
REACH = 10
APART = 0.3
"""What it costs, in crossings, if a member stands between two mates."""


def order(layers: Layers) -> None:
    """Of several starts, each improved, keep the order with the fewest crossings."""
    items = [item for layer in layers for item in layer]
    steps = [step for item in items for step in item.below]
    weights = {(step.upper, step.lower): 8 if step.weight == 1 else 1 for step in steps}
    places = ask_graphviz("order", items, weights, {})
    starts = [[sorted(layer, key=places.__getitem__) for layer in layers]]
    if len(steps) <= MOST_TO_IMPROVE:
        _find_mates(items)
        starts.append([layer[::-1] for layer in starts[0]])
        starts.append([sorted(layer, key=lambda item: item.wish) for layer in layers])
        if len(steps) <= 200:
            starts += [_swept(start, is_down) for start in starts for is_down in (True, False)]
        starts = [min(map(_sifted, starts), key=_cost)]
    layers[:] = starts[0]
    _number(layers)


def _find_mates(items: list[Item]) -> None:
    for item in (item for item in items if item.shape):
        parents = dict.fromkeys(step.upper for step in item.above if step.upper.shape and step.weight == 1)
        children = dict.fromkeys(step.lower for step in item.below if step.lower.shape and step.weight == 1)
        for group in (parents, children):
            for one, other in permutations(group, 2) if len(group) <= 3 else ():
                if other not in one.mates:
                    one.mates.append(other)


def _number(layers: Layers) -> None:
    """While the order is sought, x is only a rank, spaced so widely that ports keep within it."""
    for layer in layers:
        for i, item in enumerate(layer):
            item.x = i * 100_000


def _swept(start: Layers, is_down: bool) -> Layers:
    """Each layer in the order of its neighbours' mean positions, there and back again."""
    layers = [list(layer) for layer in start]
    for down in (is_down, not is_down, is_down):
        for layer in layers if down else layers[::-1]:
            _number(layers)
            pulls = {
                item: [(_ends(step)[not down], step.weight) for step in (item.above if down else item.below)]
                for item in layer
            }
            means = {
                item: sum(x * w for x, w in ends) / sum(w for _, w in ends)
                for item, ends in pulls.items()
                if ends
            }
            moved = iter(sorted(means, key=means.__getitem__))
            layer[:] = [next(moved) if item in means else item for item in layer]
    return layers


def _sifted(start: Layers) -> Layers:
    """Each item in turn moves to the best place within reach, until none has a better one."""
    layers = [list(layer) for layer in start]
    _number(layers)
    for _ in range(8):
        if not sum(_sift(layer, item) for layer in layers for item in list(layer)):
            break
    return layers


def _sift(layer: list[Item], item: Item) -> bool:
    here = best = layer.index(item)
    least = -1e-9
    for way in (-1, 1):
        change = 0.0
        for i in range(here + way, min(max(here + way * REACH, -1), len(layer)), way):
            left, right = (item, layer[i])[::way]
            change += _cost_of_swap(left, right)
            # Passing another member brings both nearer to some of their mates, and further from others.
            if item.shape and layer[i].shape:
                for mover, other, heading in ((item, layer[i], way), (layer[i], item, -way)):
                    for mate in mover.mates:
                        if mate is not other:
                            is_ahead = (mate.x - layer[i].x) * heading > 0
                            change += -APART if is_ahead else APART
            if change < least:
                best, least = i, change
    layer.insert(best, layer.pop(here))
    if best != here:
        _number([layer])
    return best != here


def _ends(step: Step) -> tuple[float, float]:
    return step.upper.x + step.start, step.lower.x + step.end


def _cost_of_swap(left: Item, right: Item) -> float:
    """The crossings that two neighbours add if they change places, less those that they remove."""
    cost = 0.0 if left.wish == right.wish else copysign(1e-4, right.wish - left.wish)
    for a, b in product(left.above, right.above):
        if gap := (b.upper.x + b.start) - (a.upper.x + a.start):
            cost += copysign(_harm(a, b), gap)
    for a, b in product(left.below, right.below):
        if gap := (b.lower.x + b.end) - (a.lower.x + a.end):
            cost += copysign(_harm(a, b), gap)
    return cost


def _cost(layers: Layers) -> float:
    _number(layers)
    return sum(
        _crossings(step for item in layer for step in item.below)
        + 1e-4 * sum(left.wish > right.wish for left, right in combinations(layer, 2))
        + APART / 2 * _distances(layer)
        for layer in layers
    )


def _distances(layer: list[Item]) -> int:
    position = {item: i for i, item in enumerate(item for item in layer if item.shape)}
    return sum(abs(position[item] - position[mate]) for item in position for mate in item.mates)


def _crossings(steps: Iterable[Step]) -> float:
    ends = sorted(((*_ends(step), step) for step in steps), key=lambda end: end[:2])
    return sum(_harm(a[2], b[2]) for a, b in combinations(ends, 2) if a[1] > b[1])


def _harm(a: Step, b: Step) -> float:
    """Two wires into one collapsed instance need not cross, since its inputs can change places."""
    is_curable = a.lower is b.lower and a.lower.shape and a.lower.shape.kind == "closed"
    return a.weight * b.weight * (0.05 if is_curable else 1)
