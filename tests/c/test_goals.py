"""`-Os` and `-O3`, and the attributes that ask for the same."""

import pytest
from lowerdeck.plugins.building import Build
from support import need
from support.c import by_gcc
from support.native import each_target, output_of

_SOURCE = """#include <stdio.h>
#define SUM(name, hint) hint __attribute__((noinline)) long name(const int *p, int n) { \\
  long sum = 0; for (int i = 0; i < n; i++) sum += p[i]; return sum; }
SUM(usual, ) SUM(rare, __attribute__((cold)))
int main(void) {
  int numbers[9] = {3, 1, 4, 1, 5, 9, 2, 6, 5};
  printf("%ld %ld\\n", usual(numbers, 9), rare(numbers, 7));
#ifdef __OPTIMIZE_SIZE__
  puts("small");
#endif
}
"""


@pytest.fixture
def source(tmp_path):
    need("clang-22")
    (path := tmp_path / "sums.c").write_text(_SOURCE)
    return path


def length_of(name, assembly):
    return assembly.partition(f"\n{name}:")[2].partition(".size")[0].count("\n")


@each_target
def test_a_loop_grows_only_where_speed_counts(target, source, tmp_path):
    fast, small = (Build(target, goal=goal).compile_file(source) for goal in ("speed", "size"))
    assert length_of("usual", small) == length_of("rare", fast) < length_of("usual", fast) / 1.5
    assert output_of(target, tmp_path, {"small.s": small}) == by_gcc(source, tmp_path) + "small\n"
