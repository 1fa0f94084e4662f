"""Time diagrams and explorers of networks from a trio to 10,000 instances. The pedigrees are simulated."""

import random
from functools import partial
from pathlib import Path

from measure import best_of, duration, print_table

from oobn import Network, member
from oobn.casework import read_case
from oobn.classes import Family, Founder, Locus, Meiosis, Mutation, Pedigree
from oobn.classes.genotypes import Reading
from oobn.render import diagram
from oobn.render.diagrams import layers

TRIO = Path(__file__).resolve().parents[1] / "examples/data/trio/case.toml"


def family(size: int) -> Family:
    """Couples have two to four children, and each child after the first marries with chance 0.5."""
    rng, parents, couples, count = random.Random(size), {}, [("F", "M")], 2
    while count < size:
        couple = couples.pop(0)
        for _ in range(min(rng.randint(2, 4), size - count)):
            parents[child := f"C{count}"] = couple
            count += 1
            if not couples or rng.random() < 0.5:
                couples.append((child, f"S{count}") if rng.random() < 0.5 else (f"S{count}", child))
        count += couples[0][0] not in parents or couples[0][1] not in parents
    return Family(pedigree=Pedigree(parents), loci=Locus.example(), theta=0.03, mutation=Mutation())


class Gametes(Network):
    count: int

    @member
    def parent(self) -> Founder:
        return Founder.example()

    @member
    def gametes(self) -> list[Meiosis]:
        return [Meiosis(p=self.parent.p, m=self.parent.m) for _ in range(self.count)]


def main() -> None:
    networks = {
        "trio": (Family.example, 0.1),
        "20 people": (partial(family, 20), 0.5),
        "200 people": (partial(family, 200), 3.0),
        "10,000 instances": (partial(Gametes, count=10_000), 3.0),
    }
    rows = []
    for name, (make, target) in networks.items():

        def fresh(make=make) -> Network:
            layers._run.cache_clear()
            return make()

        drawn = diagram(make())
        svg = best_of(diagram, setup=fresh)
        pdf = best_of(drawn.pdf)
        html = best_of(lambda network: diagram(network).html, setup=fresh)
        smallest = f"{9.5 * drawn.scale_on('a4'):.1f} pt"
        rows.append([name, duration(svg), duration(target), duration(pdf), duration(html), smallest])
    print_table(["Network", "SVG", "Target", "Then PDF", "Explorer", "Smallest type on A4"], rows)
    print_table(["Offline explorer", "Time"], explorer_rows())


def explorer_rows() -> list[list[str]]:
    case = read_case(TRIO)
    many = Locus("L", {str(allele): 1 / 200 for allele in range(200)})
    trio = Family(pedigree=Pedigree({"C": ("F", "M")}), loci=many, theta=0.03, mutation=case.model.mutation)
    calls = {"F": ("1", "2"), "M": ("3", "4"), "C": ("1", "3")}
    findings = trio.findings({name: Reading.of(many, {"L": call}) for name, call in calls.items()})
    pages = {
        "a trio at 23 loci": lambda: diagram(case).html,
        "200 alleles": lambda: diagram(trio, findings=findings).html,
    }
    return [[name, duration(best_of(page, 1))] for name, page in pages.items()]


if __name__ == "__main__":
    main()
