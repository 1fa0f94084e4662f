import json
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest
from report_pages import duo, headline, table, words

from oobn import InputError, __version__
from oobn.casework import make_case, read_case
from oobn.casework.reporting.case import make_report
from oobn.casework.reporting.people import charts
from oobn.classes import Mutation, Pedigree
from oobn.classes.uncertain import UniformPrior
from oobn.classes.uncertain_ratio import Uncertainty
from oobn.render.document.content import Figure, Paragraph, Section, Table
from oobn.render.document.report import Report

ROOT = Path(__file__).parents[3]
TRIO = ROOT / "casework/data/reference/trio_stepwise/case.toml"
HOSTILE = [
    "<b>",
    '"',
    "{{x}}",
    "#emph[x]",
    "a:b",
    "Åse Đặng",
    "$x$ \\n",
    "= 1. //x",
    "*a*_b_",
    "-- @c ~",
    "]</p>",
]


@pytest.fixture(scope="module")
def trio():
    return make_report(read_case(TRIO))


@pytest.mark.parametrize("form", ["html", "pdf"])
def test_a_report_holds_all_its_parts(trio, form):
    text = words(getattr(trio, form)())
    inputs = [TRIO, TRIO.with_name("profiles.csv"), TRIO.parents[1] / "frequencies.csv"]
    for expected in [
        "162 billion times as probable if H1 (“Claimed”) is true as they are if H2 (“Alternative”) is true",
        "PF and M are the parents of C.",
        "vWA †",
        "1 uninformative 2 to 99 limited support 100 to 9,999 moderate support",
        "10,000 to 999,999 strong support 1,000,000 or more very strong support",
        "stepwise",
        "independent",
        "PF is untyped at Penta D",
        "Founder",
        f"oobn {__version__}",
        "Signature",
        *(sha256(path.read_bytes()).hexdigest() for path in inputs),
    ]:
        assert expected in text
    assert "100%" not in text and "100.0" not in text
    assert form == "html" or re.search(r"Page (\d) of \1", text)


def test_the_ratios_are_the_reference_ones(trio):
    expected = json.loads(TRIO.with_name("expected.json").read_text())
    *loci, combined = table(trio, "loci").rows
    assert {row[0].rstrip(" †"): float(row[-1]) for row in loci} == {
        locus: pytest.approx(lr, rel=6e-4) for locus, lr in expected["loci"].items()
    }
    assert combined[-1] == f"{10 ** (expected['log10_lr'] - 11):.3f} × 10¹¹"


def test_the_same_bytes_each_time_and_nothing_from_outside(trio):
    again = make_report(read_case(TRIO))
    assert (again.pdf(), again.html()) == (trio.pdf(), trio.html())
    assert not re.search(r"<script|<link|src=|@import|url\(http", trio.html())
    assert "import" not in (ROOT / "render/document/templates/report.typ.j2").read_text(encoding="utf-8")


def test_the_range_of_theta_follows_balding_and_nichols():
    rows = table(make_report(duo(theta=0.02)), "theta").rows
    assert [row[0] for row in rows] == ["0", "0.01", "0.02 (used)", "0.03", "0.05"]
    for (_, lr), theta in zip(rows, (0, 0.01, 0.02, 0.03, 0.05), strict=True):
        assert float(lr) == pytest.approx((1 + 2 * theta) / (2 * (2 * theta + (1 - theta) * 0.1)), abs=0.005)


def test_a_case_too_large_for_other_thetas_says_so(monkeypatch):
    assert table(make_report(duo(), thetas=[0.01]), "theta").rows[1][1] == "4.29"
    result = duo(father="H1").evaluate()
    monkeypatch.setattr("oobn.limits.seconds", 1e-12)
    report = make_report(result)
    assert [row[1] for row in table(report, "theta").rows] == ["5.00", *["not computed"] * 3]
    assert "too large to compute again for θ = 0.01, 0.03, 0.05" in str(report.section("summary"))
    assert "Hyp1 (“father”)" in headline(report)  # one of its people is called H1


