"""The search in large groups and its proof, against weighing every assignment."""

from collections import Counter
from itertools import combinations, product
from math import inf, log10

import numpy as np
import pytest

from oobn import limits
from oobn.casework import make_case
from oobn.casework.dvi.identify.assignments import Assignments
from oobn.casework.dvi.identify.identifications import UNPROVEN
from oobn.casework.dvi.identify.proof import proven
from oobn.casework.dvi.identify.search import Search, every_way
from oobn.casework.dvi.identify.weights import OneMissing, SeveralMissing
from oobn.casework.dvi.screen.numbered import NumberedIncident
from oobn.classes import Equal, Mutation, Stepwise


def enumerated(families):
    """The posterior of each pair, from each family's weights of all its ways."""
    sums, total = Counter(), 0
    for ways in product(*families):
        pairs = [pair for way in ways for pair in way]
        if len({victim for victim, _ in pairs}) == len(pairs):
            total += (weight := 10 ** sum(map(dict.get, families, ways)))
            sums.update(dict.fromkeys(pairs, weight))
    return {pair: weight / total for pair, weight in sums.items()}


class Invented:
    """Weights of which nothing is known but that a victim adds at most 6. Weak ways often gain that much."""

    def __init__(self, rng, places):
        self.table = {(): 0.0}
        for way in sorted(every_way(places, 10_000), key=len)[1:]:
            most = 6 + min(self.table[shorter] for shorter in combinations(way, len(way) - 1))
            self.table[way] = most - rng.choice([0, 0, 0, 3, 10, 16]) * rng.random()

    def exact(self, ways):
        return [self.table[way] for way in ways]

    rough = at_most = exact

    def gain(self, victim):
        return 6

    def seconds(self):
        return 0


@pytest.mark.parametrize("seed", range(12))
def test_the_error_of_a_proof_is_a_bound_from_any_start(seed):
    rng = np.random.default_rng(seed)
    group = {
        0: dict.fromkeys(range(4), (0, 1, 2)),
        1: dict.fromkeys(range(2, 5), (3, 4)),
        2: {0: [5], 4: [5]},
    }
    weights = {family: Invented(rng, places) for family, places in group.items()}
    truth = enumerated([each.table for each in weights.values()])
    searched = Search(group, weights, 1e-3).ways
    for found in searched, {family: {(): 0.0} for family in group}:
        held, error = proven(group, weights, found, 0.5, seconds=0.01)
        posteriors = enumerated(list(held.values()))
        assert max(abs(p - posteriors.get(pair, 0)) for pair, p in truth.items()) <= error + 1e-12
        totals = [
            Assignments(each).log10_total for each in ([*held.values()], [w.table for w in weights.values()])
        ]
        assert 1 - 10 ** (totals[0] - totals[1]) <= error + 1e-12 < 0.5
        assert found is not searched or len(held[0]) < len(weights[0].table)


def test_a_search_keeps_a_place_for_a_later_victim():
    """Victim 0 fits family 0 best, but is the only one for family 1. Victim 1 is taken after them."""
    weights = OneMissing({(0, 0): 20, (0, 2): 6, (1, 0): 19}, odds=1)
    found = Search({0: {0: [0], 1: [0]}, 1: {0: [2]}}, {0: weights, 1: weights}, 1e-9)
    [(best, _)] = Assignments(list(found.ways.values())).best(1)
    assert best == (((1, 0),), ((0, 2),))


SHAPES = [
    {"S": ("F", "G"), "A": ("S", None), "B": ("S", None)},
    {"S": ("F", "G"), "D": ("F", "G"), "A": ("S", None)},
    {"S": ("F", "G"), "D": (None, "G"), "A": ("S", "W")},
]
MODELS = {
    "plain": {"mutation": Mutation()},
    "dropout": {"victim_dropout": 0.2, "mutation": Mutation(Stepwise(0.01, 0.1), Equal(0.002))},
    "theta": {"theta": 0.1, "victim_dropout": 0.1},
}


def simulated(people, parents):
    profiles = {}
    for child, pair in parents.items():
        father, mother = (profiles.setdefault(p, people.founder()) if p else people.founder() for p in pair)
        profiles[child] = people.child(father, mother)
    return profiles


def all_weights(incident, missing):
    victims = range(len(incident.victims))
    weights = SeveralMissing(NumberedIncident(incident, None), 0, [()], victims, one_table=True)
    fits = [
        [
            t
            for t, person in enumerate(missing)
            if {incident.victim_sex(v), incident.families[0].sex(person)} != {"male", "female"}
        ]
        for v in incident.victims
    ]
    ways = every_way(dict(zip(victims, fits, strict=True)), 10_000)
    return weights, dict(zip(ways, weights.exact(ways), strict=True))


