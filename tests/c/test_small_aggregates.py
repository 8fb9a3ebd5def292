"""Unions, small structs and short runs of bytes stay in registers, and hold what GCC's do."""

from random import Random

from lowerdeck.plugins.building import Build
from support import need
from support.c import by_gcc, by_us
from support.native import each_target

_SIZES = {"uint8_t": 1, "uint16_t": 2, "uint32_t": 4, "uint64_t": 8, "float": 4, "double": 8}
_PRELUDE = """#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define KEPT __attribute__((noinline))
static uint64_t mix(uint64_t sum, uint64_t more) { return sum * 1000003 + more; }
"""
_MAIN = """int main(void) {
  for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) {
    unsigned char bytes[48];
    for (int j = 0; j < 48; j++) bytes[j] = j < 24 || j > 24 + i % 17 ? 131 * j + i : bytes[j - 24];
    uint64_t sum = cases[i](bytes, 0x9e3779b97f4a7c15 * (i + 1));
    for (int j = 0; j < 48; j++) sum = mix(sum, bytes[j]);
    printf("%u %llx\\n", i, (unsigned long long)sum);
  }
}
"""


def _overlapping(random, name):
    members = "".join(f"{each} _{each}[{16 // size}]; " for each, size in _SIZES.items())
    lines = [f"union {{ {members}void *pointer[2]; }} u;", "memcpy(&u, bytes, 16);"]
    for _ in range(7):
        kind = random.choice(list(_SIZES))
        member = f"u._{kind}[{random.randrange(16 // _SIZES[kind])}]"
        start, length = random.randrange(9), random.randrange(1, 9)
        if kind in ("float", "double"):
            steps = [f"{member} = x & 1023;"]
        else:
            steps = [f"{member} = x;", f"x = mix(x, {member});", f"x = mix(x, {member}++);"]
        steps += random.sample(
            [
                f"u.pointer[{start % 2}] = (void *)x;",
                f"x = mix(x, (uintptr_t)u.pointer[{start % 2}]);",
                f"memcpy(bytes + 20, u._uint8_t + {start}, {length});",
                f"memset(u._uint8_t + {start}, 0, {length});",
            ],
            1,
        )
        lines.append(random.choice(steps))
    return "", [*lines, "return mix(mix(x, u._uint64_t[0]), u._uint32_t[2]);"]


def _passed(random, name):
    kinds = random.choices([*_SIZES, "float", "float"], k=random.randrange(2, 5))
    fields = "".join(f"{kind} f{at}; " for at, kind in enumerate(kinds))
    sums = ", ".join(f"a.f{at} + b.f{at}" for at in range(len(kinds)))
    add = f"{name}_t a, {name}_t b) {{ return ({name}_t){{{sums}}}; }}"
    declarations = f"""typedef struct {{ {fields}}} {name}_t;
static inline {name}_t {name}_in({add}
KEPT {name}_t {name}_out({add}
KEPT void {name}_at({name}_t *p) {{ p[0] = {name}_in({name}_in(p[0], p[1]), p[1]); }}
"""
    start = ", ".join(f"bytes[{at}]" for at in range(len(kinds)))
    lines = [f"{name}_t a = {{{start}}}, p[2] = {{{name}_out(a, a), a}};", f"{name}_at(p);"]
    lines.append(f"a = {name}_in({name}_in(a, p[0]), a);")
    lines += (f"x = mix(x, a.f{at});" for at in range(len(kinds)))
    return declarations, [*lines, "return x;"]


def _strings(random, name):
    first, second = ('"' + "".join(random.choices(["a", "\\377", "\\0"], k=3)) + '"' for _ in "12")
    lengths = [random.randrange(18) for _ in range(4)]
    orders = [f"strcmp({first}, {second})", "memcmp(bytes, bytes + 1, 1)"]
    orders += (f"{each}({first}, {second}, {lengths[0] % 5})" for each in ("memcmp", "strncmp"))
    lines = [f"const char *first = {first}, *second = {second}, *found;"]
    lines += (f"x = mix(x, ({each} > 0) - ({each} < 0));" for each in orders)
    lines = [lines[0], *(x.replace(first, "first").replace(second, "second") for x in lines[1:])]
    return "", [
        *lines,
        f"x = mix(x, memcmp(bytes, bytes + 24, {lengths[1]}) == 0);",
        "found = strchr(first, 255);",
        f"memmove(bytes + {random.randrange(6)}, bytes + 3, {lengths[2]});",
        f"memset(bytes + 22, x, {lengths[3]});",
        "strcpy((char *)bytes + 42, second);",
        "return mix(mix(x, strlen(first)), found ? found - first : 9);",
    ]


def _program(seed, kinds):
    random, parts = Random(seed), [_PRELUDE]
    names = [f"case{number}" for number in range(len(kinds))]
    for name, kind in zip(names, kinds, strict=True):
        declarations, lines = kind(random, name)
        body = "\n  ".join(lines)
        head = f"KEPT uint64_t {name}(unsigned char *bytes, uint64_t x)"
        parts.append(f"{declarations}{head} {{\n  {body}\n}}\n")
    table = f"uint64_t (*cases[])(unsigned char *, uint64_t) = {{{', '.join(names)}}};\n"
    return "".join([*parts, table, _MAIN])


@each_target
def test_they_hold_what_gccs_do(target, tmp_path, sweep):
    kinds = [_overlapping, _passed, _strings] * (40 if sweep else 3)
    (source := tmp_path / "case.c").write_text(_program(target, kinds))
    assert by_us([source], tmp_path, target, True, check=sweep) == by_gcc(source, tmp_path)


@each_target
def test_they_need_neither_the_stack_nor_a_call(target, tmp_path):
    need("clang-22")
    (source := tmp_path / "case.c").write_text("""#include <string.h>
typedef struct { int key, index; } Item;
typedef struct { float x, y, z; } Point;
typedef struct { const char *start; int length; } Span;
static Point add(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Span rest(Span s) { return (Span){s.start + 1, s.length - 1}; }
int less(Item a, Item b) { return a.key < b.key; }
void swap(Item *a, Item *b) { Item t = *a; *a = *b; *b = t; }
void move(Point *p, Point *by) { *p = add(add(*p, *by), *by); }
int third(Span s) { return *rest(rest(s)).start; }
static int starts(const char *s, const char *with) { return !memcmp(s, with, strlen(with)); }
int is_get(const char *s) { return starts(s, "GET /"); }
""")
    assembly = Build(target).compile_file(source)
    assert not [word for word in ("sp", "memcmp", "strlen") if word in assembly]
