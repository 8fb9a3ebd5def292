"""Atomics become instructions, compute what LLVM's do, and hold up beside GCC's in real threads."""

from itertools import cycle
from pathlib import Path

import pytest
from lowerdeck.dialects.ext.atomics import Ordering, Update
from support import c, need, run
from support.native import tools_for

THREADS = Path(__file__).parent / "Inputs" / "threads.c"
each_target = pytest.mark.parametrize("target", ["x86_64", "riscv64", "aarch64"])

SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "ptr": 8}


def instructions(type_):
    """Each way to get `%r` from the cell `%p`, with an operand `%v` and the cell's value `%a`."""
    orderings, tail = cycle(Ordering), f", align {SIZES[type_]}"
    for update in Update:
        is_float = type_ in ("float", "double")
        if update is Update.XCHG or (type_ != "ptr" and is_float == update.startswith("f")):
            rmw = f"atomicrmw {update} ptr %p, {type_} %v {next(orderings)}{tail}"
            yield f"%r = {rmw}"
            if update in ("sub", "or"):
                yield f"%unused = {rmw}\n%r = load {type_}, ptr %p"
    for store, load in (("monotonic", "unordered"), ("release", "acquire"), ("seq_cst", "seq_cst")):
        yield (
            f"store atomic {type_} %v, ptr %p {store}{tail}\nfence acq_rel\n"
            f"%r = load atomic {type_}, ptr %p {load}{tail}"
        )
    if type_ not in ("float", "double"):
        for expected, desired in (("%a", "%v"), ("%v", "%a"), ("%v", "zeroinitializer")):
            yield (
                f"%pair = cmpxchg ptr %p, {type_} {expected}, {type_} {desired} release acquire\n"
                f"%old = extractvalue {{{type_}, i1}} %pair, 0\n"
                f"%done = extractvalue {{{type_}, i1}} %pair, 1\n"
                f"%r = select i1 %done, {type_} %v, {type_} %old"
            )


def every_instruction():
    """A module with a function for each, and C that prints what it does to a row of cells."""
    module, calls = [], []
    for type_ in SIZES:
        for body in instructions(type_):
            name = f"case{len(module)}"
            module.append(
                f"define void @{name}(ptr %p, ptr %operand) {{\n%a = load {type_}, ptr %p\n"
                f"%v = load {type_}, ptr %operand\n{body}\n"
                f"store {type_} %r, ptr %operand\nret void\n}}"
            )
            kind = {"float": "float", "double": "double"}.get(type_, f"int{8 * SIZES[type_]}_t")
            values = "floats" if kind == type_ else "integers"
            # Which zero `fmax` and `fmin` give is open.
            first = int("fmax " in body or "fmin " in body)
            calls.append(f"TRY({name}, {kind}, {values}, {first})")
    return "\n".join(module), DRIVER.replace("CALLS", "\n".join(calls))


DRIVER = r"""
#include <stdint.h>
#include <stdio.h>
long integers[] = {0, 1, 5, -1, -128, 0x7fffffffffff8003};
double floats[] = {-0.0, 0.0, 1.5, -3.0, 1e30, __builtin_nan("")};
#define TRY(name, T, values, first) {                                         \
  void name(T *, T *);                                                        \
  for (int i = first; i < 6; i++) for (int j = first; j < 6; j++) {           \
    _Alignas(8) T cells[4] = {11, 22, 33, 44}, operand = values[j];           \
    cells[j % 4] = values[i];                                                 \
    name(&cells[j % 4], &operand);                                            \
    printf(#name " %d %d: %La", i, j, (long double)operand);                  \
    for (int k = 0; k < 4; k++) printf(" %La", (long double)cells[k]);        \
    puts("");                                                                 \
  } }
int main(void) { CALLS }
"""


def printed(target, folder, *sources):
    tools = tools_for(target)
    tools.link(sources, folder / "program")
    return run(*tools.launcher(), folder / "program", timeout=120).stdout.splitlines()


def by_llc(target, source):
    need("llc-22")
    features = ["-mattr=+m,+a,+d", "-target-abi=lp64d"] if target == "riscv64" else []
    output = source.with_suffix(".o")
    options = [f"-mtriple={target}-linux-gnu", "-relocation-model=pic", "-filetype=obj", *features]
    run("llc-22", *options, source, "-o", output)
    return output


