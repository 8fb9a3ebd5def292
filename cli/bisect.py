"""`lowerdeck bisect`: find the first pass that changes what a program does."""

import sys
from pathlib import Path

from ..plugins.bisection import first_faulty_pass
from .build_options import build_of, new_parser, parse


def main(arguments: list[str]) -> int:
    parser = new_parser("bisect", "Find the first pass that changes a program's output or status.")
    add = parser.add_argument
    add("--input", type=Path, metavar="FILE", help="what the program reads; default: nothing")
    add("--expect", type=Path, metavar="FILE", help="its output, then its status; default: -O0's")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for each run; default: 60")
    options = parse(parser, arguments)
    if not options.files:
        parser.error("give a FILE")
    culprit = first_faulty_pass(
        build_of(options),
        options.inputs,
        options.input.read_bytes() if options.input else b"",
        options.expect.read_bytes() if options.expect else None,
        options.timeout,
        progress=lambda message: print(message, file=sys.stderr),
    )
    if culprit is None:
        print("no pass changes what the program does")
        return 0
    print(f"first wrong after {culprit.step}, optional pass {culprit.number}: {culprit.symptom}")
    print(f"the passes before it: {','.join(map(str, culprit.before))}")
    return 1
