"""Typed people whom a hypothesis relates to nobody, such as 999 of 1,000 candidate fathers.

Put into every network, they would make the time grow with the square of their number. But all that they
tell about the others is which alleles they have drawn from the subpopulation. So each network holds only
its own people and a subpopulation that has been sampled, and the sample's probability is one more factor.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from oobn.classes.genetics.loci import Loci
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genotypes import Reading
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.hypothesis import Contributors, Hypothesis, pedigree_of, with_pedigree
from oobn.findings import Codes
from oobn.nodes import Array

FEWEST = 20
"""With fewer bystanders, nothing is gained."""


def are_many(pedigree: Pedigree, typed: Collection[str]) -> bool:
    """Whether enough of the typed people are related to nobody, or not in the pedigree at all."""
    related = set(pedigree.people).difference(pedigree.loners)
    return sum(person not in related for person in typed) >= FEWEST


class Bystanders:
    """`alone` gives the log likelihood of one person's profile by itself. `is_x` marks the loci of the X."""

    def __init__(
        self, evidence: Evidence, loci: Loci, theta: float, is_x: Array, alone: Callable[[str], Array]
    ) -> None:
        self._evidence, self._loci, self._theta = evidence, loci, theta
        self._factors: dict[str, Array] = {}
        self._alleles: dict[str, Array] = {}
        for person, reading in evidence.readings.items():
            if not np.isfinite(factor := alone(person)).all():
                continue
            if theta == 0:
                self._factors[person] = factor
            elif _shows_both_alleles(reading):
                first, second = reading.positions
                has_one = is_x & (evidence.sexes.get(person) == "male")
                self._alleles[person] = _counts(loci, first) + _counts(loci, np.where(has_one, -1, second))
                self._factors[person] = reading.log_factor
        self._all_factors = sum(self._factors.values(), np.zeros(len(loci.names)))
        self._all_alleles = sum(self._alleles.values(), np.zeros((len(loci.names), loci.states.size), int))
        self._always_needed = [person for person in evidence.readings if person not in self._factors]

    def set_aside(self, hypothesis: Hypothesis) -> tuple[Hypothesis, Evidence, Array]:
        """The hypothesis and the evidence without the bystanders, and the log likelihood of those."""
        pedigree = pedigree_of(hypothesis)
        contributors = hypothesis.people if isinstance(hypothesis, Contributors) else ()
        loners = {person for person in pedigree.loners if person in self._factors}.difference(contributors)
        pedigree = pedigree.without(loners)
        involved = [person for person in pedigree.people if person in self._factors]
        readings: Mapping[str, Reading] = self._evidence.readings
        readings = {person: readings[person] for person in (*involved, *self._always_needed)}
        sexes = self._evidence.sexes
        sexes = {person: sexes[person] for person in (*pedigree.people, *readings) if person in sexes}
        evidence = replace(self._evidence, readings=readings, sexes=sexes)
        logs = self._all_factors - sum(self._factors[person] for person in involved)
        if self._theta:
            seen = self._all_alleles - sum(self._alleles[person] for person in involved)
            evidence, logs = replace(evidence, alleles_seen=seen), logs + self._log_chance(seen)
        return with_pedigree(hypothesis, pedigree), evidence, np.asarray(logs)

    def _log_chance(self, seen: Array) -> Array:
        """Of drawing those alleles in some one order, by the formula of Balding and Nichols."""
        numerators, denominators = self._running_sums
        above = np.take_along_axis(numerators, seen[..., None], -1).sum((1, 2))
        return np.asarray(above - denominators[seen.sum(1)])

    @cached_property
    def _running_sums(self) -> tuple[Array, Array]:
        """The logs of the first n numerators of each allele, and of the first n denominators, summed."""
        theta, p = self._theta, np.atleast_2d(self._loci.probabilities)
        earlier = np.arange(self._all_alleles.sum(1).max())
        with np.errstate(divide="ignore"):  # only for alleles that nobody has
            numerators = np.log((1 - theta) * p[..., None] + theta * earlier[: self._all_alleles.max()])
        denominators = np.log(1 - theta + theta * earlier)
        return np.pad(numerators.cumsum(-1), [(0, 0), (0, 0), (1, 0)]), np.r_[0, denominators.cumsum()]


def _shows_both_alleles(reading: Reading) -> bool:
    """Or one with a wildcard, or none: whatever leaves no doubt about the draws that were seen."""
    return isinstance(reading.first, Codes) and isinstance(reading.second, Codes)


def _counts(loci: Loci, positions: Array) -> Array:
    return np.asarray(positions[:, None] == np.arange(loci.states.size), int)
