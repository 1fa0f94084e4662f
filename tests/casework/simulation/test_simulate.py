"""Simulated cases against enumeration and closed forms, and the command."""

import json
import shutil
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product
from pathlib import Path

import numpy as np
import pytest
from brute_pedigrees import likelihood
from pytest import approx

from oobn import Codes, InputError, limits
from oobn.casework import Case, read_case
from oobn.casework.cli import main
from oobn.casework.simulation import simulate as simulation
from oobn.casework.simulation.batches import Simulator
from oobn.casework.simulation.simulate import next_relatives, simulate
from oobn.casework.workers import local_spread
from oobn.classes import (
    Contributors,
    Equal,
    GeneticMap,
    Kinship,
    Linkage,
    Locus,
    Mutation,
    Panel,
    PeakHeights,
    Pedigree,
    Stepwise,
    Trace,
)
from oobn.inference.engine import plan
from oobn.inference.problem import NOTHING

EXAMPLES = Path(__file__).parents[3] / "examples" / "data"
NONE = Mutation()
LOCUS = Locus("L", {1: 0.15, 2: 0.35, 3: 0.5})
FULL = {"A": ("F", "M"), "B": ("F", "M")}
SIBLINGS = {"full": Pedigree(FULL), "unrelated": Pedigree({"A": ("F", "M")}, others="B")}
INCEST = {
    "incest": Pedigree({"M": ("F", None), "A": ("F", "M"), "B": ("F", "M")}),
    "half": Pedigree({"A": ("F", "M"), "B": ("F", None)}),
    "unrelated": Pedigree(others="ABM"),
}


def panel(count):
    return Panel(Locus(f"L{i}", LOCUS.frequencies) for i in range(count))


@pytest.mark.parametrize("given", [{}, {"M": ("1", "1")}])
@pytest.mark.parametrize(
    "theta, silent, dropout, mutation",
    [(0, 0, {}, NONE), (0.2, 0, {}, Mutation(male=Equal(0.1))), (0.1, 0.2, {"A": 0.3, "M": 0.2}, NONE)],
)
def test_the_whole_distribution_against_enumeration(theta, silent, dropout, mutation, given):
    locus, count = Locus("L", LOCUS.frequencies, silent), 20_000
    profiles = {person: {"L": call} for person, call in given.items()}
    case = Case(Kinship(Panel([locus]), theta, mutation), INCEST, profiles, dropout=dropout)
    found = simulate(case, cases=count, seed=1, people=["A", "B"], given=list(given))

    def chances(calls):
        return np.array(
            [likelihood(p, calls | given, locus, theta, mutation, dropout) for p in INCEST.values()]
        )

    # A person without a call is untyped for the ratio, though the missing call has a probability of its own.
    calls = [*combinations_with_replacement(locus.alleles, 2), ()]
    cells = [
        (chances({"A": a, "B": b}), {p: g for p, g in [("A", a), ("B", b)] if g})
        for a, b in product(calls, calls)
    ]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.array([np.subtract(*np.log10(chances(typed))[[0, -1]]) for _, typed in cells])
    shares = np.array([own for own, _ in cells]).T / chances({})[:, None]
    assert shares.sum(1) == approx(1)
    for outcome, own in zip(found.hypotheses, shares, strict=True):
        assert np.isclose(outcome.log10_lrs[:, None], ratios[own > 0], atol=1e-10).any(1).all()
        for ratio in ratios + 1e-9:
            assert (outcome.log10_lrs < ratio).mean() == approx(own[ratios < ratio].sum(), abs=2 / count**0.5)


@pytest.mark.parametrize("theta", [0, 0.05])
def test_the_mean_of_the_inverse_ratio_is_one(theta):
    found = simulate(
        Case(Kinship(panel(4), theta, NONE), SIBLINGS, {}), cases=60_000, seed=2, people=["A", "B"]
    )
    for outcome, sign in zip(found.hypotheses, (-1, 1), strict=True):
        ratios = 10 ** (sign * outcome.log10_lrs)
        assert abs(ratios.mean() - 1) < 4 * ratios.std() / len(ratios) ** 0.5 < 0.06


