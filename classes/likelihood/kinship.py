"""The one driver: from hypotheses and evidence, through the network of each hypothesis, to a comparison."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from oobn.classes.genetics.loci import Loci
from oobn.classes.genetics.pedigree import Pedigree, Sex
from oobn.classes.genotypes import Profile, Reading
from oobn.classes.likelihood.assumptions import Assumptions
from oobn.classes.likelihood.bystanders import FEWEST, Bystanders, are_many
from oobn.classes.likelihood.checks import Checked, check_hypotheses
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.likelihood.evidence import Evidence, FittedStain, Stain
from oobn.classes.likelihood.hypothesis import Hypothesis, pedigree_of
from oobn.classes.likelihood.likelihoods import Likelihoods
from oobn.classes.likelihood.lineages import Lineage
from oobn.classes.likelihood.linkage import MOST_UNPLACED, Arrangement
from oobn.classes.likelihood.parts import by_kind
from oobn.errors import InputError, suggestion
from oobn.inference.limits import Limits
from oobn.inference.limits import limits as default_limits
from oobn.inference.planner import Plan
from oobn.nodes import Array

T = TypeVar("T")

RATIO_ERROR = 1e-6
"""The relative error that a ratio may have, with a proof, if it is too large to find exactly."""


class Total(NamedTuple):
    log_likelihood: Array
    error: Array
    """A proven bound on the relative error, or 0."""


@dataclass(frozen=True)
class Kinship(Assumptions):
    """The assumptions that all hypotheses share. `genotype` and `family` take a user's own classes.

    `error` is the chance that an allele of a profile is misread.

    >>> from oobn.classes import Locus, Mutation
    >>> model = Kinship(Locus("L", {"a": 0.1, "b": 0.9}), theta=0, mutation=Mutation())
    >>> hypotheses = {"father": Pedigree({"C": ("F", None)}), "unrelated": Pedigree()}
    >>> round(model.compare(hypotheses, {"F": {"L": ("a", "b")}, "C": {"L": ("a", "a")}}).lr, 6)  # 1 / (2 p)
    5.0
    """

    def compare(
        self,
        hypotheses: Mapping[str, Hypothesis],
        profiles: Mapping[str, Profile],
        *,
        trace: Stain | None = None,
        lineages: Sequence[Lineage[Any]] = (),
        sexes: Mapping[str, Sex] | None = None,
        priors: Sequence[float] | None = None,
        dropout: Mapping[str, ArrayLike] | None = None,
        checked: Checked | Mapping[str, Collection[str]] | None = None,
        exact: bool = False,
        limits: Limits | None = None,
    ) -> Comparison:
        """`profiles` holds the typed people: `{person: {locus: (allele, allele)}}`, and `dropout` is theirs.

        With a `trace`, each hypothesis gives its `Contributors`. `lineages` are the haplotypes of the Y and
        of mtDNA. Markers on the X need the `sexes` of typed people who are no parents.
        With `exact`, a case whose ratios could only be bounded is refused.
        A probable slip, such as two spellings of a name, stops the case unless it has been `checked`.
        """
        pedigrees = {name: pedigree_of(hypothesis) for name, hypothesis in hypotheses.items()}
        members = [person for origin in self.origins for person in origin.people]
        in_lineages = [person for lineage in lineages for person in lineage.calls]
        _check_named([*profiles, *in_lineages, *members, *(sexes or {})], pedigrees.values())
        evidence = self.evidence(profiles, dropout, trace, sexes, lineages)
        self._check_stated(pedigrees.values(), evidence)
        notes = check_hypotheses(pedigrees, profiles, self.loci, checked)
        found = self.weigh(hypotheses, evidence, priors, limits, exact=exact)
        return replace(found, notes=(*notes, *found.notes)) if notes else found

    def weigh(
        self,
        hypotheses: Mapping[str, Hypothesis],
        evidence: Evidence,
        priors: Sequence[float] | None = None,
        limits: Limits | None = None,
        *,
        exact: bool = False,
    ) -> Comparison:
        """As `compare`, without its checks of the names."""
        if len(hypotheses) < 2:
            raise InputError("A ratio needs two or more hypotheses, with different names.")
        evidence = evidence.with_sexes_in(map(pedigree_of, hypotheses.values()))
        questions = [(hypothesis, evidence) for hypothesis in hypotheses.values()]
        limits = (limits or default_limits).but(error=0.0) if exact else limits_for_ratios(self.loci, limits)
        found = self.likelihoods(questions, limits)
        notes = [note for lineage in evidence.lineages for note in lineage.notes]
        if found.arrangement.clusters and self.theta:
            notes.append("On the X, the haplotype counts stand for the subpopulation, so theta was not used.")
        is_inbred = any(pedigree_of(hypothesis).inbreeding for hypothesis in hypotheses.values())
        if is_inbred and found.arrangement.chains:
            notes.append("A founder's stated inbreeding was taken to act on each locus independently.")
        if is_inbred and "X" in found.arrangement.kinds:
            notes.append("A woman's stated inbreeding coefficient was used on the X too.")
        return found.comparison(tuple(hypotheses), priors, notes)

    def likelihoods(
        self, questions: Sequence[tuple[Hypothesis, Evidence]], limits: Limits | None = None
    ) -> Likelihoods:
        """Of each evidence under its hypothesis. All use the same loci and links, so they can be compared."""
        evidence = questions[0][1]
        if trace := evidence.fitted_trace:
            return self._fitted(trace, questions, limits)
        bystanders = self._bystanders(questions)
        asked, aside = questions, np.zeros(())
        if bystanders:
            reduced = [bystanders.set_aside(hypothesis) for hypothesis, _ in questions]
            asked = [(hypothesis, seen) for hypothesis, seen, _ in reduced]
            aside = np.array([factor for _, _, factor in reduced])
        lineages = [seen.of_lineages(pedigree_of(hypothesis)) for hypothesis, seen in questions]
        each_alone = [_once(partial(self.each_alone, *question, limits)) for question in asked]

        def along(arrangement: Arrangement) -> Likelihoods:
            found = [
                self._alone_and_linked(*question, alone, arrangement, limits)
                for question, alone in zip(asked, each_alone, strict=True)
            ]
            alone, linked, errors = map(_stacked, zip(*found, strict=True))
            if any(self.shares_nodes(hypothesis, seen) for hypothesis, seen in asked):
                arrangement = arrangement.as_one_group()
            return Likelihoods(arrangement, alone + aside, linked + aside, errors, lineages)

        return self.linkage.richest(self.loci, evidence.typed(self.loci), along, needs=each_alone)

    def total(
        self,
        hypothesis: Hypothesis,
        evidence: Evidence,
        arrangement: Arrangement,
        limits: Limits | None = None,
    ) -> Total:
        """Over all loci of one arrangement, for one case or for each of a batch."""
        parts = self.parts_to_weigh(hypothesis, evidence, arrangement)
        found = [self._of_part(part, hypothesis, evidence, limits) for part in parts]
        error = np.expm1(sum(-np.log1p(-each.errors).sum(-1) for each in found))
        lineages = sum(evidence.of_lineages(pedigree_of(hypothesis)).values())
        return Total(np.asarray(sum(each.linked.sum(-1) for each in found) + lineages), np.asarray(error))

    def log_likelihood(
        self,
        pedigree: Hypothesis,
        readings: Mapping[str, Reading],
        trace: Stain | None = None,
        limits: Limits | None = None,
    ) -> Array:
        """The natural logarithm at each locus by itself, or for each case of a batch.

        People who have a reading but are not in the pedigree are unrelated founders.
        """
        return self.each_alone(pedigree, Evidence(readings, trace), limits)[0]

    def plans(
        self, hypotheses: Mapping[str, Hypothesis], evidence: Evidence, limits: Limits | None = None
    ) -> dict[str, Plan]:
        """How the engine would find each likelihood, without any arithmetic."""
        limits = limits_for_ratios(self.loci, limits)
        evidence = evidence.with_sexes_in(map(pedigree_of, hypotheses.values()))
        exact = next(self.linkage.arrangements(self.loci, evidence.typed(self.loci)))
        plans = {}
        for name, hypothesis in hypotheses.items():
            for part in [*self.parts(), *self.linked_parts(hypothesis, evidence, exact)]:
                words = [name] if part.kind == "autosomal" else [name, part.kind]
                if part.loci.links:
                    words.append("linked")
                network, findings = self._entered(part, hypothesis, evidence)
                plans[", ".join(words)] = network.plan(findings, limits=limits)
        return plans

    def _check_stated(self, pedigrees: Collection[Pedigree], evidence: Evidence) -> None:
        """Stop where the ratio would rest on a guess: at the side of a relationship, or at a whole map."""
        placed = self.linkage.placed(self.loci)
        vague = [pedigree.unstated_side for pedigree in pedigrees if pedigree.unstated_side]
        if vague and (evidence.lineages or "X" in placed.kinds):
            raise InputError(
                f"{vague[0]!r} does not say whether the line runs through fathers or mothers, which decides "
                "the ratio on the X, the Y and mtDNA. Use a name that says so, or write out the Pedigree."
            )
        unplaced = int(np.isnan(placed.cM).sum())
        needs_map = unplaced > MOST_UNPLACED and self.linkage.function != "none"
        if needs_map and any(pedigree.shows_linkage(evidence.readings) for pedigree in pedigrees):
            raise InputError(
                f"{unplaced:,} loci have no position, and so many cannot all be unlinked. Give Kinship their "
                'map as linkage=Linkage(map), or take them as independent with Linkage(function="none").'
            )

    def _fitted(
        self, trace: FittedStain, questions: Sequence[tuple[Hypothesis, Evidence]], limits: Limits | None
    ) -> Likelihoods:
        """All loci share the parameters of a fit, so they are in one network, and not linked."""
        typed = questions[0][1].typed(self.loci)
        arrangement = next(self.linkage.arrangements(self.loci, typed))
        if any(self.linked_parts(*question, arrangement) for question in questions):
            arrangement = self.linkage.unlinked(self.loci, typed, "Linkage is not modelled with peak heights")
        *_, part = by_kind(self.loci, arrangement, arrangement.is_used, linked=False)
        fits, notes = trace.fits([self.question(*question, part) for question in questions], limits)
        logs = np.zeros((len(questions), len(self.loci.names)))
        logs[:, part.rows] = [fit.log_likelihoods for fit in fits]
        arrangement = replace(arrangement, notes=(*arrangement.notes, *notes))
        lineages = [evidence.of_lineages(pedigree_of(hypothesis)) for hypothesis, evidence in questions]
        return Likelihoods(arrangement, logs, logs, np.zeros_like(logs), lineages, fits)

    def _bystanders(self, questions: Sequence[tuple[Hypothesis, Evidence]]) -> Bystanders | None:
        """Only for many of them, all from one subpopulation, in a single case of the stock classes."""
        evidence = questions[0][1]
        if len(readings := evidence.readings) < FEWEST or any(each is not evidence for _, each in questions):
            return None
        if not any(are_many(pedigree_of(hypothesis), readings) for hypothesis, _ in questions):
            return None
        if not self._is_plain or not self.loci.names:
            return None
        if self.origins or self.linkage.haplotypes or (self.theta and self.error):
            return None
        if any(reading.log_factor.shape != (len(self.loci.names),) for reading in readings.values()):
            return None
        is_x = np.zeros(len(self.loci.names), bool)
        is_x[self.linkage.placed(self.loci).kinds.get("X", [])] = True
        if is_x.any():
            evidence.sexed(Pedigree(others=readings))  # names those whose sex is not known

        def alone(person: str) -> Array:
            sexes = {"person": evidence.sexes[person]} if is_x.any() else {}
            return self.each_alone(Pedigree(), Evidence({"person": readings[person]}, sexes=sexes), None)[0]

        return Bystanders(evidence, self.loci, self.theta, is_x, alone)


def limits_for_ratios(loci: Loci, limits: Limits | None = None, ratio_error: float = RATIO_ERROR) -> Limits:
    """With the error that each locus may have, unless one is set. A ratio has those of two likelihoods."""
    limits = limits or default_limits
    return limits.but(error=limits.error or 0.49 * ratio_error / max(len(loci.names), 1))


def missing_person(pedigree: Pedigree, missing: str, remains: str) -> dict[str, Pedigree]:
    """Bonaparte's two hypotheses: the remains are the missing person, or are unrelated to the family."""
    if missing not in pedigree:
        raise InputError(f"{missing!r} is not in the pedigree.{suggestion(missing, pedigree.people)}")
    return {
        f"{remains} is {missing}": pedigree.renamed({missing: remains}),
        f"{remains} is unrelated": pedigree.including([remains]),
    }


def _once(work: Callable[[], T]) -> Callable[[], T]:
    """As `functools.cache`, whose making would add 3% to a small case."""
    found: list[T] = []

    def remembered() -> T:
        if not found:
            found.append(work())
        return found[0]

    return remembered


def _stacked(arrays: Sequence[Array]) -> Array:
    """One hypothesis's evidence may be a batch where another's is not."""
    are_alike = all(array.shape == arrays[0].shape for array in arrays)
    return np.array(arrays if are_alike else np.broadcast_arrays(*arrays))


def _check_named(people: Iterable[str], pedigrees: Collection[Pedigree]) -> None:
    named = {person for pedigree in pedigrees for person in pedigree.people}
    for person in people:
        if person not in named:
            raise InputError(
                f"No hypothesis names {person!r}.{suggestion(person, named)} "
                "An unrelated person is named with Pedigree(..., others=[...])."
            )
