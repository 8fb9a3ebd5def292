"""The kinds of function in a program. Each comes with the calls that exercise it."""

from dataclasses import dataclass
from random import Random

from .statements import INTEGERS, NUMBERS, Place, Scope

LENGTH = 200
"""Of the arrays: each type has `first_TYPE` and `second_TYPE`."""
_KINDS = ["", "static", "static __attribute__((noinline))", "static __attribute__((noinline))"]
_KINDS += ["static inline __attribute__((always_inline))", "static __attribute__((cold))"]


@dataclass(frozen=True)
class Kernel:
    definitions: str
    calls: list[str]
    """Statements for `main`, where `n` is from 0 to 60 and `x` is any number."""


def _locals(random: Random, most: int) -> tuple[list[Place], str, str]:
    """Variables, their declarations, and an expression that depends on them all."""
    places = [Place(f"v{n}", random.choice(NUMBERS)) for n in range(random.randint(1, most))]
    declared = "\n".join(f"{each.type} {each.write(f'x >> {n}')}" for n, each in enumerate(places))
    return places, declared, _digest(places)


def _digest(places: list[Place]) -> str:
    return " + ".join(f"(uint64_t){each.read()} * {2 * n + 3}" for n, each in enumerate(places))


def _loop(random: Random, counter: str, limit: str) -> str:
    """A head whose counter stays between 0 and 63."""
    type_ = random.choice([*INTEGERS, "int", "int"])
    heads = [
        f"= 0; {counter} < {limit}; {counter}++",
        f"= 0; {counter} < {limit}; {counter}++",
        f"= 0; {counter} != {limit}; {counter}++",
        f"= 1; {counter} <= {limit}; {counter} += {random.randint(1, 3)}",
        f"= {limit}; {counter} > 0; {counter}--",
        f"= {limit}; {counter}-- > 0;",
        f"= 0; {counter} < {random.choice([2, 3, 4, 8, 16, 33])}; {counter}++",
    ]
    return f"for ({type_} {counter} {random.choice(heads)})"


def array_loop(random: Random, name: str) -> Kernel:
    """The pointers are `restrict` and apart, or else they may overlap."""
    is_apart = random.random() < 0.5
    types = [random.choice(NUMBERS)] * 2 if random.random() < 0.6 else random.sample(NUMBERS, 2)
    places, declared, digest = _locals(random, random.choice([2, 3, 14]))
    subscripts = ["i", "i", "i", "i + 1", "2 * i", "63 - i", "n", "3", "(uint8_t)(i * 37) % 128"]
    head, is_nest = _loop(random, "i", "n"), random.random() < 0.3
    if is_nest:
        head += f" {_loop(random, 'j', random.choice(['n', 'i']))}"
        subscripts += ["j", "j", "i + j"]
    elements = [
        Place(f"{pointer}[{random.choice(subscripts)}]", type_)
        for pointer, type_ in zip("pq", types, strict=True)
        for _ in range(2)
    ]
    scope = Scope(random, places + elements, ["i", "n", "x"], ["break;", "continue;", "goto out;"])
    last = places[0].write(Scope(random, [], ["i", "x"]).expression())
    qualifier = "restrict " if is_apart else ""
    parameters = f"{types[0]} *{qualifier}p, {types[1]} *{qualifier}q, int n, uint64_t x"
    text = f"""{random.choice(_KINDS)} uint64_t {name}({parameters}) {{
{declared}
{head} {{
{scope.statements(4, random.choice([0, 0, 1]))}
{random.choice([last, ""])}
}}
out: return {digest};
}}"""
    first, second = f"first_{types[0]}", f"{'second' if is_apart else 'first'}_{types[1]}"
    shifts = [(random.randrange(4), random.randrange(4)) for _ in range(2)]
    calls = [f"mix({name}({first} + {a}, {second} + {b}, n, x));" for a, b in shifts]
    if is_apart and types[0] == types[1]:  # The promise ends with the call.
        calls.append(f"mix({name}({second}, {first}, n, x));")
    return Kernel(text, calls)


