"""The offline explorer in headless Chromium, on pages opened from files."""

from pathlib import Path

import pytest
from explorer_pages import cells, click, drawn_bars, ratios, settled, shape

from oobn import TooLarge, flatten, labelled, table
from oobn.casework import read_case
from oobn.classes import Child, Family, Locus, Mutation, Pedigree
from oobn.classes.paper import Paternity, PaternityWithCounters
from oobn.render import diagram, together

expect = pytest.importorskip("playwright.sync_api").expect
DATA = Path(__file__).parents[2] / "examples/data"
PHONE = {"width": 390, "height": 800, "has_touch": True, "is_mobile": True}


@pytest.fixture
def show(visit, tmp_path):
    def show(drawn, **options):
        drawn.save(tmp_path / "x.html")
        return settled(visit((tmp_path / "x.html").as_uri(), **options))

    return show


def test_opening_instances_and_reading_nodes(show):
    trio = PaternityWithCounters.example()
    page = show(diagram(trio, findings=trio.findings(pf=(2, 4), m=(1, 3), c=(1, 2))))
    assert ratios(page) == ["4.291"]
    assert drawn_bars(page, "tf.tf_is_pf") == {"false": "18.90%", "true": "81.10%"}
    click(page, "tf.tf_is_pf")
    expect(page.locator("h1")).to_have_text("tf=pf?")
    assert cells(page, ".grid")[1:] == [["false", "0.5"], ["true", "0.5"]]
    click(page, "c", "c.gt.gtmax")
    expect(page.locator(".finding")).to_have_text("Finding: 2")
    assert ["31", "3"] in cells(page, ".grid")
    click(page, "c.fmeiosis", "c.fmeiosis.p")
    expect(page.locator("nav a")).to_have_text(["PaternityWithCounters", "Child", "fmeiosis"])
    expect(page.locator(".details")).to_contain_text("The same node as tf.tfp")
    assert page.locator("[data-ends].chosen").count() == 1
    page.go_back()
    page.go_back()
    expect(page.locator("nav a")).to_have_count(2)


@pytest.mark.parametrize(
    ("file", "person"),
    [("trio/case.toml", "PF"), ("mixture/case.toml", "S"), ("mixture/prenatal.toml", "PF")],
)
def test_the_person_in_question_is_marked(show, file, person):
    case = read_case(DATA / file)
    assert case.in_question == [person]
    page = show(diagram(case, legend=True))
    expect(page.locator(".key")).to_contain_text("person in question", use_inner_text=True)


def test_a_case_has_all_its_loci_and_keeps_the_place(show):
    case = read_case(DATA / "trio/case.toml")
    page, result = show(diagram(case, legend=True)), case.evaluate()
    click(page, "people.C", "people.C.fmeiosis", "people.C.fmeiosis.c")
    page.select_option(".row", "TH01")
    assert float(ratios(page)[1]) == pytest.approx(result.by_locus["TH01"], rel=1e-3)
    assert drawn_bars(page, "people.C.fmeiosis.p") == {"7": "50.00%", "9": "50.00%"}
    # All eight columns of the mutation table are in sight, beside its labels.
    assert page.evaluate("(t => t.scrollWidth <= t.clientWidth)(document.querySelector('.scroll'))")
    page.select_option(".network", index=1)
    assert float(drawn_bars(page, "people.C.fmeiosis.m")["7"][:-1]) > 50
    expect(page.locator("h1")).to_have_text("c")
    expect(page.locator(".row").first).to_have_value("TH01")


def test_a_mixture_with_theta_has_posteriors_and_names_its_locus(show):
    page = show(diagram(read_case(DATA / "mixture/case.toml"), hypothesis=0, row="TPOX"))
    expect(shape(page, "people.S")).to_contain_text("9, 9")
    click(page, "people.S")
    assert drawn_bars(page, "people.S.p") == {"9": "100%"}
    expect(page.locator(".details")).to_contain_text("at TPOX")


