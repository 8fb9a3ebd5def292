"""The canonical forms of RV64 instructions: none that does nothing, and constants as immediates."""

from ...analysis.terms import Term
from ...dialects.rv import RV, X0
from ...rewriting.rules import *
from .machine import InstructionPatterns

rv = Instructions(RV)

_WITH_IMMEDIATE = {
    "add": rv.addi,
    "addw": rv.addiw,
    "and": rv.andi,
    "or": rv.ori,
    "xor": rv.xori,
    "slt": rv.slti,
    "sltu": rv.sltiu,
}
_LOADS = ("lb", "lbu", "lh", "lhu", "lw", "lwu", "ld")
_STORES = ("sb", "sh", "sw", "sd")


def _with_immediate(name: str) -> list[Rule]:
    """RV64 has two ways to make a small constant."""
    wide, short = getattr(rv, name), _WITH_IMMEDIATE[name]
    return [
        rule(f"rv.{name}-of-li", wide(x, rv.li(c)), short(x, c), when=fits(c, 12)),
        rule(f"rv.{name}-of-addi", wide(x, rv.addi(X0, c)), short(x, c)),
    ]


def _with_offset(name: str, *stored: Term) -> Rule:
    access = getattr(rv, name)
    source, target = access(*stored, rv.addi(x, c), d), access(*stored, x, c + d)
    return rule(f"rv.{name}-offset", source, target, when=fits(c + d, 12))


RULES = [
    *(
        rule(f"rv.{name}-zero", getattr(rv, name)(x, 0), x)
        for name in ("addi", "ori", "xori", "slli", "srli", "srai")
    ),
    *(
        rule(f"rv.{name}-x0", getattr(rv, name)(x, X0), x)
        for name in ("add", "sub", "or", "xor", "sll", "srl", "sra")
    ),
    rule("rv.add-to-x0", rv.add(X0, x), x),
    rule("rv.andi-ones", rv.andi(x, -1), x),
    rule("rv.and-itself", rv.and_(x, x), x),
    rule("rv.or-itself", rv.or_(x, x), x),
    rule("rv.sub-itself", rv.sub(x, x), rv.addi(X0, 0)),
    rule("rv.xor-itself", rv.xor(x, x), rv.addi(X0, 0)),
    rule("rv.addi-twice", rv.addi(rv.addi(x, c), d), rv.addi(x, c + d), when=fits(c + d, 12)),
    rule("rv.addiw-twice", rv.addiw(rv.addiw(x, c), d), rv.addiw(x, c + d), when=fits(c + d, 12)),
    rule("rv.andi-twice", rv.andi(rv.andi(x, c), d), rv.andi(x, c & d)),
    rule("rv.xori-twice", rv.xori(rv.xori(x, c), d), rv.xori(x, c ^ d)),
    rule("rv.slli-twice", rv.slli(rv.slli(x, c), d), rv.slli(x, c + d), when=c + d < 64),
    rule("rv.srli-twice", rv.srli(rv.srli(x, c), d), rv.srli(x, c + d), when=c + d < 64),
    *(each for name in _WITH_IMMEDIATE for each in _with_immediate(name)),
    *(_with_offset(name) for name in _LOADS),
    *(_with_offset(name, y) for name in _STORES),
]

PATTERNS = InstructionPatterns(RULES)
