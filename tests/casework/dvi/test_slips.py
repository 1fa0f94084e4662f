"""Slips of a tired analyst in the example incident. Each is stopped, or identifies nobody wrongly."""

import re
from pathlib import Path

import pytest

from oobn.casework.dvi import family_of_roles, read_incident
from oobn.classes import Mutation, Stepwise
from oobn.errors import InputError

MP = "Missing person"
TRUTH = {"V01": "Costa", "V03": "Adler", "V04": "Garcia", "V06": "Bauer", "V08": "Adler", "V09": "Diallo"}
TRUTH |= {"V10": "Garcia", "V02": "Fischer", "V05": "Fischer"}
REFERENCES, VICTIMS, FAMILIES = "references.csv", "victims.csv", "families.csv"


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def calls(sample):
    """The cells after a sample's name."""
    return re.search(rf"\b{sample},(.*)", Path(VICTIMS if sample[0] == "V" else REFERENCES).read_text())[1]


def pipette(source, tube):
    edit(VICTIMS if tube[0] == "V" else REFERENCES, f"{tube},{calls(tube)}", f"{tube},{calls(source)}")


def mix(sample, other):
    """With a third allele at four markers, in a file of its own."""
    first, second = calls(sample), calls(other)
    Path(VICTIMS).write_text(re.sub(rf"{sample},.*\n", "", Path(VICTIMS).read_text()))
    markers = re.findall(r",([^,]+) 1", Path(VICTIMS).read_text().splitlines()[0])
    ours, theirs = first.split(","), second.split(",")
    rows = [
        [sample, name, *ours[2 * i : 2 * i + 2], theirs[2 * i] if 0 < i < 12 else ""]
        for i, name in enumerate(markers)
    ]
    Path("more.csv").write_text(
        "\n".join(map(",".join, [["Sample", "Marker", "Allele 1", "Allele 2", "Allele 3"], *rows]))
    )
    edit("incident.toml", '"victims.csv"', '["victims.csv", "more.csv"]')


def screen(**keys):
    return read_incident("incident.toml", linkage="none", theta=0, **keys).screen()


STOPPED = {
    "two letters of a family swapped": (
        edit,
        REFERENCES,
        "Adler,[m",
        "Alder,[m",
        "Adler .R01. and Alder|Alder .R02. and",
    ),
    "a letter of a family lost": (edit, REFERENCES, "Bauer,[s", "Baur,[s", "Baur .R04."),
    "a word added to a family": (edit, REFERENCES, "Adler,[m", "Adler family,[m", "Adler family .R02."),
    "a family's cell left empty": (
        edit,
        REFERENCES,
        "Adler,[m",
        ",[m",
        "R02 is in no pedigree, but it has the role",
    ),
    "a family spelt otherwise than in its pedigree": (
        edit,
        REFERENCES,
        "Fischer,,R12",
        "Fisher,,R12",
        "R12 of Fischer has no sample",
    ),
    "a row of a pedigree in a misspelt family": (
        edit,
        FAMILIES,
        "Fischer,R12",
        "Fisher,R12",
        "R12 has a row in the family Fisher",
    ),
    "a misspelt parent": (
        edit,
        FAMILIES,
        ",,Elena,",
        ",,Elana,",
        "'Elana' is the mother of Mateo.*Did you mean 'Elena'",
    ),
    "a parent from the family above": (
        edit,
        FAMILIES,
        "Elena,,R13",
        "Elena,,R12",
        "'R12' is the mother of Elena, but has no row",
    ),
    "a sample's number mistyped": (edit, REFERENCES, ",R13,", ",R31,", "R31 is in no pedigree"),
    "one sibling pipetted twice": (
        pipette,
        "R03",
        "R04",
        "R03 and R04 of the family Bauer have the same profile",
    ),
    "a relative in a victim's tube": (pipette, "R03", "V07", "the victim V07 has the same profile.*R03"),
    "a relative whom the family excludes": (
        pipette,
        "R05",
        "V07",
        "the victim V07 has the same profile.*R05",
    ),
    "remains mixed with others": (mix, "V06", "V09", "V06 has more than two alleles"),
}


@pytest.mark.parametrize("slip", STOPPED)
def test_a_slip_is_stopped_and_the_line_that_it_names_goes_on(example, slip):
    make, *arguments, message = STOPPED[slip]
    make(*arguments)
    with pytest.raises(InputError, match=message) as stop:
        screen()
    lines = re.findall(r"checked\.\w+ = .*", str(stop.value))
    edit("incident.toml", "theta =", "\n".join([*lines, "theta ="]))
    try:
        notes = read_incident("incident.toml").notes or screen().notes
    except InputError as further:  # one slip may raise two doubts
        assert not re.search(message, str(further))
    else:
        assert any("chose to go on" in note for note in [*notes, *screen().notes])


