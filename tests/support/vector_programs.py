"""Programs that run the cases of `vector_cases` on seeded edge values."""

import re
from math import prod
from random import Random

from .vector_cases import FLOATS

_INPUT = re.compile(r"(%\w+)\{([^{}=]+?)(?: = ([^{}]+))?\}")
_NAN = {"f16": "0x7E00", "bf16": "0x7FC0", "f32": "0x7FC00000", "f64": "0x7FF8000000000000"}
_INFINITY = {"f16": "0x7C00", "bf16": "0x7F80", "f32": "0x7F800000", "f64": "0x7FF0000000000000"}


def _number(type_, random):
    if type_ == "i1":
        return random.choice(("true", "false"))
    if type_ in FLOATS:
        if random.random() < 0.08:
            return random.choice((_NAN[type_], _INFINITY[type_], "-0.0"))
        # The large ones swallow the others and cancel, so the order of a sum shows.
        large = "2048.0" if type_ == "f16" else "1.0e17"
        return random.choice(
            (large, f"-{large}", *(f"{random.uniform(-9, 9):.2f}" for _ in range(6)))
        )
    half = 1 << (63 if type_ == "index" else int(type_.lstrip("sui")) - 1)
    number = random.choice(
        (-half, half - 1, -1, 0, *(random.randrange(-half, half) for _ in range(4)))
    )
    return str(number + half if type_[0] == "u" else number)


def _literal(shape, element, random):
    if not shape:
        return _number(element, random)
    return f"[{', '.join(_literal(shape[1:], element, random) for _ in range(int(shape[0])))}]"


def _input(name, type_, value, random):
    """The ops that make it."""
    if "<" not in type_:
        value = value or _number(type_, random)
        return f"{name} = arith.constant {value}" + ("\n" if type_ == "i1" else f" : {type_}\n")
    sizes, element = re.fullmatch(r"\w+<((?:\d+x)*)(\w+)>", type_).groups()
    shape = sizes.split("x")[:-1]
    if type_.startswith("vector"):
        value = value or f"dense<{_literal(shape, element, random)}>"
        return f"{name} = arith.constant {value} : {type_}\n"
    flat = f"vector<{prod(map(int, shape))}x{element}>"
    return (
        f"{name} = memref.alloca() {{alignment = 64}} : {type_}\n"
        f"{_input(f'{name}_all', flat, None, random)}"
        f"vector.store {name}_all, {name}[%zero, %zero] : {type_}, {flat}\n"
    )


def _print(line):
    value, type_ = line.groups()
    if not type_.startswith("memref"):
        return f"vector.print {value} : {type_}"
    flat = type_.replace("memref<3x4", "vector<12")
    return (
        "%zero = arith.constant 0 : index\n"
        f"%all = vector.load {value}[%zero, %zero] : {type_}, {flat}\n"
        f"vector.print %all : {flat}"
    )


def _function_of(name, body):
    """`@name` makes the inputs of a case, and calls it."""
    inputs = {found[1]: (found[2], found[3]) for found in _INPUT.finditer(body)}
    body = re.sub(r"^print (\S+) : (.*)", _print, _INPUT.sub(r"\1", body), flags=re.MULTILINE)
    parameters = ", ".join(f"{value}: {type_}" for value, (type_, _) in inputs.items())
    types = ", ".join(type_ for type_, _ in inputs.values())
    making = "".join(_input(key, *each, Random(name + key)) for key, each in inputs.items())
    return (
        f"func.func @{name}_on({parameters}) attributes {{no_inline}} {{\n{body}\nreturn\n}}\n"
        f"func.func @{name}() attributes {{no_inline}} {{\n"
        f"%zero = arith.constant 0 : index\n{making}"
        f"func.call @{name}_on({', '.join(inputs)}) : ({types}) -> ()\n"
        'vector.print str "----\\n"\nreturn\n}\n'
    )


def program_of(runs, is_for_mlir=False):
    """`runs` are pairs of a case and an element type. A line of dashes ends the output of each."""
    functions = [
        _function_of(f"case{number}", case.body(type_, is_for_mlir))
        for number, (case, type_) in enumerate(runs)
    ]
    calls = "".join(f"func.call @case{number}() : () -> ()\n" for number in range(len(runs)))
    return f"{''.join(functions)}func.func @main() {{\n{calls}return\n}}\n"
