"""The instance tree: every node and instance of a network, with its dotted path."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from oobn.errors import WiringError
from oobn.network import Network, parts
from oobn.nodes import Alias, Node, Scope

Role = Literal["input", "output", "hidden"]

DEEPEST = 1000


@dataclass(eq=False, repr=False)
class Place:
    """A node where it stands in an instance. A bound input has a place of its own, as in a diagram."""

    name: str
    path: str
    role: Role
    node: Node[Any]
    box: Box
    sources: tuple[Place, ...] = ()
    """Where its arrows come from: the parents, or the node that it is bound to."""
    scope: Scope = ""

    def __post_init__(self) -> None:
        self.is_binding: bool = isinstance(self.node, Alias)
        """Whether the place only passes on its one source."""

    def __repr__(self) -> str:
        return f"<Place {self.path}>"


@dataclass(eq=False, repr=False)
class Box:
    """An instance where it stands in the tree. The top one has the empty path."""

    name: str
    path: str
    network: Network
    parent: Box | None
    is_output: bool = False
    places: list[Place] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    rows: int = 1
    row_names: tuple[str, ...] = ()
    """The top box has the network's rows, such as its loci."""

    def __post_init__(self) -> None:
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        if self.depth > DEEPEST:
            raise WiringError(
                f"Instances are nested over {DEEPEST:,} deep, down to {self.name} of the class "
                f"{self.class_name}. If a class holds an instance of itself, give it a parameter that ends "
                "the nesting, or write a loop in one member."
            )

    @property
    def class_name(self) -> str:
        return type(self.network).__name__

    @property
    def label(self) -> str:
        return self.network._label

    def walk(self) -> Iterator[Box]:
        """This box and all within it, each before its own boxes."""
        stack = [self]
        while stack:
            yield (box := stack.pop())
            stack.extend(reversed(box.boxes))

    def __repr__(self) -> str:
        return f"<Box {self.path}: {self.class_name}>"


def in_order(places: Iterable[Place], stand_ins: Mapping[Place, Place]) -> list[Place]:
    """The places and their ancestors, each after its sources, or after the place that stands in for it."""
    done: dict[Place, None] = {}
    for place in places:
        stack = [place]
        while stack:
            last = stack[-1]
            for source in (stand_ins[last],) if last in stand_ins else last.sources[::-1]:
                if source not in done:
                    stack.append(source)
            if stack[-1] is last:
                done[stack.pop()] = None
    return list(done)


class Tree:
    """Evaluates every member below `top`. `named` adds parts that were made outside any class."""

    def __init__(self, top: Network, named: Mapping[str, Any]) -> None:
        self.root = Box("", "", top, None)
        self.named = named
        self.boxes: dict[Network, Box] = {top: self.root}
        self.places: dict[Node[Any], Place] = {}
        self._paths: dict[str, int] = {}
        self._waiting: deque[Box | Place] = deque([self.root])
        for name, value in named.items():
            self._add_all(self.root, name, value, "hidden")
        # Boxes go to the front, so that every name is given before any node is taken as anonymous.
        while self._waiting:
            item = self._waiting.popleft()
            if isinstance(item, Box):
                self._open(item)
            else:
                item.sources = tuple([self._place(parent, item) for parent in item.node.parents])

    @cached_property
    def in_order(self) -> list[Place]:
        """Every place, each after its sources."""
        return in_order(self.places.values(), {})

    def _open(self, box: Box) -> None:
        network = box.network
        for name in network._inputs:
            self._add_all(box, name, getattr(network, name), "input")
        for node in network._carried:
            self._add_all(box, node.name, node, "input")
        for name, made in network._members.items():
            self._add_all(box, name, getattr(network, name), "output" if made.is_output else "hidden")

    def _add_all(self, box: Box, name: str, value: Any, role: Role) -> None:
        if isinstance(value, Node):
            if value not in self.places:
                self._add_place(box, name, value, role)
        elif isinstance(value, Network):
            if value not in self.boxes and (value._maker is box.network or value._maker not in self.boxes):
                self._add_box(box, name, value).is_output = role == "output"
        elif value is not None:
            for part_name, part in parts(name, value):
                self._add_all(box, part_name, part, role)

    def _add_place(self, box: Box, name: str, node: Node[Any], role: Role) -> Place:
        place = self.places[node] = Place(*self._address(box, name), role, node, box)
        box.places.append(place)
        self._waiting.append(place)
        return place

    def _add_box(self, parent: Box, name: str, network: Network) -> Box:
        box = self.boxes[network] = Box(*self._address(parent, name), network, parent)
        parent.boxes.append(box)
        self._waiting.appendleft(box)
        return box

    def _address(self, box: Box, name: str) -> tuple[str, str]:
        """A name and a path that nothing else has: `coin`, then `coin2`."""
        prefix, unique = box.path + "." if box.path else "", name
        while prefix + unique in self._paths:
            self._paths[prefix + name] += 1
            unique = f"{name}{self._paths[prefix + name]}"
        self._paths[prefix + unique] = 1
        return unique, prefix + unique

    def _place(self, node: Node[Any], user: Place) -> Place:
        """The place of a node. One that no member returns is named after the first place that uses it."""
        if node not in self.places:
            box = self._box(node.maker)
            if node not in self.places:
                name = f"{node.name}_base" if node.name else f"{user.name}_{node.kind}"
                self._add_place(box, name, node, "hidden")
        return self.places[node]

    def _box(self, network: Network | None) -> Box:
        if network is None:
            return self.root
        if network not in self.boxes:
            parent = self._box(network._maker)
            if network not in self.boxes:
                self._add_box(parent, type(network).__name__.lower(), network)
            while self._waiting and isinstance(box := self._waiting[0], Box):
                self._waiting.popleft()
                self._open(box)
        return self.boxes[network]
