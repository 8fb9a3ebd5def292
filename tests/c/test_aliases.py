"""Further names for functions and variables, against GCC."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.c import read_c
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from lowerdeck.runtime.toolchain import toolchain
from support import c, need, run
from support.native import each_target, output_of

DEFINITIONS = r"""
#define SAME(name) __attribute__((alias(#name)))
#define WEAK __attribute__((weak))
static int one(void) { return 1; }
int strong(void) SAME(one);
int kept(void) WEAK SAME(one);
int replaced(void) WEAK SAME(one);
static int local(void) SAME(strong);

int count = 3;
extern int tally SAME(count);
extern int loose WEAK SAME(count);
static int *const table[] = {&tally};
__thread int mine = 5;
extern __thread int also_mine SAME(mine);

int calls(void) { return strong() + 10 * kept() + 100 * replaced() + 1000 * local(); }
int stores(void) {
  count = 4, tally++, loose++, ++*table[0], also_mine++;
  return count * 10 + mine;
}"""
USES = r"""
#include <stdio.h>
int strong(void), kept(void), calls(void), stores(void);
extern int tally;
int replaced(void) { return 2; }
int main(void) {
  int stored = stores();
  printf("%d %d %d %d", calls(), stored, tally, strong() + kept());
}"""
EXPECTED = "1211 76 7 2"


@pytest.fixture
def source(tmp_path):
    need("clang-22")
    (tmp_path / "a.c").write_text(DEFINITIONS)
    return tmp_path / "a.c"


@each_target
@pytest.mark.parametrize("flags", [(), ("-fPIC",)])
def test_aliases(target, flags, source, tmp_path):
    files = {"a.s": Build(target, c_flags=flags).compile_file(source), "main.c": USES}
    assert output_of(target, tmp_path, files) == EXPECTED


def test_gcc_agrees(source, tmp_path):
    (tmp_path / "main.c").write_text(USES)
    assert c.by_gcc(source, tmp_path, ["-O0", tmp_path / "main.c"]) == EXPECTED


def test_written_as_llvm_ir(source, tmp_path):
    written = emit(new_context(), read_c(new_context(), source, toolchain()), "ll")
    (tmp_path / "a.ll").write_text(written)
    run("clang-22", "-w", "-S", tmp_path / "a.ll", "-o", tmp_path / "a.s")
    files = {"a.s": (tmp_path / "a.s").read_text().replace("\t.addrsig", "#"), "main.c": USES}
    assert output_of(None, tmp_path, files) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "stands for itself"),
        ("@a = alias i8, ptr @b\n@b = external global i8", "needs a definition"),
        ("@a = alias i8, ptr null", "must stand for a symbol"),
    ],
)
def test_bad_aliases(text, cause):
    with pytest.raises(Error, match=cause) as caught:
        LLFrontend().read(new_context(), text.encode(), "test.ll")
    assert str(caught.value.place) == "test.ll:1:1"
