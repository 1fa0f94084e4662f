"""Simulated mixtures, and simulated people who are not in a mixture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from oobn.classes.genetics.loci import SILENT, Loci
from oobn.classes.genetics.pedigree import Pedigree
from oobn.classes.genotypes import Profile
from oobn.classes.likelihood.hypothesis import UNKNOWN, Contributors
from oobn.classes.likelihood.kinship import Kinship
from oobn.classes.peaks.gamma import GammaModel, PeakParameters
from oobn.classes.peaks.heights import PeakHeights
from oobn.classes.peaks.ladder import Ladder
from oobn.errors import ModelError
from oobn.inference.trellis.frontier import Entries
from oobn.nodes import Array

Genotypes = dict[str, tuple[str, str]]
"""One person's two alleles at each locus. They may be silent."""


def simulate_heights(
    model: Kinship,
    contributors: Contributors,
    parameters: PeakParameters,
    like: PeakHeights,
    profiles: Mapping[str, Profile] | None = None,
    *,
    seed: int | np.random.Generator,
) -> tuple[PeakHeights, dict[str, Profile]]:
    """A simulated trace with the settings, replicates and loci of `like`; and everyone's profile.

    People with `profiles` keep them. The others are drawn given those, the unknown as "unknown 1" and so on.
    """
    rng = np.random.default_rng(seed)
    people = [*contributors.people, *(f"{UNKNOWN} {i + 1}" for i in range(contributors.unknown))]
    if len(parameters.shares) != len(people):
        raise ModelError(f"One share is needed for each of {', '.join(people)}.")
    [genotypes] = drawn_genotypes(model, contributors.pedigree.including(people), profiles or {}, 1, rng)
    carried = {
        name: {allele: 1.0 for person in people for allele in genotypes[person][name] if allele != SILENT}
        for name in model.loci.names
        if any(name in replicate for replicate in like.replicates)
    }
    ladder = Ladder(model.loci, [carried], like.stutter, like.sizes)
    shapes = _mean_heights(ladder, [genotypes[person] for person in people], parameters) / parameters.scale
    replicates = []
    for tested in like.replicates:
        heights = rng.gamma(shapes, parameters.scale)
        replicates.append({name: _peaks(ladder, heights, name, like, rng) for name in tested})
    trace = replace(like, replicates=replicates)
    return replace(trace, replicates=trace.peaks), {p: as_profile(pairs) for p, pairs in genotypes.items()}


def drawn_genotypes(
    model: Kinship, pedigree: Pedigree, profiles: Mapping[str, Profile], count: int, rng: np.random.Generator
) -> list[dict[str, Genotypes]]:
    """`count` times, the alleles of everyone in the pedigree, given the profiles."""
    family, network, findings = model.question(pedigree, model.evidence(profiles))
    nodes = {name: (person.p, person.m) for name, person in family.people.items()}
    samples = network.sample(
        count, findings, seed=rng, nodes=[node for pair in nodes.values() for node in pair]
    )
    alleles = {name: np.stack([samples[node] for node in pair], -1) for name, pair in nodes.items()}
    return [
        {name: _by_locus(model.loci, drawn[number]) for name, drawn in alleles.items()}
        for number in range(count)
    ]


def as_profile(genotypes: Genotypes) -> Profile:
    """What typing shows, which is not a silent allele."""
    visible = {name: [allele for allele in pair if allele != SILENT] for name, pair in genotypes.items()}
    return {name: (alleles[0], alleles[-1]) for name, alleles in visible.items() if alleles}


def _by_locus(loci: Loci, alleles: Array) -> Genotypes:
    return {name: (a, b) for name, (a, b) in zip(loci.names, alleles.reshape(-1, 2).tolist(), strict=True)}


def _mean_heights(ladder: Ladder, people: Sequence[Genotypes], parameters: PeakParameters) -> Array:
    """By position and locus. With all genotypes known, a position has one entry at each locus."""
    pairs = np.array([[genotypes[name] for name in ladder.loci.names] for genotypes in people], object)
    copies = (pairs == ladder.alleles[:, None, :, None]).sum(-1)
    rows = np.arange(len(ladder.loci.names))
    entries = [
        Entries(
            rows, np.vstack([copies[source.slot] * source.gives for source in position.sources if source])
        )
        for position in ladder.positions
    ]
    model = GammaModel(ladder, entries, len(people), np.ones(len(rows)), drop_in=0, rate=1)
    means = np.zeros(len(model.rows))
    means[model.live] = model.mean_heights(parameters).sum(0)
    return means.reshape(len(entries), -1)


def _peaks(
    ladder: Ladder, heights: Array, name: str, like: PeakHeights, rng: np.random.Generator
) -> dict[str, float]:
    """One locus of one replicate, in whole units. An allele that the table lacks is not called."""
    row = ladder.loci.names.index(name)
    locus = ladder.loci.loci[row]
    at_positions = zip(ladder.positions, heights[:, row], strict=True)
    peaks = {position.alleles[row]: height for position, height in at_positions if height > 0}
    if rng.random() < like.drop_in:
        visible = locus.probabilities[: len(locus.alleles)]
        allele = locus.alleles[rng.choice(len(visible), p=visible / visible.sum())]
        peaks[allele] = (
            peaks.get(allele, 0) + like.threshold_at(name) + rng.exponential(1 / like.drop_in_rate)
        )
    return {allele: float(round(height)) for allele, height in peaks.items() if allele in locus.frequencies}
