"""Pedigrees: who is whose parent. A pedigree is a value; its verbs return new ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from oobn.errors import ModelError, suggestion
from oobn.notebook import Displayed

Sex = Literal["male", "female"]
Parents = tuple[str | None, str | None]


class Pedigree(Displayed):
    """`parents` maps each child to `(father, mother)`, either of whom may be None.

    `others` are people without relatives. Each group of `twins` has the same alleles: identical twins,
    or samples from one person. A parent's sex follows from their role. `inbreeding` gives, for any
    founder, the chance that their two alleles are copies of one: 1/16 for a child of first cousins.

    >>> Pedigree({"C": ("F", "M")}).founders
    ('F', 'M')
    """

    unstated_side = ""
    """The stock relationship that made it, if its name left open whether the line runs through fathers."""

    def __init__(
        self,
        parents: Mapping[str, Sequence[str | None]] | None = None,
        *,
        others: Iterable[str] = (),
        sexes: Mapping[str, Sex] | None = None,
        twins: Iterable[Sequence[str]] = (),
        inbreeding: Mapping[str, float] | None = None,
    ) -> None:
        self.parents: dict[str, Parents] = {}
        self.sexes: dict[str, Sex] = dict(sexes or {})
        self.twins = tuple(tuple(group) for group in twins)
        self.inbreeding = dict(inbreeding or {})
        named: list[str] = []
        for child, pair in (parents or {}).items():
            if isinstance(pair, str | Mapping) or len(pair) != 2:
                raise ModelError(f"The parents of {child} must be (father, mother), but are {pair!r}.")
            if any(pair):
                self.parents[child] = (pair[0] or None, pair[1] or None)
            named += [*filter(None, pair), child]
        named += [*others, *self.sexes, *(twin for group in self.twins for twin in group)]
        if faults := [*self._sex_faults(), *self._twin_faults(), *self._inbreeding_faults(named)]:
            raise ModelError("\n".join(dict.fromkeys(faults)))
        self.twin_of = {twin: group[0] for group in self.twins for twin in group[1:]}
        """For each twin but the first of their group, that first one."""
        self.people = self._ordered(dict.fromkeys(named))
        """Everyone, with parents before their children."""
        self._everyone = frozenset(self.people)
        facts = (self.parents, self.sexes, self.inbreeding)
        self._key = (self.people, self.twins, *(tuple(fact.items()) for fact in facts))

    def _sex_faults(self) -> Iterable[str]:
        reason = dict.fromkeys(self.sexes, "is given as {}")
        for person, sex in self.sexes.items():
            if sex not in ("male", "female"):
                yield f"The sex of {person} is {sex!r}. Write 'male' or 'female', or leave it out."
        roles: list[tuple[str, Sex]] = [("father", "male"), ("mother", "female")]
        for child, pair in self.parents.items():
            for parent, (role, sex) in zip(pair, roles, strict=True):
                if parent is not None:
                    why = reason.setdefault(parent, f"is the {role} of {child}")
                    if self.sexes.setdefault(parent, sex) != sex:
                        why = why.replace("{}", self.sexes[parent])
                        yield f"{parent} {why}, and so cannot be the {role} of {child}. Correct either."

    def _twin_faults(self) -> Iterable[str]:
        everyone = [twin for group in self.twins for twin in group]
        if len(set(everyone)) < len(everyone):
            yield f"Someone is listed twice among the twins {', '.join(everyone)}. Make one group of them."
        for group in self.twins:
            parents = {self.parents[twin] for twin in group if twin in self.parents}
            sexes = {self.sexes[twin] for twin in group if twin in self.sexes}
            if len(parents) > 1 or len(sexes) > 1:
                differing = "parents" if len(parents) > 1 else "sexes"
                yield f"The identical twins {' and '.join(group)} have different {differing}. Correct either."
            else:
                self.parents |= {twin: pair for twin in group for pair in parents}
                self.sexes |= {twin: sex for twin in group for sex in sexes}

    def _inbreeding_faults(self, named: Sequence[str]) -> Iterable[str]:
        for person, coefficient in list(self.inbreeding.items()):
            if person not in named:
                yield f"{person!r} is inbred, but is not in the pedigree.{suggestion(person, named)}"
            elif person in self.parents:
                yield f"{person} has a parent in the pedigree. Only a founder's inbreeding can be stated."
            elif not 0 <= coefficient <= 1:
                yield f"The inbreeding coefficient of {person} is {coefficient}, but must be from 0 to 1."
            for twin in (twin for group in self.twins if person in group for twin in group):
                if self.inbreeding.setdefault(twin, coefficient) != coefficient:
                    yield f"The identical twins {person} and {twin} differ in inbreeding. Correct either."

    def _ordered(self, people: Iterable[str]) -> tuple[str, ...]:
        before = {p: list(filter(None, [*self.parents.get(p, ()), self.twin_of.get(p)])) for p in people}
        try:
            return tuple(TopologicalSorter(before).static_order())
        except CycleError as error:
            loop = error.args[1]
            raise ModelError(
                f"{loop[0]} would be their own ancestor: {' > '.join(loop)}. "
                "Correct the parents of one of them."
            ) from None

    @property
    def founders(self) -> tuple[str, ...]:
        return tuple(person for person in self.people if person not in self.parents)

    def father(self, person: str) -> str | None:
        return self.parents.get(person, (None, None))[0]

    def mother(self, person: str) -> str | None:
        return self.parents.get(person, (None, None))[1]

    def children(self, person: str) -> tuple[str, ...]:
        return tuple(child for child, pair in self.parents.items() if person in pair)

    def ancestors(self, *people: str) -> set[str]:
        found: set[str] = set()
        for person in reversed(self.people):
            if person in found or person in people:
                found.update(filter(None, self.parents.get(person, ())))
        return found

    def including(self, people: Iterable[str]) -> Pedigree:
        """With those of `people` who are not in it yet added as unrelated founders."""
        new = tuple(person for person in people if person not in self)
        return self._with_same_doubt(_with_others(self, new)) if new else self

    @property
    def related(self) -> list[str]:
        """Those who have a parent, a child or a twin."""
        groups = [self.parents, *self.parents.values(), *self.twins]
        return list(dict.fromkeys(person for group in groups for person in group if person))

    @property
    def loners(self) -> list[str]:
        """Those who are related to nobody, and not inbred."""
        related = set(self.related)
        return [person for person in self.founders if person not in related and person not in self.inbreeding]

    def without(self, loners: Collection[str]) -> Pedigree:
        if not loners:
            return self
        sexes = {person: sex for person, sex in self.sexes.items() if person not in loners}
        people = [person for person in self.people if person not in loners]
        return self._with_same_doubt(_changed(self, people, sexes))

    def with_sexes(self, sexes: Mapping[str, Sex]) -> Pedigree:
        """With more sexes known. One that goes against a person's part as a parent is refused."""
        if all(self.sexes.get(person) == sex for person, sex in sexes.items()):
            return self
        return self._with_same_doubt(_changed(self, self.people, {**self.sexes, **sexes}))

    def needed_for(self, seen: Iterable[str], *, founders_are_alike: bool) -> Pedigree:
        """Without those who cannot affect the alleles of the people `seen`.

        If an allele from a founder is like one straight from the population, as it is without mutation or
        subpopulations, that includes the ancestors who connect nobody.
        """
        return _needed(self, frozenset(seen), founders_are_alike)

    def shows_linkage(self, seen: Iterable[str]) -> bool:
        """False if the loci of the people `seen` are independent whatever the map, as those of a trio are.

        That is so if their only ancestors are founders with one such child each, whose phase nothing tells.
        """
        people = {self.twin_of.get(person, person) for person in seen}
        people |= {self.twin_of.get(person, person) for person in self.ancestors(*people)}
        parents = [parent for child in people for parent in self.parents.get(child, ()) if parent]
        parents = [self.twin_of.get(parent, parent) for parent in parents]
        return len(set(parents)) < len(parents) or any(parent in self.parents for parent in parents)

    def renamed(self, names: Mapping[str, str]) -> Pedigree:
        def new(person: Any) -> Any:
            return names.get(person, person)

        if len(set(map(new, self.people))) < len(self.people):
            raise ModelError(f"Renaming by {dict(names)} would give two people one name. Choose other names.")
        renamed = Pedigree(
            {new(child): tuple(map(new, pair)) for child, pair in self.parents.items()},
            others=map(new, self.people),
            sexes={new(person): sex for person, sex in self.sexes.items()},
            twins=[tuple(map(new, group)) for group in self.twins],
            inbreeding={new(person): coefficient for person, coefficient in self.inbreeding.items()},
        )
        return self._with_same_doubt(renamed)

    def _with_same_doubt(self, changed: Pedigree) -> Pedigree:
        """Other names, people or sexes do not tell through whom the line runs."""
        if self.unstated_side:
            changed = copy(changed)  # it may be remembered for an equal pedigree whose side is stated
            changed.unstated_side = self.unstated_side
        return changed

    def __contains__(self, person: object) -> bool:
        return person in self._everyone

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pedigree) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        alone = [person for person in self.founders if not self.children(person)]
        optional = {"others": alone, "twins": self.twins, "inbreeding": self.inbreeding}
        more = [f", {name}={value}" for name, value in optional.items() if value]
        return f"Pedigree({self.parents}{''.join(more)})"


