"""Derivatives, sweeps and thresholds against algebra."""

from math import log, log10
from pathlib import Path

import pytest

from oobn import (
    Codes,
    Each,
    ImpossibleEvidence,
    In,
    InputError,
    Likelihood,
    Network,
    States,
    coin,
    flatten,
    member,
    output,
    shared,
    table,
)
from oobn.analysis import parameters, running_ratio, sensitivity, with_parameters
from oobn.casework import case_sensitivity, read_case
from oobn.classes import Locus, Panel, Paternity
from oobn.classes.counters import FIVE_STATES
from oobn.classes.paper import PaternityWithCounters


class Swab(Network):
    contact: In[bool]
    background: float
    transfer: float = 0.6

    @output
    def found(self):
        chances = {False: self.background, True: self.transfer}
        return table({state: {True: p, False: 1 - p} for state, p in chances.items()}, self.contact)


class Scene(Network):
    prior: float = 0.2
    background: float = 0.1

    @member
    def contact(self):
        return coin(self.prior)

    @member
    def swabs(self):
        return [Swab(contact=self.contact, background=self.background) for _ in range(2)]


NETWORK = flatten(Scene())
BOTH = {"swabs.1.found": True, "swabs.2.found": True}


def posterior(prior=0.2, t=0.6, b=0.1):
    return prior * t**2 / (prior * t**2 + (1 - prior) * b**2)


def test_fields_and_shared_defaults_are_parameters():
    assert {p.name: p.value for p in parameters(NETWORK)} == {
        "prior": 0.2,
        "background": 0.1,
        "Swab.transfer": 0.6,
    }
    other = with_parameters(with_parameters(NETWORK, {"Swab.transfer": 0.3}), {"prior": 0.5})
    assert other.posterior("contact", BOTH)[True] == pytest.approx(posterior(0.5, 0.3))
    with pytest.raises(InputError, match=r"Did you mean 'Swab\.transfer'"):
        with_parameters(NETWORK, {"transfer": 0.3})


def test_derivatives_of_a_posterior_and_of_a_ratio():
    found, p = sensitivity(NETWORK, "contact", True, BOTH), posterior()
    assert found.value == pytest.approx(p)
    by_log_odds = {"prior": 1 / (0.2 * 0.8), "background": -2 / 0.1, "Swab.transfer": 2 / 0.6}
    assert found.parameters == pytest.approx({name: p * (1 - p) * x for name, x in by_log_odds.items()})
    # The two swabs' tables are stored once, but each has its own derivative.
    assert found.entry("swabs.1.found", True, {"contact": True}).derivative == pytest.approx(
        p * (1 - p) / 0.6
    )
    ratio = sensitivity(NETWORK, "contact", True, BOTH, ratio=True)
    assert ratio.value == pytest.approx(log10(36))
    expected = {name: x / log(10) for name, x in by_log_odds.items()} | {"prior": 0}
    assert ratio.parameters == pytest.approx(expected, abs=1e-8)


def test_a_posterior_of_zero_still_has_derivatives():
    found = sensitivity(flatten(Scene(prior=0)), "contact", True, BOTH)
    assert found.value == 0
    assert found.parameters["prior"] == pytest.approx(36)
    assert found.entry("contact", True).derivative == pytest.approx(36)
    assert found.entry("contact", False).derivative == pytest.approx(-36)


def test_theta_in_the_papers_trio():
    trio = PaternityWithCounters(locus=FIVE_STATES, theta=0.03)
    findings = trio.findings(pf=(2, 4), m=(1, 3), c=(1, 2))
    found = sensitivity(flatten(trio), trio.tf.tf_is_pf, True, findings, ratio=True)
    assert found.parameters["theta"] == pytest.approx((3 / 1.09 - 0.9 / 0.127) / log(10))
    [theta] = found.threshold("theta", 3)
    assert (1 + 3 * theta) / (2 * (theta + (1 - theta) * 0.1)) == pytest.approx(3)


