"""Each feature: its input and usual size, its command, and the library call that does the same."""

from __future__ import annotations

import csv
import gc
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import inputs
from batch import write_plate

from oobn import analysis
from oobn.casework import (
    case_sensitivity,
    client_report,
    evaluate_batch,
    locus_formulas,
    make_report,
    next_relatives,
    read_batch,
    read_case,
    read_incident,
    relate,
    save_batch,
    simulate,
)
from oobn.casework.commands.networks import open_network
from oobn.casework.explorer import session_for
from oobn.casework.fam_export import write_fam_case
from oobn.casework.findings_file import read_findings
from oobn.casework.lab.database import count_profiles
from oobn.casework.validation.checks import validate
from oobn.exchange import read_class, read_network, write_network
from oobn.render import diagram, pedigree_chart


class Input(NamedTuple):
    write: Callable[[Path, int], None]
    size: int
    words: str
    """With {} for the size. Without, there is only one size."""


class Job(NamedTuple):
    input: Input
    command: str
    call: Callable[[], object] | None
    """It runs in the folder of the input."""


TRIO = Input(inputs.trio, 25, "trio, {} STRs")
UNLINKED = Input(inputs.unlinked_uncle, 25, "uncle, {} independent STRs")
LINKED = Input(inputs.uncle, 25, "uncle, {} linked STRs")
X = Input(inputs.x_uncle, 12, "uncle, {} X-STRs")
SNPS = Input(inputs.snp_uncle, 4000, "uncle, {} SNPs")
SIBSHIP = Input(inputs.sibship, 3, "{} children")
CANDIDATES = Input(inputs.candidates, 10, "{} alleged fathers")
UNCERTAIN = Input(inputs.uncertain_unlinked_uncle, 25, "[uncertainty], {} independent STRs")
UNCERTAIN_LINKED = Input(inputs.uncertain_uncle, 25, "[uncertainty], {} linked STRs")
UNCERTAIN_MIXTURE = Input(inputs.uncertain_mixture, 20, "[uncertainty], mixture, {} STRs")
MIXTURE = Input(inputs.mixture, 20, "mixture, {} STRs")
PEAKS = Input(inputs.peaks, 20, "peak heights, {} STRs")
FORMULAS = Input(inputs.trio, 20, "trio, {} STRs")
POPULATION = Input(inputs.population, 500, "{} profiles")
INCIDENT = Input(inputs.incident, 50, "{} victims and families")
PLATE = Input(write_plate, 10, "{} trios")
NETWORK = Input(inputs.network, 40, "{} nodes")
CASES = Input(inputs.network_cases, 1000, "40 nodes, {} cases")
SWABS = Input(inputs.swabs, 1000, "5 nodes, {} cases")
BUILT_IN = Input(inputs.nothing, 1, "built in")


def case():
    return read_case("case.toml")


def evaluate() -> str:
    return str(case().evaluate())


def tornado() -> str:
    return str(case_sensitivity(case()).tornado())


def report() -> bytes:
    return make_report(case()).pdf()


def first_answer(target) -> dict:
    session = session_for(target, None, None, None)
    return session.handle({"row": session.start()["row"]})


def screen() -> str:
    return read_incident("incident.toml").screen(workers=1).summary().html()


def plate(*reports: str) -> None:
    save_batch(evaluate_batch(read_batch("batch.toml")), "library", reports=reports)


def learn(name: str, how: Callable, *chosen: list[str]) -> str:
    network = open_network(name)
    header, *rows = csv.reader(Path("cases.csv").read_text().splitlines())
    states = {"": None, "True": True, "False": False}
    cases = {node: [states.get(row[i], row[i]) for row in rows] for i, node in enumerate(header)}
    return str(how(network, cases, *chosen))


def query(options: str, ask: Callable, file: str = "network.bif") -> Job:
    def call() -> object:
        network = read_network(file)
        return ask(network, read_findings(network, "findings.toml"))

    return Job(NETWORK, f"query {file} --findings findings.toml {options}", call)


def sensitivity(network, findings):
    return analysis.sensitivity(network, "n0", "a", findings)


def threshold(network, findings) -> list[float]:
    found = sensitivity(network, findings)
    return found.threshold(found.entry("n0", "a"), 0.5)


