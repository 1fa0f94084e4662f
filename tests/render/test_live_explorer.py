"""The live explorer: in headless Chromium on a server of the test's own, and as a widget."""

import json
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from explorer_pages import click, drawn_bars, ratios, settled, shape

from oobn import flatten
from oobn.casework import read_case
from oobn.casework.explorer import explore, session_for
from oobn.casework.findings_file import read_findings
from oobn.classes import Family, Locus, Mutation, Panel, Pedigree, Reading
from oobn.classes.paper import Paternity, PaternityWithCounters
from oobn.render import diagram
from oobn.render.explorer.server import Server

expect = pytest.importorskip("playwright.sync_api").expect
TRIO = Path(__file__).parents[2] / "examples/data/trio"


@pytest.fixture
def serve():
    """Ask for it before `visit`, so that the page is closed before its server stops."""
    servers = []

    def serve(target):
        servers.append(Server(session_for(target, None, None, None)))
        Thread(target=servers[-1].run, daemon=True).start()
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


def type_person(page, name, *alleles):
    for i, allele in enumerate(alleles, 1):
        settled(page).get_by_label(f"{name}, allele {i}", exact=True).select_option(allele)


def saved(page, button):
    with settled(page).expect_download() as download:
        page.get_by_text(button).click()
    return download.value.path()


@pytest.mark.parametrize("width", [1200, 390])
def test_figure_8_of_the_paper(serve, visit, width):
    page = visit(serve(PaternityWithCounters).address, width)
    expect(page.locator(".ratio")).to_contain_text("enter their genotypes: Putative father, Mother")
    type_person(page, "Putative father", "2", "4")
    type_person(page, "Mother", "1", "3")
    type_person(page, "Child", "1", "2")
    assert ratios(page) == ["4.291"] and drawn_bars(page, "tf.tf_is_pf")["true"] == "81.10%"
    expect(page.locator(".formula")).to_contain_text("3·θ", timeout=30_000)
    page.get_by_label("theta", exact=True).fill("0")
    assert ratios(page) == ["5.000"]
    type_person(page, "Child", "2")
    expect(page.get_by_role("alert")).to_contain_text("cannot all hold: Mother has 1, 3; Child has 2, 2.")
    assert ratios(page) == []
    page.get_by_role("alert").get_by_text("Undo").click()
    assert ratios(page) == ["5.000"]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_clicking_a_bar_enters_its_state_and_again_retracts_it(serve, visit):
    page = visit(serve(Paternity).address)
    click(page, "c")
    for expected in ("100%", "10.00%"):
        shape(page, "c.p").locator('[data-state="2"]').click()
        assert drawn_bars(page, "c.p")["2"] == expected
    shape(page, "c.p").locator('[data-state="2"]').click()
    assert drawn_bars(page, "c.fp")["2"] == "55.00%"
    assert "55.00%" in saved(page, "Save figure").read_text(encoding="utf-8")


def test_findings_on_a_panel_are_saved_and_read_back(serve, visit):
    network = Paternity(
        locus=Panel([Locus("A", {1: 0.1, 2: 0.9}), Locus("B", {1: 0.2, 2: 0.8}, silent=0.01)])
    )
    page = visit(serve(network).address)
    for locus in "AB":
        settled(page).select_option(".row", locus)
        for name, alleles in {"Putative father": "12", "Mother": "22", "Child": "12"}.items():
            type_person(page, name, *alleles)
    assert ratios(page) == [f"{5 * 2.5 / 0.99:.2f}"]
    flat = flatten(network)
    findings = read_findings(flat, saved(page, "Save findings"))
    assert flat.likelihood_ratio("tf.tf_is_pf", findings) == pytest.approx(5 * 2.5 / 0.99)


