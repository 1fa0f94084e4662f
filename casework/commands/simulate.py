"""`oobn simulate`: the distribution of the ratio under each hypothesis, and whom to type next."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from oobn.casework.casefile.read import read_case
from oobn.casework.commands.common import CASE_HELP
from oobn.casework.simulation.results import Ranking, Simulation
from oobn.casework.simulation.simulate import next_relatives, simulate
from oobn.errors import InputError
from oobn.files import check_output


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("case", metavar="CASE", help=CASE_HELP)
    add("--cases", type=int, metavar="N", help="how many to simulate under each hypothesis (default: 1000)")
    add("--seed", type=int, metavar="S", help="the same seed gives the same result (default: 0)")
    add("--threshold", type=float, metavar="LR", help="the ratio that counts as passing (default: 10000)")
    add("--people", nargs="+", metavar="NAME", help="whose profiles to simulate (default: the typed people)")
    add("--given", nargs="*", metavar="NAME", help="whose real profiles to keep (with no name: all others)")
    add(
        "--next",
        nargs="*",
        metavar="NAME",
        help="rank these relatives by what typing them would add; A+B is a pair (with no name: all untyped)",
    )
    add("--workers", type=int, metavar="N", help="the most processes to use (default: one for each core)")
    add("-o", "--output", metavar="FILE", help="write a plot to this .svg, .pdf or .png file")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: Namespace) -> None:
    if args.output and Path(args.output).suffix.lower() not in (".svg", ".pdf", ".png"):
        raise InputError(f"{args.output}: this output is a plot. End its name in .svg, .pdf or .png.")
    case = read_case(args.case, **args.keys)
    if args.output:
        check_output(args.output, [file.path for file in case.files])
    stored = case.simulation
    options = {
        key: getattr(args, key) for key in ("cases", "seed", "threshold", "people", "given", "workers")
    }
    if args.given == []:
        people = args.people or (stored and stored.people) or ()
        options["given"] = [person for person in case.typed if person not in people]
        if args.next is not None:
            options["given"] += case.replicates
    result: Simulation | Ranking
    if args.next is not None or (stored and stored.next is not None):
        groups = args.next and [name if name in case.untyped else name.split("+") for name in args.next]
        result = next_relatives(case, groups, progress=sys.stderr.isatty(), **options)
    else:
        result = simulate(case, progress=sys.stderr.isatty(), **options)
    if args.output:
        result.plot().save(args.output)
    print(result.to_json() if args.json else result)