def simple_loop(random: Random, name: str) -> Kernel:
    """The short loops that a compiler knows by their shape, each with any kind of counter."""
    type_, wide = random.choice(NUMBERS), random.choice(["uint32_t", "uint64_t"])
    fill = random.choice(["0", "0", "-1", "(int8_t)x", "257"])
    mask, step = random.getrandbits(16), random.choice(["+", "-"])
    bodies = [
        f"p[i] = {fill};",
        f"*p++ = {fill}; q[63 - i] = 0;",
        "p[i] = q[i];",
        "*p++ = *q++;",
        "p[64 - i] = q[65 - i];",
        "p[i + 1] = p[i] / 2 + q[i] / 4; sum += (int64_t)p[i + 2];",
        "p[3] = p[3] / 2 + q[i] / 4;",
        "sum = sum * 3 + (int64_t)*q++;",
        "sum = sum * 3 + (int64_t)q[i]; if (sum % 16 == 0) break;",
        "sum += (int64_t)q[(uint32_t)i * (uint32_t)(n % 3) + 1];",
        "if (x >> i & 1) p[1] = i; sum += (int64_t)p[1];",
        f"sum = {name}_digest(q, i) % 1009;",
        f"p[i] = 1; sum = {name}_digest(q, i) % 1009;",
        "x = x * 5 + 1; sum = 0; for (int j = 0; j < n; j++) sum = sum * 3 + (x >> j);",
        f"for ({wide} bits = x >> i; bits; bits &= bits - 1) sum++;",
        f"{wide} bits = x >> i; do sum += 2; while (bits >>= 1);",
        f"small = small {step} i; if (small > 99) small /= 3; sum += small;",
        f"small = (small ^ x >> i) & 1 ? (uint16_t)small >> 1 ^ {mask} : (uint16_t)small >> 1;",
    ]
    qualifier = random.choice(["restrict ", "restrict ", ""])
    parameters = f"{type_} *{qualifier}p, {type_} *{qualifier}q, int n, uint64_t x"
    text = f"""{random.choice(_KINDS[:4])} uint64_t {name}_digest({type_} *q, int n) {{
uint64_t sum = 1;
while (n--) sum = sum * 33 + (int64_t)q[n];
return sum;
}}
{random.choice(_KINDS[:4])} uint64_t {name}({parameters}) {{
uint64_t sum = 0;
{random.choice(["int8_t", "uint8_t", "int16_t", "uint16_t"])} small = x;
{_loop(random, "i", "n")} {{ {random.choice(bodies)} }}
return sum + small + x;
}}"""
    other = f"{'second' if qualifier else 'first'}_{type_} + {random.randrange(4)}"
    return Kernel(text, [f"mix({name}(first_{type_} + 1, {other}, n, x));"])


def _members(random: Random, nested: str | None = None) -> tuple[str, list[Place]]:
    """The body of a struct, and the paths to its numbers."""
    lines, paths = list[str](), list[Place]()
    for number in range(random.choice([1, 2, 2, 3, 4, 6])):
        member, type_, shape = f"m{number}", random.choice(NUMBERS), random.random()
        if shape < 0.15:
            lines.append(f"{type_} {member}[{(length := random.randint(1, 4))}];")
            paths += [Place(f"{member}[{index}]", type_) for index in range(length)]
            continue
        if shape < 0.25:
            type_ = random.choice(["int32_t", "uint32_t"])
        lines.append(f"{type_} {member}{f': {random.randint(2, 20)}' if shape < 0.25 else ''};")
        paths.append(Place(member, type_))
    if nested:
        lines.insert(random.randint(0, len(lines)), f"{nested} inner;")
    return " ".join(lines), paths


def _under(prefix: str, paths: list[Place]) -> list[Place]:
    return [Place(prefix + path.text, path.type) for path in paths]


def _records(random: Random, name: str) -> tuple[str, list[Place], list[Place]]:
    """`struct NAME`, which holds a `struct NAME_part`, and the paths in each."""
    inner, inner_paths = _members(random)
    outer, paths = _members(random, f"struct {name}_part")
    text = f"struct {name}_part {{ {inner} }};\nstruct {name} {{ {outer} }};"
    return text, paths + _under("inner.", inner_paths), inner_paths


def struct_passing(random: Random, name: str) -> Kernel:
    """By value, among enough other arguments to reach the stack, and through a tail call."""
    types, paths, inner_paths = _records(random, name)
    is_whole = random.random() < 0.4
    type_, paths = (f"struct {name}", paths) if is_whole else (f"struct {name}_part", inner_paths)
    extras = [Place(f"e{n}", random.choice(NUMBERS)) for n in range(random.choice([0, 1, 5, 9]))]
    parameters = "".join(f"{each.type} {each.text}, " for each in extras) + f"{type_} a, {type_} b"
    scope = Scope(random, [*_under("a.", paths), *_under("b.", paths), *extras], [], ["return b;"])
    turned = "".join(f"(int16_t){each.read()}, " for each in extras[1:] + extras[:1])
    filled = " ".join(each.write(f"x >> {n % 50}") for n, each in enumerate(_under("a.", paths)))
    given = "".join(f"(int16_t)(x >> {n}), " for n in range(len(extras)))
    text = f"""{types}
{random.choice(_KINDS)} {type_} {name}_step({parameters}) {{
{scope.statements(4)}
return {scope.condition()} ? a : b;
}}
{random.choice(_KINDS)} {type_} {name}_turn({parameters}) {{
{scope.statements(2, 0)}
return {name}_step({turned}b, a);
}}
{random.choice(_KINDS)} uint64_t {name}(int n, uint64_t x) {{
{type_} a, kept[2] = {{0}};
{filled}
{_loop(random, "i", "n")} {{
kept[{random.choice(["0", "i & 1"])}] = a;
a = {name}_turn({given}a, kept[{random.choice(["0", "1", "n & 1"])}]);
}}
return {_digest(_under("a.", paths))};
}}"""
    return Kernel(text, [f"mix({name}(n, x));"])


