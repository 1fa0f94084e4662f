"""Every pair's ratio: against stored answers, algebra, and the same pair evaluated as a case."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import inf, log10
from pathlib import Path

import numpy as np
import pytest
from brute_pedigrees import random_pedigree

from oobn import limits
from oobn.casework import make_case, read_case
from oobn.casework.casefile.settings import Group
from oobn.casework.dvi import (
    ReferenceFamily,
    family_of_roles,
    make_incident,
    read_incident,
)
from oobn.casework.dvi.pair import Pair
from oobn.casework.dvi.screen import chunks, course, ratios, scan
from oobn.classes import Equal, Mutation, Pedigree, Proportional, Stepwise, missing_person
from oobn.errors import InputError, TooLarge

REFERENCE = Path(__file__).parents[3] / "casework/data/reference"
TABLE = {
    "TH01": {6: 0.2, 7: 0.3, 9: 0.1, 9.3: 0.4},
    "vWA": {15: 0.5, 16: 0.3, 17: 0.2},
    "FGA": {20: 0.1, 21: 0.2, 22: 0.3, 23: 0.25, 24: 0.15},
}


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["incident_stepwise", "incident_equal_theta0.01"])
def test_reference_incidents(name):
    result = read_incident(REFERENCE / name / "incident.toml").screen(0)
    stored = rows(REFERENCE / name / "expected.csv")
    expected = {(row["victim"], row["family"], row["missing"]): float(row["log10_lr"]) for row in stored}
    assert {pair[:3]: pair.log10_lr for pair in result.pairs} == pytest.approx(expected, abs=1e-8)
    assert [pair.log10_lr for pair in result.pairs] == sorted(
        (p.log10_lr for p in result.pairs), reverse=True
    )
    truth = {row["victim"]: row["missing"] for row in rows(REFERENCE / name / "truth.csv")}
    assert {victim: person for victim, (_, person) in result.identified.items()} == truth
    assert not result.faults


def test_plane_crash(public):
    result = read_incident(public / "lab/fam/dvi-planecrash-Solution3_3.fam", linkage="none").screen(0)
    stored = rows(public / "expected/dvi-planecrash.csv")
    expected = {(row["victim"], row["family"]): float(row["log10_lr"]) for row in stored}
    assert {pair[:2]: pair.log10_lr for pair in result.pairs} == pytest.approx(expected, abs=1e-8)


def random_profile(rng):
    """With gaps, wildcards, off-ladder peaks, and alleles that the table lacks."""
    profile = {}
    for locus, table in TABLE.items():
        pool = [*table, *table, *table, "F", "OL", 30, 31]
        if rng.random() < 0.85:
            profile[locus] = tuple(pool[i] for i in rng.integers(len(pool), size=2))
    return profile | {"vWA": profile.get("vWA", (15, 16))}


@pytest.mark.parametrize("seed", range(12))
def test_a_screened_pair_equals_its_case(seed):
    rng = np.random.default_rng(seed)
    references, families = {}, []
    for shape in range(2):
        pedigree = random_pedigree(rng, 5)
        missing, *typed = rng.permutation(pedigree.people)[: rng.integers(2, 5)].tolist()
        for name in f"A{shape}", f"B{shape}":
            references |= {name + person: random_profile(rng) for person in typed}
            families.append(ReferenceFamily(name, pedigree, [missing], {p: name + p for p in typed}))
    victims = {f"V{i}": random_profile(rng) for i in range(3)}
    models = [Stepwise(0.02, 0.2, 0.001), Equal(0.01), Proportional(0.01)]
    settings = {
        "theta": [0, 0.03][seed % 2],
        "mutation": Mutation(models[seed % 3], Equal(0.002)),
        "silent": 0.02 * (seed % 5 == 0),
        "alleles_counted": 30 if seed % 4 > 1 else None,
        "error": 0.01 * (seed % 6 == 4),
    }
    dropout = {"V0": 0.2, next(iter(references)): 0.1} if seed % 3 == 0 else {}
    incident = make_incident(
        TABLE, references, victims, families, dropout=dropout, victim_dropout=0, **settings
    )
    method = "call by call" if seed % 4 == 1 else "by distribution"
    result = incident.screen(0, links=False, limits=limits.but(method=method))
    assert len(result.pairs) == 12
    for pair in result.pairs:
        family = incident.family(pair.family).without(pair.without)
        people = {**family.samples, pair.victim: pair.victim}
        case = make_case(
            TABLE,
            {person: (references | victims)[sample] for person, sample in people.items()},
            missing_person(family.pedigree, pair.missing, pair.victim),
            dropout={person: dropout[sample] for person, sample in people.items() if sample in dropout},
            **settings,
        )
        for own in case, incident.case(pair.victim, pair.family, without=pair.without):
            comparison = own.model.compare(own.hypotheses, own.profiles, dropout=own.dropout)
            assert pair.log10_lr == pytest.approx(comparison.log10_lr, abs=1e-10)


def father_incident(victims, father=None, **options):
    family = ReferenceFamily("A", Pedigree({"MP": ("F", None)}, sexes={"MP": "male"}), ["MP"], {"F": "F"})
    father = father or {"TH01": (6, 7), "vWA": (15, 15), "FGA": (20, 21)}
    options = {"theta": 0, "mutation": Mutation(), "victim_dropout": 0} | options
    return make_incident(TABLE, {"F": father}, victims, [family], **options)


def test_the_columns_of_a_pair():
    victims = {
        "son": {"TH01": (6, 6), "vWA": (15, "F"), "AMEL": ("X", "Y")},
        "woman": {"TH01": (6, 9), "AMEL": ("X", "X")},
        "stranger": {"TH01": (9, 9), "vWA": (16, 17), "FGA": (20, 22)},
    }
    son, woman, stranger = father_incident(victims, prior=0.2).screen(0).pairs
    lr = 1 / (2 * 0.2) * (1 + 0.5) / 2 / 0.5
    posterior = pytest.approx(0.2 * lr / (0.2 * lr + 0.8))
    assert son == (
        "son",
        "A",
        "MP",
        pytest.approx(log10(lr)),
        posterior,
        posterior,
        2,
        0,
        False,
        son.log10_lr,
        (),
    )
    assert (woman.log10_lr, woman.sex_conflict) == (pytest.approx(-log10(4 * 0.2)), True)
    assert woman.joint_posterior is None
    assert stranger[3:] == (-inf, 0, None, 3, 2, False, -inf, ())


def test_mismatches_are_counted_under_mutation_too():
    victims = {"V": {"TH01": (9, 9), "vWA": (15, 17), "FGA": (22, 22)}}
    [pair] = father_incident(victims, mutation=Mutation(Equal(0.03), None)).screen(0).pairs
    assert pair.mismatches == 2
    assert 10**pair.log10_lr == pytest.approx(0.01 / 0.1 * (0.97 / 0.5 + 0.015 / 0.2) / 2 * 0.0075 / 0.3)


def test_a_threshold_only_cuts_the_list(monkeypatch):
    incident = read_incident(REFERENCE / "incident_stepwise/incident.toml")
    everything = [pair[:4] for pair in incident.screen(0, links=False).pairs]
    monkeypatch.setattr(scan, "CHUNK_FAMILIES", 1)
    with ThreadPoolExecutor(2) as executor:
        some = incident.screen(1e-5, executor=executor, links=False)
    assert [pair[:4] for pair in some.pairs] == [
        (*p[:3], pytest.approx(p[3], abs=1e-12)) for p in everything if p[3] >= -5
    ]
    assert 10 < len(some.pairs) < 100


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(course, "MOST_PAIRS", 1)
    with pytest.raises(TooLarge, match="Raise --min-lr"):
        father_incident({"A": {"TH01": (6, 6)}, "B": {"TH01": (6, 7)}}).screen(0)


def test_no_marker_in_common():
    with pytest.raises(InputError, match="no marker of the frequency table in common"):
        father_incident({"V": {"TH01": (6, 6)}}, {"vWA": (15, 16)}).screen()


@pytest.mark.parametrize("people", [["A"], ["F"], ["MP"]])
def test_subpopulations(people):
    own = father_incident({"V": {"TH01": (6, 6)}}).settings.table
    other = make_incident(
        {locus: dict(zip(table, [*table.values()][::-1], strict=True)) for locus, table in TABLE.items()},
        *[{"F": {"TH01": (6, 6)}}] * 2,
        father_incident({"V": {"TH01": (6, 6)}}).families,
        theta=0,
        mutation=Mutation(),
    ).settings.table
    assert own != other
    victims = {"V": {"TH01": (6, 9), "vWA": (15, 18)}, "W": {"TH01": (7, 7), "FGA": (21, "F")}}
    incident = father_incident(victims, theta=0.02, subpopulations={"far": Group(people, 0.1, other)})
    plain = replace(incident, settings=replace(incident.settings, subpopulations={})).screen(0).pairs
    for pair in incident.screen(0).pairs:
        assert pair.log10_lr == pytest.approx(incident.case(pair.victim, "A").evaluate().log10_lr, abs=1e-10)
        assert all(abs(pair.log10_lr - before.log10_lr) > 1e-3 for before in plain)


def test_a_subpopulation_given_by_its_people_alone():
    incident = father_incident({"V": {"TH01": (6, 6)}}, subpopulations={"far": ["A"]})
    assert incident.settings.subpopulations == {"far": Group(["A"])}


def test_a_subpopulation_within_one_that_the_family_is_not_in():
    groups = {"region": Group([], 0.05), "village": Group(["A"], 0.1, within="region")}
    incident = father_incident({"V": {"vWA": (15, 15)}}, {"vWA": (15, 15)}, subpopulations=groups)

    def all_alike(draws):
        """The chance that so many alleles from the village are all 15, as a polynomial in the region's."""
        chance = np.polynomial.Polynomial([1])
        for n in range(draws):
            chance *= np.polynomial.Polynomial([0.1 * n, 0.9]) / (0.9 + 0.1 * n)
        moments = np.cumprod([1, *((0.05 * n + 0.95 * 0.5) / (0.95 + 0.05 * n) for n in range(draws))])
        return chance.coef @ moments

    expected = pytest.approx(log10(all_alike(3) / all_alike(4)))
    assert incident.screen(0).pairs[0].log10_lr == expected
    assert incident.case("V", "MP").evaluate().log10_lr == expected


