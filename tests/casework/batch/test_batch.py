"""Plates of simulated families, checked against algebra or against pedigrees written out."""

import csv
import random
import re
from math import log10

import pytest

from oobn.casework import make_case, read_case
from oobn.casework.batch.batch import read_batch
from oobn.casework.batch.outcomes import evaluate_batch
from oobn.casework.cli import main
from oobn.classes import Equal, Mutation, Pedigree
from oobn.errors import InputError

TABLE = {f"L{i}": dict.fromkeys(range(6, 22), 1 / 16) for i in range(20)}
SETTINGS = (
    'frequencies = "table.csv"\nprofiles = "profiles.csv"\nsheet = "sheet.csv"\ntheta = 0\nsilent = 0\n'
)
MUTATION = '[mutation]\nmodel = "equal"\nmale = 0.001\nfemale = 0.001\n'


class Laboratory:
    def __init__(self, folder):
        self.folder, self.random, self.profiles, self.sexes = folder, random.Random(1), {}, {}

    def person(self, name, *parents):
        def allele(parent, locus):
            return self.random.choice(self.profiles[parent][locus] if parent else list(TABLE[locus]))

        self.profiles[name] = {m: tuple(allele(p, m) for p in parents or (None, None)) for m in TABLE}

    def trio(self, case):
        father, mother, child = (f"{case}-{end}" for end in "FMC")
        self.person(father)
        self.person(mother)
        self.person(child, father, mother)
        return f"{case},alleged father,{father}\n{case},mother,{mother}\n{case},child,{child}\n"

    def swap(self, a, b):
        self.profiles[a], self.profiles[b] = self.profiles[b], self.profiles[a]

    def write(self, rows, more="", header="Case,Role,Sample"):
        calls = [f"{s},{m},{a},{b}\n" for s, own in self.profiles.items() for m, (a, b) in own.items()]
        calls += [f"{sample},AMEL,X,{allele}\n" for sample, allele in self.sexes.items()]
        table = [f"{marker},{allele},{p}\n" for marker in TABLE for allele, p in TABLE[marker].items()]
        (self.folder / "profiles.csv").write_text("Sample Name,Marker,Allele 1,Allele 2\n" + "".join(calls))
        (self.folder / "table.csv").write_text("Marker,Allele,Frequency\n" + "".join(table))
        (self.folder / "sheet.csv").write_text(f"{header}\n{rows}")
        (self.folder / "batch.toml").write_text(SETTINGS + MUTATION + more)
        return self.folder / "batch.toml"

    def outcomes(self, *args, **options):
        return evaluate_batch(read_batch(self.write(*args, **options))).outcomes

    def run(self, rows, *options, more="", header="Case,Role,Sample"):
        out = self.folder / "out"
        status = main(["batch", str(self.write(rows, more, header)), "-o", str(out), *options])
        return status, list(csv.DictReader((out / "summary.csv").read_text("utf-8").splitlines())), out

    def log10_lr(self, typed, *pedigrees):
        hypotheses = {str(i): Pedigree(parents, others=typed) for i, parents in enumerate(pedigrees)}
        profiles, mutation = (
            {name: self.profiles[name] for name in typed},
            Mutation(Equal(0.001), Equal(0.001)),
        )
        options = {"theta": 0, "mutation": mutation, "silent": 0, "checked": {"unrelated": typed}}
        return make_case(TABLE, profiles, hypotheses, **options).compare().log10_lr


@pytest.fixture
def lab(tmp_path):
    return Laboratory(tmp_path)


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def test_a_trio_and_a_duo_against_algebra(lab):
    (trio,), (duo,) = lab.outcomes(lab.trio("A")), lab.outcomes("B,AF,A-F\nB,Son,A-C\n")

    def passes(parent, locus, allele):
        return sum(0.999 if own == allele else 0.001 / 15 for own in lab.profiles[parent][locus]) / 2

    expected = [0, 0]
    for locus, (a, b) in lab.profiles["A-C"].items():
        father, mother = ([passes(parent, locus, allele) for allele in (a, b)] for parent in ("A-F", "A-M"))
        expected[0] += log10((father[0] * mother[1] + father[1] * mother[0]) / (sum(mother) / 16))
        expected[1] += log10(sum(father) / (2 / 16))
    assert [trio.log10_lr, duo.log10_lr] == pytest.approx(expected, abs=1e-9)
    assert statuses([trio, duo]) == ["included", "included"]


