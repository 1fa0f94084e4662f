"""Likelihood ratios from the family's network: for every call at once, or for given victims together.

Arrays of references have axes for the families, their typed people and the markers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from math import log, log10
from typing import Any, NamedTuple

import numpy as np

from oobn.casework.dvi.screen.codebook import NONE_RARE, Codebook, Marker, Rare
from oobn.casework.dvi.screen.shapes import Shape
from oobn.classes.genetics.pedigree import Pedigree
from oobn.findings import encode
from oobn.inference.costs import CELL_COST, CHUNK_CELLS, NETWORK_COST
from oobn.inference.limits import Limits
from oobn.inference.planner import EXPANSION_COST, Plan, cheapest
from oobn.nodes import Array

_PLANNING_COST = 20 * EXPANSION_COST
"""About what it takes to plan the calls one by one."""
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
        found, error = _Pass(version, shape, pedigree, known, [block.calls for block in blocks]).ratios()
        for j, (marker, _, families, calls) in enumerate(blocks):
            rows = starts[marker] + calls
            place = rows if len(families) == len(references) else np.ix_(rows, families)
            table[place] = found[: len(families), : len(calls), j].T
            errors[marker] = max(errors[marker], log10((1 + error) / (1 - error)))
    return RatioTable(table, float(errors.sum()))


class _Offer(NamedTuple):
    """As the planner's. It gives log10 ratios by family, call and marker, and the error of a probability."""

    cost: float
    total: float
    cells: float
    run: Callable[[], tuple[Array, float]]


class _Pass:
    """Some calls at each marker against some families, through one network. The planner chooses how."""

    def __init__(
        self, codebook: Codebook, shape: Shape, pedigree: Pedigree, references: Array, calls: list[Array]
    ) -> None:
        self.codebook, self.shape, self.references = codebook, shape, references.swapaxes(0, 1)
        self.family, self.network = codebook.model.network(pedigree)
        self.victims = np.zeros((max(map(len, calls)), len(calls)), np.int32)
        for j, numbers in enumerate(calls):
            self.victims[: len(numbers), j] = numbers

    def ratios(self) -> tuple[Array, float]:
        methods: dict[str, Callable[[_Pass, None, Limits, float], _Offer | None]] = {
            "by distribution": _Pass._by_distribution,
            "call by call": _Pass._call_by_call,
        }
        offers, chosen = cheapest(methods, self, None, self.codebook.limits)
        return offers[chosen or next(reversed(offers))].run()  # past the limits, the engine refuses

    def _findings(self, calls: dict[str, Array]) -> dict[Any, Any]:
        return self.family.findings(self.codebook.readings(calls))

    def _by_distribution(self, _: None, limits: Limits, to_beat: float) -> _Offer:
        """Each call is looked up in the genotype distributions of the missing person and of a stranger."""
        missing, people = self.shape.missing[0], self.family.people
        findings = self._findings(dict(zip(self.shape.typed, self.references, strict=True)))
        questions = [
            ([people[person].gt.first, people[person].gt.second], told)
            for person, told in [
                (missing, findings),
                # Without coancestry, the family says nothing about a stranger.
                (self.shape.stranger(missing), findings if self.codebook.has_theta else {}),
            ]
        ]

        def run() -> tuple[Array, float]:
            same, other = (self.network.joint(nodes, told, limits=limits) for nodes, told in questions)
            with np.errstate(divide="ignore", invalid="ignore"):
                ratios = np.log10(self._chances(same.array) / self._chances(other.array))
            return ratios, max(same.error, other.error)

        plans = [self.network.plan(told, nodes, limits=limits) for nodes, told in questions if told]
        return _offer(plans, 1, run)

    def _chances(self, joint: Array) -> Array:
        """Of each call, from each family's distribution of the two alleles at each marker."""
        first, second, weights = self._encoded
        joint = joint.reshape(-1, first.shape[1], *joint.shape[-2:])
        markers = np.broadcast_to(np.arange(first.shape[1]), first.shape)
        chances: Array = joint[:, markers, first, second.clip(0)]
        if (is_soft := (first >= 0) & (second < 0)).any():
            rows = joint[:, markers[is_soft], first[is_soft]]
            chances[:, is_soft] = rows.sum(-1) if weights is None else np.vecdot(rows, weights[is_soft])
        return chances

    @cached_property
    def _encoded(self) -> tuple[Array, Array, Array | None]:
        """The findings of the calls: the first allele, the second if it is certain, and else its weights."""
        [reading] = self.codebook.readings({"victim": self.victims}).values()
        states = self.codebook.model.loci.states
        return encode(reading.first, states)[0], *encode(reading.second, states)

    def _call_by_call(self, _: None, limits: Limits, to_beat: float) -> _Offer | None:
        """One likelihood for each family, call and hypothesis."""
        if to_beat < _PLANNING_COST:
            return None

        def run() -> tuple[Array, float]:
            above, below = (
                self.network.evidence(self._findings(calls), limits=limits)
                for calls in self.shape.hypotheses(self.references[:, :, None], self.victims[None])
            )
            logs = (above.log_probability - below.log_probability) / log(10)
            error = float(max(np.max(above.error), np.max(below.error)))
            return logs.reshape(-1, *self.victims.shape), error

        # One case stands for all, as planning them all would take long.
        first_case = self.shape.hypotheses(self.references[:, 0], self.victims[:1])
        plans = [self.network.plan(self._findings(calls), limits=limits) for calls in first_case]
        return _offer(plans, self.references.shape[1] * len(self.victims), run)


def _offer(plans: list[Plan], copies: int, run: Callable[[], tuple[Array, float]]) -> _Offer:
    costs, totals, cells, *_ = zip(*(plan.offer for plan in plans), strict=True)
    return _Offer(max(costs), sum(totals) * copies, max(cells), run)


def _passes(codebook: Codebook, references: Array, victims: Array | None) -> Iterator[list[_Block]]:
    """Blocks that go through the engine together, where all are padded to the largest.

    A pass ends where its padding would cost more than a further network.
    """
    blocks: list[_Block] = []
    for i, marker in enumerate(codebook.markers):
        wanted = (
            np.arange(len(marker.alleles)) if victims is None else np.flatnonzero(np.bincount(victims[:, i]))
        )
        blocks += _blocks(i, marker, references[..., i], wanted[wanted > 0])
    sizes = [len(marker.tables[0][0].frequencies) ** 2 for marker in codebook.markers]
    together: list[_Block] = []
    families = size = needed = 0
    for block in sorted(blocks, key=lambda block: (-len(block.families).bit_length(), -sizes[block.marker])):
        families, size = max(families, len(block.families)), max(size, sizes[block.marker])
        cells, own = families * size * (len(together) + 1), len(block.families) * sizes[block.marker]
        # A user's mutation model may go by the name of a locus, and so gets each only once.
        is_repeat = not codebook.model.mutation.is_stock and block.marker in {b.marker for b in together}
        is_wasteful = (cells - needed - own) * CELL_COST > NETWORK_COST or cells > 4 * CHUNK_CELLS
        if together and (is_repeat or is_wasteful):
            yield together
            together, families, size, needed = [], len(block.families), sizes[block.marker], 0
        together.append(block)
        needed += own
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
    All cases may share one row of references.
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
    references = np.broadcast_to(references, (len(victims), *references.shape[1:]))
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
