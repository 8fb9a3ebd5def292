"""What a short run pays for before it compiles anything."""

import re
import sys

import pytest
from support import run

_LIST_MODULES = """
import sys
from lowerdeck.cli.command import dispatch
assert dispatch(sys.argv[1:]) == 0
print(*(name.removeprefix("lowerdeck.") for name in sys.modules), sep="\\n")
"""
NEVER = r"""
    yaml | rich | numpy | z3 | iced_x86 | decimal | importlib\.metadata
    | xdsl\.dialects\.(arith|func|scf|memref|vector|linalg)
    | dialects\.(core|linalg|rv|a64|gcn|hir|lir\.packed) | checkers\.(allocation|rules|validation)
    | frontends\.(mlir|mir|java) | targets\.(dwarf|page|ll|mir|x86\.encoding) | vm
    | frontends\.ll\.(\w*intrinsics|atomics|long_double|inline_assembly)
    | transforms\.ext\.(halves|invokes|legalize\.splitter|vectors\.(folds|splitting))
    | transforms\.lir\.selection\.vectors | transforms\.(loops\.\w+|ssa\.(inline|gvn|ranges))
"""
ONLY_WHEN_OPTIMISING = r"""
    transforms\.(ssa\.algebra|mach\.propagate_copies|lir\.fold_loads)
"""


@pytest.mark.parametrize(
    ("source", "level", "most"), [("empty.ll", "-O0", 317), ("empty.sy", "-O2", 337)]
)
def test_an_empty_program_imports_little(source, level, most, tmp_path):
    (tmp_path / "empty.ll").write_text("define i32 @main() {\n  ret i32 0\n}\n")
    (tmp_path / "empty.sy").write_text("int main() { return 0; }")
    words = ["build", "--target=x86_64", level, "-S", tmp_path / source, "-o", tmp_path / "a.s"]
    names = run(sys.executable, "-c", _LIST_MODULES, *words).stdout.split()
    unneeded = NEVER + (f"|{ONLY_WHEN_OPTIMISING}" if level == "-O0" else "")
    assert [name for name in names if re.fullmatch(unneeded, name, re.VERBOSE)] == []
    ours = r"(diagnostics|runtime|ir|dialects|analysis|rewriting|frontends|transforms|targets)\b"
    assert sum(re.match(ours, name) is not None for name in names) <= most


_COUNT_CLASSES = """
from lowerdeck.dialects.lir import X86Instr
print(len(X86Instr.__subclasses__()))
"""


def test_a_build_of_mlir_looks_for_no_plugins_and_makes_few_instructions(tmp_path):
    (source := tmp_path / "empty.mlir").write_text("func.func @f() { return }")
    words = ["build", "--target=x86_64", "-S", source, "-o", tmp_path / "a.s"]
    *names, classes = run(
        sys.executable, "-c", _LIST_MODULES + _COUNT_CLASSES, *words
    ).stdout.split()
    assert "importlib.metadata" not in names
    assert int(classes) <= 300
