"""Profiles as small numbers, and the model that any few of them would have as a case of their own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from oobn.casework.building.calls import Calls
from oobn.casework.building.frequencies import Floor, fitted_frequencies, floor_of
from oobn.casework.casefile.settings import PerLocus, Settings, at_locus
from oobn.casework.lab.data import MarkerFrequencies
from oobn.casework.lab.names import marker_key
from oobn.classes.genetics.loci import Locus, Panel
from oobn.classes.genetics.mutation import ByLocus, Mutation, MutationModel
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genotypes import WILDCARD, Reading
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.kinship import Kinship, limits_for_ratios
from oobn.inference.limits import Limits
from oobn.nodes import Array

Rare = frozenset[str]
"""Alleles that a table lacks or has below the minimum. They are added or raised where a pair shows them."""
NONE_RARE: Rare = frozenset()


@dataclass(frozen=True, eq=False)
class Marker:
    """The distinct calls at one locus. Call 0 is no call."""

    locus: Locus
    """With every allele of the incident."""
    tables: tuple[tuple[MarkerFrequencies, Floor], ...]
    """The main table, and then each subpopulation's own."""
    alleles: Array
    """Two positions in `locus` for each call. -1 is a wildcard."""
    dropout: Array
    """For each call."""
    settled: Rare | None = None
    """If given, every case has just these rare alleles, whichever it shows."""

    @cached_property
    def rare(self) -> list[Rare]:
        """For each call, those that would change the table."""
        names = self.locus.alleles if self.settled is None else ()
        if not (rare := {allele for table, floor in self.tables for allele in floor.rare(table, names)}):
            return [NONE_RARE] * len(self.alleles)
        return [frozenset(rare & {names[i] for i in call if i >= 0}) for call in self.alleles.tolist()]

    def rare_among(self, calls: Iterable[int]) -> Rare:
        return NONE_RARE.union(*(self.rare[call] for call in calls))

    def loci(self, shown: Rare, name: str) -> list[Locus]:
        """The locus by each table, as it is in a case that shows only these rare alleles."""
        shown = shown if self.settled is None else self.settled
        main, *others = (fitted_frequencies(table, shown, floor) for table, floor in self.tables)
        main = {allele: 0.0 for frequencies in others for allele in frequencies} | main
        return [
            Locus(name, {a: p[a] for a in self.locus.alleles if a in p}, self.locus.silent)
            for p in (main, *others)
        ]

    def positions(self, locus: Locus) -> Array:
        """`alleles` in terms of another version of the locus. Those that it lacks become wildcards."""
        if locus.alleles == self.locus.alleles:
            return self.alleles
        place = {allele: i for i, allele in enumerate(locus.alleles)}
        moved: Array = np.array([*(place.get(a, -1) for a in self.locus.alleles), -1])[self.alleles]
        return np.where(moved[:, :1] < 0, moved[:, ::-1], moved)

    def text(self, call: int) -> str:
        names = [*self.locus.alleles, WILDCARD]
        positions = sorted(self.alleles[call].tolist(), key=lambda position: position % len(names))
        return ", ".join(names[position] for position in positions) if call else "–"


