"""What `mlir-translate --import-llvm` makes of C and C++."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import emit, run_passes
from support import mlir, need, run

COMPARED = {"llvm.module_flags", "llvm.comdat"}
"""mlir-runner does not link, so clang stands in for it."""
SOURCE = """
extern "C" int printf(const char *, ...);
struct __attribute__((packed)) Tight { char tag; _Float16 half; int number; };
struct Holder { char first; Tight tight[2]; short last; };
Holder holder = {1, {{2, 0.5, 3}, {4, 1.5, 5}}, 6};
int mostly_zero[100] = {7, 8};
inline int count() { static int calls; return ++calls; }
__attribute__((noinline)) static int twice(int x) { return 2 * x; }
int main(int argc, char **) {
  Tight &tight = holder.tight[argc];
  tight.number += count() + twice(count())
      + __atomic_exchange_n(&mostly_zero[argc], 9, __ATOMIC_SEQ_CST);
  printf("%d %d %g %d %d\\n", tight.number, holder.last, (double)tight.half, mostly_zero[1],
         ((char *)&holder)[8]);
}
"""


def imported(*flags):
    need("clang-22", "mlir-translate-22")
    ir = run("clang-22", "-xc++", "-S", "-emit-llvm", "-o-", "-", *flags, stdin=SOURCE).stdout
    return run("mlir-translate-22", "--import-llvm", stdin=ir).stdout


def as_llvm_ir(text, folder):
    (folder / "input.mlir").write_text(text)
    module = read_module(ctx := new_context(), folder / "input.mlir")
    run_passes(ctx, module, "convert-core-to-llvm")
    return str(module), emit(ctx, module, "ll")


@pytest.mark.parametrize(("level", "form"), [("-O0", "written"), ("-O2", "generic")])
def test_it_prints_what_clang_makes_it_print(level, form, tmp_path):
    text = mlir.in_form(imported(level), form)
    assert "packed" in text and "comdat" in text and "llvm.module_flags" in text
    run("clang-22", "-xc++", "-", "-o", tmp_path / "reference", stdin=SOURCE)
    assert mlir.printed_by_us(text, tmp_path) == run(tmp_path / "reference").stdout


@pytest.mark.parametrize(("flag", "is_library"), [("-fPIC", True), ("-fPIE", False)])
def test_what_the_linker_and_llvm_need_is_kept(flag, is_library, tmp_path):
    module, ir = as_llvm_ir(imported(flag), tmp_path)
    assert ("ext.library_code" in module) == is_library
    assert 'ext.comdat = "_Z5countv"' in module
    assert "<{i8, half, i32}>" in ir


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("llvm.comdat @all { llvm.comdat_selector @f largest }", "another kind than 'any'"),
        ('module attributes {llvm.module_asm = ["nop"]} {}', "assembly in the attribute"),
        ('llvm.inline_asm asm_dialect = att "nop", "" : () -> ()', "'llvm.inline_asm' is not"),
        ("// Nothing.", "there is no op"),
    ],
)
def test_what_we_would_not_do_is_refused(text, cause, tmp_path):
    with pytest.raises(Error, match=cause):
        mlir.by_command(text, tmp_path)
