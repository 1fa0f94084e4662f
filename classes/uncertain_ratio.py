"""The likelihood ratio with theta and the frequencies integrated out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, inf, isfinite, log
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from oobn.classes.family import Family, extended
from oobn.classes.genetics.loci import Locus
from oobn.classes.genetics.pedigree import Sex
from oobn.classes.genotypes import Profile
from oobn.classes.likelihood.checks import Checked
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.likelihood.evidence import Evidence, Stain
from oobn.classes.likelihood.hypothesis import Hypothesis, pedigree_of
from oobn.classes.likelihood.kinship import Kinship
from oobn.classes.likelihood.likelihoods import Likelihoods
from oobn.classes.likelihood.lineages import Lineage
from oobn.classes.likelihood.parts import Part
from oobn.classes.uncertain import EDGE, DrawnFamily, ThetaPrior, TrialFamily, UncertainFamily, database_sizes
from oobn.errors import ModelError, TooLarge
from oobn.inference.limits import Limits
from oobn.inference.limits import limits as default_limits
from oobn.nodes import Array

FEWEST_DRAWS, MOST_DRAWS = 100, 100_000
FEWEST_EFFECTIVE = 30
THETAS = 100
"""The draws take this many values of theta, which are equally spaced quantiles of a large sample."""
KNOTS = 9
"""With drawn tables, what linkage adds is found at so many values of theta, and interpolated."""
RULE_SIZES = (8, 12, 18, 27, 40, 60, 90, 135)
STATED_LINKAGE = "In the integrated ratio, what linkage adds was taken at the stated frequencies."
DRAWN_LINKAGE = (
    "In the draws, what linkage adds was taken at the stated frequencies, and interpolated for a drawn theta."
)
CONVERGED = 1e-7
"""The rule for theta grows until no log10 likelihood changes by more than this."""


@dataclass(frozen=True)
class Uncertainty:
    """A prior on theta, shared by all loci; the number of alleles behind the table at each locus; or both.

    `level` is the share of the draws that the interval holds.
    """

    theta: ThetaPrior | None = None
    alleles_counted: Mapping[str, int] | None = None
    draws: int = 1000
    seed: int = 0
    level: float = 0.95

    def __post_init__(self) -> None:
        if self.theta is None and self.alleles_counted is None:
            raise ModelError("Nothing is uncertain. Give a prior for theta, uncertain frequencies, or both.")
        if not FEWEST_DRAWS <= self.draws <= MOST_DRAWS:
            raise ModelError(f"draws is {self.draws}, but must be from {FEWEST_DRAWS} to {MOST_DRAWS:,}.")
        if not 0 < self.level < 1:
            raise ModelError(f"The interval's level is {self.level}, but must be a share such as 0.95.")
        if self.seed < 0:
            raise ModelError(f"The seed is {self.seed}, but must be a whole number, 0 or more.")

    def describe(self) -> str:
        words = [] if self.theta is None else [f"theta is {self.theta}"]
        if self.alleles_counted:
            sizes = dict.fromkeys(f"{size(self.alleles_counted.values()):,}" for size in (min, max))
            words.append(f"frequencies are estimated from {' to '.join(sizes)} alleles")
        return "; ".join(words)

    def model(self, model: Kinship) -> Kinship:
        """`model` with the uncertain nodes in its networks, for drawing and for queries."""
        return _with(model, UncertainFamily, prior=self.theta, alleles_counted=self.alleles_counted)

    def compare(
        self,
        model: Kinship,
        hypotheses: Mapping[str, Hypothesis],
        profiles: Mapping[str, Profile],
        *,
        trace: Stain | None = None,
        sexes: Mapping[str, Sex] | None = None,
        lineages: Sequence[Lineage[Any]] = (),
        priors: Sequence[float] | None = None,
        dropout: Mapping[str, ArrayLike] | None = None,
        checked: Checked | Mapping[str, Collection[str]] | None = None,
        limits: Limits | None = None,
    ) -> Integrated:
        """As `Kinship.compare`, but each likelihood is a mean over all that is uncertain."""
        given: dict[str, Any] = {"trace": trace, "sexes": sexes, "lineages": lineages, "dropout": dropout}
        # The ratio at the stated values brings the checks of the names and the profiles.
        model.compare(hypotheses, profiles, checked=checked, limits=limits, **given)
        return self.weigh(model, hypotheses, model.evidence(profiles, **given), priors, limits)

    def weigh(
        self,
        model: Kinship,
        hypotheses: Mapping[str, Hypothesis],
        evidence: Evidence,
        priors: Sequence[float] | None = None,
        limits: Limits | None = None,
    ) -> Integrated:
        """As `compare`, without its checks."""
        evidence = evidence.with_sexes_in(map(pedigree_of, hypotheses.values()))
        questions = [(model._pruned(hypothesis, evidence), evidence) for hypothesis in hypotheses.values()]
        trials = _Trials(model, questions, (limits or default_limits).but(error=0))
        thetas, tables = self._draws(model)
        try:
            drawn = trials.at(thetas) if tables is None else trials.with_tables(thetas, tables)
        except TooLarge as error:
            raise TooLarge(f"{error} Or take the frequencies as known, and theta too.") from None
        effective, names = float(drawn.linked.shape[1]), tuple(hypotheses)
        notes = list(drawn.arrangement.notes)
        if tables and drawn.arrangement.chains:
            notes.append(DRAWN_LINKAGE)
        try:
            logs, errors = self._integral(trials)
        except TooLarge:
            if tables and drawn.arrangement.chains:
                notes.append(STATED_LINKAGE)
            logs, errors, effective = _mean_of_draws(drawn, 1 if thetas is None else THETAS)
        comparison = Comparison(names, ("all loci",), logs[:, None], priors, notes=tuple(notes))
        with np.errstate(invalid="ignore"):
            ratios = (drawn.totals - drawn.totals[-1]) / log(10)
        ratios[-1] = 0
        # Without tables, each value of theta stands for several draws.
        each = np.arange(self.draws) * ratios.shape[1] // self.draws
        thetas = None if thetas is None else thetas[each]
        return Integrated(
            self, comparison, bool(errors.max() < CONVERGED), errors, effective, ratios[:, each], thetas
        )

    def _draws(self, model: Kinship) -> tuple[Array | None, dict[str, Array] | None]:
        """The theta of each trial, and each locus's table in each."""
        rng, thetas = np.random.default_rng(self.seed), None
        if self.theta is not None:
            thetas = np.quantile(self.theta.draw(1000 * THETAS, rng), (np.arange(THETAS) + 0.5) / THETAS)
            thetas = thetas.clip(EDGE, 1 - EDGE)
        if self.alleles_counted is None:
            return thetas, None
        count = self.draws
        if thetas is not None:
            thetas = thetas.repeat(ceil(self.draws / THETAS))
            count = len(thetas)
        sizes = zip(model.loci.loci, database_sizes(model.loci, self.alleles_counted), strict=True)
        return thetas, {locus.name: _tables(locus, size, count, rng) for locus, size in sizes}

    def _integral(self, trials: _Trials) -> tuple[Array, Array]:
        """Each hypothesis's log likelihood, and the error that the rule for theta leaves in its ratio."""
        if self.theta is None:
            logs = trials.at(None, self.alleles_counted).totals[:, 0]
            return logs, np.zeros(len(logs))
        logs = np.full(len(trials.questions), np.nan)
        for count in RULE_SIZES:
            thetas, weights = self.theta.points(count)
            totals = trials.at(thetas, self.alleles_counted).totals
            with np.errstate(divide="ignore", invalid="ignore"):
                before, logs = logs, np.logaddexp.reduce(totals + np.log(weights), 1)
                changes = np.where(logs == -inf, 0, abs(logs - before)) / log(10)
            if changes.max() < CONVERGED / 2:
                break
        return logs, np.r_[changes[:-1] + changes[-1], 0]


