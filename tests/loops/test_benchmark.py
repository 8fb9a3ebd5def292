"""The SysY benchmark measures the timed part, checks outputs, and draws its chart."""

import sys
from xml.etree import ElementTree

import pytest
from contest.compilers import GCC, as_cpp
from contest.measuring import measure
from lowerdeck.runtime.toolchain import toolchain
from support import ROOT, need, run

PROGRAM = """
int a[1000];
int main() {
  int n = getint(), i = 0;
  starttime();
  while (i < n) { a[i % 1000] = a[i % 999] + i; i = i + 1; }
  stoptime();
  putint(a[7]);
  return 3;
}
"""


@pytest.fixture
def source(tmp_path):
    need("riscv64-linux-gnu-g++", "qemu-riscv64", "clang-22")
    (tmp_path / "walk.sy").write_text(PROGRAM)
    (tmp_path / "walk.in").write_text("1000")
    return tmp_path / "walk.sy"


def test_peers_get_single_precision_and_names_of_their_own():
    translated = as_cpp("float exp = 1e3 + 0x.8p1 + 0x1e+1; /* 1.5 */ putint(exp);")
    assert translated.endswith("float sy_exp = 1e3f + 0x.8p1f + 0x1e+1;   putint(sy_exp);")


def test_counts_are_exact_and_cover_the_timed_part(source):
    tools = toolchain("riscv64")
    assembly = GCC.compile(source, tools)
    one, two, three = (measure(assembly, b"%d" % n, tools).cost for n in (1000, 2000, 3000))
    assert two - one == pytest.approx(three - two, abs=10)
    assert two - one == pytest.approx(one, abs=300)


@pytest.mark.parametrize(("expected", "status"), [("7\n3\n", 0), ("8\n3\n", 1)])
def test_outputs_are_checked(source, expected, status):
    source.with_suffix(".out").write_text(expected)
    chart = source.with_suffix(".svg")
    script = ROOT / "benchmarks" / "sysy_speed.py"
    flags = ["--target", "riscv64", "--chart", chart]
    result = run(sys.executable, script, source.parent, *flags, check=False)
    assert result.returncode == status, result.stderr
    assert ("wrong output" in result.stderr) == bool(status)
    assert "geometric mean" in result.stdout
    assert "walk" in list(ElementTree.parse(chart).getroot().itertext())