@each_target
def test_every_instruction_does_what_llvms_does(target, tmp_path, sweep):
    source, driver = tmp_path / "all.ll", tmp_path / "driver.c"
    for path, text in zip((source, driver), every_instruction(), strict=True):
        path.write_text(text)
    tools_for(target).link([driver], tmp_path / "driver.o", ["-c"])
    expected = printed(target, tmp_path, tmp_path / "driver.o", by_llc(target, source))
    for level in ("-O0", "-O2") if sweep or target == "x86_64" else ("-O2",):
        ours = tmp_path / "ours.o"
        run("lowerdeck", "build", "--target", target, level, "--check", "-c", source, "-o", ours)
        assert b"__atomic" not in ours.read_bytes()
        assert printed(target, tmp_path, tmp_path / "driver.o", ours) == expected
    if target == "x86_64":
        run("lowerdeck", "opt", source, "-t", "ll", "-o", again := tmp_path / "again.ll")
        assert printed(target, tmp_path, tmp_path / "driver.o", by_llc(target, again)) == expected


@each_target
def test_threads_agree_with_gccs(target, tmp_path):
    need("clang-22")
    tools = tools_for(target)
    parts = {"main": [], "ours": ["-DWORKER=ours"], "theirs": ["-DWORKER=theirs"]}
    objects = [tmp_path / f"{name}.o" for name in parts]
    for path, flags in zip(objects, parts.values(), strict=True):
        tools.link([THREADS], path, ["-c", "-O2", *flags])
    # GCC 12 calls libatomic for less than a word on RISC-V.
    tools.link(objects, tmp_path / "reference", ["-latomic"])
    expected = run(*tools.launcher(), tmp_path / "reference", timeout=120).stdout
    for name in ("main", "ours"):
        options = ["--target", target, "-O2", "--check", *parts[name]]
        run("lowerdeck", "build", *options, "-c", THREADS, "-o", tmp_path / f"{name}.o")
    tools.link(objects, tmp_path / "mixed", ["-latomic"])
    assert run(*tools.launcher(), tmp_path / "mixed", timeout=120).stdout == expected


@each_target
def test_sixteen_bytes_go_through_libatomic(target, tmp_path):
    (source := tmp_path / "wide.ll").write_text("""
    @cell = global i128 -1, align 16
    @format = constant [4 x i8] c"%ld\\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
      %old = atomicrmw add ptr @cell, i128 8 seq_cst, align 16
      %pair = cmpxchg ptr @cell, i128 7, i128 42 seq_cst seq_cst, align 16
      %new = load atomic i128, ptr @cell acquire, align 16
      %low = trunc i128 %new to i64
      call i32 (ptr, ...) @printf(ptr @format, i64 %low)
      ret i32 0
    }""")
    assert c.by_us([source], tmp_path, target, optimize=True) == "42"


@each_target
def test_what_is_not_aligned_goes_through_libatomic(target, tmp_path):
    """The cell lies across two cache lines."""
    (source := tmp_path / "packed.ll").write_text("""
    @bytes = global [128 x i8] zeroinitializer, align 64
    @format = constant [20 x i8] c"%ld %ld %ld %d %ld\\0A\\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
    entry:
      %p = getelementptr i8, ptr @bytes, i64 61
      store atomic i64 4294967295, ptr %p release, align 1
      %a = atomicrmw add ptr %p, i64 1 seq_cst, align 1
      %b = atomicrmw umin ptr %p, i64 7 seq_cst, align 1
      br label %next
    next:
      %joined = phi i64 [%b, %entry]
      %c = atomicrmw xchg ptr %p, i64 8 monotonic, align 1
      %pair = cmpxchg ptr %p, i64 8, i64 42 seq_cst seq_cst, align 1
      %done = extractvalue {i64, i1} %pair, 1
      %flag = zext i1 %done to i32
      %d = load atomic i64, ptr %p acquire, align 1
      call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %joined, i64 %c, i32 %flag, i64 %d)
      ret i32 0
    }""")
    assert c.by_us([source], tmp_path, target, optimize=True) == "4294967295 4294967296 7 1 42\n"


@each_target
def test_more_results_than_registers(target, tmp_path):
    """Each is live until the end, and the frame is too large for a short offset."""
    steps = ("fetch_add", "fetch_nand", "exchange_n")
    fetches = "".join(
        f"long v{n} = __atomic_{steps[n % 3]}(&cells[{n % 5}], v{n - 1} + {n}, 5);"
        f"long w{n} = __sync_val_compare_and_swap(&cells[{n % 7}], v{n}, {n});\n"
        for n in range(1, 20)
    )
    total = " + ".join(f"v{n} * {n} + w{n}" for n in range(1, 20))
    (source := tmp_path / "pressure.c").write_text(f"""
    int printf(const char *, ...);
    int main(void) {{
      short cells[40000] = {{1, 2, 3}};
      long v0 = 5;
      {fetches}
      printf("%ld", {total});
    }}""")
    assert c.by_us([source], tmp_path, target, optimize=True) == c.by_gcc(source, tmp_path)