GRANDPARENTS = {"Dad": ("Opa", "Oma")}


@pytest.mark.parametrize(
    ("roles", "both", "first", "second"),
    [
        ("mother:Mum alleged grandfather:Opa alleged grandmother:Oma", GRANDPARENTS,
         ("Dad", "Mum"), ("X", "Mum")),
        ("alleged uncle:Uncle Alleged Aunt 2:Aunt", dict.fromkeys(["Dad", "Uncle", "Aunt"], ("Opa", "Oma")),
         ("Dad", "Mum"), ("X", "Mum")),
        ("mother:Mum alleged brother:Sib", {"Sib": ("Dad", "Mum")}, ("Dad", "Mum"), ("X", "Mum")),
        ("putative sibling:Sib", {"Sib": ("Dad", "Mum")}, ("Dad", "Mum"), ("X", "Y")),
        ("mother:Mum alleged half-sister:Half", {"Half": ("Dad", None)}, ("Dad", "Mum"), ("X", "Mum")),
        ("father:Dad alleged mother:Mum", {}, ("Dad", "Mum"), ("Dad", "Y")),
        ("alleged father:Dad alleged mother:Mum", {}, ("Dad", "Mum"), ("X", "Y")),
    ],
)  # fmt: skip
def test_relatives_in_a_parents_place(lab, roles, both, first, second):
    for name in "Opa", "Oma", "Mum":
        lab.person(name)
    for name in "Dad", "Uncle", "Aunt":
        lab.person(name, "Opa", "Oma")
    for name, mother in ("Kid", "Mum"), ("Sib", "Mum"), ("Half", None):
        lab.person(name, "Dad", mother)
    members = [("child", "Kid"), *re.findall(r" ?([^:]+):(\w+)", roles)]
    path = lab.write("".join(f"A,{role},{sample}\n" for role, sample in members))
    batch = read_batch(path)
    (outcome,) = evaluate_batch(batch).outcomes
    expected = lab.log10_lr([sample for _, sample in members], both | {"Kid": first}, both | {"Kid": second})
    assert outcome.result.log10_lr == pytest.approx(expected, abs=1e-9)
    assert expected > 0
    batch.write_case(outcome.question, lab.folder / "A.toml")
    assert read_case(lab.folder / "A.toml").evaluate().log10_lr == pytest.approx(expected, abs=1e-9)


def test_two_alleged_parents_are_not_both_included_for_one(lab):
    rows = lab.trio("A").replace("mother", "alleged mother")
    lab.person("A-F")
    assert statuses(lab.outcomes(rows)) == ["excluded"]


def test_each_child_is_tested_against_each_man(lab):
    rows = lab.trio("A") + "A,alleged father,Rival\nA,child,Second\n"
    lab.person("Rival")
    lab.person("Second", "Rival", "A-M")
    status, summary, out = lab.run(rows, "--format", "html", "--reports", "client")
    assert status == 0
    assert [(row["child"], row["alleged"], row["status"]) for row in summary] == [
        ("A-C", "A-F", "included"),
        ("A-C", "Rival", "excluded"),
        ("Second", "A-F", "excluded"),
        ("Second", "Rival", "included"),
    ]
    assert "Rival" not in (out / "A+A-C+A-F.client.html").read_text("utf-8")


def test_two_men_who_both_fit_stop_the_case(lab):
    rows = lab.trio("A") + "A,alleged father,Brother\n"
    lab.profiles["Brother"] = {
        m: (pair[0], lab.random.randrange(6, 22)) for m, pair in lab.profiles["A-C"].items()
    }
    outcomes = lab.outcomes(rows)
    assert statuses(outcomes) == ["stopped", "stopped"]
    assert "Each of A-F and Brother fits as the father of A-C" in outcomes[0].stops[0]


