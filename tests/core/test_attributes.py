"""Each attribute is kept, dropped for a reason, or refused by name."""

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.transforms.core.attributes import DROPPED, is_accepted
from lowerdeck.transforms.core.convert import is_supported
from support import mlir
from xdsl.dialects import get_all_dialects
from xdsl.irdl import IRDLOperation, irdl_op_definition, opt_prop_def

DIALECTS = "builtin func arith cf scf affine memref linalg math llvm"


def unlisted(ops):
    definitions = [(op.name, op.get_irdl_definition()) for op in ops]
    return [
        (name, key)
        for name, definition in definitions
        for key in (*definition.properties, *definition.attributes)
        if not is_accepted(name, key, True)
    ]


def test_every_property_of_an_accepted_op_is_listed():
    dialects = [get_all_dialects()[name]() for name in DIALECTS.split()]
    ops = [op for dialect in dialects for op in dialect.operations if is_supported(op)]
    assert len(ops) > 150 and not unlisted(ops)


def test_a_new_property_is_noticed():
    @irdl_op_definition
    class Newer(IRDLOperation):
        name = "arith.addf"
        rounding = opt_prop_def()

    assert unlisted([Newer]) == [("arith.addf", "rounding")]


def test_each_dropped_attribute_has_its_reason():
    assert all(row.reason for row in DROPPED)


def function(line="", attributes="", parameter=""):
    signature = f"@f(%p: !llvm.ptr {{{parameter}}}, %x: f64, %n: i64)"
    return f"func.func {signature} attributes {{{attributes}}} {{\n{line}\nfunc.return\n}}"


def module(attributes):
    return f"builtin.module attributes {{{attributes}}} {{ {function()} }}"


REFUSED = {
    "llvm.inreg": function(parameter="llvm.inreg"),
    "llvm.nest": "llvm.func @f(%p: !llvm.ptr {llvm.nest}) { llvm.return }",
    "func.varargs": function(attributes="func.varargs = true"),
    "llvm.not_yet_invented": function(attributes="llvm.not_yet_invented"),
    "instrument_function_entry": function(attributes='instrument_function_entry = "hook"'),
    "arm_streaming": "llvm.func @f() attributes {arm_streaming}",
    "naked": function(attributes='passthrough = ["nounwind", "naked"]'),
    "probe-stack": function(attributes='passthrough = [["probe-stack", "inline-asm"]]'),
    "preserve_allcc": "llvm.func preserve_allcc @f() { llvm.return }",
    "roundingmode": function("%y = arith.truncf %x {roundingmode = 1 : i32} : f64 to f32"),
    "inalloca": function("%a = llvm.alloca %n x i8 {inalloca} : (i64) -> !llvm.ptr"),
    "address space": function("%q = llvm.inttoptr %n : i64 to !llvm.ptr<256>"),
    "addr_space": "llvm.mlir.global external @g(1 : i8) {addr_space = 257 : i32} : i8",
    "externally_initialized": "llvm.mlir.global internal @g(1 : i8) {externally_initialized} : i8",
    "llvm.module_asm": module('llvm.module_asm = ["nop"]'),
    "'E'": module('llvm.data_layout = "E-m:e"'),
    "p:32:32": module('llvm.data_layout = "e-p:32:32"'),
    "i64:32": module('llvm.data_layout = "e-i64:32:64"'),
    "dlti.dl_spec": module("dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(name, tmp_path, capsys):
    (path := tmp_path / "bad.mlir").write_text(REFUSED[name])
    assert dispatch(["build", "-S", str(path)]) == 1
    message = capsys.readouterr().err.splitlines()[0]
    assert message.startswith(f"{path}:") and name in message.partition(" error: ")[2]
    with pytest.raises(Error, match=name):
        mlir.by_api(REFUSED[name])


@pytest.mark.parametrize(
    "text",
    [
        function(attributes='mine, toy.stage = 2, passthrough = ["nounwind"]'),
        function(parameter="llvm.noalias, toy.name = 1"),
        function('%y = arith.addf %x, %x fastmath<fast> {section = "mine", alignment = 3} : f64'),
        function("%y = arith.truncf %x {roundingmode = 0 : i32} : f64 to f32"),
        module('llvm.data_layout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"'),
        module('dlti.dl_spec = #dlti.dl_spec<index = 64 : i64, "dlti.endianness" = "little">'),
    ],
)
def test_what_asks_for_nothing_changes_nothing(text):
    assert mlir.by_api(text, optimize=True) == mlir.by_api(function(), optimize=True)


@pytest.mark.parametrize(
    "attributes, directive",
    [
        ("llvm.linkage = #llvm.linkage<weak>", ".weak f"),
        ('section = "hot_code"', "hot_code"),
        ("alignment = 256 : i64", "256"),
        ("visibility_ = 1 : i64", ".hidden f"),
    ],
)
def test_what_a_symbol_asks_for_reaches_the_assembly(attributes, directive):
    assert directive in mlir.by_api(function(attributes=attributes))
    assert directive not in mlir.by_api(function())


def test_a_volatile_load_stays():
    plain, volatile = (
        f"%v = llvm.load %p {each} : !llvm.ptr -> i64" for each in ("", "{volatile_}")
    )
    assert mlir.by_api(function(plain), True) == mlir.by_api(function(), True)
    assert mlir.by_api(function(volatile), True) != mlir.by_api(function(), True)
