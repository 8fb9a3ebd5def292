"""Code in xDSL's own dialects runs right once we have allocated it, and xDSL has printed it."""

from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes, verify
from lowerdeck.transforms.mach.allocated_code import AllocatedCode
from support import need, run, shared
from support.native import output_of
from support.random_stock import RISCVSpeller, X86Speller
from xdsl.backend.register_type import RegisterResource
from xdsl.dialects.x86 import ops, registers
from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind

ALLOCATE = "lowerdeck-allocate-registers{check=true}"
KEPT = {
    "riscv64": [f"s{n}" for n in range(1, 12)],
    "x86_64": ["rbx", "r12", "r13", "r14", "r15"],
}


class WritesCounter(MemoryEffect):
    @classmethod
    def get_effects(cls, op):
        written = (registers.RAX, registers.RDX)
        return {
            EffectInstance(MemoryEffectKind.WRITE, resource=RegisterResource(r)) for r in written
        }


@irdl_op_definition
class ReadClock(ops.X86Instruction):
    name = "own.rdtsc"
    traits = traits_def(WritesCounter())

    def assembly_line_args(self):
        return ()


def assembly(text, dialect, passes=ALLOCATE):
    ctx = new_context()
    ctx.load_op(ReadClock)
    module = parse_mlir(ctx, text.encode(), "test.mlir")
    verify(module)
    run_passes(ctx, module, passes)
    verify(module)
    return emit(ctx, module, f"{dialect}-asm")


def printed(target, folder, code, declarations, body):
    """What `body` prints. It fails if a callee-saved register changes meanwhile."""
    kept = KEPT[target]
    driver = f"""
        #include <stdio.h>
        {" ".join(f'register long {name} __asm__("{name}");' for name in kept)}
        {declarations}
        int main(void) {{
          long old[] = {{{", ".join(kept)}}};
          {" ".join(f"{name} = {-7 - n};" for n, name in enumerate(kept))}
          {body}
          int changed = {" | ".join(f"{name} != {-7 - n}" for n, name in enumerate(kept))};
          {" ".join(f"{name} = old[{n}];" for n, name in enumerate(kept))}
          return changed;
        }}"""
    stack_note = '.section .note.GNU-stack,"",@progbits\n'
    return output_of(target, folder, {"code.s": code + stack_note, "main.c": driver}).split()


def mix(bits):
    """`a - 2 * b`, by a callee that uses all its freedom, and traps on a misaligned stack."""
    spoiled = [*(f"t{n}" for n in range(7)), *(f"a{n}" for n in range(1, 8))]
    floats = [*(f"ft{n}" for n in range(12)), *(f"fa{n}" for n in range(8))]
    lines = ["mix:", "andi t0, sp, 15", "beqz t0, 1f", "unimp", "1:", *["sub a0, a0, a1"] * 2]
    lines += [f"li {name}, {bits}" for name in spoiled] + [f"fmv.w.x {f}, t0" for f in floats]
    return "\n".join([*lines, "ret\n"])


def random_functions(speller, sweep, bits=64):
    sizes = [60, 60, 60, 8] * (25 if sweep else 1)
    cases = [speller(f"f{n}", bits).function(n, size, 25) for n, size in enumerate(sizes)]
    return "".join(text for text, _ in cases), [expected for _, expected in cases]


@pytest.mark.parametrize(("target", "speller"), [("riscv64", RISCVSpeller), ("x86_64", X86Speller)])
def test_random_functions(target, speller, sweep, tmp_path):
    text, expected = random_functions(speller, sweep)
    code = assembly(text, speller.dialect) + (mix(64) if target == "riscv64" else "")
    names = [f"f{n}" for n in range(len(expected))]
    declarations = "".join(f"long {name}(long, long);" for name in names)
    body = "".join(f'printf("%lu\\n", {name}(12345, 678));' for name in names)
    assert printed(target, tmp_path, code, declarations, body) == list(map(str, expected))


