"""What BMI, BMI2 and LZCNT add to x86-64: three addresses, any count register, and bit tricks."""

from xdsl.ir import SSAValue

from ....rewriting.rules import *
from ....rewriting.rules.selection import *
from ...codegen.selector import Selector
from .integer_rules import at_either_width, is_number, is_word, signed_word, unsigned_word

bmi, bmi2, lzcnt = map(requires, ("bmi", "bmi2", "lzcnt"))
ANDN, BLSR, BLSI, BLSMSK = map(at_either_width, ("andn*rr", "blsr*r", "blsi*r", "blsmsk*r"))
TZCNT, LZCNT, BZHI, RORX = map(at_either_width, ("tzcnt*r", "lzcnt*r", "bzhi*rr", "rorx*ri"))
SHLX, SHRX, SARX = map(at_either_width, ("shlx*rr", "shrx*rr", "sarx*rr"))


def _is_variable(selector: Selector, count: SSAValue) -> bool:
    return selector.constant(count) is None


before = single_use(x + -1)
is_variable = hint(_is_variable, y)
is_full_mask = (is_word, c == width - 1, bmi2)

RULES = [
    rule("x86-andn", y & single_use(~x), ANDN(x, y), when=(is_word, bmi, is_variable)),
    rule("x86-blsr", x & before, BLSR(x), when=(is_word, bmi)),
    rule("x86-blsmsk", x ^ before, BLSMSK(x), when=(is_word, bmi)),
    rule("x86-blsi", x & single_use(0 - x), BLSI(x), when=(is_word, bmi)),
    rule("x86-bzhi", x & single_use(shl(1, y) + -1), BZHI(x, y), when=(is_word, bmi2)),
    rule("x86-tzcnt", cttz(x), TZCNT(x), when=(is_word, bmi)),
    rule("x86-lzcnt", ctlz(x), LZCNT(x), when=(is_word, lzcnt)),
    rule("x86-shlx-masked", shl(x, y & c), SHLX(x, y), when=is_full_mask),
    rule("x86-shrx-masked", lshr(x, y & c), SHRX(x, y), when=is_full_mask),
    rule("x86-sarx-masked", ashr(x, y & c), SARX(x, y), when=is_full_mask),
    rule("x86-shlx", shl(x, y), SHLX(x, y), when=(is_number, bmi2, is_variable)),
    rule("x86-shrx", lshr(x, y), SHRX(unsigned_word, y), when=(is_number, bmi2, is_variable)),
    rule("x86-sarx", ashr(x, y), SARX(signed_word, y), when=(is_number, bmi2, is_variable)),
    rule("x86-rorx-left", fshl(x, x, c), RORX(x, -c & width - 1), when=(is_word, bmi2)),
    rule("x86-rorx", fshr(x, x, c), RORX(x, c & width - 1), when=(is_word, bmi2)),
]