@pytest.mark.parametrize("seed, model", [*enumerate(MODELS)])
def test_ceilings_hold_under_the_whole_model(kit, seed, model):
    """With linked markers. At the others, all share one allele, so that a victim's calls are near certain."""
    kit.rng, parents = np.random.default_rng(seed), SHAPES[seed]
    fixed = {locus: (10, 10) for locus in kit.table if locus.endswith("S1")}
    profiles = {person: profile | fixed for person, profile in simulated(kit, parents).items()}
    victims = {f"V{person}": profiles[person] for person in parents}
    victims["VA"] = victims["VA"] | {"TPOX": (victims["VA"]["TPOX"][0], 25)}  # the table lacks it
    family = kit.family("A", parents, [*parents], "G")
    checked = {"same_profile": ["G", *victims]}
    incident = kit.incident({"G": profiles["G"]}, victims, [family], checked=checked, **MODELS[model])
    weights, exact = all_weights(incident, parents)
    bounds = dict(zip(exact, weights.at_most([*exact]), strict=True))
    gains = [weights.gain(victim) for victim in range(3)]
    for way, weight in exact.items():
        for size in range(len(way) + 1):
            for shorter in combinations(way, size):
                assert weight <= bounds[shorter] + sum(gains[v] for v, _ in set(way) - set(shorter))
    rough = weights.rough([*exact])
    assert max(abs(w - x) for w, x in zip(exact.values(), rough, strict=True) if w > -inf) > 0.01
    hypotheses = {
        "all": family.pedigree.renamed({person: f"V{person}" for person in parents}),
        "none": family.pedigree.including(victims),
    }
    options = {"theta": 0, "mutation": Mutation(Equal(0.001), Equal(0.001))} | MODELS[model]
    dropout = dict.fromkeys(victims, options.pop("victim_dropout", 0))
    case = make_case(
        kit.table, {"G": profiles["G"]} | victims, hypotheses, dropout=dropout, checked=checked, **options
    )
    ratio = exact[(0, 0), (1, 1), (2, 2)] - 3 * log10(incident.prior_odds)
    assert ratio == pytest.approx(
        case.model.compare(case.hypotheses, case.profiles, dropout=dropout, checked=checked).log10_lr,
        abs=1e-6,
    )


def grave(people, mutations=0, **options):
    """Three generations with two references. The son S has so many new alleles, and gives them to A and B."""
    parents = dict.fromkeys("SD", ("F", "G")) | dict.fromkeys("AB", ("S", "W"))
    profiles = simulated(people, dict.fromkeys("SD", ("F", "G")))
    for locus in list(people.table)[-mutations:] if mutations else ():
        new = min({*range(10, 20)} - {*profiles["F"][locus], *profiles["G"][locus]})
        profiles["S"][locus] = (new, profiles["S"][locus][1])
    profiles["W"] = people.founder()
    profiles |= {child: people.child(profiles["S"], profiles["W"]) for child in "AB"}
    sexes = {"D": "female", "A": "male", "B": "male"}
    family = people.family("A", parents, [*parents, "W"], "FG", sexes=sexes)
    calls = {"male": {"AMEL": "X,Y"}, "female": {"AMEL": "X,X"}}
    victims = {f"V{p}": profiles[p] | calls[family.sex(p)] for p in family.missing}
    victims["U"] = people.founder() | calls["female"]
    return people.incident({p: profiles[p] for p in "FG"}, victims, [family], **options), family.missing


def check_against_every_way(incident, missing):
    result = incident.screen(0)
    [group] = result.groups
    _, exact = all_weights(incident, missing)
    truth, names = enumerated([exact]), list(incident.victims)
    assert group.is_proven and group.error <= 1e-6 and group.size < len(exact)
    for pair in result.pairs:
        true = truth.get((names.index(pair.victim), missing.index(pair.missing)), 0)
        assert (pair.joint_posterior or 0) == pytest.approx(true, abs=group.error + 1e-9)
    return result


@pytest.mark.parametrize("seed, model", [*enumerate(MODELS)])
def test_a_search_agrees_with_weighing_every_way(kit, seed, model):
    kit.rng = np.random.default_rng(seed)
    check_against_every_way(*grave(kit, **MODELS[model]))


def test_a_victim_who_is_hopeless_alone_is_found_through_his_children(people):
    incident, missing = grave(people, mutations=10)
    result = check_against_every_way(incident, missing)
    [son] = (pair for pair in result.pairs if (pair.victim, pair.missing) == ("VS", "S"))
    assert son.log10_lr < -9 and son.joint_posterior > 0.5


def test_each_identification_without_a_proof_says_so(people):
    incident, _ = grave(people)
    proved, hurried = incident.screen(), incident.screen(limits=limits.but(seconds=0.005))
    assert proved.identified == hurried.identified == {f"V{p}": ("A", p) for p in "SDW"}
    assert [group.is_proven for group in (*proved.groups, *hurried.groups)] == [True, False]
    assert UNPROVEN not in str(proved) and all(UNPROVEN in found.notes for found in hurried.identifications)
    assert "in A come from a search whose error is not proven" in hurried.notes[-1]
    assert UNPROVEN in " ".join(hurried.case("VD").qualifications)
