"""Checks on how nodes are connected. Each fault names the paths and the repair."""

from __future__ import annotations

from collections.abc import Iterator

from oobn.nodes import UTILITY, Choice, Dirichlet, Draw, Unbound, holds_probabilities
from oobn.states import UNKNOWN
from oobn.tree import Box, Place, Tree


def wiring_faults(tree: Tree, allow_unbound: bool, may_reach_in: bool = False) -> Iterator[str]:
    has_dirichlet = any(isinstance(node, (Dirichlet, Draw)) for node in tree.places)
    for place in tree.places.values():
        node, box = place.node, place.box
        if isinstance(node, Unbound) and not allow_unbound:
            yield (
                f"{place.path} is an input with nothing bound to it. "
                f"Write {box.class_name}({node.name}=...), or give it a default with port(default=...)."
            )
        for source in place.sources:
            if source.box is not box and not may_reach_in:
                yield from _reach(source, place)
            if source.node.states is UTILITY and not place.is_binding:
                yield f"{place.path} depends on the utility {source.path}. Use its parents instead."
            if has_dirichlet and not place.is_binding:
                yield from _misused_dirichlet(source, place)
        if isinstance(node, Choice):
            yield from _choice(place)
        field = box.network._fields.get(node.name) if place.role == "input" else None
        declared = field.states if field else None
        if declared is not None and place.is_binding and not declared.matches(node.states):
            yield (
                f"{place.path} takes {declared}, but {origin(place).path} holds {node.states}. "
                "Bind it to a node with the same states in the same order."
            )


def origin(place: Place) -> Place:
    """The place that a chain of bindings starts from."""
    while place.is_binding:
        place = place.sources[0]
    return place


def _reach(source: Place, user: Place) -> Iterator[str]:
    # An input is bound by the instance around its owner.
    is_bound_outside = user.role == "input" and user.is_binding
    viewer = (user.box.parent if is_bound_outside else None) or user.box
    if source.box is viewer:
        return
    inner: Box = source.box
    is_visible = source.role == "output"
    while inner.parent is not None and inner.parent is not viewer:
        is_visible &= inner.is_output
        inner = inner.parent
    if inner.parent is None:
        yield (
            f"{user.path} uses {source.path}, which is outside {viewer.path}. "
            f"Declare an input on {viewer.class_name}, and bind that node to it."
        )
    elif not is_visible:
        outputs = ", ".join(place.name for place in inner.places if place.role == "output") or "none"
        yield (
            f"{user.path} uses {source.path}, which is hidden inside {inner.path}. Use an output of "
            f"{inner.class_name} ({outputs}), or mark the member with @output."
        )


def _misused_dirichlet(source: Place, user: Place) -> Iterator[str]:
    node = user.node
    if isinstance((start := origin(source)).node, Unbound):
        return
    is_option = isinstance(node, Choice) and source is not user.sources[0]
    needs_dirichlet = (
        isinstance(node, Draw)
        or (isinstance(node, Dirichlet) and source.node is node.above)
        or (is_option and holds_probabilities(node))
    )
    if holds_probabilities(start.node) and not needs_dirichlet:
        yield f"{user.path} uses the Dirichlet node {start.path} as if it had a state. Use draw() on it."
    elif needs_dirichlet and not holds_probabilities(start.node):
        yield (
            f"{user.path} draws from {start.path}, which is not a Dirichlet node. "
            f"Bind {source.path} to a node made by dirichlet()."
        )
    elif isinstance(node, Dirichlet) and needs_dirichlet and not node.states.matches(start.node.states):
        yield (
            f"{user.path} holds {node.states}, but its mean {start.path} holds {start.node.states}. "
            "Give both the same states."
        )


def _choice(place: Place) -> Iterator[str]:
    selector, *options = place.sources
    states = selector.node.states
    if states is not UNKNOWN and set(map(len, states.rows)) != {len(options)}:
        yield (
            f"{place.path} chooses among {len(options)} options, but its selector {selector.path} holds "
            f"{states}. Give one option for each state of the selector."
        )
    first = next(option for option in options if option.node.states is place.node.states)
    for option in options:
        if not option.node.states.matches(first.node.states):
            yield (
                f"{option.path} holds {option.node.states}, but {first.path} holds {first.node.states}. "
                f"All options of {place.path} need the same states; check the wiring from "
                f"{origin(option).path} and {origin(first).path}."
            )
