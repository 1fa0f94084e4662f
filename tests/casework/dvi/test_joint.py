"""Joint identification, against dvir, enumeration by hand, and whole pedigrees as cases."""

from dataclasses import replace
from itertools import permutations, product
from math import isnan, log

import numpy as np
import pytest

from oobn.casework import make_case
from oobn.casework.dvi import Assignment, JointGroup, read_incident
from oobn.casework.dvi.identify import assignments, bounds, joint, search
from oobn.casework.dvi.output.lists import _group_rows
from oobn.classes import Equal, Mutation, Pedigree

# Natural log likelihoods from dviJoint() of dvir 3.4.2. Each key gives the places of V1, V2 and V3.
DVIR = {
    "497": {
        "am1 am2 am3": -503.1107284641,
        "am1 am2 -": -508.4177238585,
        "am1 - am3": -513.7102932304,
        "am1 - -": -519.0172886248,
        "am1 - am2": -528.3654052439,
        "am1 am3 -": -529.4132253895,
        "- am2 am3": -536.98360076,
        "am1 am3 am2": -538.7613420086,
        "- am2 -": -542.2905961544,
        "- - am3": -547.5831655263,
        "- - -": -552.8901609207,
        "am3 am2 -": -555.4348266961,
        "am2 - am3": -557.0413872921,
        "- - am2": -562.2382775398,
        "am2 - -": -562.3483826865,
        "- am3 -": -563.2860976855,
        "am3 - -": -566.0343914624,
        "- am3 am2": -572.6342143045,
        "am2 am3 -": -572.7443194512,
        "am3 - am2": -575.3825080815,
        "- am2 am1": -624.0263161956,
        "- - am1": -634.6258809619,
        "am3 am2 am1": -637.1705467373,
        "am2 - am1": -644.0841027277,
        "- am3 am1": -645.0218177267,
        "am3 - am1": -647.7701115036,
        "am2 am3 am1": -654.4800394924,
        "- am1 am3": -663.006810778,
        "- am1 -": -668.3138061724,
        "am2 am1 am3": -672.4650325437,
        "- am1 am2": -677.6619227914,
        "am2 am1 -": -677.7720279381,
        "am3 am1 -": -681.4580367141,
        "am3 am1 am2": -690.8061533331,
    },
    "498": {
        "F1 MP2 MP3": -174.5828574667,
        "F1 - MP3": -201.5445064612,
        "F1 MP2 -": -202.4575886618,
        "MP3 MP2 F1": -202.9121771663,
        "- MP2 MP3": -205.9292589168,
        "MP3 MP2 -": -213.1365940371,
        "MP3 - F1": -219.0514913658,
        "F1 - -": -221.0314203612,
        "- MP2 F1": -222.3482211332,
        "MP3 - -": -226.5100124283,
        "- - MP3": -229.2781864124,
        "- MP2 -": -232.6852049937,
        "- - -": -238.329496546,
        "- - F1": -238.5351257043,
    },
}


@pytest.mark.parametrize("exercise", DVIR)
def test_assignments_agree_with_dvir(public, exercise):
    incident = replace(read_incident(public / f"lab/fam/dvi-KETPex{exercise}.fam", linkage="none"), prior=0.5)
    # dvir gives a child with one parent the other too, through whom alleles mutate.
    families = []
    for family in incident.families:
        parents = {c: (f, m or "Added") for c, (f, m) in family.pedigree.parents.items()}
        families.append(replace(family, pedigree=Pedigree(parents, sexes=family.pedigree.sexes)))
    [group] = replace(incident, families=families).screen().groups
    logs = DVIR[exercise]
    assert group.size == len(logs)
    for own in group.assignments:
        places = [own.victims.get(victim, ("-", "-")) for victim in ("V1", "V2", "V3")]
        key = " ".join(family if person == "Missing person" else person for family, person in places)
        assert own.log10_lr == pytest.approx((logs[key] - logs["- - -"]) / log(10), abs=1e-8)
        assert own.posterior == pytest.approx(np.exp(logs[key] - np.logaddexp.reduce([*logs.values()])), 1e-7)


def brothers(people, missing, **options):
    father, mother = people.founder(), people.founder()
    family = people.family("A", dict.fromkeys(missing, ("F", "M")), missing, "FM", **options)
    return {"F": father, "M": mother}, [people.child(father, mother) for _ in range(2)], [family]


def test_two_missing_brothers_tie(people):
    references, (a, b), families = brothers(people, ["B1", "B2"])
    result = people.incident(references, {"V1": a, "V2": b}, families).screen()
    assert [(own.status, round(own.posterior, 9)) for own in result.identifications] == [("tie", 0.5)] * 4
    assert not result.identified


