"""The plan as a value, limits that are passed in, and bounds that come back."""

import pickle

import numpy as np
import pytest
from random_networks import marginal, random_network

from oobn import Codes, InputError, TooLarge, coin, flatten, limits, table
from oobn.classes import Kinship, Locus, Mutation, Pedigree, Stepwise
from oobn.inference.engine import answer, plan
from oobn.inference.problem import NOTHING, Query

LOCUS = Locus("L", {10: 0.1, 11: 0.2, 12: 0.3, 13: 0.25, 14: 0.15})


def siblings(theta):
    model = Kinship(LOCUS, theta, Mutation(Stepwise(0.002), Stepwise(0.001)))
    family, network = model.network(Pedigree(dict.fromkeys("ABC", ("F", "M"))))
    findings = family.findings(model.readings({"A": {"L": ("10", "11")}, "B": {"L": ("10", "13")}}))
    return network.problem(findings)[0], network[family.people["C"].p].index


def grid(size):
    nodes, rng = {}, np.random.default_rng(0)
    for i, j in np.ndindex(size, size):
        parents = [nodes[place] for place in (f"{i - 1}x{j}", f"{i}x{j - 1}") if place in nodes]
        nodes[f"{i}x{j}"] = table(rng.dirichlet([1] * 4, [4] * len(parents)), *parents, states=range(4))
    return flatten(n=nodes).problem({f"n_{size - 1}x{size - 1}": 0})[0]


def test_a_plan_names_its_method_and_prints():
    found = plan(siblings(0.01)[0], None, NOTHING, limits)
    assert found.methods == ["lineages"]
    assert found.is_exact
    assert 0 < found.seconds < 0.1
    header, line = str(found).splitlines()[:2]
    assert header.split() == ["Cases", "States", "Method", "Seconds", "Gigabytes"]
    assert line.split()[:3] == ["1", "5", "lineages"]
    assert line.endswith("chosen, exact")


def test_a_plan_past_the_limits_prints_and_refuses_to_run():
    found = plan(grid(6), None, NOTHING, limits.but(seconds=1e-6))
    assert not found.is_within_limits
    assert "past the limits" in str(found)
    with pytest.raises(TooLarge, match=r"needs about .* s; oobn.limits.seconds is 1e-06"):
        found.run()
    with pytest.raises(TooLarge, match=r"GB; oobn.limits.gigabytes is 1e-06"):
        answer(grid(6), None, NOTHING, limits.but(gigabytes=1e-6))


def test_the_limits_that_are_passed_are_the_only_ones_read(monkeypatch):
    mine = pickle.loads(pickle.dumps(limits.but()))
    monkeypatch.setattr(limits, "gigabytes", 1e-12)
    monkeypatch.setattr(limits, "seconds", 1e-12)
    problem, child = siblings(0.01)
    assert answer(problem, None, Query((child,)), mine).posteriors[0].sum() == pytest.approx(1)


def test_an_unknown_method_is_named():
    problem = flatten(a=coin()).problem({})[0]
    with pytest.raises(InputError, match="Did you mean 'cubature'"):
        plan(problem, None, NOTHING, limits.but(method="cubatur"))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("method", ["lineages", "contraction"])
def test_each_method_without_draws_equals_enumeration(method, seed):
    case = random_network(seed)
    findings, weighted = case.findings(0.3)
    problem, _, _, log_scale = case.flat.problem(findings)
    forced = plan(problem, None, Query((case.flat[case.paths[1]].index,)), limits.but(method=method))
    if method == "lineages" and not problem.structure.has_lineages:
        assert not forced.is_within_limits
        return
    assert forced.methods == [method]
    found = forced.run()
    assert np.exp(found.log_evidence[0] + log_scale) == pytest.approx(weighted.sum(), 1e-11, 0)
    if weighted.sum():
        assert found.posteriors[0][0] == pytest.approx(marginal(weighted, 1), 1e-11, 0)


def test_cases_with_other_findings_are_planned_apart():
    model = Kinship(LOCUS, 0.01, Mutation())
    family, network = model.network(Pedigree({"C": ("F", None)}))
    findings = {family.people["F"].gt.first: Codes([0, -1, 1])}
    problem = network.problem(findings)[0]
    found = plan(problem, None, Query((network[family.people["C"].m].index,)), limits)
    assert sorted(group.problem.count for group in found.groups) == [1, 2]
    p = LOCUS.probabilities
    expected = [0.99 * p + 0.01 * np.eye(5)[0], p, 0.99 * p + 0.01 * np.eye(5)[1]]
    assert found.run().posteriors[0] == pytest.approx(np.array(expected))


def test_without_draws_a_few_cases_share_one_plan_whatever_their_findings():
    model = Kinship(LOCUS, 0, Mutation())
    family, network = model.network(Pedigree({"C": ("F", None)}))
    problem = network.problem({family.people["F"].p: Codes([0, -1, 1])})[0]
    found = plan(problem, None, Query((network[family.people["C"].p].index,)), limits)
    assert len(found.groups) == 1
    p = LOCUS.probabilities
    assert found.run().posteriors[0] == pytest.approx(
        np.array([np.eye(5)[0] + p, 2 * p, np.eye(5)[1] + p]) / 2
    )


@pytest.mark.parametrize(("cases", "groups"), [(10, 1), (20_000, 3)])
def test_rows_go_together_unless_each_has_many_cases(cases, groups):
    chances = np.array([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]])
    network = flatten(x=table(chances, states="ab"))
    findings = {"x": Codes(np.ones((cases, 3), int))}
    assert len(network.plan(findings).groups) == groups
    assert network.probability(findings)[-1] == pytest.approx(chances[:, 1])
