from itertools import combinations

import numpy as np
import pytest
from random_networks import marginal, random_network

from oobn import (
    Each,
    ImpossibleEvidence,
    InputError,
    coin,
    constant,
    dirichlet,
    draw,
    flatten,
    function,
)


@pytest.mark.parametrize("seed", range(300, 330))
def test_the_most_probable_explanation(seed):
    case = random_network(seed)
    findings, weighted = case.findings(0.25)
    if not weighted.any():
        with pytest.raises(ImpossibleEvidence):
            case.flat.most_probable(findings)
        return
    found = case.flat.most_probable(findings)
    states = tuple(found.states[case.flat[path].path] for path in case.paths)
    assert weighted[states] == pytest.approx(weighted.max(), rel=1e-12)
    assert found.probability == pytest.approx(weighted.max() / weighted.sum(), rel=1e-11)
    for axis, posterior in enumerate(case.flat.posteriors(findings, case.paths).values()):
        assert posterior.array == pytest.approx(marginal(weighted, axis), abs=1e-13)


def test_explanations_of_a_batch_and_of_an_urn():
    rain, sprinkler = coin(0.2), coin(0.3)
    network = flatten(rain=rain, sprinkler=sprinkler, wet=function(max, rain, sprinkler))
    assert network.most_probable({"wet": Each([True, False])}).states["sprinkler"] == [True, False]
    with pytest.raises(InputError, match="Dirichlet"):
        flatten(x=draw(dirichlet([0.5, 0.5], 1, states="ab"))).most_probable()


@pytest.mark.parametrize("seed", range(400, 412))
def test_effects_equal_separate_queries(seed):
    case = random_network(seed, urns=seed % 2)
    findings = next(f for f, weighted in iter(case.findings, None) if weighted.any() and f)
    effects = case.flat.effects(case.paths[1], findings)
    for path, finding in findings.items():
        others = {key: value for key, value in findings.items() if key != path}
        effect = effects[case.flat[path].path]
        assert effect.alone.array == pytest.approx(case.flat.posterior(case.paths[1], {path: finding}).array)
        assert effect.without.array == pytest.approx(case.flat.posterior(case.paths[1], others).array)


@pytest.mark.parametrize("seed", range(500, 508))
def test_d_separation_agrees_with_networkx(seed):
    import networkx

    case = random_network(seed, urns=seed % 2)
    graph = networkx.DiGraph({v: v.parents for v in case.flat.variables}).reverse()
    for a, b in combinations(case.flat.variables, 2):
        given = {v for v in case.flat.discrete() if case.rng.random() < 0.3} - {a, b}
        assert case.flat.d_separated(a, b, given) == networkx.is_d_separator(graph, a, b, given)


def test_many_parents_with_one_state():
    heads = coin(0.25)
    total = function(lambda *parts: sum(parts), heads, *(constant(1) for _ in range(55)))
    assert flatten(total=total).posterior(total).array == pytest.approx(np.array([0.75, 0.25]))
