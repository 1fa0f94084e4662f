"""Families without their names. Those of one shape pass through one network as a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oobn.casework.dvi.families import ReferenceFamily
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genetics.relationships import relationship
from oobn.classes.likelihood.kinship import Kinship
from oobn.nodes import Array


class Shape(NamedTuple):
    """People are numbered from the missing ones outwards."""

    parents: tuple[tuple[str, tuple[str | None, ...]], ...]
    twins: tuple[tuple[str, ...], ...]
    typed: tuple[str, ...]
    missing: tuple[str, ...]
    origins: tuple[tuple[str, str], ...]
    """The people who have a separate subpopulation, and its name."""
    unsexed: str | None = None

    @staticmethod
    def stranger(missing: str) -> str:
        """The victim if they are not this missing person: a founder of the same subpopulation."""
        return f"not {missing}"

    def pedigree(self, is_female: bool = False) -> Pedigree:
        """With a stranger for each missing person, so that one network serves both hypotheses."""
        pedigree = Pedigree(dict(self.parents), others=map(self.stranger, self.missing), twins=self.twins)
        family = ReferenceFamily("", pedigree, self.missing, dict.fromkeys(self.typed, ""), self.unsexed)
        return family.pedigree_for("female" if is_female else None)

    def hypotheses(self, references: Array, victims: Array) -> tuple[dict[str, Array], dict[str, Array]]:
        """Everyone's calls if the victims are the missing people, and if they are strangers.

        Both arrays begin with an axis for the people. A place without any call stays empty.
        """
        known = dict(zip(self.typed, references, strict=True))
        apart = victims
        if len(victims) > 1 and not self.origins:
            # Strangers might as well have been meant for the first places, which makes fewer networks.
            apart = np.take_along_axis(victims, (~victims.any(-1, keepdims=True)).argsort(0, "stable"), 0)
        placed = {person: calls for person, calls in zip(self.missing, victims, strict=True) if calls.any()}
        strangers = {
            self.stranger(p): calls for p, calls in zip(self.missing, apart, strict=True) if calls.any()
        }
        return known | placed, known | strangers

    def adapted(self, model: Kinship) -> Kinship:
        """The model with this shape's people in its subpopulations."""
        members = [
            *self.origins,
            *((self.stranger(p), name) for p, name in self.origins if p in self.missing),
        ]
        origins = [replace(o, people=[p for p, name in members if name == o.name]) for o in model.origins]
        wider = {origin.within for origin in origins}
        return replace(model, origins=[o for o in origins if o.people or o.name in wider])


def shape_of(
    family: ReferenceFamily, missing: Sequence[str], origins: Mapping[str, str]
) -> tuple[Shape, list[str]]:
    """The shape, and the samples in the order of its typed people. `origins` are subpopulations by person.

    It leaves out those who are neither typed nor in question, and pass no alleles to anyone who is.
    """
    pedigree = family.pedigree
    needed = {*missing, *family.samples, *(twin for group in pedigree.twins for twin in group)}
    needed |= pedigree.ancestors(*needed)
    people = [person for person in pedigree.people if person in needed]
    children: dict[str | None, list[str]] = {}
    for child in sorted(
        (person for person in people if person in pedigree.parents),
        key=lambda child: child not in family.samples,
    ):
        for parent in pedigree.parents[child]:
            children.setdefault(parent, []).append(child)
    order = list(missing)
    number = {person: str(i) for i, person in enumerate(order)}
    for person in order:
        near = [p for p in (*pedigree.parents.get(person, ()), *children.get(person, ())) if p]
        if person == order[-1] and number.keys() >= set(near):
            near = [other for other in people if other not in number][:1]
        for other in near:
            if other not in number:
                number[other] = str(len(order))
                order.append(other)
    typed = [person for person in order if person in family.samples]
    parents = {person: pedigree.parents.get(person, (None, None)) for person in order}
    shape = Shape(
        parents=tuple(
            (number[child], tuple(p and number[p] for p in pair)) for child, pair in parents.items()
        ),
        twins=tuple(tuple(number[twin] for twin in group) for group in pedigree.twins),
        typed=tuple(number[person] for person in typed),
        missing=tuple(number[person] for person in missing),
        origins=tuple((number[person], origins[person]) for person in order if person in origins),
        unsexed=number[family.unsexed] if family.unsexed and family.unsexed in missing else None,
    )
    return shape, [family.samples[person] for person in typed]


def relation(name: str) -> Shape:
    """The shape in which one typed person has a stock relationship to the missing one."""
    family = ReferenceFamily("", relationship(name, "typed", "missing"), ["missing"], {"typed": ""})
    return shape_of(family, family.missing, {})[0]
