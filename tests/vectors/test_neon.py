"""NEON: its rows against GNU as, its intrinsics against GCC's, and its shuffles against llc."""

import random
import re

import pytest
from lowerdeck.checkers.allocation import Snapshot, check_allocation
from lowerdeck.diagnostics import Error
from lowerdeck.diagnostics.ir import PassError
from lowerdeck.dialects import a64, mach
from lowerdeck.dialects.a64.arrangements import VECTOR_VIEWS, Arranged
from lowerdeck.dialects.mach import Reg
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.a64.neon import fusion, rules
from lowerdeck.transforms.mach.pipeline import finishing_passes
from support import c, need, neon_calls, run, shared
from support.native import assembly_of, output_of, tools_for
from support.random_vectors import driver, random_module
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

CPU = "aarch64"


def compiled(text, folder, check=True):
    need("clang-22")
    (folder / "source.c").write_text(text)
    return Build(target=CPU, check=check).compile_file(folder / "source.c")


def read(text):
    return LLFrontend().read(new_context(), text.encode(), "test.ll")


def mnemonics(assembly):
    return re.findall(r"^\t([a-z][\w.]*)", assembly, re.MULTILINE)


def test_each_row_assembles_in_each_arrangement(tmp_path):
    def field(kind):
        if kind in VECTOR_VIEWS:
            return Reg("x1" if kind in ("general", "x") else "v1")
        return 0 if kind == "place" else 1

    ops = [
        row(*map(field, row.opcode.kinds), arrangement)
        for row in a64.A64.operations
        if issubclass(row, Arranged)
        for arrangement in row.opcode.arrangements
    ]
    module = ModuleOp([mach.FuncOp("f", CPU, Region(Block([*ops, mach.RETURN()])))])
    module.verify()
    run_passes(new_context(), module, finishing_passes())
    (source := tmp_path / "rows.s").write_text(emit(new_context(), module, "a64-asm"))
    tools_for(CPU).link([source], tmp_path / "rows.o", ["-c"])
    listing = run(f"{CPU}-linux-gnu-objdump", "-d", tmp_path / "rows.o").stdout
    assert len(re.findall(r"^ +\w+:\t", listing, re.MULTILINE)) == len(ops) + 1


def test_intrinsics_agree_with_gcc_and_use_every_rule(sweep, tmp_path):
    expressions = neon_calls.expressions(stride=1 if sweep else 8)
    text, main = neon_calls.functions(expressions), {"main.c": neon_calls.driver(len(expressions))}
    with monitored_by(monitor := Monitor()):
        ours = output_of(CPU, tmp_path, {"ours.s": compiled(text, tmp_path, check=False), **main})
    theirs = output_of(CPU, tmp_path, {"theirs.c": text, **main}, "-w")
    rows = zip(expressions, ours.split(), theirs.split(), strict=True)
    assert [expression for expression, found, expected in rows if found != expected] == []
    idle = {each.name for each in (*fusion.PATTERNS, *(rules.RULES if sweep else ()))}
    assert idle - {name for _, name in monitor.counts} == set()


def test_an_intrinsic_that_we_lack_is_refused_by_name(tmp_path):
    text = "#include <arm_neon.h>\nuint32x4_t f(uint32x4_t a) { return vrecpeq_u32(a); }"
    with pytest.raises(Error, match=r"llvm\.aarch64\.neon\.urecpe\.v4i32' is not supported"):
        compiled(text, tmp_path)


def agrees_with_llc(text, count, folder):
    need("llc-22")
    theirs = run("llc-22", "-O0", "-relocation-model=pic", stdin=text).stdout
    expected = output_of(None, folder, {"llc.s": theirs, "driver.c": driver(count)})
    files = {"ours.s": assembly_of(read(text), CPU), "driver.c": driver(count)}
    assert output_of(CPU, folder, files).splitlines() == expected.splitlines()


def test_random_programs_on_whole_and_half_registers(sweep, tmp_path):
    for seed in range(40 if sweep else 1):
        agrees_with_llc(random_module(f"neon{seed}", 16, (2, 4, 8, 16)), 16, tmp_path)


def shuffle(name, bits, length, picks):
    source, result = f"<{length} x i{bits}>", f"<{len(picks)} x i{bits}>"
    mask = ", ".join(f"i32 {each}" for each in picks)
    return f"""define void @{name}(ptr %in, ptr %out) {{
      %a = load {source}, ptr %in, align 1
      %r = shufflevector {source} %a, {source} poison, <{len(picks)} x i32> <{mask}>
      store {result} %r, ptr %out, align 1
      ret void
    }}"""