def test_the_victim_is_compared_in_the_subpopulation_of_both_parents():
    family = ReferenceFamily("A", Pedigree({"MP": ("F", "M")}), ["MP"], {"F": "F"})

    def screened(*people):
        far = Group(people, table={"vWA": {15: 0.1, 16: 0.9}})
        profile, model = {"vWA": (15, 15)}, {"theta": 0, "mutation": Mutation(), "victim_dropout": 0}
        incident = make_incident(
            TABLE, {"F": profile}, {"V": profile}, [family], subpopulations={"far": far}, **model
        )
        return incident.screen(0).pairs[0].log10_lr, incident.case("V", "MP").evaluate().log10_lr

    assert screened("F", "M") == screened("A") == pytest.approx([log10(1 / 0.1)] * 2)
    with pytest.raises(InputError, match="MP of A is in the subpopulation far, but none of their ancestors"):
        screened("MP")


def test_a_family_that_is_impossible_for_one_sex_does_not_stop_the_rest():
    odd = family_of_roles({"T": "toothbrush", "C": "son"}, name="Odd")
    references = {"T": {"vWA": (15, 15)}, "C": {"vWA": (16, 16)}, "R": {"vWA": (15, 15)}}
    fine = family_of_roles({"R": "mother"}, name="Fine")
    victims = {"V": {"vWA": (15, 16), "AMEL": ("X", "X")}}
    mutation = Mutation(Equal(0.01), None)
    result = make_incident(
        TABLE, references, victims, [odd, fine], theta=0, mutation=mutation, victim_dropout=0
    ).screen(0)
    assert [(pair.family, pair.without) for pair in result.pairs] == [("Odd", ("T",)), ("Fine", ())]
    assert [(fault.family, fault.screened) for fault in result.faults] == [("Odd", True)]