def assert_calibrated(found):
    """If sampling and weighing are of one model, each hypothesis expects the other to be as probable."""
    first, last = (1 / (1 + 10 ** (sign * found.when(i).log10_lrs)) for i, sign in [(0, 1), (1, -1)])
    assert abs(first.mean() - last.mean()) < 4 * ((first.var() + last.var()) / len(first)) ** 0.5 < 0.015
    assert first.mean() < 0.49


@pytest.mark.parametrize("chromosome", ["1", "X"])
def test_linked_loci_are_sampled_and_weighed_together(chromosome):
    places = GeneticMap({"L0": (chromosome, 0), "L2": (chromosome, 1), "L3": (chromosome, 3)})
    model = Kinship(panel(4), 0.02, NONE, error=0.01, linkage=Linkage(places))
    profiles = {"A": {"L0": ("1", "1"), "L2": ("2", "2")}}
    case = Case(model, SIBLINGS, profiles, sexes={"A": "male", "B": "female"})
    assert_calibrated(simulate(case, cases=20_000, people=["A", "B"]))
    assert_calibrated(
        simulate(replace(case, profiles={"M": profiles["A"]}), cases=20_000, people=["A", "B"], given=["M"])
    )
    unlinked = replace(case, model=replace(model, linkage=Linkage(places, "none")))
    spreads = [simulate(own, cases=5000, people=["A", "B"]).when(0).log10_lrs for own in (case, unlinked)]
    assert spreads[0].std() > 1.05 * spreads[1].std()


@pytest.mark.parametrize("given", [[], ["S"]])
def test_a_mixture_is_simulated(given):
    contributors = {"S": Contributors("S", 1), "not": Contributors([], 2)}
    pedigrees = {name: own.pedigree for name, own in contributors.items()}
    trace, profiles = Trace([{"L0": ["1"]}] * 2, 0.2, 0.3), {"S": {"L0": ("1", "2"), "L1": ("3", "3")}}
    case = Case(
        Kinship(panel(2), 0.05, NONE),
        pedigrees,
        profiles,
        trace=trace,
        replicates=("a", "b"),
        contributors=contributors,
    )
    found = simulate(case, cases=20_000, given=given)
    assert_calibrated(found)
    assert found.when(0).mean_log10_lr > 0.05 and found.when(1).mean_log10_lr < -0.05
    kept = next_relatives(replace(case, profiles={}), ["S"], cases=20_000)
    assert_calibrated(kept.simulations["S",])


def test_exclusion_power_of_a_trio():
    p = LOCUS.probabilities
    one = (p * (1 - p) ** 2).sum() - sum((a * b) ** 2 * (4 - 3 * a - 3 * b) for a, b in combinations(p, 2))
    hypotheses = {man: Pedigree({"C": (man, "M")}) for man in ("PF", "AF")}
    found = simulate(Case(Kinship(panel(3), 0, NONE), hypotheses, {}), cases=20_000, people=["PF", "M", "C"])
    assert found.exclusion_power == approx(1 - (1 - one) ** 3, rel=1e-10)
    assert found.hypotheses[1].share_excluded == approx(found.exclusion_power, abs=0.012)
    assert f"not excluding it is {(1 - one) ** 3:.3g}" in str(found)
    true, false = found.to_dict()["hypotheses"]
    assert true["share_excluded"] == 0 and false["mean_log10_lr"] is None
    assert "mean log is not finite" in found.notes[0]


def test_unrelated_people_loci_and_blocks_are_independent(monkeypatch):
    monkeypatch.setattr(simulation, "BLOCK", 10_000)
    hypotheses = {"same": Pedigree(twins=["AB"]), "unrelated": Pedigree(others="AB")}
    found = simulate(
        Case(Kinship(panel(2), 0, NONE), hypotheses, {}), cases=20_000, seed=7, people=["A", "B"]
    )
    p = LOCUS.probabilities
    assert 1 - found.exclusion_power == approx((2 * (p**2).sum() ** 2 - (p**4).sum()) ** 2, abs=0.006)
    assert abs(np.corrcoef(found.hypotheses[0].log10_lrs.reshape(2, -1))[0, 1]) < 0.04


