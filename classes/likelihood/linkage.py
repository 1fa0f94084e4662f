"""Which loci of a panel are inherited together, and which are too close to be used together at all."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from math import inf
from typing import Any, Literal, TypeVar

import numpy as np

from oobn.classes.genetics.haplotypes import Haplotypes
from oobn.classes.genetics.loci import Links, Loci, Locus
from oobn.classes.genetics.maps import BUILT_IN, CHROMOSOMES, GeneticMap
from oobn.classes.genetics.markers import Kind, marker_key, x_cluster
from oobn.errors import ModelError, TooLarge
from oobn.nodes import Array
from oobn.text import listing

CLOSEST = 0.5
"""In cM. Linkage disequilibrium seldom reaches further in a population that is not recently admixed."""
FAR = 50.0
"""In cM. Where the whole chain is too large, markers further apart count as independent."""
MOST_UNPLACED = 100
"""More loci than this cannot all be unlinked, so they need a map."""
_LARGEST_CLUSTER, _BETWEEN_CLUSTERS = 4, 5.0
"""A table of haplotypes with more markers holds several clusters, which are so many cM apart or more."""

T = TypeVar("T")


@dataclass(frozen=True)
class Linkage:
    """How loci are inherited together. The map also tells which lie on the X, even with `function="none"`.

    Of markers closer than `closest` cM only the most informative is used, as founders' alleles there need
    not be independent. 0 keeps all; the default is 0.5, or 0 if linkage is off. Clusters on the X
    are used whole if there are counts of their `haplotypes`.
    """

    map: GeneticMap = BUILT_IN
    function: Literal["haldane", "kosambi", "none"] = "haldane"
    closest: float | None = None
    haplotypes: Sequence[Haplotypes] = ()

    def __post_init__(self) -> None:
        vars(self)["haplotypes"] = tuple(self.haplotypes)
        counted = [marker_key(marker) for table in self.haplotypes for marker in table.markers]
        if twice := [marker for marker in counted if counted.count(marker) > 1]:
            raise ModelError(f"{twice[0]} is in two tables of haplotypes. Keep it in one.")
        if self.function not in ("haldane", "kosambi", "none"):
            raise ModelError(f'linkage is {self.function!r}. Choose "haldane", "kosambi" or "none".')
        if self.closest is not None and not 0 <= self.closest < inf:
            raise ModelError(f"closest is {self.closest}, but must be a distance in cM, 0 or more.")

    @property
    def least_distance(self) -> float:
        """`closest`, or its default."""
        if self.closest is not None:
            return self.closest
        return 0.0 if self.function == "none" else CLOSEST

    def placed(self, loci: Loci) -> Arrangement:
        """Where the loci lie, with none left out and none linked yet."""
        return _placed(loci.names, self.map)

    def arrangements(self, loci: Loci, typed: Array) -> Iterator[Arrangement]:
        """The exact arrangement, and then ever simpler ones for a case that is too large.

        `typed` is the number of people with a call at each locus.
        """
        placed = self.placed(loci)
        if not loci.names or (self.function == "none" and not self.least_distance):
            yield placed
            return
        yield _exact(self, loci, np.asarray(typed, float).tobytes())
        yield from islice(self._ladder(loci, typed), 1, None)

    def _ladder(self, loci: Loci, typed: Array) -> Iterator[Arrangement]:
        placed, best_first = self.placed(loci), _best_first(loci, typed)
        if self.function == "none":
            yield self._spaced(placed, best_first)
            return
        if clusters := self._clusters(placed):
            yield self._spaced(replace(placed, clusters=clusters), best_first).chained(self.function, inf)
            placed = placed.noting("This case is too large for the haplotype counts, so they were not used.")
        whole = self._spaced(placed, best_first).chained(self.function, inf)
        yield whole
        broken = whole.chained(self.function, FAR)
        if [len(rows) for _, rows in broken.chains] != [len(rows) for _, rows in whole.chains]:
            yield broken.noting(_BROKEN.format(why=_TOO_LARGE))
        if whole.chains:
            yield self._unlinked(placed, best_first, _TOO_LARGE)

    def unlinked(self, loci: Loci, typed: Array, why: str) -> Arrangement:
        """The simplest arrangement: only loci that are far apart, taken as independent."""
        return self._unlinked(self.placed(loci), _best_first(loci, typed), why)

    def _unlinked(self, placed: Arrangement, best_first: Array, why: str) -> Arrangement:
        return (
            self._spaced(placed, best_first).noting(_BROKEN.format(why=why)).thinned(FAR, best_first, _CLOSE)
        )

    def richest(
        self,
        loci: Loci,
        typed: Array,
        work: Callable[[Arrangement], T],
        needs: Sequence[Callable[[], object]] = (),
    ) -> T:
        """What `work` gives for the first of the arrangements that is not too large for it.

        Every arrangement `needs` some steps. If one of those is too large, no simpler arrangement is tried.
        """
        refusals: list[TooLarge] = []
        for arrangement in self.arrangements(loci, typed):
            for step in needs if refusals else ():
                step()
            try:
                return work(arrangement)
            except TooLarge as refusal:
                refusals.append(refusal)
        raise refusals[-1]

    def completed(self, locus: Locus) -> Locus:
        """The locus with any alleles that only the haplotypes have."""
        for table in self.haplotypes:
            if marker_key(locus.name) in map(marker_key, table.markers):
                return table.completed(locus)
        return locus

    def _spaced(self, arrangement: Arrangement, best_first: Array) -> Arrangement:
        if not self.least_distance:
            return arrangement
        best_first = best_first[np.argsort(~arrangement.is_counted[best_first], kind="stable")]
        return arrangement.without_clusters(best_first).thinned(self.least_distance, best_first, _DENSE)

    def _clusters(self, placed: Arrangement) -> tuple[Haplotypes, ...]:
        """The counts for each cluster of two or more of the panel's loci, in their order along the X."""
        clusters = []
        for table in self.haplotypes:
            keys = set(map(marker_key, table.markers))
            rows = [row for row in placed.chromosomes.get("X", ()) if marker_key(placed.names[row]) in keys]
            for name in placed.names:
                if marker_key(name) in keys and not (name in self.map and self.map[name].chromosome == "X"):
                    raise ModelError(
                        f"{name} has haplotype counts, but no position on the X. Add it to the map."
                    )
            gap = inf if len(keys) <= _LARGEST_CLUSTER else _BETWEEN_CLUSTERS
            for run in np.split(np.array(rows, int), np.flatnonzero(np.diff(placed.cM[rows]) > gap) + 1):
                if len(run) > 1:
                    clusters.append(table.of([placed.names[row] for row in run]))
        return tuple(clusters)