def swap(first, second):
    ours, theirs = calls(first), calls(second)
    edit(REFERENCES, f"{first},{ours}", f"{first},{theirs}")
    edit(REFERENCES, f"{second},{theirs}", f"{second},{ours}")


HARMLESS = {
    "a family in capitals": (edit, REFERENCES, "Adler,[m", "ADLER ,[m", None),
    "a misspelt role": (edit, REFERENCES, "[sister]", "[sitser]", "Bauer"),
    "a brother called father": (edit, REFERENCES, "Bauer,[brother]", "Bauer,[father]", "Bauer"),
    "a sister called brother": (edit, REFERENCES, "[sister]", "[brother]", "Bauer"),
    "a son called brother": (edit, REFERENCES, "[son]", "[brother]", None),
    "a row given to the family below": (edit, REFERENCES, "Bauer,[s", "Costa,[s", "Costa"),
    "two fathers": (edit, REFERENCES, "Adler,[mother]", "Adler,[father]", "Adler"),
    "a stranger in the mother's tube": (pipette, "R13", "R02", "Adler"),
    "the mothers of two families swapped": (swap, "R02", "R12", "Adler"),
    "father and mother swapped in a pedigree": (edit, FAMILIES, "Jonas,R11,R12", "Jonas,R12,R11", "Fischer"),
    "nobody marked as missing": (
        edit,
        FAMILIES,
        "female,yes\nGarcia,Mateo,,Elena,male,yes",
        "female,no\nGarcia,Mateo,,Elena,male,no",
        "Garcia",
    ),
    "one of two brothers not marked": (
        edit,
        FAMILIES,
        "Lukas,R11,R12,male,yes",
        "Lukas,R11,R12,male,no",
        "Fischer",
    ),
    "a missing man given as a woman": (
        edit,
        FAMILIES,
        "Lukas,R11,R12,male",
        "Lukas,R11,R12,female",
        "Fischer",
    ),
    "a victim entered twice": (pipette, "V06", "V07", None),
    "no result beside an allele": (edit, VICTIMS, "V03,X,X,8,9", "V03,X,X,8,n/a", None),
    "an allele lost unnoticed": (
        edit,
        VICTIMS,
        "V09,X,X,10,10,16,17,23,25",
        "V09,X,X,10,10,16,16,25,25",
        None,
    ),
    "a toothbrush with lost alleles": (
        edit,
        REFERENCES,
        "R07,X,X,10,10,16,17,23,25,10,14",
        "R07,X,X,10,10,16,16,25,25,10,10",
        None,
    ),
    "a misspelt marker": (edit, VICTIMS, "CSF1PO 1,CSF1PO 2", "CFS1PO 1,CFS1PO 2", None),
}


@pytest.mark.parametrize("slip", HARMLESS)
def test_a_slip_identifies_nobody_wrongly_and_loses_nobody_in_silence(example, slip):
    make, *arguments, affected = HARMLESS[slip]
    make(*arguments)
    result = screen()
    truth = TRUTH | {"V07": "Bauer"} if slip == "a victim entered twice" else TRUTH
    assert all(truth.get(victim) == family for victim, (family, _) in result.identified.items())
    assert {"V02", "V05"}.isdisjoint(result.identified)
    shown = {row.family for row in (*result.identifications, *result.unexplained, *result.faults)}
    assert shown >= set(TRUTH.values())
    certain = {family for family, _ in result.identified.values()}
    assert certain >= {"Adler", "Bauer", "Costa", "Diallo", "Garcia"} - {affected} - {
        "Bauer" if "below" in slip else ""
    }


@pytest.mark.parametrize(
    "names", [["F1", "F2", "F11", "F12", "F21"], ["Meier", "Meyer", "Maier", "Mayer", "Meiser"]]
)
def test_families_with_like_names_are_not_stopped(people, names):
    references = {name: people.founder() for name in names}
    victims = {
        f"V{i}": people.child(father, people.founder()) for i, father in enumerate(references.values())
    }
    families = [family_of_roles({name: "father"}, name=name) for name in names]
    assert len(people.incident(references, victims, families).screen().identified) == 5


