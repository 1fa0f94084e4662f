"""Linked loci against a sum over every flip of every meiosis; thinning; and the fallback."""

from functools import partial, reduce
from itertools import product

import numpy as np
import pytest
from brute_pedigrees import likelihood, random_pedigree

from oobn import InputError, ModelError, TooLarge, flatten, limits
from oobn.classes import (
    Contributors,
    Equal,
    Family,
    GeneticMap,
    Kinship,
    Linkage,
    Locus,
    Mutation,
    Panel,
    Pedigree,
    Stepwise,
    Trace,
    relationship,
)

NONE = Mutation()
SIBLINGS = {"siblings": relationship("siblings", "A", "B"), "unrelated": Pedigree(others="AB")}


def exact(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


def haldane(cM):
    return (1 - np.exp(-cM / 50)) / 2


def along_a_chromosome(pedigree, calls, loci, positions, *assumptions):
    meioses = [(child, side) for child, pair in pedigree.parents.items() for side in (0, 1) if pair[side]]
    settings = [dict(zip(meioses, flips, strict=True)) for flips in product((0, 1), repeat=len(meioses))]
    forward = np.full(len(settings), 1 / len(settings))
    for locus, r in zip(loci, haldane(np.diff(positions, prepend=0)), strict=True):
        forward = forward @ reduce(np.kron, [[[1 - r, r], [r, 1 - r]]] * len(meioses), np.ones((1, 1)))
        forward *= [likelihood(pedigree, calls[locus.name], locus, *assumptions, flips=f) for f in settings]
    return forward.sum()


@pytest.mark.parametrize("seed", range(24))
def test_random_pedigrees_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    silent = 0.1 * (seed % 4 == 3)
    loci = [Locus(name, {"9": p, "10": 1 - p}, silent) for name, p in zip("PQRS", rng.random(4), strict=True)]
    positions = np.sort(rng.uniform(0, 60, 3))
    places = GeneticMap(dict(zip("RPS", [(7, cM) for cM in positions], strict=True)))
    pedigree, theta = random_pedigree(rng, 4 if silent else 5), [0, 0.1, 0.3][seed % 3]
    mutation = Mutation(Stepwise(0.05), Equal(0.01))
    typed = pedigree.people[seed % 2 :: 2] if seed % 5 else pedigree.people
    calls = {locus.name: {person: tuple(rng.choice(locus.alleles, 2)) for person in typed} for locus in loci}
    dropout = {typed[0]: 0.2} if seed % 2 else {}
    model = Kinship(Panel(loci), theta, mutation, linkage=Linkage(places, closest=0))
    profiles = {person: {name: own[person] for name, own in calls.items()} for person in typed}
    found = model.weigh({"a": pedigree, "b": Pedigree()}, model.evidence(profiles, dropout))
    in_order = [model.loci[name] for name in "RPS"]
    linked = along_a_chromosome(pedigree, calls, in_order, positions, theta, mutation, dropout)
    alone = [likelihood(pedigree, calls[locus.name], locus, theta, mutation, dropout) for locus in loci]
    assert np.exp(found.totals[0]) == exact(linked * alone[1])
    assert np.exp(found.log_likelihoods[0]) == exact(alone)
    assert [group[:2] for group in found.groups] == [("7", ("R", "P", "S"))]
    assert found.by_chromosome["7"] + np.log10(found.by_locus["Q"]) == pytest.approx(found.log10_lr)


def rare_matches(names, frequency=0.01):
    """Both people are a,b at every locus."""
    panel = Panel(Locus(name, {"a": frequency, "b": 1 - frequency}) for name in names)
    return panel, {person: dict.fromkeys(names, ("a", "b")) for person in "AB"}


def sibling_ratio(r, p=0.01):
    """Each parent's two meioses agree at both loci, or at neither, unless just one of them crosses over."""
    stay = r**2 + (1 - r) ** 2
    one_parent = np.array([[stay, 1 - stay], [1 - stay, stay]]) / 2
    by_sharing = np.array([1, 1 / (4 * p * (1 - p)), 1 / (4 * p * (1 - p)), 1 / (2 * p * (1 - p))])
    return by_sharing @ np.kron(one_parent, one_parent) @ by_sharing


def test_the_built_in_map_is_used_unless_linkage_is_off():
    panel, profiles = rare_matches(["vWA", "D12S391"])
    apart = Linkage().map["D12S391"].cM - Linkage().map["vWA"].cM
    found = Kinship(panel, 0, NONE).compare(SIBLINGS, profiles)
    assert found.lr == exact(sibling_ratio(haldane(apart)))
    assert 10**found.log10_lr_unlinked == exact(sibling_ratio(0.5))
    for function, r in [("none", 0.5), ("kosambi", np.tanh(apart / 50) / 2)]:
        model = Kinship(panel, 0, NONE, linkage=Linkage(function=function))
        assert model.compare(SIBLINGS, profiles).lr == exact(sibling_ratio(r))


def test_a_modeller_can_link_a_panel():
    panel, profiles = rare_matches("PQ")
    linked = panel.linked(GeneticMap({"P": (1, 30), "Q": (1, 20)}))
    logs = []
    for pedigree in SIBLINGS.values():
        family = Family(pedigree=pedigree, loci=linked, theta=0, mutation=NONE)
        findings = family.people["A"].gt.findings(profiles["A"]) | family.people["B"].gt.findings(
            profiles["B"]
        )
        logs.append(flatten(family).log_probability(findings).sum())
    assert np.exp(logs[0] - logs[1]) == exact(sibling_ratio(haldane(10)))
    with pytest.raises(ModelError, match="links the loci itself"):
        Kinship(linked, 0, NONE)


def test_a_typed_parent_of_contributors_has_one_phase():
    """A mixture of one person without dropout says what that person's profile says."""
    panel, profiles = rare_matches("PQ", 0.3)
    model = Kinship(panel, 0, NONE, linkage=Linkage(GeneticMap({"P": (1, 0), "Q": (1, 5)})))
    pedigree = Pedigree({"B": ("A", None), "C": ("A", None)})
    profiles["B"], child = {"P": ("a", "a"), "Q": ("b", "b")}, {"P": ("a", "a"), "Q": ("a", "a")}
    hypotheses = {
        "child": Contributors("C", pedigree=pedigree),
        "other": Contributors("C", pedigree=Pedigree({"B": ("A", None)})),
    }
    mixed = model.compare(hypotheses, profiles, trace=Trace(child))
    typed = model.compare({name: own.pedigree for name, own in hypotheses.items()}, profiles | {"C": child})
    assert mixed.totals == exact(typed.totals) and mixed.log10_lr < mixed.log10_lr_unlinked - 0.3


def test_of_close_markers_the_most_informative_is_kept():
    shares = {"P": 0.1, "Q": 0.5, "R": 0.4, "S": 0.45, "T": 0.2}
    panel = Panel(Locus(name, {"a": p, "b": 1 - p}) for name, p in shares.items())
    places = GeneticMap({"P": (1, 0), "Q": (1, 0.4), "R": (1, 0.8), "S": (1, 30), "T": (1, 30.1)})
    profiles = {"A": dict.fromkeys("PQRST", ("a", "b")), "B": dict.fromkeys("PQRT", ("a", "a"))}
    found = Kinship(panel, 0, NONE, linkage=Linkage(places)).compare(SIBLINGS, profiles)
    assert found.left_out == {"P": "within 0.5 cM of Q", "R": "within 0.5 cM of Q", "S": "within 0.5 cM of T"}
    assert "leaves out P, R, S." in found.notes[0]
    kept = Kinship(Panel([panel["Q"], panel["T"]]), 0, NONE, linkage=Linkage(places))
    assert found.lr == exact(
        kept.compare(SIBLINGS, {p: {n: own[n] for n in "QT"} for p, own in profiles.items()}).lr
    )


def test_what_is_too_large_never_multiplies_close_markers():
    class Unchainable(Kinship):
        def linked_parts(self, hypothesis, evidence, arrangement):
            if any(len(rows) > longest for _, rows in arrangement.chains):
                raise TooLarge("The chain is too long.")
            return super().linked_parts(hypothesis, evidence, arrangement)

    panel, profiles = rare_matches("PQR")
    model = Unchainable(
        panel, 0, NONE, linkage=Linkage(GeneticMap({"P": (1, 0), "Q": (1, 10), "R": (1, 70)}))
    )
    one_locus = sibling_ratio(0.5) ** 0.5
    for longest, expected in [(2, sibling_ratio(haldane(10)) * one_locus), (1, one_locus**2)]:
        found = model.compare(SIBLINGS, profiles)
        assert found.lr == exact(expected) and len(found.left_out) == 2 - longest
        assert "over 50 cM apart were taken as independent" in found.notes[0]


def test_a_misread_allele():
    locus, e = Locus("L", {"a": 0.2, "b": 0.8}), 0.01
    hypotheses = {"same": Pedigree(twins=["AB"]), "other": Pedigree(others="AB")}
    profiles = {"A": {"L": ("a", "a")}, "B": {"L": ("b", "b")}}
    reads_a = np.array([1 - e, e])
    together = (locus.probabilities @ (reads_a * (1 - reads_a))) ** 2
    apart = (locus.probabilities @ reads_a * (locus.probabilities @ (1 - reads_a))) ** 2
    assert Kinship(locus, 0, NONE, error=e).compare(hypotheses, profiles).lr == exact(together / apart)


def test_markers_that_are_no_loci():
    for name, words in [("DYS391", "inherited whole"), ("AMEL", "only shows a person's sex")]:
        panel, profiles = rare_matches([name])
        with pytest.raises(ModelError, match=words):
            Kinship(panel, 0, NONE).compare(SIBLINGS, profiles)
    panel, profiles = rare_matches(["DXS101"])
    with pytest.raises(InputError, match=r'Add sexes = { "A" = "female", "B" = "female" }'):
        Kinship(panel, 0, NONE).compare(SIBLINGS, profiles)
    with pytest.raises(InputError, match="A is male, but has two alleles at DXS101"):
        Kinship(panel, 0, NONE).compare(SIBLINGS, profiles, sexes={"A": "male", "B": "female"})


def test_many_loci_need_a_map_unless_it_cannot_matter():
    panel, profiles = rare_matches([f"rs{i}" for i in range(101)])
    compare = partial(
        Kinship(panel, 0, NONE).compare, profiles=profiles, checked={"same_profile": ["A", "B"]}
    )
    with pytest.raises(InputError, match="101 loci have no position"):
        compare(SIBLINGS)
    assert compare(SIBLINGS | {"siblings": relationship("father", "A", "B")}).lr == exact(0.0396**-101)


def test_no_simpler_linkage_is_tried_if_the_loci_alone_are_too_large():
    tried = []

    class Watched(Kinship):
        def linked_parts(self, hypothesis, evidence, arrangement):
            tried.append(arrangement)
            return super().linked_parts(hypothesis, evidence, arrangement)

    panel, profiles = rare_matches("PQR")
    model = Watched(panel, 0, NONE, linkage=Linkage(GeneticMap({"P": (1, 0), "Q": (1, 10), "R": (1, 70)})))
    with pytest.raises(TooLarge):
        model.compare(SIBLINGS, profiles, limits=limits.but(seconds=1e-12))
    assert len(tried) == 1