@pytest.mark.parametrize("who", "FMC")
@pytest.mark.parametrize("is_duo", [False, True])
def test_swapped_samples_stop_both_cases_by_name(lab, who, is_duo):
    rows = "".join(map(lab.trio, "ABCD"))
    lab.swap(f"A-{who}", f"C-{who}")
    lab.person("D-F")
    lab.sexes = {"D-M": "X"}  # or else, left off the sheet, she would fit as the father
    if is_duo:
        rows = re.sub(".*mother.*\n", "", rows)
    outcomes = lab.outcomes(rows)
    swapped = "included" if is_duo and who == "M" else "stopped"
    assert statuses(outcomes) == [swapped, "included", swapped, "excluded"]
    for outcome in outcomes[0], outcomes[2]:
        assert swapped == "included" or (f"A-{who}" in outcome.stops[0] and f"C-{who}" in outcome.stops[0])


def test_the_true_father_among_the_samples_that_the_sheet_does_not_name(lab):
    rows = lab.trio("A") + lab.trio("B").replace("B-F", "A-F")
    outcomes = lab.outcomes(rows)
    assert statuses(outcomes) == ["included", "stopped"]
    assert "B-F (in no case) fits in the place of A-F" in outcomes[1].stops[0]


def test_one_child_in_two_cases_is_no_swap(lab):
    rows = lab.trio("A") + "B,alleged father,Other\nB,mother,A-M\nB,child,A-C\n"
    lab.person("Other")
    assert statuses(lab.outcomes(rows)) == ["included", "excluded"]


def test_one_profile_in_two_cases_and_the_way_to_go_on(lab):
    rows = lab.trio("A") + lab.trio("B") + lab.trio("C")
    lab.profiles["B-F"], lab.profiles["C-F again"] = lab.profiles["A-M"], lab.profiles["C-F"]
    assert statuses(lab.outcomes(rows)) == ["stopped", "stopped", "included"]
    status, summary, out = lab.run(
        rows, "--format", "html", more='[cases.a]\nchecked.same_profile = ["Mother"]'
    )
    assert (status, [row["status"] for row in summary]) == (2, ["included", "stopped", "included"])
    assert 'checked.same_profile = ["Alleged father"]' in summary[1]["notes"]
    assert (summary[1]["log10_lr"], list(out.glob("B*"))) == ("", [])
    for name in "A.html", "A.client.html":
        text = (out / name).read_text("utf-8")
        assert "The analyst has checked this" in text
        assert not re.search("[BC]-[FMC]\\b", re.sub(r"(?s)<svg.*?</svg>|base64,[^\"']+", "", text))


def test_a_duplicate_counts_even_in_a_case_whose_rows_are_at_fault(lab):
    rows = lab.trio("A") + lab.trio("B").replace("child", "chidl")
    lab.profiles["B-F"] = lab.profiles["A-F"]
    assert statuses(lab.outcomes(rows)) == ["stopped", "stopped"]


def test_rows_copied_down_the_sheet(lab):
    rows = lab.trio("A") + lab.trio("B").replace("B-", "A-")
    outcomes = lab.outcomes(rows)
    assert statuses(outcomes) == ["stopped", "stopped"]
    assert "The cases A, B ask about the same samples" in outcomes[0].stops[0]


@pytest.mark.parametrize("row", ["A,child", "B,mother", "Z,mother"])
def test_a_mother_on_the_wrong_row(lab, row):
    outcomes = lab.outcomes(lab.trio("A").replace("A,mother", row) + lab.trio("B"))
    own = [outcome for outcome in outcomes if outcome.case == "A"]
    assert set(statuses(own)) == {"stopped"}
    assert "fits as the mother of A-C" in own[0].stops[0]


def test_a_sample_without_a_genotype(lab):
    rows = lab.trio("A")
    lab.profiles["A-M"] = dict.fromkeys(TABLE, ("OL", ""))
    assert "A-M has no usable genotype" in lab.outcomes(rows)[0].stops[0]


