"""Profiles against one another, with no pedigree: samples of one person, and close relatives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oobn.casework.dvi.screen.codebook import Codebook
from oobn.casework.dvi.screen.linking import Linking, arrangements
from oobn.casework.dvi.screen.ratios import ratio_table, summed
from oobn.casework.dvi.screen.shapes import Shape, relation
from oobn.casework.workers import Runner
from oobn.classes.genetics.mutation import Mutation
from oobn.errors import TooLarge
from oobn.nodes import Array

SAME, PARENT, SIBLINGS, SECOND_DEGREE = "same person", "parent and child", "siblings", "second degree"
RELATIONS = {SAME: "same person", PARENT: "father", SIBLINGS: "siblings", SECOND_DEGREE: "half siblings"}
"""Each with the stock relationship that stands for it."""
CLOSE = (SAME, PARENT, SIBLINGS)
SAME_DROPOUT = 0.1
"""Samples of one person often differ by a lost allele, so that comparison allows at least this chance."""
CLEAR = 2.0
"""Remains are grouped only if one person explains them this much better, in log10, than two relatives do."""
MOST_CANDIDATES = 30_000_000
_BLOCK = 1024
_PAIRS_AT_ONCE = 20_000


class Link(NamedTuple):
    """Two samples that are far more likely related than not."""

    first: str
    second: str
    relation: str
    """The one that has the highest ratio."""
    log10_lrs: tuple[float, ...]
    """For each relation that was tried, in the order of `RELATIONS`, against unrelated people."""
    loci: int
    differing: int
    """The loci at which the two calls are not the same."""

    @property
    def log10_lr(self) -> float:
        return max(self.log10_lrs)


class Relation:
    """The ratios of one relation for any two calls at each marker: `squares[marker][first, second]`."""

    def __init__(self, codebook: Codebook, name: str, typing_error: float) -> None:
        self.name, shape = name, relation(RELATIONS[name])
        if name == SAME:
            model = replace(codebook.model, error=max(codebook.model.error, typing_error))
            codebook = replace(codebook, model=model).with_dropout(SAME_DROPOUT)
        self.linking = Linking(codebook, shape, next(arrangements(codebook)))
        self._in_pedigree = self.squares = _squares(codebook, shape)
        if any(dict(shape.parents)[shape.typed[0]]) and codebook.model.mutation != Mutation():
            # So far the typed one is a child under both hypotheses, whose alleles may have mutated.
            unrelated = (*shape.parents, ("other", (None, None)))
            as_child = _squares(
                codebook, shape._replace(parents=unrelated, typed=("other",), missing=shape.typed)
            )
            self.squares = [square + other.T for square, other in zip(self.squares, as_child, strict=True)]
        for square in self.squares:
            square[0] = square[:, 0] = 0

    def unlinked(self, first: Array, second: Array) -> Array:
        """For pairs of profiles, whose calls are by marker and pair. Either may be the parent."""
        orders = [(first, second), (second, first)] if self.name == PARENT else [(first, second)]
        totals: Array = np.max([np.sum([*_looked_up(self.squares, *order)], 0) for order in orders], 0)
        return totals

    def linkage_effect(self, first: Array, second: Array) -> Array:
        if not self.linking.chains:
            return np.zeros(first.shape[1])
        alone = np.stack(list(_looked_up(self._in_pedigree, first, second)), 1)
        effect: Array = self.linking.ratios(second.T[:, None], first.T[:, None], alone) - alone.sum(1)
        return effect


def _squares(codebook: Codebook, shape: Shape) -> list[Array]:
    """Each call in turn is the one reference of a family."""
    sizes = np.diff(codebook.starts)
    each = np.arange(sizes.max())[:, None, None]
    table = ratio_table(codebook, shape, each * (each < sizes)).logs
    return [
        table[start : start + size, :size].copy() for start, size in zip(codebook.starts, sizes, strict=False)
    ]


def _looked_up(squares: list[Array], first: Array, second: Array) -> Iterator[Array]:
    return (square.take(a * len(square) + b) for square, a, b in zip(squares, first, second, strict=True))


def find_links(
    codebook: Codebook,
    calls: Array,
    names: Sequence[str],
    least: float,
    runner: Runner,
    relations: Sequence[str] = CLOSE,
    sides: tuple[int, int] | None = None,
    typing_error: float = 0.0,
) -> list[Link]:
    """All pairs with a log10 ratio of `least` for some relation.

    With `sides`, the first of a pair is before the one position, and the second is from the other on.
    `typing_error` is allowed for each allele where two samples are one person's.
    """
    if len(names) < 2:
        return []
    jobs = [partial(Relation, codebook, name, typing_error) for name in relations]
    tables = [table for _, table in sorted(runner.each(jobs, len(jobs), "Relations"))]
    by_marker = np.ascontiguousarray(calls.T)
    pairs = _candidates(tables, calls, sides or (len(names), 0), least, runner)
    chunks = [pairs[:, start : start + _PAIRS_AT_ONCE] for start in range(0, pairs.shape[1], _PAIRS_AT_ONCE)]
    links: list[tuple[Any, ...]] = []
    for first, second in chunks:
        a, b = by_marker[:, first], by_marker[:, second]
        logs = np.stack([table.unlinked(a, b) for table in tables], 1)
        kept = (logs + [table.linking.gain for table in tables]).max(1) >= least
        if not kept.any():
            continue
        a, b, first, second, logs = a[:, kept], b[:, kept], first[kept], second[kept], logs[kept]
        logs += np.stack([table.linkage_effect(a, b) for table in tables], 1)
        is_typed = (a > 0) & (b > 0)
        columns = first, second, logs.argmax(1), logs, is_typed.sum(0), (is_typed & (a != b)).sum(0)
        links += zip(*(column[logs.max(1) >= least].tolist() for column in columns), strict=True)
    links.sort(key=lambda link: (-max(link[3]), link[0], link[1]))
    return [
        Link(names[a], names[b], relations[best], tuple(logs), *counts) for a, b, best, logs, *counts in links
    ]


def _candidates(
    tables: list[Relation], calls: Array, sides: tuple[int, int], least: float, runner: Runner
) -> Array:
    """A first pass in small whole numbers. They are rounded up from the best relation, so no pair is lost."""
    least -= max(table.linking.gain for table in tables)
    bounds = [np.max(squares, 0) for squares in zip(*(table.squares for table in tables), strict=True)]
    bounds = [np.maximum(bound, bound.T) for bound in bounds]
    highest = sum(bound.max() for bound in bounds)
    kind = np.int16 if len(bounds) < 1000 else np.int32
    scale = (np.iinfo(kind).max - 2 * len(bounds)) / (sum(abs(bound).max() for bound in bounds) + 1)
    threshold = int(np.clip(least * scale, np.iinfo(kind).min + 2, (highest + 1) * scale)) - 1
    bounds = [np.ceil(bound * scale).astype(kind) for bound in bounds]
    rows = calls + np.cumsum([0, *map(len, bounds[:-1])], dtype=np.int32)
    searched, begin = sides
    starts = range(0, searched, _BLOCK)
    blocks = ((start, calls[start : min(start + _BLOCK, searched)], max(start, begin)) for start in starts)
    jobs = (
        partial(_block, bounds, block, rows[later:], (start, later), threshold)
        for start, block, later in blocks
    )
    found, count = [], 0
    for _, pairs in runner.each(jobs, len(starts), "Profiles"):
        found.append(pairs)
        count += pairs.shape[1]
        if count > MOST_CANDIDATES:
            raise TooLarge(
                f"Over {MOST_CANDIDATES:,} pairs of profiles look alike. Check the frequencies, and that no "
                "sample is repeated thousands of times. In a screening, --no-links leaves this search out; "
                "in oobn relate, a higher --min-lr makes it smaller."
            )
    return np.hstack(found)


def _block(bounds: list[Array], block: Array, later: Array, offsets: tuple[int, int], least: int) -> Array:
    table = np.vstack([bound.take(calls, 1) for bound, calls in zip(bounds, block.T, strict=True)])
    kept = [start * len(block) + np.flatnonzero(sums >= least) for start, sums in summed(table, later)]
    second, first = np.divmod(np.concatenate(kept), len(block))
    first, second = first + offsets[0], second + offsets[1]
    return np.stack([first, second])[:, first < second].astype(np.int32)


def same_people(links: Sequence[Link], fullness: Mapping[str, tuple[int, ...]]) -> dict[str, str]:
    """For each sample that repeats a fuller one, that one. A fragment that fits two people joins neither."""
    alike: dict[str, list[str]] = {}
    for link in links:
        if link.log10_lrs[0] >= max(link.log10_lrs[1:]) + CLEAR:
            alike.setdefault(link.first, []).append(link.second)
            alike.setdefault(link.second, []).append(link.first)
    heads: set[str] = set()
    head_of = {}
    for sample in sorted(alike, key=fullness.__getitem__, reverse=True):
        if len(found := heads.intersection(alike[sample])) == 1:
            head_of[sample] = found.pop()
        elif not found:
            heads.add(sample)
    return head_of
