"""What can be drawn once for many: an array of ports, and members that are alike and wired alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from oobn.render.diagrams.plate import places_in
from oobn.render.diagrams.shapes import Part
from oobn.tree import Box, Place

LEAST_FOLDED = 6


def arrays_of(places: list[Place]) -> list[list[Place]]:
    """The arrays of three or more nodes, such as `n_A1` to `n_A4`."""
    arrays: dict[str, list[Place]] = {}
    for place in places:
        name = place.node.name
        if name and place.name.startswith(name + "_") and not place.name.endswith("_base"):
            arrays.setdefault(name, []).append(place)
    return [array for array in arrays.values() if len(array) > 2]


def is_entangled(array: list[Place]) -> bool:
    """Whether one node of an array depends on another."""
    waiting = list(array)
    seen: set[Place] = set()
    while waiting:
        place = waiting.pop()
        if not (place.box is array[0].box and place.role == "input" and place.is_binding):
            waiting += [source for source in place.sources if source not in seen]
            seen.update(place.sources)
    return not seen.isdisjoint(array)


def like_members(kinds: Mapping[Part, Hashable], places: Sequence[Place]) -> list[list[Part]]:
    """Groups of members of one kind, whose arrows come from and go to the same members or groups.

    `places` are all those in the diagram. Groups are split by their neighbours until none splits further.
    """
    groups = _numbered(kinds)
    arrows = _arrows(kinds, places) if groups else {}
    while True:
        neighbours = {
            member: frozenset([(way, port, groups.get(other, other)) for way, port, other in arrows[member]])
            for member in groups
        }
        split = _numbered({member: (group, neighbours[member]) for member, group in groups.items()})
        if split == groups:
            break
        groups = split
    members: dict[int, list[Part]] = {}
    for member, group in groups.items():
        members.setdefault(group, []).append(member)
    return list(members.values())


def listed_instances(members: Iterable[Part]) -> list[list[Part]]:
    """The instances of one class in each list or dict, however they are wired."""
    lists: dict[tuple[str, str], list[Part]] = {}
    for member in members:
        if isinstance(member, Box) and "." in member.name:
            lists.setdefault((member.name.rpartition(".")[0], member.class_name), []).append(member)
    return [group for group in lists.values() if len(group) > 1]


def _numbered(kinds: Mapping[Part, Hashable]) -> dict[Part, int]:
    """A number for each kind that is frequent enough. Members of other kinds are left out."""
    frequent = [kind for kind, count in Counter(kinds.values()).items() if count >= LEAST_FOLDED]
    numbers = {kind: i for i, kind in enumerate(frequent)}
    return {member: numbers[kind] for member, kind in kinds.items() if kind in numbers}


def _arrows(members: Iterable[Part], places: Sequence[Place]) -> dict[Part, set[tuple[str, str, Part]]]:
    """For each member, its arrows: which way each runs, the member's port, and what is at the other end."""
    arrows: dict[Part, set[tuple[str, str, Part]]] = {member: set() for member in members}
    holder: dict[Place, Part] = {}
    for box in sorted((m for m in arrows if isinstance(m, Box)), key=lambda box: box.depth):
        holder |= dict.fromkeys(places_in(box), box)
    holder |= {member: member for member in arrows if isinstance(member, Place)}
    for place in places:
        for source in place.sources:
            start, end = holder.get(source, source), holder.get(place, place)
            for way, member, port, other in (("out", start, source, end), ("in", end, place, start)):
                if start is not end and member in arrows:
                    arrows[member].add((way, "" if port is member else port.node.name, other))
    return arrows