@dataclass(frozen=True, eq=False)
class Codebook:
    """Some markers and their model. Arrays of calls have a last axis for these markers."""

    model: Kinship
    markers: tuple[Marker, ...]
    limits: Limits

    @cached_property
    def starts(self) -> Array:
        """Where each marker's calls begin when all are numbered in one run, and then their count."""
        return np.cumsum([0, *(len(marker.alleles) for marker in self.markers)], dtype=np.int32)

    @property
    def names(self) -> list[str]:
        return [marker.locus.name for marker in self.markers]

    @property
    def has_theta(self) -> bool:
        return bool(self.model.theta) or any(origin.theta for origin in self.model.origins)

    def showing(self, shown: Sequence[tuple[int, Rare]]) -> Codebook:
        """The markers at these positions, as they are in a case that shows only the rare alleles given.

        A marker may come several times. Its further versions get names of their own, and lie on no map.
        """
        markers = tuple(self.markers[i] for i, _ in shown)
        if markers == self.markers and not any(any(marker.rare) for marker in markers):
            return self
        return replace(self, markers=markers)._at_loci([rare for _, rare in shown])

    def _at_loci(self, shown: Sequence[Rare]) -> Codebook:
        """With a model whose loci are made anew from the markers, each with these rare alleles."""
        originals: dict[str, str] = {}
        versions = []
        for row, (marker, rare) in enumerate(zip(self.markers, shown, strict=True)):
            name = f"{marker.locus.name} ({row})" if marker.locus.name in originals else marker.locus.name
            originals[name] = marker.locus.name
            versions.append(marker.loci(rare, name))
        main, *others = map(Panel, zip(*versions, strict=True))
        origins = [replace(o, table=others.pop(0)) if o.table else o for o in self.model.origins]
        mutation = Mutation(
            *(_under(originals, m) for m in (self.model.mutation.male, self.model.mutation.female))
        )
        return replace(self, model=replace(self.model, loci=main, origins=origins, mutation=mutation))

    def at(self, rows: Array) -> Codebook:
        """Some of the markers, with every allele."""
        return self.showing([(i, frozenset(self.markers[i].locus.alleles)) for i in rows.tolist()])

    def shows_rare(self, calls: Array) -> Array:
        """For each call."""
        found: Array = self._is_rare[calls + self.starts[:-1]]
        return found

    @cached_property
    def _is_rare(self) -> Array:
        return np.concatenate([list(map(bool, marker.rare)) for marker in self.markers])

    @cached_property
    def is_bare_homozygote(self) -> Array:
        """For all calls in one run: whether it shows one allele twice, and allows for no lost one."""
        first, second = np.vstack([marker.alleles for marker in self.markers]).T
        dropout = np.concatenate([marker.dropout for marker in self.markers])
        found: Array = (first >= 0) & (first == second) & (dropout == 0)
        return found

    def with_silent(self, frequency: float) -> Codebook:
        loci = [Locus(marker.locus.name, marker.locus.frequencies, frequency) for marker in self.markers]
        markers = tuple(
            replace(marker, locus=locus) for marker, locus in zip(self.markers, loci, strict=True)
        )
        return replace(self, markers=markers)._at_loci([frozenset(locus.alleles) for locus in loci])

    def settled(self, calls: Array) -> Codebook:
        """With one table for all cases: that of a case with all these profiles."""
        shown = [marker.rare_among(seen) for marker, seen in zip(self.markers, calls.T.tolist(), strict=True)]
        markers = (replace(marker, settled=rare) for marker, rare in zip(self.markers, shown, strict=True))
        return replace(self.showing([*enumerate(shown)]), markers=tuple(markers))

    def plain(self) -> Codebook:
        """With one table for everyone and no theta, which is enough to tell what is possible."""
        markers = []
        for marker in self.markers:
            table = MarkerFrequencies(marker.locus.name, marker.locus.frequencies)
            markers.append(replace(marker, tables=((table, Floor(0, "", is_minimum=False)),)))
        return Codebook(replace(self.model, theta=0, origins=()), tuple(markers), self.limits)

    def without_theta(self) -> Codebook:
        origins = [replace(origin, theta=0.0) for origin in self.model.origins]
        return replace(self, model=replace(self.model, theta=0, origins=origins))

    def with_dropout(self, chance: float) -> Codebook:
        """With at least this chance for every call."""
        markers = (replace(marker, dropout=marker.dropout.clip(chance)) for marker in self.markers)
        return replace(self, markers=tuple(markers))

    def alleles(self, calls: Array) -> Array:
        """The two positions of each call's alleles, on a further axis."""
        pairs = zip(self.markers, self.model.loci.loci, strict=True)
        positions: Array = np.vstack([marker.positions(locus) for marker, locus in pairs])
        found: Array = positions[calls + self.starts[:-1]]
        return found

    def readings(self, calls: Mapping[str, Array]) -> dict[str, Reading]:
        dropout = np.concatenate([marker.dropout for marker in self.markers])
        readings = {}
        for person, numbers in calls.items():
            first, second = np.moveaxis(self.alleles(numbers), -1, 0)
            lost = dropout[numbers + self.starts[:-1]]
            readings[person] = Reading.of_codes(self.model.loci, first, second, lost)
        return readings

    def log_likelihood(self, pedigree: Pedigree, calls: Mapping[str, Array]) -> Array:
        """At each marker alone."""
        return self.model.log_likelihood(pedigree, self.readings(calls), limits=self.limits)

    def seconds(self, pedigree: Pedigree, calls: Mapping[str, Array]) -> float:
        """What the engine expects that to take."""
        _, network, findings = self.model.question(pedigree, Evidence(self.readings(calls)))
        plan = network.plan(findings, limits=self.limits)
        return plan.seconds if plan.is_within_limits else inf