def test_the_closer_relative_is_the_one_to_type():
    family = {"S": ("F", "M"), "H": ("F", None)}
    hypotheses = {"found": Pedigree(family | {"V": ("F", "M")}), "not": Pedigree(family, others=["V"])}
    profiles = {p: {f"L{i}": ("1", "2") for i in range(6)} for p in "SV"}
    case = Case(Kinship(panel(6), 0.01, NONE), hypotheses, profiles)
    ranking = next_relatives(case, ["H", "M", ["F", "M"]], cases=2000)
    assert ranking.order == [("F", "M"), ("M",), ("H",)]
    assert ranking.baseline.hypotheses[0].mean_log10_lr == approx(case.evaluate().log10_lr)
    assert set(next_relatives(case, cases=5).order) == {("F",), ("M",), ("H",)}
    # What is yet to be typed cannot be expected to favour a false hypothesis.
    added = ranking.simulations["H",].hypotheses[0].log10_lrs - case.evaluate().log10_lr
    assert (10**-added).mean() == approx(1, abs=0.06)


def test_a_hypothesis_that_is_ruled_out_is_not_simulated():
    hypotheses = {man: Pedigree({"C": (man, "M")}) for man in ("PF", "AF")}
    case = Case(Kinship(panel(1), 0, NONE), hypotheses, {"PF": {"L0": ("1", "1")}, "C": {"L0": ("2", "2")}})
    found = simulate(case, people=["M"], given=["PF", "C"], cases=10)
    assert [outcome.name for outcome in found.hypotheses] == ["AF"] and found.exclusion_power == 1
    assert "impossible under 'PF'" in str(found) and "impossible under 'PF'" in str(
        next_relatives(case, cases=10)
    )
    for options, words in [
        ({"people": ["m"]}, "No hypothesis names 'm'. Did you mean 'M'"),
        ({"given": ["M"]}, "M has no profile to keep"),
        ({"given": ["C"], "people": ["C"]}, "C has a real profile that is kept"),
        ({"given": ["PF", "C"]}, "nobody to simulate"),
    ]:
        with pytest.raises(InputError, match=words):
            simulate(case, **options)


@pytest.fixture
def data(tmp_path):
    for folder in ("uncle", "trio"):
        shutil.copytree(EXAMPLES / folder, tmp_path / folder)
    return tmp_path / "uncle"


def run(capsys, *words):
    status = main(list(map(str, words)))
    out, err = capsys.readouterr()
    return out if status == 0 else (status, err)


def test_the_command_is_reproducible_and_agrees_with_python(data, capsys):
    words = ["simulate", data / "simulation.toml", "--cases", 50, "--json"]
    first, again, other = (run(capsys, *words, "--seed", seed, "-o", data / "lr.svg") for seed in (4, 4, 5))
    assert first == again != other
    found = json.loads(first)
    expected = simulate(read_case(data / "simulation.toml"), cases=50, seed=4)
    assert [h["mean_log10_lr"] for h in found["hypotheses"]] == [h.mean_log10_lr for h in expected.hypotheses]
    assert found["threshold"] == 1000 and "Another man" in (data / "lr.svg").read_text("utf-8")


def test_the_command_ranks_relatives(data, capsys):
    stored = json.loads(
        run(capsys, "simulate", data / "next.toml", "--cases", 5, "--linkage", "none", "--json")
    )
    assert sorted(own["people"] for own in stored["next"]) == [
        ["Cousin"],
        ["GM"],
        ["Sister"],
    ]
    assert "GF + GM" in run(capsys, "simulate", data / "simulation.toml", "--cases", 5, "--next", "GF+GM")
    kept = run(
        capsys, "simulate", data / "simulation.toml", "--cases", 5, "--people", "C", "--given", "--json"
    )
    assert sorted(json.loads(kept)["given"]) == ["B", "M"]


def test_lr_reports_the_integrated_ratio(data, capsys):
    case = read_case(data / "uncertain.toml", linkage="none")
    expected = case.uncertainty.compare(case.model, case.hypotheses, case.profiles)
    printed = run(capsys, "lr", data / "uncertain.toml", "--linkage", "none", "--json")
    assert json.loads(printed)["uncertainty"] == expected.to_dict()
    assert replace(case, uncertainty=None).evaluate().uncertainty is None


