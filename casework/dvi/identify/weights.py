"""The weights of the ways to fill one family: its likelihood ratio with those victims in place, times their
prior odds. All weights are in log10.

All ways go through the one network of the whole family, in which an open place has no findings.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf, log, log10

import numpy as np

from oobn.casework.dvi.identify.assignments import Pair, Way
from oobn.casework.dvi.screen.codebook import Codebook
from oobn.casework.dvi.screen.linking import ROUNDING, Linking, arrangements
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.casework.dvi.screen.ratios import locus_likelihoods, locus_ratios
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.likelihood.linkage import Arrangement
from oobn.errors import TooLarge
from oobn.nodes import Array

_LINKED_SHARE = 0.1
"""Of the limit of time: what the linked ways of one family may take together, on each chromosome."""
_SAMPLE = 100
"""So many ways are planned for the cost of one, so that the overhead of a batch counts little."""


class OneMissing:
    """A family that misses one person. Screening has found the ratios of its pairs."""

    def __init__(self, ratios: Mapping[Pair, float], odds: float) -> None:
        self._ratios, self._odds = ratios, odds
        self.omitted: dict[Way, tuple[str, ...]] = {}

    def exact(self, ways: Sequence[Way]) -> list[float]:
        return [sum(self._ratios[pair] + log10(self._odds) for pair in way) for way in ways]

    rough = at_most = exact

    def gain(self, victim: int) -> float:
        return inf

    def seconds(self) -> float:
        return 0.0


class SeveralMissing:
    """Each way gets the part of the family that fits it best. `parts` name the references that they omit.

    A way has the rare alleles that it shows, as a case would. With `one_table`, all ways have those of all
    the `candidates`, so that the likelihood of one way can bound that of another.
    """

    def __init__(
        self,
        numbered: NumberedIncident,
        family: int,
        parts: Sequence[tuple[str, ...]],
        candidates: Sequence[int],
        one_table: bool = False,
    ) -> None:
        self._odds, self._omissions = numbered.incident.prior_odds, parts
        self._parts = [Part(numbered, family, omitted, list(candidates), one_table) for omitted in parts]
        self.omitted: dict[Way, tuple[str, ...]] = {}
        """For each way that has an exact weight, the references that it leaves out."""

    def exact(self, ways: Sequence[Way]) -> list[float]:
        """Under the incident's whole model."""
        ratios = np.array([part.linked(ways) for part in self._parts])
        self.omitted |= {way: self._omissions[i] for way, i in zip(ways, ratios.argmax(0), strict=True)}
        return self._weights(ways, ratios)

    def rough(self, ways: Sequence[Way]) -> list[float]:
        """Without linkage and theta."""
        return self._weights(ways, [part.rough(ways) for part in self._parts])

    def at_most(self, ways: Sequence[Way]) -> list[float]:
        """A bound on the exact weight, which `gain` carries over to any longer way."""
        return self._weights(ways, [part.at_most(ways) for part in self._parts])

    def gain(self, victim: int) -> float:
        """The most by which placing this victim too can raise a bound."""
        return max(part.gain(victim) for part in self._parts) + log10(self._odds)

    def seconds(self) -> float:
        """What the engine expects the bound of one way to take."""
        return sum(part.seconds() for part in self._parts)

    def of_references(self, way: Way) -> float:
        """What the references add to the rough log10 ratio of a way, beyond its victims' kinship."""
        with_them = max(float(part.rough([way])[0]) for part in self._parts)
        return with_them - self._parts[0].without_references(way)

    def _weights(self, ways: Sequence[Way], ratios: Sequence[Array] | Array) -> list[float]:
        weights: list[float] = (np.max(ratios, 0) + np.array([*map(len, ways)]) * log10(self._odds)).tolist()
        return weights


