"""The bounded sum against exact answers, and the facts that its proof rests on."""

from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np
import pytest
from brute_pedigrees import random_pedigree
from brute_urns import MODELS, THETAS, enumerated, inherited, ladder, plain_problem, problem_of
from scipy.special import poch

from oobn import TooLarge, flatten, limits
from oobn.casework import Case
from oobn.classes import GeneticMap, Kinship, Linkage, Locus, Mutation, Origin, Panel, Pedigree
from oobn.inference.dirichlet.bounded import bounded_sum
from oobn.inference.dirichlet.gauss import gamma_rule
from oobn.inference.dirichlet.moments import gammas, scales, steps_of
from oobn.inference.engine import answer
from oobn.inference.problem import NOTHING, Query, Step

ROUNDING = 1e-11


def assert_within_its_bound(problem, query, error, exact):
    """Returns the largest error that was found."""
    found = bounded_sum(problem, query, limits.but(error=error), np.inf).run()
    bound = found.error.max()
    assert bound <= error
    value = np.exp(found.log_evidence)
    missed = [(abs(np.exp(exact[0]) - value) / value.clip(1e-300)).max()]
    for true, posterior in zip(exact[1], found.posteriors, strict=True):
        assert (true[posterior == 0] < ROUNDING).all()
        missed.append((abs(true - posterior) / (1 if query.separately else posterior.clip(1e-300))).max())
    assert max(missed) <= bound + ROUNDING
    return max(missed)


def test_steps_are_the_differences_of_gauss_rules_and_add_up_to_the_moments():
    alpha, n = np.array([0.05, 1.0, 7.0]), np.arange(10)
    steps = steps_of(alpha, 9) * ((alpha + 9) ** n[:, None])[..., None]
    assert steps.sum(2) == pytest.approx(poch(alpha, n[:, None]), rel=1e-13)
    for level in range(5):
        nodes, weights = gamma_rule(alpha, level + 1)
        powers = (weights * nodes ** n[:, None, None]).sum(2)
        assert steps[..., : level + 1].sum(2) == pytest.approx(powers, rel=1e-11)
        _, _, tilts, factors = gammas(alpha, 9)
        envelope = factors[:, level] * tilts ** n[:, None] * steps[..., level]
        assert (steps[..., level:].sum(2) <= envelope * (1 + 1e-13)).all()


@pytest.mark.parametrize("total", [1, 9, 99, 9999])
def test_the_scale_is_as_exact_as_it_says(total):
    nodes, weights, errors, most = scales(((float(total), 3, 10),))
    for n in range(3, 11):
        moment = Fraction(1, prod(range(total, total + n)))
        assert moment <= most * (1 + 1e-14) * nodes[0, 0] ** n
        for rule, error in zip(weights, errors, strict=True):
            value = sum(Fraction(w) * Fraction(s) ** n for w, s in zip(rule, nodes[:, 0], strict=True))
            assert abs(value / moment - 1) <= error + 1e-14


