"""Slips in a true trio on 23 simulated loci. Each is harmless or stops the case."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from oobn import InputError
from oobn.casework import make_case, read_case
from oobn.casework.cli import main
from oobn.casework.stops.connections import further_relatives_notes
from oobn.casework.stops.lost_parents import lost_parent_doubts
from oobn.classes import Contributors, Mutation, Pedigree, Stepwise

HERE = Path(__file__).parent
FREQUENCIES = HERE.parents[2] / "casework/data/reference/frequencies.csv"
OTHER_FAMILY = FREQUENCIES.parent / "trio_none/profiles.csv"
CLEAN = 14.195581
FATHER = 'parents.Child = { father = "PF", mother = "Mother" }'
OTHER = 'parents.Child = { father = "AF", mother = "Mother" }'


@pytest.fixture
def case(trio):
    shutil.copy(FREQUENCIES, trio.path)
    shutil.copy(HERE / "data/trio.csv", trio.path / "profiles.csv")
    trio.swap('"none"', '"stepwise"\nmale = 0.002\nfemale = 0.0005')
    return trio.hypotheses(f'name = "PF is the father"\n{FATHER}', f'name = "Another man"\n{OTHER}')


def rows(case, sample, text=None):
    lines = (text or case.text("profiles.csv")).splitlines()
    return [line.partition(",")[2] for line in lines if line.startswith(f"{sample},")]


def tubes(case, **contents):
    """Put other rows under these samples' names."""
    kept = [line for line in case.text("profiles.csv").splitlines() if line.split(",")[0] not in contents]
    new = [f"{sample},{row}" for sample, content in contents.items() for row in content]
    return case.write("profiles.csv", "\n".join([*kept, *new, ""]))


def stranger(case):
    return rows(case, "M", OTHER_FAMILY.read_text())


def second(case, body):
    return case.swap(OTHER, body)


def at_vwa(case, father, mother, child):
    case.calls("PF,vWA,18,20", f"PF,vWA,{father}").calls("Mother,vWA,14,20", f"Mother,vWA,{mother}")
    return case.calls("Child,vWA,18,14", f"Child,vWA,{child}")


def dropped(calls):
    return [row.rpartition(",")[0] + "," if i % 3 == 0 else row for i, row in enumerate(calls)]


def test_the_clean_case(case):
    result = case.evaluate()
    assert (result.log10_lr, result.qualifications) == (approx(CLEAN, abs=1e-6), [])