_DENSE = (
    "Of markers closer than {cM:g} cM, whose alleles may be associated, only the most informative was used"
)
_TOO_LARGE = "This case is too large for linkage along whole chromosomes"
_BROKEN = f"{{why}}, so markers over {FAR:g} cM apart were taken as independent."
_CLOSE = "Of markers closer than {cM:g} cM, only the most informative was used"
_CLUSTER = "Without haplotype counts, only the most informative marker of each X cluster was used"


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A panel's loci along the chromosomes. A row is the position of a locus in the panel."""

    names: Sequence[str]
    cM: Array
    chromosomes: Mapping[str, Array]
    """The rows on each chromosome, in order along it. Those without a position come last."""
    kinds: Mapping[Kind, Array]
    chains: Sequence[tuple[str, Array]] = ()
    """Runs of two or more linked rows, each with its chromosome."""
    function: Literal["haldane", "kosambi"] = "haldane"
    left_out: Mapping[int, str] = field(default_factory=dict)
    """Rows that are not used, and why."""
    notes: tuple[str, ...] = ()
    clusters: Sequence[Haplotypes] = ()
    """The clusters on the X that are used whole."""

    @cached_property
    def is_counted(self) -> Array:
        """True at the rows of those clusters."""
        is_counted = np.zeros(len(self.names), bool)
        is_counted[[self.names.index(name) for cluster in self.clusters for name in cluster.markers]] = True
        return is_counted

    @cached_property
    def is_used(self) -> Array:
        is_used = np.ones(len(self.names), bool)
        is_used[list(self.left_out)] = False
        return is_used

    def named(self, rows: Array) -> tuple[str, ...]:
        return tuple([self.names[row] for row in rows.tolist()])

    @cached_property
    def loci_by_chromosome(self) -> Mapping[str, tuple[str, ...]]:
        return {chromosome: self.named(rows) for chromosome, rows in self.chromosomes.items()}

    def links(self, rows: Array) -> Links | None:
        """For a panel of some rows, in rising order, the chains among them."""
        is_among = np.zeros(len(self.names), bool)
        is_among[rows] = True
        chains = [chain for _, chain in self.chains if is_among[chain[0]]]
        if not chains:
            return None
        return Links.along([rows.searchsorted(chain) for chain in chains], self.cM[rows], self.function)

    def of_rows(self, rows: Array) -> Arrangement:
        """For a panel of some rows that are in use, in rising order. Chains stay if they are whole."""
        is_kept = np.zeros(len(self.names), bool)
        is_kept[rows] = True

        def among(groups: Mapping[Any, Array]) -> dict[Any, Array]:
            kept = {name: group[is_kept[group]] for name, group in groups.items()}
            return {name: rows.searchsorted(group) for name, group in kept.items() if len(group)}

        chains = [(name, rows.searchsorted(run)) for name, run in self.chains if is_kept[run].all()]
        names = self.named(rows)
        clusters = self.clusters if any(chromosome == "X" for chromosome, _ in chains) else ()
        chromosomes, kinds = among(self.chromosomes), among(self.kinds)
        return Arrangement(names, self.cM[rows], chromosomes, kinds, chains, self.function, clusters=clusters)

    def chained(self, function: Literal["haldane", "kosambi"], gap: float) -> Arrangement:
        """With chains along the chromosomes, broken wherever neighbours are more than `gap` cM apart."""
        chains = []
        for chromosome, rows in self._positioned():
            runs = np.split(rows, np.flatnonzero(np.diff(self.cM[rows]) > gap) + 1)
            chains += [(chromosome, run) for run in runs if len(run) > 1]
        return replace(self, chains=chains, function=function)

    def thinned(self, distance: float, best_first: Array, words: str) -> Arrangement:
        """Without each locus that is closer than `distance` cM to a better one that is kept."""
        rank, dropped = best_first.argsort(), {}
        for _, rows in self._positioned():
            is_close = np.diff(self.cM[rows]) < distance
            crowded = rows[np.r_[is_close, False] | np.r_[False, is_close]]
            crowded = crowded[rank[crowded].argsort()]
            kept: list[tuple[float, int]] = []
            for place in zip(self.cM[crowded].tolist(), crowded.tolist(), strict=True):
                after = bisect(kept, place)
                for cM, row in kept[max(after - 1, 0) : after + 1]:
                    if abs(cM - place[0]) < distance:
                        dropped[place[1]] = f"within {distance:g} cM of {self.names[row]}"
                if place[1] not in dropped or self.is_counted[place[1]]:
                    insort(kept, place)
        return self._without(dropped, words.format(cM=distance))

    def without_clusters(self, best_first: Array) -> Arrangement:
        """With only the best marker of each known cluster on the X."""
        best: dict[tuple[str, ...], int] = {}
        dropped = {}
        on_x = self.kinds.get("X", best_first[:0])
        for row in on_x[best_first.argsort()[on_x].argsort()].tolist():
            if (cluster := x_cluster(self.names[row])) and best.setdefault(cluster, row) != row:
                dropped[row] = f"in one cluster with {self.names[best[cluster]]}"
        return self._without(dropped, _CLUSTER)

    def as_one_group(self) -> Arrangement:
        """For the result of a network in which a shared node joins all the loci."""
        joined = replace(self, chains=[("all", np.flatnonzero(self.is_used))], chromosomes={})
        return joined.noting("All loci share an unknown, so the ratio at each is given the loci before it.")

    def noting(self, note: str) -> Arrangement:
        return replace(self, notes=(*self.notes, note))

    def _without(self, dropped: Mapping[int, str], words: str) -> Arrangement:
        dropped = {row: reason for row, reason in dropped.items() if not self.is_counted[row]}
        if not dropped:
            return self
        names = [self.names[row] for row in sorted(dropped)]
        listed = ", ".join(names) if len(names) <= 12 else f"{len(names):,} of {len(self.names):,} markers"
        return replace(self, left_out={**self.left_out, **dropped}).noting(
            f"{words}, which leaves out {listed}."
        )

    def _positioned(self) -> Iterator[tuple[str, Array]]:
        """The rows in use that have a position, on each chromosome."""
        is_positioned = self.is_used & np.isfinite(self.cM)
        for chromosome, rows in self.chromosomes.items():
            if is_positioned[rows].any():
                yield chromosome, rows[is_positioned[rows]]


