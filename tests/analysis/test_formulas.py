"""Formulas against the paper and the textbook tables, as algebra; and against the engine's numbers."""

import random
from pathlib import Path

import numpy as np
import pytest
import sympy

from oobn import InputError, Network, coin, flatten, member, table
from oobn.analysis import formula
from oobn.analysis.formulas.algebra import Quotient
from oobn.analysis.formulas.writing import Writer
from oobn.casework import Case, read_case
from oobn.casework.analysis.formulas import locus_formulas
from oobn.casework.analysis.parameters import with_values
from oobn.classes import ByLocus, Equal, Kinship, ListStepwise, Locus, Mutation, Pedigree, Proportional
from oobn.classes.paper import MissingFatherWithCounters, Paternity, PaternityWithCounters

REFERENCE = Path(__file__).parents[2] / "casework" / "data" / "reference"
LOCUS = Locus("L", {"a": 0.11, "b": 0.17, "c": 0.23, "d": 0.07, "e": 0.3, "f": 0.12})
NONE = Mutation()


def assert_same(found, expected):
    assert sympy.simplify(sympy.sympify(found.text) - sympy.sympify(expected)) == 0, found


def of_case(related, unrelated, theta=0.0, mutation=NONE, **calls):
    profiles = {person: {"L": tuple(call)} for person, call in calls.items()}
    hypotheses = {"related": Pedigree(related), "unrelated": Pedigree(unrelated)}
    return locus_formulas(Case(Kinship(LOCUS, theta, mutation), hypotheses, profiles))["L"]


def of_paper(network, values, **genotypes):
    def build(theta=None, **p):
        locus = Locus("marker", {name[1:]: x for name, x in p.items()} | {"99": 1 - sum(p.values())})
        return network(locus=locus) if theta is None else network(locus=locus, theta=theta)

    first = build(**values)
    findings = {flatten(first)[node].path: state for node, state in first.findings(**genotypes).items()}
    return formula(build, "tf.tf_is_pf", findings, values=values)


def test_equations_5_and_6_of_the_paper():
    p, trio = {"p1": 0.1, "p2": 0.1, "p3": 0.1, "p4": 0.1}, {"pf": (2, 4), "m": (1, 3), "c": (1, 2)}
    assert of_paper(Paternity, p, **trio).text == "1/(2*p2)"
    five = of_paper(PaternityWithCounters, p | {"theta": 0.03}, **trio)
    assert_same(five, "(1 + 3*theta) / (2 * (theta + (1 - theta)*p2))")
    assert five.symbols == {"p2": 0.1, "theta": 0.03}
    values = {"theta": 0.03, "p1": 0.1}
    index = of_paper(PaternityWithCounters, values, pf=(1, 99), m=(1, 1), c=(1, 1))
    six = of_paper(MissingFatherWithCounters, values, b=(1, 99), m=(1, 1), c=(1, 1))
    assert_same(six, f"({index.text}) / 2 + 1/2")


@pytest.mark.parametrize(
    ("first", "second", "siblings", "uncle"),
    [
        ("aa", "aa", "(1 + p_a)**2 / (4*p_a**2)", "(1 + p_a) / (2*p_a)"),
        ("aa", "ab", "(1 + p_a) / (4*p_a)", "(1 + 2*p_a) / (4*p_a)"),
        ("ab", "ab", "(1 + p_a + p_b + 2*p_a*p_b) / (8*p_a*p_b)", "(p_a + p_b + 4*p_a*p_b) / (8*p_a*p_b)"),
        ("ab", "ac", "(1 + 2*p_a) / (8*p_a)", "(1 + 4*p_a) / (8*p_a)"),
        ("aa", "bb", "1/4", "1/2"),
        ("ab", "cd", "1/4", "1/2"),
    ],
)
def test_the_sibling_and_avuncular_tables(first, second, siblings, uncle):
    parents = {"A": ("F", "M"), "B": ("F", "M")}
    assert_same(of_case(parents, {}, A=first, B=second), siblings)
    assert_same(of_case(parents | {"N": ("B", "W")}, {}, A=first, N=second), uncle)


def test_theta_and_a_mutation_rate():
    father, other = {"C": ("F", "M")}, {"C": (None, "M")}
    found = of_case(father, other, 0.03, F="bd", M="ac", C="ab")
    assert found.text == "(1 + 3*theta)/(2*(theta + p_b*(1 - theta)))"
    assert r"\theta" in found.latex
    assert_same(
        of_case(father, other, 0, Mutation(Equal(0.002), None), F="dd", M="ac", C="ab"), "mu_male / (5*p_b)"
    )


