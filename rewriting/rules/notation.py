"""The words that rules are written in. Each operator has the meaning of LLVM's of that name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from xdsl.ir import Dialect

from ...analysis.folding import ARITY, SWAPPED
from ...analysis.terms import OPEN, Term
from ...dialects.interfaces import Operator as Op
from .terms import Abbreviation, Computed, Instruction, Marked, Variable, Width, as_term


def value(name: str) -> Term:
    return Variable(name=name)


def constant(name: str) -> Term:
    return Variable(name=name, is_constant=True)


x, y, z, flag = map(value, ("x", "y", "z", "flag"))
c, d, e = map(constant, "cde")


def operator(kind: Op) -> Callable[..., Term]:
    """What makes terms of an operator. A cast's type follows from where it stands."""

    def apply(*operands: Term | int | float) -> Term:
        if len(operands) != ARITY[kind]:
            raise TypeError(f"{kind} takes {ARITY[kind]} operands, not {len(operands)}")
        return Term(1 if kind in SWAPPED else OPEN, kind, tuple(map(as_term, operands)))

    return apply


add, sub, mul, smulh, umulh = map(operator, (Op.ADD, Op.SUB, Op.MUL, Op.SMULH, Op.UMULH))
sdiv, udiv, srem, urem = map(operator, (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM))
and_, or_, xor = map(operator, (Op.AND, Op.OR, Op.XOR))
shl, lshr, ashr, fshl, fshr = map(operator, (Op.SHL, Op.LSHR, Op.ASHR, Op.FSHL, Op.FSHR))
smin, smax, umin, umax, abs_ = map(operator, (Op.SMIN, Op.SMAX, Op.UMIN, Op.UMAX, Op.ABS))
ctpop, ctlz, cttz, bswap = map(operator, (Op.CTPOP, Op.CTLZ, Op.CTTZ, Op.BSWAP))
eq, ne, select = map(operator, (Op.EQ, Op.NE, Op.SELECT))
slt, sle, sgt, sge = map(operator, (Op.SLT, Op.SLE, Op.SGT, Op.SGE))
ult, ule, ugt, uge = map(operator, (Op.ULT, Op.ULE, Op.UGT, Op.UGE))
trunc, zext, sext, bitcast = map(operator, (Op.TRUNC, Op.ZEXT, Op.SEXT, Op.BITCAST))
ptrtoint, inttoptr = map(operator, (Op.PTRTOINT, Op.INTTOPTR))
fadd, fsub, fmul, fdiv = map(operator, (Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV))
fneg, fabs, fpext, fptrunc = map(operator, (Op.FNEG, Op.FABS, Op.FPEXT, Op.FPTRUNC))
sitofp, uitofp, fptosi, fptoui = map(operator, (Op.SITOFP, Op.UITOFP, Op.FPTOSI, Op.FPTOUI))


def _marked(term: Term) -> Marked:
    if term.operator is None:
        raise TypeError("only an operator can be marked")
    if isinstance(term, Marked):
        return term
    return Marked(width=term.width, operator=term.operator, operands=term.operands)


def nsw(term: Term) -> Term:
    """In a source, an op that promises not to overflow. In a target, one that will promise so."""
    if term.operator not in (Op.ADD, Op.SUB, Op.MUL, Op.SHL):
        raise TypeError("nsw is only for add, sub, mul and shl")
    return replace(_marked(term), no_signed_wrap=True)


def exact(term: Term) -> Term:
    """As `nsw`, for a division without a remainder, or a shift that loses no set bit."""
    if term.operator not in (Op.SDIV, Op.UDIV, Op.ASHR, Op.LSHR):
        raise TypeError("exact is only for sdiv, udiv, ashr and lshr")
    return replace(_marked(term), is_exact=True)


def single_use(term: Term) -> Term:
    """In a source, an op that nothing else uses."""
    return replace(term if isinstance(term, Instruction) else _marked(term), single_use=True)