def test_a_changed_case_is_saved_as_profiles(serve, visit, tmp_path):
    page = visit(serve(read_case(TRIO / "case.toml")).address)
    settled(page).select_option(".row", "vWA")
    type_person(page, "PF", "15")
    expect(page.locator(".ratio")).to_contain_text("not the result of the case")
    shutil.copytree(TRIO, tmp_path / "trio")
    shutil.copy(saved(page, "Save findings"), tmp_path / "trio/profiles.csv")
    result = read_case(tmp_path / "trio/case.toml").evaluate()
    assert set(result.case.profiles["PF"]["vWA"]) == {"14", "15"}
    assert float(ratios(page)[1]) == pytest.approx(result.by_locus["vWA"], rel=1e-3)
    page.get_by_label("theta", exact=True).fill("0")  # the network then has no subpopulation
    expect(shape(page, "people.PF")).to_contain_text("14, 15")
    assert page.locator('[data-path^="subpop"]').count() == 0


def test_the_server_needs_its_token_and_its_own_name(serve):
    server = serve(Paternity)
    path = server.address.partition(str(server.port))[2]

    def status(path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", server.port, timeout=10)
        connection.request(
            "POST" if body else "GET", path, body, {"Content-Type": "application/json", **headers}
        )
        with connection.getresponse() as response:
            return response.status

    assert server.address.startswith("http://127.0.0.1:")
    assert [status(path), status(path, "{}")] == [200, 200]
    assert [status("/"), status("/", "{}"), status(path[:-1]), status("/?token=%C3%A9")] == [403] * 4
    assert status(path, Host="example.invalid") == 403
    assert [status(path, body) for body in ("{", "[]", '{"ask": "start"}', '{"other": 1}')] == [400] * 4


def test_the_widget_is_the_same_view(visit, tmp_path):
    """With a stand-in for the notebook, which passes the messages on."""
    trio = PaternityWithCounters.example()
    widget, sent = explore(trio, trio.findings(pf=(2, 4), m=(1, 3), c=(1, 2))), []
    widget.send = sent.append
    head = '<!DOCTYPE html><link rel="icon" href="data:,">'
    (tmp_path / "x.html").write_text(head + f"<style>{widget._css}</style>", "utf-8")
    page = visit((tmp_path / "x.html").as_uri())
    page.expose_function(
        "kernel", lambda message: widget._handle_custom_msg(message, []) or json.dumps(sent.pop())
    )
    page.evaluate(
        """async ([source, start]) => {
            const module = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
            let receive;
            const send = async (message) => receive(JSON.parse(await kernel(message)));
            const model = { get: () => start, on: (_, handle) => (receive = handle), send };
            module.default.render({ el: document.body, model });
        }""",
        [widget._esm, widget.start],
    )
    assert ratios(page) == ["4.291"]
    page.get_by_label("Retract Child").click()
    assert ratios(page) == ["1.000"]


def test_the_command_prints_its_address_and_serves_it():
    command = [sys.executable, "-m", "oobn", "explore", "Paternity", "--no-browser", "--evidence", "c.p=2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            connection = HTTPConnection(address.hostname, address.port, timeout=30)
            connection.request("POST", f"/?{address.query}", "{}", {"Content-Type": "application/json"})
            with connection.getresponse() as response:
                assert json.load(response)["findings"] == [["c.fmeiosis.c", "2"]]
        finally:
            process.terminate()


def test_posteriors_too_large_with_linkage_are_those_of_the_locus_alone():
    panel = Panel(Locus(name, {1: 0.2, 2: 0.8}) for name in ("vWA", "D12S391"))
    children = {f"C{i}": ("F", "M") for i in range(20)}
    family = Family(pedigree=Pedigree(children), loci=panel.linked(), theta=0, mutation=Mutation())
    reading = Reading.of(panel, dict.fromkeys(panel.names, ("2", "2")))
    findings = family.findings(dict.fromkeys(children, reading))
    # A father with an allele 1 has given the other one 20 times.
    expected = 0.2 * 0.8 / 2**20 / (2 * 0.2 * 0.8 / 2**20 + 0.8**2)
    session = session_for(family, findings, None, None)
    for _ in range(2):
        found = session.handle({"row": "vWA", "nodes": ["people.F.p"]})
        [(_, bars)] = found["bars"]
        assert bars[0][:2] == ("1", pytest.approx(expected, rel=1e-5))
        assert "vWA alone. The posteriors leave out linkage" in found["given"]
    drawn = diagram(family, findings=findings, posteriors=["people.F.p"], row="vWA")
    assert "leave out linkage" in drawn.notes[-1]
    assert "leave out linkage" in diagram(family, findings=findings).html
