"""The stops for profiles that do not fit a pedigree: a wrong tube, two swapped tubes, or a silent allele."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, log, sqrt

import numpy as np

from oobn.casework.lab.names import Call
from oobn.classes.genetics.loci import Locus, Panel
from oobn.classes.genetics.mutation import Equal, Mutation
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.genotypes import Reading
from oobn.classes.likelihood.checks import Doubt
from oobn.classes.likelihood.kinship import Kinship
from oobn.errors import ImpossibleEvidence
from oobn.nodes import Array
from oobn.text import listing, quoted, ratio

SILENT_TRIED = 0.005
"""The frequency with which a silent allele is tried, to see whether it would matter."""

_TOO_MANY_MUTATIONS = 3
_FEWEST_LOCI_FOR_SILENT = 5
_FEWEST_LOCI_FOR_SWAP = 10
_MOST_HYPOTHESES_SEARCHED = 10
_CHECK_TUBES = "Check the samples and the pedigree. If they are right"


@dataclass(frozen=True)
class TypedPeople:
    """Profiles with their model, to be tried in pedigrees and at loci other than those of the case."""

    model: Kinship
    profiles: Mapping[str, Mapping[str, Call]]
    dropout: Mapping[str, float | tuple[float, ...]]
    sexes: Mapping[str, Sex]
    """Empty if all loci are autosomal."""

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return self.model.readings(self.profiles, self.dropout)

    def at(self, rows: Sequence[int], silent: float = 0.0) -> TypedPeople:
        """At these loci alone, perhaps with a silent allele."""
        loci = [self.model.loci.loci[row] for row in rows]
        panel = Panel(Locus(locus.name, locus.frequencies, silent or locus.silent) for locus in loci)
        profiles = {
            person: {name: profile[name] for name in panel.names if name in profile}
            for person, profile in self.profiles.items()
        }
        dropout = {
            person: tuple(rates[row] for row in rows) if isinstance(rates, tuple) else rates
            for person, rates in self.dropout.items()
        }
        return TypedPeople(replace(self.model, loci=panel), profiles, dropout, self.sexes)

    def relatives(self, pedigree: Pedigree) -> list[str]:
        """The typed people who have a parent, a child or a twin in the pedigree."""
        return [person for person in pedigree.related if person in self.profiles]

    def log_likelihood(self, pedigree: Pedigree, people: Mapping[str, str], mutation: Mutation) -> Array:
        """By locus, of `people`, each with the profile of someone, mostly their own.

        Theta is left out: it is costly, and has no say in what is possible.
        """
        model = replace(self.model, mutation=mutation, theta=0, origins=(), error=0.0)
        pedigree = self.sexed(pedigree, people).including(people)
        # With numbers for names, the hypotheses of many alleged fathers share one network.
        numbers = {person: str(number) for number, person in enumerate(pedigree.people)}
        readings = {numbers[name]: self.readings[owner] for name, owner in people.items()}
        return model.log_likelihood(pedigree.renamed(numbers), readings)

    def sexed(self, pedigree: Pedigree, people: Collection[str]) -> Pedigree:
        if not self.sexes:
            return pedigree
        sexes = {person: self.sexes[person] for person in people if person not in pedigree.sexes}
        return pedigree.including(people).with_sexes(sexes)

    def mismatches(self, pedigree: Pedigree, swapped: Sequence[str] = ()) -> list[int]:
        """The rows of the loci that are impossible without a mutation, perhaps with two profiles swapped."""
        if not self.model.loci.names:
            return []
        people = {person: person for person in self.relatives(pedigree)}
        is_close = bool(pedigree.twins or _parent_child_pairs(pedigree, people))
        if len(people) < (2 if is_close or self.sexes else 3):
            return []  # two more distant relatives may have any autosomal genotypes
        people |= dict(zip(swapped, reversed(swapped), strict=True))
        return np.flatnonzero(self.log_likelihood(pedigree, people, Mutation()) == -inf).tolist()

    def names(self, rows: Sequence[int]) -> list[str]:
        return [self.model.loci.loci[row].name for row in rows]

    @property
    def too_many(self) -> int:
        """The number of mismatches that neither mutations nor typing errors will bring about."""
        loci = len(self.model.loci.loci)
        misread = 2 * min(len(self.profiles), 5) * loci * self.model.error
        return max(_TOO_MANY_MUTATIONS, loci // 100) + ceil(misread + 3 * sqrt(misread))


def _parent_child_pairs(pedigree: Pedigree, people: Collection[str]) -> list[tuple[str, str]]:
    return [
        (parent, child)
        for child, parents in pedigree.parents.items()
        for parent in parents
        if parent and parent in people and child in people
    ]


def misfit_doubts(
    typed: TypedPeople, hypotheses: Mapping[str, Pedigree], mismatches: Mapping[str, Sequence[int]]
) -> Iterator[Doubt]:
    """A ratio says which hypothesis is less bad, even if a wrong sample makes all of them absurd."""
    ranked = sorted(hypotheses, key=lambda name: len(mismatches[name]))
    if len(rows := mismatches[ranked[0]]) < typed.too_many:
        yield from _swap_doubts(typed, hypotheses, mismatches)
        return
    people = _strangers(typed, [hypotheses[name] for name in ranked[:_MOST_HYPOTHESES_SEARCHED]])
    finding = (
        f"The profile of {' or '.join(people)} does not fit the family. Without mutations at {len(rows)} or "
        f"more loci, the profiles are impossible under every hypothesis; under {quoted(ranked[0])}, at "
        f"{listing(typed.names(rows), 10)}."
    )
    if typed.model.mutation == Mutation() and not typed.model.error:
        raise ImpossibleEvidence(
            f"{finding} Check the samples and the pedigree, or allow for mutation or a typing error."
        )
    yield Doubt("mismatches", tuple(people), finding, _CHECK_TUBES)


def _strangers(typed: TypedPeople, pedigrees: Sequence[Pedigree]) -> list[str]:
    """The people whose sample, if it were a stranger's, would best explain the profiles."""
    lenient, gains = Mutation(Equal(0.001), Equal(0.001)), dict[str, float]()

    def total(pedigree: Pedigree, people: Collection[str]) -> float:
        return float(typed.log_likelihood(pedigree, {person: person for person in people}, lenient).sum())

    for pedigree in pedigrees:
        people = typed.relatives(pedigree)
        alone = {person: total(Pedigree(), [person]) for person in people}
        for person in people:
            others = [other for other in people if other != person]
            gain = total(pedigree, others) - sum(alone[other] for other in others)
            gains[person] = max(gain, gains.get(person, -inf))
    return [person for person, gain in gains.items() if gain > max(gains.values()) - log(100)]


