"""The sections of a report that rest on random draws: uncertain parameters, and simulated cases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite, isnan
from typing import TYPE_CHECKING

from oobn.casework.case import Case, Result
from oobn.casework.reporting.evidence import Evidence
from oobn.casework.simulation.results import Ranking
from oobn.casework.simulation.simulate import next_relatives, simulate
from oobn.render.charts.plots import distribution_plot
from oobn.render.document.content import Block, Bullets, Facts, Figure, Paragraph, Section, Table

if TYPE_CHECKING:
    from oobn.classes.uncertain_ratio import Integrated


def integrated_summary(result: Result, fixed: Evidence) -> Iterator[Block]:
    """The first ratio is that of `oobn lr` and of the loci, so the integrated one must stand beside it."""
    if (integrated := result.uncertainty) is None:
        return
    about = "" if integrated.is_exact else "about "
    text = (
        f"That ratio takes the frequencies and a coancestry (θ) of {result.case.theta:g} as known. With "
        f"allowance for their uncertainty, the integrated ratio is {about}"
        f"{fixed.figures(integrated.log10_lr)}"
    )
    support = replace(fixed, comparison=integrated.comparison).support(0, fixed.last)
    yield Paragraph(f"{text}, which is {support}." if support else f"{text}.", is_key=True)


def uncertainty(integrated: Integrated | None, fixed: Evidence) -> Iterator[Section]:
    """`fixed` is the evidence at the stated theta and frequencies."""
    if integrated is None:
        return
    settings, figures = integrated.uncertainty, fixed.figures
    share = f"{100 * settings.level:g}%"
    draws = f"{len(integrated.log10_draws):,} random draws (seed {settings.seed})"
    text = (
        f"The parameters are not known exactly: {settings.describe()}. The probability of the findings "
        "under each hypothesis was therefore averaged over their possible values, and the integrated ratio "
        "is the ratio of those averages. "
    )
    text += "It is exact." if integrated.is_exact else "It is estimated numerically."
    rows = [
        [
            fixed.versus(i),
            figures(fixed.log10_lr(i)),
            figures(lr),
            "none" if integrated.is_exact or not isfinite(lr) else f"{integrated.log10_errors[i]:.2g}",
            " to ".join(map(figures, integrated.log10_intervals[i].tolist())),
        ]
        for i, lr in enumerate(integrated.log10_lrs[:-1].tolist())
    ]
    header = ["Comparison", "LR, fixed values", "LR, integrated", "Error", f"{share} interval"]
    caption = (
        "The error is the numerical error of log₁₀ LR. The interval holds "
        f"the central {share} of the ratios given by {draws} of the parameters, one at a time."
    )
    plot = distribution_plot({rows[0][0]: integrated.log10_draws}, unit="draws")
    blocks: list[Block] = [Paragraph(text), Table(header, rows, range(1, 5), caption=caption), Figure(plot)]
    yield Section("uncertainty", "Uncertain parameters", blocks)


def simulation(case: Case, evidence: Evidence) -> Iterator[Section]:
    if case.simulation is None:
        return
    first, last = evidence.tag(0), evidence.tag(evidence.last)
    found = simulate(case) if case.simulation.next is None else next_relatives(case)
    base = found.baseline if isinstance(found, Ranking) else found
    text = (
        f"These figures come from simulated profiles, and are not evidence in this case. "
        f"{base.settings.cases:,} cases were simulated under each hypothesis (seed {base.settings.seed}). "
        f"Their ratios for {first} against {last} show what such a test can be expected to give."
    )
    facts = {
        "Simulated people": ", ".join(base.settings.people or ()) or "only those in the table",
        "Real profiles kept": ", ".join(base.settings.given or ()) or "none",
    }
    if found is base:
        caption = (
            "The mean, the median and the percentiles are of log₁₀ LR; the rest are shares of the cases."
        )
        if not isnan(power := base.exclusion_power):
            facts["Exclusion power"] = (
                f"{first} was impossible in {round(power * base.settings.cases):,} of the "
                f"{base.settings.cases:,} cases in which {last} was true"
            )
    else:
        caption = (
            f"The most useful person to type comes first. The mean, its error and the share are for {first} "
            f"being true. The exclusion power is the chance that {first} proves impossible if {last} is true."
        )
    header, *rows = found.table()
    table = Table(header, rows, range(1, len(header)), caption=caption)
    curves = "One curve for each true hypothesis." if found is base else f"If {first} is true."
    blocks: list[Block] = [Paragraph(text), Facts(facts), table, Figure(found.plot(), curves)]
    if notes := [note for note in found.notes if note not in case.notes]:
        blocks.append(Bullets(notes))
    yield Section("simulation", "What simulated cases show", blocks)
