"""Batches of simulated cases: sampled from a hypothesis's network, and weighed as real ones are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from oobn.classes.dropout import unseen
from oobn.classes.genotypes import Reading
from oobn.classes.likelihood.evidence import Evidence
from oobn.classes.likelihood.hypothesis import Hypothesis
from oobn.classes.likelihood.kinship import Kinship, Total, limits_for_ratios
from oobn.classes.likelihood.linkage import Arrangement
from oobn.classes.likelihood.parts import Part
from oobn.classes.mixtures import MixtureFamily, Trace, Traces
from oobn.inference.limits import Limits
from oobn.nodes import Array

_MOST_LOCI_ONE_BY_ONE = 100
_ALIKE = 0.85
_SLOW = 5
"""Linked cases that take fewer seconds together do not repay the start of other processes."""


class Batch(NamedTuple):
    calls: Array
    """Positions of alleles, or -1 for no call. Axes: the people, their two alleles, the cases, the loci."""
    peaks: Array
    """Whether each allele shows in a simulated trace. Axes: the replicates, cases, loci and states."""

    @classmethod
    def joined(cls, batches: Sequence[Batch]) -> Batch:
        calls, peaks = zip(*batches, strict=True)
        return cls(np.concatenate(calls, 2), np.concatenate(peaks, 1))

    def of_cases(self, cases: slice) -> Batch:
        return Batch(self.calls[:, :, cases], self.peaks[:, cases])


@dataclass(frozen=True, eq=False)
class Simulator:
    """Simulates the profiles of `people`, and perhaps a `trace`, given what is `known`."""

    model: Kinship
    arrangement: Arrangement
    known: Evidence
    people: Sequence[str]
    dropout: Mapping[str, Array]
    """For each of the people, at each locus."""
    trace: Trace | None
    """Gives the number of replicates, and the chances of dropout and drop-in."""
    limits: Limits

    def sample(self, hypothesis: Hypothesis, count: int, rng: np.random.Generator) -> Batch:
        loci, replicates = self.model.loci, len(self.trace.replicates) if self.trace else 0
        calls = np.full((len(self.people), 2, count, len(loci.names)), -1, np.int16)
        peaks = np.zeros((replicates, count, len(loci.names), loci.states.size), bool)
        evidence = self._blank()
        for part in self.model.parts_to_weigh(hypothesis, evidence, self.arrangement):
            family, network, findings = self.model.question(hypothesis, evidence, part)
            readouts = [family.people[person].gt for person in self.people]
            nodes = [node for readout in readouts for node in (readout.first, readout.second)]
            mixture = family.mixture if self.trace and isinstance(family, MixtureFamily) else None
            seen = list(mixture.findings()) if mixture else []
            findings = {node: finding for node, finding in findings.items() if node not in set(seen)}
            samples = network.sample(count, findings, seed=rng, nodes=[*nodes, *seen], limits=self.limits)
            for person, readout, called in zip(self.people, readouts, calls, strict=True):
                shown = [readout.first] if family.has_one_allele(person) else [readout.first, readout.second]
                alleles = np.array([samples.positions(node).reshape(count, -1) for node in shown])
                called[..., part.rows] = _called(alleles, part, self.dropout[person][part.rows], rng)
            if mixture:
                peaks[:, :, part.rows, : part.loci.states.size] = mixture.alleles_seen(samples)
        return Batch(calls, peaks)

    def _linked_seconds(self, hypotheses: Sequence[Hypothesis], batch: Batch, limits: Limits) -> float:
        """The time for the linked loci, by the engine's estimate. They must be within the limits."""
        model, evidence = self._at(np.arange(len(self.model.loci.names)), batch)
        seconds = 0.0
        for hypothesis in hypotheses:
            for part in model.linked_parts(hypothesis, evidence, self.arrangement):
                _, network, findings = model.question(hypothesis, evidence, part)
                plan = network.plan(findings, limits=limits)
                plan.check()
                seconds += plan.seconds
        return seconds

    def _total(self, hypothesis: Hypothesis, batch: Batch, rows: Array) -> Total:
        model, evidence = self._at(rows, Batch(batch.calls[..., rows], batch.peaks[:, :, rows]))
        return model.total(hypothesis, evidence, self.arrangement.of_rows(rows), self.limits)

    def _together(self, hypotheses: Sequence[Hypothesis], batch: Batch, rows: Array) -> tuple[Array, float]:
        """The log likelihoods of those loci, and the largest error. Slow chromosomes are jobs apart."""
        # A chain that a real case would be refused must not pass here, at the looser bound.
        each = self._linked_seconds(hypotheses, batch.of_cases(slice(1)), limits_for_ratios(self.model.loci))
        may_be_slow = each * batch.calls.shape[2] > _SLOW
        if (
            self.limits.spread
            and may_be_slow
            and self._linked_seconds(hypotheses, batch, self.limits) > _SLOW
        ):
            parts = [np.intersect1d(rows, on_it) for on_it in self.arrangement.chromosomes.values()]
            parts = [part for part in (*parts, np.setdiff1d(rows, np.concatenate(parts))) if len(part)]
            alone = replace(self, limits=self.limits.but(spread=None))
            jobs = [partial(alone._total, h, batch, part) for h in hypotheses for part in parts]
            totals = list(self.limits.spread(jobs))
        else:
            totals = [self._total(hypothesis, batch, rows) for hypothesis in hypotheses]
        shape = len(hypotheses), -1, batch.calls.shape[2]
        logs = np.reshape([total.log_likelihood for total in totals], shape).sum(1)
        errors = (
            np.reshape([np.broadcast_to(1 + total.error, shape[2]) for total in totals], shape).prod(1) - 1
        )
        return logs, float(errors.max())

    def weigh(self, hypotheses: Sequence[Hypothesis], batch: Batch) -> Iterator[tuple[Array, float]]:
        """Terms of the log likelihoods, with axes for the hypotheses and the cases; each with its error."""
        blank, used = self._blank(), np.flatnonzero(self.arrangement.is_used)
        is_together = self.arrangement.is_used & (len(used) > _MOST_LOCI_ONE_BY_ONE)
        for hypothesis in hypotheses:
            for part in self.model.linked_parts(hypothesis, blank, self.arrangement):
                is_together[part.rows] = True
        if is_together.any():
            yield self._together(hypotheses, batch, np.flatnonzero(is_together))
        # Cases with the same genotypes at a locus are weighed once.
        distinct = {row: _distinct(batch, row) for row in used[~is_together[used]].tolist()}
        for rows in _alike({row: len(examples) for row, (examples, _) in distinct.items()}):
            most = max(len(distinct[row][0]) for row in rows)
            cases = np.stack([np.resize(distinct[row][0], most) for row in rows], 1)
            model, evidence = self._at(
                rows, Batch(batch.calls[..., cases, rows], batch.peaks[:, cases, rows])
            )
            found = [model.each_alone(hypothesis, evidence, self.limits) for hypothesis in hypotheses]
            by_locus = np.array([logs.T for logs, _ in found])
            logs = np.sum([by_locus[:, i].take(distinct[row][1], 1) for i, row in enumerate(rows)], 0)
            yield logs, max(float(errors.max(0).sum()) for _, errors in found)

    def _at(self, rows: Array, batch: Batch) -> tuple[Kinship, Evidence]:
        """The model and all the evidence at some loci, which are those of the batch."""
        loci = self.model.loci.take(rows)
        evidence = self.known.at(loci, rows)
        readings = dict(evidence.readings)
        for person, (first, second) in zip(self.people, batch.calls, strict=True):
            readings[person] = Reading.of_codes(loci, first, second, self.dropout[person][rows])
        trace = Traces.like(self.trace, loci, batch.peaks) if self.trace else evidence.trace
        return replace(self.model, loci=loci), replace(evidence, readings=readings, trace=trace)

    def _blank(self) -> Evidence:
        """What is known, with a place for all that is to be simulated."""
        loci = self.model.loci
        nothing = dict.fromkeys(self.people, Reading.of(loci, {}))
        evidence = replace(self.known, readings={**self.known.readings, **nothing})
        if self.trace is None:
            return evidence
        every_allele = {locus.name: locus.alleles for locus in loci.loci}
        return replace(
            evidence, trace=replace(self.trace, replicates=[every_allele] * len(self.trace.replicates))
        )