def test_a_ratio_below_1_is_put_the_other_way_round():
    report = make_report(duo(0.002, reverse=True))
    assert "250 times as probable if H2 (“father”) is true as they are if H1 (“unrelated”)" in headline(
        report
    )
    assert "is 0.00400 (log₁₀ LR = −2.40)" in words(report.html())
    assert "this is moderate support for H2 rather than H1" in words(report.html())
    assert table(report, "scale").rows[2] == [
        "100 to 9,999",
        "moderate support",
        "here, for H2 rather than H1",
    ]


@pytest.mark.parametrize(
    ("names", "expected"), [(["H1", "H2"], "if H1 is true"), (["H1", "H0"], "if Hyp1 (“H1”) is true")]
)
def test_hypotheses_with_numbers_for_names(names, expected):
    case = duo()
    assert expected in headline(
        make_report(replace(case, hypotheses=dict(zip(names, case.hypotheses.values(), strict=True))))
    )


@pytest.mark.parametrize(("reverse", "lr", "posterior"), [(False, "0", "0%"), (True, "infinite", ">99.99%")])
def test_an_exclusion(reverse, lr, posterior):
    report = make_report(duo(child=("c", "c"), reverse=reverse, priors=[1, 3]))
    assert re.search(
        r"impossible under H. \(“father”\), and possible under H. \(“unrelated”\)", headline(report)
    )
    assert table(report, "loci").rows[-1][-1] == lr
    assert table(report, "posterior").rows[0][1:] == ["25%", posterior]
    assert "support for" not in str(report.section("summary")) and report.pdf()


def test_a_posterior_stands_beside_its_prior():
    assert table(make_report(duo(priors=[1, 4])), "posterior").rows[0][1:] == ["20%", "55.56%"]
    assert table(make_report(duo()), "posterior").rows[2] == ["50%", "83.33%"]
    rows = table(make_report(duo(priors=[1e7 - 1, 1])), "posterior").rows
    assert [row[1:] for row in rows] == [["99.99999%", ">99.99%"], ["0.00001%", "<0.01%"]]


def test_the_nearest_rival_is_in_the_summary():
    hypotheses = {
        "father": Pedigree({"C": ("F", None)}),
        "uncle": Pedigree({"F": ("G", "H"), "B": ("G", "H"), "C": ("B", None)}),
        "unrelated": Pedigree(),
    }
    report = make_report(replace(duo(), hypotheses=hypotheses))
    assert [row[:2] for row in table(report, "summary").rows] == [
        ["H1 against H2", "1.67"],
        ["H1 against H3", "5.00"],
        ["H2 against H3", "3.00"],
    ]
    assert "1.67 times as probable if H1 (“father”) is true as they are if H2" in str(
        report.section("summary")
    )
    assert "gives no posterior" in str(report.section("posterior"))


@pytest.mark.parametrize("form", ["html", "pdf"])
@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_literal(name, form):
    case = duo(father=name, title=f"T {name} T", details={f"K {name}": f"V {name} V"})
    case = replace(case, hypotheses={f"{name} {i}": own for i, own in enumerate(case.hypotheses.values())})
    text = words(getattr(make_report(case, thetas=[]), form)())
    for expected in (f"T {name} T", f"K {name} V {name} V", f"H1 (“{name} 0”)", f"{name} is the father of C"):
        assert expected in text


def test_a_character_without_a_font_is_refused_and_a_control_character_shows(tmp_path):
    with pytest.raises(InputError, match="No installed font has the characters"):
        Report("a\U000e0fff\U00053210b", []).save(tmp_path / "x.pdf")
    assert not list(tmp_path.iterdir())
    assert "a\ufffdb" in words(Report("a\x07b", []).pdf())


def test_a_wide_table_is_split_and_loses_nothing():
    cells = [[f"r{row}c{column}" for column in range(40)] for row in range(50)]
    report = Report("T", [Section("s", "S", [Table([f"head{i}" for i in range(40)], cells, [38, 39])])])
    assert {cell for row in cells for cell in row} <= set(words(report.pdf()).split())


