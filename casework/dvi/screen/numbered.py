"""An incident with numbers for its victims, missing persons and calls."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from oobn.casework.dvi.data import IncidentData
from oobn.casework.dvi.families import ReferenceFamily
from oobn.casework.dvi.screen.codebook import Codebook, encode
from oobn.casework.dvi.screen.ratios import locus_ratios
from oobn.casework.dvi.screen.shapes import Shape, shape_of
from oobn.errors import InputError
from oobn.inference.limits import Limits
from oobn.nodes import Array
from oobn.text import listing

_SIGNS = {"male": 1, None: 0, "female": -1}


class NumberedIncident:
    """A target is a position in `incident.missing`. Sexes are 1 for male, -1 for female and 0 for unknown."""

    def __init__(self, incident: IncidentData, limits: Limits | None) -> None:
        self.incident, fitted = incident, incident.markers.fitted
        references, victims = incident.markers.calls
        self.row_of = {sample: row for row, sample in enumerate(references.samples)}
        groups = [(references, incident.reference_dropouts), (victims, incident.victim_dropouts)]
        self.codebook, (self.references, self.victims) = encode(
            incident.settings, fitted.model, groups, limits
        )
        self.victim_sexes = np.array([_SIGNS[incident.victim_sex(v)] for v in incident.victims], np.int8)
        self.missing_sexes = np.array([_SIGNS[family.sex(p)] for family, p in incident.missing], np.int8)
        self.family_of = [i for i, family in enumerate(incident.families) for _ in family.missing]
        self.parts: list[tuple[str, ...]] = [()]
        """The sets of references that were left out of some family, as pairs number them."""
        self.simplified: dict[int, tuple[str, ...]] = {}
        """For each family that is too large for exact linkage, what was done in its place."""
        self._shapes: dict[tuple[object, ...], tuple[Shape, list[str]]] = {}
        self.notes = [*fitted.notes, *self._notes()]

    def _notes(self) -> list[str]:
        is_shared = self.references.any(0) & self.victims.any(0)
        if not is_shared.any():
            raise InputError(
                "The victims and the references have no marker of the frequency table in common. "
                "Check that these are the right files."
            )
        notes = []
        if any(any(marker.rare) for marker in self.codebook.markers):
            notes.append("An allele is added or raised only for the pairs that show it, as in a case.")
        for names, calls in (list(self.incident.victims), self.victims), (list(self.row_of), self.references):
            if empty := [names[i] for i in np.flatnonzero(~calls[:, is_shared].any(1))]:
                notes.append(f"These samples have no usable genotype to compare: {listing(empty)}.")
        return notes

    @cached_property
    def may_hide_silent(self) -> bool:
        """Whether a victim may have a silent allele that neither a stated frequency nor dropout covers."""
        is_bare = self.codebook.is_bare_homozygote[self.victims + self.codebook.starts[:-1]]
        return not self.incident.settings.states_silent and bool(is_bare.any())

    def with_silent(self, frequency: float) -> NumberedIncident:
        """For a trial, which leaves this one as it is."""
        other = copy(self)
        other.codebook, other.may_hide_silent = self.codebook.with_silent(frequency), False
        other.parts, other.simplified = list(self.parts), {}
        return other

    def shape_of(self, family: ReferenceFamily, missing: Sequence[str]) -> tuple[Shape, list[str]]:
        if (key := (family.name, id(family.pedigree), *missing, *family.samples.items())) not in self._shapes:
            self._shapes[key] = shape_of(family, missing, self.incident.origins(family))
        return self._shapes[key]

    def references_of(self, families: Sequence[Sequence[str]]) -> Array:
        calls: Array = self.references[[[self.row_of[sample] for sample in samples] for samples in families]]
        return calls

    def conflicts(self, pairs: Array) -> Array:
        found: Array = self.victim_sexes[pairs["victim"]] * self.missing_sexes[pairs["target"]] < 0
        return found

    def victims_alone(self) -> tuple[Codebook, Array]:
        """The victims' calls with their usual dropout, all in the main subpopulation."""
        model = replace(self.codebook.model, origins=())
        settings = replace(self.incident.settings, subpopulations={})
        codebook, (calls,) = encode(
            settings, model, [(self.incident.markers.calls[1], {})], self.codebook.limits
        )
        return codebook.with_dropout(self.incident.usual_dropout), calls

    def fullness(self) -> dict[str, tuple[int, ...]]:
        """For each victim, the number of different alleles seen, and then a preference for the earlier."""
        first, second = np.moveaxis(self.codebook.alleles(self.victims), -1, 0)
        counts = ((first >= 0).sum(1) + ((second >= 0) & (second != first)).sum(1)).tolist()
        return {name: (counts[i], -i) for i, name in enumerate(self.incident.victims)}

    def by_locus(self, pairs: Sequence[tuple[int, int, tuple[str, ...]]]) -> Array:
        """The log10 ratio at each marker, for each victim, target and the references that are left out."""
        alike: dict[tuple[Shape, bool], list[tuple[int, int, list[str]]]] = {}
        for row, (victim, target, omitted) in enumerate(pairs):
            family, person = self.incident.missing[target]
            shape, samples = self.shape_of(family.without(omitted), [person])
            is_female = bool(shape.unsexed and self.victim_sexes[victim] < 0)
            alike.setdefault((shape, is_female), []).append((row, victim, samples))
        ratios = np.empty((len(pairs), len(self.codebook.markers)))
        for (shape, is_female), members in alike.items():
            rows, victims, families = map(list, zip(*members, strict=True))
            calls = self.references_of(families), self.victims[victims, None]
            ratios[rows] = locus_ratios(self.codebook, shape, *calls, is_female)
        return ratios
