"""How the ratio of a case depends on theta, mutation, dropout, silent alleles and the frequencies."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import isfinite, log, nan

import numpy as np

from oobn.analysis.named import named
from oobn.analysis.results import Parameter
from oobn.analysis.slopes import STEP, along_parameters, stencil
from oobn.analysis.varying import Sensitivity
from oobn.casework.analysis.parameters import case_parameters, compared, seen_alleles, with_values
from oobn.casework.case import Case
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.hypothesis import Hypothesis, pedigree_of
from oobn.classes.likelihood.kinship import limits_for_ratios
from oobn.errors import InputError
from oobn.inference.limits import Limits
from oobn.inference.limits import limits as default_limits
from oobn.nodes import Array
from oobn.queries.entered import Entered, enter

LONGEST_CHAIN = 6
"""Along a longer chain of linked loci, each frequency would need two passes of its own over the whole."""
SLOPE_ERROR = 1e-11
"""The relative error of likelihoods that are differenced, if they are too large to find exactly."""

Stencil = list[tuple[float, Case]]


def case_sensitivity(
    case: Case, hypothesis: str | int = 0, *, every_allele: bool = False, limits: Limits | None = None
) -> CaseSensitivity:
    """Of log10 of the ratio of one hypothesis against the last, with linkage.

    The frequencies are those of the alleles that the case shows, or of `every_allele`.
    """
    return CaseSensitivity(case, hypothesis, every_allele, limits or default_limits)


class CaseSensitivity(Sensitivity):
    """When a frequency changes, the others at its locus keep their proportions."""

    is_ratio = True

    def __init__(self, case: Case, hypothesis: str | int, every_allele: bool, limits: Limits) -> None:
        if case.heights:
            raise InputError(
                "A ratio from peak heights rests on fitted parameters, and has no sensitivity. Leave that "
                "out; a report gives the ratio at other values of theta."
            )
        hypotheses = compared(case, hypothesis)
        self.case, self._pair = case, list(hypotheses.values())
        self.quantity = "Ratio for " + " against ".join(hypotheses)
        self._limits = limits_for_ratios(case.model.loci, limits)
        evidence = self._evidence(case)
        questions = [(each, evidence) for each in self._pair]
        self._arrangement = case.model.likelihoods(questions, self._limits).arrangement
        self._general = case_parameters(case)
        self.known = {parameter.name: parameter for parameter in self._general}
        self._alleles: dict[str, tuple[int, str]] = {}
        """The row and the allele of each frequency's name."""
        seen, places = seen_alleles(case), self._places_in_chains
        for row, locus in enumerate(case.model.loci.loci):
            if self._arrangement.is_used[row] and places[row] >= 0:
                for allele in locus.alleles if every_allele else seen[locus.name]:
                    if 0 < (p := locus.frequencies[allele]) < 1:
                        name = f"frequency.{locus.name}.{allele}"
                        self.known[name], self._alleles[name] = Parameter(name, p), (row, allele)

    @cached_property
    def _places_in_chains(self) -> Array:
        """Each locus's position in its chain: 0 if it is in none, and -1 if the chain is too long."""
        places = np.zeros(len(self.case.loci), int)
        for _, rows in self._arrangement.chains:
            places[rows] = np.arange(len(rows)) if len(rows) <= LONGEST_CHAIN else -1
        return places

    def at(self, changes: Mapping[str, float]) -> float:
        case = self._changed(changes)
        evidence = self._evidence(case)
        above, below = (
            float(case.model.total(each, evidence, self._arrangement, self._limits).log_likelihood)
            for each in self._pair
        )
        return (above - below) / log(10)

    def _evidence(self, case: Case) -> Evidence:
        return case.evidence.with_sexes_in(map(pedigree_of, self._pair))

    def _changed(self, changes: Mapping[str, float]) -> Case:
        values, frequencies = {}, dict[str, dict[str, float]]()
        for name, value in changes.items():
            named(self.known, name)
            if name in self._alleles:
                row, allele = self._alleles[name]
                frequencies.setdefault(self.case.loci[row], {})[allele] = value
            else:
                values[name] = value
        return with_values(self.case, values, frequencies) if changes else self.case

    def _derivatives(self) -> dict[str, float]:
        if not isfinite(self.value):
            return dict.fromkeys(self.known, nan)
        stencils = [
            [(c, self._changed({used.name: x})) for c, x in stencil(used.value, used.low, used.high)]
            for used in self._general
        ]
        rounds = self._rounds()
        for names in rounds:
            moved = [
                {n: self.known[n].value + sign * STEP * self._reach(n) for n in names} for sign in (1, -1)
            ]
            stencils.append([(0.5 / STEP, self._changed(moved[0])), (-0.5 / STEP, self._changed(moved[1]))])
        above, below = (self._slopes(hypothesis, stencils) for hypothesis in self._pair)
        slopes = (above - below) / log(10)
        found = {
            used.name: float(by_locus.sum()) for used, by_locus in zip(self._general, slopes, strict=False)
        }
        for names, by_locus in zip(rounds, slopes[len(self._general) :], strict=True):
            for _, rows in self._arrangement.chains:  # only one of a chain's loci moved, but all may feel it
                by_locus[rows] = by_locus[rows].sum()
            found |= {name: float(by_locus[self._alleles[name][0]]) / self._reach(name) for name in names}
        return {name: found[name] for name in self.known}

    def _reach(self, name: str) -> float:
        return min(self.known[name].value, 1 - self.known[name].value)

    def _rounds(self) -> list[list[str]]:
        """Frequencies that can move at once: at most one at each locus, and in each chain."""
        rounds: dict[tuple[int, int], list[str]] = {}
        taken = np.zeros(len(self.case.loci), int)
        for name, (row, _) in self._alleles.items():
            rounds.setdefault((self._places_in_chains[row], taken[row]), []).append(name)
            taken[row] += 1
        return list(rounds.values())

    def _slopes(self, hypothesis: Hypothesis, stencils: list[Stencil]) -> Array:
        """Of the log likelihood, with axes for the stencils and the loci."""
        slopes = np.zeros((len(stencils), len(self.case.loci)))
        near = [[(c, self._entered(case, hypothesis)) for c, case in points] for points in stencils]
        for i, (rows, entered) in enumerate(self._entered(self.case, hypothesis)):
            neighbours = [[(c, parts[i][1]) for c, parts in points] for points in near]
            slopes[:, rows] = np.reshape(along_parameters(entered, neighbours).by_parameter, (len(near), -1))
        return slopes

    def _entered(self, case: Case, hypothesis: Hypothesis) -> list[tuple[Array, Entered]]:
        """Each part's rows and network. The readings' own factors are left out, as they cancel in a ratio."""
        evidence, found = self._evidence(case), []
        for part in case.model.parts_to_weigh(hypothesis, evidence, self._arrangement):
            _, network, findings = case.model.question(hypothesis, evidence, part)
            found.append((part.rows, enter(network.compiled, findings, self._limits.but(error=SLOPE_ERROR))))
        return found