@pytest.mark.parametrize(
    "name, old, new, words",
    [
        ("uncertain", "alleles_counted = 722", "", "size of the database is not known"),
        ("uncertain", '"beta"', '"gamma"', "theta here must be a prior"),
        ("uncertain", "sd = 0.005", "sd = 0.5", "sd must be above 0 and below"),
        ("uncertain", "frequencies = true", 'frequencies = "yes"', "true or false"),
        ("uncertain", "frequencies = true", "interval = 95", "write 1% as 0.01"),
        ("simulation", "cases = 1000", "case = 1000", "Did you mean 'cases'"),
        ("simulation", "cases = 1000", "cases = 100_000_000", "from 1 to 10,000,000"),
        ("simulation", "threshold = 1000", "threshold = 0", "a ratio of 1 or more"),
        ("next", '["GM",', '["Granny",', "No hypothesis names 'Granny'"),
    ],
)
def test_faults_in_the_file(data, capsys, name, old, new, words):
    path = data / f"{name}.toml"
    path.write_text(path.read_text().replace(old, new))
    status, message = run(capsys, "simulate", path)
    assert status == 2 and words in message


def test_peak_heights_are_simulated_and_fitted():
    contributors = {"S": Contributors("S"), "not": Contributors([], 1)}
    pedigrees = {name: own.pedigree for name, own in contributors.items()}
    peaks = {f"L{i}": {"1": 900 + 60 * i, "2": 1100 - 50 * i} for i in range(4)}
    trace = PeakHeights(replicates=[peaks], threshold=50, drop_in=0.01, stutter="none")
    profiles = {"S": dict.fromkeys(peaks, ("1", "2"))}
    model = Kinship(panel(4), 0, NONE)
    found = simulate(
        Case(model, pedigrees, profiles, trace=trace, contributors=contributors), cases=3, given=["S"]
    )
    # With so clear a trace, the ratio is 1 over the match probability.
    assert found.when(0).log10_lrs == approx([-4 * np.log10(2 * 0.15 * 0.35)] * 3, abs=0.01)
    assert (found.when(1).log10_lrs < 0).all()


def test_other_processes_give_the_same_answers():
    loci = Panel(Locus(f"L{n}", dict.fromkeys(range(1, n + 1), 1 / n)) for n in (30, 31, 32))
    model = Kinship(loci, 0.03, Mutation(Stepwise(0.01), Stepwise(0.01)))
    family, network = model.network(SIBLINGS["full"])
    samples = network.sample(200, seed=1)
    nodes = [
        node for person in "AB" for node in (family.people[person].gt.first, family.people[person].gt.second)
    ]
    problem, rows, *_ = network.problem({node: Codes(samples.positions(node)) for node in nodes})
    here, handed_out = plan(problem, rows, NOTHING, limits), []

    with local_spread(2) as spread:
        noting = limits.but(spread=lambda jobs: handed_out.append(len(jobs)) or spread(jobs))
        slow = plan(problem, rows, NOTHING, noting)
        slow.run()
        assert not handed_out
        for i, group in enumerate(slow.groups):  # as if it took seconds, and the last group longest
            group.offers[group.chosen] = group.best._replace(total=1e9 * (i + 1))
        assert np.array_equal(slow.run().log_evidence, here.run().log_evidence)
    assert handed_out == [3]


def linked_siblings():
    places = GeneticMap({"L0": ("1", 0), "L1": ("1", 5), "L2": ("2", 0), "L4": ("2", 9)})
    return Case(Kinship(panel(5), 0.02, NONE, linkage=Linkage(places)), SIBLINGS, {})


def test_slow_linked_cases_are_weighed_chromosome_by_chromosome(monkeypatch):
    def ratios():
        return simulate(linked_siblings(), cases=5, people=["A", "B"], workers=1).when(0).log10_lrs

    together = ratios()
    monkeypatch.setattr(Simulator, "_linked_seconds", lambda *_: 100)
    assert ratios() == approx(together, abs=1e-12)


def test_cases_are_linked_only_as_far_as_a_real_one_would_be(monkeypatch):
    assert not simulate(linked_siblings(), cases=5, people=["A", "B"]).notes
    monkeypatch.setattr("oobn.casework.simulation.batches.limits_for_ratios", lambda _: limits.but(seconds=0))
    assert "too large for linkage" in str(simulate(linked_siblings(), cases=5, people=["A", "B"]))