def test_sex_breaks_a_tie(people):
    references, (a, b), families = brothers(people, ["B", "S"], sexes={"B": "male", "S": "female"})
    victims = {"V1": a | {"AMEL": ("X", "X")}, "V2": b | {"AMEL": ("X", "Y")}}
    result = people.incident(references, victims, families).screen()
    assert result.identified == {"V1": ("A", "S"), "V2": ("A", "B")}
    assert sorted(pair.sex_conflict for pair in result.pairs) == [False, False, True, True]


def test_a_brother_whom_nobody_reported_is_not_explained_away(people):
    references, (a, b), families = brothers(people, ["B"])
    result = people.incident(references, {"V1": a, "V2": dict(list(b.items())[:12])}, families).screen()
    [found] = result.identifications
    assert (found.victim, found.status) == ("V1", "contested") and found.posterior > 0.999
    assert found.notes[0] == "V2 also fits strongly, and has no other place."


def test_a_sex_conflict_is_shown_and_identifies_nobody(people):
    references, (a, _), families = brothers(people, ["B"], sexes={"B": "male"})
    result = people.incident(references, {"V": a | {"AMEL": ("X", "X")}}, families).screen()
    assert result.pairs[0].sex_conflict and not result.identifications
    assert list(result.unexplained) == list(result.pairs)


@pytest.mark.parametrize("strangers", [0, 60])
def test_a_mother_in_place_identifies_her_child(people, strangers):
    grandmother = people.founder()
    mother = people.child(people.founder(), grandmother)
    son = people.child(people.founder(), mother) | {"D1S1": (mother["D1S1"][0], 25)}
    family = people.family("A", {"M": (None, "G"), "S": (None, "M")}, ["M", "S"], "G")
    victims = {"V1": mother, "V2": son} | {f"U{i}": people.founder() for i in range(strangers)}
    settings = {"theta": 0.02, "mutation": Mutation(Equal(0.001), Equal(0.002))}
    result = people.incident({"G": grandmother}, victims, [family], **settings).screen()
    assert result.identified == {"V1": ("A", "M"), "V2": ("A", "S")}
    hypotheses = {
        "both": family.pedigree.renamed({"M": "V1", "S": "V2"}),
        "neither": family.pedigree.including(["V1", "V2"]),
    }
    case = make_case(people.table, {"G": grandmother, "V1": mother, "V2": son}, hypotheses, **settings)
    assert result.groups[0].assignments[0].log10_lr == pytest.approx(case.evaluate().log10_lr, abs=1e-9)


def test_related_victims_do_not_identify_each_other(people):
    mother = people.founder()
    victims = {"V1": mother | {"AMEL": "X,X"}, "V2": people.child(people.founder(), mother) | {"AMEL": "X,Y"}}
    family = people.family("A", {"M": (None, "G"), "S": (None, "M")}, ["M", "S"], "G")
    result = people.incident({"G": {"D1S1": mother["D1S1"]}}, victims, [family]).screen()
    assert [(own.status, own.posterior > 0.999) for own in result.identifications] == [
        ("contested", True)
    ] * 2
    assert result.identifications[0].notes[0].startswith("This rests on the victims' kinship")


def marginals(weights):
    """Of a square matrix of odds, by trying every partial assignment."""
    size = len(weights)
    sums, total = np.zeros((size, size)), 0
    for places in set(permutations([*range(size), *[None] * size], size)):
        pairs = [(victim, target) for victim, target in enumerate(places) if target is not None]
        total += (weight := np.prod([weights[pair] for pair in pairs]))
        for pair in pairs:
            sums[pair] += weight
    return sums / total


def competing(people, size, **options):
    """Families with one father each, and victims with too few loci to decide."""
    fathers = {f"F{i}": people.founder() for i in range(size)}
    families = [
        people.family(f"A{i}", {"MP": (name, None)}, ["MP"], [name]) for i, name in enumerate(fathers)
    ]
    victims = {f"V{i}": dict(list(people.child(f, f).items())[:2]) for i, f in enumerate(fathers.values())}
    return people.incident(fathers, victims, families, mutation=Mutation(Equal(0.2), None), **options)


def test_competing_victims(people):
    pairs = sorted(competing(people, 4, prior=0.2).screen(0).pairs)
    odds = np.reshape([10**pair.log10_lr / 4 for pair in pairs], (4, 4))
    assert [pair.joint_posterior for pair in pairs] == pytest.approx(marginals(odds).ravel(), 1e-10)


