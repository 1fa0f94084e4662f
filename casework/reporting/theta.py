"""The section of a report that shows how the ratio depends on theta."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from math import isfinite

from oobn.casework.case import Case
from oobn.casework.reporting.evidence import Evidence
from oobn.casework.reporting.people import in_detail, with_detailed_hypotheses
from oobn.casework.results.ratios import within
from oobn.classes.likelihood.comparison import Comparison
from oobn.classes.population import as_theta
from oobn.errors import TooLarge
from oobn.inference.limits import Limits, limits
from oobn.render.charts.axes import DASHES
from oobn.render.charts.plots import theta_plot
from oobn.render.document.content import Block, Figure, Paragraph, Section, Table

THETAS = (0.0, 0.01, 0.03, 0.05)
ERROR = 5e-4
"""The relative error that a ratio of three figures may have, if it is too large to find exactly."""
MOST_UNKNOWN = 3
"""With peak heights and more unknown contributors, the default thetas take too long."""


@dataclass(frozen=True)
class ThetaRange:
    case: Case
    evidence: Evidence
    log10_lrs: dict[float, list[float]]
    """For each theta, the ratios of the detailed hypotheses against the last."""
    skipped: list[float]
    """The thetas at which the case is too large."""
    error_bound: float
    """The largest among the ratios; 0 if all are exact."""

    @classmethod
    def of(cls, case: Case, evidence: Evidence, thetas: Iterable[float] | None) -> ThetaRange:
        """Thetas that the user chose are always tried, and the default ones if that is quick."""
        wanted = sorted({case.theta, *(THETAS if thetas is None else thetas)})
        for theta in wanted:
            as_theta(theta)
        main, part = evidence.comparison, with_detailed_hypotheses(case, evidence)
        if case.heights:  # no second stop at a fit that the case has passed
            part = replace(part, trace=replace(case.heights, fit_is_checked=True))
        lrs, bound = {}, 0.0
        if _has_one_theta(case):
            lrs[case.theta], bound = main.log10_lrs[evidence.detailed].tolist(), main.error_bound
        # The work is much the same at any theta above 0, so one refusal stands for them all.
        for _, run in groupby([theta for theta in wanted if theta not in lrs], bool):
            alike = {theta: part.with_theta(theta) for theta in run}
            with suppress(TooLarge):
                if thetas is None and not _is_quick(in_detail(case, evidence), list(alike)):
                    continue
                for theta, changed in alike.items():
                    found = changed.compare(_limits(case))
                    if _uses_other_links(found, main):
                        break
                    lrs[theta], bound = found.log10_lrs.tolist(), max(bound, found.error_bound)
        skipped = [theta for theta in wanted if theta not in lrs]
        return cls(case, evidence, dict(sorted(lrs.items())), skipped, bound)

    def summary(self) -> str:
        lrs, evidence, words = [at_theta[0] for at_theta in self.log10_lrs.values()], self.evidence, []
        if len(lrs) > 1 and all(map(isfinite, lrs)):
            low, high = evidence.figures(min(lrs)), evidence.figures(max(lrs))
            words += [
                f"For the values of θ tried, from {min(self.log10_lrs):g} to {max(self.log10_lrs):g},",
                f"the ratio for {evidence.versus()}",
                f"stays at {low}." if low == high else f"lies between {low} and {high}.",
            ]
        if self.skipped:
            words.append(f"The case is too large to compute again for θ = {self._skipped}.")
        return " ".join(words)

    @property
    def _skipped(self) -> str:
        return ", ".join(f"{theta:g}" for theta in self.skipped)

    def section(self) -> Section:
        evidence, used = self.evidence, self.case.theta if _has_one_theta(self.case) else None
        text = "Theta (θ) allows for shared distant ancestry among people who are not known to be related."
        if set(self.log10_lrs) - {used}:
            text += " Its true value is uncertain, so the ratio was computed again with other values"
            if self.case.model.origins:
                text += ", the same in every subpopulation"
            text += ". Nothing else was changed."
        if self.error_bound:
            text += f" Not all of these ratios are exact, but each is {within(self.error_bound)}."
        if self.skipped:
            text += (
                f" The ratio was not computed for θ = {self._skipped}, as that needs more time or memory "
                "than was allowed. The ratio there may differ considerably from the one reported."
            )
        thetas = sorted([*self.log10_lrs, *self.skipped])
        rows = [[f"{t:g} (used)" if t == used else f"{t:g}", *self._cells(t)] for t in thetas]
        stressed = [i for i, theta in enumerate(thetas) if theta == used]
        table = Table(["θ", *evidence.columns], rows, range(1, len(evidence.detailed)), stressed)
        return Section("theta", "The ratio at other values of θ", [Paragraph(text), table, *self._plot(used)])

    def _cells(self, theta: float) -> list[str]:
        if theta in self.skipped:
            return ["not computed"] * len(self.evidence.compared)
        return list(map(self.evidence.figures, self.log10_lrs[theta][:-1]))

    def _plot(self, used: float | None) -> list[Block]:
        evidence, curves = self.evidence, {}
        for at, i in enumerate(evidence.compared):
            curve = {theta: lrs[at] for theta, lrs in self.log10_lrs.items() if isfinite(lrs[at])}
            if len(curve) > 1:
                curves[f"{evidence.named(i)} against {evidence.tag(evidence.last)}"] = curve
        if not 0 < len(curves) <= len(DASHES):
            return []
        caption = f"{next(iter(curves))}. " if len(curves) == 1 else ""
        if used is not None:
            caption += "The dotted rule marks the θ that was used."
        return [Figure(theta_plot(curves, used), caption)]


def _limits(case: Case) -> Limits:
    """A ratio has the errors of two likelihoods at each locus."""
    return limits.but(error=0.49 * ERROR / len(case.loci))


def _is_quick(case: Case, thetas: list[float]) -> bool:
    """Whether all together keep to the limit of time, by the engine's estimate: a clock would vary."""
    if case.heights:  # a fit has no plan
        return max(hypothesis.unknown for hypothesis in case.contributors.values()) <= MOST_UNKNOWN
    plans = case.with_theta(thetas[0]).plans(_limits(case)).values()
    return len(thetas) * sum(plan.seconds for plan in plans if plan.is_within_limits) <= limits.seconds


def _uses_other_links(found: Comparison, main: Comparison) -> bool:
    """A case that is too large falls back on fewer markers or links, and would then show more than theta."""
    links = [[group.loci for group in both.groups] for both in (found, main)]
    return found.left_out.keys() != main.left_out.keys() or links[0] != links[1]


def _has_one_theta(case: Case) -> bool:
    return all(origin.theta in (None, case.theta) for origin in case.model.origins)
