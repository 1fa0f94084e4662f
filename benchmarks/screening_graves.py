"""Joint identification: a simulated grave, and dvir's own data sets beside dvir.

python benchmarks/screening_graves.py [grave] [dvir] [--keep FOLDER]

The grave holds 50 missing people of five families that have married into one another, in a ring. For the
data sets, Rscript with dvir must be on the PATH; both programs are timed in their process, on data in memory.
"""

from __future__ import annotations

import argparse
import csv
import gc
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from measure import duration, figure, print_table
from screening import run
from screening_incidents import HEADER, REFERENCE, incident_file

from oobn.casework.dvi import read_incident
from oobn.casework.lab import read_frequencies

# A couple has two sons and two daughters. Daughter D2 is the wife of the next family's son S2, so their two
# children have grandparents in two families. Each is (father, mother, sex); "<" is the family before.
PEOPLE = {
    "GF": ("", "", "male"),
    "GM": ("", "", "female"),
    "S1": ("GF", "GM", "male"),
    "S2": ("GF", "GM", "male"),
    "D1": ("GF", "GM", "female"),
    "D2": ("GF", "GM", "female"),
    "W1": ("", "", "female"),
    "H1": ("", "", "male"),
    "A1": ("S1", "W1", "male"),
    "A2": ("S1", "W1", "female"),
    "A3": ("S1", "W1", "male"),
    "B1": ("S2", "<D2", "male"),
    "B2": ("S2", "<D2", "female"),
    "C1": ("H1", "D1", "male"),
    "C2": ("H1", "D1", "female"),
}
FAMILIES, MISSING, TYPED = 5, 10, 4


def simulate(folder: Path, seed: int) -> dict[str, str]:
    """In each family, ten people at random are missing and four others are typed. Returns who is who."""
    rng, markers = (
        np.random.default_rng(seed),
        read_frequencies(REFERENCE / "frequencies.csv").markers.values(),
    )
    chances = [np.array([*marker.frequencies.values()]) for marker in markers]
    alleles: dict[str, np.ndarray] = {}

    def name(family: int, person: str) -> str:
        return person and f"F{(family - person.startswith('<')) % FAMILIES + 1}-{person.lstrip('<')}"

    def passed(parent: str) -> np.ndarray:
        if not parent:
            return np.array([rng.choice(len(p), p=p / p.sum()) for p in chances])
        return np.where(rng.random(len(chances)) < 0.5, *alleles[parent])

    def lines(sample: str, person: str) -> str:
        calls = zip(markers, alleles[person].T.tolist(), strict=True)
        rows = [f"{sample},{m.name},{[*m.frequencies][a]},{[*m.frequencies][b]}\n" for m, (a, b) in calls]
        return "".join(rows) + f"{sample},AMEL,X,{'Y' if PEOPLE[person[3:]][2] == 'male' else 'X'}\n"

    for person, (father, mother, _) in PEOPLE.items():
        for family in range(FAMILIES):
            alleles[name(family, person)] = np.stack([passed(name(family, p)) for p in (father, mother)])
    rows, references, missing = ["family,id,father,mother,sex,missing\n"], [HEADER], []
    for family in range(FAMILIES):
        order = rng.permutation(list(PEOPLE)).tolist()
        missing += [name(family, person) for person in order[:MISSING]]
        references += [lines(name(family, p), name(family, p)) for p in order[MISSING : MISSING + TYPED]]
        rows.append(f"F{family + 1},{name(family, '<D2')},,,female,no\n")
        for person, (father, mother, sex) in PEOPLE.items():
            names = ",".join(name(family, p) for p in (person, father, mother))
            rows.append(f"F{family + 1},{names},{sex},{'yes' if person in order[:MISSING] else 'no'}\n")
    truth = {f"V{i}": person for i, person in enumerate(rng.permutation(missing).tolist(), 1)}
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(REFERENCE / "frequencies.csv", folder)
    (folder / "families.csv").write_text("".join(rows))
    (folder / "references.csv").write_text("".join(references))
    (folder / "victims.csv").write_text(HEADER + "".join(map(lines, truth, truth.values())))
    return truth


def graves(scratch: Path) -> None:
    table = []
    for seed, model, theta in (1, "stepwise", 0), (2, "stepwise", 0), (3, "equal", 0), (3, "equal", 0.01):
        folder = scratch / f"grave{seed}"
        truth, output = simulate(folder, seed), folder / "found.csv"
        path = incident_file(folder, model, theta)
        wall, processor, _ = run([sys.executable, "-m", "oobn", "screen", path, "--identifications", output])
        with open(output, encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        right = Counter(row["status"] for row in rows if truth[row["victim"]] == row["missing"])
        wrong = sum(row["status"] == "identified" for row in rows) - right["identified"]
        found = ", ".join(f"{count} {status}" for status, count in right.items())
        table.append([seed, f"{model}, theta {theta:g}", duration(wall), duration(processor), found, wrong])
    print("Simulated graves with 50 missing people, as whole processes. The target is 60 s.\n")
    print_table(["Seed", "Model", "Time", "Processor time", "True pairs", "Wrongly identified"], table)


def data_sets(scratch: Path) -> None:
    script = Path(__file__).with_name("screening_dvir.R")
    printed = subprocess.run(["Rscript", script, scratch], capture_output=True, text=True, check=True).stdout
    table = []
    for name, seconds, theirs in csv.reader(printed.splitlines()):
        incident = read_incident(scratch / name / "incident.toml")
        gc.collect()
        start = time.process_time()
        result = incident.screen(workers=1)
        ours = time.process_time() - start
        found = {f"{victim}={person}" for victim, (_, person) in result.identified.items()}
        listed = {f"{row.victim}={row.missing}" for row in result.identifications}
        counts = len(theirs.split()), len(found), len(listed.intersection(theirs.split()))
        table.append(
            [name, duration(float(seconds)), duration(ours), f"{figure(float(seconds) / ours)}x", *counts]
        )
    print("\ndvir's data sets: dviSolve against screen, in processor time. The target is 2x.\n")
    print_table(
        ["Data", "dvir", "oobn", "", "dvir's matches", "Identified", "dvir's among ours, ties too"], table
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["grave", "dvir"])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the incidents here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "grave" in args.parts:
            graves(args.keep or Path(scratch))
        if "dvir" in args.parts and shutil.which("Rscript"):
            data_sets(args.keep or Path(scratch))


if __name__ == "__main__":
    main()
