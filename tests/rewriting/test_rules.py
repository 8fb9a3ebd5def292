"""The language of rules, and the checker's eye for wrong ones."""

import pytest
from lowerdeck.checkers.rules import check_rule
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.a64 import A64
from lowerdeck.dialects.lir import LIR
from lowerdeck.dialects.rv import RV, X0
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import apply_to_fixpoint
from lowerdeck.rewriting.rules import *
from xdsl.parser import Parser

rv, a64, lir = map(Instructions, (RV, A64, LIR))

RIGHT = [
    rule("shift-out-and-back", lshr(shl(x, c), c), and_(x, ones >> c), when=c < width),
    rule("never-wraps", slt(x, nsw(add(x, 1))), true, when=bits(x) > 1),
    rule("fold-offset", rv.ld(rv.addi(x, c), d), rv.ld(x, c + d), when=fits(c + d, 12)),
    rule("add-nothing", rv.add(x, X0), x),
]
WRONG = [
    (rule("arithmetic-shift", ashr(shl(x, c), c), and_(x, ones >> c)), "the source gives i"),
    (rule("wraps", slt(x, add(x, 1)), true, when=bits(x) > 1), "x = i2 1"),
    (rule("adds-a-promise", sub(x, -y), nsw(add(x, y))), "the target gives i1 poison"),
    (rule("spreads-poison", select(flag, x, false), and_(flag, x)), "x = i1 poison"),
    (rule("may-trap", sub(x, x), urem(0, x)), "the target is undefined"),
    (rule("only-when-wide", ult(x, 0x10000), true, when=bits(x) > 31), "x = i32"),
    (rule("short-mask", and_(x, 2**64 - 1), x), "x = i128"),
    (rule("odd-width", add(x, c), x, when=(c == 0) | (bits(x) == 24)), "x = i24"),
    (rule("rounds-down", sdiv(x, 2), ashr(x, 1), when=bits(x) > 31), "x = i32 -"),
    (rule("loses-the-sign", fadd(x, 0.0), x), "x = f32 -0.0"),
    (rule("is-an-extension", rv.addiw(x, 0), x), "the source gives i64"),
    (rule("keeps-upper-half", a64.add_w(x, 0), x), "the source gives i64"),
    (rule("shifts-all-out", lir.shl64ri(x, 64), lir.mov64ri(0)), "the target gives i64 0"),
    (rule("drops-offset", rv.ld(rv.addi(x, c), d), rv.ld(x, d)), "accesses memory with"),
]


@pytest.mark.parametrize("right", RIGHT, ids=lambda each: each.name)
def test_a_right_rule_is_proved(right):
    assert str(check_rule(right)) == "proved"


@pytest.mark.parametrize(("wrong", "words"), WRONG, ids=[each.name for each, _ in WRONG])
def test_a_wrong_rule_gets_a_counterexample(wrong, words):
    verdict = str(check_rule(wrong))
    assert verdict.startswith("wrong: ") and words in verdict


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (rule("bad", add(x, 0), y), "the source does not have 'y'"),
        (rule("bad", add(x, c), x, when=x > 0), "only constants and widths"),
        (rule("bad", add(x, c), fneg(x)), "types of its terms do not agree"),
        (rule("bad", x, x), "must be an operator"),
        (rule("bad", add(x, c), trunc(zext(x))), "what type the target's 'zext' has"),
        (rule("bad", add(x, c), x, when=c != c), "never applies"),
        (rule("bad", rv.addi(x), x), "takes 2 fields"),
        (rule("bad", x + 0.5, x), "0.5 is not one"),
        (rule("bad", add(x, 0), "x"), "'x' is not a term"),
        (rule("bad", both := add(x, y), both), "the source itself"),
        (rule("bad", add(zext(x), bits(x)), 0), "cannot be in a source"),
        (rule("bad", rv.add(x, y), rv.addi(x + y, 0)), "the target's 'add' is not an instruction"),
        (rule("bad", rv.andi(x, 0), X0), "only an instruction or a value"),
        (rule("bad", rv.addi(x + y, 0), x), "the source's 'add' is not an instruction"),
        (rule("bad", x + y, rv.add(x, y) + 0), "rv.add stands where no instruction can"),
    ],
)
def test_a_malformed_rule_is_named_with_its_place(bad, cause):
    with pytest.raises(Error, match=cause) as raised:
        check_rule(bad)
    assert raised.value.place.file == __file__


def test_a_chained_comparison_is_refused():
    with pytest.raises(TypeError, match="join conditions"):
        rule("bad", add(x, c), x, when=0 < c < 5)


def test_nsw_is_refused_where_it_means_nothing():
    with pytest.raises(TypeError, match="nsw is only for"):
        nsw(and_(x, y))


def test_rules_rewrite_machine_code():
    text = """
    mach.func @f for riscv64 {
      %p = mach.copy x10 : gpr
      %near = rv.addi %p, 16 : gpr
      %far = rv.addi %p, 2040 : gpr
      %a = rv.ld %near, 8 : gpr
      %b = rv.ld %far, 8 : gpr
      %same = rv.add %a, x0 : gpr
      rv.sd %same, %b, 0
      mach.return
    }"""
    module = Parser(new_context(), text).parse_module()
    apply_to_fixpoint(RIGHT, module.ops.first.instructions())
    module.verify()
    found = [(op.name, op.fields[-1]) for op in [*module.ops.first.instructions()][1:-1]]
    assert found == [("rv.addi", 2040), ("rv.ld", 24), ("rv.ld", 8), ("rv.sd", 0)]
