"""Chained nodes against the same network unrolled, where each row's node is a child of the one before."""

from itertools import product

import numpy as np
import pytest

from oobn import (
    Codes,
    Each,
    ImpossibleEvidence,
    ModelError,
    States,
    TooLarge,
    chained,
    choose,
    coin,
    dirichlet,
    draw,
    flatten,
    function,
    per_row,
    shared,
    table,
)

ROWS = 5
SYMBOLS = 3


def flips(recombination):
    r = np.asarray(recombination, float)
    return np.stack([1 - r, r, r, 1 - r], -1).reshape(*r.shape, 2, 2)


class RandomFamily:
    """Pairs of roots, copied down by chained coins. Some coins are unfair, and some roots are seen."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.after = [[-1, 0, 1, 2, 3], [3, -1, -1, 1, 0], [-1, 4, 1, -1, -1]][seed % 3]
        self.means = rng.dirichlet([3] * SYMBOLS, ROWS)
        self.noise = rng.dirichlet([1] * SYMBOLS, SYMBOLS) * 0.2 + 0.8 * np.eye(SYMBOLS)
        self.has_urn = seed % 4 == 3
        self.parents = [tuple(rng.choice(2 + child, 2, replace=False)) for child in range(2)]
        self.coins = [
            (0.5, flips(rng.uniform(0, 0.3, ROWS)))
            if rng.random() < 0.8
            else (rng.choice([0.5, 0.2]), rng.dirichlet([1, 1], (ROWS, 2)))
            for _ in range(4)
        ]
        names = [f"{side}{person}" for person in range(4) for side in ("first", "second")]
        self.seen = {name: rng.integers(-1, SYMBOLS, ROWS) for name in names if name[-1] in "23"}
        extra = [("first0", "second0"), ("p1",), ("flip2",), (), ()][seed % 5]
        self.seen |= {name: rng.integers(-1, 2, ROWS) for name in extra}

    def row(self, mean, coins, declared=lambda node: node):
        states = range(SYMBOLS)
        q = declared(dirichlet(mean, 4.0, states=states)) if self.has_urn else None
        nodes = {f"flip{i}": flip for i, flip in enumerate(coins)}
        for person in range(4):
            for i, side in enumerate("pm"):
                if person < 2:
                    allele = draw(q) if self.has_urn else table(mean, states=states)
                else:
                    parent = self.parents[person - 2][i]
                    copied = choose(coins[2 * person - 4 + i], nodes[f"p{parent}"], nodes[f"m{parent}"])
                    allele = table(self.noise, copied, states=states)
                nodes[f"{side}{person}"] = allele
            phase, p, m = declared(coin()), nodes[f"p{person}"], nodes[f"m{person}"]
            nodes |= {f"first{person}": choose(phase, p, m), f"second{person}": choose(phase, m, p)}
        nodes["agree"] = function(lambda a, b: a == b, coins[0], coins[2])
        return nodes

    def with_rows(self):
        coins = [chained(coin(p), matrices, self.after) for p, matrices in self.coins]
        findings = {name: Codes(codes) for name, codes in self.seen.items()}
        return flatten(**self.row(self.means, coins, per_row)), findings

    def unrolled(self):
        made = {}

        def flip(i, row):
            if (i, row) not in made:
                (p, matrices), before = self.coins[i], self.after[row]
                made[i, row] = (
                    coin(p) if before < 0 else table(matrices[row], flip(i, before), states=(False, True))
                )
            return made[i, row]

        nodes = {
            f"{name}_{row}": node
            for row in range(ROWS)
            for name, node in self.row(self.means[row], [flip(i, row) for i in range(4)]).items()
        }
        findings = {
            f"{name}_{row}": Codes(codes[row]) for name, codes in self.seen.items() for row in range(ROWS)
        }
        return flatten(**nodes), findings

    def enumerated(self, name=None):
        """The probability of the findings, and with `name` the posteriors, summed over every history."""
        settings = list(product((0, 1), repeat=4))
        each = []
        for row in range(ROWS):
            network = flatten(**self.row(self.means[row], [coin() for _ in range(4)]))
            findings = {key: Codes(codes[row]) for key, codes in self.seen.items()}
            names = [f"flip{i}" for i in range(4)]
            if name in names or name is None:
                joint = network.joint(names, findings).array.reshape(16, 1)
                joint = joint * np.eye(2)[[s[names.index(name)] for s in settings]] if name else joint
            else:
                joint = network.joint([*names, name], findings).array.reshape(16, -1)
            each.append(16 * joint * network.probability(findings))
        weights = np.ones([16] * ROWS)
        for row, before in enumerate(self.after):
            shape = [16 if axis in (row, before) else 1 for axis in range(ROWS)]
            if before < 0:
                prior = [
                    np.prod([(1 - p, p)[s] for s, (p, _) in zip(new, self.coins, strict=True)])
                    for new in settings
                ]
            else:
                prior = np.ones((1, 1))
                for _, matrices in self.coins:
                    prior = np.kron(prior, matrices[row])
                prior = prior if before < row else prior.T
            weights = (
                weights * np.reshape(prior, shape) * each[row].sum(1).reshape([-1] + [1] * (ROWS - row - 1))
            )
        posteriors = []
        for row, joint in enumerate(each):
            marginal = weights.sum(tuple(axis for axis in range(ROWS) if axis != row)) / weights.sum()
            posteriors.append(marginal @ (joint / np.maximum(joint.sum(1, keepdims=True), 1e-300)))
        return weights.sum(), np.array(posteriors)


@pytest.mark.parametrize("seed", range(20))
def test_evidence_and_posteriors_equal_the_sum_over_all_histories(seed):
    family = RandomFamily(seed)
    network, findings = family.with_rows()
    for name in (f"flip{seed % 4}", ["p0", "m3", "agree"][seed % 3]):
        evidence, posteriors = family.enumerated(name)
        assert network.log_probability(findings).sum() == pytest.approx(np.log(evidence), abs=1e-11)
        assert network.posterior(name, findings).array == pytest.approx(posteriors, abs=1e-11)


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5])
def test_the_most_probable_states_equal_those_of_the_unrolled_network(seed):
    family = RandomFamily(seed)
    (network, findings), (unrolled, all_findings) = family.with_rows(), family.unrolled()
    best = network.most_probable(findings)
    assert best.log_probability == pytest.approx(unrolled.most_probable(all_findings).log_probability)
    as_findings = {path: Each(states) for path, states in best.states.items()}
    given_findings = network.log_probability(as_findings).sum() - network.log_probability(findings).sum()
    assert given_findings == pytest.approx(best.log_probability)


@pytest.mark.parametrize("has_findings", [False, True])
@pytest.mark.parametrize("seed", [0, 1, 6])
def test_samples_have_the_joint_posterior_of_two_rows(seed, has_findings):
    family = RandomFamily(seed)
    (network, findings), (unrolled, all_findings) = family.with_rows(), family.unrolled()
    samples = network.sample(8000, findings if has_findings else {}, seed=seed)
    row = int(np.argmax(family.after))
    before = family.after[row]
    for first, second in (("flip0", "flip0"), ("flip3", "flip3"), ("p0", "flip1"), ("agree", "m3")):
        joint = unrolled.joint(
            [f"{first}_{before}", f"{second}_{row}"], all_findings if has_findings else {}
        ).array
        counts = np.zeros(joint.shape)
        np.add.at(counts, (samples.positions(first)[:, before], samples.positions(second)[:, row]), 1)
        assert counts / 8000 == pytest.approx(joint, abs=4 * 0.5 / 8000**0.5)


@pytest.mark.parametrize(
    "difference", [None, "mutation", "frequencies", "typed parent", "seen allele", "rates"]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_couple_changes_places_only_if_nothing_tells_them_apart(seed, difference):
    """Three children and three grandchildren. Findings that say nothing about the flips end all symmetry."""
    rng, states = np.random.default_rng(seed), range(SYMBOLS)
    means, noises = rng.dirichlet([3] * SYMBOLS, (2, ROWS)), rng.dirichlet([1] * SYMBOLS, (2, SYMBOLS))
    moves = [flips(rng.uniform(0, 0.3, ROWS)) for _ in range(2)]
    for matrices in moves:
        matrices.flags.writeable = False
    coins, findings = [], {}

    def meiosis(parent, is_maternal=False):
        coins.append(chained(coin(), moves[is_maternal and difference == "rates"]))
        noise = noises[int(is_maternal and difference == "mutation")] * 0.1 + 0.9 * np.eye(SYMBOLS)
        return table(noise, choose(coins[-1], *parent), states=states)

    def type_(p, m):
        phase = per_row(coin())
        for node in (choose(phase, p, m), choose(phase, m, p)):
            findings[node] = Codes(rng.integers(0, SYMBOLS, ROWS))

    father = [table(means[0], states=states) for _ in range(2)]
    mother = [table(means[int(difference == "frequencies")], states=states) for _ in range(2)]
    children = [(meiosis(father), meiosis(mother, is_maternal=True)) for _ in range(3)]
    for person in (children[1], children[2], *[father] * (difference == "typed parent")):
        type_(*person)
    for parent in (children[0], children[0], children[1]):
        type_(meiosis(parent), table(means[0], states=states))
    if difference == "seen allele":
        findings[children[0][0]] = Codes(rng.integers(0, SYMBOLS, ROWS))
    network = flatten(seen=list(findings))
    assert network.plan(findings).methods == [f"chain of {128 if difference else 64} settings"]
    unreduced = findings | dict.fromkeys(coins)
    assert network.plan(unreduced).methods == ["chain of 512 settings"]
    assert network.log_probability(findings) == pytest.approx(network.log_probability(unreduced), abs=1e-11)


def test_a_batch_gives_what_its_cases_give_one_by_one():
    family = RandomFamily(5)
    network, _ = family.with_rows()
    codes = {name: np.random.default_rng(i).integers(-1, 2, (40, ROWS)) for i, name in enumerate(family.seen)}
    batch = {name: Codes(values) for name, values in codes.items()}
    logs, posteriors = network.log_probability(batch), network.posterior("m2", batch).array
    for case in (0, 17, 39):
        findings = {name: Codes(values[case]) for name, values in codes.items()}
        assert logs[case] == pytest.approx(network.log_probability(findings), abs=1e-12)
        assert posteriors[case] == pytest.approx(network.posterior("m2", findings).array, abs=1e-12)


def test_a_shared_node_above_a_chain():
    moves, seen = np.array([[0.7, 0.2, 0.1], [0.0, 0.5, 0.5], [0.3, 0.3, 0.4]]), [0, 1, 1, 0]
    alarms = np.array([[[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]], [[0.5, 0.5]] * 3])
    state = chained(table({"low": 0.6, "middle": 0.4, "high": 0.0}), moves, rows=4)
    broken = shared(coin(0.3))
    alarm = table(alarms, broken, state, states=(0, 1))
    working = np.array([0.6, 0.4, 0]) * alarms[0, :, seen[0]]
    for signal in seen[1:]:
        working = working @ moves * alarms[0, :, signal]
    expected = 0.3 / 16 / (0.3 / 16 + 0.7 * working.sum())
    network = flatten(state=state, broken=broken, alarm=alarm)
    assert network.posterior(broken, {alarm: Each(seen)})[True] == pytest.approx(expected, rel=1e-12)


def test_a_state_that_would_underflow_is_there_when_it_is_the_only_one_left():
    state = chained(coin(), np.eye(2), rows=401)
    signal = table([[0.999, 0.001, 0], [0.001, 0.499, 0.5]], state, states=range(3))
    network, findings = flatten(state=state, signal=signal), {signal: Each([0] * 400 + [2])}
    assert network.log_probability(findings).sum() == pytest.approx(2 * np.log(0.5) + 400 * np.log(0.001))
    assert network.posterior(state, findings)[True] == pytest.approx(np.ones(401))


def test_only_the_impossible_row_is_blamed():
    state = chained(coin(), np.eye(2), rows=4)
    network, findings = flatten(state=state), {state: Each([True, False, True, None])}
    assert network.probability(findings).tolist() == [0.5, 0, 1, 1]
    with pytest.raises(ImpossibleEvidence):
        network.posterior(state, findings)


def test_too_many_chained_nodes_are_refused_from_the_plan():
    states = {f"state{i}": chained(coin(), flips(0.1), rows=10) for i in range(200)}
    signals = {f"seen_{name}": table(flips(0.2), state, states=(0, 1)) for name, state in states.items()}
    alike = {
        f"{a}_{b}": function(int.__eq__, states[a], states[b])
        for a, b in zip(states, list(states)[1:], strict=False)
    }
    network = flatten(**states, **signals, **alike)
    with pytest.raises(TooLarge, match="needs about"):
        network.log_probability(dict.fromkeys(alike, True))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: chained(coin(), flips(0.1)), "A chain needs its rows"),
        (lambda: chained(coin(), np.eye(3), rows=3), "needs one 2 by 2 matrix"),
        (lambda: chained(function(bool, coin()), flips(0.1), rows=3), "without parents or rows"),
        (lambda: chained(coin(), [[0.5, 0.4], [0.5, 0.5]], rows=3), "must sum to 1"),
        (lambda: chained(coin(), flips(0.1), [-1, 0, 0]), "no two may follow the same one"),
        (lambda: chained(coin(), flips(0.1), [1, 0, -1]), "no loop"),
        (
            lambda: function(max, chained(coin(), flips(0.1), rows=2), chained(coin(), flips(0.1), [1, -1])),
            "run through the rows differently",
        ),
        (
            lambda: choose(
                chained(coin(), flips(0.1), rows=3),
                *[table([[1], [1]], states=States.per_row([["a"], ["b"]], ["x", "y"]))] * 2,
            ),
            "rows",
        ),
    ],
)
def test_a_chain_that_makes_no_sense_is_refused(make, message):
    with pytest.raises(ModelError, match=message):
        flatten(node=make())


@pytest.mark.parametrize("after", [[-1, 0, 1, 2, 3], [-1, 0, -1, -1, -1]])
def test_a_chain_of_fair_coins_also_gives_each_row_by_itself(after):
    chances = np.random.default_rng(0).dirichlet([1, 1], (ROWS, 2))
    flip = chained(coin(), flips([0.1] * ROWS), after)
    network = flatten(flip=flip, seen=table(chances, flip, states="ab"))
    found = network.evidence({"seen": "a"})
    assert np.exp(found.log_alone) == pytest.approx(chances[..., 0].mean(1), rel=1e-12)
    assert found.log_probability[1] != pytest.approx(found.log_alone[1])

    unfair = chained(coin(0.2), flips([0.1] * ROWS), after)
    network = flatten(flip=unfair, seen=table(chances, unfair, states="ab"))
    assert network.evidence({"seen": "a"}).log_alone is None
