"""Integrated ratios against brute force, algebra and quadrature."""

import json
from dataclasses import replace

import numpy as np
import pytest
from brute_pedigrees import likelihood, random_pedigree
from pytest import approx

from oobn import ModelError, TooLarge, flatten, limits
from oobn.classes import (
    Contributors,
    Equal,
    Family,
    Founder,
    Kinship,
    Locus,
    Mutation,
    Origin,
    Panel,
    Pedigree,
    Stepwise,
)
from oobn.classes.mixtures import Trace
from oobn.classes.uncertain import BetaPrior, Database, ThetaPrior, UniformPrior
from oobn.classes.uncertain_ratio import Uncertainty, _interpolation

NONE = Mutation()
PANEL = Panel(
    [
        Locus("X", {10: 0.02, 11: 0.38, 12: 0.6}),
        Locus("Y", {10: 0.05, 11: 0.95}),
        Locus("Z", {10: 0.01, 11: 0.2, 12: 0.79}, silent=0.01),
    ]
)
SIBLINGS = {"siblings": Pedigree({"A": ("F", "M"), "B": ("F", "M")}), "unrelated": Pedigree(others="AB")}
PROFILES = {
    "A": {"X": ("10", "11"), "Y": ("10", "10"), "Z": ("10", "10")},
    "B": {"X": ("10", "12"), "Y": ("10", "11"), "Z": ("10", "11")},
}


def brute(locus, theta, mutation=NONE):
    calls = {person: profile[locus.name] for person, profile in PROFILES.items()}
    return np.array([likelihood(pedigree, calls, locus, theta, mutation) for pedigree in SIBLINGS.values()])


def legendre(low, high, count=24):
    x, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (x + 1) / 2, weights


def test_a_case_past_the_limits_is_refused_and_not_bounded():
    uncertainty = Uncertainty(alleles_counted=dict.fromkeys("XYZ", 100), draws=100)
    model = Kinship(PANEL, 0.01, NONE)
    with pytest.raises(TooLarge, match="take the frequencies as known"):
        uncertainty.weigh(
            model, SIBLINGS, model.evidence(PROFILES), limits=limits.but(seconds=1e-9, error=0.1)
        )


def test_a_database_gives_the_predictive_frequency():
    database = Database(locus=PANEL["Y"], alleles_counted={"Y": 200})
    founder = Founder(q=database.q)
    found = flatten(database=database, founder=founder).posterior(founder.m, {founder.p: "10"})
    assert found["10"] == approx(11 / 201, rel=1e-13)


@pytest.mark.parametrize("origins", [(), [Origin("other", ["M", "B"])]])
def test_frequencies_are_exact_without_theta(origins):
    sizes, mutation = {"X": 50, "Y": 200, "Z": 1000}, Mutation(Equal(0.01), Stepwise(0.02))
    model = Kinship(PANEL, 0, mutation, origins)
    found = Uncertainty(alleles_counted=sizes).compare(model, SIBLINGS, PROFILES, priors=[1, 3])
    first, last = np.prod([brute(locus, 1 / (sizes[locus.name] + 1), mutation) for locus in PANEL], 0)
    assert found.is_exact and found.log10_error == 0
    assert found.log10_lr == approx(np.log10(first / last), abs=1e-12)
    assert found.posteriors["siblings"] == approx(first / (first + 3 * last))
    assert found.log10_interval[0] < found.log10_lr < found.log10_interval[1]