def test_a_large_chart_gets_a_larger_page_and_not_smaller_type():
    from oobn.render import pedigree_chart

    chart = pedigree_chart(Pedigree({f"child{i}": ("F", "M") for i in range(40)}))
    pdf = Report("T", [Section("s", "S", [Figure(chart)])]).pdf()
    assert max(map(float, re.findall(rb"/MediaBox ?\[0 0 ([\d.]+)", pdf))) > 0.79 * chart.width


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("case", "The mixture holds the DNA of V and 1 unknown, unrelated person."),
        ("prenatal", "PF and M are the parents of foetus. The mixture holds the DNA of M and foetus."),
        ("identification", "S and swab are one person, or identical twins."),
    ],
)
def test_traces(name, expected):
    text = words(make_report(read_case(ROOT / f"examples/data/mixture/{name}.toml"), thetas=[]).html())
    assert expected in text and "not about how or when" in text


def test_the_headline_is_that_of_lr_with_the_integrated_ratio_beside_it():
    report = make_report(replace(duo(), uncertainty=Uncertainty(alleles_counted={"L": 10})))
    # An urn of 10 alleles is theta = 1 / 11, and so the ratio is (10 + 3) / (2 * (1 + 2)).
    assert "5.00 times as probable" in headline(report) and report.values["lr"] == pytest.approx(5)
    beside = report.section("summary").blocks[2]
    assert beside.is_key and "the integrated ratio is 2.17, which is limited support for H1" in beside.text
    assert table(report, "uncertainty").rows[0][1:4] == ["5.00", "2.17", "none"]
    assert table(report, "posterior").rows[2] == ["50%", f"{5 / 6:.2%}"]
    assert "frequencies as known" in table(report, "posterior").caption
    drawn = make_report(replace(duo(), uncertainty=Uncertainty(theta=UniformPrior(0, 0.03), seed=4)))
    assert "given by 1,000 random draws (seed 4)" in words(drawn.html())


def test_a_bounded_ratio_is_not_called_exact(refuse_exact_methods):
    case = read_case(TRIO.parents[1] / "uncle_stepwise_theta0.01/case.toml")
    assert "proven" not in words(make_report(case).html())
    refuse_exact_methods()
    assert "proven to be within" in str(make_report(case, thetas=[]).section("summary"))
    report = make_report(case.with_theta(0), thetas=[0.01])
    assert "proven" not in str(report.section("summary"))
    assert "Not all of these ratios are exact" in str(report.section("theta"))


def test_other_samples_of_the_plate_are_counted_and_not_named():
    plate = {
        "F": {"L": "6/7"},
        "C": {"L": "6/6"},
        "Ann Roe": {"L": "7/7"},
        "U1": {"L": "6"},
        "U2": {"L": "7"},
    }
    hypotheses = {"father": Pedigree({"C": ("F", None)}), "another": Pedigree({"C": ("U", None)})}
    profiles = [plate, {"ANN ROE": {"L": "7"}, "f": {"L": "6/7"}}]
    case = make_case({"L": {6: 0.1, 7: 0.9}}, profiles, hypotheses, theta=0, mutation=Mutation())
    text = words(make_report(case).html())
    assert "Samples not used 3, not named here" in text and "F and f were taken to be the same" in text
    assert not re.search("(?i)ann roe|U1", text) and "Ann Roe, U1, U2" in str(case.evaluate())


def test_simulated_cases_are_called_simulated():
    from oobn.casework.casefile.draws import SimulationSettings

    report = make_report(replace(duo(), simulation=SimulationSettings(cases=200, threshold=2)))
    assert "simulated profiles, and are not evidence" in str(report.section("simulation"))
    assert [row[0] for row in table(report, "simulation").rows] == ["father", "unrelated"]


