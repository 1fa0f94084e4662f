"""What all hypotheses of a case share, and the networks and findings that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oobn.classes.clusters import XFamily
from oobn.classes.family import Family, Origin, SampledFamily, extended
from oobn.classes.genetics.loci import Loci, Panel
from oobn.classes.genetics.markers import Kind
from oobn.classes.genetics.mutation import ByLocus, Equal, Mutation, MutationModel, Proportional, as_mutation
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.genotypes import Profile, Reading, Readout, check_loci
from oobn.classes.likelihood.evidence import Evidence, Stain
from oobn.classes.likelihood.hypothesis import Contributors, Hypothesis, pedigree_of, with_pedigree
from oobn.classes.likelihood.lineages import Lineage
from oobn.classes.likelihood.linkage import Arrangement, Linkage
from oobn.classes.likelihood.parts import Part, by_kind, chained, in_use
from oobn.errors import InputError, ModelError, TooLarge, suggestion
from oobn.flat import FlatNetwork, flatten
from oobn.inference.chains.paths import chains_of
from oobn.inference.limits import Limits
from oobn.nodes import Array, Node
from oobn.queries.entered import Findings


class Weighed(NamedTuple):
    """Log likelihoods, with the loci on the last axis."""

    linked: Array
    """Of each locus, given those before it in its chain."""
    errors: Array
    """Proven bounds on the relative error."""
    alone: Array | None
    """Of each locus by itself, if that was found on the way."""


@dataclass(frozen=True)
class Assumptions:
    """The base of `Kinship`. It answers for one hypothesis, one part of the panel at a time."""

    loci: Loci
    theta: float
    mutation: Mutation
    origins: Sequence[Origin] = ()
    genotype: Callable[..., Readout] = Readout
    family: Callable[..., Family] = Family
    error: float = 0.0
    linkage: Linkage = field(default_factory=Linkage)

    def __post_init__(self) -> None:
        vars(self)["origins"] = tuple(self.origins)
        if not 0 <= self.error < 0.5:
            raise ModelError(f"error is {self.error}, but must be at least 0 and below 0.5.")
        if isinstance(self.loci, Panel) and self.loci.links:
            raise ModelError("Kinship links the loci itself. Give a plain Panel, and linkage=Linkage(map).")
        if self.linkage.haplotypes and isinstance(self.loci, Panel):
            vars(self)["loci"] = Panel(map(self.linkage.completed, self.loci))

    def evidence(
        self,
        profiles: Mapping[str, Profile],
        dropout: Mapping[str, ArrayLike] | None = None,
        trace: Stain | None = None,
        sexes: Mapping[str, Sex] | None = None,
        lineages: Sequence[Lineage[Any]] = (),
    ) -> Evidence:
        if len({lineage.kind for lineage in lineages}) < len(lineages):
            raise InputError("There are two sets of haplotypes of one kind. Put all people in one.")
        return Evidence(self.readings(profiles, dropout), trace, sexes or {}, lineages)

    def readings(
        self, profiles: Mapping[str, Profile], dropout: Mapping[str, ArrayLike] | None = None
    ) -> dict[str, Reading]:
        dropout = dropout or {}
        if untyped := [person for person in dropout if person not in profiles]:
            person = untyped[0]
            raise InputError(f"{person!r} has a dropout rate but no profile.{suggestion(person, profiles)}")
        readings = {}
        for person, profile in profiles.items():
            try:
                check_loci(self.loci, profile)
                if self.loci.names:
                    readings[person] = Reading.of(self.loci, profile, dropout.get(person, 0.0))
            except InputError as error:
                raise InputError(f"The profile of {person}: {error}") from None
        return readings

    def network(
        self, pedigree: Hypothesis, trace: Stain | None = None, part: Part | None = None
    ) -> tuple[Family, FlatNetwork]:
        """The network of a `part`. By default it has the loci of the first kind, each by itself.

        With a `trace`, give `Contributors` as the pedigree.
        """
        loci, _, kind, _ = part or self._first_part()
        if isinstance(pedigree, Contributors) != (trace is not None):
            raise InputError("A trace needs hypotheses that are Contributors, and those need a trace.")
        if trace is not None and kind != "autosomal":
            raise InputError(f"A mixture can have only autosomal markers. Leave out {', '.join(loci.names)}.")
        if trace is not None and isinstance(pedigree, Contributors):
            family = (trace if loci is self.loci else trace.at(loci)).family(self.family, pedigree)
            return _network(replace(self, family=family), pedigree_of(pedigree), loci, kind)
        # A user's class may read values that change between calls, so only ours are remembered.
        return (_remembered if self._is_plain else _network)(self, pedigree_of(pedigree), loci, kind)

    def parts(self, arrangement: Arrangement | None = None) -> list[Part]:
        """The loci of each kind. With an `arrangement`, only those that it uses, and linked as it says."""
        if arrangement is None:
            return self._unlinked_parts
        return list(in_use(self.loci, arrangement))

    @cached_property
    def _unlinked_parts(self) -> list[Part]:
        return self.parts(self.linkage.placed(self.loci))

    def _first_part(self) -> Part:
        if not self.loci.names:
            raise InputError(
                "A case without loci has no such network. Each lineage has its own: use its network()."
            )
        return self._unlinked_parts[0]

    def linked_parts(
        self, hypothesis: Hypothesis, evidence: Evidence, arrangement: Arrangement
    ) -> list[Part]:
        """The loci that depend on each other, for these people."""
        if self.shares_nodes(hypothesis, evidence):
            if len(arrangement.kinds) > 1 or arrangement.clusters:
                raise InputError(
                    "A node of this family is shared by all loci, so they must be in one network. That "
                    "cannot hold both autosomal and X markers, or haplotype counts. Leave out the X."
                )
            return self.parts(arrangement)
        if not arrangement.chains:
            return []
        pedigree = pedigree_of(self._pruned(hypothesis, evidence))
        shows_linkage = not self._has_stock_classes or pedigree.shows_linkage(_seen(hypothesis, evidence))
        return list(chained(self.loci, arrangement, shows_linkage))

    def _pruned(self, hypothesis: Hypothesis, evidence: Evidence) -> Hypothesis:
        """Without the people who change no likelihood, as building them may take longer than the answer."""
        if not self._is_plain or not evidence.readings:
            return hypothesis
        mutates = self.mutation.male or self.mutation.female
        are_alike = not (mutates or self.origins or self.linkage.haplotypes)
        pedigree = pedigree_of(hypothesis).needed_for(
            _seen(hypothesis, evidence), founders_are_alike=are_alike
        )
        return with_pedigree(hypothesis, pedigree)

    def shares_nodes(self, hypothesis: Hypothesis, evidence: Evidence) -> bool:
        """Whether an unknown, such as a hidden relationship in a user's class, joins all the loci."""
        if self._is_plain or not self.loci.names:
            return False
        kind = self.family.func if isinstance(self.family, partial) else self.family
        if "fixes_shared_nodes" in vars(kind) and replace(self, family=Family)._is_plain:
            return False  # no class of a user's is mixed in
        family, network, _ = self.question(hypothesis, evidence)
        shared = [v for v in network.variables if "shared" in (v.scope, v.node.scope)]
        if getattr(family, "fixes_shared_nodes", False):  # its findings fix one root, and all that follows
            return sum(not variable.parents for variable in shared) > 1
        return bool(shared)

    def parts_to_weigh(
        self, hypothesis: Hypothesis, evidence: Evidence, arrangement: Arrangement
    ) -> list[Part]:
        """The linked parts, and then the other loci that are used."""
        parts = self.linked_parts(hypothesis, evidence, arrangement)
        is_alone = arrangement.is_used.copy()
        for part in parts:
            is_alone[part.rows] = False
        return parts + by_kind(self.loci, arrangement, is_alone, linked=False)

    def question(
        self, hypothesis: Hypothesis, evidence: Evidence, part: Part | None = None
    ) -> tuple[Family, FlatNetwork, dict[Any, Any]]:
        """The network of a `part`, with the typed people in it; and the evidence as its findings."""
        part = part or self._first_part()
        pedigree = pedigree_of(hypothesis).including(evidence.readings)
        if part.kind != "autosomal":
            pedigree = evidence.sexed(pedigree)
        model = self
        if evidence.alleles_seen is not None:
            seen = evidence.alleles_seen[part.rows, : part.loci.states.size]
            model = replace(self, family=extended(self.family, SampledFamily, alleles_seen=seen))
        family, network = model.network(with_pedigree(hypothesis, pedigree), evidence.trace, part)
        return family, network, family.findings(part.readings(self.loci, evidence.readings))

    def each_alone(
        self, hypothesis: Hypothesis, evidence: Evidence, limits: Limits | None
    ) -> tuple[Array, Array]:
        """The log likelihood of each locus by itself, and its relative error."""
        parts = self.parts()
        found = [self._of_part(part, hypothesis, evidence, limits) for part in parts]
        logs, errors = [each.linked for each in found], [each.errors for each in found]
        return _in_panel_order(parts, logs), _in_panel_order(parts, errors)

    def _alone_and_linked(
        self,
        hypothesis: Hypothesis,
        evidence: Evidence,
        each_alone: Callable[[], tuple[Array, Array]],
        arrangement: Arrangement,
        limits: Limits | None,
    ) -> tuple[Array, Array, Array]:
        """The log likelihood of each locus by itself and given those before it, and the larger error."""
        parts = self.linked_parts(hypothesis, evidence, arrangement)
        if not parts:
            alone, errors = each_alone()
            return alone, alone, errors
        # A chain finds each locus's own likelihood on its way, so one network can give both.
        is_whole = self._is_plain and not (arrangement.clusters or arrangement.left_out)
        if is_whole:
            parts = self.parts(arrangement)
        found = [self._of_part(part, hypothesis, evidence, limits) for part in parts]
        by_itself = [each.alone for each in found if each.alone is not None]
        if is_whole and len(by_itself) == len(parts):
            alone = _in_panel_order(parts, by_itself)
            errors = np.zeros_like(alone)
        else:
            alone, errors = each_alone()
        linked, errors = alone.copy(), errors.copy()
        for part, each in zip(parts, found, strict=True):
            linked[..., part.rows] = each.linked
            errors[..., part.rows] = np.maximum(errors[..., part.rows], each.errors)
        return alone, linked, errors

    def _of_part(
        self, part: Part, hypothesis: Hypothesis, evidence: Evidence, limits: Limits | None
    ) -> Weighed:
        network, findings = self._entered(part, hypothesis, evidence)
        try:
            logs, errors, alone = network.evidence(findings, limits=limits)
        except TooLarge as error:
            raise TooLarge(f"{error} {self._advice(hypothesis)}") from None
        if part.clusters:  # one case holds all loci, and stands at the first
            is_first = np.arange(len(part.rows)) == 0
            logs, errors, alone = np.where(is_first, logs, 0), np.where(is_first, errors, 0), None
        readings = part.readings(self.loci, evidence.readings)
        factor = sum([reading.log_factor for reading in readings.values()], np.zeros(1))
        logs = logs + factor
        return Weighed(logs, errors + np.zeros(logs.shape), None if alone is None else alone + factor)

    def _entered(
        self, part: Part, hypothesis: Hypothesis, evidence: Evidence
    ) -> tuple[FlatNetwork, Findings]:
        if evidence.fitted_trace:
            raise InputError(
                "Peak heights have a likelihood only once their parameters are fitted, which compare() does. "
                "They cannot be combined with uncertain parameters, and have no plan."
            )
        if not part.clusters or part.loci.links is None:
            return self.question(self._pruned(hypothesis, evidence), evidence, part)[1:]
        pedigree = evidence.sexed(pedigree_of(hypothesis).including(evidence.readings))
        if self.family is not Family or self.origins or pedigree.inbreeding:
            raise InputError(
                "Haplotype counts serve one population without inbred founders, and the stock Family. Leave "
                "them out, and one marker of each cluster is used."
            )
        [order] = chains_of(part.loci.links.after)
        family = XFamily(
            pedigree=pedigree,
            loci=[part.loci.loci[row] for row in order],
            recombination=part.loci.links.recombination[order[1:]].tolist(),
            clusters=part.clusters,
            mutation=self.mutation,
            genotype=self._readout,
        )
        by_locus = list(zip(family.loci, part.rows[order, None], strict=True))
        readings = {
            person: {locus.name: reading.at(locus, row) for locus, row in by_locus}
            for person, reading in evidence.readings.items()
        }
        return flatten(family), family.findings(readings)

    @property
    def _has_stock_classes(self) -> bool:
        return self.family is Family and self.genotype is Readout

    @cached_property
    def _is_plain(self) -> bool:
        """Whether all classes and models are ours, and all parameters are plain numbers."""
        return (
            self._has_stock_classes
            and as_mutation(self.mutation).is_stock
            and not isinstance(self.theta, Node)
        )

    @property
    def _readout(self) -> Callable[..., Readout]:
        return partial(self.genotype, error=self.error) if self.error else self.genotype

    def _advice(self, hypothesis: Hypothesis) -> str:
        """Only changes that are still open."""
        changes = []
        pedigree = pedigree_of(hypothesis)
        if pedigree.parents and not all(map(_is_simple, (self.mutation.male, self.mutation.female))):
            changes.append("use the equal or proportional mutation model")
        if isinstance(self.theta, Node) or self.theta or any(origin.theta for origin in self.origins):
            changes.append("set theta to 0")
        changes.append("leave out distant relatives" if pedigree.parents else "name fewer untyped people")
        return f"To make the case smaller, {', or '.join(changes)}."


def _in_panel_order(parts: Sequence[Part], values: Sequence[Array]) -> Array:
    """One array from those of some parts, which together have all the loci."""
    if len(parts) < 2:
        return values[0] if parts else np.zeros(0)
    order = np.concatenate([part.rows for part in parts]).argsort()
    return np.concatenate(values, -1)[..., order]


def _seen(hypothesis: Hypothesis, evidence: Evidence) -> list[str]:
    """The typed people and the contributors."""
    return [*evidence.readings, *(hypothesis.people if isinstance(hypothesis, Contributors) else ())]


def _is_simple(model: MutationModel | None) -> bool:
    if isinstance(model, ByLocus):
        return all(map(_is_simple, [model.default, *dict(model.models).values()]))
    return model is None or isinstance(model, Equal | Proportional)


def _network(model: Assumptions, pedigree: Pedigree, loci: Loci, kind: Kind) -> tuple[Family, FlatNetwork]:
    family = model.family(
        pedigree=pedigree,
        loci=loci,
        theta=model.theta,
        mutation=model.mutation,
        origins=model.origins,
        genotype=model._readout,
        **({} if kind == "autosomal" else {"inheritance": kind}),
    )
    return family, flatten(family)


_remembered = lru_cache(maxsize=128)(_network)
