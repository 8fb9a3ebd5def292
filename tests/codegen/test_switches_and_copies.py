"""What the shared selector expands into many instructions behaves as under the host's compiler."""

import random

import pytest
from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, output_of

TYPES = {"signed char": 8, "unsigned char": 8, "short": 16, "int": 32, "unsigned": 32, "long": 64}
SIZES = [1, 3, 7, 8, 15, 16, 17, 31, 100, 128, 129, 256, 257, 1000, 4099]


def switch(number):
    """Dense runs, ranges and strays, at the ends of the type too; each is probed on both sides."""
    chance = random.Random(number)
    kind, bits = chance.choice(list(TYPES.items()))
    values = set()
    for _ in range(chance.randint(1, 5)):
        start = chance.choice([-4, 0, 100, 2 ** (bits - 1) - 9, chance.getrandbits(bits)])
        values |= {
            (start + n) % 2**bits for n in chance.sample(range(16), chance.choice([1, 9, 16]))
        }
    outcomes = chance.choice([2, 9])
    cases = [
        f"case ({kind}){value}ul: r = {chance.randrange(outcomes)}; break;"
        for value in sorted(values)
    ]
    probes = ", ".join(f"{value}ul" for value in sorted(values))
    return f"""
    __attribute__((noinline)) int switch{number}({kind} x) {{
      int r = 99;
      switch (x) {{ {" ".join(cases)} }}
      return r;
    }}
    void probe{number}(void) {{
      static const unsigned long values[] = {{{probes}}};
      for (int i = 0; i < {3 * len(values)}; i++)
        printf("%d ", switch{number}(values[i / 3] + i % 3 - 1));
      printf("\\n");
    }}
    """


def copy(size):
    return f"""
    void probe_copy{size}(void) {{
      for (int i = 0; i < sizeof bytes; i++) bytes[i] = i % 251 + 1;
      __builtin_memcpy(bytes + one, bytes + 4200 + 2 * one, {size});
      __builtin_memset(bytes + 4200 + one, 0, {size});
      unsigned hash = 0;
      for (int i = 0; i < sizeof bytes; i++) hash = hash * 31 + bytes[i];
      printf("%x\\n", hash);
    }}
    """


SWITCHES = range(24)
PROBES = [*(f"probe{n}" for n in SWITCHES), *(f"probe_copy{size}" for size in SIZES)]
PROGRAM = f"""
int printf(const char *, ...);
unsigned char bytes[8400];
volatile int one = 1;
{"".join(map(switch, SWITCHES))}
{"".join(map(copy, SIZES))}
int main(void) {{ {" ".join(f"{probe}();" for probe in PROBES)} }}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    need("cc", "clang-22")
    folder = tmp_path_factory.mktemp("peer")
    (folder / "program.c").write_text(PROGRAM)
    run("cc", "-w", "program.c", cwd=folder)
    return folder / "program.c", run(folder / "a.out").stdout


@each_target
def test_against_the_host_compiler(target, source, tmp_path, sweep):
    path, expected = source
    for optimize in (False, True) if sweep else (False,):
        assembly = Build(target, optimize, check=True).compile_file(path)
        assert output_of(target, tmp_path, {"program.s": assembly}) == expected
