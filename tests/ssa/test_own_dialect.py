"""A dialect that lowerdeck has never seen is optimised once it is registered."""

import pytest
from lowerdeck.checkers.ssa import InvalidIR, verify
from lowerdeck.dialects import interfaces as ir
from lowerdeck.dialects.interfaces import EdgeKind, Operator
from lowerdeck.dialects.interfaces.values import value_property
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from xdsl.dialects import func
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
    var_successor_def,
)
from xdsl.parser import Parser
from xdsl.traits import IsTerminator


class Toy:
    """Makes the ops anew for each test, so that no test sees another's registrations."""

    def __init__(self):
        names = ("function", "number", "plus", "less", "get", "put")
        self.ops = {name: self._define(name) for name in names}
        self.ops |= {
            name: self._define(name, IsTerminator()) for name in ("go", "if", "try", "end")
        }

    @staticmethod
    def _define(short_name, *all_traits):
        @irdl_op_definition
        class Op(IRDLOperation):
            name = f"toy.{short_name}"
            inputs = var_operand_def()
            outputs = var_result_def()
            targets = var_successor_def()
            bodies = var_region_def()
            value = opt_prop_def()
            traits = traits_def(*all_traits)

        return Op

    def register(self):
        ops = self.ops

        class Words(ir.Vocabulary):
            def jump(self, target, arguments=()):
                return ops["go"].create(operands=arguments, successors=[target])

            def constant(self, number, type_):
                value = ir.number_attribute(number, type_)
                return ops["number"].create(result_types=[type_], properties={"value": value})

            def compute(self, operator, operands, type_):
                if operator is not Operator.ADD:
                    raise ir.Inexpressible(operator)
                return ops["plus"].create(operands=operands, result_types=[type_])

        ir.FUNCTION.register(ir.Function(), ops["function"])
        ir.VOCABULARY.register(Words(), ops["function"])
        ir.BRANCH.register(ir.Jump(), ops["go"])
        ir.BRANCH.register(ir.Conditional(), ops["if"])
        ir.BRANCH.register(ir.Branch(EdgeKind.UNCONDITIONAL, EdgeKind.EXCEPTION), ops["try"])
        ir.EXIT.register(ir.Exit.RETURN, ops["end"])
        ir.CONSTANT.register(value_property, ops["number"])
        ir.OPERATOR.register(Operator.ADD, ops["plus"])
        ir.OPERATOR.register(Operator.SLT, ops["less"])
        ir.ACCESS.register(ir.Load(address=0), ops["get"])
        ir.ACCESS.register(ir.Store(address=0, value=1), ops["put"])
        ir.EFFECTS.register(
            ir.PURE, *(ops[name] for name in ("number", "plus", "less", "go", "if"))
        )
        ir.EFFECTS.register(ir.READS, ops["get"])
        ir.EFFECTS.register(ir.WRITES, ops["put"])
        return self

    def read(self, body):
        ctx = new_context()
        ctx.load_dialect(Dialect("toy", list(self.ops.values())))
        region = f"{{ ^entry(%p: index, %x: i32): {body} }}"
        text = f'"toy.function"() ({region}) {{sym_name = "f"}} : () -> ()'
        return Parser(ctx, text).parse_module()

    def optimised(self, body, passes="lowerdeck-optimize"):
        module = self.read(body)
        run_passes(new_context(), module, passes, verify_each=True)
        return [op for op in module.walk() if op.parent_op() not in (None, module)]


REDUNDANT = """
  %two = "toy.number"() <{value = 2 : i32}> : () -> i32
  "toy.put"(%p, %two) : (index, i32) -> ()
  %got = "toy.get"(%p) : (index) -> i32
  %four = "toy.plus"(%got, %got) : (i32, i32) -> i32
  %small = "toy.less"(%four, %two) : (i32, i32) -> i1
  "toy.if"(%small)[^never, ^always] {operandSegmentSizes = array<i32: 1, 0, 0>} : (i1) -> ()
^never:
  "toy.go"(%x)[^exit] : (i32) -> ()
^always:
  %a = "toy.plus"(%x, %four) : (i32, i32) -> i32
  %b = "toy.plus"(%a, %two) : (i32, i32) -> i32
  "toy.go"(%b)[^exit] : (i32) -> ()
^exit(%r: i32):
  %doubled = "toy.plus"(%r, %r) : (i32, i32) -> i32
  "toy.put"(%p, %doubled) : (index, i32) -> ()
  "toy.end"() : () -> ()
"""


def test_an_unregistered_dialect_is_left_alone():
    assert len(Toy().optimised(REDUNDANT)) == 13


def test_a_registered_dialect_is_optimised():
    ops = Toy().register().optimised(REDUNDANT)
    assert [op.name[4:] for op in ops] == ["number", "plus", "plus", "put", "end"]
    assert ir.integer_of(ops[0].results[0]) == 6


TRIES = """
  %r = "toy.try"(%x)[^fine, ^handler] {operandSegmentSizes = array<i32: 1, 0, 0>} : (i32) -> i32
^fine:
  "toy.go"(%r)[^exit] : (i32) -> ()
^handler:
  "toy.go"(%CAUGHT)[^exit] : (i32) -> ()
^exit(%v: i32):
  "toy.end"(%v) : (i32) -> ()
"""


def test_neither_edge_of_a_call_that_throws_is_bypassed():
    ops = Toy().register().optimised(TRIES.replace("CAUGHT", "x"), "ssa-simplify-cfg")
    assert [op.name[4:] for op in ops] == ["try", "go", "go", "end"]


def test_a_result_does_not_exist_on_the_exception_edge():
    with pytest.raises(InvalidIR, match="exists only along its first edge"):
        verify(Toy().register().read(TRIES.replace("CAUGHT", "r")))


CALLS = """
func.func private @less_two(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %less = arith.subi %x, %two : i32
  return %less : i32
}
func.func @f(%x: i32) -> i32 {
  %r = call @less_two(%x) : (i32) -> i32
  return %r : i32
}
"""


def test_inlining_needs_no_word_but_a_jump(monkeypatch):
    module = Parser(new_context(), CALLS).parse_module()
    monkeypatch.setattr(type(ir.VOCABULARY[func.FuncOp]), "constant", ir.Vocabulary.constant)
    run_passes(new_context(), module, "ssa-inline", verify_each=True)
    names = [op.name for op in module.body.block.last_op.body.walk()]
    assert names == ["arith.constant", "arith.subi", "func.return"]


def test_a_subclass_inherits_until_it_is_told_otherwise():
    class Base: ...

    class Derived(Base): ...

    table = ir.Interface()
    assert table[Derived] is None
    table.register("inherited", Base)
    assert table[Derived] == "inherited"
    table.register(None, Derived)
    assert (table[Base], table[Derived]) == ("inherited", None)