@dataclass(frozen=True)
class _Trials:
    """The likelihoods of some questions, with an axis for trials of the uncertain values."""

    model: Kinship
    questions: Sequence[tuple[Hypothesis, Evidence]]
    limits: Limits

    def at(self, thetas: Array | None, alleles_counted: Mapping[str, int] | None = None) -> Likelihoods:
        """With a trial for each theta, or one at the stated theta. A database is integrated out."""
        model = _with(
            self.model,
            TrialFamily,
            trials=1 if thetas is None else len(thetas),
            thetas=None if thetas is None else thetas.clip(EDGE, 1 - EDGE),
            alleles_counted=alleles_counted,
        )
        return model.likelihoods(self.questions, self.limits)

    def with_tables(self, thetas: Array | None, tables: Mapping[str, Array]) -> Likelihoods:
        """A trial for each table. For speed, what linkage adds is taken at the stated table."""
        if any(self.model.shares_nodes(*question) for question in self.questions):
            raise ModelError(
                "Uncertain frequencies cannot be drawn for a family whose loci share a node. "
                "Ask the network of Uncertainty.model(model) instead."
            )
        count = len(next(iter(tables.values())))
        drawn = np.empty((len(self.questions), count, len(tables)))
        for whole in self.model.parts():
            for row in whole.rows:
                part = whole._replace(loci=self.model.loci.take(np.array([row])), rows=np.array([row]))
                drawn[..., row] = self._at_a_locus(part, thetas, tables[self.model.loci.names[row]])
        stated, weights = self.model.likelihoods(self.questions, self.limits), np.ones((count, 1))
        if thetas is not None and stated.arrangement.chains:
            knots, weights = _interpolation(thetas)
            stated = self.at(knots)
        with np.errstate(invalid="ignore"):
            added = np.where(stated.by_locus == -inf, 0, stated.linked - stated.by_locus)
        added = added.reshape(len(drawn), -1, len(tables))
        is_excluded = (added == -inf).any(1, keepdims=True)  # which holds at every theta above 0, or at none
        added = np.where(is_excluded, -inf, weights @ np.where(is_excluded, 0, added))
        return replace(stated, by_locus=drawn, linked=drawn + added, errors=np.zeros_like(drawn))

    def _at_a_locus(self, part: Part, thetas: Array | None, tables: Array) -> Array:
        model = _with(self.model, DrawnFamily, frequencies=tables, thetas=thetas)
        logs = []
        for hypothesis, evidence in self.questions:
            _, network, findings = model.question(hypothesis, evidence, part)
            factor = sum(reading.log_factor[part.rows] for reading in evidence.readings.values())
            logs.append(
                np.broadcast_to(network.log_probability(findings, limits=self.limits) + factor, len(tables))
            )
        return np.array(logs)


