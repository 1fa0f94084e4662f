"""A laboratory's own frequency table, and the exact test against enumeration."""

import json
import random
from collections import Counter

import pytest

from oobn.casework.cli import main
from oobn.casework.lab import read_frequencies
from oobn.casework.lab.database import count_profiles, read_counts
from oobn.casework.lab.hardy_weinberg import exact_test
from oobn.errors import InputError


def pairings(alleles):
    if not alleles:
        yield ()
    for i in range(1, len(alleles)):
        for rest in pairings(alleles[1:i] + alleles[i + 1 :]):
            yield tuple(sorted([(alleles[0], alleles[i]), *rest]))


@pytest.mark.parametrize("alleles", ["AAAAAAAAAA", "AAAAABBBBB", "AAAABBBCCC", "AAABBBCCDD"])
def test_the_exact_test_against_all_pairings(alleles):
    tables = Counter(pairings(alleles))
    for table, ways in tables.items():
        expected = sum(n for n in tables.values() if n <= ways) / tables.total()
        assert exact_test(Counter(table)) == pytest.approx((expected, 0))


def test_sampling_agrees_with_listing():
    genotypes = dict(zip(map(tuple, ["AA", "AB", "BB", "AC", "BC", "CC"]), [14, 11, 9, 5, 8, 4], strict=True))
    listed = exact_test(genotypes)
    sampled = exact_test(genotypes, most_tables=0)
    assert 0 < sampled.error < 0.06 * sampled.p
    assert abs(sampled.p - listed.p) < 3 * sampled.error
    assert exact_test(genotypes, most_tables=0) == sampled


@pytest.mark.parametrize("people", ["AA AB CD CD BE", "AA BB CC DD AB", "AB AB AC DD DD DA"])
def test_sampling_in_small_tables_of_many_alleles(people):
    genotypes = Counter(map(tuple, people.split()))
    listed, sampled = exact_test(genotypes), exact_test(genotypes, most_tables=0)
    assert listed.error == 0 and abs(sampled.p - listed.p) <= 3.5 * sampled.error + 1e-12


def test_what_is_counted():
    men = {f"M{i}": {"AMEL": "X/Y", "TH01": "6/7", "DXS7132": "12", "DYS19": "14"} for i in range(4)}
    women = {f"W{i}": {"AMEL": "X", "TH01": "6", "DXS7132": "12/13"} for i in range(3)}
    others = {"Pos control": {"TH01": "9/9"}, "A": {"TH01": "6/OL"}, "B": {"TH01": "6/F", "DXS7132": "15"}}
    database = count_profiles(men | women | others)
    assert {marker.name: marker.alleles for marker in database.markers} == {
        "TH01": {"6": 10, "7": 4},
        "DXS7132": {"12": 7, "13": 3},
    }
    assert database.markers[1].genotypes == {("12", "13"): 3}
    for words in "controls: Pos control", "haplotype: DYS19", "2 at TH01, 1 at DXS7132":
        assert words in " ".join(database.notes)


def test_a_person_typed_twice_counts_once():
    rng = random.Random(1)
    people = {f"S{i}": {f"L{m}": rng.sample(range(5, 20), 2) for m in range(12)} for i in range(30)}
    database = count_profiles(people | {"Again": {m: pair[::-1] for m, pair in people["S3"].items()}})
    assert {marker.size for marker in database.markers} == {60}
    assert "Again (as S3)" in database.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "Allele;TH01\n6;30\n9,3;70\n7;0\n",
        "Marker,Allele,Count\nTH01,9.3,70\nTH01,6,30\n",
        "Marker,Allele 1,Allele 2,Count\nTH01,6,6,5\nTH01,9.3,6,20\nTH01,9.3,9.3,25\n",
        "Locus\tGenotype\tN\nTH01\t6/6\t5\nTH01\t6/9.3\t20\nTH01\t9.3\t25\n",
    ],
)
def test_counts_make_a_table_with_its_size(saved, tmp_path, capsys, text):
    assert main(["frequencies", str(saved(text)), "--counts", "--json", "-o", str(tmp_path / "t.csv")]) == 0
    marker = read_frequencies(tmp_path / "t.csv")["TH01"]
    assert (marker.frequencies, marker.alleles_counted) == ({"6": 0.3, "9.3": 0.7}, 100)
    assert read_counts(saved(text)).table["TH01"] == marker
    (printed,) = json.loads(capsys.readouterr().out)["markers"]
    assert printed["expected_heterozygosity"] == pytest.approx(2 * 30 * 70 / (100 * 99))
    assert (printed["hardy_weinberg"] is None) == ("70" in text)


def test_too_many_homozygotes_are_named(saved, capsys):
    rows = "".join(f"S{i},{'6/6' if i % 2 else '7/7'}\n" for i in range(20))
    assert main(["frequencies", str(saved(f"Sample,TH01\n{rows}"))]) == 0
    assert "at TH01. Look for silent alleles" in capsys.readouterr().out


def test_frequencies_are_no_counts_and_counts_no_profiles(saved):
    with pytest.raises(InputError, match=r"line 2, TH01: the count is '0\.3'"):
        read_counts(saved("Allele,TH01\n6,0.3\n7,0.7\n"))
    with pytest.raises(InputError, match="use --counts"):
        count_profiles(saved("Marker,Allele,Count\nTH01,6,30\nTH01,7,70\n"))
