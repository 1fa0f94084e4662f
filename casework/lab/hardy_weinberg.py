"""The exact test of Hardy-Weinberg proportions (Levene 1949; Guo and Thompson 1992).

Given how often each allele was seen, the chance of a table of genotype counts is proportional to
2^(heterozygotes) / (product of the counts' factorials). The p-value sums the tables that are no more likely
than the one seen.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from oobn.nodes import Array

MOST_TABLES = 200_000
MOST_SHUFFLES = 100_000
ENOUGH_HITS = 400
"""Shuffling stops at so many tables that count, where the error is 5% of p (Besag and Clifford 1991)."""
_TIE = 1e-7


class HardyWeinberg(NamedTuple):
    p: float
    error: float = 0.0
    """The standard error if the tables were too many to list, and were sampled. Otherwise 0."""


def exact_test(genotypes: Mapping[tuple[str, str], int], most_tables: int = MOST_TABLES) -> HardyWeinberg:
    """Past `most_tables` to list, they are sampled. The same genotypes always give the same answer.

    >>> round(exact_test({("A", "A"): 1, ("B", "B"): 1}).p, 6)  # one of the three ways to pair four alleles
    0.333333
    """
    names = sorted({allele for pair in genotypes for allele in pair})
    pairs = np.repeat([[names.index(a), names.index(b)] for a, b in genotypes], list(genotypes.values()), 0)
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, len(pairs) + 1)))])
    seen = _log_weights(pairs[None], len(names), log_factorial)[0] + _TIE
    copies = np.bincount(pairs.ravel(), minlength=len(names))
    if prod(min(a, b) + 1 for a, b in combinations(copies.tolist(), 2)) <= most_tables:
        return _listed(copies, seen, log_factorial)
    return _sampled(copies, seen, log_factorial)


def _log_weights(samples: Array, alleles: int, log_factorial: Array) -> Array:
    """For each sample, which has a row of two allele numbers for each person."""
    first, second = samples[..., 0], samples[..., 1]
    genotypes = np.minimum(first, second) * alleles + np.maximum(first, second)
    # Each sample has a range of bins of its own.
    bins = genotypes + alleles**2 * np.arange(len(samples))[:, None]
    counts = np.bincount(bins.ravel(), minlength=len(samples) * alleles**2).reshape(len(samples), -1)
    return np.asarray(log(2) * (first != second).sum(1) - log_factorial[counts].sum(1))


def _listed(copies: Array, seen: float, log_factorial: Array) -> HardyWeinberg:
    """Try all counts of the heterozygotes. What is left of each allele must make whole homozygotes."""
    kinds = list(combinations(range(len(copies)), 2))
    if not kinds:
        return HardyWeinberg(1.0)
    heterozygotes = np.indices([min(copies[a], copies[b]) + 1 for a, b in kinds]).reshape(len(kinds), -1).T
    holds = np.array([[allele in kind for allele in range(len(copies))] for kind in kinds], int)
    left = copies - heterozygotes @ holds
    fits = ((left >= 0) & (left % 2 == 0)).all(1)
    heterozygotes, homozygotes = heterozygotes[fits], left[fits] // 2
    logs = log(2) * heterozygotes.sum(1) - log_factorial[heterozygotes].sum(1)
    logs -= log_factorial[homozygotes].sum(1)
    weights = np.exp(logs - logs.max())
    return HardyWeinberg(float(weights[logs <= seen].sum() / weights.sum()))


def _sampled(copies: Array, seen: float, log_factorial: Array) -> HardyWeinberg:
    """Shuffle the alleles among the people."""
    random, pool = np.random.default_rng(0), np.repeat(np.arange(len(copies)), copies)
    at_once = max(1, min(500, 2_000_000 // max(len(pool), len(copies) ** 2)))
    hits = shuffles = 0
    while hits < ENOUGH_HITS and shuffles < MOST_SHUFFLES:
        samples = random.permuted(np.tile(pool, (at_once, 1)), axis=1).reshape(at_once, -1, 2)
        hits += int((_log_weights(samples, len(copies), log_factorial) <= seen).sum())
        shuffles += at_once
    p = (hits + 1) / (shuffles + 1)  # the table seen counts too, so p is never 0
    return HardyWeinberg(p, sqrt(p * (1 - p) / shuffles))
