"""From ranked pairs to a list of identifications, each with what a caseworker should know about it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import isclose, isnan, log10
from typing import get_args

import numpy as np

from oobn.casework.dvi.families import Fault
from oobn.casework.dvi.identify.assignments import Pair, Way
from oobn.casework.dvi.identify.joint import SMALL, TOLERANCES, Joint, Weighed
from oobn.casework.dvi.identify.weights import SeveralMissing
from oobn.casework.dvi.result import Assignment, Identification, JointGroup, Status
from oobn.casework.dvi.screen.links import SAME, Link
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.nodes import Array
from oobn.text import listing

POSSIBLE = 0.05
"""The joint posterior from which a pair is among the identifications."""
UNPROVEN = (
    "Its group is too large for a proof. The posterior assumes that no assignment which was hopeless on "
    "some of the victims is redeemed by the rest, or by theta and linkage."
)


class Identifying:
    """`pairs` are ranked, and those with a log10 ratio of `least` or more may be candidates.

    `parts` holds, for each family, the sets of references that it was screened without.
    """

    def __init__(
        self,
        numbered: NumberedIncident,
        pairs: Array,
        least: float,
        parts: Mapping[int, Sequence[tuple[str, ...]]],
        links: Sequence[Link],
        same_as: Mapping[str, str],
    ) -> None:
        incident = numbered.incident
        self.numbered, self.incident, self.parts = numbered, incident, parts
        self.names = list(incident.victims)
        self.head = head = np.array(
            [incident.victims.samples[same_as.get(name, name)] for name in self.names]
        )
        """For each sample, the one that stands for its person."""
        self.others: dict[int, list[int]] = {}
        for sample in np.flatnonzero(head != np.arange(len(head))).tolist():
            self.others.setdefault(int(head[sample]), []).append(sample)
        self.relatives = self._relatives(links)
        self.pairs = pairs = pairs[: np.count_nonzero(pairs["log10_lr"] >= max(least, -1e300))]
        self.conflicts = numbered.conflicts(pairs)
        is_small = len(set(head.tolist())) * len(incident.missing) <= SMALL
        is_head = head[pairs["victim"]] == pairs["victim"]
        self.joint = Joint(
            pairs[is_head & ~self.conflicts & ((pairs["loci"] > 0) | is_small)],
            incident.prior_odds,
            numbered.family_of,
            self.relatives,
            lambda victim, target: bool(numbered.victim_sexes[victim] * numbered.missing_sexes[target] >= 0),
            self._several,
            numbered.codebook.limits.seconds,
        )
        self.joint.omitted |= {
            ((victim, target),): numbered.parts[part]
            for victim, target, part in pairs[pairs["part"] > 0][["victim", "target", "part"]].tolist()
        }
        self.weighed = self.joint.groups(is_small)
        self.listed = {
            pair: group
            for group in self.weighed
            for pair, posterior in group.posteriors.items()
            if posterior >= POSSIBLE or isnan(posterior)
        }
        self.filled = {target for _, target in self.listed}
        self.is_placed = np.isin(head[pairs["victim"]], [victim for victim, _ in self.listed])
        self.is_filled = np.isin(pairs["target"], list(self.filled))
        odds = incident.identify_at / (1 - incident.identify_at)
        self.strong = log10(odds / incident.prior_odds)
        """The log10 ratio that makes an identification by itself."""
        self.is_strong = pairs["log10_lr"] >= self.strong
        self._anchors: dict[Way, float] = {}

    def _relatives(self, links: Sequence[Link]) -> dict[int, dict[int, str]]:
        relatives: dict[int, dict[int, str]] = {}
        for link in links:
            a, b = (int(self.head[self.incident.victims.samples[name]]) for name in (link.first, link.second))
            if a != b:
                relatives.setdefault(a, {}).setdefault(b, link.relation)
                relatives.setdefault(b, {}).setdefault(a, link.relation)
        return relatives

    def _several(self, family: int, candidates: Sequence[int], one_table: bool = False) -> SeveralMissing:
        return SeveralMissing(self.numbered, family, self.parts[family], candidates, one_table)

    def _ratio(self, pair: Pair) -> float:
        """Of a pair by itself, also if only its relatives made it a candidate."""
        if pair not in self.joint.alone:
            [weight] = self._several(self.numbered.family_of[pair[1]], [pair[0]]).exact([(pair,)])
            self.joint.alone[pair] = weight - log10(self.incident.prior_odds)
        return self.joint.alone[pair]

    @property
    def unexplained(self) -> Array:
        pairs: Array = self.pairs[self.is_strong & ~self.is_placed]
        return pairs

    @property
    def open_victims(self) -> Array:
        """Those who are in no identification and in no strong pair."""
        taken = [*(victim for victim, _ in self.listed), *self.head[self.pairs["victim"][self.is_strong]]]
        is_open = self.head == np.arange(len(self.head))
        is_open[taken] = False
        return np.flatnonzero(is_open)

    @property
    def posteriors(self) -> dict[Pair, float]:
        return {
            (sample, target): p
            for group in self.weighed
            for (victim, target), p in group.posteriors.items()
            for sample in (victim, *self.others.get(victim, ()))
            if not isnan(p)
        }

    def groups(self) -> Iterator[JointGroup]:
        for group in self.weighed:
            yield JointGroup(
                tuple(self.names[victim] for victim in sorted({victim for victim, _ in group.posteriors})),
                tuple(map(self._person, sorted({target for _, target in group.posteriors}))),
                tuple(self._assignment(ways, posterior) for ways, posterior in group.best),
                group.size,
                group.tolerance,
                group.error,
                group.is_proven,
            )

    def _assignment(self, ways: Sequence[Way], posterior: float) -> Assignment:
        pairs = sorted(pair for way in ways for pair in way)
        places = {self.names[victim]: self._person(target) for victim, target in pairs}
        by_family = {self._person(way[0][1])[0]: self.joint.ratios[way] for way in ways if way}
        return Assignment(places, sum(by_family.values()), posterior, by_family)

    def identifications(self, faults: Sequence[Fault]) -> list[Identification]:
        pairs = sorted(self.listed, key=lambda pair: pair[::-1])
        victims, targets = np.array(pairs, int).reshape(-1, 2).T
        slacks = self.joint.slack(victims, targets, np.array([self.listed[pair].tolerance for pair in pairs]))
        faulty = {fault.family for fault in faults}
        found = [self._identification(p, slack, faulty) for p, slack in zip(pairs, slacks, strict=True)]
        return sorted(found, key=lambda each: get_args(Status).index(each.status))

    def _identification(self, pair: Pair, slack: float, faulty: set[str]) -> Identification:
        group, (victim, target) = self.listed[pair], pair
        posterior, way = group.posteriors[pair], self._way(pair, group)
        notes = [*self._doubts.get(pair, ()), *self._unanchored(way)]
        if omitted := self.joint.omitted.get(way, ()):
            notes.insert(0, f"This is without {listing(omitted)}, as the references contradict the pedigree.")
        status: Status = "unresolved" if isnan(posterior) else "possible"
        if posterior - slack - group.error >= self.incident.identify_at:
            status = "contested" if notes else "identified"
        elif tied := self._ties(pair, group):
            status = "tie"
            notes.insert(0, f"Equally likely: {listing(map(self.words, tied), 5)}.")
        if count := self._mismatches.get(pair):
            notes.append(f"Needs a mutation at {count} {'locus' if count == 1 else 'loci'}.")
            if not (
                self.incident.settings.states_silent or self.names[victim] in self.incident.victim_dropouts
            ):
                notes.append(
                    "A silent or a lost allele was not allowed for, and may raise the ratio greatly."
                )
        family, person = self._person(target)
        if family in faulty:
            notes.append("See the checks of this family.")
        notes += self._company(pair, way, group)
        others = tuple(self.names[sample] for sample in self.others.get(victim, ()))
        numbers = posterior, self._ratio(pair)
        return Identification(
            self.names[victim], family, person, status, *numbers, others, tuple(notes), omitted
        )

    @cached_property
    def _mismatches(self) -> dict[Pair, int]:
        mutated = self.pairs[self.is_placed & self.is_filled & (self.pairs["mismatches"] > 0)]
        return {(v, t): count for v, t, count in mutated[["victim", "target", "mismatches"]].tolist()}

    @cached_property
    def _open_fits(self) -> dict[int, list[Pair]]:
        """For each placed victim, their strong pairs with missing persons whom nobody is found to be."""
        fits: dict[int, list[Pair]] = {}
        is_open = self.is_strong & self.is_placed & ~self.is_filled & ~self.conflicts
        for victim, target in self.pairs[is_open][["victim", "target"]].tolist():
            fits.setdefault(victim, []).append((victim, target))
        return fits

    def _ties(self, pair: Pair, group: Weighed) -> list[Pair]:
        return [
            other
            for other, p in group.posteriors.items()
            if (other[0] == pair[0]) != (other[1] == pair[1])
            and isclose(p, group.posteriors[pair], rel_tol=1e-6)
        ]

    @cached_property
    def _doubts(self) -> dict[Pair, list[str]]:
        """Rivals that the joint posterior does not answer for.

        It takes a victim without a place for a stranger, who may be a relative that nobody reported missing.
        And it trusts the sexes.
        """
        by_victim: dict[int, list[Pair]] = {}
        by_target: dict[int, list[Pair]] = {}
        for pair in self.listed:
            by_victim.setdefault(pair[0], []).append(pair)
            by_target.setdefault(pair[1], []).append(pair)
        is_open = np.where(self.conflicts, self.is_placed != self.is_filled, self.is_strong & ~self.is_placed)
        rows = self.pairs[is_open][["victim", "target", "log10_lr"]].tolist()
        doubts: dict[Pair, dict[Pair, str]] = {}
        for (sample, target, ratio), is_barred in zip(rows, self.conflicts[is_open].tolist(), strict=True):
            victim = int(self.head[sample])
            for pair in [*by_victim.get(victim, ()), *by_target.get(target, ())]:
                if is_barred and ratio > max(self._ratio(pair), 2):
                    text = f"{self.words((victim, target))} has a higher ratio, but a sex conflict."
                elif not is_barred and self.relatives.get(pair[0], {}).get(victim) != SAME:
                    text = f"{self.names[victim]} also fits strongly, and has no other place."
                else:
                    continue
                doubts.setdefault(pair, {})[victim, target] = text
        return {pair: list(texts.values())[:5] for pair, texts in doubts.items()}

    def _way(self, pair: Pair, group: Weighed) -> Way:
        """The pairs of this one's family, in the best assignment that has it."""
        return next((way for ways, _ in group.best for way in ways if pair in way), (pair,))

    def _unanchored(self, way: Way) -> Iterator[str]:
        """A parent and child among the victims fit any family that misses such a pair, whatever its DNA."""
        if len(way) > 1 and max(self.joint.alone.get(pair, 0) for pair in way) < self.strong:
            if way not in self._anchors:
                weights = self.joint.weights[self.numbered.family_of[way[0][1]]]
                assert isinstance(weights, SeveralMissing)
                self._anchors[way] = weights.of_references(way)
            if self._anchors[way] < self.strong:
                yield (
                    "This rests on the victims' kinship with one another: the references add only "
                    f"{self._anchors[way]:.1f} to log10 LR."
                )

    def _company(self, pair: Pair, way: Way, group: Weighed) -> Iterator[str]:
        inside, family_of = [victim for victim, _ in way], self.numbered.family_of
        if len(way) > 1:
            who = listing(self.names[victim] for victim in inside if victim != pair[0])
            yield f"Together with {who} in this family, log10 LR is {self.joint.ratios[way]:.1f}."
        if related := {v: how for v, how in self.relatives.get(pair[0], {}).items() if v not in inside}:
            yield f"Linked to {listing((f'{self.names[v]} ({how})' for v, how in related.items()), 5)}."
        if fits := [
            fit for fit in self._open_fits.get(pair[0], ()) if family_of[fit[1]] != family_of[pair[1]]
        ]:
            who = listing(map(self.words, fits), 5)
            yield f"Also strong: {who}, who may be a relative, or the same person reported twice."
        if not group.is_proven:
            yield UNPROVEN
        if group.best and group.tolerance > TOLERANCES[0]:
            yield f"Its group was too large until rivals below {group.tolerance:.2%} were left out."

    def _person(self, target: int) -> tuple[str, str]:
        family, person = self.incident.missing[target]
        return family.name, person

    def words(self, pair: Pair) -> str:
        family, person = self._person(pair[1])
        return f"{self.names[pair[0]]} as {person} ({family})"
