"""Likelihood ratios from the family's network: for every call at once, or for given victims together.

Arrays of references have axes for the families, their typed people and the markers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from math import inf, log, log10
from typing import Any, NamedTuple

import numpy as np

from oobn.casework.dvi.screen.codebook import NONE_RARE, Codebook, Marker, Rare
from oobn.casework.dvi.screen.shapes import Shape
from oobn.classes.genetics.loci import Locus
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genotypes import Reading
from oobn.findings import encode
from oobn.nodes import Array, Node

_FEW_FAMILIES = 8
_FEW_CELLS = 200_000
"""Genotype tables of this size in all take less time than a further pass through the engine would."""
_MOST_CASES = 1_000
"""A pass takes further versions of its markers until its families times its rows exceed this."""
_QUICK = 0.1
"""Seconds. It would take about so long to plan the other way."""
_CACHE_BYTES = 200_000
"""Sums are kept this small, so that they stay in the processor's cache."""


class _Block(NamedTuple):
    """Some families and some calls at one marker, whose pairs have the same rare alleles."""

    marker: int
    rare: Rare
    families: Array
    calls: Array


class RatioTable(NamedTuple):
    logs: Array
    """log10 of the ratio at one locus, with a row for each call and a column for each family."""
    error: float
    """A bound on the error of a sum of `logs` over all markers."""


def ratio_table(
    codebook: Codebook, shape: Shape, references: Array, is_female: bool = False, victims: Array | None = None
) -> RatioTable:
    """For every call, or at least for those of the `victims`."""
    table, starts = np.zeros((codebook.starts[-1], len(references))), codebook.starts
    errors, pedigree = np.zeros(len(codebook.markers)), shape.pedigree(is_female)
    for blocks in _passes(codebook, references, victims):
        known = np.zeros(
            (max(len(block.families) for block in blocks), len(shape.typed), len(blocks)), np.int32
        )
        for j, block in enumerate(blocks):
            known[: len(block.families), :, j] = references[block.families, :, block.marker]
        version = codebook.showing([(block.marker, block.rare) for block in blocks])
        version = replace(version, model=shape.adapted(version.model))
        ways = _Ways(version, shape, pedigree, known, [block.calls for block in blocks])
        found, error = ways.by_distribution() if ways.is_distribution_quicker() else ways.call_by_call()
        for (marker, _, families, calls), logs in zip(blocks, found, strict=True):
            rows = starts[marker] + calls
            place = rows if len(families) == len(references) else np.ix_(rows, families)
            table[place] = logs[: len(families)].T
            errors[marker] = max(errors[marker], log10((1 + error) / (1 - error)))
    return RatioTable(table, float(errors.sum()))