def test_a_pair_written_as_a_case_file(tmp_path):
    source = REFERENCE / "incident_equal_theta0.01"
    files = "".join(f"{key} = '{source / key}.csv'\n" for key in ("families", "references", "victims"))
    (tmp_path / "incident.toml").write_text(
        f"frequencies = '{REFERENCE / 'frequencies.csv'}'\n{files}theta = 0.01\nvictim_dropout = 0.05\n"
        'leave_out = ["SE33"]\nsubpopulations = { far = ["F0004-W"] }\n[mutation]\nmodel = "none"\n'
    )
    incident = read_incident(tmp_path / "incident.toml")
    (tmp_path / "out").mkdir()
    Pair(incident, "V0007", *incident.missing_person("F0004")).write(tmp_path / "out/pair.toml")
    [pair] = [pair for pair in incident.screen(links=False).pairs if pair[:2] == ("V0007", "F0004")]
    assert read_case(tmp_path / "out/pair.toml").evaluate().log10_lr == pytest.approx(pair.log10_lr, abs=1e-9)


def test_a_rough_first_pass_loses_no_pair_and_lists_exact_ratios(people, monkeypatch):
    people.table = dict(list(people.table.items())[:3])
    father, mother = people.founder(), people.founder()
    references = {name: people.child(father, mother) for name in "ABC"}
    victims = {f"V{i}": people.child(father, people.founder()) for i in range(20)}
    family = family_of_roles(dict.fromkeys(references, "brother"))
    mutation = Mutation(Stepwise(0.01), Stepwise(0.01))
    incident = people.incident(references, victims, [family], theta=0.03, mutation=mutation, prior=1e-9)
    incident = replace(incident, families=[family, replace(family, name="Other")])
    exact = [pair[:4] for pair in incident.screen(0, links=False).pairs][:10]

    def too_low(*arguments, **options):
        return ratios.RatioTable(ratios.ratio_table(*arguments, **options).logs - 0.1, error=0.3)

    monkeypatch.setattr(chunks, "ratio_table", too_low)
    found = incident.screen(10 ** (exact[-1][3] - 1e-6), links=False).pairs
    assert {pair[:3]: pair.log10_lr for pair in found} == pytest.approx({p[:3]: p[3] for p in exact})