@pytest.mark.parametrize("seed", range(24))
def test_random_pedigrees(seed):
    rng = np.random.default_rng(200 + seed)
    locus, pedigree = ladder(rng, 6), random_pedigree(rng, 7)
    origins = [Origin("abroad", ["P0"], 0.05)] if seed % 5 == 0 else []
    model = Kinship(locus, THETAS[seed % 6], Mutation(MODELS[3], MODELS[seed // 6]), origins)
    calls = inherited(rng, pedigree, locus)
    if seed % 2:
        calls["P6"] = ("8", "13")  # most often a mutation
    family, network = model.network(pedigree)
    readings = model.readings({p: {"L": calls[p]} for p in ("P3", "P5", "P6")}, {"P5": seed % 3 / 10})
    problem = network.problem(family.findings(readings))[0]
    number = {v.path: v.index for v in network.variables if v.index >= 0}
    alleles = tuple(number[path] for path in number if "P4" in path and path.endswith(("first", "second")))
    flips = tuple(number[path] for path in number if path.endswith("flip"))[-3:]
    some = tuple(sorted(rng.choice(list(number.values()), 12, replace=False).tolist()))
    for query in (NOTHING, Query(alleles), Query(flips), Query(some, separately=True)):
        exact = answer(problem, None, query, limits)
        for error in (1e-7, 1e-2):
            assert_within_its_bound(problem, query, error, exact)


def test_a_loose_bound_leaves_something_out():
    rng = np.random.default_rng(0)
    pedigree = Pedigree({"A": ("F", "M"), "B": ("F", "M"), "C": ("A", "W"), "D": ("B", "V"), "E": ("B", "V")})
    model = Kinship(ladder(rng, 8), 0.03, Mutation(MODELS[3], MODELS[3]))
    problem = problem_of(model, pedigree, {"C": ("8", "9"), "D": ("9", "9"), "E": ("10", "9")})
    assert assert_within_its_bound(problem, NOTHING, 0.05, answer(problem, None, NOTHING, limits)) > 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_draws_may_meet_in_any_table(seed):
    rng = np.random.default_rng(seed)
    steps = [*[Step("draw", (), 0, 0)] * 4, Step("table", (0, 1), 1, 1), Step("choice", (4, 2, 3), 0)]
    steps.append(Step("table", (5, 0), 1, 1))
    tables = [rng.random(3) * 5**seed / 5, rng.dirichlet([1, 1], (3, 3))]
    problem = plain_problem(steps, tables, (3, 2), {2: rng.random(3), 6: rng.random(2)})
    joint = enumerated(problem)
    for query in (NOTHING, Query((4, 1)), Query(tuple(range(7)), separately=True)):
        posteriors = [np.einsum(joint, range(7), scope)[None] / joint.sum() for scope in query.scopes]
        for error in (1e-8, 1e-2):
            assert_within_its_bound(problem, query, error, (np.log(joint.sum()), posteriors))


def test_impossible_findings_have_no_probability():
    pedigree = Pedigree(dict.fromkeys("ABC", ("F", "M")))
    model = Kinship(ladder(np.random.default_rng(0), 8), 0.03, Mutation())
    problem = problem_of(model, pedigree, {"A": ("8", "9"), "B": ("10", "11"), "C": ("12", "13")})
    for query in (NOTHING, Query((0, 1)), Query((0, 1), separately=True)):
        found = bounded_sum(problem, query, limits.but(error=1e-6), np.inf).run()
        assert found.log_evidence == -np.inf and not any(posterior.any() for posterior in found.posteriors)


@pytest.mark.parametrize("dropout", [0, 0.1])
def test_siblings_who_share_alleles(dropout):
    parents = {"A": ("F", "M"), "B": ("F", "M"), "X": ("F", "M"), "E": ("B", "V"), "G": ("B", "V")}
    pedigree = Pedigree(parents | dict.fromkeys("CDH", ("A", "W")))
    calls = {"C": ("8", "9"), "D": ("9", "8"), "H": ("9", "9"), "E": ("10", "9"), "G": ("10", "11")}
    model = Kinship(ladder(np.random.default_rng(0), 5), 0.03, Mutation(MODELS[3], MODELS[3]))
    family, network = model.network(pedigree)
    readings = model.readings({p: {"L": call} for p, call in calls.items()}, {"H": dropout})
    problem, person = network.problem(family.findings(readings))[0], family.people["X"].gt
    for query in (NOTHING, Query(tuple(v.index for v in network.discrete([person.first, person.second])))):
        exact = answer(problem, None, query, limits.but(method="cubature"))
        assert_within_its_bound(problem, query, 1e-7, exact)


def test_an_underflow_is_not_taken_for_impossible_findings():
    steps = [*[Step("draw", (), 0, 0)] * 2, *(Step("table", (i % 2,), 0, 1) for i in range(4))]
    tables = [np.ones(3), np.array([[1, 0, 1e-100]] * 3)]
    problem = plain_problem(steps, tables, (3,), {variable: np.eye(3)[2] for variable in range(2, 6)})
    with pytest.raises(TooLarge, match="too improbable"):
        bounded_sum(replace(problem, floor=-1000.0), NOTHING, limits.but(error=1e-6), np.inf).run()


@pytest.mark.parametrize("linked", [False, True])
def test_all_posteriors_of_one_locus_include_the_urn(linked):
    loci = Panel(Locus(name, ladder(np.random.default_rng(i), 5).frequencies) for i, name in enumerate("AB"))
    linkage = Linkage(GeneticMap({"A": ("1", 0), "B": ("1", 5)}))
    model = Kinship(loci, 0.03, Mutation(MODELS[3], MODELS[3]), linkage=linkage)
    calls = {"C": {"A": ("8", "9"), "B": ("9", "9")}, "D": {"A": ("8", "10"), "B": ("9", "11")}}
    siblings = Pedigree(dict.fromkeys("CD", ("F", "M")))
    case = Case(model, {"full": siblings, "none": Pedigree()}, calls)
    family = case.network(linked=linked)
    network, findings = flatten(family), case.findings(family)
    paths = [variable.path for variable in network.variables]
    exact = network.posteriors(findings, paths)
    found = network.posteriors(findings, paths, row="B", limits=limits.but(method="bounded sum", error=1e-4))
    urn = "subpopulations.main.q"
    assert 0 < found[urn].error <= 1e-4
    in_row = network.posteriors(findings, [urn], row="B")[urn]
    assert in_row.interval("9") == pytest.approx(exact[urn].row("B").interval("9"))
    for path, posterior in found.items():
        assert abs(posterior.array - exact[path].row("B").array).max() <= posterior.error + ROUNDING