class _Ways:
    """Two ways to the ratios of some calls at each marker. Each also bounds the error of a probability."""

    def __init__(
        self, codebook: Codebook, shape: Shape, pedigree: Pedigree, references: Array, calls: list[Array]
    ) -> None:
        self.codebook, self.shape, self.references, self.calls = codebook, shape, references, calls
        self.family, self.network = codebook.model.network(pedigree)
        self.has_theta = bool(codebook.model.theta) or any(origin.theta for origin in codebook.model.origins)
        self.findings = self._findings(dict(zip(shape.typed, references.swapaxes(0, 1), strict=True)))
        self.victims = np.zeros((1, max(1, *map(len, calls)), len(calls)), np.int32)
        for j, numbers in enumerate(calls):
            self.victims[0, : len(numbers), j] = numbers

    def _findings(self, calls: dict[str, Array]) -> dict[Any, Any]:
        return self.family.findings(self.codebook.readings(calls))

    def _alleles_of(self, person: str) -> list[Node[Any]]:
        return [self.family.people[person].gt.first, self.family.people[person].gt.second]

    def is_distribution_quicker(self) -> bool:
        """By the engine's own estimates."""
        missing = self.shape.missing[0]
        people = [missing, self.shape.stranger(missing)] if self.has_theta else [missing]
        whole = sum(self._seconds(self.findings, self._alleles_of(person)) for person in people)
        if whole < _QUICK:
            return True
        # One case stands for all, as planning them all would take long.
        first_case = self.shape.hypotheses(self.references[0], self.victims[:, 0])
        each = sum(self._seconds(self._findings(calls)) for calls in first_case)
        return whole < each * len(self.references) * len(self.victims[0])

    def _seconds(self, findings: dict[Any, Any], nodes: Sequence[Node[Any]] = ()) -> float:
        plan = self.network.plan(findings, nodes, limits=self.codebook.limits)
        return plan.seconds if plan.is_within_limits else inf

    def by_distribution(self) -> tuple[list[Array], float]:
        """Looked up in the genotype distributions of the missing person and of a stranger."""
        missing, limits = self.shape.missing[0], self.codebook.limits
        same = self.network.joint(self._alleles_of(missing), self.findings, limits=limits)
        # Without coancestry, the family says nothing about a stranger.
        told = self.findings if self.has_theta else {}
        other = self.network.joint(self._alleles_of(self.shape.stranger(missing)), told, limits=limits)
        above, below = (p.array.reshape(-1, len(self.calls), *p.array.shape[-2:]) for p in (same, other))
        found = []
        for j, (marker, locus) in enumerate(
            zip(self.codebook.markers, self.codebook.model.loci.loci, strict=True)
        ):
            first, second = marker.positions(locus)[self.calls[j]].T
            reading = Reading.of_codes(locus, first, second, marker.dropout[self.calls[j]])
            with np.errstate(divide="ignore"):
                found.append(
                    np.log10(_chances(above[:, j], locus, reading) / _chances(below[:, j], locus, reading))
                )
        return found, max(same.error, other.error)

    def call_by_call(self) -> tuple[list[Array], float]:
        """From one likelihood for each family, call and hypothesis."""
        above, below = (
            self.network.evidence(self._findings(calls), limits=self.codebook.limits)
            for calls in self.shape.hypotheses(self.references.swapaxes(0, 1)[:, :, None], self.victims)
        )
        logs = (above.log_probability - below.log_probability) / log(10)
        logs = logs.reshape(len(self.references), -1, len(self.calls))
        found = [logs[:, : len(numbers), j] for j, numbers in enumerate(self.calls)]
        return found, float(max(np.max(above.error), np.max(below.error)))


def _passes(codebook: Codebook, references: Array, victims: Array | None) -> Iterator[list[_Block]]:
    """Blocks that go through the engine together: those of like size."""
    kinds: dict[tuple[bool, int], dict[int, list[_Block]]] = {}
    is_small = len(references) * codebook.model.loci.states.size**2 * len(codebook.markers) <= _FEW_CELLS
    for i, marker in enumerate(codebook.markers):
        wanted = (
            np.arange(len(marker.alleles)) if victims is None else np.flatnonzero(np.bincount(victims[:, i]))
        )
        for block in _blocks(i, marker, references[..., i], wanted[wanted > 0]):
            is_rare = bool(block.rare) and len(block.families) <= _FEW_FAMILIES
            size = 0 if is_small else (len(marker.tables[0][0].frequencies) - 1).bit_length()
            kinds.setdefault((is_rare, size), {}).setdefault(i, []).append(block)
    for by_marker in kinds.values():
        together: list[_Block] = []
        for layer in zip_longest(*by_marker.values()):
            together += filter(None, layer)
            # A user's mutation model may go by the name of a locus, and so gets each only once.
            families = max(len(block.families) for block in together)
            if families * len(together) > _MOST_CASES or not codebook.model.mutation.is_stock:
                yield together
                together = []
        if together:
            yield together


