"""`oobn screen`: compare every victim of an incident with every missing person."""

import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from oobn.casework.commands.common import print_notes
from oobn.casework.dvi import Incident, Screening, read_incident
from oobn.casework.dvi.incident import MIN_LR
from oobn.casework.dvi.output import tables
from oobn.casework.dvi.pair import Pair
from oobn.casework.fam_export import write_fam_case
from oobn.casework.reporting.case import make_report
from oobn.casework.workers import dask_pool
from oobn.errors import InputError
from oobn.files import FilePath
from oobn.render.diagrams.diagram import diagram


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("incident", metavar="INCIDENT", help="an incident file (.toml) or a Familias DVI file (.fam)")
    add("-o", "--output", metavar="FILE", help="write the ranked pairs to this .csv file")
    add("--min-lr", type=float, default=MIN_LR, metavar="X", help="the least ratio to list (default: 100)")
    add("--identifications", metavar="FILE", help="write the identifications to this .csv file")
    add("--summary", metavar="FILE", help="write the incident summary to this .html or .pdf file")
    add("--prior", type=float, metavar="P", help="the chance that a given victim is a given missing person")
    add("--no-links", action="store_true", help="do not compare the victims with one another")
    one = parser.add_mutually_exclusive_group().add_argument
    one("--workers", type=int, metavar="N", help="the number of processes (default: one for each core)")
    one("--scheduler", metavar="ADDRESS", help="send the profiles to this Dask scheduler's workers")
    one(
        "--pair",
        nargs="+",
        metavar="NAME",
        help="VICTIM MISSING [FAMILY]: evaluate this pair as a case. -o then takes a case (.toml, .fam), "
        "a report (.pdf, .html) or a diagram (.svg, .png)",
    )
    one("--family", metavar="NAME", help="draw this family's pedigree to -o (.svg, .pdf, .png)")
    add("--alone", action="store_true", help="with --pair: do not put the family's other victims in place")
    add("--without", nargs="+", default=(), metavar="SAMPLE", help="with --pair: leave these references out")


def run(args: Namespace) -> None:
    with _stopped_cleanly():
        _run(args)


def _run(args: Namespace) -> None:
    others = {"--identifications": args.identifications, "--summary": args.summary}
    if (args.pair or args.family) and any(others.values()):
        raise InputError("--identifications and --summary are for a whole screening. Run that separately.")
    if not (args.pair or args.family):
        _check_suffix(args.output, ".csv")
        _check_suffix(args.identifications, ".csv")
        _check_suffix(args.summary, ".html", ".pdf")
    if (args.alone or args.without) and not args.pair:
        raise InputError("--alone and --without go with --pair. Name the pair.")
    incident = read_incident(args.incident, **args.keys)
    if args.prior is not None:
        incident = replace(incident, prior=args.prior)
    tables.check_outputs(incident, filter(None, [args.output, *others.values()]))
    if args.pair:
        _pair(incident, args)
    elif args.family:
        family = incident.family(args.family)
        if not args.output:
            raise InputError("--family draws a pedigree. Name its file, as in -o family.svg.")
        family.chart().save(args.output)
    else:
        _write(_screen(incident, args), args)


def _check_suffix(path: str | None, *suffixes: str) -> None:
    if path and Path(path).suffix.lower() not in suffixes:
        raise InputError(
            f"{path}: this is no format of that output. End its name in {' or '.join(suffixes)}."
        )


def _screen(incident: Incident, args: Namespace) -> Screening:
    with dask_pool(args.scheduler) if args.scheduler else nullcontext() as executor:
        return incident.screen(
            args.min_lr,
            executor=executor,
            workers=args.workers,
            links=not args.no_links,
            progress=sys.stderr.isatty(),
        )


def _write(result: Screening, args: Namespace) -> None:
    contents: dict[FilePath, Iterable[str] | bytes] = {}
    if args.output:
        contents[args.output] = tables.pair_lines(result)
    if args.identifications:
        contents[args.identifications] = tables.identification_lines(result)
    if args.summary:
        report = result.summary()
        contents[args.summary] = report.pdf() if report.format_of(args.summary) == ".pdf" else [report.html()]
    tables.write(result.incident, contents)
    print(result)


def _pair(incident: Incident, args: Namespace) -> None:
    if len(args.pair) not in (2, 3):
        raise InputError("--pair takes a victim and a missing person, and then the family if need be.")
    output, suffix = args.output, Path(args.output or "").suffix.lower()
    _check_suffix(output, ".toml", ".fam", ".pdf", ".html", ".svg", ".png")
    victim, *who = args.pair
    family, person = incident.missing_person(*who)
    pair = Pair(incident, victim, family, person, without=args.without)
    if len(family.missing) > 1 and not (args.alone or args.without):
        pair = _screen(incident, args).pair(victim, person, family.name)
    case = pair.case()
    result = case.evaluate()
    if output and suffix == ".toml":
        pair.write(output)
    elif output and suffix == ".fam":
        print_notes(write_fam_case(replace(case, priors=None), output))
    elif output and suffix in (".pdf", ".html"):
        make_report(result).save(output)
    elif output:
        diagram(case).save(output)
    print(result)


@contextmanager
def _stopped_cleanly() -> Iterator[None]:
    """A request to terminate acts as Ctrl-C does, so that workers end and no scratch file stays."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
