"""A symbol that any attribute names is in use."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Data, Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import Parser


@irdl_attr_definition
class Reference(ParametrizedAttribute, TypeAttribute):
    name = "toy.ref"
    target: SymbolRefAttr


@irdl_attr_definition
class Name(Data[str]):
    name = "toy.name"

    @classmethod
    def parse_parameter(cls, parser):
        with parser.in_angle_brackets():
            return parser.parse_symbol_name().data

    def print_parameter(self, printer):
        with printer.in_angle_brackets():
            printer.print_symbol_name(self.data)


@pytest.mark.parametrize(
    "line",
    [
        '"test.op"() {entry = [{inner = !toy.ref<@"call back">}]} : () -> ()',
        '"test.op"() {entry = #toy.name<@"call back">} : () -> ()',
        '"test.op"() {entry = #unknown.thing<1, @"call back">} : () -> ()',
        '%t = "test.op"() : () -> !toy.ref<@"call back">',
        'func.call @outside() {then = @"call back"} : () -> ()',
    ],
)
def test_a_named_function_stays(line):
    ctx = new_context()
    ctx.allow_unregistered = True
    ctx.load_dialect(Dialect("toy", [], [Reference, Name]))
    text = f"""
        func.func private @"call back"() {{ func.return }}
        func.func private @unused() {{ func.return }}
        func.func private @outside()
        func.func @user() {{ {line} func.return }}"""
    module = Parser(ctx, text).parse_module()
    run_passes(ctx, module, "lowerdeck-optimize")
    assert {op.sym_name.data for op in module.ops} - {"outside"} == {"call back", "user"}