@lru_cache(maxsize=128)
def _with_others(pedigree: Pedigree, new: tuple[str, ...]) -> Pedigree:
    return _changed(pedigree, [*pedigree.people, *new], pedigree.sexes)


@lru_cache(maxsize=128)
def _needed(pedigree: Pedigree, seen: frozenset[str], founders_are_alike: bool) -> Pedigree:
    fixed = {*seen, *(twin for group in pedigree.twins for twin in group)}
    needed = fixed | pedigree.ancestors(*fixed)
    children = Counter(parent for child in needed for parent in pedigree.parents.get(child, ()))
    for person in pedigree.people if founders_are_alike else ():
        is_founder = needed.isdisjoint(pedigree.parents.get(person, ()))
        if is_founder and children[person] == 1 and person not in fixed:
            needed.discard(person)
    people = [person for person in pedigree.people if person in needed]
    if len(people) == len(pedigree.people):
        return pedigree
    return Pedigree(
        {
            child: [p if p in needed else None for p in pedigree.parents.get(child, (None, None))]
            for child in people
        },
        others=people,
        sexes={person: sex for person, sex in pedigree.sexes.items() if person in needed},
        twins=pedigree.twins,
        inbreeding={person: f for person, f in pedigree.inbreeding.items() if person in needed},
    )


def _changed(pedigree: Pedigree, people: Iterable[str], sexes: Mapping[str, Sex]) -> Pedigree:
    twins, inbreeding = pedigree.twins, pedigree.inbreeding
    return Pedigree(pedigree.parents, others=people, sexes=sexes, twins=twins, inbreeding=inbreeding)
