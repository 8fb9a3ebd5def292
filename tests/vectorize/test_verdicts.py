"""Which loops are vectorised, and what the remarks say."""

import re
from pathlib import Path

import pytest
from lowerdeck.plugins.building import Build
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from support import SHARED, java, need, run

INPUTS = Path(__file__).parent / "Inputs"


def remarks_on(path, capsys, **options):
    """By function."""
    need("clang-22")
    with monitored_by(Monitor(wants_remarks=True)):
        assembly = Build(**options).compile_file(path)
    return dict(re.findall(r"remark: the loop in (\w+) (.*)", capsys.readouterr().err)), assembly


def test_each_verdict(capsys, sweep):
    path = INPUTS / "verdicts.c"
    expected = re.findall(r"/\* (.*) \*/\n\w[\w ]* (\w+)\(", path.read_text())
    options = {"target": "aarch64", "c_flags": ["-fno-math-errno"], "goal": "speed"}
    found, _ = remarks_on(path, capsys, check=sweep, **options)
    assert [name for _, name in expected] == list(found)
    assert not [f"{name} {found[name]}" for part, name in expected if part not in found[name]]


@pytest.mark.parametrize(
    ("march", "register"),
    [("x86-64-v2", "%xmm"), ("x86-64-v3", "%ymm"), ("armv8-a", r"\bv\d+\.(4s|2d|16b)")],
)
def test_the_five_loops_are_simd(march, register, capsys):
    need(path := SHARED / "inputs" / "c" / "perf_vectors.c")
    found, assembly = remarks_on(path, capsys, march=march)
    functions = re.findall(r"^\w+:.*?\.size", assembly, re.DOTALL | re.MULTILINE)
    assert [each.partition(":")[0] for each in found.values()] == ["is vectorised"] * 5
    assert len(functions) == 5 and all(re.search(register, each) for each in functions)


def test_a_remark_has_its_place_and_is_given_only_on_request(tmp_path):
    (tmp_path / "fill.sy").write_text(
        "int a[999];\nint main() {\n  int i = 0, n = getint();\n"
        "  while (i < n) { a[i] = i; i = i + 1; }\n  return a[getint()];\n}\n"
    )
    command = ("lowerdeck", "build", "fill.sy", "-S", "--target", "aarch64")
    said = run(*command, "--remarks", cwd=tmp_path).stderr
    assert re.fullmatch(r"fill.sy:4:\d+: remark: the loop in main is vectorised: 4 lanes.*\n", said)
    assert not run(*command, cwd=tmp_path).stderr


def test_java_s_loops(tmp_path, sweep):
    program = java.from_file(INPUTS / "Loops.java")
    command = ("lowerdeck", "opt", f"{program.class_path}/Loops.class", "-o", tmp_path / "out")
    said = run(*command, "-p", "hir-optimize,hir-codegen", "--remarks").stderr
    vectorised = set(re.findall(r"Loops\.([a-zA-Z]+)\S* is vectorised", said))
    assert vectorised >= {"add", "scale", "mix", "widen", "largest", "whileCollecting"}
    program.check("opt", stress=997 if sweep else 0)
    if sweep:
        program.check("-O2", tmp_path, stress=97)
