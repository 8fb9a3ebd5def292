"""Every integer operator and intrinsic at many widths, against what clang makes of the same IR."""

import pytest
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from support import c, need, run
from support.native import TARGETS

SAMPLE, ALL = (24, 64, 72, 128), (1, 3, 8, 12, 16, 24, 32, 33, 48, 63, 64, 65, 96, 128, 136, 200)

DRIVER = """
#include <stdio.h>
typedef unsigned long word;
extern struct { const char *name; void (*run)(word *, word *, word *, word *); } cases[];
int main(void) {
  static const word edges[] = {0, -1, 1, -2, 1ul << 63, ~0ul >> 1, 0x80, 0x800000, 0xffffffff};
  for (int n = 0; cases[n].name; n++) {
    word state = 1, hash = 0;
    for (int round = 0; round < 3000; round++) {
      word in[12], out[4] = {5, 6, 7, 8};
      for (int i = 0; i < 12; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        int pick = (state >> 40) % 12;
        in[i] = pick < 9 && round % 4 ? edges[pick] : state ^ state >> 29;
      }
      cases[n].run(in, round % 7 ? in + 4 : in, in + 8, out);
      for (int i = 0; i < 4; i++) hash = (hash ^ out[i]) * 1099511628211 + (hash >> 31);
    }
    printf("%s %lx\\n", cases[n].name, hash);
  }
}
"""


def bodies(width):
    """Each case's name, with instructions that make `%r`, and its type, from `%a`, `%b`, `%c`."""
    t = f"i{width}"
    for op in ("add", "sub", "mul", "and", "xor"):
        yield op, f"%r = {op} {t} %a, %b", t
    for op in ("shl", "lshr", "ashr"):
        amount = f"%w = urem i16 %n, {width}\n%s = {resize('i16', '%w', t)}"
        yield op, f"%n = load i16, ptr %pc\n{amount}\n%r = {op} {t} %a, %s", t
        yield f"{op}.fixed", f"%r = {op} {t} %a, {width * 2 // 3}", t
    for predicate in ("eq", "slt", "sge", "ule", "ugt"):
        yield predicate, f"%p = icmp {predicate} {t} %a, %b\n%r = select i1 %p, {t} %c, {t} %b", t
    for other in {5, 32, 100} - {width}:
        yield f"sext{other}", f"%r = {resize(t, '%a', f'i{other}', 'sext')}", f"i{other}"
    if 2 < width <= 128:
        for op in ("sdiv", "urem"):
            yield op, f"%e = and {t} %b, -3\n%d = or {t} %e, 1\n%r = {op} {t} %a, %d", t
        yield "sitofp", f"%f = sitofp {t} %a to double\n%r = bitcast double %f to i64", "i64"
        halved = f"%h = lshr {t} %a, 1\n%f = uitofp {t} %h to float"
        yield "fptoui", f"{halved}\n%r = fptoui float %f to {t}", t
    calls = dict.fromkeys(("smin", "umax", "sadd.sat", "usub.sat"), f"{t} %a, {t} %b")
    calls |= dict.fromkeys(("abs", "ctlz", "cttz"), f"{t} %a, i1 false")
    calls |= dict.fromkeys(("ctpop", "bitreverse", *["bswap"] * (width % 16 == 0)), f"{t} %a")
    if width <= 128:
        calls |= dict.fromkeys(("fshl", "fshr"), f"{t} %a, {t} %b, {t} %c")
        yield "rotate", f"%r = call {t} @llvm.fshl.{t}({t} %a, {t} %a, {t} %c)", t
        for op in ("ssub", "uadd", "smul", "umul"):
            call = f"%o = call {{{t}, i1}} @llvm.{op}.with.overflow.{t}({t} %a, {t} %b)"
            yield op, f"{call}\n%p = extractvalue {{{t}, i1}} %o, 1\n%r = zext i1 %p to i8", "i8"
    for name, arguments in calls.items():
        yield name, f"%r = call {t} @llvm.{name}.{t}({arguments})", t


def resize(source, value, result, extension="zext"):
    growth = int(result[1:]) - int(source[1:])
    opcode = extension if growth > 0 else "trunc" if growth else "bitcast"
    return f"{opcode} {source} {value} to {result}"


def in_bytes(type_):
    return f"i{int(type_[1:]) + 7 & -8}"


def module(widths):
    lines, table = [], []
    for width in widths:
        stored = in_bytes(f"i{width}")
        load = f"%X0 = load {stored}, ptr %pX, align 8\n%X = {resize(stored, '%X0', f'i{width}')}\n"
        loads = "".join(load.replace("X", operand) for operand in "abc")
        for name, body, type_ in bodies(width):
            name = f"{name}.i{width}"
            body += f"\n%z = {resize(type_, '%r', in_bytes(type_))}"
            lines.append(f'@s.{name} = private constant [{len(name) + 1} x i8] c"{name}\\00"')
            lines.append(f"define internal void @{name}(ptr %pa, ptr %pb, ptr %pc, ptr %out) {{")
            lines.append(
                f"{loads}{body}\nstore {in_bytes(type_)} %z, ptr %out, align 8\nret void\n}}"
            )
            table.append(f"{{ptr, ptr}} {{ptr @s.{name}, ptr @{name}}}")
    table.append("{ptr, ptr} zeroinitializer")
    return "\n".join(
        [*lines, f"@cases = global [{len(table)} x {{ptr, ptr}}] [{', '.join(table)}]"]
    )


def by_clang(folder, text):
    (folder / "clang.ll").write_text(text)
    run("clang-22", "-w", folder / "clang.ll", folder / "driver.c", "-o", folder / "reference")
    return run(folder / "reference").stdout.splitlines()


@pytest.fixture(scope="module")
def case(sweep, tmp_path_factory):
    need("clang-22")
    folder, text = tmp_path_factory.mktemp("widths"), module(ALL if sweep else SAMPLE)
    (folder / "driver.c").write_text(DRIVER)
    (folder / "cases.ll").write_text(text)
    return folder, by_clang(folder, text)


def test_legalized_and_expanded(case):
    folder, expected = case
    ctx = new_context()
    ir = LLFrontend().read(ctx, (folder / "cases.ll").read_bytes(), "cases.ll")
    run_passes(ctx, ir, "ext-legalize,ext-expand,ssa-verify")
    text = emit(ctx, ir, "ll")
    assert not any(gone in text for gone in (" i24 ", " i128 ", "@llvm."))
    assert by_clang(folder, text) == expected


def test_built(case, sweep):
    folder, expected = case
    builds = [(t, optimize) for t in TARGETS for optimize in (False, True)]
    for target, optimize in builds if sweep else [("riscv64", True)]:
        sources = [folder / "cases.ll", folder / "driver.c"]
        printed = c.by_us(sources, folder, target, optimize, check=sweep)
        assert printed.splitlines() == expected, (target, optimize)
