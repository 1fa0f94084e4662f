"""Loci and panels of them. They are data: one network serves a whole panel, with a row for each locus."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from oobn.classes.genetics.maps import BUILT_IN, GeneticMap, MapFunction, recombination
from oobn.compiling.tables import SUM_TOLERANCE
from oobn.errors import InputError, ModelError, suggestion
from oobn.nodes import Array, frozen
from oobn.notebook import Displayed
from oobn.states import States
from oobn.text import listing

SILENT = "silent"
"""The state of an allele that is inherited like any other, but never seen."""


class Alleles(States):
    """The states of an allele node. They carry their loci, so a mutation model needs no other wire."""

    source: Loci


class Locus(Displayed):
    """A marker and its allele frequencies, which sum to 1. With `silent`, they are scaled by 1 - silent.

    >>> Locus("vWA", {"16": 0.2, "17": 0.3, "18": 0.5}).alleles
    ('16', '17', '18')
    """

    links = None
    """A locus by itself is linked to nothing."""

    def __init__(self, name: str, frequencies: Mapping[Any, float], silent: float = 0.0) -> None:
        self.name = name
        self.frequencies = {str(allele): float(p) for allele, p in frequencies.items()}
        self.alleles = tuple(self.frequencies)
        self.silent = float(silent)
        values = tuple(self.frequencies.values())
        if not (abs(fsum(values) - 1) <= SUM_TOLERANCE and min(values) >= 0):
            raise ModelError(
                f"The frequencies of {name} sum to {fsum(values):.8g}. They must be 0 or more and sum to 1; "
                "if some alleles are left out, add one allele that stands for the rest."
            )
        if not 0 <= silent < 1 or SILENT in self.frequencies:
            raise ModelError(f"Give the silent allele of {name} as silent=..., at least 0 and below 1.")
        self._labels = (*self.alleles, SILENT) if silent else self.alleles
        self._key = (name, self.alleles, values, self.silent)

    @classmethod
    def example(cls) -> Locus:
        return cls("example", {"1": 0.1, "2": 0.9})

    @property
    def loci(self) -> tuple[Locus, ...]:
        return (self,)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def unlinked(self) -> Locus:
        return self

    def take(self, rows: ArrayLike, links: Links | None = None) -> Panel:
        return Panel([self]).take(rows, links)

    @cached_property
    def states(self) -> Alleles:
        states = Alleles(self._labels, f"{self.name} alleles")
        states.source = self
        return states

    @cached_property
    def probabilities(self) -> Array:
        """The frequency of each state, the silent one included."""
        total = fsum(self.frequencies.values()) / (1 - self.silent)
        visible = [p / total for p in self.frequencies.values()]
        return frozen([*visible, self.silent] if self.silent else visible)

    @cached_property
    def is_silent(self) -> Array:
        """True at the silent state."""
        return np.array([state == SILENT for state in self._labels])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Locus) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Locus, (self.name, self.frequencies, self.silent)

    def __repr__(self) -> str:
        return f"<Locus {self.name}: {len(self.alleles)} alleles>"


@dataclass(frozen=True, eq=False)
class Links:
    """For each locus, the row of its neighbour up the chromosome, or -1; and the chance of a crossover."""

    after: Array
    recombination: Array

    @classmethod
    def along(cls, chains: Iterable[Array], cM: Array, function: MapFunction) -> Links:
        """Each chain holds the rows of neighbouring loci, in order. `cM` is the position of each row."""
        after = np.full(len(cM), -1)
        for rows in chains:
            after[rows[1:]] = rows[:-1]
        return cls(after, recombination(np.where(after >= 0, cM - cM[after], np.inf), function))

    @cached_property
    def transitions(self) -> Array:
        """At each locus, the chance of each flip of a meiosis, given its flip at the locus before."""
        r = self.recombination
        return frozen(np.stack([1 - r, r, r, 1 - r], -1).reshape(-1, 2, 2))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Links)
            and np.array_equal(self.after, other.after)
            and np.array_equal(self.recombination, other.recombination)
        )


class Panel(Displayed):
    """Several loci. It can stand wherever a locus can, and answers then have one row each.

    The loci are independent. In the panel that `linked` makes, a `Meiosis` follows them along a map.
    """

    def __init__(self, loci: Iterable[Locus], links: Links | None = None) -> None:
        self.loci = tuple(loci)
        self.names = tuple([locus.name for locus in self.loci])
        if len(set(self.names)) < len(self.names):
            raise ModelError(f"A panel needs loci with different names, but got {listing(self.names)}.")
        self.links = links
        self._key = (links, [locus._key for locus in self.loci])
        self._hash = hash(self.names)

    @cached_property
    def states(self) -> Alleles:
        if not self.loci:
            raise ModelError("A panel without loci makes no network. It serves only a case of haplotypes.")
        return _states_of(self)

    @cached_property
    def probabilities(self) -> Array:
        sizes = np.array([len(locus.alleles) for locus in self.loci], int)
        silent = np.array([locus.silent for locus in self.loci])
        values = np.zeros((len(self), (sizes + (silent > 0)).max(initial=0)))
        is_visible = np.arange(values.shape[1]) < sizes[:, None]
        values[is_visible] = [p for locus in self.loci for p in locus.frequencies.values()]
        values /= (values.sum(1) / (1 - silent))[:, None]
        values[silent > 0, sizes[silent > 0]] = silent[silent > 0]
        return frozen(values)

    @cached_property
    def is_silent(self) -> Array:
        """True at the silent state of each locus that has one."""
        last = np.array([len(locus.alleles) if locus.silent else -1 for locus in self.loci])
        marks: Array = np.arange(self.probabilities.shape[1]) == last[:, None]
        return marks

    def take(self, rows: ArrayLike, links: Links | None = None) -> Panel:
        """The loci at some positions, in that order."""
        if not np.array_equal(rows, np.arange(len(self))):
            return Panel([self.loci[row] for row in np.asarray(rows).tolist()], links)
        # All that has been worked out for a large panel still holds.
        panel, states = Panel([]), copy(self.states)
        vars(panel).update(vars(self), links=links, _key=(links, self._key[1]), states=states)
        states.source, panel.unlinked = panel, self.unlinked
        return panel

    @cached_property
    def unlinked(self) -> Panel:
        return Panel(self.loci) if self.links else self

    def linked(self, genetic_map: GeneticMap = BUILT_IN, function: MapFunction = "haldane") -> Panel:
        """The same loci, of which those that the map puts on one chromosome are inherited together."""
        rows = {name: row for row, name in enumerate(self.names)}
        chains = [
            np.array([rows[name] for name in names]) for names in genetic_map.chromosomes(rows).values()
        ]
        cM = np.array([genetic_map[name].cM if name in genetic_map else np.nan for name in rows])
        is_linked = any(len(chain) > 1 for chain in chains)
        return Panel(self.loci, Links.along(chains, cM, function) if is_linked else None)

    def __getitem__(self, name: str) -> Locus:
        if name not in self._by_name:
            raise InputError(f"The panel has no locus {name!r}.{suggestion(name, self.names)}")
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Locus]:
        return dict(zip(self.names, self.loci, strict=True))

    def __iter__(self) -> Iterator[Locus]:
        return iter(self.loci)

    def __len__(self) -> int:
        return len(self.loci)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Panel) or self._key != other._key:
            return False
        self._key = other._key  # a case's panel meets a remembered one several times; the next is instant
        return True

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Panel, (self.loci, self.links)  # hashes of text differ between processes

    def __repr__(self) -> str:
        return f"<Panel: {', '.join(self.names)}>"


@lru_cache(maxsize=128)
def _states_of(panel: Panel) -> Alleles:
    """Cases with the same table share one space, and its look-ups."""
    states = Alleles.per_row([locus._labels for locus in panel], panel.names, "alleles")
    states.source = panel
    return states


Loci: TypeAlias = Locus | Panel


def as_loci(value: object) -> Loci:
    if not isinstance(value, Loci):
        raise ModelError(f"A Locus or Panel is needed, but got {value!r}. Write Locus(name, frequencies).")
    return value


def allele_order(allele: object) -> tuple[float, str]:
    """Sorts alleles by repeat number, and those without one last."""
    name = str(allele)
    return (float(name), "") if name.replace(".", "", 1).isdecimal() else (np.inf, name)