def typed_aliases(random: Random, name: str) -> Kernel:
    """Pointers of different types that C allows to meet: to a struct, its part and a byte."""
    types, paths, inner_paths = _records(random, name)
    type_ = random.choice(INTEGERS)
    other_sign = type_[1:] if type_.startswith("u") else f"u{type_}"
    places = [*_under("whole->record.", paths), *_under("part->", inner_paths)]
    places += [Place("whole->count", type_), Place("*count", other_sign)] * 3
    places.append(Place(f"bytes[{random.choice(['0', 'i % sizeof *count'])}]", "uint8_t"))
    scope = Scope(random, places, ["i", "x"], ["*part = spare;", "spare = whole->record.inner;"])
    parameters = f"struct {name}_box *whole, struct {name}_part *part, {other_sign} *count"
    text = f"""{types}
struct {name}_box {{ struct {name} record; {type_} count; }} {name}_data[2];
{random.choice(_KINDS)} uint64_t {name}({parameters}, unsigned char *bytes, int n, uint64_t x) {{
struct {name}_part spare = *part;
uint64_t sum = 0;
{_loop(random, "i", "n")} {{
{scope.statements(5)}
sum = sum * 3 + {scope.leaf()};
}}
return sum + {_digest(places[:-1])};
}}"""
    one, other = f"{name}_data[0]", f"{name}_data[x & 1]"
    pointers = f"&{one}, &{other}.record.inner, (void *)&{other}.count, (void *)&{one}.count"
    return Kernel(text, [f"mix({name}({pointers}, n, x));"])


def union_punning(random: Random, name: str) -> Kernel:
    """A member is written and another read, in a local, an argument and through a pointer."""
    size, types = random.choice([8, 8, 16, 24]), random.sample(INTEGERS, 3)
    lengths = [size * 8 // int(type_.partition("int")[2][:-2]) for type_ in types]
    members = " ".join(f"{types[n]} m{n}[{length}];" for n, length in enumerate(lengths))
    paths = [
        Place(f"m{n}[{random.choice([0, length - 1, length // 2, f'i % {length}'])}]", types[n])
        for n, length in enumerate(lengths)
        for _ in range(2)
    ]
    copies = ["u = *p;", "*p = u;", "u.real = (int16_t)x;", "memcpy(&x, p, sizeof x);"]
    scope = Scope(random, [*_under("u.", paths), *_under("p->", paths)], ["i", "x"], copies)
    text = f"""union {name} {{ {members} double real; }} {name}_data;
{random.choice(_KINDS)} union {name} {name}(union {name} u, union {name} *p, int n, uint64_t x) {{
{_loop(random, "i", "n")} {{
{scope.statements(5)}
}}
return u;
}}"""
    call = f"union {name} u = {name}({name}_data, &{name}_data, n, x);"
    return Kernel(text, [f"{{ {call} mix_bytes(&u, {size}); mix_bytes(&{name}_data, {size}); }}"])


def _transition(scope: Scope, count: int) -> str:
    condition, (first, second) = scope.condition(0), scope.random.choices(range(count), k=2)
    return scope.random.choice(
        [
            f"state = {condition} ? {first} : {second};",
            f"if {condition} state = {first};",
            f"if {condition} state = {first}; else state = {scope.leaf()} & 1;",
        ]
    )


def interpreter(random: Random, name: str) -> Kernel:
    """Dispatch by computed `goto`, or a state machine in a `switch`."""
    places, declared, digest = _locals(random, random.choice([3, 16]))
    scope, count = Scope(random, places, ["x", "*at"]), random.randint(2, 7)
    if random.random() < 0.6:
        labels = ", ".join(f"&&op{n}" for n in range(count))
        step = f"if (++at > code + n) goto out; goto *table[*at % {count}];"
        handlers = "\n".join(f"op{n}: {scope.statements(2)}\n{step}" for n in range(count))
        body = f"static const void *const table[] = {{{labels}}};\n{step}\n{handlers}"
    else:
        cases = "\n".join(
            f"case {n}: {scope.statements(2, 0)}\n{_transition(scope, count)} break;"
            for n in range(count)
        )
        body = f"for (int state = 0; at < code + n; at++) switch (state) {{\n{cases}\n}}"
    kind = random.choice(_KINDS[:3])  # Labels that have addresses cannot be inlined.
    text = f"""{kind} uint64_t {name}(const uint8_t *code, int n, uint64_t x) {{
{declared}
const uint8_t *at = code;
{body}
out: return {digest} + (at - code);
}}"""
    return Kernel(text, [f"mix({name}(first_uint8_t, n, x));"])


KERNELS = [array_loop, simple_loop] * 3 + [
    struct_passing,
    typed_aliases,
    union_punning,
    interpreter,
]