@pytest.mark.parametrize("family_of", [[0, 1, 2, 3], [0, 0, 1, 1], [0, 0, 0, 1]])
def test_bounds_hold(family_of):
    rng, parties = np.random.default_rng(1), np.indices((4, 4)).reshape(2, -1)
    for spread in np.linspace(1, 10, 30):
        logs = rng.normal(0, spread, (4, 4)).round()
        logs[:2, :2] += rng.choice([0, 15])
        found = bounds.posterior_bounds(*parties, logs.ravel(), np.array(family_of))
        assert (10**found >= marginals(10**logs).ravel() * (1 - 1e-12)).all()


def test_bounds_see_that_two_brothers_fill_their_family():
    logs = np.array([[15, 15, 0], [15, 15, 0], [0, 0, 0]], float)
    found = bounds.posterior_bounds(*np.indices((3, 3)).reshape(2, -1), logs.ravel(), np.array([0, 0, 1]))
    assert (found < -10).tolist() == [False, False, True] * 2 + [True, True, False]


def test_the_sum_over_assignments_against_enumeration():
    rng = np.random.default_rng(3)
    places = [{0: [0, 1], 1: [0, 1], 2: [1]}, {1: [2], 3: [2]}, {0: [3, 4], 3: [3], 4: [4]}]
    families = [{way: rng.normal(0, 2) for way in search.every_way(each, 100)} for each in places]
    del families[1][()]
    weights = {}
    for ways in product(*families):
        victims = [victim for way in ways for victim, _ in way]
        if len(set(victims)) == len(victims):
            weights[ways] = 10 ** sum(map(dict.get, families, ways))
    total, found = sum(weights.values()), assignments.Assignments(families)
    assert found.count == len(weights)
    for i, posteriors in enumerate(found.posteriors):
        for way, posterior in posteriors.items():
            assert posterior == pytest.approx(sum(w for ways, w in weights.items() if ways[i] == way) / total)
    best = sorted(weights, key=weights.get, reverse=True)[:10]
    assert found.best(10) == [(ways, pytest.approx(weights[ways] / total)) for ways in best]


def test_a_report_has_the_other_victims_in_place(example):
    result = read_incident("incident.toml").screen()
    [best] = (group.assignments[0] for group in result.groups if "V10" in group.victims)
    mother, son = (found for found in result.identifications if found.family == "Garcia")
    case = result.case("V10")
    assert [pedigree.mother("V04") for pedigree in case.hypotheses.values()] == ["R13", "R13"]
    assert son.log10_lr < 0 and "take it as given that V04 is Elena" in case.qualifications[0]
    # Under theta, the mother's own ratio depends a little on whether the stranger is counted.
    assert case.evaluate().log10_lr == pytest.approx(best.log10_lr - mother.log10_lr, abs=0.5)
    plain = read_incident("incident.toml", theta=0).screen()
    [best] = (group.assignments[0] for group in plain.groups if "V10" in group.victims)
    rest = best.log10_lr - plain.incident.case("V04", "Elena").evaluate().log10_lr
    assert plain.case("V10").evaluate().log10_lr == pytest.approx(rest, abs=1e-9)


def test_a_row_of_assignments_has_the_ratio_of_the_pairs_that_it_names():
    certain = {"V1": ("A", "MP")}
    rows = [
        Assignment(certain | {"V2": ("B", "MP")}, 11, 0.9, {"A": 9, "B": 2}),
        Assignment(certain, 9, 0.1, {"A": 9}),
    ]
    assert list(_group_rows(JointGroup((), (), rows, 2, 0), {"V2"})) == [
        ["V2 is MP (B)", "90.0000%", "100"],
        ["none of these", "10.0000%", "1.00"],
    ]


def test_the_grave_of_dvir(public):
    result = read_incident(public / "dvi/grave/incident.toml").screen()
    assert result.identified == {f"V{i}": ("F1", f"MP{i}") for i in range(1, 8)}


def test_a_group_that_is_too_large_says_so(people, monkeypatch):
    incident = competing(people, 4, prior=0.5)
    monkeypatch.setattr(assignments, "MOST_STEPS", 100)
    result = incident.screen()
    assert max(group.tolerance for group in result.groups) > joint.TOLERANCES[0]
    assert "too large until rivals below" in str(result)
    monkeypatch.setattr(assignments, "MOST_STEPS", 1)
    result = incident.screen()
    assert {(own.status, isnan(own.posterior)) for own in result.identifications} == {("unresolved", True)}
