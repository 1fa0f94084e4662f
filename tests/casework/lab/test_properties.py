"""Seeded round trips of simulated data, and damaged files: a result or our own error, never a traceback."""

import csv
import io
import random
import re
from contextlib import suppress
from zipfile import ZipFile

import numpy as np
import pytest
from brute_pedigrees import random_pedigree

from oobn.casework import make_case, read_case
from oobn.casework.fam_export import write_fam_case
from oobn.casework.lab import genotype, read_frequencies, read_ped, read_profiles
from oobn.casework.lab.fam.read import read_fam
from oobn.casework.lab.names import marker_key
from oobn.classes import ByLocus, Equal, ListStepwise, Mutation, Proportional, StationaryStepwise, Stepwise
from oobn.errors import InputError, OobnError

MARKERS = ["TH01", "vWA", "Penta D", "D21S11"]
ALLELES = ["6", "7", "9", "9.3", "10", "31.2"]
NAMES = ["Åse Ø", "Müller, J.", "O'Neil", "007", "Šárka; 2", "x|y", "Zoë", "A-1", "€5"]


def some_profiles(rng):
    return {
        name: {marker: tuple(rng.choices(ALLELES, k=2)) for marker in rng.sample(MARKERS, rng.randint(1, 4))}
        for name in rng.sample(NAMES, rng.randint(1, 6))
    }


def some_frequencies(rng, fewest=2):
    table = {}
    for marker in MARKERS:
        weights = {allele: rng.uniform(1, 3) for allele in rng.sample(ALLELES, rng.randint(fewest, 6))}
        table[marker] = {allele: weight / sum(weights.values()) for allele, weight in weights.items()}
    return table


def profile_rows(profiles, is_long):
    if is_long:
        rows = [[name, marker, *pair] for name in profiles for marker, pair in profiles[name].items()]
        return [["Sample Name", "Marker", "Allele 1", "Allele 2"], *rows]
    rows = [[name, *(a for m in MARKERS for a in profiles[name].get(m, ("", "")))] for name in profiles]
    return [["Sample", *(f"{marker} {i}" for marker in MARKERS for i in (1, 2))], *rows]


def frequency_rows(table, is_long):
    if is_long:
        return [["Locus", "Allele", "Freq"], *([m, a, p] for m in table for a, p in table[m].items())]
    return [["Allele", *table], *([a, *(table[m].get(a, "") for m in table)] for a in ALLELES)]


def as_someone_saves(rows, rng):
    text, decimal = io.StringIO(), rng.choice(".,")
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    writer.writerows([["Résumé of run 7", "2024"], []] * rng.randint(0, 1))
    for row in rows:
        writer.writerow(
            str(c).replace(".", decimal) if c in ALLELES or isinstance(c, float) else c for c in row
        )
        writer.writerows([[""] * len(row)] * (rng.random() < 0.2))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_codis(profiles):
    lines = ['<CODISImportFile xmlns="urn:CODISImportFile-schema">']
    for name, profile in profiles.items():
        lines.append(f"<SPECIMEN><SPECIMENID>{name}</SPECIMENID>")
        for marker, pair in profile.items():
            values = "".join(f"<ALLELE><ALLELEVALUE>{a}</ALLELEVALUE></ALLELE>" for a in dict.fromkeys(pair))
            lines.append(f"<LOCUS><LOCUSNAME>{marker}</LOCUSNAME>{values}</LOCUS>")
        lines.append("</SPECIMEN>")
    return "\n".join([*lines, "</CODISImportFile>"]).encode()


def as_strider(table):
    lines = ["<frequencies>"]
    for marker, frequencies in table.items():
        lines.append(f'<marker><name>{marker}</name><origin name="North" n="100">')
        lines += [f'<frequency allele="{allele}">{p}</frequency>' for allele, p in frequencies.items()]
        lines.append("</origin></marker>")
    return "\n".join([*lines, "</frequencies>"]).encode()