WITH_A_KEY = {
    "letter case": (lambda c: second(c, OTHER.replace("Mother", "mother")), '"Mother" .* "mother"'),
    "a missing key": (lambda c: second(c, OTHER.replace("Mother", "Mothr")), '"Mother" .* "Mothr"'),
    "the child's name": (lambda c: second(c, OTHER.replace("Child", "Chlid")), '"Child" .* "Chlid"'),
    "a neighbouring key": (
        lambda c: second(c, OTHER.replace("Mother", "N")).swap('"Mother"', '"M"').calls("Mother,", "M,"),
        '"M" .* "N"',
    ),
    "an untyped person": (
        lambda c: c.swap(FATHER, f'{FATHER}\nparents.PF.father = "Granddad"\nparents.AF.father = "Grandad"'),
        '"Granddad" .* "Grandad"',
    ),
    "crossed roles": (
        lambda c: second(c, 'parents.Child = { father = "Mother", mother = "AF" }'),
        "Mother is the father of Child .* but the mother",
    ),
    "titles exchanged": (
        lambda c: c.hypotheses(f'name = "PF is the father"\n{OTHER}', f'name = "Another"\n{FATHER}'),
        "does not make PF a father",
    ),
    "a forgotten mother": (lambda c: second(c, 'parents.Child.father = "AF"'), "gives Child no mother"),
    "another word for the mother": (
        lambda c: second(c, OTHER.replace("Mother", "Mum")),
        'Mother is the mother of Child .* "Another man" has Mum there',
    ),
    "that word beside the alleged father": (
        lambda c: c.swap(FATHER, FATHER.replace("Mother", "Mum")),
        'Mother is the mother of Child .* "PF is the father" has Mum there',
    ),
    "that word, and no other man": (lambda c: second(c, 'parents.Child.mother = "Mum"'), "has Mum there"),
    "that word in the last of three": (
        lambda c: c.hypotheses(FATHER, f'{OTHER}\nparents.AF.father = "PF"', OTHER.replace("Mother", "Mum")),
        "Mother is the mother of Child .* has Mum there",
    ),
    "another word for the child": (lambda c: second(c, OTHER.replace("Child", "Baby")), "Baby as the child"),
    "no parents at all": (lambda c: second(c, ""), "the names speak only of a father"),
    "an empty first hypothesis": (
        lambda c: c.hypotheses('name = "Claimed"', f'name = "Alternative"\n{OTHER}'),
        '"Claimed" gives Child no parents',
    ),
    "another word for the child in the first": (
        lambda c: c.swap(FATHER, FATHER.replace("Child", "Baby")),
        '"PF is the father" gives Child no parents',
    ),
    "an empty first hypothesis, and no other man": (
        lambda c: c.hypotheses('name = "He is the father"', 'parents.Child.mother = "Mother"'),
        "gives Child no parents",
    ),
    "the name of another case's father": (
        lambda c: tubes(c, Smith=stranger(c)).swap("PF is the father", "Smith is the father"),
        "does not make Smith a father, and that sample is not used",
    ),
    "the father in the child's tube": (lambda c: tubes(c, Child=rows(c, "PF")), "PF and Child have the same"),
    "the mother in the father's tube": (lambda c: tubes(c, PF=rows(c, "Mother")), "23 of the 23"),
    "a duplicate with a wrong call": (
        lambda c: tubes(c, Child=rows(c, "Mother")).calls("Child,vWA,14,20", "Child,vWA,15,16"),
        "22 of the 23",
    ),
    "a degraded duplicate": (lambda c: tubes(c, Child=dropped(rows(c, "Mother"))), "as if they were one"),
    "a stranger as the mother": (lambda c: tubes(c, Mother=stranger(c)), "profile of Mother does not fit"),
    "a stranger as the child": (lambda c: tubes(c, Child=stranger(c)), "profile of Child or Mother does not"),
    "mother and child swapped": (
        lambda c: tubes(c, Mother=rows(c, "Child"), Child=rows(c, "Mother")),
        "Mother and Child may be swapped",
    ),
    "father and child swapped": (
        lambda c: c.top('samples = { PF = "Child", Child = "PF" }'),
        "impossible under every hypothesis",
    ),
    "a paternal silent allele": (lambda c: at_vwa(c, "14,14", "17,19", "19,19"), "silent allele .* at vWA"),
    "a maternal silent allele": (lambda c: at_vwa(c, "17,19", "14,14", "19,19"), "silent allele .* at vWA"),
    "a silent allele, and no mutation": (
        lambda c: at_vwa(c, "14,14", "17,19", "19,19").swap('"stepwise"', '"none"'),
        "make the profiles possible",
    ),
    "turned digits": (lambda c: c.calls("Child,vWA,18,14", "Child,vWA,81,14"), "may be a slip for 18"),
    "two markers exchanged": (
        lambda c: c.calls(",TPOX,", ",x,").calls(",FGA,", ",TPOX,").calls(",x,", ",FGA,"),
        "lacks most of the alleles seen at TPOX",
    ),
}


@pytest.mark.parametrize(("slip", "words"), WITH_A_KEY.values(), ids=WITH_A_KEY)
def test_a_stop_gives_the_line_by_which_to_go_on(case, slip, words):
    slip(case)
    assert re.search(words, case.error())
    for _ in range(3):  # a wrong tube may raise a second doubt
        try:
            result = case.evaluate()
            break
        except InputError as error:
            case.top(*re.findall(r"^    (.*)", str(error).replace("0.005", "0"), re.MULTILINE))
    said = [
        q for q in result.qualifications if "analyst has checked" in q or "states that there is none" in q
    ]
    assert said and all(sentence in str(result) for sentence in said)


TO_CORRECT = {
    "a hypothesis pasted twice": (lambda c: second(c, FATHER), "cannot tell the hypotheses apart"),
    "their own parent": (lambda c: second(c, OTHER.replace("AF", "Child")), "their own ancestor"),
    "one parent twice": (lambda c: second(c, OTHER.replace("AF", "Mother")), "cannot be the mother"),
    "theta in per cent": (lambda c: c.swap("theta = 0", "theta = 1"), "write 1% as 0.01"),
    "a minimum as a count": (lambda c: c.top("minimum_frequency = 0.5"), "must be from 0 to 0.1"),
    "a key at the foot": (lambda c: second(c, f"{OTHER}\nsilent = 0.005"), "Move it to the top"),
    "a misspelt key": (lambda c: c.top('checked.mismatch = ["PF"]'), "Did you mean 'mismatches'"),
    "a misspelt marker": (lambda c: c.top('leave_out = ["D12S319"]'), "Did you mean 'D12S391'"),
    "two calls at a marker": (lambda c: c.more("PF,vWA,15,16"), "vWA"),
    "one sample for two": (lambda c: c.top('samples.Child = "PF"'), "would be both"),
}


