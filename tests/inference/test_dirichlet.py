"""The three ways to integrate theta check one another, on pedigrees too large for brute force."""

from pathlib import Path

import numpy as np
import pytest
from brute_pedigrees import random_pedigree
from brute_urns import MODELS, THETAS, inherited, ladder, problem_of

from oobn import TooLarge, limits
from oobn.casework import read_case
from oobn.classes import Kinship, Mutation, Origin, Pedigree
from oobn.inference.engine import answer
from oobn.inference.problem import NOTHING

REFERENCE = Path(__file__).parents[2] / "casework" / "data" / "reference"


def by(method, problem, error=0.0):
    return answer(problem, None, NOTHING, limits.but(method=method, error=error))


@pytest.mark.parametrize("seed", range(24))
def test_the_methods_agree(seed):
    rng = np.random.default_rng(seed)
    mutation = MODELS[seed % 4]
    locus, pedigree = ladder(rng, 5 if seed % 4 == 3 else 9), random_pedigree(rng, 7)
    origins = [Origin("abroad", ["P0"], 0.05)] if seed % 5 == 0 else []
    model = Kinship(locus, THETAS[seed // 4], Mutation(mutation, mutation), origins)
    calls = inherited(rng, pedigree, locus)
    problem = problem_of(model, pedigree, {person: calls[person] for person in ("P4", "P5", "P6")})
    expected = by("long lineages", problem).log_evidence
    assert by("cubature", problem).log_evidence == pytest.approx(expected, abs=1e-10)
    assert by("chained draws", problem).log_evidence == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("locus", [0, 3, 9])
def test_the_bound_holds_on_a_large_family(locus):
    case = read_case(REFERENCE / "large-family_equal_theta0.03" / "case.toml")
    family, network = case.model.network(next(iter(case.hypotheses.values())))
    problem = network.problem(family.findings(case.model.readings(case.profiles)))[0]
    problem = problem.take(slice(locus, locus + 1))
    [exact] = by("cubature", problem).log_evidence
    found = by("bounded sum", problem, error=4e-8)
    [bounded], [bound] = found.log_evidence, found.error
    assert abs(exact - bounded) <= bound + 1e-10 < 5e-8


def test_a_bounded_result_states_its_bound(refuse_exact_methods):
    case = read_case(REFERENCE / "uncle_stepwise_theta0.01" / "case.toml")
    exact = case.evaluate()
    assert exact.to_dict()["error_bound"] == 0

    refuse_exact_methods()
    bounded = case.evaluate()
    assert abs(bounded.lr / exact.lr - 1) < bounded.to_dict()["error_bound"] < 1e-6
    assert "is proven to be within 1 part in" in str(bounded)
    assert "relative error at most" in repr(bounded.comparison)
    with pytest.raises(TooLarge):  # a bare likelihood has nowhere to state a bound
        case.model.log_likelihood(next(iter(case.hypotheses.values())), case.model.readings(case.profiles))


def test_a_case_that_is_too_large_says_what_to_change():
    rng = np.random.default_rng(0)
    parents = {f"A{i}": ("F", "M") for i in range(5)}
    parents |= {f"B{i}{j}": (f"A{i}", f"W{i}") for i in range(5) for j in range(2)}
    locus, pedigree = ladder(rng, 40), Pedigree(parents)
    calls = {
        person: {"L": call} for person, call in inherited(rng, pedigree, locus).items() if person[0] == "B"
    }
    model = Kinship(locus, 0.01, Mutation(MODELS[3], MODELS[3]))
    with pytest.raises(TooLarge, match=r"needs about .* use the equal or proportional mutation model"):
        model.compare({"related": pedigree, "unrelated": Pedigree()}, calls)