@pytest.mark.parametrize("name", ["trio_stepwise_theta0.01", "trio_equal_silent", "duo_equal_theta0.03"])
def test_formulas_give_the_ratio_also_at_other_values(name):
    case = read_case(REFERENCE / name / "case.toml")
    formulas = locus_formulas(case, loci=case.loci[:4])
    other = {"theta": 0.07} if case.theta else {}
    for changes in ({}, other):
        logs = with_values(case, changes).compare().log_likelihoods
        for found, ratio in zip(formulas.values(), np.exp(logs[0] - logs[-1]), strict=False):
            assert eval(found.text, {}, found.symbols | changes) == pytest.approx(ratio, 1e-9)
            assert found.symbols.keys() <= found.meanings.keys()


def test_other_mutation_models_and_an_exclusion():
    father, other, calls = {"C": ("F", "M")}, {"C": (None, "M")}, {"F": "dd", "M": "ac", "C": "ab"}
    assert of_case(father, other, **calls).text == "0"
    assert "not finite" in of_case(other, father, **calls).reason
    assert_same(
        of_case(father, other, 0, Mutation(ByLocus({"L": Proportional(0.002)}), None), **calls), "k_male"
    )
    found = of_case(father, {"C": ("X", "M")}, 0, Mutation(ListStepwise(0.002), None), **calls)
    assert found.text == "mf_d_b/S1"
    assert found.meanings["mf_d_b"] == "the chance that a father's d reaches the child as b"
    assert found.meanings["S1"].startswith("the chance that a random father's allele goes to a child as b")


def test_peak_heights_have_no_formula():
    with pytest.raises(InputError, match="peak heights"):
        locus_formulas(read_case(REFERENCE.parents[2] / "examples" / "data" / "peaks" / "case.toml"))


def test_a_long_formula_says_so():
    case = read_case(REFERENCE / "cousins_stepwise_theta0.01" / "case.toml")
    [found] = locus_formulas(case, loci=case.loci[:1]).values()
    assert found.text is None
    assert repr(found) == "The formula is too long to read."


def test_named_parameters_and_plain_numbers():
    class Swabs(Network):
        transfer: float = 0.6
        background: float = 0.1

        @member
        def contact(self):
            return coin(0.2)

        @member
        def swab(self):
            t, b = self.transfer, self.background
            return [
                table([[1 - b, b], [(1 - t) * (1 - b), t + (1 - t) * b]], self.contact, states="ny")
                for _ in "12"
            ]

    found = formula(flatten(Swabs()), "contact", {"swab_1": "y", "swab_2": "n"})
    assert_same(found, "(1 - transfer) * (transfer + (1 - transfer)*background) / background")
    cause = coin(0.3)
    sign = table([[0.9, 0.1], [1 - 0.5**0.5, 0.5**0.5]], cause, states="ny")
    found = formula(flatten(cause=cause, sign=sign), cause, {sign: "y"})
    assert found.text == "t1_True_y/t1_False_y"
    assert found.symbols == pytest.approx({"t1_True_y": 0.5**0.5, "t1_False_y": 0.1})


@pytest.mark.parametrize("seed", range(40))
def test_any_quotient_is_written_with_its_value(seed):
    rng = random.Random(seed)
    values = {name: rng.uniform(0.1, 2) for name in "abcd"}

    def product_of_sums():
        exact, value = Quotient.of(1), 1
        for _ in range(rng.randrange(3)):
            exact_sum, sum_value = Quotient.of(7), 7
            for _ in range(rng.randrange(4)):
                number = rng.choice([-9, -1, 1, 2])
                exact_term, term_value = Quotient.of(number), number
                for x in rng.choices(range(4), k=rng.randrange(3)):
                    exact_term, term_value = exact_term * Quotient.symbol(x), term_value * values["abcd"[x]]
                exact_sum, sum_value = exact_sum + exact_term, sum_value + term_value
            for _ in range(rng.choice([1, 1, 2])):
                exact, value = exact * exact_sum, value * sum_value
        return exact, value

    (above, a), (below, b) = product_of_sums(), product_of_sums()
    text = Writer(above * below.inverse(), values, chances=2).text()
    assert eval(text, dict(values)) == pytest.approx(a / b, rel=1e-9), text