@dataclass(frozen=True, eq=False, repr=False)
class Integrated:
    """Ratios of mean likelihoods. Arrays have an entry for each hypothesis, against the last one."""

    uncertainty: Uncertainty
    comparison: Comparison
    is_exact: bool
    log10_errors: Array
    """What the rule for theta leaves; or standard errors, if the case is too large and draws are averaged."""
    effective_draws: float
    """How many equally weighted draws would be as good."""
    _ratios: Array
    thetas: Array | None
    """The theta of each draw, if it is uncertain."""

    @property
    def log10_lrs(self) -> Array:
        return self.comparison.log10_lrs

    @property
    def log10_intervals(self) -> Array:
        """The central range of the ratios that single draws give."""
        tail = (1 - self.uncertainty.level) / 2
        return np.quantile(self._ratios, [tail, 1 - tail], axis=1, method="inverted_cdf").T

    @property
    def log10_lr(self) -> float:
        """This and the next three are for the first hypothesis."""
        return self.comparison.log10_lr

    @property
    def log10_error(self) -> float:
        return float(self.log10_errors[0])

    @property
    def log10_interval(self) -> tuple[float, float]:
        low, high = self.log10_intervals[0].tolist()
        return low, high

    @property
    def log10_draws(self) -> Array:
        """The ratio at each draw of the parameters."""
        ratios: Array = self._ratios[0]
        return ratios

    @property
    def posteriors(self) -> dict[str, float]:
        return self.comparison.posteriors

    @property
    def notes(self) -> list[str]:
        notes = [note for note in self.comparison.notes if note in (DRAWN_LINKAGE, STATED_LINKAGE)]
        if self.effective_draws >= FEWEST_EFFECTIVE:
            return notes
        return [
            *notes,
            f"The integrated ratio rests on about {self.effective_draws:.0f} of the draws, so its "
            "error may be larger than stated. Use more draws, or check that the prior suits the profiles.",
        ]

    def to_dict(self) -> dict[str, Any]:
        """For JSON. A number that is not finite is None."""
        each = [
            {
                "log10_lr": lr if isfinite(lr) else None,
                "log10_error": error if isfinite(lr) else None,
                "log10_interval": [end if isfinite(end) else None for end in interval],
            }
            for lr, error, interval in zip(
                self.log10_lrs.tolist(),
                self.log10_errors.tolist(),
                self.log10_intervals.tolist(),
                strict=True,
            )
        ]
        posteriors = self.posteriors.items()
        return each[0] | {
            "assumptions": self.uncertainty.describe(),
            "exact": self.is_exact,
            "level": self.uncertainty.level,
            "draws": len(self.log10_draws),
            "effective_draws": self.effective_draws,
            "seed": self.uncertainty.seed,
            "hypotheses": [
                {"name": name, **figures, "posterior": p}
                for figures, (name, p) in zip(each, posteriors, strict=True)
            ],
        }

    def __repr__(self) -> str:
        low, high = self.log10_interval
        error = "exact" if self.is_exact else f"error {self.log10_error:.2g}"
        interval = f"{self.uncertainty.level * 100:g}% of draws from {low:.3f} to {high:.3f}"
        return f"<Integrated: log10 LR {self.log10_lr:.4f}, {error}; {interval}>"


