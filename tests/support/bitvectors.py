"""What each integer operator means, as a z3 term of the result's width and the operands."""

import operator as python

import z3
from lowerdeck.dialects.interfaces import Operator as Op

DIVISIONS = {Op.SDIV, Op.UDIV, Op.SREM, Op.UREM}
SHIFTS = {Op.SHL, Op.LSHR, Op.ASHR}


def _plain(function):
    return lambda w, *operands: function(*operands)


def _test(function):
    return lambda w, a, b: z3.If(function(a, b), z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _zeros_before_a_one(w, a, positions):
    count = z3.BitVecVal(w, w)
    for skipped, position in reversed(list(enumerate(positions))):
        count = z3.If(z3.Extract(position, position, a) == 1, z3.BitVecVal(skipped, w), count)
    return count


def _funnel(w, a, b, n):
    return z3.Concat(a, b), z3.ZeroExt(w, z3.URem(n, w))


MEANING = {
    Op.ADD: _plain(python.add),
    Op.SUB: _plain(python.sub),
    Op.MUL: _plain(python.mul),
    Op.SDIV: _plain(python.truediv),
    Op.UDIV: _plain(z3.UDiv),
    Op.SREM: _plain(z3.SRem),
    Op.UREM: _plain(z3.URem),
    Op.AND: _plain(python.and_),
    Op.OR: _plain(python.or_),
    Op.XOR: _plain(python.xor),
    Op.SHL: _plain(python.lshift),
    Op.LSHR: _plain(z3.LShR),
    Op.ASHR: _plain(python.rshift),
    Op.SMIN: lambda w, a, b: z3.If(a < b, a, b),
    Op.SMAX: lambda w, a, b: z3.If(a > b, a, b),
    Op.UMIN: lambda w, a, b: z3.If(z3.ULT(a, b), a, b),
    Op.UMAX: lambda w, a, b: z3.If(z3.UGT(a, b), a, b),
    Op.SMULH: lambda w, a, b: z3.Extract(2 * w - 1, w, z3.SignExt(w, a) * z3.SignExt(w, b)),
    Op.UMULH: lambda w, a, b: z3.Extract(2 * w - 1, w, z3.ZeroExt(w, a) * z3.ZeroExt(w, b)),
    Op.ABS: lambda w, a: z3.If(a < 0, -a, a),
    Op.CTPOP: lambda w, a: sum(z3.LShR(a, bit) & 1 for bit in range(w)),
    Op.CTLZ: lambda w, a: _zeros_before_a_one(w, a, reversed(range(w))),
    Op.CTTZ: lambda w, a: _zeros_before_a_one(w, a, range(w)),
    Op.BSWAP: lambda w, a: z3.Concat(*(z3.Extract(bit + 7, bit, a) for bit in range(0, w, 8))),
    Op.FSHL: lambda w, *xs: z3.Extract(2 * w - 1, w, python.lshift(*_funnel(w, *xs))),
    Op.FSHR: lambda w, *xs: z3.Extract(w - 1, 0, z3.LShR(*_funnel(w, *xs))),
    Op.EQ: _test(python.eq),
    Op.NE: _test(python.ne),
    Op.SLT: _test(python.lt),
    Op.SLE: _test(python.le),
    Op.SGT: _test(python.gt),
    Op.SGE: _test(python.ge),
    Op.ULT: _test(z3.ULT),
    Op.ULE: _test(z3.ULE),
    Op.UGT: _test(z3.UGT),
    Op.UGE: _test(z3.UGE),
    Op.TRUNC: lambda w, a: z3.Extract(w - 1, 0, a),
    Op.ZEXT: lambda w, a: z3.ZeroExt(w - a.size(), a),
    Op.SEXT: lambda w, a: z3.SignExt(w - a.size(), a),
    Op.SELECT: lambda w, condition, a, b: z3.If(condition == 1, a, b),
}


def is_defined(operator, operands):
    if operator in DIVISIONS:
        return operands[1] != 0
    return z3.ULT(operands[1], operands[1].size()) if operator in SHIFTS else z3.BoolVal(True)


def proved(claim):
    solver = z3.SolverFor("QF_BV")
    solver.add(z3.Not(claim))
    return solver.check() == z3.unsat
