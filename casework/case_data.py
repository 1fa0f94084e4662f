"""What a case consists of: clean profiles, hypotheses and a model; and the networks that they make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from oobn.casework.casefile.sections import InputFile, toml_value
from oobn.casework.lab.names import Call
from oobn.casework.stops.connections import connections, sexes_of
from oobn.casework.stops.mismatches import TypedPeople
from oobn.classes.family import Family
from oobn.classes.genetics.markers import Kind
from oobn.classes.genetics.mutation import Mutation
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.likelihood.checks import Checked
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.hypothesis import Contributors, in_question
from oobn.classes.likelihood.kinship import Kinship
from oobn.classes.likelihood.lineages import Lineage
from oobn.classes.mixtures import Trace
from oobn.errors import InputError, ModelError, suggestion
from oobn.inference.limits import Limits
from oobn.inference.planner import Plan
from oobn.text import listing

if TYPE_CHECKING:
    from oobn.casework.casefile.draws import SimulationSettings
    from oobn.classes.peaks.heights import PeakHeights
    from oobn.classes.uncertain_ratio import Uncertainty


@dataclass(frozen=True, repr=False)
class CaseData:
    """A `Case` is this, with its checks and its result."""

    model: Kinship
    hypotheses: Mapping[str, Pedigree]
    """Ratios are against the last."""
    profiles: Mapping[str, Mapping[str, Call]]
    """The typed people: `{person: {locus: (allele, allele)}}`."""
    priors: tuple[float, ...] | None = None
    dropout: Mapping[str, float | tuple[float, ...]] = field(default_factory=dict)
    """By person: one chance, or one for each locus."""
    title: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    samples: Mapping[str, str] = field(default_factory=dict)
    """The name of each typed person's sample."""
    sexes: Mapping[str, Sex] = field(default_factory=dict)
    """What Amelogenin shows."""
    unused: tuple[str, ...] = ()
    """Samples that take no part."""
    frequencies: str = ""
    """The frequency tables, in words."""
    alleles_counted: Mapping[str, int] = field(default_factory=dict)
    """The size of the main database, at each locus where it is known."""
    notes: tuple[str, ...] = ()
    files: tuple[InputFile, ...] = field(default=(), compare=False)
    trace: Trace | PeakHeights | None = None
    """A mixture among the evidence. Each hypothesis then has its `contributors`."""
    replicates: tuple[str, ...] = ()
    """The names of the trace's samples."""
    contributors: Mapping[str, Contributors] = field(default_factory=dict)
    uncertainty: Uncertainty | None = None
    """Of theta or the frequencies. The result then also has the ratio integrated over them."""
    simulation: SimulationSettings | None = None
    qualifications: tuple[str, ...] = ()
    """Those of the notes that belong beside the ratio."""
    checked: Checked | None = field(default_factory=Checked)
    """The doubts that the analyst has checked. None is for a case that needs no checks."""
    states_silent: bool = False
    """True if the frequency of silent alleles was stated, even as 0."""
    other_numbers: bool = False
    """With peak heights: the text and JSON are to give the ratio for other numbers of contributors."""
    non_contributors: int = 0
    """With peak heights: the text and JSON are to give the ratios of so many simulated people."""
    lineages: tuple[Lineage[Any], ...] = ()
    """The haplotypes of the Y and of mtDNA."""

    def __post_init__(self) -> None:
        if self.heights and self.uncertainty:
            raise ModelError(
                "Peak heights cannot be combined with uncertain parameters. Leave out one of the two."
            )

    @property
    def heights(self) -> PeakHeights | None:
        """The trace, if it has peak heights."""
        return None if isinstance(self.trace, Trace) else self.trace

    @cached_property
    def in_question(self) -> list[str]:
        """The people whom charts and the explorer mark with an arrow."""
        return in_question((self.contributors or self.hypotheses).values(), self.typed)

    @cached_property
    def typed_people(self) -> TypedPeople:
        sexes: dict[str, Sex] = {}
        if "X" in self.kinds:
            sexes = sexes_of(self.profiles, self.hypotheses, self.sexes)
            if unknown := [person for person in self.profiles if person not in sexes]:
                line = ", ".join(f'{toml_value(person)} = "female"' for person in unknown)
                raise InputError(
                    f"Markers on the X need the sex of {listing(unknown)}. Add this at the top "
                    f'of the file, with "male" where that is right:\n    sexes = {{ {line} }}'
                )
        return TypedPeople(self.model, self.profiles, self.dropout, sexes)

    @cached_property
    def mismatches(self) -> dict[str, list[int]]:
        """For each hypothesis, the rows of the loci at which the profiles need a mutation."""
        return {name: self.typed_people.mismatches(pedigree) for name, pedigree in self.hypotheses.items()}

    def compare(self, limits: Limits | None = None) -> Comparison:
        """The bare likelihoods: without the checks of `evaluate`, and at the stated theta and frequencies."""
        return self.model.weigh(self.contributors or self.hypotheses, self.evidence, self.priors, limits)

    def plans(self, limits: Limits | None = None) -> dict[str, Plan]:
        """How the engine would find each likelihood, without any arithmetic."""
        return self.model.plans(self.contributors or self.hypotheses, self.evidence, limits)

    @cached_property
    def evidence(self) -> Evidence:
        """The profiles, any trace and the sexes, as the model takes them."""
        return Evidence(self.typed_people.readings, self.trace, self.typed_people.sexes, self.lineages)

    def with_theta(self, theta: float) -> Self:
        """The same case with another theta in every subpopulation, and nothing uncertain."""
        origins = [replace(origin, theta=None) for origin in self.model.origins]
        return replace(self, model=replace(self.model, theta=theta, origins=origins), uncertainty=None)

    def pedigree(self, hypothesis: str | int = 0) -> Pedigree:
        """By name or position. Typed people whom the hypothesis does not name are in it as founders."""
        return self.hypotheses[self._name(hypothesis)].including(self.profiles)

    def network(self, hypothesis: str | int = 0, *, locus: str | None = None, linked: bool = True) -> Family:
        """The network that gives the likelihood under one hypothesis, for drawing or for queries.

        Each kind of marker has its own: this is that of `locus`, or of the first kind. If not `linked`, it
        has each locus by itself. With `uncertainty` it shows the uncertain classes.
        """
        name = self._name(hypothesis)
        if not self.loci:
            raise InputError("This case has only haplotypes, and so no network of loci. Draw its pedigrees.")
        model = self.uncertainty.model(self.model) if self.uncertainty else self.model
        chosen, parts = self.contributors.get(name, self.hypotheses[name]), model.parts()
        if linked:
            arrangement = next(model.linkage.arrangements(model.loci, self.evidence.typed(model.loci)))
            if model.linked_parts(chosen, self.evidence, arrangement):
                parts = [*model.parts(arrangement), *parts]
        part = next((part for part in parts if locus in part.loci.names), parts[0])
        return model.question(chosen, self.evidence, part)[0]

    def findings(self, network: Family) -> dict[Any, Any]:
        """The evidence, as findings for what `network` returned."""
        if network.loci.names == self.loci:
            return network.findings(self.evidence.readings)
        row_of = {locus: row for row, locus in enumerate(self.loci)}
        rows = np.array([row_of[locus] for locus in network.loci.names])
        return network.findings(self.evidence.at(network.loci, rows).readings)

    def _name(self, hypothesis: str | int) -> str:
        names = list(self.hypotheses)
        if isinstance(hypothesis, int) and -len(names) <= hypothesis < len(names):
            return names[hypothesis]
        if isinstance(hypothesis, str) and hypothesis in names:
            return hypothesis
        advice = suggestion(str(hypothesis), names) or f" The case has {listing(map(repr, names))}."
        raise InputError(f"There is no hypothesis {hypothesis!r}.{advice}")

    @property
    def theta(self) -> float:
        return self.model.theta

    @property
    def loci(self) -> tuple[str, ...]:
        return self.model.loci.names

    @property
    def typed(self) -> tuple[str, ...]:
        return tuple(self.profiles)

    @property
    def untyped(self) -> tuple[str, ...]:
        people = (person for pedigree in self.hypotheses.values() for person in pedigree.people)
        return tuple(person for person in dict.fromkeys(people) if person not in self.profiles)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of marker in the case, such as "autosomal" and "X"."""
        return *self.model.linkage.placed(self.model.loci).kinds, *(lineage.kind for lineage in self.lineages)

    def loci_needing_mutation(self) -> dict[str, list[str]]:
        """For each hypothesis that has any, the loci at which it is impossible without a mutation."""
        if self.model.mutation == Mutation() or not any(p.parents for p in self.hypotheses.values()):
            return {}
        if not isinstance(self.trace, Trace):
            return {name: self.typed_people.names(rows) for name, rows in self.mismatches.items() if rows}
        # What is possible depends on neither theta nor the subpopulations.
        strict, found = replace(self.model, mutation=Mutation(), theta=0, origins=(), error=0.0), {}
        for name, hypothesis in self.contributors.items():
            logs = strict.log_likelihood(hypothesis, self.evidence.readings, self.trace)
            found[name] = [locus for locus, log in zip(self.loci, logs, strict=True) if log == -np.inf]
        return {name: loci for name, loci in found.items() if loci}

    def can_tell_apart(self, people: Sequence[str]) -> bool:
        """False if the hypotheses all connect these people in the same way."""
        marked = {person: origin.name for origin in self.model.origins for person in origin.people}
        patterns = (connections(pedigree, people, marked) for pedigree in self.hypotheses.values())
        first = next(patterns)
        return any(other != first for other in patterns)
