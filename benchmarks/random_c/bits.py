"""Code as in ciphers and file formats: fields, bytes, carries, and many small globals."""

from random import Random

from .kernels import Kernel
from .statements import INTEGERS, Place, Scope


def _bytes_moved(random: Random, scope: Scope) -> str:
    """A number read or written byte by byte; now and then with a byte amiss, or a store between."""
    size, start = random.choice([2, 4, 4, 8]), random.choice(["0", "3", "i"])
    order = random.choice([[*range(size)], [*range(size)][::-1]])
    if random.random() < 0.2:
        order[random.randrange(size)] = random.randrange(size)
    word, pointer = f"uint{max(8 * size, 32)}_t", random.choice("pq")
    places = [f"{pointer}[{start} + {at}]" for at in order]
    between = random.choice(["", "", "", "q[i] += 3;"])
    if random.random() < 0.5:
        whole = random.choice([scope.leaf(), "0", "0x0102030405060708"])
        stores = [f"{place} = w >> {8 * at};" for at, place in enumerate(places)]
        return f"{{ {word} w = {whole}; {stores[0]} {between} {' '.join(stores[1:])} }}"
    first, *others = (f"({word}){place} << {8 * at}" for at, place in enumerate(places))
    joined = random.choice("|+").join(f"({each})" for each in ("w", *others))
    return f"{{ {word} w = {first}; {between} {random.choice(scope.places).write(joined)} }}"


def _field_expression(random: Random, scope: Scope) -> str:
    bits = random.choice([32, 64])
    a, b = (f"(uint{bits}_t){scope.leaf()}" for _ in range(2))
    at, other = (random.randrange(1, bits) for _ in range(2))
    low = (1 << random.randint(1, bits - at)) - 1
    far = random.choice([4095, 4096, 65535, 65536, 70000, 3000, 1 << at, -(1 << at) % (1 << bits)])
    forms = [
        f"({a} >> {at}) & {low}u",
        f"({a} & {low}u) << {at}",
        f"({a} & ~(uint{bits}_t){low << at}u) | ({b} & {low}u) << {at}",
        f"(int{bits}_t)({a} << {at}) >> {other}",
        f"{a} ^ ({b} << {at} | {b} >> {bits - at})",
        f"{a} << {at} | {b} >> {bits - at}",
        f"{a} {random.choice('+-')} {far}u",
        f"{a} {random.choice(['<', '<=', '>'])} {far}u ? {a} - {far}u : {b}",
        f"{a} & {far}u ? {b} : x",
        f"{a} >> ({b} & {bits - 1}) & 1 ? {b} : x",
        f"x + ({a} + {b} < {a})",
        f"(int{bits}_t){a} < 0 ? {b} : 0",
        f"(int{bits}_t)({a} - {b}) {random.choice(['<', '>', '=='])} 0 ? {a} - {b} : 7",
        f"-(({a} > {b}) {random.choice('&|')} ((int8_t){b} != -3))",
        f"first_uint32_t[{a} >> {at} & 127]",
        f"((unsigned __int128){a} * {b} >> 64) + (uint64_t){a} * {b}",
    ]
    return random.choice(forms)


def bit_fields(random: Random, name: str) -> Kernel:
    """With enough variables, the loop's one block has more live than any CPU has registers."""
    count = random.choice([3, 6, 20])
    own = [Place(f"v{n}", random.choice(INTEGERS)) for n in range(count)]
    shared = [Place(f"{name}_g{n}", random.choice(INTEGERS)) for n in range(4)]
    scope = Scope(random, own + shared, ["i", "x", "p[i]"])
    statements = [
        _bytes_moved(random, scope)
        if random.random() < 0.25
        else random.choice(scope.places).write(_field_expression(random, scope))
        for _ in range(count + 5)
    ]
    variables = " ".join(f"{x.type} {x.text}{random.choice(['', ' = 5'])};" for x in shared)
    declared = " ".join(f"{each.type} {each.write(f'x >> {n}')}" for n, each in enumerate(own))
    head = random.choice(["for (int i = 0; i < n; i++)", "for (unsigned i = n; i--;)"])
    body = "\n".join(statements)
    digest = " + ".join(f"(uint64_t){x.read()} * {2 * n + 3}" for n, x in enumerate(scope.places))
    text = f"""{variables}
__attribute__((noinline)) uint64_t {name}(uint8_t *p, uint8_t *q, int n, uint64_t x) {{
{declared}
{head} {{
{body}
}}
return {digest};
}}"""
    call = f"mix({name}(first_uint8_t, first_uint8_t + 2, n, x + first_uint32_t[n]));"
    return Kernel(text, [call])
