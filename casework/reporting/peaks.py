"""The sections of a report on a mixture with peak heights."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from math import inf, isfinite
from typing import TYPE_CHECKING

import numpy as np

from oobn.casework.case import Result
from oobn.casework.reporting.evidence import Evidence
from oobn.classes.likelihood.comparison import Comparison
from oobn.nodes import Array
from oobn.render.charts.peaks import peak_plots, probability_plot
from oobn.render.charts.plots import distribution_plot
from oobn.render.document.content import Block, Figure, Paragraph, Section, Table
from oobn.render.tables import estimate_words
from oobn.text import percents, ratio

if TYPE_CHECKING:
    from oobn.classes.peaks.fit import PeakFit


def peak_sections(result: Result, evidence: Evidence) -> Iterator[Section]:
    """None unless the hypotheses were fitted. An impossible hypothesis has no fit to show."""
    both = evidence.comparison
    fits = {i: both.fits[i] for i in evidence.detailed if both.fits and both.fits[i].log_likelihood > -inf}
    if not fits:
        return
    yield Section(
        "fit", "The model of the peak heights", [*_parameters(fits, evidence), *_checks(fits, evidence)]
    )
    yield Section("peaks", "The peaks, seen and expected", list(_peaks(fits, evidence)))
    tables = [
        block for i, fit in fits.items() for block in _genotypes(fit, result.case.typed, evidence.tag(i))
    ]
    if tables:
        text = (
            "For each untyped contributor, the most probable genotype and, where there is doubt, the next, "
            "each with its probability at the fitted parameters. Contributors with like shares cannot be "
            "told apart, and the likeliest genotypes at several loci need not be those of one person."
        )
        yield Section("unknowns", "The untyped contributors", [Paragraph(text), *tables])
    if result.case.other_numbers:
        yield _other_numbers(evidence, result.other_numbers)
    if count := result.case.non_contributors:
        yield _non_contributors(evidence, result.non_contributors(count))


def _parameters(fits: Mapping[int, PeakFit], evidence: Evidence) -> Iterator[Block]:
    yield Paragraph(
        "A peak's height is taken to follow a gamma distribution, whose mean is in proportion to the DNA "
        "that reaches it (Cowell et al. 2015). The parameters are not known. Under each hypothesis they "
        "were given the values that make the findings most probable, and the ratio compares those two "
        "maxima. Stutter is the share of a peak that appears one repeat shorter, and degradation the "
        "factor by which heights fall over 100 bases."
    )
    names = {name: None for fit in fits.values() for name in fit.estimates}
    rows = [
        [name[0].upper() + name[1:], *(_estimate(fit, name) for fit in fits.values())]
        for name in sorted(names, key=lambda name: not name.startswith("share"))
    ]
    rows.append(["Log likelihood", *(f"{fit.log_likelihood:.2f}".replace("-", "−") for fit in fits.values())])
    rows.append(["p-value of the fit", *(f"{fit.p_value:.2g}" for fit in fits.values())])
    caption = (
        "Standard errors are in brackets. A value on its bound, or one that the peaks hardly tell, has none."
    )
    yield Table(["Parameter", *map(evidence.tag, fits)], rows, range(1, len(fits) + 1), caption=caption)


def _estimate(fit: PeakFit, name: str) -> str:
    if name not in fit.estimates:
        return "–"
    value, error = estimate_words(fit.estimates[name])
    return value if fit.estimates[name].standard_error is None else f"{value} ({error})"


def _checks(fits: Mapping[int, PeakFit], evidence: Evidence) -> Iterator[Block]:
    yield Paragraph(
        "Each point below is one peak. If the model describes the heights, the points follow the diagonal, "
        "and each lies in the band 99 times in 100. A small p-value says that they stray further than "
        "chance allows."
    )
    for i, fit in fits.items():
        points = [1 - peak.above for peak in fit.probabilities]
        yield Figure(probability_plot(points), f"{len(points):,} peaks.", f"Under {evidence.tag(i)}")


def _peaks(fits: Mapping[int, PeakFit], evidence: Evidence) -> Iterator[Block]:
    yield Paragraph(
        "A dot is a peak that was seen, with one for each replicate. A bar is the height expected there, "
        "by contributor and with stutter. Heights are in relative fluorescence units, and each locus has "
        "its own scale. “Other” stands for all the alleles that no replicate showed."
    )
    for i, fit in fits.items():
        for number, picture in enumerate(peak_plots(fit.peaks)):
            yield Figure(picture, title=f"Under {evidence.named(i)}{', continued' if number else ''}")


def _genotypes(fit: PeakFit, typed: Collection[str], tag: str) -> Iterator[Table]:
    unknown = [name for name in fit.likelihood.contributors if name not in typed]
    found = [fit.genotypes(name) for name in unknown]
    if found:
        rows = [[locus, *(_likeliest(by_locus[locus]) for by_locus in found)] for locus in found[0]]
        header = [f"{name[0].upper()}{name[1:]} ({fit.shares[name]:.0%})" for name in unknown]
        yield Table(
            ["Locus", *header], rows, caption=f"Under {tag}. Each contributor's share is in the heading."
        )


def _likeliest(genotypes: Mapping[tuple[str, str], float]) -> str:
    shown = 1 if max(genotypes.values()) >= 0.99 else 2
    pairs = list(zip(genotypes, percents(genotypes.values()), strict=True))[:shown]
    return "; ".join(f"{'/'.join(pair)}\u00a0({share})" for pair, share in pairs)


def _other_numbers(evidence: Evidence, others: Mapping[int, Comparison | str]) -> Section:
    """`others` maps each change in the number of unknown people to its comparison, or to why it failed."""
    rows, reasons = [], []
    for change, both in sorted({0: evidence.comparison, **others}.items()):
        name = "as stated" if change == 0 else f"{abs(change)} {'more' if change > 0 else 'fewer'}"
        if isinstance(both, str):
            rows.append([name, "–", "–", "–"])
            reasons.append(f"With {name}: {both}")
        else:
            criteria = [
                f"{fit.aic:,.1f}" if isfinite(fit.aic) else "impossible"
                for fit in (both.fits[0], both.fits[-1])
            ]
            rows.append([name, ratio(both.log10_lr), *criteria])
    text = (
        "The number of contributors is assumed. Here the hypotheses were fitted again with other numbers of "
        "unknown people. Akaike's criterion (AIC) is lower for the number that the peaks support better."
    )
    header = ["Unknown people", evidence.columns[0], *(f"AIC, {evidence.tag(i)}" for i in (0, evidence.last))]
    stated = [at for at, row in enumerate(rows) if row[0] == "as stated"]
    table = Table(header, rows, range(1, 4), stated, " ".join(reasons))
    return Section("numbers", "Other numbers of contributors", [Paragraph(text), table])


def _non_contributors(evidence: Evidence, log10_lrs: Array) -> Section:
    reached = int(np.sum(log10_lrs >= evidence.log10_lr(0)))
    text = (
        f"These figures come from simulated profiles, and are not evidence in this case. {len(log10_lrs):,} "
        "people who did not contribute were put, one at a time, in the place of the person in question. "
        f"The largest of their ratios is {ratio(float(np.max(log10_lrs)))}, and {reached or 'none'} of them "
        "reached that of the case."
    )
    plot = distribution_plot({"Non-contributors": log10_lrs}, unit="people")
    return Section("non-contributors", "Simulated non-contributors", [Paragraph(text), Figure(plot)])
