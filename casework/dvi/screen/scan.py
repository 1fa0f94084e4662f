"""Families against victims, in chunks: first the check of each family, and then the ratios of the pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, count, islice
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np

from oobn.casework.dvi.families import Fault, ReferenceFamily
from oobn.casework.dvi.screen.checks import MOST_PARTS, misfits, omissions
from oobn.casework.dvi.screen.chunks import PAIR, Chunk
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.casework.dvi.screen.shapes import Shape
from oobn.casework.workers import Runner
from oobn.errors import TooLarge
from oobn.nodes import Array
from oobn.text import listing

MOST_PAIRS = 30_000_000
"""Listed pairs are ranked in memory."""
CHUNK_FAMILIES = 256
CHUNK_CELLS = 4_000_000

T = TypeVar("T")
Omitted = tuple[str, ...]
"""The reference samples that a part of a family leaves out. None, for the family as it is stated."""


class Found(NamedTuple):
    pairs: Array
    near_misses: Array
    highest: Array
    """For each target, a bound on the log10 ratio of any victim whose sex fits."""
    suspects: Array


class Scan:
    """A family that the engine refuses is left out, with the reason among the `faults`."""

    def __init__(self, numbered: NumberedIncident, runner: Runner) -> None:
        self.numbered, self.runner, self.families = numbered, runner, numbered.incident.families
        # Workers get numbers, and no names.
        model = numbered.codebook.model
        nameless = replace(model, origins=[replace(origin, people=()) for origin in model.origins])
        self.codebook = replace(numbered.codebook, model=nameless)
        self.faults: dict[int, Fault] = {}

    def sound_parts(self) -> dict[int, list[Omitted]]:
        """For each family, the parts to screen: the whole if it is possible, and if that contradicts its
        pedigree, each largest part that does not."""
        parts: dict[int, list[Omitted]] = {family: [()] for family in range(len(self.families))}
        contradictions = self._contradictions(list(enumerate(self.families)))
        sound: dict[int, list[Omitted]] = {family: [] for family in contradictions}
        for size in count(1):
            tried = [
                (family, omitted)
                for family, enough in sound.items()
                for omitted in islice(omissions(self._samples(family), size, enough), MOST_PARTS)
            ]
            if not tried:
                break
            failed = self._contradictions(
                [(family, self._part(family, omitted)) for family, omitted in tried]
            )
            for i, (family, omitted) in enumerate(tried):
                if i not in failed:
                    sound[family].append(omitted)
        swaps = self._mending_swaps(contradictions)
        for family, (text, is_possible) in contradictions.items():
            parts[family] = [(), *sound[family]] if is_possible else sound[family]
            if family in swaps:
                text += f" All would fit if the tubes of {' or of '.join(swaps[family])} were swapped."
            ways = "; ".join(f"without {listing(omitted)}" for omitted in sound[family])
            text += f" It was screened {'as stated, and ' if is_possible else ''}in parts: {ways}."
            self.faults.setdefault(family, Fault(self.families[family].name, text))
        return self.screened(parts)

    def _mending_swaps(self, families: Iterable[int]) -> dict[int, list[str]]:
        tried, names = [], []
        for number in families:
            family = self.families[number]
            for (a, of_a), (b, of_b) in islice(combinations(family.samples.items(), 2), MOST_PARTS):
                tried.append((number, replace(family, samples={**family.samples, a: of_b, b: of_a})))
                names.append(f"{of_a} and {of_b}")
        failed, swaps = self._contradictions(tried), dict[int, list[str]]()
        for i, (number, _) in enumerate(tried):
            if i not in failed:
                swaps.setdefault(number, []).append(names[i])
        return swaps

    def screened(self, parts: dict[int, list[Omitted]]) -> dict[int, list[Omitted]]:
        return {f: sound for f, sound in parts.items() if f not in self.faults or self.faults[f].screened}

    def _samples(self, family: int) -> list[str]:
        return list(self.families[family].samples.values())

    def _part(self, family: int, omitted: Omitted) -> ReferenceFamily:
        return self.families[family].without(omitted) if omitted else self.families[family]

    def _contradictions(self, versions: list[tuple[int, ReferenceFamily]]) -> dict[int, tuple[str, bool]]:
        """The versions of families that contradict their pedigree, by position: how, and if possible."""
        shapes = [
            self.numbered.shape_of(version, [version.unsexed or version.missing[0]])
            for _, version in versions
        ]
        chunks = self._chunks(shapes)
        jobs = (partial(misfits, self.codebook, shape, calls) for shape, _, calls in chunks)
        found = {}
        for members, fits in self._each(jobs, chunks, [family for family, _ in versions], "Checks"):
            for position, fit in fits.items():
                i = members[position]
                found[i] = fit.contradiction(self.codebook.names, shapes[i][1]), not fit.impossible.any()
        return found

    def pairs(
        self,
        entries: Sequence[tuple[int, Omitted]],
        victims: Array,
        least: float,
        described: float,
        strong: float,
    ) -> Found:
        """Of some targets, each without some references, and of some victims."""
        numbered, missing = self.numbered, self.numbered.incident.missing
        targets = np.array([target for target, _ in entries], int)
        families = [numbered.family_of[target] for target, _ in entries]
        part_of = np.zeros(len(entries), int)
        for i, (_, omitted) in enumerate(entries):
            if omitted:
                part_of[i] = len(numbered.parts)
                numbered.parts.append(omitted)
        chunks = self._chunks(
            [
                numbered.shape_of(self._part(family, omitted), [missing[target][1]])
                for family, (target, omitted) in zip(families, entries, strict=True)
            ]
        )
        unknown = numbered.victims[victims], numbered.victim_sexes[victims]
        jobs = (
            Chunk(
                self.codebook,
                shape,
                calls,
                numbered.missing_sexes[targets[members]],
                *unknown,
                least,
                described,
                strong,
                numbered.may_hide_silent and strong < inf,
            )
            for shape, members, calls in chunks
        )
        pairs, near, suspects = ([np.empty(0, PAIR)] for _ in range(3))
        highest = np.full(len(missing), -inf)
        for members, outcome in self._each(jobs, chunks, families, "Families"):
            if outcome.simplified:
                numbered.simplified |= {families[member]: outcome.simplified for member in members}
            np.maximum.at(highest, targets[members], outcome.highest)
            for found, kept in (
                (outcome.pairs, pairs),
                (outcome.near_misses, near),
                (outcome.suspects, suspects),
            ):
                entry = np.array(members)[found["target"]]
                found["victim"], found["target"] = victims[found["victim"]], targets[entry]
                found["part"] = part_of[entry]
                kept.append(found)
            if sum(map(len, pairs)) > MOST_PAIRS:
                raise too_many_pairs()
        return Found(self._of_screened(pairs), self._of_screened(near), highest, self._of_screened(suspects))

    def _of_screened(self, lists: list[Array]) -> Array:
        """A family that fails for one of its missing people is left out for all of them."""
        pairs = np.concatenate(lists)
        if left_out := [family for family, fault in self.faults.items() if not fault.screened]:
            pairs = pairs[~np.isin(self.numbered.family_of, left_out)[pairs["target"]]]
        return pairs

    def _chunks(self, shapes: Sequence[tuple[Shape, list[str]]]) -> list[tuple[Shape, list[int], Array]]:
        """Each has a shape, the positions of its members, and the calls of their references."""
        by_shape: dict[Shape, list[int]] = {}
        for i, (shape, _) in enumerate(shapes):
            by_shape.setdefault(shape, []).append(i)
        cells = sum(len(marker.alleles) + len(marker.locus.alleles) ** 2 for marker in self.codebook.markers)
        size = max(1, min(CHUNK_FAMILIES, CHUNK_CELLS // cells))
        chunks = []
        # Large families come first, so that no core is left with one at the end.
        for shape in sorted(by_shape, key=lambda shape: -len(shape.parents)):
            for start in range(0, len(by_shape[shape]), size):
                members = by_shape[shape][start : start + size]
                chunks.append((shape, members, self.numbered.references_of([shapes[i][1] for i in members])))
        return chunks

    def _each(
        self,
        jobs: Iterator[Callable[[], T]],
        chunks: list[tuple[Shape, list[int], Array]],
        families: list[int],
        title: str,
    ) -> Iterator[tuple[list[int], T]]:
        for i, outcome in self.runner.each((partial(_or_refusal, job) for job in jobs), len(chunks), title):
            members = chunks[i][1]
            if isinstance(outcome, TooLarge):
                for family in {families[member] for member in members}:
                    self.faults[family] = Fault(self.families[family].name, str(outcome), screened=False)
            else:
                yield members, outcome


def _or_refusal(job: Callable[[], T]) -> T | TooLarge:
    try:
        return job()
    except TooLarge as refusal:
        return refusal


def too_many_pairs() -> TooLarge:
    return TooLarge(
        f"Over {MOST_PAIRS:,} pairs would be listed or be candidates, which is the limit. "
        "Raise --min-lr, lower the prior, or split the incident."
    )
