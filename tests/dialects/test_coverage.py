"""The files under `tests/filecheck/dialects/` leave out no op, and no rule of a verifier."""

import ast
import re
import traceback
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import mach
from lowerdeck.dialects.mach.building import TableDialect
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.universe import UNIVERSE
from support import ROOT
from xdsl.ir import Block, Region
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException

CASES = ROOT / "tests" / "filecheck" / "dialects"
_ROUND_TRIP = re.compile(r"RUN: (ROUNDTRIP|PRINTS_ITSELF)")


def parsed(text):
    return Parser(new_context(), text).parse_module()


@pytest.mark.parametrize("name", UNIVERSE.all_dialects)
def test_each_op_has_a_round_trip(name):
    texts = [path.read_text() for path in (CASES / name).glob("*.mlir")]
    seen = {op.name for text in texts if _ROUND_TRIP.search(text) for op in parsed(text).walk()}
    dialect = UNIVERSE.all_dialects[name]()
    # tests/amdgpu/test_dialect.py has the ops that are derived from a table.
    ops = dialect.modelled if isinstance(dialect, TableDialect) else dialect.operations
    assert {op.name for op in ops} - seen == set()


def refusals_in(path):
    """The lines on which a verifier raises, or calls a function that does so for it."""
    for function in ast.walk(ast.parse(path.read_text())):
        if isinstance(function, ast.FunctionDef):
            is_verifier = function.name.lstrip("_").startswith("verify")
            for node in ast.walk(function):
                match node:
                    case ast.Raise(exc=ast.Call(func=ast.Name(raised))):
                        if is_verifier or raised == "VerifyException":
                            yield node.lineno
                    case ast.Call(func=ast.Name("_refuse")):
                        yield node.lineno


def lines_that_refuse(verify):
    with pytest.raises((VerifyException, ParseError, Error)) as raised:
        verify()
    error = raised.value
    while error is not None:
        for frame in traceback.extract_tb(error.__traceback__):
            yield Path(frame.filename).resolve(), frame.lineno
        error = error.__context__


def branch_out_of_a_function():
    """No text can say this."""
    body = Region(Block([mach.JUMP(successors=[Block()])]))
    mach.FuncOp("f", "riscv64", body).verify()


def test_each_rule_of_a_verifier_has_a_case_that_fails():
    files = CASES.glob("*/invalid.mlir")
    cases = [case for path in files for case in path.read_text().split("// -----")]
    reached = set(lines_that_refuse(branch_out_of_a_function))
    for case in cases:
        reached.update(lines_that_refuse(lambda text=case: parsed(text).verify()))
    rules = {
        (path.resolve(), line)
        for name in UNIVERSE.all_dialects
        for path in (ROOT / "dialects" / name).glob("*.py")
        for line in refusals_in(path)
    }
    assert rules
    assert [f"{path}:{line}" for path, line in sorted(rules - reached)] == []
