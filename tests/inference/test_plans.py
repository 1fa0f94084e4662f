"""Faster ways to contract must give the plain way's answer."""

import numpy as np
import pytest
from brute_pedigrees import random_pedigree

from oobn import limits
from oobn.classes import Kinship, Locus, Mutation, Stepwise
from oobn.inference.arithmetic import PLAIN
from oobn.inference.contraction.schedule import quick_schedule, schedule_for
from oobn.inference.problem import NOTHING, Query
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