def test_the_zoom_stays(show):
    page = show(diagram(Paternity))
    mother = page.locator('[data-path="m"] > rect')
    start = mother.bounding_box()
    x, y = start["x"] + 10, start["y"] + 10
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 100, y + 50, steps=3)
    page.mouse.up()
    moved = mother.bounding_box()
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((-100, 50), abs=2)
    page.mouse.wheel(0, -200)
    page.wait_for_timeout(100)
    zoomed = mother.bounding_box()
    assert zoomed["width"] > 1.3 * start["width"]
    assert zoomed["x"] == pytest.approx(moved["x"], abs=8)  # the point under the mouse stays
    shape(page, "m").locator("> text").first.dblclick()
    expect(page.locator("nav a")).to_have_count(2)  # neither the drag nor the second click opened anything
    page.go_back()
    page.set_viewport_size({"width": 1000, "height": 700})
    assert mother.bounding_box()["width"] == pytest.approx(zoomed["width"])
    page.set_viewport_size({"width": 1200, "height": 800})
    page.get_by_text("Fit", exact=True).click()
    assert mother.bounding_box() == pytest.approx(start, abs=2)


def test_the_keyboard(show):
    page = show(diagram(Paternity))
    start = shape(page, "m").bounding_box()
    shape(page, "m").press("Space")
    expect(page.locator("h1")).to_have_text("Mother")
    page.keyboard.press("Escape")
    expect(shape(page, "m")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    assert shape(page, "m").bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=2)
    page.keyboard.press("+")
    assert shape(page, "m").bounding_box()["width"] == pytest.approx(1.3 * start["width"], rel=0.03)


def test_a_phone_shows_it_all_and_pinches(show):
    page = show(diagram(Paternity), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    start, touch = shape(page, "m").bounding_box(), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": 195 + side * apart, "y": 250, "id": side + 1} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert shape(page, "m").bounding_box()["width"] == pytest.approx(2 * start["width"], rel=0.02)
    expect(page.locator("nav a")).to_have_count(1)


def test_several_networks_and_search(show):
    page = show(together(diagram(Child), diagram(Paternity, only="tf", title="Second")))
    expect(page.locator(".details")).to_contain_text("some inputs are unbound")
    page.select_option(".network", label="Second")
    for words, first in (
        ("founder", "Putative father"),
        ("second", "Second"),
        ("FLIP", "Child › fmeiosis › flip"),
    ):
        page.get_by_role("searchbox").fill(words)
        expect(page.locator(".details a").first).to_have_text(first)
    page.keyboard.press("Enter")
    expect(page.locator(".node.chosen")).to_have_attribute("data-path", "c.fmeiosis.flip")
    expect(page.locator(".node.chosen")).to_be_in_viewport()


def test_names_stay_text(show):
    names = ["<b>", '"', "{{x}}", "</script><i>", "Åse Đặng"]
    network = flatten(__proto__=labelled(table(dict.fromkeys([*names, ("4",)], 1 / 6)), "<u>x</u>"))
    page = show(diagram(network, title="</title><b>"))
    click(page, "__proto__")
    expect(page.locator("h1")).to_have_text("<u>x</u>")
    expect(page.locator(".bars .stub")).to_have_text([*names, "4"])
    assert page.title() == "</title><b>"
    assert page.locator("b, i, u").count() == 0


def test_text_fits_its_shape_in_the_browsers_own_font(show):
    page = show(diagram(PaternityWithCounters, expand="af", labels={"m": "WMW Åse Đặng"}, posteriors="af.p"))
    spare = page.evaluate(
        """() => [...document.querySelectorAll(".sheet :is(.node, .closed, .open) > text")].map((text) => {
            const own = text.getBBox(), shape = text.parentNode.querySelector("rect, ellipse").getBBox();
            return Math.min(own.x - shape.x, shape.x + shape.width - own.x - own.width);
        })"""
    )
    assert len(spare) > 60
    assert min(spare) > 2


def test_instances_of_a_class_share_one_picture():
    def pictures(count):
        siblings = Pedigree({f"C{i}": ("F", "M") for i in range(count)})
        page = diagram(Family(pedigree=siblings, loci=Locus.example(), theta=0, mutation=Mutation())).html
        return page.count('aria-label=\\"Diagram')

    assert pictures(25) == pictures(2) == 6


def test_the_limit(monkeypatch):
    monkeypatch.setattr("oobn.render.explorer.outline.MOST_NODES", 10)
    with pytest.raises(TooLarge, match="the limit is 10"):
        assert diagram(Family).html
