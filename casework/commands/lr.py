"""`oobn lr`: evaluate a case."""

from argparse import ArgumentParser, Namespace
from typing import Any

from oobn.casework.case import Case
from oobn.casework.casefile.read import read_case
from oobn.casework.commands.common import CASE_HELP
from oobn.casework.results.ratios import finite
from oobn.casework.results.values import as_json
from oobn.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("case", metavar="CASE", help=CASE_HELP)
    add("--json", action="store_true", help="print the result as JSON")
    add("--formulas", action="store_true", help="add each locus's ratio as algebra")
    add("--sensitivity", action="store_true", help="add how the ratio changes with each parameter")
    add("--explain", action="store_true", help="print the engine's plans, and compute nothing")


def run(args: Namespace) -> None:
    if args.explain and (args.json or args.formulas or args.sensitivity):
        raise InputError("--explain computes nothing, so leave out --json, --formulas and --sensitivity.")
    case = read_case(args.case, **args.keys)
    if not case.loci and (args.explain or args.formulas or args.sensitivity):
        raise InputError(
            "--explain, --formulas and --sensitivity are for loci, and this case has only haplotypes."
        )
    if args.explain:
        print("\n\n".join(f"{title}\n{plan}" for title, plan in case.plans().items()))
        return
    result = case.evaluate()
    values = result.to_dict() if args.json else {}
    blocks = [] if args.json else [str(result)]
    if args.formulas:
        blocks.append(_formulas(case, values))
    if args.sensitivity:
        blocks.append(_sensitivity(case, values))
    print(as_json(values) if args.json else "\n\n".join(blocks))


def _formulas(case: Case, values: dict[str, Any]) -> str:
    """As text. They are also added to the JSON's `values`."""
    from oobn.casework.analysis.formula_words import formulas_text
    from oobn.casework.analysis.formulas import locus_formulas  # loads FLINT

    formulas = locus_formulas(case)
    for locus in values.get("loci", ()):
        formula = formulas[locus["name"]]
        locus |= {"formula": formula.text, "symbols": formula.symbols, "meanings": formula.meanings}
        if formula.text is None:
            locus["no_formula"] = formula.reason
    return formulas_text(formulas)


def _sensitivity(case: Case, values: dict[str, Any]) -> str:
    """As text, unless there are `values` of the JSON to add it to."""
    from oobn.casework.analysis.sensitivity import case_sensitivity

    found = case_sensitivity(case)
    if not values:
        return f"{found}\n\n{found.tornado()}"
    values["sensitivity"] = [
        {"parameter": name, "value": found.known[name].value, "derivative": finite(derivative)}
        for name, derivative in found.parameters.items()
    ]
    return ""
