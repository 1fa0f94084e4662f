"""What every comparison gets from the one driver, and the classes that take nodes."""

from functools import partial

import numpy as np
import pytest

from oobn import InputError, ModelError, coin, flatten, member, shared, table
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
    Query,
    Stepwise,
    Subpopulation,
    Trace,
    compare_contributors,
)
from oobn.classes.likelihood.bystanders import FEWEST
from oobn.classes.paper import Paternity

NONE = Mutation()
LOCUS = Locus("L", {"8": 0.1, "9": 0.2, "10": 0.7})


def exact(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


def test_a_microvariant_may_mutate_by_default():
    locus = Locus("TH01", {"9": 0.5, "9.3": 0.3, "10": 0.2})
    assert Stepwise(0.002).matrix(locus)[1] == exact([5e-7, 1 - 1e-6, 5e-7])


def test_a_genotype_honours_a_silent_allele():
    locus, s, p = Locus("L", LOCUS.frequencies, silent=0.05), 0.05, 0.95 * np.array([0.1, 0.2])
    index = Paternity(locus=locus).index(pf=("8", "8"), c=("9", "9"))
    assert index == exact(s * p[0] * p[1] / ((p[0] ** 2 + 2 * p[0] * s) * (p[1] ** 2 + 2 * p[1] * s)))


def test_a_slip_in_a_name_stops_pedigrees_and_mixtures():
    pedigrees = {"a": Pedigree({"C": ("PF", "Mother")}), "b": Pedigree({"C": ("AF", "mother")})}
    mixtures = {name: Contributors("C", pedigree=pedigree) for name, pedigree in pedigrees.items()}
    model, profiles = Kinship(LOCUS, 0, NONE), {"Mother": {"L": ("8", "9")}}
    for compare in (
        partial(model.compare, pedigrees),
        partial(compare_contributors, model, Trace({"L": ["8"]}), mixtures),
    ):
        with pytest.raises(InputError, match="nearly the same name"):
            compare(profiles)
        assert "checked" in compare(profiles, checked={"like_names": ["Mother", "mother"]}).notes[0]


class Skewed(Subpopulation):
    def mean(self):
        return np.array([0.3, 0.3, 0.4])


class SkewedFamily(Family):
    def subpopulation(self, theta, table):
        return Skewed(locus=self.loci, theta=theta)


@pytest.mark.parametrize("family", [SkewedFamily, partial(SkewedFamily)])
def test_a_users_family_also_serves_the_unknown_contributors(family):
    model, t = Kinship(LOCUS, 0.1, NONE, family=family), 0.1
    hypotheses = {"S": Contributors("S"), "named": Contributors("U"), "unknown": Contributors(unknown=1)}
    found = compare_contributors(model, Trace({"L": ["8", "9"]}), hypotheses, {"S": {"L": ("8", "9")}})
    assert 10**found.log10_lrs == exact([(1 + t) * (1 + 2 * t) / (2 * (t + (1 - t) * 0.3) ** 2), 1, 1])


def test_no_arrow_leads_from_a_person_to_a_mixture_without_them():
    hypothesis = Contributors(unknown=1, pedigree=Pedigree(others="S"))
    _, network = Kinship(LOCUS, 0.1, NONE).network(hypothesis, Trace({"L": ["8"]}))
    [mixture] = [box for box in network.root.boxes if box.name == "mixture"]
    assert [source.path for place in mixture.places for source in place.sources] == ["subpopulations.main.q"]


@pytest.mark.parametrize(("theta", "silent"), [(0, 0), (0, 0.05), (0.03, 0)])
def test_many_candidates_are_weighed_as_few_are(theta, silent):
    rng = np.random.default_rng(1)
    panel = Panel(Locus(name, LOCUS.frequencies, silent) for name in ("vWA", "D12S391", "DXS101"))
    men = [f"F{i}" for i in range(FEWEST + 1)]
    profiles = {
        p: {name: tuple(rng.choice(LOCUS.alleles, 2)) for name in panel.names} for p in [*men, *"MCD"]
    }
    for man in men:
        profiles[man]["DXS101"] = (profiles[man]["DXS101"][0],) * 2
    profiles["F1"] |= {"vWA": None, "D12S391": ("8", "F")}
    hypotheses = {man: Pedigree(dict.fromkeys("CD", (man, "M"))) for man in men[:4]}
    hypotheses["none"] = Pedigree(dict.fromkeys("CD", ("AF", "M")), others=men)
    model = Kinship(panel, theta, Mutation(Equal(0.01), Equal(0.01)))
    sexes = dict.fromkeys(men, "male") | dict.fromkeys("MCD", "female")
    evidence = model.evidence(profiles, {"F2": 0.1}, sexes=sexes)
    apart = model.weigh(hypotheses, evidence)
    # These two put everyone into each network.
    arrangement = next(model.linkage.arrangements(panel, evidence.typed(panel)))
    totals = [model.total(each, evidence, arrangement).log_likelihood for each in hypotheses.values()]
    by_locus = [model.each_alone(each, evidence, None)[0] for each in hypotheses.values()]
    assert apart.totals == exact(np.array(totals)) and apart.log_likelihoods == exact(np.array(by_locus))


def test_many_suspects_of_a_mixture():
    calls = [("8", "9"), ("8", "8"), ("9", "10")]
    profiles = {f"S{i}": {"L": calls[i % 3]} for i in range(FEWEST + 1)}
    hypotheses = {name: Contributors(name, 1) for name in ("S0", "S1", "S2")}
    hypotheses["none"] = Contributors(unknown=2)
    model, trace = Kinship(LOCUS, 0.1, NONE), Trace({"L": ["8", "9"]}, 0.1)
    evidence = model.evidence(profiles, trace=trace)
    together = [model.each_alone(each, evidence, None)[0].sum() for each in hypotheses.values()]
    assert model.weigh(hypotheses, evidence).totals == exact(together)


def test_an_inbred_founder():
    pedigree, f = Pedigree(others="A", inbreeding={"A": 0.25}), 0.25
    model = Kinship(Panel([LOCUS, Locus("M", LOCUS.frequencies)]), 0, NONE)
    logs = model.log_likelihood(pedigree, model.readings({"A": {"L": ("8", "8"), "M": ("8", "9")}}))
    assert np.exp(logs) == exact([f * 0.1 + (1 - f) * 0.01, (1 - f) * 0.04])
    assert pedigree.renamed({"A": "B"}).including("C").inbreeding == {"B": f}
    with pytest.raises(ModelError, match="Only a founder's inbreeding"):
        Pedigree({"A": ("F", None)}, inbreeding={"A": f})


def test_subpopulations_within_one_population_depend_on_each_other():
    origins = [Origin("north", "A", 0.2, within="main"), Origin("south", "B", 0.3, within="main")]
    model = Kinship(LOCUS, 0.1, NONE, origins)
    readings = model.readings({person: {"L": ("8", "F")} for person in "AB"})
    assert np.exp(model.log_likelihood(Pedigree(), readings)) == exact([0.1 * (0.1 + 0.9 * 0.1)])
    with pytest.raises(ModelError, match="not listed before it"):
        Kinship(LOCUS, 0.1, NONE, [Origin("north", "A", within="land")]).log_likelihood(Pedigree(), readings)


def test_theta_may_be_a_node_that_all_loci_share_also_in_a_mixture():
    panel, prior = Panel([LOCUS, Locus("M", LOCUS.frequencies)]), {0.0: 0.3, 0.1: 0.7}
    hypothesis = Contributors(unknown=2, pedigree=Pedigree(others="S"))
    trace = Trace({"L": ["8", "9"], "M": ["8"]}, 0.1)
    readings = Kinship(panel, 0, NONE).readings({"S": dict.fromkeys("LM", ("8", "8"))})
    each = [np.exp(Kinship(panel, t, NONE).log_likelihood(hypothesis, readings, trace).sum()) for t in prior]
    theta = shared(table(prior))
    family = trace.family(Family, hypothesis)(
        pedigree=hypothesis.pedigree, loci=panel, theta=theta, mutation=NONE
    )
    found = flatten(theta=theta, family=family).posterior(theta, family.findings(readings))
    assert found[0.1] == exact(0.7 * each[1] / (0.3 * each[0] + 0.7 * each[1]))


def test_queries_can_share_one_hypothesis():
    hypothesis, parts = coin(), {}
    for name in "12":
        pf, af = Founder(locus=LOCUS), Founder(locus=LOCUS)
        query = Query(pfp=pf.p, pfm=pf.m, afp=af.p, afm=af.m, hypothesis=hypothesis)
        parts |= {f"pf{name}": pf, f"af{name}": af, f"tf{name}": query}
    findings = {"pf1.p": "8", "tf1.tfp": "8", "pf2.p": "9", "tf2.tfp": "9"}
    assert flatten(h=hypothesis, **parts).posterior(hypothesis, findings)[True] == exact(50 / 51)


def test_a_shared_node_counts_once_beside_linked_loci():
    class HiddenTheta(Family):
        @member
        def unknown_theta(self):
            return shared(table({0.01: 0.5, 0.3: 0.5}))

        def subpopulation(self, theta, table):
            return Subpopulation(locus=self.loci, theta=self.unknown_theta)

    panel = Panel(Locus(name, LOCUS.frequencies) for name in ("vWA", "L", "D12S391", "M"))
    hypotheses = {"siblings": Pedigree(dict.fromkeys("AB", ("F", "G"))), "unrelated": Pedigree()}
    profiles = {person: dict.fromkeys(panel.names, ("8", "8")) for person in "AB"}
    each = [np.exp(Kinship(panel, t, NONE).compare(hypotheses, profiles).totals) for t in (0.01, 0.3)]
    model = Kinship(panel, 0.01, NONE, family=HiddenTheta)
    found = model.compare(hypotheses, profiles)
    assert np.exp(found.totals) == exact(np.mean(each, 0)) and "share an unknown" in found.notes[0]
    [arrangement, *_] = model.linkage.arrangements(panel, np.zeros(4))
    total = model.total(hypotheses["siblings"], model.evidence(profiles), arrangement)
    assert total.log_likelihood == exact(found.totals[0])


def test_the_released_keywords():
    model, pedigree, person = Kinship(LOCUS, 0, NONE), Pedigree(others="A"), Founder(locus=LOCUS)
    logs = model.log_likelihood(pedigree=pedigree, readings=model.readings({"A": {"L": ("8", "9")}}))
    assert np.exp(logs) == exact([flatten(person).probability(person.gt.findings(a="9", b="8"))])
    assert list(model.network(pedigree=pedigree)[0].people) == ["A"]
