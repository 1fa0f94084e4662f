"""What mixtures with and without peak heights have in common: replicates, and a family that contributes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from oobn.classes.family import Family, extended
from oobn.classes.genetics.loci import Loci, Locus
from oobn.classes.genetics.mutation import Mutation
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.likelihood.hypothesis import UNKNOWN, Contributors
from oobn.errors import InputError, suggestion


@dataclass(frozen=True)
class Replicates:
    """For each replicate, what was seen at each locus that was tested."""

    replicates: Sequence[Mapping[str, Any]]

    def at(self, loci: Loci) -> Self:
        kept = [{name: each[name] for name in loci.names if name in each} for each in self.replicates]
        return replace(self, replicates=kept)

    def check_loci(self, loci: Loci) -> None:
        known = set(loci.names)
        for replicate in self.replicates:
            for name in replicate:
                if name not in known:
                    raise InputError(f"The trace: there is no locus {name!r}.{suggestion(name, loci.names)}")


class ContributingFamily(Family):
    """A pedigree, of whose people the `contributors` are in a mixture with `unknown` others."""

    contributors: Sequence[str]
    unknown: int = 0
    trace: Replicates

    @classmethod
    def extending(
        cls, family: Callable[..., Family], contributors: Contributors, trace: Replicates
    ) -> Callable[..., Family]:
        """A user's own kind of family, with the mixture that this class adds."""
        people, unknown = contributors.people, contributors.unknown
        return extended(family, cls, contributors=people, unknown=unknown, trace=trace)

    def contributions(self) -> dict[str, Any]:
        """The keywords that wire a mixture to its contributors."""
        return {
            "p": {name: self.people[name].p for name in self.contributors},
            "m": {name: self.people[name].m for name in self.contributors},
            "q": self.source(UNKNOWN).get("q") if self.unknown else None,
            "unknown": self.unknown,
        }

    @classmethod
    def example_with(cls, trace: Replicates) -> Self:
        return cls(
            pedigree=Pedigree(others=["suspect"]),
            loci=Locus.example(),
            theta=0.03,
            mutation=Mutation(),
            contributors=["suspect"],
            unknown=1,
            trace=trace,
        )
