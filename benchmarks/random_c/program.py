"""A whole program: some kernels, and a `main` that prints a line for each."""

import re
from random import Random

from .bits import bit_fields
from .kernels import KERNELS, LENGTH
from .statements import NUMBERS, Place

_START = """#include <stdint.h>
#include <stdio.h>
#include <string.h>
static uint64_t digest;
static volatile int lengths[] = {0, 1, 2, 7, 16, 37, 60};
static void mix(uint64_t value) { digest = (digest ^ value) * 0x100000001b3 + (digest >> 40); }
static __attribute__((noinline)) void mix_bytes(const void *bytes, int count) {
  for (int n = 0; n < count; n++) mix(((const unsigned char *)bytes)[n]);
}"""


def generate(seed: int, kernels: int = 4) -> str:
    random = Random(seed)
    chosen = [
        random.choice([*KERNELS, bit_fields])(random, f"k{number}") for number in range(kernels)
    ]
    definitions, body = [_START], list[str]()
    types = {each for kernel in chosen for each in _array_types(" ".join(kernel.calls))}
    for type_ in sorted(types):
        for array in (f"first_{type_}", f"second_{type_}"):
            definitions.append(f"{type_} {array}[{LENGTH}];")
            value = f"digest >> {random.choice([0, 20, 57])}"
            body.append(f"for (volatile int n = 0; n < {LENGTH}; n++) {{")
            body.append(f"mix(n); {Place(f'{array}[n]', type_).write(value)} }}")
    for number, kernel in enumerate(chosen):
        definitions.append(kernel.definitions)
        body.append("for (volatile int run = 0; run < 21; run++) {")
        body += [
            "int n = lengths[run % 7]; mix(run); uint64_t x = digest >> run * 3;",
            *kernel.calls,
        ]
        for type_ in sorted(_array_types(" ".join(kernel.calls))):
            body += [f"mix_bytes({a}_{type_}, sizeof {a}_{type_});" for a in ("first", "second")]
        body.append(f'}}\nprintf("k{number} %llx\\n", (unsigned long long)digest);')
    return "\n".join([*definitions, "int main(void) {", *body, "}\n"])


def _array_types(text: str) -> set[str]:
    return set(re.findall(rf"(?:first|second)_({'|'.join(NUMBERS)})", text))
