"""What screening finds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from oobn.casework.dvi.data import IncidentData
from oobn.casework.dvi.families import Fault
from oobn.casework.dvi.screen.links import Link
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.classes.likelihood.kinship import Kinship
from oobn.nodes import Array

Status = Literal["identified", "contested", "tie", "possible", "unresolved"]


class Match(NamedTuple):
    """One victim against one missing person."""

    victim: str
    family: str
    missing: str
    log10_lr: float
    posterior: float
    """Of this pair by itself, under the incident's prior."""
    joint_posterior: float | None
    """With the other victims and missing persons taken into account. None if the pair was no candidate."""
    loci: int
    """Those typed in the victim and in at least one reference."""
    mismatches: int
    """The loci at which the victim fits only by a mutation, or not at all."""
    sex_conflict: bool
    log10_lr_unlinked: float
    """With all loci taken as independent."""
    without: tuple[str, ...] = ()
    """The references that this ratio leaves out, as they do not fit the rest."""


class Identification(NamedTuple):
    victim: str
    family: str
    missing: str
    status: Status
    posterior: float
    """The joint posterior; NaN if the status is `unresolved`."""
    log10_lr: float
    """Of this pair by itself."""
    other_samples: tuple[str, ...]
    """Further remains of the same person."""
    notes: tuple[str, ...]
    without: tuple[str, ...] = ()
    """The references that are left out, as they do not fit the rest."""


class Assignment(NamedTuple):
    victims: dict[str, tuple[str, str]]
    """The family and missing person of each victim who is placed."""
    log10_lr: float
    """Against all the group's victims being unrelated to its families and to one another."""
    posterior: float
    by_family: dict[str, float]
    """The terms of `log10_lr`."""


class JointGroup(NamedTuple):
    """Victims and missing persons that were weighed together, as they compete or share a family."""

    victims: tuple[str, ...]
    missing: tuple[tuple[str, str], ...]
    assignments: tuple[Assignment, ...]
    """The likeliest, best first. Empty if there are too many to weigh."""
    size: int
    """How many assignments were weighed."""
    tolerance: float
    """Candidates were left out if their posterior could not reach this."""
    error: float = 0.0
    """If the assignments had to be searched: how far a posterior can be from that of all assignments."""
    is_proven: bool = True
    """False if the group is too large to prove that bound. `error` is then only an estimate."""


@dataclass(frozen=True, eq=False)
class Matches(Sequence[Match]):
    """Pairs, the highest ratio first. They are held as one array, as there may be millions."""

    numbered: NumberedIncident
    array: Array
    joint: Mapping[tuple[int, int], float]

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, i):  # type: ignore[no-untyped-def]
        if isinstance(i, slice | np.ndarray):
            return replace(self, array=self.array[i])
        return next(iter(self[np.array([i])]))

    def __iter__(self) -> Iterator[Match]:
        incident, parts = self.numbered.incident, self.numbered.parts
        names = list(incident.victims)
        for start in range(0, len(self), 2**16):
            pairs = self.array[start : start + 2**16]
            with np.errstate(over="ignore"):
                posteriors = 1 / (1 + 10 ** -pairs["log10_lr"] / incident.prior_odds)
            rows = zip(
                pairs.tolist(), posteriors.tolist(), self.numbered.conflicts(pairs).tolist(), strict=True
            )
            for (victim, target, part, log10_lr, unlinked, loci, mismatches), posterior, conflict in rows:
                family, person = incident.missing[target]
                numbers = log10_lr, posterior, self.joint.get((victim, target)), loci, mismatches
                yield Match(names[victim], family.name, person, *numbers, conflict, unlinked, parts[part])

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs>"


@dataclass(frozen=True, eq=False, repr=False)
class ScreeningData:
    """`Screening` adds what can be done with it."""

    incident: IncidentData
    min_lr: float
    model: Kinship
    """With every allele of the incident in its loci."""
    pairs: Matches
    identifications: Sequence[Identification]
    groups: Sequence[JointGroup]
    links: Sequence[Link] | None
    """None if the victims were not compared with one another."""
    link_lr: float
    """The ratio from which links and near misses are reported."""
    same_as: Mapping[str, str]
    """For each sample that repeats a fuller one, that one. Only the fuller takes part in `groups`."""
    near_misses: Matches
    """Pairs with a ratio of 0 from one or two loci. Their `log10_lr` here is that of the other loci."""
    unexplained: Matches
    """Pairs that would be identifications by themselves, but whose victim has no place in any.

    Some are so only `without` one of the references.
    """
    excluded: Sequence[tuple[str, str]]
    """The family and name of each missing person whom every victim fits with a ratio below 1 in 1,000."""
    faults: Sequence[Fault]
    notes: Sequence[str]

    @property
    def loci(self) -> tuple[str, ...]:
        return self.model.loci.names

    @cached_property
    def identified(self) -> dict[str, tuple[str, str]]:
        """The family and missing person of each identified sample."""
        return {
            sample: (found.family, found.missing)
            for found in self.identifications
            if found.status == "identified"
            for sample in (found.victim, *found.other_samples)
        }

    def __repr__(self) -> str:
        return f"<Screening: {len(self.pairs):,} pairs listed, {len(self.identified):,} samples identified>"
