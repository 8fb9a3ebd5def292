"""The range solver on graphs that are written out by hand."""

from functools import partial

from lowerdeck.analysis.facts import Facts, result_of
from lowerdeck.analysis.range_solver import Node, RangeSolver
from lowerdeck.dialects.interfaces import Operator as Op


def constant(number):
    return Node(Facts.of(number, 32))


def operator(solver, kind, *inputs):
    return solver.computed(partial(result_of, kind, 32, False), inputs)


def bounds(node):
    return node.facts.range.low, node.facts.range.high


def counter(solver, step, stop):
    """`for (i = 0; i < stop; i += step)`"""
    i = solver.join(32)
    i.add_input(constant(0))
    i.add_input(operator(solver, Op.ADD, solver.narrowed(i, Op.SLT, stop), constant(step)))
    return i


def test_a_counter_stays_between_its_start_and_its_test():
    solver = RangeSolver()
    i = counter(solver, 4, constant(97))
    solver.solve()
    assert bounds(i) == (0, 100)
    assert i.facts.bits.trailing_zeros == 2


def test_later_nodes_build_on_solved_ones():
    solver = RangeSolver()
    outer = counter(solver, 1, constant(10))
    solver.solve()
    inner = counter(solver, 1, outer)
    solver.solve()
    assert bounds(outer) == bounds(inner) == (0, 10)


def checksum(solver):
    """`sum ^= 200`, which no test bounds."""
    total = solver.join(32)
    total.add_input(constant(0))
    total.add_input(operator(solver, Op.XOR, total, constant(200)))
    solver.solve()
    return bounds(total)


def test_a_growing_bound_stops_at_a_threshold():
    assert checksum(RangeSolver())[1] > 255
    assert checksum(RangeSolver(thresholds=(127, 255, 65535))) == (0, 255)
    assert checksum(RangeSolver(exact_rounds=2)) == (0, 200)


def test_what_no_run_reaches_has_no_facts():
    solver = RangeSolver()
    never = solver.narrowed(constant(5), Op.SLT, constant(3))
    total = operator(solver, Op.ADD, never, constant(1))
    solver.solve()
    assert total.facts is None


def test_solving_again_forgets_the_old_facts():
    solver = RangeSolver()
    i = counter(solver, 1, stop := constant(10))
    solver.solve()
    for number in (100, 5):
        stop.facts = Facts.of(number, 32)
        solver.solve_again()
        assert bounds(i) == (0, number)