def _with(model: Kinship, kind: type[Family], **parameters: Any) -> Kinship:
    family = model.family.func if isinstance(model.family, partial) else model.family
    hooks = ("subpopulation", "subpopulation_within", "subpopulations", "source")
    if any(getattr(family, hook, None) is not getattr(Family, hook) for hook in hooks):
        raise ModelError("Uncertainty needs a subclass of Family that leaves the subpopulations as they are.")
    return replace(model, family=extended(model.family, kind, **parameters))


def _tables(locus: Locus, size: int, count: int, rng: np.random.Generator) -> Array:
    p = locus.probabilities
    shares = np.where(p > 0, np.maximum(rng.gamma(size * p, size=(count, len(p))), EDGE**2), 0)
    tables: Array = shares / shares.sum(1, keepdims=True)
    return tables


def _interpolation(thetas: Array) -> tuple[Array, Array]:
    """A few values of theta, and for each of the `thetas` the weights of a polynomial through those.

    The logarithm of a likelihood bends most where theta is near an allele's frequency, so the polynomial is
    in the logarithm of theta plus a rare allele's frequency.
    """
    rare = 1e-3
    logs = np.log(thetas + rare)
    middle, reach = (logs.max() + logs.min()) / 2, np.ptp(logs) / 2 or 1e-9
    knots = chebyshev.chebpts1(KNOTS)
    at_knots, at_thetas = (chebyshev.chebvander(x, KNOTS - 1) for x in (knots, (logs - middle) / reach))
    return np.exp(middle + reach * knots) - rare, at_thetas @ np.linalg.inv(at_knots)


def _mean_of_draws(drawn: Likelihoods, thetas: int) -> tuple[Array, Array, float]:
    """The log likelihoods, the standard errors of the log10 ratios, and how many equal draws they are worth.

    Given theta, groups of linked loci are independent, so each is averaged over the tables by itself.
    """
    arrangement = drawn.arrangement
    is_alone = arrangement.is_used.copy()
    for _, rows in arrangement.chains:
        is_alone[rows] = False
    chains = [drawn.linked[..., rows].sum(-1, keepdims=True) for _, rows in arrangement.chains]
    parts = np.concatenate([drawn.linked[..., is_alone], *chains], -1).transpose(0, 2, 1)
    if thetas > 1:
        parts = _log_mean(parts.reshape(*parts.shape[:2], thetas, -1)).sum(1, keepdims=True)
    means, count = _log_mean(parts), parts.shape[-1]
    weights = np.exp(parts - np.where(means == -inf, 0, means)[..., None])
    errors = np.sqrt((weights - weights[-1]).var(-1, ddof=1).sum(1) / count) / log(10)
    haplotypes = [sum(kinds.values()) for kinds in drawn.lineages]
    return means.sum(1) + haplotypes, errors, count / float((weights**2).mean(-1).max())


def _log_mean(logs: Array) -> Array:
    means: Array = np.logaddexp.reduce(logs, -1) - log(logs.shape[-1])
    return means