def _best_first(loci: Loci, typed: Array) -> Array:
    """The rows by the number of people typed, and then by heterozygosity. No genotype has a say."""
    homozygosity = np.atleast_1d((loci.probabilities**2).sum(-1)).round(12)
    return np.lexsort((homozygosity, -typed))


@lru_cache(maxsize=32)
def _exact(linkage: Linkage, loci: Loci, typed: bytes) -> Arrangement:
    """Remembered, since the cases of one laboratory mostly have the same."""
    return next(linkage._ladder(loci, np.frombuffer(typed)))


@lru_cache(maxsize=128)
def _placed(names: tuple[str, ...], genetic_map: GeneticMap) -> Arrangement:
    cM = np.full(len(names), np.nan)
    by_chromosome: dict[str, list[int]] = {chromosome: [] for chromosome in CHROMOSOMES}
    for row, name in enumerate(names):
        if position := genetic_map.get(name):
            by_chromosome[position.chromosome].append(row)
            cM[row] = position.cM
        elif (kind := genetic_map.kind(name)) == "sex":
            raise ModelError(f"{name} only shows a person's sex, and can enter no ratio. Leave it out.")
        elif kind != "autosomal":
            by_chromosome[_CHROMOSOME_OF[kind]].append(row)
    if whole := [names[row] for row in (*by_chromosome["Y"], *by_chromosome["MT"])]:
        raise ModelError(
            f"{listing(whole, 5)}: the Y and mtDNA are inherited whole, and are no loci of a panel. "
            "Give them as lineages=[YHaplotypes(...), MtHaplotypes(...)]."
        )
    chromosomes = {
        name: np.array(rows)[cM[rows].argsort(kind="stable")] for name, rows in by_chromosome.items() if rows
    }
    is_x = np.zeros(len(names), bool)
    is_x[by_chromosome["X"]] = True
    kinds: dict[Kind, Array] = {"autosomal": np.flatnonzero(~is_x), "X": np.flatnonzero(is_x)}
    return Arrangement(names, cM, chromosomes, {kind: rows for kind, rows in kinds.items() if len(rows)})


_CHROMOSOME_OF: dict[Kind, str] = {"X": "X", "Y": "Y", "mtDNA": "MT"}