def _under(originals: Mapping[str, str], model: MutationModel | None) -> MutationModel | None:
    """The model for loci with new names."""
    if not isinstance(model, ByLocus):
        return model
    return ByLocus({name: _under(originals, model.at(original)) for name, original in originals.items()})


def encode(
    settings: Settings,
    model: Kinship,
    groups: Sequence[tuple[Calls, Mapping[str, PerLocus]]],
    limits: Limits | None = None,
) -> tuple[Codebook, list[Array]]:
    """The codebook for groups of samples, each with its dropout by sample; and each group's calls in it."""
    tables = [settings.table, *(group.table for group in settings.subpopulations.values() if group.table)]
    loci, limits = model.loci.loci, limits_for_ratios(model.loci, limits)
    numbered = [np.zeros((len(calls.samples), len(loci)), np.int32) for calls, _ in groups]
    dropouts = [_dropouts(calls, rates, loci) for calls, rates in groups]
    markers = []
    for j, locus in enumerate(loci):
        known: dict[tuple[int, int, float], int] = {(-1, -1, 0.0): 0}
        for (calls, _), numbers, (levels, level_of) in zip(groups, numbered, dropouts, strict=True):
            if marker_key(locus.name) in calls.columns:
                numbers[:, j] = _numbered(calls, locus, levels[:, j].tolist(), level_of, known)
        floors = [floor_of(settings, table[locus.name], table is settings.table) for table in tables]
        sources = tuple(zip((table[locus.name] for table in tables), floors, strict=True))
        alleles, dropout = np.array([call[:2] for call in known]), np.array([call[2] for call in known])
        markers.append(Marker(locus, sources, alleles, dropout))
    return Codebook(model, tuple(markers), limits), numbered


def _dropouts(calls: Calls, rates: Mapping[str, PerLocus], loci: Sequence[Locus]) -> tuple[Array, Array]:
    """The different rows of chances by locus, and for each sample the number of its row."""
    rows: dict[float | tuple[float, ...], int] = {0.0: 0}
    row_of = np.zeros(len(calls.samples), int)
    for i, sample in enumerate(calls.samples if rates else ()):
        rate = rates.get(sample, 0.0)
        key = tuple(at_locus(rate, locus.name) for locus in loci) if isinstance(rate, Mapping) else rate
        row_of[i] = rows.setdefault(key, len(rows))
    return np.array([np.broadcast_to(row, len(loci)) for row in rows]), row_of


def _numbered(
    calls: Calls, locus: Locus, levels: list[float], level_of: Array, known: dict[tuple[int, int, float], int]
) -> Array:
    """Each sample's call at a locus, by its number among the `known`. New ones are added to those."""
    codes, genotypes = calls.columns[marker_key(locus.name)]
    position = {allele: i for i, allele in enumerate(locus.alleles)} | {WILDCARD: -1}
    kinds = codes + level_of * len(genotypes)
    numbers = np.zeros(len(levels) * len(genotypes), np.int32)
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        level, code = divmod(kind, len(genotypes))
        if genotype := genotypes[code]:
            second, first = sorted(position[allele] for allele in genotype)
            numbers[kind] = known.setdefault((first, second, levels[level]), len(known))
    found: Array = numbers[kinds]
    return found
