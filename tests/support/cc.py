"""For the tests of `lowerdeck cc`: a pass whose effect a program shows."""

from pathlib import Path

from . import run

PROGRAM = """
int combine(int a, int b) { return a * b; }
int main(void) { volatile int a = 7, b = 3; return combine(a, b); }
"""

PASS = """
from chosen import OPERATION
from lowerdeck.rewriting.rules import *

RULES = [rule("replace-product", x * y, OPERATION(x, y))]
"""

INSERTION = "--insert-after=ssa-mem2reg=mine"
PLAIN, ADDED, SUBTRACTED = 21, 10, 4
"""What `PROGRAM` returns: alone, and under the pass with each operation."""


def write_program_and_pass():
    Path("main.c").write_text(PROGRAM)
    Path("mine.py").write_text(PASS)
    choose("add")


def choose(operation):
    """Changes only a module that the loaded file imports."""
    Path("chosen.py").write_text(f"from operator import {operation} as OPERATION\n")


def status_of(*inputs):
    run("cc", *inputs, "-o", "linked")
    return run("./linked", check=False).returncode
