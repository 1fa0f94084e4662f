"""A hypothesis: how the people are related, and who of them are in a mixture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from oobn.classes.genetics.pedigree import Pedigree
from oobn.errors import ModelError

UNKNOWN = "unknown"
"""In a trace's dropout, the name of the unknown contributors."""
MOST_UNKNOWN = 10


@dataclass(frozen=True)
class Contributors:
    """A hypothesis about a mixture: named `people`, and a number of `unknown`, unrelated ones.

    The named may be typed or not, and `pedigree` may relate them to each other and to anyone else.
    """

    people: Sequence[str] = ()
    unknown: int = 0
    pedigree: Pedigree = field(default_factory=Pedigree)

    def __post_init__(self) -> None:
        vars(self)["people"] = (self.people,) if isinstance(self.people, str) else tuple(self.people)
        if not 0 <= self.unknown <= MOST_UNKNOWN:
            raise ModelError(f"There are {self.unknown} unknown contributors. Give from 0 to {MOST_UNKNOWN}.")
        is_repeated = len(set(self.people)) < len(self.people)
        if is_repeated or UNKNOWN in self.people or not (self.people or self.unknown):
            raise ModelError(
                f"The contributors are {list(self.people)}. Name each once, and give those who are "
                f"{UNKNOWN} as a number. There must be at least one."
            )
        vars(self)["pedigree"] = self.pedigree.including(self.people)


Hypothesis: TypeAlias = Pedigree | Contributors


def pedigree_of(hypothesis: Hypothesis) -> Pedigree:
    return hypothesis.pedigree if isinstance(hypothesis, Contributors) else hypothesis


def with_pedigree(hypothesis: Hypothesis, pedigree: Pedigree) -> Hypothesis:
    """The same contributors, if there are any, in another pedigree."""
    return replace(hypothesis, pedigree=pedigree) if isinstance(hypothesis, Contributors) else pedigree


def in_question(hypotheses: Collection[Hypothesis], typed: Collection[str]) -> list[str]:
    """Typed people who are in the mixture, or have relatives, under some of the hypotheses only.

    Failing those, they are the people whose parents differ.
    """
    pedigrees = [pedigree_of(hypothesis) for hypothesis in hypotheses]
    contributors = [hypothesis.people for hypothesis in hypotheses if isinstance(hypothesis, Contributors)]
    for groups in contributors, [pedigree.related for pedigree in pedigrees]:
        counts = Counter(person for group in groups for person in group)
        if found := [person for person in typed if 0 < counts[person] < len(hypotheses)]:
            return found
    first, *others = pedigrees
    return [
        person
        for person in first.people
        if all(person in other for other in others)
        and len({(each.parents.get(person), each.twin_of.get(person)) for each in pedigrees}) > 1
    ]
