"""`lowerdeck rules`: lists rewrite rules, ours or a user's, or proves them."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..diagnostics import Error, Place
from ..plugins.catalogue import our_passes, rules_in_file, rules_of_passes
from ..plugins.names import parse_passes, suggestion
from ..rewriting.rules import Rule
from ..transforms.pipeline import single_passes
from .plugin_options import add_load_flag


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lowerdeck rules",
        description="List rewrite rules, or prove them.",
        epilog="--prove exits with 1 if a rule is wrong or malformed.",
    )
    source = parser.add_mutually_exclusive_group().add_argument
    source("file", nargs="?", metavar="FILE.py", help="run this, and take its rules; default: ours")
    source("-p", "--passes", help="take the rules of these passes, written as for `opt`")
    add = parser.add_argument
    add("--name", action="append", default=[], help="take only this rule; `*` matches any text")
    add("--prove", action="store_true", help="print each rule's verdict, or a counterexample")
    add("-j", dest="jobs", type=int, help="how many processes prove; default: one for each CPU")
    add_load_flag(parser)
    return parser


def _rules(options: Namespace) -> list[Rule]:
    if options.file is not None:
        if not (rules := rules_in_file(options.file)):
            raise Error("this file makes no rule", Place(options.file))
        return rules
    if options.passes is None and options.loaded:
        if not (rules := [rule for path in options.loaded for rule in rules_in_file(path)]):
            raise Error("the loaded files make no rule")
        return list(dict.fromkeys(rules))
    if options.passes is None:
        return rules_of_passes(our_passes())
    if not (rules := rules_of_passes(map(type, single_passes(parse_passes(options.passes))))):
        raise Error(f"'{options.passes}' applies no rule")
    return rules


def _named(rules: list[Rule], wanted: Sequence[str]) -> list[Rule]:
    names = [rule.name for rule in rules]
    for each in wanted:
        if not any(fnmatchcase(name, each) for name in names):
            raise Error(f"unknown rule '{each}'{suggestion(each, names)}")
    return [rule for rule in rules if any(fnmatchcase(rule.name, each) for each in wanted)]


def _prove(rules: list[Rule], jobs: int | None) -> int:
    from ..plugins.proving import check_rules

    status = 0
    for rule, verdict in zip(rules, check_rules(rules, jobs), strict=True):
        if isinstance(verdict, Error):
            print(verdict, file=sys.stderr)
            status = 1
            continue
        print(f"{rule.name}: {verdict}", flush=True)
        if verdict.counterexample is not None:
            print(Error(f"the rule '{rule.name}' is wrong", rule.place), file=sys.stderr)
            status = 1
    return status


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.jobs is not None and options.jobs < 1:
        parser.error("-j needs a positive number")
    rules = _named(_rules(options), options.name or ["*"])
    if options.prove:
        return _prove(rules, options.jobs)
    for rule in rules:
        print(f"{rule.name}: {rule}")
    return 0
