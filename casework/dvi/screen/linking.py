"""From the ratios of single loci to linked ones, for just those pairs that can reach a threshold.

A linked likelihood is a sum over the paths of all flips along a chromosome, and the unlinked one is the same
sum with all paths equally likely. So the two differ by no more than the chances of one path do. Between
neighbours with the recombination fraction r, a flip's chance is 2 (1 - r) or 2 r times that of a fresh coin.

Two kinds of flip count for less. Those above nobody typed enter no likelihood. And no likelihood changes if
all flips of one founder are turned over at one locus, as that only renames the founder's two alleles; so
the chance of a step may be replaced by the mean of itself and its mirror image. docs/dvi.md has the result.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from oobn.casework.dvi.screen.codebook import Codebook
from oobn.casework.dvi.screen.ratios import by_rare_alleles
from oobn.casework.dvi.screen.shapes import Shape
from oobn.classes.genetics.maps import recombination
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.linkage import Arrangement
from oobn.nodes import Array

_FEW_CASES = 100
"""So few are quicker with all chains in one network."""
ROUNDING = 1e-5
"""Added to each bound, in log10. It also covers the engine's own bound on a ratio's error."""


def arrangements(codebook: Codebook) -> Iterator[Arrangement]:
    """The exact one, and then the simpler ones for a family that is too large."""
    model = codebook.model
    return model.linkage.arrangements(model.loci, np.zeros(len(codebook.markers)))


def linkage_factors(pedigree: Pedigree, typed: Iterable[str], r: Array) -> tuple[float, float]:
    """log10 of the least and the most by which the gaps of a chain, with fractions `r`, scale a likelihood.

    >>> half_siblings = Pedigree({"A": ("F", None), "B": ("F", None)})
    >>> [round(10**x, 6) for x in linkage_factors(half_siblings, "AB", np.array([0.1]))]  # 1 -+ (1 - 2r)²
    [0.36, 1.64]
    """
    seen = {pedigree.twin_of.get(person, person) for person in typed}
    seen |= {pedigree.twin_of.get(person, person) for person in pedigree.ancestors(*seen)}
    parents = [parent for child in seen for parent in pedigree.parents.get(child, ()) if parent]
    least, most, kept, changed = np.ones_like(r), np.ones_like(r), 2 * (1 - r), 2 * r
    for parent, flips in Counter(pedigree.twin_of.get(parent, parent) for parent in parents).items():
        if parent in pedigree.parents:
            least, most = least * changed**flips, most * kept**flips
        else:
            half, rest = flips // 2, flips - flips // 2
            least = least * (changed**half * kept**rest + changed**rest * kept**half) / 2
            most = most * (kept**flips + changed**flips) / 2
    with np.errstate(divide="ignore"):
        return float(np.log10(least).sum()), float(np.log10(most).sum())


@dataclass(frozen=True)
class Linking:
    """For cases of one shape. Arrays of calls have axes for the cases, the people and the markers."""

    codebook: Codebook
    shape: Shape
    arrangement: Arrangement

    @cached_property
    def chains(self) -> list[tuple[float, Array]]:
        """Each with the most that it can add to a log10 ratio, and its markers. The largest comes first."""
        shape, pedigree, chains = self.shape, self.shape.pedigree(), []
        if pedigree.shows_linkage([*shape.typed, *shape.missing]):
            for _, rows in self.arrangement.chains:
                r = recombination(np.diff(self.arrangement.cM[rows]), self.arrangement.function)
                _, above = linkage_factors(pedigree, [*shape.typed, *shape.missing], r)
                below, _ = linkage_factors(pedigree, shape.typed, r)
                chains.append((above - below + ROUNDING, np.sort(rows)))
        return sorted(chains, key=lambda chain: -chain[0])

    @property
    def gain(self) -> float:
        """The most that linkage can add to a log10 ratio."""
        return sum(gain for gain, _ in self.chains)

    def ratios(
        self, references: Array, victims: Array, alone: Array, least: float = -np.inf, is_female: bool = False
    ) -> Array:
        """The linked log10 ratios, from those of each marker `alone`. Any that is below `least` may be -inf.

        The chains are put right one by one, and a case is given up once the rest cannot lift it to `least`.
        """
        totals: Array = alone[:, self.arrangement.is_used].sum(1)
        chains = self.chains
        if chains and len(totals) <= _FEW_CASES:
            chains = [(self.gain, np.sort(np.concatenate([rows for _, rows in chains])))]
        for i, (_, rows) in enumerate(chains):
            cases = np.flatnonzero(totals > -np.inf)
            is_hopeless = totals[cases] + sum(gain for gain, _ in chains[i:]) < least
            totals[cases[is_hopeless]] = -np.inf
            if len(cases := cases[~is_hopeless]):
                linked = self._of_chain(
                    rows, references[cases][..., rows], victims[cases][..., rows], is_female
                )
                totals[cases] += linked - alone[cases][:, rows].sum(1)
        return totals

    def _of_chain(self, rows: Array, references: Array, victims: Array, is_female: bool) -> Array:
        pedigree, arrangement = self.shape.pedigree(is_female), self.arrangement.of_rows(rows)
        ratios = np.empty(len(victims))
        for version, cases in by_rare_alleles(self.codebook.at(rows), np.hstack([references, victims])):
            model = self.shape.adapted(version.model)
            above, below = (
                model.total(pedigree, Evidence(version.readings(calls)), arrangement, version.limits)
                for calls in self.shape.hypotheses(
                    references[cases].swapaxes(0, 1), victims[cases].swapaxes(0, 1)
                )
            )
            ratios[cases] = (above.log_likelihood - below.log_likelihood) / log(10)
        return ratios
