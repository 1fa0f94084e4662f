"""Simulated inputs. Each function writes the files of one size into a folder, the same every time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import screening_incidents

from oobn import decision, flatten, table, utility
from oobn.exchange import write_network

FILES = 'frequencies = "frequencies.csv"\nprofiles = "profiles.csv"\nmap = "map.csv"\n'
THETA = "theta = 0.01\nalleles_counted = 722\n"
STEPWISE = '[mutation]\nmodel = "stepwise"\nmale = 0.002\nfemale = 0.0005\n'
NO_MUTATION = '[mutation]\nmodel = "none"\n'
UNCERTAIN = '[uncertainty]\ntheta = { prior = "beta", mean = 0.01, sd = 0.005 }\nfrequencies = true\n'
UNLINKED = 'linkage = "none"\n'
UNCLE = {"B": ("GF", "GM"), "PF": ("GF", "GM"), "C": ("PF", "M")}
CONTRIBUTORS = """[[hypothesis]]
name = "The suspect"
contributors = ["V", "S"]
[[hypothesis]]
name = "Another person"
contributors = ["V"]
unknown = 1
"""
MODEL = """from oobn import Network, Node, coin, member, table


class Swabs(Network):
    transfer: float = 0.6
    background: float = 0.1

    @member
    def contact(self) -> Node[bool]:
        return coin()

    @member
    def swabs(self) -> list[Node[bool]]:
        chances = [[1 - p, p] for p in (self.background, self.transfer)]
        return [table(chances, self.contact, states=(False, True)) for _ in range(4)]
"""

Parents = Mapping[str, tuple[str, str]]


def write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    path.write_text("".join([f"{header}\n", *(",".join(map(str, row)) + "\n" for row in rows)]))


@dataclass
class Markers:
    """Evenly spaced along 22 chromosomes of 160 cM, or along the X. A genotype is two rows of positions."""

    count: int
    alleles: Sequence[str] = tuple(map(str, range(8, 20)))
    is_x: bool = False

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.count)
        self.names = [f"M{i}" for i in range(self.count)]
        self.frequencies = self.random.dirichlet(np.full(len(self.alleles), 3.0), self.count)
        self.chromosomes, self.cM = np.divmod(
            np.linspace(10, 159 if self.is_x else 3520, self.count + 1), 160
        )

    def founder(self) -> np.ndarray:
        return (self.random.random((2, self.count, 1)) > self.frequencies.cumsum(1)[:, :-1]).sum(-1)

    def gamete(self, parent: np.ndarray) -> np.ndarray:
        distances = np.diff(self.cM + 1e4 * self.chromosomes)
        crossovers = self.random.random(self.count) < (1 - np.exp(-distances / 50)) / 2
        return np.where(crossovers.cumsum() % 2, *parent)

    def family(self, parents: Parents, men: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """On the X, the `men` have their mother's allele twice."""
        people: dict[str, np.ndarray] = {}
        for name in dict.fromkeys(name for child, couple in parents.items() for name in (*couple, child)):
            if name in parents:
                people[name] = np.stack([self.gamete(people[parent]) for parent in parents[name]])
            else:
                people[name] = self.founder()
            if self.is_x and name in men:
                people[name] = people[name][[1, 1]]
        return people

    def save(self, folder: Path, people: Mapping[str, np.ndarray]) -> None:
        table = [
            (name, allele, p)
            for name, row in zip(self.names, self.frequencies, strict=True)
            for allele, p in zip(self.alleles, row, strict=True)
        ]
        write(folder / "frequencies.csv", "Marker,Allele,Frequency", table)
        chromosomes = ["X" if self.is_x else int(number) + 1 for number in self.chromosomes]
        write(folder / "map.csv", "Marker,Chromosome,cM", zip(self.names, chromosomes, self.cM, strict=False))
        calls = [
            (person, name, self.alleles[a], self.alleles[b])
            for person, genotype in people.items()
            for name, a, b in zip(self.names, *genotype.tolist(), strict=True)
        ]
        write(folder / "profiles.csv", "Sample Name,Marker,Allele 1,Allele 2", calls)


def hypothesis(name: str, parents: Parents) -> str:
    lines = [f'parents.{child} = {{ father = "{f}", mother = "{m}" }}\n' for child, (f, m) in parents.items()]
    return f'[[hypothesis]]\nname = "{name}"\n{"".join(lines)}'


def _kinship(folder: Path, markers: Markers, parents: Parents, typed: Iterable[str], settings: str) -> None:
    """Whether PF is the father of C, who is a girl."""
    people = markers.family(parents, men=["GF", "B", "PF"])
    markers.save(folder, {name: people[name] for name in typed})
    both = hypothesis("Related", parents) + hypothesis("Unrelated", {**parents, "C": ("Other", "M")})
    (folder / "case.toml").write_text(FILES + settings + both)


def trio(folder: Path, loci: int) -> None:
    _kinship(folder, Markers(loci), {"C": ("PF", "M")}, ["PF", "M", "C"], THETA + STEPWISE)


def uncle(folder: Path, loci: int, first: str = "", last: str = "") -> None:
    _kinship(folder, Markers(loci), UNCLE, ["B", "M", "C"], first + THETA + STEPWISE + last)


def unlinked_uncle(folder: Path, loci: int) -> None:
    uncle(folder, loci, UNLINKED)


def uncertain_uncle(folder: Path, loci: int) -> None:
    uncle(folder, loci, last=UNCERTAIN)


def uncertain_unlinked_uncle(folder: Path, loci: int) -> None:
    uncle(folder, loci, UNLINKED, UNCERTAIN)


