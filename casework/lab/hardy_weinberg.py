"""The exact test of Hardy-Weinberg proportions (Levene 1949; Guo and Thompson 1992).

Given how often each allele was seen, the chance of a table of genotype counts is proportional to
2^(heterozygotes) / (product of the counts' factorials). The p-value sums the tables that are no more likely
than the one seen.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from oobn.nodes import Array

MOST_TABLES = 200_000
MOST_SAMPLES = 100_000
AT_ONCE = 500
ENOUGH_HITS = 400
"""Sampling stops at so many tables that count, where the error is 5% of p (Besag and Clifford 1991)."""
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
    table: Counter[frozenset[str]] = Counter()
    for pair, count in genotypes.items():
        table[frozenset(pair)] += count
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, table.total() + 1)))])
    seen = (
        sum(log(2) * count * (len(pair) - 1) - log_factorial[count] for pair, count in table.items()) + _TIE
    )
    copies = np.array([sum(n * pair.count(allele) for pair, n in genotypes.items()) for allele in names])
    if prod(min(a, b) + 1 for a, b in combinations(copies.tolist(), 2)) <= most_tables:
        return _listed(copies, seen, log_factorial)
    return _sampled(copies, seen, log_factorial)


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
    random, hits, samples = np.random.default_rng(0), 0, 0
    while hits < ENOUGH_HITS and samples < MOST_SAMPLES:
        hits += int((_random_log_weights(copies, log_factorial, random) <= seen).sum())
        samples += AT_ONCE
    p = (hits + 1) / (samples + 1)  # the table seen counts too, so p is never 0
    return HardyWeinberg(p, sqrt(p * (1 - p) / samples))


def _random_log_weights(copies: Array, log_factorial: Array, random: np.random.Generator) -> Array:
    """Of tables drawn allele by allele, in a time that does not grow with the people."""
    left = np.tile(np.sort(copies)[:, None], AT_ONCE)  # the copies that have no partner yet
    logs = np.zeros(AT_ONCE)
    for allele, its_copies in enumerate(left):
        people = left[allele:].sum(0) // 2
        # Of its copies, some take a person's first place; the others' second places may meet those.
        firsts = random.hypergeometric(people, people, its_copies)
        homozygotes = random.hypergeometric(firsts, people - firsts, its_copies - firsts)
        single, others = its_copies - 2 * homozygotes, 2 * people - its_copies
        logs += log(2) * single - log_factorial[homozygotes]
        for partners in left[:allele:-1]:
            if not single.any():
                break
            others = others - partners
            heterozygotes = random.hypergeometric(partners, others, single)
            logs -= log_factorial[heterozygotes]
            partners -= heterozygotes
            single = single - heterozygotes
    return logs
