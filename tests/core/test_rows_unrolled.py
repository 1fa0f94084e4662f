"""Random networks with rows, against the same networks with every row written out."""

import numpy as np
import pytest

from oobn import (
    Codes,
    Each,
    ImpossibleEvidence,
    Likelihood,
    choose,
    dirichlet,
    draw,
    flatten,
    function,
    per_row,
    shared,
    table,
)
from oobn.inference.rows.conditioning import MANY_SETTINGS

ROWS = 3


class Pair:
    """One random network in both forms. `copies` has, for each node, its node in each row of the unrolled."""

    def __init__(self, seed, urns):
        self.rng = rng = np.random.default_rng(seed)
        self.nodes, self.copies, self.is_shared, self.urns = {}, {}, {}, []
        for i in range(9):
            is_shared = i < 2 or rng.random() < 0.2
            if urns and i in (2, 3):
                self._add_urn(f"urn{i}", rng.random() < 0.6)
            self._add_node(f"n{i}", is_shared)
        self.plate = flatten(**self.nodes, rows=per_row(table(np.ones((ROWS, 1)), states=[0])))
        self.unrolled = flatten(
            **{f"{n}_{r}": c for n, row in self.copies.items() for r, c in enumerate(row)}
        )
        self.discrete = [name for name in self.nodes if name not in self.urns]

    def _add(self, name, is_shared, make, parents, by_row=None):
        """`make` takes the numbers, which have an axis for the rows, and the parents."""
        numbers = None if by_row is None else by_row[0] if len(by_row) == 1 else by_row
        self.nodes[name] = (shared if is_shared else per_row)(make(numbers, *map(self.nodes.get, parents)))
        made = [
            make(
                None if by_row is None else by_row[row % len(by_row)], *(self.copies[p][row] for p in parents)
            )
            for row in range(1 if is_shared else ROWS)
        ]
        self.copies[name], self.is_shared[name] = made * (ROWS // len(made)), is_shared

    def _add_urn(self, name, is_shared):
        rng = self.rng
        means = rng.dirichlet([2, 2], 1 if is_shared else ROWS)
        if self.urns and not is_shared and rng.random() < 0.6:
            self._add(name, is_shared, lambda _, wider: dirichlet(wider, 2.5), self.urns[:1])
        elif is_shared or rng.random() < 0.5:
            self._add(name, is_shared, lambda mean: dirichlet(mean, 1.7, states=range(2)), [], means)
        else:

            def make(mean, node):
                return dirichlet(mean, function(lambda state: 0.5 + 3 * state, node), states=range(2))

            self._add(
                name, is_shared, make, [rng.choice([n for n in self.nodes if n not in self.urns])], means
            )
        self.urns.append(name)

    def _add_node(self, name, is_shared):
        rng = self.rng
        allowed = [n for n in self.nodes if self.is_shared[n] or not is_shared]
        urns, discrete = [n for n in allowed if n in self.urns], [n for n in allowed if n not in self.urns]
        size, kind = int(rng.choice([2, 2, 3])), rng.choice(["table", "map", "choice", "draw"])
        parents = list(rng.choice(discrete, rng.integers(3))) if discrete else []
        shape = [len(self.nodes[parent].states) for parent in parents]
        options = [n for n in discrete if len(self.nodes[n].states) == size]
        if urns and (kind == "draw" or rng.random() < 0.3):
            if len(urns) == 2 and shape[:1] == [2]:
                self._add(name, is_shared, lambda _, *given: draw(choose(*given)), [parents[0], *urns])
            else:
                self._add(name, is_shared, lambda _, urn: draw(urn), [rng.choice(urns)])
        elif kind == "choice" and options and parents:
            self._add(name, is_shared, lambda _, *p: choose(*p), [parents[0], *rng.choice(options, shape[0])])
        elif kind == "map" and parents:
            results = rng.integers(size, size=shape)
            self._add(name, is_shared, lambda _, *p: function(results.item, *p, states=range(size)), parents)
        else:
            values = rng.random((1 if is_shared or rng.random() < 0.5 else ROWS, *shape, size))
            values *= rng.random(values.shape) < 0.85
            values[..., 0] += values.sum(-1) == 0
            values /= values.sum(-1, keepdims=True)
            self._add(name, is_shared, lambda v, *p: table(v, *p, states=range(size)), parents, values)

    def findings(self):
        """For the network with rows; and for the unrolled one, in a dict for each row."""
        rng, findings, by_row = self.rng, {}, [{} for _ in range(ROWS)]
        for name in rng.choice(self.discrete, 3, replace=False):
            size = len(self.nodes[name].states)
            kinds = [int(rng.integers(size)), Likelihood(2 * rng.random(size)), None]
            each = [kinds[rng.choice(3, p=[0.5, 0.35, 0.15])] for _ in range(ROWS)]
            findings[name] = each[0] if self.is_shared[name] else Each(each)
            for row in range(1 if self.is_shared[name] else ROWS):
                by_row[row][self.copies[name][row]] = each[row]
        return findings, by_row

    def in_rows(self, name, answer):
        """What `answer` gives for each copy of a node, in the shape that the network with rows gives it."""
        found = np.array([answer(copy) for copy in self.copies[name]])
        return found[0] if self.is_shared[name] else found


def possible_case(seed, urns):
    pair = Pair(seed, urns)
    while True:
        findings, by_row = pair.findings()
        unrolled = by_row[0] | by_row[1] | by_row[2]
        if pair.unrolled.probability(unrolled) > 0:
            return pair, findings, by_row, unrolled
        assert pair.plate.log_probability(findings).sum() == -np.inf
        with pytest.raises(ImpossibleEvidence):
            pair.plate.posteriors(findings)


@pytest.mark.parametrize("urns", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_probabilities_and_posteriors(seed, urns):
    pair, findings, by_row, unrolled = possible_case(seed, urns)
    so_far = [by_row[0], by_row[0] | by_row[1], unrolled]
    expected = [pair.unrolled.log_probability(some) for some in so_far]
    assert pair.plate.log_probability(findings).cumsum() == pytest.approx(expected, abs=1e-10)

    found, truth = pair.plate.posteriors(findings), pair.unrolled.posteriors(unrolled)
    for name in pair.discrete:
        expected = pair.in_rows(name, lambda copy: truth[pair.unrolled[copy].path].array)
        assert found[name].array == pytest.approx(expected, abs=1e-10)

    names = list(pair.rng.choice(pair.discrete, 3, replace=False))
    joints = [
        pair.unrolled.joint([pair.copies[n][row] for n in names], unrolled).array for row in range(ROWS)
    ]
    expected = joints[0] if all(map(pair.is_shared.get, names)) else np.array(joints)
    assert pair.plate.joint(names, findings).array == pytest.approx(expected, abs=1e-10)

    effects = pair.plate.effects("n0", findings)
    for name in findings:
        others = {node: finding for node, finding in unrolled.items() if node not in pair.copies[name]}
        expected = pair.unrolled.posterior("n0_0", others).array
        assert effects[name].without.array == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_most_probable_explanation(seed):
    pair, findings, _, unrolled = possible_case(seed, urns=False)
    found, expected = pair.plate.most_probable(findings), pair.unrolled.most_probable(unrolled)
    assert found.log_probability == pytest.approx(expected.log_probability)
    states = {
        copy: np.broadcast_to(found.states[name], ROWS)[row].item()
        for name in pair.discrete
        for row, copy in enumerate(pair.copies[name])
    }
    posterior = pair.unrolled.probability(states) / pair.unrolled.probability(unrolled)
    for node, finding in unrolled.items():
        if isinstance(finding, Likelihood):
            posterior *= finding.weights[states[node]]
    assert posterior == pytest.approx(expected.probability)


@pytest.mark.parametrize("urns", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_samples_have_the_joint_posterior_across_rows(seed, urns):
    pair, findings, _, unrolled = possible_case(seed, urns)
    count = 4000
    samples = pair.plate.sample(count, findings, seed=seed)
    for first, second in zip(pair.discrete, pair.discrete[1:] + pair.discrete[:1], strict=True):
        a, b = samples[first].reshape(count, -1)[:, 0], samples[second].reshape(count, -1)[:, -1]
        expected = pair.unrolled.joint([pair.copies[first][0], pair.copies[second][-1]], unrolled).array
        seen = np.zeros(expected.shape)
        np.add.at(seen, (a, b), 1 / count)
        assert (abs(seen - expected) <= 4.5 * np.sqrt(expected * (1 - expected).clip(0) / count) + 1e-9).all()


@pytest.mark.parametrize("urns", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_batch_with_so_many_settings_that_each_row_goes_by_itself(seed, urns):
    pair, findings, _, unrolled = possible_case(seed, urns)
    findings["rows"] = Codes(np.zeros((MANY_SETTINGS, ROWS), int))  # the same case again and again
    totals = pair.plate.log_probability(findings).sum(-1)
    assert totals == pytest.approx([pair.unrolled.log_probability(unrolled)] * MANY_SETTINGS, abs=1e-10)
    found, truth = pair.plate.posteriors(findings), pair.unrolled.posteriors(unrolled)
    for name in pair.discrete:
        expected = pair.in_rows(name, lambda copy: truth[pair.unrolled[copy].path].array)
        assert found[name].array[-1] == pytest.approx(expected, abs=1e-10)