CASEWORK = [TRIO, UNLINKED, LINKED, X, SNPS, SIBSHIP, CANDIDATES, MIXTURE, PEAKS]
JOBS = [
    Job(BUILT_IN, "demo", None),
    Job(BUILT_IN, "validate -o out.html", validate),
    *(Job(each, "lr case.toml", evaluate) for each in CASEWORK),
    *(Job(each, "lr case.toml", evaluate) for each in (UNCERTAIN, UNCERTAIN_LINKED, UNCERTAIN_MIXTURE)),
    Job(SNPS, "lr case.toml --json", lambda: case().evaluate().to_json()),
    Job(LINKED, "lr case.toml --explain", lambda: list(map(str, case().plans().values()))),
    *(Job(each, "lr case.toml --formulas", lambda: locus_formulas(case())) for each in (FORMULAS, MIXTURE)),
    *(Job(each, "lr case.toml --sensitivity", tornado) for each in (UNLINKED, LINKED, X, MIXTURE)),
    *(Job(each, "report case.toml -o out.pdf", report) for each in CASEWORK),
    Job(TRIO, "report case.toml -o out.html", lambda: make_report(case()).html()),
    Job(TRIO, "report case.toml -o out.pdf --client", lambda: client_report(case()).pdf()),
    Job(
        FORMULAS,
        "report case.toml -o out.pdf --formulas --sensitivity",
        lambda: make_report(case(), formulas=True, sensitivity=True).pdf(),
    ),
    Job(SIBSHIP, "draw case.toml -o out.pdf", lambda: diagram(case()).pdf()),
    Job(SIBSHIP, "draw case.toml -o out.svg --pedigree", lambda: pedigree_chart(case().pedigree()).svg),
    *(Job(each, "draw case.toml -o out.html", lambda: diagram(case()).html) for each in (TRIO, SIBSHIP)),
    Job(
        NETWORK,
        "draw network.bif -o out.svg --posterior all",
        lambda: diagram(read_network("network.bif"), posteriors=True).svg,
    ),
    *(Job(each, "explore case.toml", lambda: first_answer(case())) for each in (TRIO, LINKED, SIBSHIP)),
    Job(NETWORK, "explore network.bif", lambda: first_answer(read_network("network.bif"))),
    *(
        Job(
            each,
            "simulate case.toml --cases 200 --workers 1",
            lambda: str(simulate(case(), cases=200, workers=1)),
        )
        for each in (UNLINKED, LINKED, MIXTURE)
    ),
    Job(
        UNLINKED,
        "simulate case.toml --cases 200 --workers 1 --next GM",
        lambda: str(next_relatives(case(), ["GM"], cases=200, workers=1)),
    ),
    Job(INCIDENT, "screen incident.toml -o out.csv --summary out.html --workers 1", screen),
    Job(
        POPULATION,
        "relate profiles.csv --frequencies frequencies.csv --workers 1",
        lambda: str(relate("frequencies.csv", "profiles.csv", workers=1)),
    ),
    Job(PLATE, "batch batch.toml -o out --reports none", plate),
    Job(PLATE, "batch batch.toml -o out --reports client", lambda: plate("client")),
    Job(
        POPULATION,
        "frequencies profiles.csv -o out.csv",
        lambda: [marker.hardy_weinberg for marker in count_profiles("profiles.csv").markers],
    ),
    Job(UNLINKED, "convert case.toml out.fam", lambda: write_fam_case(case(), "out.fam")),
    Job(
        SIBSHIP,
        "convert case.toml out.oobn --locus M0 --hypothesis 1",
        lambda: write_network(case().network(), "out.oobn", row=0),
    ),
    Job(
        NETWORK, "convert network.net out.xdsl", lambda: write_network(read_class("network.net"), "out.xdsl")
    ),
    *(
        query("", lambda network, findings: network.posteriors(findings), f"network.{suffix}")
        for suffix in ("bif", "net", "xdsl")
    ),
    query("--most-probable", lambda network, findings: network.most_probable(findings)),
    query("--effects n0", lambda network, findings: network.effects("n0", findings)),
    query("--d-separated n0 n38", lambda network, findings: network.d_separated("n0", "n38", findings)),
    query("--sensitivity n0=a --tornado", lambda *given: sensitivity(*given).tornado()),
    query("--sensitivity n0=a --sweep n0=a --level 0.5", threshold),
    query("--running n0=a", lambda network, findings: analysis.running_ratio(network, "n0", findings, "a")),
    Job(
        NETWORK,
        "query decisions.xdsl --value-of n2",
        lambda: read_network("decisions.xdsl").value_of_information("n2"),
    ),
    Job(CASES, "learn network.bif cases.csv", lambda: learn("network.bif", analysis.learn_tables)),
    Job(
        SWABS,
        "learn model.py:Swabs cases.csv --parameter transfer --parameter background",
        lambda: learn("model.py:Swabs", analysis.learn_parameters, ["transfer", "background"]),
    ),
]


def call_seconds(number: int, folder: Path) -> float:
    os.chdir(folder)
    gc.freeze()  # or the collector would go through the imports of all the other jobs
    start = time.process_time()
    JOBS[number].call()
    return time.process_time() - start