def some_case(seed):
    rng = random.Random(seed)
    hypotheses = {f"H{i}": random_pedigree(np.random.default_rng([seed, i]), 5) for i in range(3)}
    kinds = [Equal(0.01), Proportional(0.02), ListStepwise(0.01, 0.3), StationaryStepwise(0.001, 0.2)]
    kinds += [Stepwise(0.003, 0.1, 1e-4), None]
    typed = ["P4", *rng.sample(["P0", "P1", "P2", "P3"], 2)]
    return make_case(
        some_frequencies(rng, fewest=5),
        {name: {marker: rng.choices(ALLELES, k=2) for marker in rng.sample(MARKERS, 3)} for name in typed},
        hypotheses,
        theta=rng.choice([0, 0.02]),
        mutation=Mutation(*(ByLocus({marker: rng.choice(kinds) for marker in MARKERS}) for _ in "mf")),
        silent={marker: rng.choice([0, 0.005, 0.1]) for marker in MARKERS},
        dropout={"P4": {marker: rng.choice([0, 0.1, 0.3]) for marker in MARKERS}},
        checked={"unrelated": hypotheses["H0"].people},
    )


def dvi_person(name, sex):
    return (
        f"[[[Person]]]\nName= {name}\nGender= {sex}\nnSystems= 1\nSystemName= TH01\nAllele1= 6\nAllele2= 7\n"
    )


DVI = (
    f"[DVI]\n[[Unidentified persons]]\nnPersons= 1\n{dvi_person('V1', 'Male')}"
    f"[[Reference Families]]\nnFamilies= 1\nName= Berg\nnPersons= 1\n{dvi_person('M', 'Female')}"
    "nPedigrees= 1\nName= Son\nnRelations= 1\nParent= M\nChild= Missing person\n[Prior]\nSize= 3\n"
).encode()


def test_profiles_come_back(saved):
    rng = random.Random(1)
    for i in range(150):
        profiles = some_profiles(rng)
        content = as_someone_saves(profile_rows(profiles, i % 3), rng) if i % 3 < 2 else as_codis(profiles)
        found = {
            n: {m: genotype(c) for m, c in own.items()} for n, own in read_profiles(saved(content)).items()
        }
        assert found == {n: {marker_key(m): pair for m, pair in own.items()} for n, own in profiles.items()}


def test_frequencies_come_back_to_the_last_bit(saved):
    rng = random.Random(2)
    for i in range(150):
        table = some_frequencies(rng)
        content = as_someone_saves(frequency_rows(table, i % 3), rng) if i % 3 < 2 else as_strider(table)
        assert {m.name: m.frequencies for m in read_frequencies(saved(content)).markers.values()} == table


def test_pedigrees_come_back(saved):
    rng = random.Random(3)
    for seed in range(50):
        pedigree = random_pedigree(np.random.default_rng(seed), 8).renamed(
            {f"P{i}": NAMES[i] for i in range(8)}
        )
        people = [(p, pedigree.father(p), pedigree.mother(p), pedigree.sexes.get(p)) for p in pedigree.people]
        rows = [["id", "fid", "mid", "sex"], *([cell or "0" for cell in row] for row in people)]
        found = read_ped(saved(as_someone_saves(rows, rng))).people
        assert [(p.id, p.father, p.mother, p.sex) for p in found] == people


@pytest.mark.parametrize("seed", range(20))
def test_a_case_keeps_its_likelihoods_as_a_fam_file(tmp_path, seed):
    case = some_case(seed)
    write_fam_case(case, tmp_path / "case.fam")
    again = read_case(tmp_path / "case.fam", checked={"unrelated": case.checked.unrelated})
    assert (again.loci, list(again.hypotheses)) == (case.loci, list(case.hypotheses))
    for name in case.hypotheses:
        before, after = (
            own.model.log_likelihood(own.pedigree(name), own.model.readings(own.profiles, own.dropout))
            for own in (case, again)
        )
        assert after == pytest.approx(before, rel=1e-11)


