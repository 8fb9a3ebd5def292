"""Analyses that look at only a part of the code give the answers of those that look at it all."""

from itertools import product

import pytest
from lowerdeck.analysis import call_graph
from lowerdeck.analysis.aliasing import Aliasing
from lowerdeck.analysis.cfg import ops_in
from lowerdeck.analysis.integer_slice import IntegerSlice
from lowerdeck.analysis.integers import IntegerFacts
from lowerdeck.analysis.program import Program
from lowerdeck.diagnostics.source import Source
from lowerdeck.dialects.interfaces import ACCESS, Operator, functions_in, operator_of
from lowerdeck.frontends.ll.module import read_module as read_ll
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import run_passes

SUMMARIZE = "ssa-summarize{program_size=0}"

DIVISIONS = """
int main() {
    int n = getint(), limit = getint() % 50, other = getint(), i = 0;
    while (i < limit) { putint(i / 3); other = other * other + 1; i = i + 1; }
    if (n > 7 && n < 900) putint(n / 5);
    if (n % 4 == 1) putint(n / 9);
    return other;
}"""

MEMORY = """
int hidden[9], shown[9];
int copy(int to[], int from[]) { to[getint()] = from[1]; return to[2]; }
int main() {
    int kept[9], lent[9];
    kept[getint()] = hidden[getint()];
    hidden[3] = getarray(lent) + getarray(shown);
    return copy(lent, shown) + copy(shown, shown) + kept[1] + lent[1] + shown[1];
}"""


@pytest.fixture
def module_of(tmp_path):
    def read(text, passes):
        (source := tmp_path / "program.sy").write_text(text)
        module = read_module(ctx := new_context(), source)
        run_passes(ctx, module, passes)
        return module

    return read


def divisions_in(region):
    return [op for op in ops_in(region) if operator_of(op) is Operator.SDIV]


def test_a_slice_has_what_bounds_its_values(module_of):
    (main,) = functions_in(module_of(DIVISIONS, "ssa-simplify,ssa-simplify-cfg"))
    whole, ranges = IntegerFacts(main.body), []
    for division in divisions_in(main.body):
        only = IntegerSlice(division.results)
        assert Operator.MUL not in map(operator_of, only.ops)
        dividend, _ = IntegerFacts(main.body, only=only).operands(division)
        assert dividend == whole.operands(division)[0]
        ranges.append((dividend.range.low, dividend.range.high))
    assert ranges[:2] == [(0, 48), (8, 899)]
    assert ranges[2][0] == 1


def test_a_slice_of_a_long_chain_has_only_its_end(module_of):
    text = f"int main() {{ int n = getint(); {'n = n * n + 1;' * 500} return n % 8 / 3; }}"
    (main,) = functions_in(module_of(text, "ssa-dce"))
    (division,) = divisions_in(main.body)
    only = IntegerSlice(division.results)
    assert len(only.values) < 300
    assert IntegerFacts(main.body, only=only).operands(division)[0].range.high == 7


def test_leaving_out_values_that_are_only_tested_changes_no_operand(module_of):
    text = DIVISIONS.replace("return", "if (getint() > 3) putint(n); return")
    (main,) = functions_in(module_of(text, "ssa-simplify,ssa-simplify-cfg"))
    whole, at_uses = IntegerFacts(main.body), IntegerFacts(main.body, at_uses=True)
    ops = [*ops_in(main.body)]
    assert [*map(at_uses.operands, ops)] == [*map(whole.operands, ops)]
    *_, test = (op for op in ops if operator_of(op) is Operator.SGT)
    tested, taken = test.operands[0], test.parent.last_op.successors[0]
    assert whole.range(tested, taken).low == 4
    assert at_uses.range(tested, taken).low < 0


def answers(function, program):
    aliasing, ops = Aliasing(program), [*ops_in(function.body)]
    locations = [aliasing.location(op) for op in ops if ACCESS[type(op)]]
    return [aliasing.may_write(op, location) for op, location in product(ops, locations)]


@pytest.mark.parametrize("passes", ["ssa-dce", SUMMARIZE])
def test_a_lazy_program_knows_as_much(module_of, passes):
    module = module_of(MEMORY, passes)
    for function in functions_in(module):
        assert answers(function, Program(module, lazy=True)) == answers(function, Program(module))


def test_a_lazy_program_reads_code_only_to_see_what_escapes(module_of, monkeypatch):
    module, read = module_of(MEMORY, SUMMARIZE), []
    contents_of = call_graph.contents_of
    monkeypatch.setattr(call_graph, "contents_of", lambda op: read.append(op) or contents_of(op))
    program, (_, main) = Program(module, lazy=True), functions_in(module)
    assert {program.effects(op).writes for op in ops_in(main.body)} == {True, False}
    assert not read
    assert not program.pointers.escapes("hidden")
    assert read


@pytest.mark.parametrize("lazy", [False, True])
def test_a_program_without_final_functions_still_sees_names_in_initialisers(lazy):
    text = """
@named = internal global i32 0
@alone = internal global i32 0
@pointer = global ptr @named
"""
    pointers = Program(read_ll(Source("globals.ll", text)), lazy=lazy).pointers
    assert not pointers.escapes("alone")
    assert pointers.escapes("named")