def test_random_functions_on_rv32(sweep, tmp_path):
    need("riscv64-linux-gnu-gcc", "qemu-riscv32")
    text, expected = random_functions(RISCVSpeller, sweep, bits=32)
    start = [".globl _start", "_start:"]
    for n, value in enumerate(expected):
        start += ["li a0, 12345", "li a1, 678", f"call f{n}", f"li t0, {value}", "mv t1, a0"]
        start += [f"li a0, {n + 1}", "bne t0, t1, 2f"]
    start += ["li a0, 0", "2:", "li a7, 93", "ecall\n"]
    code = assembly(text, "riscv", "lowerdeck-allocate-registers{xlen=32 flen=32 check=true}")
    (tmp_path / "code.s").write_text(code + mix(32) + "\n".join(start))
    flags = ["-march=rv32imf", "-mabi=ilp32f", "-nostdlib", "-static"]
    run("riscv64-linux-gnu-gcc", *flags, "code.s", cwd=tmp_path)
    assert run("qemu-riscv32", tmp_path / "a.out", check=False).returncode == 0


def test_a_frame_beyond_the_reach_of_an_immediate(tmp_path):
    text, expected = RISCVSpeller("f").function(1, 320, 10)
    code = assembly(text, "riscv")
    assert "add sp, sp, t6" in code
    body = 'printf("%lu", f(12345, 678));'
    assert printed("riscv64", tmp_path, code + mix(64), "long f(long, long);", body) == [
        str(expected)
    ]


def test_the_functions_on_which_xdsl_gives_up(tmp_path):
    pressure = shared("xdsl/pressure.mlir").read_text()
    blocks = shared("xdsl/blocks.mlir").read_text().replace("@f", "public @g")
    values, total = [2 * n + 3 for n in range(40)], 81
    steps = [line.split()[2] for line in pressure.splitlines() if line.split()[0][:2] == "%s"]
    for step, value in zip(steps, reversed(values[:-1]), strict=True):
        total = {"riscv.add": total + value, "riscv.mul": total * value}[step] % 2**32
    declarations = f"int f(int *); long g(long, long); int m[] = {{{str(values)[1:-1]}}};"
    body = 'printf("%u %ld %ld", f(m), g(2, 3), g(3, 2));'
    code = assembly(pressure, "riscv") + assembly(blocks, "riscv")
    assert printed("riscv64", tmp_path, code, declarations, body) == [str(total), "5", "25"]


def test_values_keep_clear_of_what_a_users_op_writes(tmp_path):
    text, expected = X86Speller("f").function(3, 14, 5)
    lines = text.splitlines()
    lines[30:30] = ['"own.rdtsc"() : () -> ()']
    code, body = assembly("\n".join(lines), "x86"), 'printf("%lu", f(12345, 678));'
    assert "rdtsc" in code
    assert printed("x86_64", tmp_path, code, "long f(long, long);", body) == [str(expected)]


def test_a_planted_fault_is_caught(monkeypatch):
    monkeypatch.setattr(AllocatedCode, "stores", lambda *_: [])
    for speller in (RISCVSpeller, X86Speller):
        with pytest.raises(Error, match="wrong allocation at"):
            assembly(speller("f").function(0, 60, 5)[0], speller.dialect)


def test_xdsls_own_way_to_riscv(tmp_path):
    """Doubles live across a call in nested loops, and constants built below the stack pointer."""
    numbers = range(40)
    text = f"""
      func.func private @half(f64) -> f64
      func.func @f(%x: f64, %n: index) -> f64 {{
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        {" ".join(f"%c{n} = arith.constant {n}.5 : f64" for n in numbers)}
        {" ".join(f"%v{n} = arith.mulf %x, %c{n} : f64" for n in numbers)}
        %r = scf.for %i = %zero to %n step %one iter_args(%outer = %x) -> (f64) {{
          %inner = scf.for %j = %i to %n step %one iter_args(%sum = %outer) -> (f64) {{
            %s0 = func.call @half(%sum) : (f64) -> f64
            {" ".join(f"%s{n + 1} = arith.addf %s{n}, %v{n} : f64" for n in numbers)}
            scf.yield %s40 : f64
          }}
          scf.yield %inner : f64
        }}
        func.return %r : f64
      }}"""
    passes = "convert-func-to-riscv-func,convert-scf-to-riscv-scf,convert-arith-to-riscv"
    code = assembly(text, "riscv", f"{passes},reconcile-unrealized-casts,canonicalize,{ALLOCATE}")
    expected = 2.0
    for _ in range(6):
        expected = expected / 2 + sum(2 * (n + 0.5) for n in numbers)
    declarations = "double f(double, long); double half(double x) { return x / 2; }"
    (got,) = printed("riscv64", tmp_path, code, declarations, 'printf("%a", f(2, 3));')
    assert float.fromhex(got) == expected