def test_shuffles_agree_with_llc(sweep, tmp_path):
    rng, functions = random.Random(0), []
    for number in range(1000 if sweep else 60):
        bits = rng.choice([8, 16, 32, 64])
        length, count = (max(rng.choice(sizes) // bits, 2) for sizes in ([64, 128, 256, 512],) * 2)
        start, step, ways = (
            rng.randrange(length),
            rng.choice([-1, 0, 1, 2, 4]),
            rng.choice([1, 2, 4]),
        )
        picks = [
            (start + at // ways * step + at % ways * length // ways) % length for at in range(count)
        ]
        for _ in range(rng.choice([0, 0, 1, count])):
            picks[rng.randrange(count)] = rng.randrange(length)
        functions.append(shuffle(f"f{number}", bits, length, picks))
    agrees_with_llc("\n".join(functions), len(functions), tmp_path)


@pytest.mark.parametrize(
    ("bits", "length", "picks", "expected"),
    [
        (32, 4, [3, 2, 1, 0], {"rev64": 1, "ext": 1}),
        (32, 16, [at % 4 * 4 + at // 4 for at in range(16)], {"zip1": 4, "zip2": 4}),
        (16, 64, [at % 8 * 8 + at // 8 for at in range(64)], {"zip1": 12, "zip2": 12}),
        (8, 64, range(0, 64, 4), {"uzp1": 3}),
        (8, 16, [at * 7 % 16 for at in range(16)], {"tbl": 1, "adrp": 1}),
    ],
    ids=["reversal", "transposition", "large transposition", "every fourth", "irregular"],
)
def test_a_shuffle_takes_the_fewest_instructions(bits, length, picks, expected):
    found = mnemonics(assembly_of(read(shuffle("f", bits, length, picks)), CPU))
    moves = [each for each in found if each[:2] not in ("ld", "st") and each != "ret"]
    assert {each: moves.count(each) for each in moves} == expected


@pytest.mark.parametrize("columns", [8, 12])
def test_a_micro_kernel_neither_spills_nor_copies(columns, tmp_path):
    cells = [(row, part) for row in range(8) for part in range(columns // 4)]
    steps = "".join(
        f"c{r}{p} = vfmaq_laneq_f32(c{r}{p}, b[{p}], a[{r // 4}], {r % 4});" for r, p in cells
    )
    text = f"""#include <arm_neon.h>
    void before(void);
    void kernel(float32x4_t *a, float32x4_t *b, float32x4_t *c, long k) {{
      before();
      {"".join(f"float32x4_t c{r}{p} = c[{r * 3 + p}];" for r, p in cells)}
      do {{ {steps} a += 2; b += {columns // 4}; }} while (--k);
      {"".join(f"c[{r * 3 + p}] = c{r}{p};" for r, p in cells)}
    }}"""
    assembly = compiled(text, tmp_path)
    loop = re.search(r"^(\.L\S+):\n((?:\t.*\n)*?)\t.* \1\n", assembly, re.MULTILINE)[2]
    assert loop.count("fmla") == loop.count(".s[") >= len(cells)
    assert {"mov", "dup", "str", "stp"}.isdisjoint(mnemonics(loop)) and "sp" not in loop


def test_vectors_outlive_a_call_that_keeps_only_low_halves(tmp_path):
    text = f"""#include <arm_neon.h>
    void spoil(void);
    void sum(uint64x2_t *v) {{
      {"".join(f"uint64x2_t v{n} = v[{n}];" for n in range(30))}
      spoil();
      {"".join(f"v[{n}] = v{n} + v{29 - n};" for n in range(30))}
    }}"""
    spoil = "".join(f"mov v{n}.d[1], xzr\n" for n in range(32))
    main = """void sum(long *);
    int main(void) {
      _Alignas(16) long v[60];
      for (int i = 0; i < 60; i++) v[i] = i;
      sum(v);
      for (int i = 0; i < 60; i++) __builtin_printf("%ld ", v[i]);
    }"""
    files = {"ours.s": compiled(text, tmp_path), "main.c": main}
    files["spoil.s"] = f".globl spoil\nspoil:\n{spoil}ret\n"
    assert output_of(CPU, tmp_path, files) == "58 60 " * 30


def test_the_checker_catches_a_vector_in_a_half_saved_register():
    def function(body):
        text = f"mach.func @f for aarch64 {{\n{body}\nmach.return\n}}"
        return parse_mlir(new_context(), text.encode(), "f.mlir").body.block.first_op

    call = "mach.call @g, clobbers<c>"
    checked = function(f"%v = a64.ldr_q x19, 0 : vector\n{call}\na64.str_q %v, x19, 0")
    before, (load, _, store, _) = Snapshot(checked), checked.instructions()
    store.set_field(0, Reg("v8"))
    load.set_field(0, Reg("v8"))
    with pytest.raises(PassError, match="clobbers half of v8"):
        check_allocation(before, Snapshot(checked))


@pytest.mark.sweep_only
@pytest.mark.parametrize(("name", "flag"), [("hash", "-DXXH_VECTOR=4"), ("png", "-DSTBI_NEON")])
def test_libraries_that_use_the_intrinsics(name, flag, tmp_path):
    need("/usr/include/xxhash.h", "/usr/include/stb")
    source = shared(f"riscv/drivers/{name}.c")
    printed = c.by_us([source], tmp_path, CPU, True, (*c.PORTABLE, flag), check=False)
    assert printed == c.by_gcc(source, tmp_path)