def _swap_doubts(
    typed: TypedPeople, hypotheses: Mapping[str, Pedigree], mismatches: Mapping[str, Sequence[int]]
) -> Iterator[Doubt]:
    """A mother and child still fit each other with their tubes swapped, and the true father is excluded."""
    if len(typed.model.loci.loci) < _FEWEST_LOCI_FOR_SWAP:
        return
    excluded = [name for name in hypotheses if len(mismatches[name]) >= typed.too_many]
    fitting = [set(typed.relatives(hypotheses[name])) for name in hypotheses.keys() - excluded]
    for name in excluded[:_MOST_HYPOTHESES_SEARCHED]:
        pedigree, before = hypotheses[name], len(mismatches[name])
        people = typed.relatives(pedigree)
        if len(people) < 3 or any(related.issuperset(people) for related in fitting):
            continue
        for pair in _parent_child_pairs(pedigree, people):
            after = len(typed.mismatches(pedigree, swapped=pair))
            if after < typed.too_many and 4 * after <= before:
                yield Doubt(
                    "mismatches",
                    pair,
                    f"The samples of {pair[0]} and {pair[1]} may be swapped. Under {quoted(name)}, {before} "
                    f"loci do not fit, but {after or 'none'} if these two profiles change places.",
                    _CHECK_TUBES,
                )
                return


def silent_findings(
    typed: TypedPeople, hypotheses: Mapping[str, Pedigree], mismatches: Mapping[str, Sequence[int]]
) -> Iterator[str]:
    """Where a silent allele would make a hypothesis that otherwise fits ten times as likely, or more."""
    if len(typed.model.loci.loci) < _FEWEST_LOCI_FOR_SILENT or typed.model.error >= SILENT_TRIED / 10:
        return
    for name, pedigree in hypotheses.items():
        if not 0 < len(rows := mismatches[name]) <= _TOO_MANY_MUTATIONS:
            continue
        people = {person: person for person in typed.relatives(pedigree)}
        homozygotes = {
            locus: [p for p in people if len(set(typed.profiles[p].get(locus, ()))) == 1]
            for locus in typed.names(rows)
        }
        if not any(homozygotes.values()):
            continue
        with_silent = typed.at(rows, SILENT_TRIED)
        is_explained = with_silent.log_likelihood(pedigree, people, Mutation()) > -inf
        if not 0 < is_explained.sum() < _TOO_MANY_MUTATIONS:
            continue
        before = typed.at(rows).log_likelihood(pedigree, people, typed.model.mutation).sum()
        after = with_silent.log_likelihood(pedigree, people, typed.model.mutation).sum()
        if after > before + log(10):
            places = [
                f"{locus} (one allele seen in {listing(homozygotes[locus])})"
                for locus, explained in zip(homozygotes, is_explained, strict=True)
                if explained
            ]
            effect = (
                "possible"
                if before == -inf
                else f"about {ratio((after - before) / log(10), 2)} times as likely"
            )
            yield (
                f"Under {quoted(name)}, a silent allele would explain the mismatch at {listing(places)}. "
                f"With the frequency {SILENT_TRIED}, it would make the profiles {effect}."
            )