def test_xdsls_own_way_to_x86(tmp_path):
    """Narrow integers, a loop, and two arguments on the stack, which lie beyond the new frame."""
    numbers = range(20)
    text = f"""
      func.func public @f(%n: index, {", ".join(f"%a{n}: i32" for n in range(7))}) -> i32 {{
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        {" ".join(f"%v{n} = arith.muli %a{n % 7}, %a{n // 7 + 4} : i32" for n in numbers)}
        %r = scf.for %i = %zero to %n step %one iter_args(%s0 = %a0) -> (i32) {{
          {" ".join(f"%s{n + 1} = arith.addi %s{n}, %v{n} : i32" for n in numbers)}
          scf.yield %s20 : i32
        }}
        func.return %r : i32
      }}"""
    passes = "convert-func-to-x86-func,convert-scf-to-x86-scf,convert-arith-to-x86"
    code = assembly(text, "x86", f"{passes},{ALLOCATE}")
    expected = 1 + 3 * sum((n % 7 + 1) * (n // 7 + 5) for n in numbers)
    declarations = f"int f(long{', int' * 7});"
    body = 'printf("%d", f(3, 1, 2, 3, 4, 5, 6, 7));'
    assert printed("x86_64", tmp_path, code, declarations, body) == [str(expected)]


def test_vectors_of_every_width_and_masks_are_spilled(tmp_path):
    """Everything is loaded, and then stored somewhere else."""
    pointer, mask = "!x86.reg64<rdi>", "!x86.avx512maskreg"
    lanes = {"!x86.ssereg": 4, "!x86.avx2reg": 8, "!x86.avx512reg": 16}
    has_evex = "avx512vl" in Path("/proc/cpuinfo").read_text()
    kinds = [*lanes][: 3 if has_evex else 2] * 15
    masks = {n: 37 * n % 15 + 1 for n in range(10 if has_evex else 0)}
    loads, stores, expected = [], [], []
    for n, kind in enumerate(kinds):
        loads.append(f"%v{n} = x86.dm.vmovups [%p + {64 * n}] : ({pointer}) -> {kind}")
        place = f"[%p + {64 * (n + len(kinds))}], %v{n}"
        if n in masks:
            loads.append(f"%m{n} = x86.di.mov {masks[n]} : () -> !x86.reg64")
            loads.append(f"%k{n} = x86.ks.kmovw %m{n} : (!x86.reg64) -> {mask}")
            stores.append(f"x86.msk.vmovups {place}, %k{n} : ({pointer}, {kind}, {mask}) -> ()")
        else:
            stores.append(f"x86.ms.vmovups {place} : ({pointer}, {kind}) -> ()")
        written = masks.get(n, (1 << lanes[kind]) - 1)
        expected += [str(16 * n + lane if written >> lane & 1 else 0) for lane in range(16)]
    text = "\n".join(
        [f"x86_func.func public @f(%p: {pointer}) {{", *loads, *stores, "x86_func.ret }"]
    )
    size = len(expected)
    body = f"""for (int i = 0; i < {size}; i++) m[i] = i;
               f(m);
               for (int i = 0; i < {size}; i++) printf("%d ", m[{size} + i]);"""
    declarations = f"void f(int *); int m[{2 * size}];"
    assert printed("x86_64", tmp_path, assembly(text, "x86"), declarations, body) == expected