def test_sexes(lab):
    rows = (lab.trio("A") + lab.trio("B") + lab.trio("C")).replace("\n", ",\n").replace("B-C,", "B-C,F")
    lab.sexes = {"A-F": "X", "B-C": "Y", "C-F": "Y", "C-M": "X"}
    outcomes = lab.outcomes(rows, header="Case,Role,Sample,Sex")
    assert statuses(outcomes) == ["stopped", "stopped", "included"]
    assert 'ignore_amelogenin = ["Alleged father"]' in outcomes[0].stops[0]
    more = '[cases.A]\nignore_amelogenin = ["Alleged father"]'
    assert statuses(lab.outcomes(rows, more, header="Case,Role,Sample,Sex"))[0] == "included"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("A,child,A-C\n", "", "the case has no child"),
        ("alleged father", "father", "nobody is in question"),
        ("alleged father", "alleged fahter", "Did you mean 'father'"),
        ("A,mother", "A,father", "which is what the case is to decide"),
        ("A,mother", "A,grandmother", "Write 'maternal grandmother'"),
        ("A,mother", "A,wife", "has no place here"),
        ("A-M", "A-N", "no profile is named 'A-N'"),
        ("A-M", "", "the mother has no sample"),
        ("A-M", "A-F", "is on two rows"),
        ("A,mother", "A0,mother", "has only this row"),
    ],
)
def test_a_fault_in_one_case_stops_only_that_case(lab, old, new, message):
    outcomes = lab.outcomes(lab.trio("A").replace(old, new) + lab.trio("B"))
    assert (outcomes[0].status, outcomes[-1].status) == ("stopped", "included")
    assert re.search(rf"sheet\.csv, line \d: .*{message}", outcomes[0].stops[0])


@pytest.mark.parametrize(
    ("rows", "more", "message"),
    [
        (",mother,A-M\n", "", "line 5: A-M belongs to no case"),
        ("1/2,child,A-C\n1:2,mother,A-M\n", "", "files of the same name"),
        ("", "[cases.Z]\nsilent = 0", "the sheet has no case 'Z'"),
        ("", '[checked]\nmismatches = ["Mother"]', r"Put it under \[cases"),
    ],
)
def test_faults_of_the_whole_batch(lab, rows, more, message):
    with pytest.raises(InputError, match=message):
        read_batch(lab.write(lab.trio("A") + rows, more))


def test_a_sheet_as_people_type_it(lab):
    clean = lab.outcomes(lab.trio("A"))[0]
    rows = (
        "\n a-f ;Alleged Father;A;Bo;Court\nA-M;[MOTHER];a;;Court\n;;;;\nNeg;control;;;\nA-C;Daughter;A;;\n"
    )
    (outcome,) = lab.outcomes(rows, header="Plate 7\nSample name;role;Case no.;Name;Client")
    assert outcome.log10_lr == clean.log10_lr
    assert outcome.result.case.details == {
        "Case": "A",
        "Samples": "Alleged father: A-F; Mother: A-M; Child: A-C",
        "Name": "Alleged father: Bo",
        "Client": "Court",
    }


def test_the_folder(lab):
    rows = lab.trio("A").replace("A,", "=../x,")
    _, summary, out = lab.run(rows, "--case-files", more='[cases."=../x"]\ntheta = 0.03')
    names = ["____x-profiles.csv", "____x.client.pdf", "____x.pdf", "____x.toml", "summary.csv"]
    assert sorted(path.name for path in out.iterdir()) == names
    assert summary[0]["case"] == "'=../x"
    again = read_case(out / "____x.toml")
    assert again.theta == 0.03
    assert again.evaluate().log10_lr == pytest.approx(float(summary[0]["log10_lr"]), abs=1e-9)

    lab.person("A-M")
    assert lab.run(rows)[0] == 2
    assert not list(out.glob("*.pdf"))
    assert len(list((out / "outdated").glob("*.pdf"))) == 2


def test_the_summary_never_overwrites_an_input(lab, capsys):
    path = lab.write(lab.trio("A"))
    (lab.folder / "sheet.csv").rename(lab.folder / "summary.csv")
    assert main(["batch", str(path), "--add", 'sheet = "summary.csv"', "-o", str(lab.folder)]) == 2
    assert "one of the input files" in capsys.readouterr().err
    assert (lab.folder / "summary.csv").read_text().startswith("Case,Role")
