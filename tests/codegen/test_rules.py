"""Selection rules: each fires, runs right and, on RV64, is proved. Wrong ones are caught."""

import re
from dataclasses import dataclass

import pytest
from lowerdeck.checkers.rules import check_rule
from lowerdeck.checkers.rules.cases import typings
from lowerdeck.checkers.rules.selection import try_selection
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.rv import RV
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rules import Instructions, bits, c, lshr, rule, single_use, udiv, x, y
from lowerdeck.rewriting.rules.selection import known_unsigned, sign_extended, wrapped
from lowerdeck.transforms.a64.field_rules import RULES as A64_FIELD_RULES
from lowerdeck.transforms.a64.forms import a64
from lowerdeck.transforms.a64.selector import A64Selector
from lowerdeck.transforms.lir.selection import X86Selector
from lowerdeck.transforms.lir.selection.bit_rules import RULES as BMI_RULES
from lowerdeck.transforms.lir.selection.bit_rules import SHRX
from lowerdeck.transforms.rv import (
    bit_rules,
    choice_rules,
    comparison_rules,
    field_rules,
    float_rules,
    integer_rules,
)
from lowerdeck.transforms.rv.selector import ConvertLLVMToRV, RVSelector
from support.selection import faults
from xdsl.parser import Parser

rv = Instructions(RV)

SELECTORS = [RVSelector, A64Selector, X86Selector]
Z = [*bit_rules.RULES, *choice_rules.RULES]

WRONG = {
    "takes the wrong instruction": rule("wrong-value", x - y, rv.addw(x, y), when=bits(x) == 32),
    "leaves an i32 unextended": rule("wrong-word", x + y, rv.add(x, y), when=bits(x) == 32),
    "carries out of an i1": rule("wrong-flag", x + y, rv.add(x, y), when=bits(x) == 1),
    "reads arbitrary bits": rule("wrong-bits", lshr(x, y), rv.srl(x, y), when=bits(x) == 8),
    "claims too much": rule("wrong-claim", x | y, known_unsigned(rv.or_(x, y), 8), bits(x) == 8),
    "takes the wrong extension": rule(
        "wrong-extension",
        udiv(x, y),
        rv.divu(sign_extended(x), sign_extended(y)),
        when=bits(x) == 16,
    ),
}


@pytest.mark.parametrize("selector", SELECTORS)
def test_each_rule_fires_and_its_code_gives_what_its_source_means(selector, tmp_path):
    assert faults(selector, [each for each in selector.rules if each not in Z], tmp_path) == {}


def test_each_rule_for_an_extension_of_rv64_fires_and_runs(sweep, tmp_path):
    assert faults(RVSelector, Z, tmp_path, most=None if sweep else 2) == {}


def test_the_rules_for_the_extensions_of_rv64_are_proved(sweep):
    verdicts = {each.name: check_rule(each) for each in Z[:: 1 if sweep else 8]}
    assert {name: str(v) for name, v in verdicts.items() if str(v) != "proved"} == {}


def test_the_rules_for_bmi_are_proved():
    assert {str(check_rule(each)) for each in BMI_RULES} == {"proved"}
    unextended = rule("wrong-shift", lshr(x, y), SHRX(x, y), when=bits(x) == 8)
    assert str(check_rule(unextended)).startswith("wrong: with x = ")


@pytest.mark.sweep_only
def test_each_integer_rule_of_rv64_is_proved():
    verdicts = {
        each.name: check_rule(each) for each in integer_rules.RULES + comparison_rules.RULES
    }
    assert {name: str(v) for name, v in verdicts.items() if not v.proved or v.counterexample} == {}
    only_tested = [name for name, verdict in verdicts.items() if verdict.tested]
    assert [name for name in only_tested if not re.search("mul|div|rem", name)] == []


def test_the_rules_for_bit_fields_are_proved(sweep):
    rules = [*A64_FIELD_RULES, *field_rules.RULES]
    verdicts = {each.name: check_rule(each) for each in rules[:: 1 if sweep else 9]}
    assert {name: str(v) for name, v in verdicts.items() if not v.proved or v.counterexample} == {}


def test_a_wrong_rule_of_aarch64_is_refuted():
    too_far = rule("wrong-shift", y & lshr(x, 1), a64.and_w(y, x, "lsr", 33), when=bits(x) == 32)
    assert str(check_rule(too_far)).startswith("wrong: with ")


def test_a_rule_without_a_model_says_that_it_is_not_checked():
    assert str(check_rule(float_rules.RULES[0])).startswith("not checked: ")


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_rule_is_refuted_by_proof_and_by_trial(fault):
    assert str(check_rule(WRONG[fault])).startswith("wrong: with x = ")
    compiled = WRONG[fault].compiled
    assert any(try_selection(compiled, each) not in (True, False) for each in typings(compiled))


def test_an_immediate_that_does_not_fit_is_refuted():
    unguarded = rule("wrong-immediate", x ^ c, wrapped(rv.xori(x, c)))
    assert "an immediate that rv.xori cannot hold" in str(check_rule(unguarded))


def test_wrong_and_hidden_rules_are_caught_by_running(tmp_path):
    hidden = rule("hidden", x - y, rv.subw(x, y), when=bits(x) == 32)

    class Planted(RVSelector):
        rules = (*WRONG.values(), hidden)

    found = faults(Planted, Planted.rules, tmp_path)
    assert found.pop("hidden") == "never fires"
    assert {name for name, fault in found.items() if " gives " in fault} == {
        each.name for each in WRONG.values()
    }


FUNCTION = """
llvm.func @f(%a: i64, %b: i64) -> i64 {
  %ones = llvm.mlir.constant(-1 : i64) : i64
  %not = llvm.xor %b, %ones : i64
  %0 = llvm.and %not, %a : i64
  llvm.return %0 : i64
}
"""


def selected(selection=ConvertLLVMToRV, monitor=None):
    module = Parser(new_context(), FUNCTION).parse_module()
    with monitored_by(monitor):
        selection().apply(new_context(), module)
    return [op.name for op in module.walk() if op.name.startswith("rv.")]


def test_a_subclass_puts_its_rules_ahead_of_ours():
    class WithAndn(RVSelector):
        rules = (rule("my-andn", x & single_use(~y), rv.andn(x, y), when=bits(x) > 1),)

    @dataclass(frozen=True)
    class Convert(ConvertLLVMToRV):
        selector = WithAndn

    assert selected(Convert) == ["rv.andn"]
    assert selected(Convert, Monitor(disabled=["my-andn"])) == ["rv.xori", "rv.and"]
    assert {*WithAndn.rules, *RVSelector.rules} < set(Convert.patterns)


def test_rules_are_counted():
    selected(monitor=(monitor := Monitor()))
    assert {name for _, name in monitor.counts} == {"SelectFunction", "rv-xor-immediate", "rv-and"}


@pytest.mark.parametrize("limit", [{"disabled": ["rv-xor-immediate"]}, {"max_rewrites": 0}])
def test_a_rule_can_be_held_back_where_another_covers_the_op(limit):
    assert selected(monitor=Monitor(**limit)) == ["rv.li", "rv.xor", "rv.and"]


def test_the_last_rule_for_an_op_cannot_be_disabled():
    with pytest.raises(Error, match="'rv-and' cannot be disabled"):
        selected(monitor=Monitor(disabled=["rv-and"]))
