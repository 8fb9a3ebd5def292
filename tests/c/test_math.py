"""What GCC works out of `math.h`, we do too: to the same bits, and with no need of `-lm`."""

import math
import random

import pytest
from lowerdeck.analysis import libm
from lowerdeck.plugins.building import Build
from support import need, run

EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 8.0, 1e-30, 1e22]
PROGRAM = r"""
#include <math.h>
#include <stdio.h>
static double side(int area) { return sqrt(area); }
int main(int count, char **words) {
  double x = count + 0.1, pi = 4 * atan(1);
  printf("%a %a %a %ld\n", sin(pi / 6), side(2), fmod(pow(3, 34), 7), lround(exp(3)));
  printf("%a %a %a %a %a\n", pow(x, 2), pow(x, -1), pow(x, 1), pow(x, 0), powf(x, 2));
  printf("%a %a %a\n", logf(10), fmax(round(2.5), 1), floor(count));
}
"""


def assembly(source, folder, *flags):
    need("clang-22")
    (folder / "math.c").write_text(f"#include <math.h>\n{source}")
    return Build("riscv64", c_flags=flags).compile_file(folder / "math.c")


def test_every_function_rounds_as_gcc_does(tmp_path):
    need("gcc")
    rng, calls, ours = random.Random(1), [], []
    for name, arity in libm.ARITIES.items():
        numbers = [*EDGES, *(rng.randrange(-(1 << 20), 1 << 22) / (1 << 19) for _ in range(12))]
        for suffix, format_ in (("", libm.DOUBLE), ("f", libm.SINGLE)):
            usable = [n for n in numbers if not suffix or n not in (1e-30, 1e22)]
            for first in usable:
                arguments = [first, *rng.choices(usable, k=arity - 1)]
                is_open = name in ("fmin", "fmax") and not any(arguments)
                if not is_open and (value := libm.evaluate(name, arguments, format_)) is not None:
                    calls.append(
                        f"__builtin_{name}{suffix}({', '.join(map(float.hex, arguments))})"
                    )
                    ours.append(value.hex())
    assert len(calls) > 1000
    lines = "".join(f'__builtin_printf("%a\\n", {call});\n' for call in calls)
    (tmp_path / "all.c").write_text(f"int main(void) {{ {lines} }}")
    run("gcc", "-fno-trapping-math", "all.c", "-lm", cwd=tmp_path)
    theirs = [float.fromhex(line).hex() for line in run(tmp_path / "a.out").stdout.split()]
    assert dict(zip(calls, ours, strict=True)) == dict(zip(calls, theirs, strict=True))


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("sqrt", [-1]),
        ("log", [0]),
        ("exp", [710]),
        ("exp", [-740]),
        ("exp", [-1e300]),
        ("pow", [0, -1]),
        ("pow", [-8, 0.5]),
        ("acos", [2]),
        ("fmod", [1, 0]),
        ("sin", [math.inf]),
    ],
)
def test_what_may_set_errno_is_left(name, arguments):
    assert libm.evaluate(name, arguments, libm.DOUBLE) is None


def test_an_object_links_without_libm(tmp_path):
    need("gcc", "clang-22")
    (tmp_path / "math.c").write_text(PROGRAM)
    run("gcc", "-O2", "math.c", "-o", "theirs", cwd=tmp_path)
    run("lowerdeck", "build", "--check", "-c", "math.c", cwd=tmp_path)
    run("gcc", "math.o", "-o", "ours", cwd=tmp_path)
    assert run(tmp_path / "ours").stdout == run(tmp_path / "theirs").stdout


@pytest.mark.parametrize(
    "flag, called",
    [
        ("-fbuiltin", []),
        ("-fno-math-errno", []),
        ("-fno-builtin-sin", ["sin"]),
        ("-fno-builtin", ["sin", "cos"]),
        ("-ffreestanding", ["sin", "cos"]),
    ],
)
def test_flags_that_keep_a_call(flag, called, tmp_path):
    code = assembly("double f(void) { return sin(1) + cos(1); }", tmp_path, flag)
    assert [name for name in ("sin", "cos") if name in code] == called