def test_degraded_remains_are_identified_by_default(people):
    references, victims, families = {}, {}, []
    for i in range(12):
        references |= {f"F{i}": people.founder(), f"M{i}": people.founder()}
        body = people.child(references[f"F{i}"], references[f"M{i}"])
        seen = {m: [a for a in call if people.rng.random() > 0.2] for m, call in body.items()}
        victims[f"V{i}"] = {marker: alleles for marker, alleles in seen.items() if alleles}
        families.append(family_of_roles({f"F{i}": "father", f"M{i}": "mother"}, name=f"A{i}"))
    default, none = (
        people.incident(references, victims, families, victim_dropout=d).screen() for d in (None, 0)
    )
    assert default.identified == {f"V{i}": (f"A{i}", MP) for i in range(12)}
    assert len(none.identified) == 6


def test_a_father_who_is_not_the_father_does_not_lose_the_victim(people):
    father, mother = people.founder(), people.founder()
    references = {"G": people.founder(), "B": people.child(father, mother), "S": people.child(father, mother)}
    family = family_of_roles({"G": "father", "B": "brother", "S": "sister"}, name="A")
    incident = people.incident(references, {"V": people.child(father, mother)}, [family])
    result = incident.screen()
    [found], [pair], [fault] = result.identifications, result.pairs, result.faults
    assert (found.status, found.without, pair.without) == ("contested", ("G",), ("G",))
    assert fault.text.endswith("in parts: without G; without B, S.")
    by_hand = people.incident(
        references, incident.victims, [family_of_roles({"B": "brother", "S": "sister"})]
    )
    assert pair.log10_lr == pytest.approx(by_hand.screen().pairs[0].log10_lr)
    assert pair.log10_lr == pytest.approx(result.case("V").evaluate().log10_lr)


def test_a_swap_within_a_family_is_named(people):
    father, mother = people.founder(), people.founder()
    references = {"F": father, "M": people.child(father, mother), "S": mother}
    family = family_of_roles({"F": "father", "M": "mother", "S": "sister"})
    [fault] = people.incident(references, {"V": people.founder()}, [family]).screen().faults
    assert "All would fit if the tubes of M and S were swapped." in fault.text


def test_the_missing_persons_whom_no_victim_can_be(people):
    references = {name: people.founder() for name in ("F", "G", "cousin")}
    roles = {"F": "father", "G": "father", "cousin": "cousin"}
    families = [family_of_roles({name: role}, name=f"Of {name}") for name, role in roles.items()]
    victims = {"V": people.child(references["F"], people.founder()), "W": people.founder()}
    assert people.incident(references, victims, families).screen().excluded == [("Of G", MP)]


def with_null_allele(people):
    """A father and his son, who share a silent allele at one locus and so look like opposite homozygotes."""
    father, mother = people.founder(), people.founder()
    return father | {"D1S1": (10, 10)}, people.child(father, mother) | {"D1S1": (19, 19)}


@pytest.mark.parametrize("mutation", [Mutation(), Mutation(Stepwise(0.001, 0.1), Stepwise(0.001, 0.1))])
def test_a_silent_allele_that_loses_a_victim_stops(people, mutation):
    father, son = with_null_allele(people)
    victims = {"V": son} | {f"U{i}": people.founder() for i in range(40)}
    family = people.family("A", {"MP": ("F", None)}, ["MP"], "F")

    def screened(**options):
        return people.incident({"F": father}, victims, [family], mutation=mutation, **options).screen()

    with pytest.raises(InputError, match=r"V as MP \(A\) would be identified\..*\n    silent = 0.005"):
        screened(prior=0.3)
    assert screened(prior=0.3, silent=0.005).identified == {"V": ("A", "MP")}
    assert screened(prior=0.3, victim_dropout=0.1).identified == {"V": ("A", "MP")}
    assert "V" not in [found.victim for found in screened(prior=0.3, silent=0).identifications]


def test_a_silent_allele_that_decides_nothing_does_not_stop(people):
    father, son = with_null_allele(people)
    family = people.family("A", {"MP": ("F", None)}, ["MP"], "F")
    [found] = people.incident({"F": father}, {"V": son}, [family]).screen().identifications
    assert found.posterior > 0.5 and "A silent or a lost allele was not allowed for" in found.notes[-1]


def test_a_silent_allele_between_two_victims_stops(people):
    father, son = with_null_allele(people)
    family = people.family("A", {"F": (None, "G"), "S": ("F", None)}, "FS", "G")
    references, victims = {"G": people.child(father, people.founder())}, {"VF": father, "VS": son}
    with pytest.raises(InputError, match=r"VS as S \(A\) would be identified"):
        people.incident(references, victims, [family], mutation=Mutation()).screen()