def test_a_dvi_project_is_read(saved, tmp_path):
    write_fam_case(some_case(0), tmp_path / "a.fam")
    dvi = read_fam(saved((tmp_path / "a.fam").read_bytes() + DVI)).dvi
    assert (dvi.victims[0].genotypes, dvi.prior_size) == ({"TH01": ("6", "7")}, 3)
    assert dvi.families[0].pedigree.parents == {"Missing person": (None, "M")}


def damaged(content, rng):
    lines, at = content.splitlines(keepends=True), rng.randrange(len(content))
    line = rng.randrange(len(lines))
    junk = rng.choice(
        [
            b'"',
            b",",
            b"\t",
            b"\n",
            b"\0",
            b"\xff",
            b"-1",
            b"0",
            b"1",
            b"1e999",
            b"nan",
            b"9" * 30,
            b"#",
            b"<",
            b"/",
        ]
    )
    return rng.choice(
        [
            content[:at],
            content[at:],
            content[:at] + junk + content[at:],
            content[:at] + junk + content[at + rng.randint(1, 9) :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join([*lines[:line], rng.choice([*lines, junk + b"\n"]), *lines[line:]]),
            b"".join([*lines[:line], junk + b"\n", *lines[line + 1 :]]),
        ]
    )


def damaged_inside(content, rng):
    """A sound archive with one damaged part."""
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as whole, ZipFile(packed, "w") as broken:
        chosen = rng.choice([name for name in whole.namelist() if re.search("sheet1|shared|workbook", name)])
        for name in whole.namelist():
            broken.writestr(name, damaged(whole.read(name), rng) if name == chosen else whole.read(name))
    return packed.getvalue()


@pytest.mark.parametrize("kind", ["profiles", "frequencies", "ped", "xml", "xlsx", "dvi", "case"])
def test_damage_gives_a_result_or_our_own_error(saved, tmp_path, request, kind):
    rng, path = random.Random(kind), tmp_path / "whole.fam"
    profiles, table = some_profiles(rng), some_frequencies(rng)
    readers = [read_profiles, read_frequencies, read_ped]
    if kind == "xlsx":
        wholes = [request.getfixturevalue("workbook")({"Run": profile_rows(profiles, True)}).read_bytes()]
    elif kind in ("dvi", "case"):
        write_fam_case(some_case(0), path)
        wholes = [path.read_bytes() + DVI * (kind == "dvi")]
        readers = [read_fam, read_frequencies] if kind == "dvi" else [lambda path: read_case(path).evaluate()]
    else:
        wholes = {
            "profiles": [as_someone_saves(profile_rows(profiles, i % 2), rng) for i in range(6)],
            "frequencies": [as_someone_saves(frequency_rows(table, i % 2), rng) for i in range(6)]
            + [b"TH01\n6\t0.25\n9.3\t0.75\n\nvWA\n16\t1\n"],
            "ped": [b"id fid mid sex TH01\nA 0 0 1 6/7\nB A 0 2 6/6\n", b"1 A 0 0 1 6 7\n1 B A 0 2 6 6\n"],
            "xml": [as_codis(profiles), as_strider(table)],
        }[kind]
    results, rounds = 0, 150
    for _ in range(rounds):
        damage = rng.choice([damaged, damaged_inside]) if kind == "xlsx" else damaged
        broken = saved(damage(rng.choice(wholes), rng), "broken.fam")
        for read in readers:
            with suppress(OobnError):
                read(broken)
                results += 1
    assert 0 < results < rounds * len(readers)


def test_a_fam_file_cut_at_any_line_is_refused(saved, tmp_path):
    write_fam_case(some_case(0), tmp_path / "whole.fam")
    lines = (tmp_path / "whole.fam").read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines)):
        with pytest.raises(InputError, match=rf"line {count}: .*cut off"):
            read_fam(saved(b"".join(lines[:count])))
