"""The parts of a panel that each go through one network, since their loci are inherited alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oobn.classes.genetics.haplotypes import Haplotypes
from oobn.classes.genetics.loci import Links, Loci
from oobn.classes.genetics.markers import Kind
from oobn.classes.genotypes import Reading
from oobn.classes.likelihood.linkage import Arrangement
from oobn.nodes import Array


class Part(NamedTuple):
    """`loci` are those `rows` of the whole panel."""

    loci: Loci
    rows: Array
    kind: Kind
    clusters: Sequence[Haplotypes] = ()

    @classmethod
    def of(cls, loci: Loci, rows: Array, kind: Kind, links: Links | None = None) -> Part:
        is_whole = links is None and len(rows) == len(loci.names)
        return cls(loci if is_whole else loci.take(rows, links), rows, kind)

    def readings(self, whole: Loci, readings: Mapping[str, Reading]) -> Mapping[str, Reading]:
        """Those at the `whole` panel, cut down to this part."""
        if len(self.rows) == len(whole.names):
            return readings
        return {person: reading.at(self.loci, self.rows) for person, reading in readings.items()}


def by_kind(loci: Loci, arrangement: Arrangement, is_wanted: Array, *, linked: bool) -> list[Part]:
    """A part for each kind of marker that has wanted rows."""
    wanted = {kind: rows[is_wanted[rows]] for kind, rows in arrangement.kinds.items()}
    return [
        Part.of(loci, rows, kind, arrangement.links(rows) if linked else None)
        for kind, rows in wanted.items()
        if len(rows)
    ]


@lru_cache(maxsize=8)
def in_use(loci: Loci, arrangement: Arrangement) -> Sequence[Part]:
    """All the loci that an arrangement uses, linked as it says."""
    return by_kind(loci, arrangement, arrangement.is_used, linked=True)


@lru_cache(maxsize=8)
def chained(loci: Loci, arrangement: Arrangement, shows_linkage: bool) -> Sequence[Part]:
    """The loci of the chains. If the pedigree cannot show linkage, only those with haplotypes depend."""
    is_chained = np.zeros(len(loci.names), bool)
    for chromosome, rows in arrangement.chains:
        is_chained[rows] = shows_linkage or (chromosome == "X" and bool(arrangement.clusters))
    is_all = np.array_equal(is_chained, arrangement.is_used)
    parts = in_use(loci, arrangement) if is_all else by_kind(loci, arrangement, is_chained, linked=True)
    return [part._replace(clusters=arrangement.clusters) if part.kind == "X" else part for part in parts]
