"""iced-x86's bytes mean what the assembler's do, for every row and for whole functions."""

import ctypes
import mmap
import random

import iced_x86 as iced
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import lir, mach
from lowerdeck.dialects.mach import Flow, Reg, Symbol
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.targets.x86.encoding import MachineCode
from support import need, run
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Block, Region
from xdsl.parser import Parser

CODE, DATA = 0x10000, 0x7000_0000


def function_of(*blocks):
    return mach.FuncOp("f", lir.TARGET, Region(blocks), (), {mach.FRAME_SIZE: IntegerAttr(0, 64)})


def random_field(kind, rng):
    def immediate(bits):
        return rng.choice([2, -3, 127, -128, rng.randrange(-(1 << bits - 1), 1 << bits - 1) | 2])

    general = Reg(rng.choice(lir.GENERAL))
    choices = {
        "gpr": [general],
        "xmm": [Reg(rng.choice(lir.SSE))],
        "base": [general, general, None],
        "index": [None if general.name == "rsp" else general, None],
        "scale": lir.SCALES,
        "displacement": [0, immediate(32), Symbol("data", 8)],
        "imm8": [immediate(8) & 31 | 2],
        "imm16": [immediate(16)],
        "imm32": [immediate(32), immediate(32), Symbol("data")],
        "imm64": [immediate(64) | 1 << 40],
        "condition": sorted(set(lir.NEGATED) - lir.COMPOUND),
    }
    return rng.choice(choices[kind])


def random_instruction(op_class, rng):
    fields = [random_field(kind, rng) for kind in op_class.opcode.kinds]
    for use, definition in op_class.opcode.ties.items():
        fields[use] = fields[definition]
    return op_class(*fields, *op_class.opcode.implicit_fields)


def assembled(function, folder):
    need("as", "ld", "objcopy")
    (folder / "f.s").write_text(emit(new_context(), ModuleOp([function]), "lir-asm"))
    run("as", "--64", "f.s", "-o", "f.o", cwd=folder)
    options = [f"-Ttext={CODE:#x}", f"--defsym=data={DATA}", "-e", "f"]
    run("ld", *options, "f.o", "-o", "f.elf", cwd=folder)
    run("objcopy", "-O", "binary", "-j", ".text", "f.elf", "f.bin", cwd=folder)
    return (folder / "f.bin").read_bytes()


def disassembled(data):
    """Without what two encodings of one instruction may differ in."""
    formatter = iced.Formatter(iced.FormatterSyntax.INTEL)
    lines = []
    for instruction in iced.Decoder(64, data, ip=CODE):
        text = formatter.format(instruction)
        if instruction.mnemonic in (iced.Mnemonic.XCHG, iced.Mnemonic.TEST):
            text = sorted(text.replace(",", " ").split())
        lines.append(text)
    return lines


def test_each_row_is_encoded_as_the_assembler_does_it(tmp_path):
    rng = random.Random(1)
    rows = [
        op_class
        for op_class in lir.LIR.operations
        if op_class.opcode.flow is Flow.NEXT
        and not op_class.opcode.is_pseudo
        and not op_class.opcode.mnemonic.startswith("f")  # Java has no use for x87.
        and not {"routine", "bits"} & set(op_class.opcode.kinds)
    ]
    code = [random_instruction(op_class, rng) for op_class in rows for _ in range(6)]
    code = [op for op in code if type(op) is not lir.XCHG or len(set(op.fields[:2])) == 2]
    function = function_of(Block([*code, mach.RETURN()]))
    ours = disassembled(MachineCode(function).linked(CODE, {"data": DATA}.__getitem__))
    assert len(ours) == len(code) + 1
    assert ours == disassembled(assembled(function, tmp_path))


@pytest.mark.parametrize("gap", [1, 41, 42, 43, 300])
def test_a_jump_is_short_only_while_it_reaches(gap):
    start, middle, end = Block(), Block(), Block([mach.RETURN()])
    start.add_op(lir.JCC("e", successors=[end, middle]))
    moves = [lir.OPS["mov64rr"](Reg("rax"), Reg("rcx")) for _ in range(gap)]
    middle.add_ops([*moves, mach.JUMP(successors=[end])])
    data = MachineCode(function_of(start, middle, end)).linked(CODE, int)
    jump = iced.Decoder(64, data, ip=CODE).decode()
    assert jump.near_branch_target == CODE + len(data) - 1
    assert jump.len == (2 if 3 * gap < 128 else 6)


def test_one_store_can_redirect_each_direct_call():
    code = []
    for pushes in range(9):
        code += [*(lir.PUSH(Reg("rax")) for _ in range(pushes)), mach.CALL(Symbol("g"))]
    encoded = MachineCode(function_of(Block([*code, mach.RETURN()])))
    decoder = iced.Decoder(64, encoded.linked(CODE, {"g": DATA}.__getitem__), ip=CODE)
    calls = [each for each in decoder if each.mnemonic == iced.Mnemonic.CALL]
    assert [call.near_branch_target for call in calls] == [DATA] * 9
    assert encoded.direct_calls == [(call.ip + 1 - CODE, "g") for call in calls]
    assert all(offset % 8 <= 4 for offset, _ in encoded.direct_calls)
    assert encoded.symbols == ["g"]


def test_a_symbol_out_of_reach_is_refused():
    encoded = MachineCode(function_of(Block([mach.CALL(Symbol("g")), mach.RETURN()])))
    with pytest.raises(Error, match="beyond the 32 bits"):
        encoded.linked(CODE, lambda _: 1 << 40)


SERIES = """
llvm.func @series(%n: i32) -> f64 {
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %half = llvm.mlir.constant(0.5 : f64) : f64
  %three = llvm.mlir.constant(3.0 : f64) : f64
  %one = llvm.mlir.constant(1 : i32) : i32
  %seven = llvm.mlir.constant(7 : i32) : i32
  llvm.br ^loop(%n, %zero : i32, f64)
^loop(%i: i32, %x: f64):
  %case = llvm.and %i, %seven : i32
  ext.switch %case : i32, ^next(%x : f64) [0: ^a, 1: ^b, 2: ^c, 3: ^a, 4: ^c, 5: ^b]
^a:
  %xa = llvm.fadd %x, %half : f64
  llvm.br ^next(%xa : f64)
^b:
  %xb = llvm.fmul %x, %three : f64
  llvm.br ^next(%xb : f64)
^c:
  %xc = llvm.fsub %half, %x : f64
  llvm.br ^next(%xc : f64)
^next(%y: f64):
  %j = llvm.sub %i, %one : i32
  %more = llvm.icmp "sge" %j, %one : i32
  llvm.cond_br %more, ^loop(%j, %y : i32, f64), ^done
^done:
  llvm.return %y : f64
}
"""


@pytest.mark.parametrize(("optimize", "kind"), [(False, lir.JUMP_TABLE), (True, lir.JUMP_THROUGH)])
def test_encoded_code_runs_with_its_constants_and_jump_table(optimize, kind):
    context = new_context()
    module = Parser(context, SERIES).parse_module()
    options = f"target=x86_64 check=true optimize={str(optimize).lower()}"
    run_passes(context, module, f"lowerdeck-codegen{{{options}}}")
    (function,) = mach.functions(module)
    assert any(type(op) is kind for op in function.instructions())
    memory = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    memory.write(MachineCode(function).linked(address, int))

    x = 0.0
    for i in range(20, 0, -1):
        x = [x + 0.5, x * 3, 0.5 - x, x + 0.5, 0.5 - x, x * 3, x, x][i % 8]
    assert ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int)(address)(20) == x