def x_uncle(folder: Path, loci: int) -> None:
    sexes = 'sexes = { B = "male", C = "female" }\n'
    _kinship(folder, Markers(loci, is_x=True), UNCLE, ["B", "M", "C"], sexes + THETA + STEPWISE)


def snp_uncle(folder: Path, loci: int) -> None:
    settings = "theta = 0\nerror = 0.001\nclosest = 0\n" + NO_MUTATION
    _kinship(folder, Markers(loci, ("A", "G")), UNCLE, ["B", "C"], settings)


def sibship(folder: Path, children: int) -> None:
    parents = dict.fromkeys(["C", *(f"K{i}" for i in range(1, children))], ("PF", "M"))
    _kinship(folder, Markers(22), parents, ["M", *parents], "theta = 0\n" + STEPWISE)


def candidates(folder: Path, men: int) -> None:
    markers = Markers(22)
    people = markers.family({"C": ("Man0", "M")}) | {f"Man{i}": markers.founder() for i in range(1, men)}
    markers.save(folder, people)
    fathers = [*(f"Man{i}" for i in range(men)), "Other"]
    hypotheses = "".join(hypothesis(father, {"C": (father, "M")}) for father in fathers)
    (folder / "case.toml").write_text(FILES + THETA + STEPWISE + hypotheses)


def _mixture(folder: Path, loci: int, settings: str, with_heights: bool) -> None:
    markers = Markers(loci)
    victim, suspect = markers.founder(), markers.founder()
    markers.save(folder, {"V": victim, "S": suspect})
    copies = np.eye(len(markers.alleles))
    amounts = 0.7 * copies[victim].sum(0) + 0.3 * copies[suspect].sum(0)
    with_stutter = 0.94 * amounts + 0.06 * np.pad(amounts[:, 1:], [(0, 0), (0, 1)])
    heights = markers.random.gamma(25 * (with_stutter if with_heights else amounts), 40).round()
    header = [f"{word} {i}" for word in ("Allele", "Height")[: 1 + with_heights] for i in range(1, 9)]
    rows = []
    for name, row in zip(markers.names, heights, strict=True):
        seen = np.flatnonzero(row >= 50)
        blanks = [""] * (8 - len(seen))
        alleles = [markers.alleles[i] for i in seen]
        rows.append(["stain", name, *alleles, *blanks, *([*row[seen], *blanks] if with_heights else [])])
    write(folder / "stain.csv", ",".join(["Sample Name", "Marker", *header]), rows)
    files = FILES.replace('"profiles.csv"', '["profiles.csv", "stain.csv"]')
    mixture = f'[mixture]\nsamples = ["stain"]\ndrop_in = 0.05\n{settings}'
    (folder / "case.toml").write_text(files + THETA + NO_MUTATION + mixture + CONTRIBUTORS)


def mixture(folder: Path, loci: int) -> None:
    _mixture(folder, loci, "dropout = 0.1\n", with_heights=False)


def uncertain_mixture(folder: Path, loci: int) -> None:
    _mixture(folder, loci, "dropout = 0.1\n" + UNCERTAIN, with_heights=False)


def peaks(folder: Path, loci: int) -> None:
    settings = 'model = "peak heights"\nthreshold = 50\ndrop_in_rate = 0.01\nstutter = "back"\n'
    _mixture(folder, loci, settings, with_heights=True)


def population(folder: Path, people: int) -> None:
    markers = Markers(22)
    markers.save(folder, {f"P{i}": markers.founder() for i in range(people)})


def incident(folder: Path, victims: int) -> None:
    screening_incidents.simulate(folder, victims, victims)
    screening_incidents.incident_file(folder, "stepwise", 0).rename(folder / "incident.toml")


def network(folder: Path, size: int, cases: int = 1000) -> None:
    """Each node has up to two parents among the five before it. A fifth of the cases' cells are empty."""
    random, nodes = np.random.default_rng(size), []
    for _ in range(size):
        parents = [nodes[-1 - i] for i in random.permutation(min(len(nodes), 5))[:2]]
        nodes.append(table(random.dirichlet([2] * 3, [3] * len(parents)), *parents, states=("a", "b", "c")))
    named = {f"n{i}": node for i, node in enumerate(nodes)}
    for suffix in "bif", "net", "xdsl":
        write_network(flatten(**named), folder / f"network.{suffix}")
    drawn = flatten(**named).sample(cases, seed=1)
    (folder / "findings.toml").write_text("".join(f'{n} = "{drawn[n][0]}"\n' for n in list(named)[4::5]))
    cells = np.where(random.random((cases, size)) < 0.2, "", np.array([drawn[name] for name in named]).T)
    write(folder / "cases.csv", ",".join(named), cells)
    act = decision(["test", "wait"], nodes[1])
    gain = utility(random.normal(size=(2, 3)), act, nodes[-1])
    write_network(flatten(**named, act=act, gain=gain), folder / "decisions.xdsl")


def network_cases(folder: Path, cases: int) -> None:
    network(folder, 40, cases)


def swabs(folder: Path, cases: int) -> None:
    random = np.random.default_rng(cases)
    chances = np.where(random.random((cases, 1)) < 0.5, 0.7, 0.05)
    write(
        folder / "cases.csv", ",".join(f"swabs_{i}" for i in range(1, 5)), random.random((cases, 4)) < chances
    )
    (folder / "model.py").write_text(MODEL)


def nothing(folder: Path, size: int) -> None:
    """For a command that brings its own input."""
