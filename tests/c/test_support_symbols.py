"""An object needs no library that GCC's object for the same source would not."""

import pytest
from support import c, run

SIGNS = """
int printf(const char *, ...);
volatile long double a = -1.5, b = 2;
int main(void) {
  printf("%Lg ", __builtin_fabsl(a));
  printf("%Lg %Lg", __builtin_copysignl(b, a), __builtin_copysignl(a, b));
}
"""


@pytest.mark.parametrize("target", ["x86_64", "riscv64", "aarch64"])
def test_signs_of_long_doubles_need_no_libm(target, tmp_path):
    (source := tmp_path / "signs.c").write_text(SIGNS)
    assert c.by_us([source], tmp_path, target, optimize=True) == "1.5 -2 1.5"
    assembly = run("lowerdeck", "build", "--target", target, "-S", source, "-o", "-").stdout
    assert "fabsl" not in assembly and "copysignl" not in assembly