class Part:
    """The log10 ratios of ways to fill a family, without some of its references."""

    def __init__(
        self,
        numbered: NumberedIncident,
        number: int,
        omitted: tuple[str, ...],
        candidates: list[int],
        one_table: bool,
    ) -> None:
        family = numbered.incident.families[number].without(omitted)
        self.numbered, self.number, self.first_target = numbered, number, numbered.family_of.index(number)
        self.shape, samples = numbered.shape_of(family, family.missing)
        self.references, self.candidates = numbered.references_of([samples]), candidates
        everyone = np.vstack([*self.references, numbered.victims[candidates]])
        # If no candidate has a rare allele, all ways have one table in any case.
        self.has_one_table = one_table or not numbered.codebook.shows_rare(numbered.victims[candidates]).any()
        self.codebook = numbered.codebook.settled(everyone) if self.has_one_table else numbered.codebook
        self.arrangement: Arrangement | None = None
        """The markers and links of all ways. The first ways that are linked settle it."""
        self._known: dict[bool, dict[Way, Array]] = {False: {}, True: {}}
        """The ratios by marker, without theta and with it."""
        self._linkage: dict[tuple[int, ...], float] = {}

    def rough(self, ways: Sequence[Way]) -> Array:
        is_used = self.arrangement.is_used if self.arrangement else slice(None)
        ratios: Array = self._by_marker(ways, with_theta=False)[:, is_used].sum(1)
        return ratios

    def linked(self, ways: Sequence[Way]) -> Array:
        if self.arrangement:
            return self._along(self.arrangement, ways)
        *finer, arrangement = arrangements(self.codebook)
        self._by_marker(ways)  # a refusal here is none of linkage
        for each in finer:
            with suppress(TooLarge):
                return self._along(each, ways)
        return self._along(arrangement, ways)

    def _along(self, arrangement: Arrangement, ways: Sequence[Way]) -> Array:
        limits, alone = self.codebook.limits, self._by_marker(ways)
        share = 1 if self.arrangement else _LINKED_SHARE
        codebook = replace(self.codebook, limits=limits.but(seconds=limits.seconds * share / len(ways)))
        linking = Linking(codebook, self.shape, arrangement)
        ratios = np.empty(len(ways))
        for rows, is_female, victims in self._cases(ways):
            references = self.references.repeat(len(rows), 0)
            ratios[rows] = linking.ratios(references, victims, alone[rows], is_female=is_female)
        self.arrangement = arrangement
        if arrangement.notes:
            self.numbered.simplified[self.number] = arrangement.notes
        return ratios

    def at_most(self, ways: Sequence[Way]) -> Array:
        assert self.arrangement
        unlinked = self._by_marker(ways)[:, self.arrangement.is_used].sum(1)
        bounds: Array = unlinked + [self._linkage_at_most(way) for way in ways] + ROUNDING
        return bounds

    def _linkage_at_most(self, way: Way) -> float:
        assert self.arrangement
        if (places := tuple(target - self.first_target for _, target in way)) not in self._linkage:
            filled = self.shape._replace(missing=tuple(self.shape.missing[i] for i in places))
            is_linked = self.arrangement.chains and places
            self._linkage[places] = Linking(self.codebook, filled, self.arrangement).gain if is_linked else 0
        return self._linkage[places]

    def gain(self, victim: int) -> float:
        """In a family, a victim's calls have at most the chance 1. This is 1 over their least as a stranger.

        Under theta, each allele is new with at least the chance of the last draw that the network can hold.
        """
        assert self.arrangement
        if self.shape.origins:
            return inf
        calls, theta = self.numbered.victims[victim], self.codebook.model.theta
        draws = sum(pair.count(None) for _, pair in self.shape.parents) + 2 * len(self.shape.missing)
        is_new = (1 - theta) / (1 - theta + draws * theta)
        least = self._strangers[victim] + 2 * log10(is_new)
        return -float(least[(calls > 0) & self.arrangement.is_used].sum())

    def seconds(self) -> float:
        if self.shape.unsexed:  # the pedigree then depends on the victims, and no bound carries over
            return inf
        if self.codebook.has_theta:  # each further pattern of places would take long to plan
            [(_, _, victims)] = self._cases([max(self._known[True], key=len)] * _SAMPLE)
        else:
            [(_, _, victims)] = self._cases(list(self._known[False])[-_SAMPLE:])
            victims = self._with_extremes(victims)
        in_place, _ = self.shape.hypotheses(self.references.swapaxes(0, 1), victims.swapaxes(0, 1))
        codebook = replace(self.codebook, model=self.shape.adapted(self.codebook.model))
        return codebook.seconds(self.shape.pedigree(), in_place) / len(victims)

    def without_references(self, way: Way) -> float:
        """As `rough`, if nobody else in the family were typed."""
        return float(self._ratios(self.codebook.without_theta(), [way], 0 * self.references).sum())

    def _by_marker(self, ways: Sequence[Way], with_theta: bool = True) -> Array:
        known = self._known[with_theta and self.codebook.has_theta]
        known[()] = np.zeros(len(self.codebook.markers))
        if new := [way for way in dict.fromkeys(ways) if way not in known]:
            codebook = self.codebook if with_theta else self.codebook.without_theta()
            known.update(zip(new, self._ratios(codebook, new, self.references), strict=True))
        return np.array([known[way] for way in ways]).reshape(len(ways), len(self.codebook.markers))

    def _ratios(self, codebook: Codebook, ways: Sequence[Way], references: Array) -> Array:
        """By marker. Where strangers are independent of all else, their likelihood needs no family."""
        is_plain = self.has_one_table and not (codebook.has_theta or self.shape.origins or self.shape.unsexed)
        ratios = np.empty((len(ways), len(codebook.markers)))
        for rows, is_female, victims in self._cases(ways):
            if is_plain:
                logs = locus_likelihoods(
                    codebook, self.shape, references, self._with_extremes(victims), False
                )
                strangers = [sum(self._strangers[victim] for victim, _ in way) for way in ways]
                ratios[rows] = logs[:-2] - logs[-1] - strangers
            else:
                ratios[rows] = locus_ratios(codebook, self.shape, references, victims, is_female)
        return ratios

    def _with_extremes(self, victims: Array) -> Array:
        """These cases, then one that fills every place, and one that fills none.

        All such batches have one pattern of findings, and so share one plan.
        """
        full = np.broadcast_to(self.numbered.victims[self.candidates].max(0), victims[:1].shape)
        return np.concatenate([victims, full, np.zeros_like(full)])

    @cached_property
    def _strangers(self) -> dict[int, Array]:
        """log10 of the chance of each candidate's calls without theta, by marker."""
        model = replace(self.codebook.model, theta=0, origins=())
        calls = {"stranger": self.numbered.victims[self.candidates]}
        logs = replace(self.codebook, model=model).log_likelihood(Pedigree(), calls) / log(10)
        return dict(zip(self.candidates, logs, strict=True))

    def _cases(self, ways: Sequence[Way]) -> Iterator[tuple[Array, bool, Array]]:
        """For each sex of the unsexed person: the positions of its ways, that sex, and their calls."""
        places = np.full((len(ways), len(self.shape.missing)), -1)
        for row, way in enumerate(ways):
            for victim, target in way:
                places[row, target - self.first_target] = victim
        is_mother = np.zeros(len(ways), bool)
        if self.shape.unsexed:
            victims = places[:, self.shape.missing.index(self.shape.unsexed)]
            is_mother = (victims >= 0) & (self.numbered.victim_sexes[victims] < 0)
        for is_female in False, True:
            if len(rows := np.flatnonzero(is_mother == is_female)):
                calls = self.numbered.victims[places[rows]] * (places[rows, :, None] >= 0)
                yield rows, is_female, calls


Weights = OneMissing | SeveralMissing
