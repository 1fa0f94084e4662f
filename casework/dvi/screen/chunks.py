"""The work on one chunk: families of one shape against all victims. It runs in any process."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oobn.casework.dvi.screen.checks import needs_mutation, without_mutation
from oobn.casework.dvi.screen.codebook import Codebook
from oobn.casework.dvi.screen.linking import Linking, arrangements
from oobn.casework.dvi.screen.ratios import RatioTable, locus_ratios, ratio_table, summed
from oobn.casework.dvi.screen.shapes import Shape
from oobn.classes.genetics.mutation import Mutation
from oobn.classes.likelihood.kinship import RATIO_ERROR
from oobn.errors import TooLarge
from oobn.nodes import Array

PAIR = np.dtype(
    [
        ("victim", "i4"),
        ("target", "i4"),  # one missing person of one family
        ("part", "i4"),  # which of its references are left out; 0 for none
        ("log10_lr", "f8"),
        ("unlinked", "f8"),
        ("loci", "i4"),
        ("mismatches", "i4"),
    ]
)
MOST_EXCLUSIONS = 2
"""A pair that so few loci exclude is kept as a near miss, if the other loci support it strongly."""
_PAIRS_AT_ONCE = 10_000
_FEW_VICTIMS = 10
_ROUGH = 0.3
"""For more victims than that, the first pass accepts this error, spread over the markers."""
_NEGLIGIBLE = 0.01
_BAD_FIT = -1.0
"""Only below this log10 ratio at a locus can a silent allele make much of a difference."""
_EXCLUDED = -1e6
"""Stands for the logarithm of 0, so that one sum tells both how many loci exclude and what the rest say."""


class Outcome(NamedTuple):
    """Victims and targets are numbered as in the chunk."""

    pairs: Array
    near_misses: Array
    """Pairs whose `log10_lr` is that of the loci that do not exclude them."""
    highest: Array
    """For each family, no victim of a fitting sex has a higher log10 ratio."""
    simplified: tuple[str, ...] = ()
    """What was done because this shape is too large for exact linkage."""
    suspects: Array = np.empty(0, PAIR)
    """As `near_misses`, for loci that fit badly and at which the victim may have a silent allele."""


@dataclass(frozen=True, eq=False)
class Chunk:
    codebook: Codebook
    shape: Shape
    references: Array
    missing_sexes: Array
    victims: Array
    victim_sexes: Array
    """1 for male, -1 for female and 0 for unknown."""
    least: float
    """Pairs with a lower log10 ratio are not kept."""
    described: float
    """The log10 ratio from which a pair's mismatches are counted."""
    strong: float
    """The log10 ratio from which a near miss is kept."""
    doubts_silent: bool = False

    def __call__(self) -> Outcome:
        table, rows = self._table()
        *finer, coarsest = arrangements(self.codebook)
        for arrangement in finer:
            with suppress(TooLarge):
                return self._run(table, rows, Linking(self.codebook, self.shape, arrangement))
        return self._run(table, rows, Linking(self.codebook, self.shape, coarsest))

    def _run(self, table: RatioTable, rows: Array, linking: Linking) -> Outcome:
        """A first pass keeps the pairs that could reach the threshold. A second puts their ratios right."""
        margin, logs = linking.gain + table.error, table.logs
        rounding = rows.shape[1] ** 2 * max(-logs.min(), logs.max()) * np.finfo(np.float32).eps
        if rounding < _NEGLIGIBLE:  # shorter numbers are summed twice as fast
            margin, logs = margin + rounding, logs.astype(np.float32)
        pairs, near, highest, *_ = self._scan(logs, rows[:, linking.arrangement.is_used], self.least - margin)
        is_mother = (self.victim_sexes[pairs["victim"]] < 0) & self._has_two_sexes
        for is_female in False, True:
            positions = np.flatnonzero(is_mother == is_female)
            for start in range(0, len(positions), _PAIRS_AT_ONCE):
                some = positions[start : start + _PAIRS_AT_ONCE]
                victims, families = pairs["victim"][some], pairs["target"][some]
                calls = self.references[families], self.victims[victims, None]
                if table.error > RATIO_ERROR:
                    alone = locus_ratios(self.codebook, self.shape, *calls, is_female)
                else:
                    alone = table.logs[rows[victims], families[:, None]]
                pairs["log10_lr"][some] = linking.ratios(*calls, alone, self.least, is_female)
                pairs["unlinked"][some] = alone.sum(1)
        pairs = pairs[pairs["log10_lr"] >= self.least]
        if len(near) and table.error > RATIO_ERROR:
            calls = self.references[near["target"]], self.victims[near["victim"], None]
            alone = locus_ratios(self.codebook, self.shape, *calls)
            near["log10_lr"] = alone.sum(1, where=alone > -np.inf)
        near["unlinked"] = near["log10_lr"]
        for found in pairs, near:
            self._describe(found, table, rows)
        highest[highest > -np.inf] += margin
        outcome = Outcome(pairs, near, highest, linking.arrangement.notes)
        return outcome._replace(suspects=self._suspects(table.logs, rows)) if self.doubts_silent else outcome

    def _suspects(self, logs: Array, rows: Array) -> Array:
        is_doubted = np.resize(self.codebook.is_bare_homozygote, len(logs))[:, None] & (logs < _BAD_FIT)
        rests = summed(np.where(is_doubted, 0, logs).astype(np.float32), rows)
        pairs = np.concatenate([_pairs(start, sums, sums >= self.strong) for start, sums in rests])
        count = is_doubted[rows[pairs["victim"]], pairs["target"][:, None]].sum(1)
        found: Array = pairs[(count > 0) & (count <= MOST_EXCLUSIONS)]
        return found

    @property
    def _has_two_sexes(self) -> bool:
        """Whether the missing person's mutation rate depends on the victim."""
        mutation = self.codebook.model.mutation
        return bool(self.shape.unsexed) and mutation.male != mutation.female

    def _table(self) -> tuple[RatioTable, Array]:
        """The ratios by call, and each victim's rows among them."""
        codebook, rows = self.codebook, self.victims + self.codebook.starts[:-1]
        if self.least > -np.inf and len(self.victims) > _FEW_VICTIMS:
            codebook = replace(codebook, limits=codebook.limits.but(error=_ROUGH / len(codebook.markers)))
        table = ratio_table(codebook, self.shape, self.references, victims=self.victims)
        if self._has_two_sexes:
            rows[self.victim_sexes < 0] += len(table.logs)
            as_mother = ratio_table(codebook, self.shape, self.references, True, self.victims)
            table = RatioTable(np.vstack([table.logs, as_mother.logs]), max(table.error, as_mother.error))
        return table, rows

    def _scan(self, table: Array, rows: Array, least: float) -> Outcome:
        may_exclude = table.min() == -np.inf
        found, near = [np.empty(0, PAIR)], [np.empty(0, PAIR)]
        highest = np.full(table.shape[1], -np.inf)
        for start, sums in summed(table.clip(_EXCLUDED), rows):
            if may_exclude:
                exclusions = np.rint(sums / _EXCLUDED)
                rest = sums - exclusions * _EXCLUDED
                is_near = (exclusions > 0) & (exclusions <= MOST_EXCLUSIONS) & (rest >= self.strong)
                near.append(_pairs(start, rest, is_near))
                sums[exclusions > 0] = -np.inf
            found.append(_pairs(start, sums, sums >= least))
            sums[self.victim_sexes[start : start + len(sums), None] * self.missing_sexes < 0] = -np.inf
            np.maximum(highest, sums.max(0), out=highest)
        return Outcome(np.concatenate(found), np.concatenate(near), highest)

    def _describe(self, pairs: Array, table: RatioTable, rows: Array) -> None:
        """Count the loci of some pairs, and those at which the victim needs a mutation."""
        is_typed = self.references.max(1) > 0
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            some["loci"] = ((self.victims[some["victim"]] > 0) & is_typed[some["target"]]).sum(1)
        shown = np.flatnonzero(pairs["log10_lr"] >= self.described)
        if not len(shown):
            return
        victims, families = pairs["victim"][shown], pairs["target"][shown]
        if self.codebook.model.mutation != Mutation():
            # A locus at which the references themselves need a mutation is left out.
            mutated = needs_mutation(self.codebook, self.shape, self.references)
            strict = without_mutation(self.codebook)
            references, some = self.references * ~mutated[:, None], self.victims[victims]
            table = ratio_table(strict, self.shape, references, victims=some)
            rows = self.victims + strict.starts[:-1]
            table.logs[mutated.T.repeat(np.diff(strict.starts), 0)] = 0
        is_mismatch = table.logs == -np.inf
        pairs["mismatches"][shown] = sum(is_mismatch[column[victims], families] for column in rows.T)


def _pairs(start: int, sums: Array, is_kept: Array) -> Array:
    kept = np.flatnonzero(is_kept)
    pairs = np.zeros(len(kept), PAIR)
    pairs["victim"], pairs["target"] = start + kept // sums.shape[1], kept % sums.shape[1]
    pairs["log10_lr"] = sums.take(kept)
    return pairs