def _abbreviated(term: Term, word: str, *arguments: Term | int) -> Term:
    shown = tuple(map(as_term, arguments))
    return Abbreviation(term.operator, term.operands, width=term.width, word=word, arguments=shown)


width: Term = Width()
"""The bits of the type beside it: in `ult(c, width)`, those of `c`."""
ones = as_term(-1)
smallest = _abbreviated(shl(1, width - 1), "smallest")
"""The least signed number of the type beside it."""
largest = _abbreviated(lshr(ones, 1), "largest")
true = Term(1, number=-1)
false = Term(1, number=0)


def bits(term: Term) -> Term:
    """The width of a variable, or of a part of the source, as a number."""
    return Width(operands=(term,))


def is_power_of_two(number: Term) -> Term:
    return _abbreviated(ctpop(number) == 1, "is_power_of_two", number)


def fits(number: Term, size: int) -> Term:
    """It is a signed number of `size` bits, as an immediate must be."""
    sign = ashr(number, width - 1)
    top = ashr(number, select(bits(number) > size, size - 1, width - 1))
    return _abbreviated(top == sign, "fits", number, size)


def sum_fits(a: Term, b: Term) -> Term:
    """`a + b` does not overflow its signed type."""
    return _abbreviated((a + b ^ a) & (a + b ^ b) >= 0, "sum_fits", a, b)


def difference_fits(a: Term, b: Term) -> Term:
    return _abbreviated((a ^ b) & (a - b ^ a) >= 0, "difference_fits", a, b)


def product_fits(a: Term, b: Term) -> Term:
    return _abbreviated(smulh(a, b) == ashr(a * b, width - 1), "product_fits", a, b)


def computed(function: Callable[..., int | float | None], *constants: Term) -> Term:
    """`function` of some constants, with their type. None keeps the rule from firing."""
    return Computed(function=function, operands=constants)


def _described(builder: Any, *fields: object, **named: object) -> Term:
    from ...dialects.mach import GENERIC

    op_class = builder.op_class
    opcode = op_class.opcode
    given = opcode.arranged(fields, named, opcode.def_count) if named or opcode.defaults else fields
    is_modelled = opcode.mir_name is not None and not issubclass(op_class, GENERIC)
    return Instruction(
        op_class=op_class,
        builder=None if is_modelled else builder,
        operands=tuple(map(as_term, given)),
    )


class Instructions:
    """A machine dialect in rules: with `rv = Instructions(RV)`, write `rv.addi(x, c)`.

    The operands are an instruction's fields after its result, in their order. Given a target in
    place of a dialect, it has all of LLVM's opcodes: `Instructions("x86_64").ADD32rr(x, y)`. Op
    classes by name will also do.
    """

    def __init__(self, dialect: Dialect | Mapping[str, Any] | str) -> None:
        from ...dialects.mach.building import TableDialect, opcodes

        self._opcodes = None
        self._classes: Mapping[str, Any] = {}
        self._prefix = ""
        if isinstance(dialect, str):
            self._opcodes = opcodes(dialect)
            return
        if isinstance(dialect, Mapping):
            self._classes = dialect
            return
        if isinstance(dialect, TableDialect):
            self._opcodes = opcodes(dialect.target)
        written = dialect.modelled if isinstance(dialect, TableDialect) else dialect.operations
        self._prefix = f"{dialect.name}."
        self._classes = {op.name.partition(".")[2]: op for op in written}

    def __getattr__(self, name: str) -> Callable[..., Term]:
        """A name that Python keeps for itself takes an underscore: `rv.and_`."""
        op_class = self._classes.get(name.removesuffix("_"))
        if op_class is None and self._opcodes is not None:
            return partial(_described, getattr(self._opcodes, name))
        if op_class is None:
            raise AttributeError(f"there is no instruction {self._prefix}{name}")
        return lambda *fields: Instruction(op_class=op_class, operands=tuple(map(as_term, fields)))