@pytest.mark.parametrize(("slip", "words"), TO_CORRECT.values(), ids=TO_CORRECT)
def test_a_slip_to_correct(case, slip, words):
    assert words in slip(case).error()


HARMLESS = {
    "a space after a name": lambda c: second(c, OTHER.replace('"Mother"', '"Mother "')),
    "a sample in capitals": lambda c: c.calls("Mother,", "MOTHER,"),
    "rows pasted twice": lambda c: c.more(*(f"PF,{row}" for row in rows(c, "PF"))),
    "a homozygote written once": lambda c: c.calls("PF,D12S391,18,18", "PF,D12S391,18,"),
    "a control on the plate": lambda c: tubes(c, Control=rows(c, "PF")),
    "a needless go-ahead": lambda c: c.top('checked.same_profile = ["PF", "Child"]'),
}


@pytest.mark.parametrize("slip", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_slip(case, slip):
    assert slip(case).evaluate().log10_lr == approx(CLEAN, abs=1e-6)


def test_an_unrelated_man_is_excluded_without_a_stop(case):
    assert tubes(case, PF=stranger(case)).evaluate().log10_lr < -10


def test_twins_may_have_one_profile(case):
    tubes(case, Twin=rows(case, "PF")).swap(FATHER, f'{FATHER}\ntwins = ["PF", "Twin"]')
    assert case.evaluate().log10_lr > CLEAN


ONE_QUESTION = {
    "a missing person": ({"C": ("F", "M"), "S": ("F", "M")}, {"MP": ("F", "M"), "S": ("F", "M")}),
    "a missing person, unnamed": ({"C": ("F", "M")}, {}),
    "maternity": ({"C": ("X", "M")}, {"C": ("Y", "Woman")}),
    "two children": ({"C": ("F", "M"), "S": ("F", "M")}, {"C": ("X", "M"), "S": ("Y", "M")}),
    "father or brother": ({"C": ("F", None)}, {"C": ("X", "Y"), "F": ("X", "Y")}),
    "father or maternal half brother": ({"C": ("F", None)}, {"C": ("X", "Y"), "F": ("Z", "Y")}),
    "the man or his brother": ({"C": ("F", "M")}, {"C": ("B", "M"), "B": ("X", "Y"), "F": ("X", "Y")}),
    "each parent by itself": tuple({"C": (f, m)} for f in "FX" for m in "MY"),
}


@pytest.mark.parametrize("parents", ONE_QUESTION.values(), ids=ONE_QUESTION)
def test_a_parent_who_is_in_question_is_not_lost(parents):
    hypotheses = {f"H{i}": Pedigree(each) for i, each in enumerate(parents)}
    assert not list(lost_parent_doubts(hypotheses, {"C", "S", "F", "M"}))


@pytest.mark.parametrize(
    ("name", "first", "typed"),
    [
        ("Unrelated", Pedigree(), {"C", "M", "S"}),
        ("Another woman is the mother", Pedigree(), {"C", "M", "S"}),
        ("H1", Pedigree(), {"C", "M"}),
        ("H1", Pedigree(twins=[("C", "M")]), {"C", "M", "S"}),
        ("H1", Pedigree({"S": ("X", "M")}), {"C", "M", "S"}),
    ],
)
def test_the_lesser_relationship_may_come_first(name, first, typed):
    last = Pedigree(first.parents | {"C": ("X", "M")})
    assert not list(lost_parent_doubts({name: first, "H2": last}, typed))


@pytest.mark.parametrize("last", [{"MP": ("GF", "GM"), "K": ("MP", "W")}, {"K": (None, "W")}])
def test_a_missing_father_is_no_paternity_case(last):
    found = Pedigree({"V": ("GF", "GM"), "K": ("V", "W")})
    hypotheses = {"V is the missing father": found, "V is a stranger": Pedigree(last)}
    assert not list(lost_parent_doubts(hypotheses, {"V", "GM", "W"}))


def test_a_mother_forgotten_for_one_of_two_children_is_lost():
    both = Pedigree({"C": ("F", "M"), "S": ("F", "M")})
    other = Pedigree({"C": ("AF", "M"), "S": ("AF", None)})
    doubts = lost_parent_doubts({"both": both, "other": other}, {"C", "S", "M", "F"})
    assert any(d.finding.endswith('"other" gives S no mother.') for d in doubts)


@pytest.mark.parametrize("father", ["Dad", None])
def test_a_reference_who_loses_an_untyped_parent(father):
    known = {"S1": ("F", "M"), "S2": ("F", "M")}
    hypotheses = {"same": Pedigree(known | {"V": ("F", "M")}), "not": Pedigree(known | {"S1": (father, "M")})}
    (doubt,) = lost_parent_doubts(hypotheses, {"V", "S1", "S2"})
    assert doubt.finding.startswith('F is the father of S1 under "same"')


def test_a_second_question_is_noted():
    known = {"S1": ("F", "M"), "S2": ("F", "M")}
    first = Pedigree(known | {"V": ("F", "M"), "K": ("V", "W")})

    def notes(**last):
        return further_relatives_notes(
            {"first": first, "last": Pedigree(known | last)}, ["V", "S1", "S2", "K"]
        )

    assert not notes(X=("F", "M"), K=("X", "W"))
    assert not notes(K=("V", "W"))
    assert "more than the place of one typed person" in notes(X=("F", "Y"), K=("X", "W"))[0]


def test_two_grandparents_are_one_question():
    son, other = (Pedigree({"C": (father, "M"), "Son": ("GF", "GM")}) for father in ("Son", "AF"))
    assert not further_relatives_notes({"son": son, "other": other}, ["C", "M", "GF", "GM"])


def test_a_grandparent_by_another_name_is_lost():
    son = Pedigree({"C": ("Son", "M"), "Son": ("Grandpa", "GM")})
    other = Pedigree({"C": ("AF", "M"), "Son": ("GF", "GM")})
    (doubt,) = lost_parent_doubts({"son": son, "other": other}, {"C", "M", "GF", "GM"})
    assert doubt.people == ("GF",)


def test_a_stated_silent_allele(case):
    result = (
        at_vwa(case, "14,14", "17,19", "19,19").swap('"stepwise"', '"none"').top("silent = 0.01").evaluate()
    )
    (locus,) = (locus for locus in result.case.model.loci if locus.name == "vWA")
    p14, p19, s = (0.99 * locus.frequencies["14"], 0.99 * locus.frequencies["19"], 0.01)
    assert result.by_locus["vWA"] == approx(s / (p14 + 2 * s) / (p19 + s))


@pytest.mark.parametrize(
    ("line", "expected"),
    [("", 5 / 400), ("minimum_frequency = 0", 0.0037), ("minimum_frequency = 0.02", 0.02)],
)
def test_a_rare_allele_is_raised(case, line, expected):
    case.calls("PF,FGA,21,29", "PF,FGA,16,21").calls("Child,FGA,21,21", "Child,FGA,16,24")
    result = case.swap('"stepwise"', '"none"').top("alleles_counted = 400", line).evaluate()
    assert result.by_locus["FGA"] == approx((1 + expected - 0.0037) / (2 * expected))
    assert any("16 at FGA" in words for words in result.qualifications) == (expected > 0.0037)


def test_what_qualifies_the_ratio(case):
    second(case, 'parents.Child = { father = "AF", mother = "AM" }').calls("Child,TPOX,10,9\n", "")
    *checked, first, last = case.top('checked.unrelated = ["PF", "Mother"]').evaluate().qualifications
    assert checked and all("The analyst has checked this" in words for words in checked)
    assert 'related under "PF is the father" only' in first and "Mother" in first
    assert last == "Only 22 of the 23 loci bear on the question."


def test_a_parent_whose_sample_has_another_name(case):
    assert "Mother has no sample" in case.calls("Mother,", "Mum,").evaluate().qualifications[0]


def test_the_note_on_untyped_parents_gives_the_true_factor():
    def result(other):
        hypotheses = {"father": Pedigree({"C": ("F", None)}), "not": Pedigree({"C": other})}
        profiles = {"F": {"L": (10, 10)}, "C": {"L": (10, 10)}}
        mutation = Mutation(Stepwise(0.004), None)
        return make_case(
            {"L": {10: 0.002, 11: 0.998}}, profiles, hypotheses, theta=0, mutation=mutation
        ).evaluate()

    named, left_out = result(("AF", None)), result((None, None))
    assert f"would multiply the ratio by {left_out.lr / named.lr:.2g}" in named.qualifications[0]
    assert left_out.lr / named.lr == approx(3, rel=0.01)


def test_a_contributor_whom_the_mixture_lacks(case):
    from oobn.casework import MixtureSettings

    tubes(case, stain=rows(case, "PF"))
    hypotheses = {"both": Contributors(["Mother", "PF"]), "one": Contributors(["Mother"], 1)}
    options = {"theta": 0, "mutation": Mutation(), "mixture": MixtureSettings(["stain"], 0.1, 0.01)}
    with pytest.raises(InputError, match="Mother contributes under every hypothesis"):
        make_case(FREQUENCIES, case.path / "profiles.csv", hypotheses, **options)
    make_case(
        FREQUENCIES, case.path / "profiles.csv", hypotheses, checked={"mismatches": ["Mother"]}, **options
    )


@pytest.mark.parametrize(
    "command", ["lr", "report -o out.html", "simulate --cases 2", "draw -o out.dot", "convert out.fam"]
)
def test_every_command_stops_and_can_go_on(case, command, capsys, monkeypatch):
    monkeypatch.chdir(tubes(case, Mother=stranger(case)).path)
    name, *options = command.split()
    assert main([name, "case.toml", *options]) == 2
    line = capsys.readouterr().err.splitlines()[-1]
    assert not list(case.path.glob("out.*"))
    assert main([name, "case.toml", *options, "--add", line]) == 0


def test_a_familias_file_stops_too(case):
    fam = case.path / "case.fam"
    assert (
        main(["convert", str(at_vwa(case, "14,14", "17,19", "19,19").case), str(fam), "--add", "silent=0"])
        == 0
    )
    with pytest.raises(InputError, match="silent allele"):
        read_case(fam)
    assert read_case(fam, silent=0).evaluate().lr == approx(read_case(case.case, silent=0).evaluate().lr)


def test_a_limit_on_the_command_line(case, capsys):
    assert main(["lr", str(case.case), "--gigabytes", "1e-9"]) == 2
    assert "--gigabytes is 1e-09" in capsys.readouterr().err
    assert main(["lr", str(case.case)]) == 0


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_closed_standard_output(case):
    script = "import sys; from oobn.casework.cli import main; sys.exit(main())"
    command = ["sh", "-c", '"$@" >&-', "sh", sys.executable, "-c", script, "lr", case.case]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_shared_settings(case):
    (case.path / "lab").mkdir()
    shutil.move(case.path / "frequencies.csv", case.path / "lab")
    start, bracket, hypotheses = case.text().partition("[[")
    case.write("lab/lab.toml", 'details.Lab = "North"\n' + start.replace('profiles = "profiles.csv"\n', ""))
    case.write(
        "case.toml",
        f'settings = "lab/lab.toml"\nprofiles = "profiles.csv"\ndetails.No = 7\n{bracket}{hypotheses}',
    )
    result = case.evaluate()
    assert (result.log10_lr, result.case.details) == (approx(CLEAN, abs=1e-6), {"Lab": "North", "No": "7"})
    assert [file.role for file in result.case.files] == ["case", "settings", "frequencies", "profiles"]
    assert case.top("theta = 0.03").read().theta == 0.03
    assert "lab.toml, line 7, mutation: male is 2" in case.swap("0.002", "2", "lab/lab.toml").error()


def test_a_snp_call_written_as_one_word_is_not_taken_for_an_allele():
    hypotheses = {"father": Pedigree({"C": ("F", None)}), "not": Pedigree()}
    profiles = {"F": {"rs1": ("AG", "AG")}, "C": {"rs1": ("G", "G")}}
    with pytest.raises(InputError, match=r"The call AG at rs1 is two alleles in one\. Write A/G"):
        make_case({"rs1": {"A": 0.3, "G": 0.7}}, profiles, hypotheses, theta=0, mutation=Mutation())


def test_the_one_page_report_refuses_the_options_of_the_full_one(case, capsys):
    words = ["report", str(case.path / "case.toml"), "-o", str(case.path / "a.html"), "--client"]
    assert main([*words, "--formulas"]) == 2
    assert "are for the full report" in capsys.readouterr().err