def _called(alleles: Array, part: Part, dropout: Array, rng: np.random.Generator) -> Array:
    """What the laboratory would call. An allele that is left alone looks like a homozygote."""
    chances = np.broadcast_to(unseen(part.loci, dropout), (len(part.rows), part.loci.states.size))
    if chances.any():
        is_lost = rng.random(alleles.shape) < chances[np.arange(len(part.rows)), alleles]
        alleles = np.where(is_lost, -1, alleles)
        alleles = np.where(is_lost, alleles[::-1], alleles)
    return np.array([alleles.min(0), alleles.max(0)])


def _distinct(batch: Batch, row: int) -> tuple[Array, Array]:
    """One case of each kind at a locus, and the kind of each case."""
    width = batch.peaks.shape[-1] + 1
    columns = [(first + 1) * np.int64(width) + (second + 1) for first, second in batch.calls[..., row]]
    columns += [byte for replicate in np.packbits(batch.peaks[:, :, row], -1) for byte in replicate.T]
    kinds: Array = np.zeros(batch.calls.shape[2], np.int64)
    for column in columns:
        kinds = _ranks(kinds * (int(column.max()) + 1) + column)
    examples = np.empty(kinds.max() + 1, np.intp)
    examples[kinds] = np.arange(len(kinds))
    return examples, kinds


def _ranks(keys: Array) -> Array:
    """The position of each key among the different ones. Small keys need no sorting."""
    if keys.max() > 10 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    ranks: Array = np.cumsum(np.bincount(keys) > 0) - 1
    return ranks[keys]


def _alike(counts: Mapping[int, int]) -> list[Array]:
    """Groups of loci with about as many kinds of case. Each shares a network, and repeats a few cases."""
    groups: list[list[int]] = []
    for row in sorted(counts, key=counts.__getitem__, reverse=True):
        if groups and counts[row] >= _ALIKE * counts[groups[-1][0]]:
            groups[-1].append(row)
        else:
            groups.append([row])
    return [np.sort(group) for group in groups]