def test_sweeps_tornado_and_threshold():
    found = sensitivity(NETWORK, "contact", True, BOTH)
    assert dict(found.sweep("background", [0.05, 0.5]).points) == pytest.approx(
        {b: posterior(b=b) for b in (0.05, 0.5)}
    )
    assert found.threshold("background", 0.5) == pytest.approx([0.3])
    assert found.threshold("prior", 0.5, between=(0.1, 1)) == []
    entry = found.entry("swabs.1.found", True, {"contact": False})
    assert found.threshold(entry, 0.5) == pytest.approx([0.9])
    assert found.sweep(entry).points[0] == (0, 1)
    widest = found.tornado().bars[0]
    assert (widest.parameter, widest.low, widest.high) == ("background", 0.05, pytest.approx(0.15))
    assert (widest.at_low, widest.at_high) == pytest.approx((posterior(b=0.05), posterior(b=0.15)))
    assert [bar.parameter for bar in found.tornado({"prior": (0.1, 0.9)}).bars] == ["prior"]
    assert "background" in repr(found) and "Gives from" in repr(found.tornado())


def test_rows_that_share_the_hypothesis():
    class Loci(Network):
        chance: float = 0.7

        @member
        def source(self):
            return shared(coin())

        @member
        def match(self):
            states = States.per_row(["ny"] * 3, "ABC")
            return table([[0.9, 0.1], [1 - self.chance, self.chance]], self.source, states=states)

    found = sensitivity(flatten(Loci()), "source", True, {"match": Each("yyn")}, ratio=True)
    assert found.value == pytest.approx(log10(49 / 3))
    assert found.parameters["chance"] == pytest.approx((2 / 0.7 - 1 / 0.3) / log(10))


def test_refusals():
    with pytest.raises(InputError, match="cannot have a finding"):
        sensitivity(NETWORK, "contact", True, {"contact": True})
    with pytest.raises(InputError, match="findings are a batch"):
        sensitivity(NETWORK, "contact", True, {"swabs.1.found": Each([True, False])})
    with pytest.raises(ImpossibleEvidence):
        _ = sensitivity(flatten(Scene(prior=0, background=0)), "contact", True, BOTH).entries


def test_the_running_ratio():
    found = running_ratio(
        NETWORK, "contact", {"swabs.2.found": False, "the first swab": {"swabs.1.found": True}}
    )
    assert [words for words, _ in found.steps] == ["swabs.2.found = False", "the first swab"]
    assert [10**value for _, value in found.steps] == pytest.approx([4 / 9, 6 * 4 / 9])


def test_each_step_of_a_running_ratio_is_the_ratio_of_the_findings_so_far():
    trio = Paternity(locus=Panel([Locus("A", {1: 0.1, 2: 0.9}), Locus("B", {1: 0.2, 2: 0.3, 3: 0.5})]))
    network, question = flatten(trio), trio.tf.tf_is_pf
    groups = {
        "child": trio.findings(c={"A": (1, 2), "B": (3, 3)}),
        "a faint allele": {trio.m.p: Likelihood({"1": 0.9}, others=0.1)},
        "father": trio.findings(pf={"B": (3, 3)}),
    }
    so_far, steps = {}, dict(running_ratio(network, question, groups).steps)
    for name, findings in groups.items():
        so_far |= findings
        assert steps[name] == pytest.approx(network.log10_likelihood_ratio(question, so_far), abs=1e-12)
    assert steps["father"] == pytest.approx(log10(2))  # 1 / p
    with pytest.raises(InputError, match="one case and one number"):
        running_ratio(network, question, {trio.m.p: Codes([[0, 0], [1, 1]])})


def test_peak_heights_have_no_sensitivity():
    case = read_case(Path(__file__).parents[2] / "examples/data/peaks/case.toml")
    with pytest.raises(InputError, match="peak heights rests on fitted parameters, and has no sensitivity"):
        case_sensitivity(case)