def test_theta_gives_the_ratio_of_means_and_not_the_mean_ratio():
    thetas, weights = legendre(0, 0.1, 40)
    each = np.array([np.prod([brute(locus, theta) for locus in PANEL], 0) for theta in thetas])
    first, last = weights @ each
    found = Uncertainty(UniformPrior(0, 0.1), draws=20_000).compare(
        Kinship(PANEL, 0, NONE), SIBLINGS, PROFILES
    )
    assert found.is_exact and found.log10_lr == approx(np.log10(first / last), abs=1e-7)
    assert np.log10(weights @ (each[:, 0] / each[:, 1]) / 2) > found.log10_lr + 0.3
    ends = [np.prod([brute(locus, theta) for locus in PANEL], 0) for theta in (0.0975, 0.0025)]
    assert found.log10_interval == approx([np.log10(a / b) for a, b in ends], abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_each_draw_of_theta_is_exact(seed):
    rng = np.random.default_rng(seed)
    panel = Panel([Locus("R", {10: 1e-4, 11: 0.2999, 12: 0.7}), PANEL["Z"]])
    hypotheses = {name: random_pedigree(rng, 6) for name in "abc"}
    profiles = {
        f"P{i}": {name: tuple(rng.choice(["10", "10", "11"], 2)) for name in "RZ"[: 1 + (i > 1)]}
        for i in (1, 3, 5)
    }
    origins = [Origin("own", ["P0"], theta=0.2), Origin("shared", ["P1"])][: seed % 3]
    model, dropout = Kinship(panel, 0.01, Mutation(Stepwise(0.01), Equal(0.01)), origins), {"P3": (0.1, 0.3)}
    found = Uncertainty(BetaPrior(0.3, 3), seed=seed).compare(model, hypotheses, profiles, dropout=dropout)
    for i in found.thetas.argsort()[[0, 100, 300, 600, -1]]:
        expected = replace(model, theta=found.thetas[i]).compare(hypotheses, profiles, dropout=dropout)
        assert found.log10_draws[i] == approx(expected.log10_lr, abs=1e-9)


@pytest.mark.parametrize("prior", [None, UniformPrior(0.01, 0.1)])
def test_frequencies_with_theta_against_quadrature(prior):
    panel = Panel([Locus("Y", {10: 0.1, 11: 0.9}), Locus("Z", {10: 0.2, 11: 0.8})])
    p, p_weights = legendre(0, 1, 12)
    total = 0
    for theta, weight in zip(*(legendre(0.01, 0.1, 6) if prior else ([0.03], [1])), strict=True):
        for locus in panel:
            a, b = 20 * locus.probabilities
            density = p_weights * p ** (a - 1) * (1 - p) ** (b - 1)
            weight = weight * (density @ [brute(Locus(locus.name, {10: x, 11: 1 - x}), theta) for x in p])
        total += weight
    profiles = {person: {name: own[name] for name in "YZ"} for person, own in PROFILES.items()}
    model, uncertainty = Kinship(panel, 0.03, NONE), Uncertainty(prior, {"Y": 20, "Z": 20})
    expected = np.log10(total[0] / total[1])
    found = replace(uncertainty, draws=100).compare(model, SIBLINGS, profiles)
    assert found.is_exact and found.log10_lr == approx(expected, abs=1e-7)

    by_cubature = limits.but(method="cubature")  # which cannot integrate two levels of Dirichlet nodes
    runs = [
        replace(uncertainty, seed=seed, draws=200).compare(model, SIBLINGS, profiles, limits=by_cubature)
        for seed in range(8)
    ]
    misses, error = np.array([run.log10_lr for run in runs]) - expected, runs[0].log10_error
    assert not runs[0].is_exact and abs(misses.mean()) < 4 * error / 8**0.5 and misses.std() < 2 * error


def test_draws_from_a_huge_database_give_the_ratio_at_the_stated_table():
    names = {"X": "vWA", "Y": "D12S391", "Z": "DXS7132"}
    panel = Panel(Locus(names[locus.name], locus.frequencies) for locus in PANEL)
    profiles = {person: {names[k]: call for k, call in own.items()} for person, own in PROFILES.items()}
    origins = [Origin("own", ["A"], theta=0.1), Origin("village", ["M"], within="main")]
    data, sexes = (SIBLINGS, profiles), dict.fromkeys("AB", "female")
    model, sizes = Kinship(panel, 0.02, NONE, origins), dict.fromkeys(panel.names, 10**14)
    found = Uncertainty(UniformPrior(0.01, 0.1), sizes, draws=100).compare(model, *data, sexes=sexes)
    for i in (0, 99):
        expected = replace(model, theta=found.thetas[i]).compare(*data, sexes=sexes)
        assert found.log10_draws[i] == approx(expected.log10_lr, abs=1e-5)


def test_a_prior_that_can_only_draw_states_its_error():
    class Flat(ThetaPrior):
        def draw(self, count, rng):
            return rng.uniform(0, 0.1, count)

    data = Kinship(PANEL, 0, NONE), SIBLINGS, PROFILES
    found, exact = (Uncertainty(prior).compare(*data) for prior in (Flat(), UniformPrior(0, 0.1)))
    assert not found.is_exact and abs(found.log10_lr - exact.log10_lr) < 3 * found.log10_error < 0.02


@pytest.mark.parametrize("with_a_trace", [False, True])
def test_theta_is_shared_by_linked_loci_and_by_a_mixture(with_a_trace):
    names = {"X": "vWA", "Y": "D12S391", "Z": "TH01"}
    panel = Panel(Locus(names[locus.name], locus.frequencies) for locus in PANEL)
    profiles = {person: {names[k]: call for k, call in own.items()} for person, own in PROFILES.items()}
    hypotheses, trace = SIBLINGS, None
    if with_a_trace:
        trace = Trace([{name: ["10", "11"] for name in panel.names}], dropout=0.1)
        hypotheses = {"B": Contributors(["A", "B"]), "another": Contributors(["A"], unknown=1)}
    model, (thetas, weights) = Kinship(panel, 0.01, NONE), legendre(0.01, 0.1, 12)
    each = [replace(model, theta=theta).compare(hypotheses, profiles, trace=trace) for theta in thetas]
    assert with_a_trace or each[0].log10_lr != approx(each[0].log10_lr_unlinked, abs=1e-3)
    first, last = weights @ np.exp([comparison.totals for comparison in each])
    found = Uncertainty(UniformPrior(0.01, 0.1)).compare(model, hypotheses, profiles, trace=trace)
    assert found.log10_lr == approx(np.log10(first / last), abs=1e-7)


def test_a_database_behind_a_mixture_is_one_more_urn():
    trace, locus = Trace([{"X": ["10", "11", "12"]}], dropout=0.1), PANEL["X"]
    hypotheses = {"B": Contributors(["A", "B"]), "another": Contributors(["A"], unknown=1)}
    expected = Kinship(locus, 1 / 51, NONE).compare(hypotheses, PROFILES, trace=trace)
    uncertainty = Uncertainty(alleles_counted={"X": 50}, draws=100)
    found = uncertainty.compare(Kinship(locus, 0, NONE), hypotheses, PROFILES, trace=trace)
    assert found.is_exact and found.log10_lr == approx(expected.log10_lr, abs=1e-12)


def test_the_seed_fixes_the_result_and_an_exclusion_stays_one():
    hypotheses = {"father": Pedigree({"A": ("B", None)}), **SIBLINGS}
    profiles = {"A": {"X": ("10", "10")}, "B": {"X": ("11", "12")}}
    uncertainty, model = Uncertainty(BetaPrior.of(mean=0.02, sd=0.01), seed=3), Kinship(PANEL, 0.01, NONE)
    first, again = (uncertainty.compare(model, hypotheses, profiles) for _ in range(2))
    assert json.dumps(first.to_dict(), allow_nan=False) == json.dumps(again.to_dict())
    assert first.log10_lr == -np.inf and first.to_dict()["log10_interval"] == [None, None]
    assert first.log10_lrs[1] == approx(np.log10(1 / 4))
    assert (first.thetas.mean(), first.thetas.std()) == approx((0.02, 0.01), rel=0.1)


def test_a_users_family_keeps_its_people():
    class Strangers(Family):
        def person(self, name, earlier):
            return Founder(genotype=self.genotype, **self.source(name))

    class OwnUrn(Family):
        def subpopulation(self, theta, table):
            return super().subpopulation(0.5, table)

    uncertainty = Uncertainty(UniformPrior(0, 0.1))
    model = Kinship(PANEL, 0.01, NONE, family=Strangers)
    assert uncertainty.compare(model, SIBLINGS, PROFILES).log10_lr == approx(0, abs=1e-10)
    with pytest.raises(ModelError, match="leaves the subpopulations as they are"):
        uncertainty.compare(replace(model, family=OwnUrn), SIBLINGS, PROFILES)


@pytest.mark.parametrize(
    "make, words",
    [
        (Uncertainty, "Nothing is uncertain"),
        (lambda: BetaPrior.of(mean=0.01, sd=0.5), "below 0.0995"),
        (lambda: UniformPrior(0.03, 0.01), "low < high"),
        (lambda: Uncertainty(BetaPrior(1, 99), draws=10**9), "from 100 to 100,000"),
        (
            lambda: Uncertainty(None, {"X": 100}).compare(Kinship(PANEL, 0.1, NONE), SIBLINGS, PROFILES),
            "at Y, Z",
        ),
    ],
)
def test_refusals(make, words):
    with pytest.raises(ModelError, match=words):
        make()


def test_what_linkage_adds_is_interpolated_closely_in_theta():
    names = {"X": "vWA", "Y": "D12S391", "Z": "TH01"}
    panel = Panel(Locus(names[locus.name], locus.frequencies) for locus in PANEL)
    profiles = {person: {names[k]: call for k, call in own.items()} for person, own in PROFILES.items()}

    def added(theta):
        found = Kinship(panel, theta, NONE).compare(SIBLINGS, profiles)
        return found.log10_lr - found.log10_lr_unlinked

    thetas = np.linspace(0.001, 0.05, 6)
    knots, weights = _interpolation(thetas)
    assert weights @ [added(knot) for knot in knots] == approx([added(theta) for theta in thetas], abs=1e-7)
    uncertainty = Uncertainty(UniformPrior(0.001, 0.05), dict.fromkeys(panel.names, 200), draws=100)
    assert "interpolated" in uncertainty.compare(Kinship(panel, 0.01, NONE), SIBLINGS, profiles).notes[0]
