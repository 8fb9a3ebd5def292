"""Seeded mutations of clang's IR, each judged by the validator and by running clang's build."""

import re
from random import Random

from lowerdeck.checkers.validation import Outcome
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import parse_module
from support import need, run
from support.validation import verdicts

KERNELS = """
typedef unsigned U;
U hash(U *a, U n, U k) { for (U i = 0; i < n % 16; i++) k = (k << 5) + k ^ a[i]; return k; }
U clamp(U *a, U n, U k) { int x = n - a[0]; return x < -7 ? k | 3 : x > 90 ? a[1] : x / 4; }
U shift(U *a, U n, U k) { for (U i = n & 7; i; i--) a[i] = a[i - 1]; *a = k; return a[2]; }
U find(U *a, U n, U k) { U i = 0; while (i < 12 && (a[i] & 3) != (k & 3)) i++; return i + n; }
U pick(U *a, U n, U k) {
  switch (n & 7) { case 0: a[1] = k; break; case 2: a[k & 3] += 2; case 5: return a[2] >> 1; }
  return a[1] - (signed char)k;
}
"""
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
typedef unsigned U, Kernel(U *, U, U);
extern Kernel NAMES;
Kernel *kernels[] = {NAMES};
static U draw(void) { return rand() % 3 ? rand() % 200 - 20 : rand() * 2u + rand() % 2; }
int main(void) {
  for (U n = 0; n < sizeof kernels / sizeof *kernels; n++) {
    U digest = 0, memory[64], status;
    if (fork()) { wait((int *)&status); if (status) write(1, "fails\\n", 6); continue; }
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 30000}}, 0);
    for (int turn = 0; turn < 300; turn++) {
      for (int i = 0; i < 64; i++) memory[i] = draw();
      digest = digest * 31 + kernels[n](memory + 24, draw(), draw());
      for (int i = 0; i < 64; i++) digest = digest * 31 + memory[i];
    }
    printf("%u\\n", digest), exit(0);
  }
}
"""
MUTATIONS = [
    (r"= (?:add|sub|xor|or|and)( nuw| nsw| disjoint)* ", ["= add ", "= sub ", "= or ", "= xor "]),
    (r"icmp (samesign )?\w+", ["icmp eq", "icmp ne", "icmp ult", "icmp sle", "icmp ugt"]),
    (r"(?<=, )-?\d+$", ["0", "1", "2", "5"]),
    (r"= [la]shr|= shl( nuw| nsw)*", ["= lshr", "= ashr", "= shl"]),
    (r"= [sz]ext( nneg)?", ["= sext", "= zext"]),
    (r"^  store .*", [""]),
    (r"(label %\d+), (label %\d+)", [r"\2, \1"]),
    (r"(?<=i32 )%[12]\b(?=[,\n])", ["%1", "%2"]),
]


def mutated(function, random):
    head, body = function.split("\n", 1)
    while True:
        pattern, replacements = random.choice(MUTATIONS)
        if places := [*re.finditer(pattern, body, re.M)]:
            place = random.choice(places)
            if (new := place.expand(random.choice(replacements))) != place[0]:
                return f"{head}\n{body[: place.start()]}{new}{body[place.end() :]}"


def module_of(functions):
    return "".join(re.sub(r"@\w+", f"@f{n}", each, count=1) for n, each in enumerate(functions))


def test_no_wrong_mutant_is_proved_and_most_are_refuted(tmp_path, sweep):
    need("clang-22")
    flags = "-O1", "-fno-strict-aliasing", "-fno-builtin", "-S", "-emit-llvm", "-xc", "-", "-o-"
    text = re.sub(r", !.*| #\d+| +;.*", "", run("clang-22", *flags, stdin=KERNELS).stdout)
    text = text.replace("inbounds nuw", "inbounds")
    kernels, random = re.findall(r"^define .*?^}\n", text, re.M | re.S), Random(1)
    originals = kernels * (40 if sweep else 4)
    mutants = [mutated(each, random) for each in originals]
    count = len(mutants)

    (tmp_path / "all.ll").write_text(module_of([*originals, *mutants]))
    names = ", ".join(f"f{n}" for n in range(2 * count))
    (tmp_path / "main.c").write_text(DRIVER.replace("NAMES", names))
    run("clang-22", "-w", "all.ll", "main.c", cwd=tmp_path)
    digests = run(tmp_path / "a.out").stdout.split()
    assert len(digests) == 2 * count and "fails" not in digests[:count]

    texts = (module_of(each).encode() for each in (originals, mutants))
    found = verdicts(
        *(parse_module(new_context(), LLFrontend(promises=True), t, "f") for t in texts)
    )
    wrong = [found[f"f{n}"].outcome for n in range(count) if digests[n] != digests[count + n]]
    print(f"of {count}, {len(wrong)} are wrong and {wrong.count(Outcome.REFUTED)} of those refuted")
    assert len(wrong) > count // 2
    assert set(wrong) <= {Outcome.REFUTED, Outcome.UNKNOWN}
    assert wrong.count(Outcome.REFUTED) >= 0.9 * len(wrong)
