"""Faster ways to contract must give the plain way's answer."""

import numpy as np
import pytest
from brute_pedigrees import random_pedigree
from random_networks import marginal, random_network

from oobn import Codes, flatten, function, limits, table
from oobn.classes import Kinship, Locus, Mutation, Stepwise
from oobn.inference.arithmetic import MAXIMAL, PLAIN
from oobn.inference.contraction.backward_sampling import BackwardWalk
from oobn.inference.contraction.schedule import quick_schedule, schedule_for
from oobn.inference.problem import NOTHING, Query, needed_steps
from oobn.inference.solving import Solver, solve
from oobn.inference.symbolic.lineages import FEW_TERMS, Expander


@pytest.mark.parametrize("seed", range(20))
def test_lifted_vectors_give_the_same_likelihood(seed):
    rng = np.random.default_rng(seed)
    locus, pedigree = Locus("L", dict(enumerate(rng.dirichlet([3] * 6), 8))), random_pedigree(rng, 11)
    model = Kinship(locus, 0, Mutation(Stepwise(0.05, 0.3), Stepwise(0.01, 0.3)))
    profiles = {person: {"L": tuple(rng.choice(locus.alleles, 2))} for person in pedigree.people[-5:]}
    family, network = model.network(pedigree)
    problem = network.problem(family.findings(model.readings(profiles)))[0]
    expander = Expander(problem.structure, problem.pattern, (), FEW_TERMS)
    expander.run()
    lifted = expander.expansion().lifted
    expected = solve(problem, NOTHING, limits).log_evidence
    offer = Solver(NOTHING, limits, limits.budget, expansion=lifted).offer(problem)
    assert offer.run().log_evidence == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_a_searched_plan_is_no_worse_and_agrees_with_einsum(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(enumerate(rng.integers(2, 6, 12).tolist()))
    scopes = tuple((v, *map(int, rng.choice(v, min(v, 2), replace=False))) for v in sizes)
    factors = [rng.random([*map(sizes.get, scope), 1]) for scope in scopes]
    shapes, query = (scopes, tuple(sizes.items())), Query((5,), separately=bool(seed % 2))
    plan = schedule_for(*shapes, query, 500_000, 1e10)
    assert plan.cost <= quick_schedule(*shapes, query).cost
    operands = [x for factor, scope in zip(factors, scopes, strict=True) for x in (factor[..., 0], scope)]
    found = plan.run(factors, PLAIN)[plan.marginals.get(5, plan.total)]
    assert found[:, 0] == pytest.approx(np.einsum(*operands, [5], optimize=True), rel=1e-12)


@pytest.mark.parametrize("seed", range(300, 330))
def test_zero_propagation_equals_enumeration(seed):
    """With a budget of 0, even the smallest network is worth shrinking."""
    case = random_network(seed)
    findings, weighted = case.findings(0.25)
    problem, _, _, log_scale = case.flat.problem(findings)
    variables = tuple(case.flat[path].index for path in case.paths)
    found = Solver(Query(variables, separately=True), limits, budget=0).offer(problem).run()
    assert np.exp(found.log_evidence[0] + log_scale) == pytest.approx(weighted.sum(), rel=1e-11)
    if not weighted.any():
        return
    for axis, posterior in enumerate(found.posteriors):
        assert posterior[0] == pytest.approx(marginal(weighted, axis), abs=1e-13)
    walk = BackwardWalk(problem, needed_steps(problem, variables), MAXIMAL, limits, budget=0)
    best, _ = walk.run(1, lambda logs, rows: logs.argmax(1)[rows])
    assert weighted[tuple(best[v].item() for v in variables)] == pytest.approx(weighted.max(), rel=1e-12)


def test_a_batch_whose_first_cases_shrink_more_than_the_last():
    """Each pair of six nodes has a child, so without a finding on them one table holds 8 ** 5 cells."""
    rng, size, count = np.random.default_rng(0), 8, 2400
    roots = {f"r{i}": table(rng.dirichlet([5] * size), states=range(size)) for i in range(6)}
    near = {
        f"{a}{b}": function(lambda x, y: abs(x - y) < 6, roots[a], roots[b])
        for a in roots
        for b in roots
        if a < b
    }
    network = flatten(**roots, **near)
    codes = np.where(np.arange(count) < count - 1, 3, -1)
    found = network.probability(dict.fromkeys(near, True) | dict.fromkeys(roots, Codes(codes)))
    priors = [network.table(root)[0] for root in roots]
    assert found[:-1] == pytest.approx(np.prod([p[3] for p in priors]), rel=1e-12)
    is_near = abs(np.subtract.outer(range(size), range(size))) < 6
    operands = [x for i, p in enumerate(priors) for x in (p, [i])]
    operands += [x for i in range(6) for j in range(i) for x in (is_near, [i, j])]
    assert found[-1] == pytest.approx(np.einsum(*operands, [], optimize=True), rel=1e-12)
