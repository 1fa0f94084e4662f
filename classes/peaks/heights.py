"""What a laboratory saw of a mixture, with the heights of the peaks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Self

import numpy as np

from oobn.classes.contributions import ContributingFamily, Replicates
from oobn.classes.family import Family
from oobn.classes.genetics.loci import SILENT, Loci
from oobn.classes.likelihood.hypothesis import Contributors
from oobn.classes.peaks import checks
from oobn.classes.peaks.fit import PeakFit, fit
from oobn.classes.peaks.ladder import Ladder, Stutter
from oobn.classes.peaks.likelihood import PeakLikelihood
from oobn.classes.peaks.network import PeakMixture
from oobn.errors import InputError, ModelError
from oobn.flat import Findings, FlatNetwork
from oobn.inference.limits import Limits
from oobn.network import member
from oobn.nodes import Array


@dataclass(frozen=True, kw_only=True)
class PeakHeights(Replicates):
    """For each replicate, `{locus: {allele: height}}`. A locus that is left out was not tested.

    A peak below the `threshold`, which may be given by locus, counts as not seen. `drop_in` is the chance of
    a drop-in at a locus, whose height above the threshold is exponential with the `drop_in_rate`. Without
    `sizes`, the fragment lengths as `{locus: {allele: bases}}`, there is no degradation.
    """

    replicates: Sequence[Mapping[str, Mapping[Any, float]]]
    threshold: float | Mapping[str, float]
    drop_in: float
    drop_in_rate: float = 0.01
    stutter: Stutter
    sizes: Mapping[str, Mapping[Any, float]] | None = None
    seed: int = 0
    starts: int | None = None
    """How many searches to make for each optimum. By default there are as many as it takes to confirm it."""
    fit_is_checked: bool = False
    """Go on even if the model plainly fails to describe the peaks, or two replicates are the same."""

    def __post_init__(self) -> None:
        given = [self.replicates] if isinstance(self.replicates, Mapping) else self.replicates
        if not given or not all(isinstance(peaks, Mapping) for each in given for peaks in each.values()):
            raise InputError('Heights need one or more replicates, each like {"vWA": {"16": 850, "17": 90}}.')
        vars(self)["replicates"] = tuple(map(_by_text, given))
        vars(self)["sizes"] = None if self.sizes is None else _by_text(self.sizes)
        for replicate in self.replicates:
            for name, peaks in replicate.items():
                if SILENT in peaks or not all(0 <= height < inf for height in peaks.values()):
                    raise InputError(f"The peaks at {name} are {peaks}. Give each visible allele's height.")
        thresholds = self.threshold.values() if isinstance(self.threshold, Mapping) else [self.threshold]
        if not all(0 < value < inf for value in (*thresholds, self.drop_in_rate)):
            raise ModelError("The threshold and drop_in_rate must be above 0.")
        if not 0 <= self.drop_in < 1:
            raise ModelError(f"drop_in is {self.drop_in}, but must be at least 0 and below 1.")
        if self.stutter not in ("none", "back", "both"):
            raise ModelError(f'stutter is {self.stutter!r}. Choose "none", "back" or "both".')
        if self.starts is not None and self.starts < 1:
            raise ModelError(f"starts is {self.starts}, but must be 1 or more.")

    def threshold_at(self, locus: str) -> float:
        if not isinstance(self.threshold, Mapping):
            return self.threshold
        if locus not in self.threshold:
            raise InputError(f"There is no threshold for {locus}. Give one for each marker, or one for all.")
        return self.threshold[locus]

    @property
    def peaks(self) -> list[dict[str, dict[str, float]]]:
        """The replicates without what is below the threshold."""
        return [
            {
                name: {
                    allele: height for allele, height in peaks.items() if height >= self.threshold_at(name)
                }
                for name, peaks in replicate.items()
            }
            for replicate in self.replicates
        ]

    def thresholds(self, loci: Loci) -> Array:
        tested = {name for replicate in self.replicates for name in replicate}
        return np.array([self.threshold_at(name) if name in tested else 1.0 for name in loci.names])

    def ladder(self, loci: Loci) -> Ladder:
        self.check_loci(loci)
        return Ladder(loci, self.peaks, self.stutter, self.sizes)

    def family(self, family: Callable[..., Family], contributors: Contributors) -> Callable[..., Family]:
        return PeakFamily.extending(family, contributors, self)

    def likelihood(
        self, family: Family, network: FlatNetwork, findings: Findings, limits: Limits | None = None
    ) -> PeakLikelihood:
        """From what `Kinship.question` gives for a hypothesis with this trace."""
        assert isinstance(family, PeakFamily)
        thresholds = self.thresholds(family.loci)
        return PeakLikelihood(
            family.mixture, network, findings, thresholds, self.drop_in, self.drop_in_rate, limits
        )

    def fits(
        self, questions: Iterable[tuple[Family, FlatNetwork, Findings]], limits: Limits | None = None
    ) -> tuple[list[PeakFit], list[str]]:
        """The best parameters of each hypothesis, and whatever qualifies their ratios."""
        if not any(peaks for replicate in self.peaks for peaks in replicate.values()):
            raise InputError(
                "The trace has no peak at or above the threshold. Check the sample and threshold."
            )
        notes = checks.passed(list(checks.doubts_of_peaks(self.peaks)), self.fit_is_checked)
        # All are prepared first, so that one that is too large is refused before any search.
        likelihoods = [self.likelihood(*question, limits) for question in questions]
        fits = [fit(likelihood, self.seed, self.starts) for likelihood in likelihoods]
        notes += checks.passed(list(checks.doubts_of_fits(fits, self.drop_in)), self.fit_is_checked)
        return fits, [
            *notes,
            *checks.notes_on_peaks(self.replicates, self.peaks),
            *checks.notes_on_fits(fits),
        ]


def _by_text(values: Mapping[str, Mapping[Any, float]]) -> dict[str, dict[str, float]]:
    return {name: {str(a): float(value) for a, value in each.items()} for name, each in values.items()}


class PeakFamily(ContributingFamily):
    """A pedigree, and the heights in a mixture of some of its people and of `unknown` others."""

    trace: PeakHeights

    @member
    def mixture(self) -> PeakMixture:
        ladder = self.trace.ladder(self.loci)
        return PeakMixture(ladder=ladder, has_drop_in=self.trace.drop_in > 0, **self.contributions())

    @classmethod
    def example(cls) -> Self:
        peaks = {"example": {"2": 900, "1": 80}}
        return cls.example_with(PeakHeights(replicates=[peaks], threshold=50, drop_in=0.05, stutter="back"))