class TestTemplates:
    LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20"><text y="15">LOGO</text></svg>'

    @pytest.mark.parametrize(
        ("name", "form", "markup"),
        [
            ("html", "html", '<img src="{{ "logo.svg" | image }}">'),
            ("typ", "pdf", '#image("{{ "logo.svg" | image }}")'),
        ],
    )
    def test_a_laboratory_adds_its_letterhead(self, tmp_path, name, form, markup):
        (tmp_path / "logo.svg").write_text(self.LOGO)
        (tmp_path / f"report.{name}.j2").write_text(
            f'{{% extends "oobn/report.{name}.j2" %}}{{% block letterhead %}}{markup} Lab Ø: '
            "{{ report.details.Ref }} {{ report.values.lr | round(1) }}{% endblock %}",
            encoding="utf-8-sig",
        )
        text = words(getattr(make_report(duo(details={"Ref": "<#x>"})), form)(templates=tmp_path))
        assert "Lab Ø: <#x> 5.0" in text and "5.00 times as probable" in text

    @pytest.mark.parametrize(
        ("source", "message"),
        [
            ("\n{{ report.titel }}", r"report\.typ\.j2, line 2: .*titel"),
            ("\n{% if %}", r"report\.typ\.j2, line 2: "),
            ("{{ 'none.png' | image }}", r"none\.png"),
            ("#nonsense(", "Typst could not make the page"),
            ('#import "@local/example:0.1.0"', "imports a Typst package"),
        ],
    )
    def test_a_fault_is_placed(self, tmp_path, source, message):
        (tmp_path / "report.typ.j2").write_text(source)
        with pytest.raises(InputError, match=message):
            Report("T", []).pdf(templates=tmp_path)

    def test_a_folder_without_the_template_is_not_passed_over(self, tmp_path):
        with pytest.raises(InputError, match=r"holds no report\.html\.j2"):
            Report("T", []).html(templates=tmp_path)


def test_a_section_can_be_added():
    report = make_report(duo()).adding(Section("opinion", "Opinion", [Paragraph("My own words.")]))
    assert [section.key for section in report.sections][-2:] == ["opinion", "record"]
    assert "My own words." in words(report.html())


def test_every_page_names_the_case():
    pdf = make_report(duo(details={"Analyst": "A", "Case no.": "K-17"})).pdf()
    assert len(re.findall(r"Case no.: K-17 Page \d", words(pdf))) == int(
        re.search(r"Page 1 of (\d)", words(pdf))[1]
    )


def test_the_first_page_holds_what_qualifies_the_ratio():
    result = read_case(TRIO, alleles_counted=40).evaluate()
    first_page = words(make_report(result, thetas=[], remarks=["My remark."]).pdf()).partition("Page 1 of")[0]
    assert len(result.qualifications) > 2
    for expected in [*result.qualifications, "rests on 22 loci", "40 alleles were counted", "My remark."]:
        assert expected in first_page


def test_a_mixture_marks_the_alleles_that_its_trace_lacks():
    report = make_report(read_case(ROOT / "examples/data/mixture/case.toml"), thetas=[])
    marked = {row[0]: row[4] for row in table(report, "loci").rows if "*" in "".join(row)}
    assert marked == {"D10S1248": "14*, 17", "D16S539": "8, 10*"}
    assert "Drop-in is the appearance" in words(report.html())


def test_a_person_keeps_their_sex_in_every_chart():
    hypotheses = {
        "father": Pedigree({"C": ("F", None)}),
        "same": Pedigree(twins=[("F", "T")], sexes={"C": "female"}),
    }
    for chart in charts(replace(duo(), hypotheses=hypotheses)).values():
        shaded = re.findall(r'<(\w+) [^>]*fill="#a9b4c0"', chart.svg)
        assert sorted(shaded) == ["circle", "rect"]


def test_a_row_leads_to_a_section():
    rows = Table(["Pair", "LR"], [["V1", "3"], ["V2", "4"]], links={1: "pair <2>", 0: "absent"})
    report = Report("T", [Section("all", "All", [rows]), Section("pair <2>", "Second", [])])
    assert '<a href="#pair &lt;2&gt;">V2</a>' in report.html()
    assert len(re.findall(rb"/Subtype ?/Link", report.pdf())) == 1
