"""DNA mixtures, from the alleles that were seen and without peak heights."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import compress
from typing import Any, Self

import numpy as np

from oobn.classes.contributions import ContributingFamily, Replicates
from oobn.classes.copies import Copies, Peak, UnknownCopies
from oobn.classes.family import Family
from oobn.classes.genetics.loci import SILENT, Loci, Locus
from oobn.classes.genotypes import Profile, Reading, Readout
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.likelihood.hypothesis import UNKNOWN
from oobn.classes.likelihood.hypothesis import Contributors as Contributors
from oobn.classes.likelihood.kinship import Kinship
from oobn.classes.people import Founder
from oobn.classes.population import Allele, Frequencies, Subpopulation
from oobn.errors import InputError, ModelError
from oobn.findings import Codes
from oobn.network import In, Network, Ports, labelled, member
from oobn.nodes import Array
from oobn.queries.sampling import Samples


@dataclass(frozen=True)
class Trace(Replicates):
    """What was seen of a mixture: for each replicate, `{locus: alleles}`. A locus left out was not tested.

    In each replicate, each copy of an allele fails with the chance `dropout`, which may be given by
    contributor. `drop_in` is the chance, at each locus, that one or more alleles come from nobody.
    """

    replicates: Sequence[Mapping[str, Collection[Any]]]
    dropout: float | Mapping[str, float] = 0.0
    drop_in: float = 0.0

    def __post_init__(self) -> None:
        given = [self.replicates] if isinstance(self.replicates, Mapping) else self.replicates
        if not given or any(isinstance(call, str) for replicate in given for call in replicate.values()):
            raise InputError('A trace needs one or more replicates, each like {"vWA": ["16", "17", "18"]}.')
        vars(self)["replicates"] = tuple({k: tuple(map(str, v)) for k, v in each.items()} for each in given)
        rates = self.dropout.values() if isinstance(self.dropout, Mapping) else [self.dropout]
        if not all(0 <= rate < 1 for rate in (*rates, self.drop_in)):
            raise ModelError("The chances of dropout and drop-in must be at least 0 and below 1.")

    def dropout_of(self, person: str) -> float:
        if not isinstance(self.dropout, Mapping):
            return self.dropout
        if person not in self.dropout:
            raise ModelError(f"The mixture's dropout lacks {person!r}. Give a chance for each contributor.")
        return self.dropout[person]

    def seen(self, loci: Loci) -> Array:
        """True where an allele was seen, with axes for the replicates, the loci and their states."""
        self.check_loci(loci)
        rows = {name: row for row, name in enumerate(loci.names)}
        seen = np.zeros((len(self.replicates), len(rows), loci.states.size), bool)
        for marks, replicate in zip(seen, self.replicates, strict=True):
            for name, alleles in replicate.items():
                if SILENT in alleles:
                    raise InputError(f"The trace: a silent allele cannot be seen at {name}. Leave it out.")
                marks[rows[name], [loci.states.index(allele, rows[name]) for allele in alleles]] = True
        return seen

    def codes(self, loci: Loci, marks: Array) -> Array:
        """For each replicate and locus: 1 if a marked allele was seen, 0 if none was, -1 if not tested."""
        is_tested = np.array([[name in replicate for name in loci.names] for replicate in self.replicates])
        codes: Array = np.where(is_tested, (self.seen(loci) & marks).any(-1), -1)
        return codes[:, 0] if len(loci.names) == 1 else codes

    def family(self, family: Callable[..., Family], contributors: Contributors) -> Callable[..., Family]:
        return MixtureFamily.extending(family, contributors, self)


@dataclass(frozen=True)
class Traces(Trace):
    """A batch of traces. The replicates hold the alleles that any of them showed."""

    batch: Mapping[str, Array] = field(default_factory=dict)
    """By locus, whether each state was seen, with axes for the replicates, the traces and the states."""

    @classmethod
    def like(cls, trace: Trace, loci: Loci, seen: Array) -> Traces:
        """`seen` has axes for the replicates, the traces, the loci and their states."""
        ever = np.asarray(seen.any((0, 1)))
        alleles = {
            locus.name: list(compress(locus.alleles, ever[row])) for row, locus in enumerate(loci.loci)
        }
        batch = dict(zip(loci.names, np.moveaxis(seen, 2, 0), strict=True))
        return cls([alleles] * len(seen), trace.dropout, trace.drop_in, batch)

    def codes(self, loci: Loci, marks: Array) -> Array:
        """A replicate that shows nothing at a locus counts as not tested there, as in a case file."""
        seen = np.stack([self.batch[name][..., : loci.states.size] for name in loci.names], 2)
        return np.where(seen.any(-1), (seen & marks).any(-1), -1)


class Mixture(Network):
    """The alleles p and m of named contributors, and those of `unknown` others, as a laboratory sees them.

    At each locus, peak 1 is the first allele that any replicate showed, peak 2 the second, and so on. One
    more peak stands for all the other alleles. The unknown people are drawn with the frequencies `q` of a
    `Subpopulation`, or else with those of `loci`.
    """

    p: Ports[Allele]
    m: Ports[Allele]
    q: In[Frequencies] | None = None
    loci: Loci
    trace: Trace
    unknown: int = 0

    @cached_property
    def _marks(self) -> dict[str, Array]:
        """For each peak, its states at each locus."""
        seen = self.trace.seen(self.loci).any(0)
        is_visible = self.loci.states.in_use & ~self.loci.is_silent
        rank = seen.cumsum(1) * seen
        return {str(i): rank == i for i in range(1, rank.max() + 1)} | {"other": is_visible & ~seen}

    @member
    def copies(self) -> dict[str, dict[str, Copies]]:
        return {
            peak: {
                name: labelled(
                    Copies(a={1: self.p[name], 2: self.m[name]}, alleles=marks), f"{name}, {_words(peak)}"
                )
                for name in self.p
            }
            for peak, marks in self._marks.items()
        }

    @member
    def population(self) -> Subpopulation | None:
        return Subpopulation(locus=self.loci, theta=0) if self.unknown and self.q is None else None

    @member
    def unknown_copies(self) -> UnknownCopies | None:
        q = self.q if self.population is None else self.population.q
        if q is None or not self.unknown:
            return None
        return labelled(UnknownCopies(q=q, people=self.unknown, alleles=self._marks), UNKNOWN)

    @member
    def peaks(self) -> dict[str, Peak]:
        trace, peaks = self.trace, {}
        visible = self.loci.probabilities * ~self.loci.is_silent
        for peak, marks in self._marks.items():
            n = {name: copies.n for name, copies in self.copies[peak].items()}
            if self.unknown_copies is not None:
                n[UNKNOWN] = self.unknown_copies.n[peak]
            # Alleles drop in as a Poisson process, so each does so independently of the others.
            share = (visible * marks).sum(-1) / visible.sum(-1)
            drop_in = -np.expm1(share * np.log1p(-trace.drop_in))
            dropout = {name: trace.dropout_of(name) for name in n}
            peaks[peak] = Peak(n=n, dropout=dropout, drop_in=drop_in, replicates=len(trace.replicates))
            labelled(peaks[peak], _words(peak))
        return peaks

    def findings(self) -> dict[Any, Any]:
        return {
            node: Codes(codes)
            for peak, marks in self._marks.items()
            for node, codes in zip(self.peaks[peak].seen, self.trace.codes(self.loci, marks), strict=True)
        }

    def alleles_seen(self, samples: Samples) -> Array:
        """What sampled peaks stand for, with axes for the replicates, samples, loci and states."""
        found = []
        for peak, marks in self._marks.items():
            shows = np.array([samples.positions(node) == 1 for node in self.peaks[peak].seen])
            found.append(shows.reshape(*shows.shape[:2], -1, 1) & marks)
        return np.asarray(reduce(np.logical_or, found))

    @classmethod
    def example(cls) -> Self:
        return cls(p={}, m={}, loci=Locus.example(), trace=Trace([{"example": ["1"]}], 0.1), unknown=2)


def _words(peak: str) -> str:
    return f"peak {peak}" if peak.isdigit() else "other alleles"


class MixtureFamily(ContributingFamily):
    """A pedigree, and a mixture of some of its people and of `unknown` others from the main subpopulation."""

    trace: Trace

    @member
    def mixture(self) -> Mixture:
        mixture = Mixture(loci=self.loci, trace=self.trace, **self.contributions())
        return labelled(mixture, f"mixture, with {self.unknown} unknown") if self.unknown else mixture

    def findings(self, readings: Mapping[str, Reading]) -> dict[Any, Any]:
        findings = super().findings(readings) | self.mixture.findings()
        for name in filter(self._has_no_phase, readings):
            person = self.people[name]
            findings[person.p] = findings.pop(person.gt.first)
            findings[person.m] = findings.pop(person.gt.second)
        return findings

    def _has_no_phase(self, name: str) -> bool:
        """Whether nothing tells a person's p from their m, so that the readout's order may stand for both."""
        person = self.people[name]
        is_plain = type(person) is Founder and type(person.gt) is Readout and not person.gt.error
        has_plain_children = type(self).person is Family.person and self.loci.links is None
        return is_plain and (has_plain_children or not self.pedigree.children(name))

    @classmethod
    def example(cls) -> Self:
        return cls.example_with(Trace([{"example": ["1"]}], 0.1))


def compare_contributors(
    model: Kinship,
    trace: Trace,
    hypotheses: Mapping[str, Contributors],
    profiles: Mapping[str, Profile],
    **options: Any,
) -> Comparison:
    """`Kinship.compare`, and its options, with a mixture among the evidence.

    >>> from oobn.classes import Mutation
    >>> model = Kinship(Locus("L", {"a": 0.1, "b": 0.2, "c": 0.7}), theta=0, mutation=Mutation())
    >>> hypotheses = {"suspect": Contributors(["V", "S"]), "another": Contributors(["V"], unknown=1)}
    >>> profiles = {"V": {"L": ("c", "c")}, "S": {"L": ("a", "b")}}
    >>> round(compare_contributors(model, Trace([{"L": ["a", "b", "c"]}]), hypotheses, profiles).lr, 6)
    25.0
    """
    return model.compare(hypotheses, profiles, trace=trace, **options)
