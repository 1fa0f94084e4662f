"""How the hypotheses connect the typed people, and where they differ in that."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.text import listing, quoted

_MOST_PEOPLE = 40
"""With more typed people, `has_one_question` would take long."""


def connections(pedigree: Pedigree, typed: Sequence[str], marked: Mapping[str, str]) -> object:
    """A value that is the same for pedigrees that connect the typed people in the same way.

    The names of untyped people do not count, nor do ancestors who connect nobody. `marked` holds the
    subpopulation of those who have their own.
    """

    def one(person: str) -> str:
        return pedigree.twin_of.get(person, person)

    seen, origin = [one(person) for person in typed], {one(person): name for person, name in marked.items()}
    parents = {
        person: [parent and one(parent) for parent in pedigree.parents.get(person, (None, None))]
        for person in pedigree.including(typed).people
        if one(person) == person
    }
    children = dict.fromkeys(parents, 0) | dict.fromkeys(seen, 2)
    for person in reversed(parents):
        for parent in filter(None, parents[person] if children[person] else ()):
            children[parent] += 1
    idle: set[str | None] = {None}
    for person, pair in parents.items():
        if person not in origin:  # or else a named parent brings in another subpopulation
            pair[:] = [None if parent in idle else parent for parent in pair]
        if children[person] < 2 and not any(pair) and person not in origin:
            idle.add(person)
    order = list(dict.fromkeys(seen))
    number: dict[str | None, int] = {person: i for i, person in enumerate(order)}
    for person in order:
        for parent in filter(None, parents[person]):
            if number.setdefault(parent, len(order)) == len(order):
                order.append(parent)
    traits = [(origin.get(p), pedigree.inbreeding.get(p, 0), *map(number.get, parents[p])) for p in order]
    return [number[p] for p in seen], traits


def sexes_of(
    people: Collection[str], hypotheses: Mapping[str, Pedigree], shown: Mapping[str, Sex]
) -> dict[str, Sex]:
    """Where they are known: by the hypotheses, or else by what Amelogenin has `shown`."""
    stated = {person: sex for pedigree in hypotheses.values() for person, sex in pedigree.sexes.items()}
    return {person: sex for person, sex in {**shown, **stated}.items() if person in people}


def further_relatives_notes(hypotheses: Mapping[str, Pedigree], typed: Collection[str]) -> list[str]:
    """A note if the first and last hypotheses differ in more than one relationship among the typed."""
    first, *_, last = hypotheses
    notes = []
    for joined, parted in (first, last), (last, first):
        # An untyped child joins a couple too: it says that they are not in question one by one.
        groups = _families(hypotheses[parted], dict.fromkeys([*typed, *hypotheses[parted].people]))
        part_of = {person: i for i, group in enumerate(groups) for person in group}
        for family in _families(hypotheses[joined], typed):
            parts: dict[int, list[str]] = {}
            for person in family:
                parts.setdefault(part_of[person], []).append(person)
            if len(parts) > 2:
                apart = listing(" with ".join(part) for part in parts.values())
                notes.append(
                    f"More than one relationship is in question. These are related under {quoted(joined)} "
                    f"only, and not under {quoted(parted)}: {apart}. The ratio weighs all of that together."
                )
    if not notes and not has_one_question(hypotheses[first], hypotheses[last], typed):
        notes.append(
            f"More than one relationship is in question: {quoted(first)} and {quoted(last)} differ in more "
            "than the place of one typed person. The ratio weighs all of that together."
        )
    return notes


def has_one_question(first: Pedigree, last: Pedigree, typed: Collection[str]) -> bool:
    """Whether the two agree but for one person's place, one link between families, or who has a place."""
    seen = [person for person in typed if person in first or person in last]

    def agree_on(people: Sequence[str]) -> bool:
        return connections(first, people, {}) == connections(last, people, {})

    if not 2 < len(seen) <= _MOST_PEOPLE or agree_on(seen):
        return True
    suspects = sorted(seen, key=lambda person: first.parents.get(person) == last.parents.get(person))
    if any(agree_on([person for person in seen if person != suspect]) for suspect in suspects):
        return True
    for joined, parted in (first, last), (last, first):
        parts = _families(parted, seen)
        if len(parts) == len(_families(joined, seen)) + 1 and all(map(agree_on, parts)):
            return True
    for a, b in combinations(seen, 2):
        exchanged = [{a: b, b: a}.get(person, person) for person in seen]
        if connections(first, seen, {}) == connections(last, exchanged, {}):
            return True
    return False


def _families(pedigree: Pedigree, typed: Collection[str]) -> list[list[str]]:
    """The typed people, in groups that are joined by descent."""
    family_of = {person: [person] for person in typed}
    descendant: dict[str, str] = {}
    for person in typed:
        line = {person, *pedigree.ancestors(person)} if person in pedigree.parents else {person}
        for ancestor in sorted(line):
            relative = descendant.setdefault(pedigree.twin_of.get(ancestor, ancestor), person)
            if family_of[relative] is not family_of[person]:
                family = family_of[relative] + family_of[person]
                family_of |= dict.fromkeys(family, family)
    return list({family[0]: family for family in family_of.values()}.values())
