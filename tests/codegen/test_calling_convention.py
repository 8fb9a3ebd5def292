"""We call GCC's code and it calls ours, with seeded signatures.

One C file holds the callees and another the callers. Each side prints every value that it
receives, so whichever compiler builds which file, the output must be that of GCC alone.
"""

import random

from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, output_of, tools_for

NARROW = ["_Bool", "signed char", "unsigned char", "short", "unsigned short"]
INTEGERS = ["int", "unsigned", "long", "unsigned long", "void *", "__int128"]
FLOATS = ["float", "double"]
STRUCTS = {
    "struct s0": ["signed char"] * 3,
    "struct s1": ["int", "float"],
    "struct s2": ["long", "long"],
    "struct s3": ["double", "double"],
    "struct s4": ["double", "short"],
    "struct s5": ["float", "float", "float"],
    "struct s6": ["double"] * 4,
    "struct s7": ["long", "int", "double", "long", "unsigned char"],
    "struct s8": ["int", "int", "int"],
    "struct s9": ["__int128"],
}
HEADER = """
#include <stdarg.h>
int printf(const char *, ...);
""" + "".join(
    f"{name} {{ {' '.join(f'{kind} m{n};' for n, kind in enumerate(members))} }};\n"
    for name, members in STRUCTS.items()
)


def literal(kind, chance):
    if kind in STRUCTS:
        return f"({kind}){{{', '.join(literal(member, chance) for member in STRUCTS[kind])}}}"
    if kind in FLOATS:
        return f"({kind}){chance.randrange(-9999, 9999) / 8}"
    number = f"{chance.choice([0, chance.getrandbits(64), chance.getrandbits(64)])}ul"
    if kind == "__int128":
        return f"((__int128){chance.getrandbits(62)} << 64 | {number})"
    # Through `zero` the value is no constant, and its high bits must really be cut off.
    return f"({kind})({number}{chance.choice(['', ' + zero'])})"


def shown(kind, value):
    if kind in STRUCTS:
        return "".join(shown(member, f"{value}.m{n}") for n, member in enumerate(STRUCTS[kind]))
    if kind == "__int128":
        return f'printf("%lx:%lx ", (long)({value} >> 64), (long){value});'
    return f'printf("%a ", {value});' if kind in FLOATS else f'printf("%lx ", (long){value});'


def pair(number):
    """A callee, and a function that calls it."""
    chance = random.Random(number)
    scalars = [*NARROW, *INTEGERS, *FLOATS]
    pool = chance.choice([scalars, scalars + FLOATS * 9, [*scalars, *STRUCTS], [*FLOATS, *STRUCTS]])
    fixed = chance.choices(pool, k=chance.choice([1, 3, 7, 9, 14, 22]))
    promoted = [kind for kind in pool if kind not in (*NARROW, "float")]
    extra = chance.choices(promoted, k=chance.choice([0, 0, 4, 13]))
    fixed += ["int"] * bool(extra)
    result = chance.choice(pool)
    parameters = [f"{kind} p{n}" for n, kind in enumerate(fixed)] + ["..."] * bool(extra)
    signature = f"{result} callee{number}({', '.join(parameters)})"

    body = [shown(kind, f"p{n}") for n, kind in enumerate(fixed)]
    if extra:
        body.append(f"va_list rest; va_start(rest, p{len(fixed) - 1});")
        body += [f"{{ {kind} v = va_arg(rest, {kind}); {shown(kind, 'v')} }}" for kind in extra]
        body.append("va_end(rest);")
    callee = f"{signature} {{ {' '.join(body)} return {literal(result, chance)}; }}\n"

    arguments = ", ".join(literal(kind, chance) for kind in fixed + extra)
    function = chance.choice([f"callee{number}", "pointer"])
    caller = f"""{signature};
    void caller{number}(void) {{
      __typeof__(&callee{number}) volatile pointer = callee{number};
      printf("\\n{number}: ");
      {result} r = {function}({arguments});
      {shown(result, "r")}
    }}
    """
    return callee, caller


def program(numbers):
    callees, callers = zip(*map(pair, numbers), strict=True)
    main = f"long zero; int main(void) {{ {' '.join(f'caller{n}();' for n in numbers)} }}"
    start = f"{HEADER}extern long zero;\n"
    return {"callees": start + "".join(callees), "callers": start + "".join(callers) + main}


@each_target
def test_against_gcc(target, tmp_path, sweep):
    need("clang-22")
    for batch in range(12 if sweep else 1):
        sources = program(range(24 * batch, 24 * (batch + 1)))
        theirs, ours = {}, {}
        for side, text in sources.items():
            path = tmp_path / f"{side}.c"
            path.write_text(text)
            theirs[side] = run(tools_for(target).compiler(), "-O1", "-w", "-S", "-o-", path).stdout
            ours[side] = Build(target, optimize=batch % 2 == 1, check=True).compile_file(path)

        def output(callers, callees):
            files = {"callers.s": callers["callers"], "callees.s": callees["callees"]}
            return output_of(target, tmp_path, files).splitlines()

        expected = output(theirs, theirs)
        assert len(expected) == 25
        assert output(ours, theirs) == expected
        assert output(theirs, ours) == expected