def _blocks(i: int, marker: Marker, references: Array, wanted: Array) -> Iterator[_Block]:
    """A pair's table has the rare alleles of that family and that victim alone, as it would in a case."""
    if not len(wanted):
        return
    if not any(marker.rare):
        yield _Block(i, NONE_RARE, np.arange(len(references)), wanted)
        return
    by_family: dict[Rare, list[int]] = {}
    for family, calls in enumerate(references.tolist()):
        by_family.setdefault(marker.rare_among(calls), []).append(family)
    by_call: dict[Rare, list[int]] = {}
    for call in wanted.tolist():
        by_call.setdefault(marker.rare[call], []).append(call)
    for theirs, families in by_family.items():
        together: dict[Rare, list[int]] = {}
        for rare, calls in by_call.items():
            together.setdefault(theirs | rare, []).extend(calls)
        for rare, calls in together.items():
            yield _Block(i, rare, np.array(families), np.array(calls))


def _chances(joint: Array, locus: Locus, reading: Reading) -> Array:
    """The probability of each of a batch of findings, from each family's distribution of the two alleles."""
    first, _ = encode(reading.first, locus.states)
    second, weights = encode(reading.second, locus.states)
    chances: Array = joint[:, first, second * (second >= 0)]
    if len(soft := np.flatnonzero(second < 0)):
        rows = joint[:, first[soft], : locus.states.size]
        chances[:, soft] = rows.sum(-1) if weights is None else np.einsum("fck,ck->fc", rows, weights[soft])
    return chances


def summed(table: Array, rows: Array) -> Iterator[tuple[int, Array]]:
    """For each victim, the sum of their `rows` of the table. Yields blocks of victims with their start."""
    table, size = np.ascontiguousarray(table), max(1, _CACHE_BYTES // table[0].nbytes)
    scratch = np.empty((size, table.shape[1]), table.dtype)
    for start in range(0, len(rows), size):
        first, *others = np.ascontiguousarray(rows[start : start + size].T, np.intp)
        total, term = table.take(first, 0), scratch[: len(first)]
        for at_marker in others:
            total += table.take(at_marker, 0, term, "clip")
        yield start, total


def locus_ratios(
    codebook: Codebook, shape: Shape, references: Array, victims: Array, is_female: bool = False
) -> Array:
    """log10 of the ratio at each marker, for each of some cases, that its victims are the missing people.

    `references` and `victims` have axes for the cases, the people and the markers. No calls stand for nobody.
    """
    above = locus_likelihoods(codebook, shape, references, victims, is_female)
    below = locus_likelihoods(codebook, shape, references, victims, is_female, as_strangers=True)
    ratios: Array = above - below
    return ratios


def locus_likelihoods(
    codebook: Codebook,
    shape: Shape,
    references: Array,
    victims: Array,
    is_female: bool,
    as_strangers: bool = False,
) -> Array:
    """log10 of one side of `locus_ratios`."""
    logs, pedigree = np.empty((len(victims), len(codebook.markers))), shape.pedigree(is_female)
    for version, cases in by_rare_alleles(codebook, np.hstack([references, victims])):
        in_place, apart = shape.hypotheses(references[cases].swapaxes(0, 1), victims[cases].swapaxes(0, 1))
        version = replace(version, model=shape.adapted(version.model))
        logs[cases] = version.log_likelihood(pedigree, apart if as_strangers else in_place) / log(10)
    return logs


def by_rare_alleles(codebook: Codebook, calls: Array) -> Iterator[tuple[Codebook, list[int]]]:
    """The cases in groups that show the same rare alleles, each group with its own frequencies."""
    with_rare = [i for i, marker in enumerate(codebook.markers) if any(marker.rare)]
    is_unusual = codebook.shows_rare(calls).any((1, 2))
    groups: dict[tuple[Rare, ...], list[int]] = {}
    if not is_unusual.all():
        groups[(NONE_RARE,) * len(with_rare)] = np.flatnonzero(~is_unusual).tolist()
    for case in np.flatnonzero(is_unusual).tolist():
        by_marker = calls[case][:, with_rare].T.tolist()
        shown = (codebook.markers[i].rare_among(seen) for i, seen in zip(with_rare, by_marker, strict=True))
        groups.setdefault(tuple(shown), []).append(case)
    nowhere = dict.fromkeys(range(len(codebook.markers)), NONE_RARE)
    for rare, cases in groups.items():
        yield codebook.showing([*(nowhere | dict(zip(with_rare, rare, strict=True))).items()]), cases
