"""Affine nests written as Python, which is then both their source and their oracle.

A function has arrays and sizes for parameters, `for` over `range`, and assignments to elements and
to names. A name that a loop updates becomes an `iter_args`.
"""

import ast
from itertools import count

_FLOAT_OPS = {ast.Add: "addf", ast.Sub: "subf", ast.Mult: "mulf", ast.Div: "divf"}
_INTEGER_OPS = {ast.Add: "addi", ast.Sub: "subi", ast.Mult: "muli", ast.BitXor: "xori"}


def as_python(source):
    exec(source, namespace := {})
    return namespace[ast.parse(source).body[0].name]


def as_mlir(source, element="f64", layout=""):
    return "\n".join(_Writer(each, element, layout).text for each in ast.parse(source).body)


class _Writer:
    def __init__(self, function, element, layout):
        self.element, self.lines, self.numbers = element, [], count()
        self.counters, self.values, self.constants = [], {}, {}
        ranks = {
            node.value.id: len(node.slice.elts) if isinstance(node.slice, ast.Tuple) else 1
            for node in ast.walk(function)
            if isinstance(node, ast.Subscript)
        }
        self.types = {
            name: f"memref<{'?x' * rank}{element}{layout and layout(rank)}>"
            for name, rank in ranks.items()
        }
        names = [each.arg for each in function.args.args]
        parameters = ", ".join(f"%{name}: {self.types.get(name, 'index')}" for name in names)
        self.block(function.body)
        constants = [
            f"  {name} = arith.constant {number} : {element}"
            for number, name in self.constants.items()
        ]
        head = f"func.func @{function.name}({parameters}) {{"
        self.text = "\n".join([head, *constants, *self.lines, "  return", "}", ""])

    def write(self, line):
        self.lines.append("  " * (len(self.counters) + 1) + line)

    def define(self, text):
        self.write(f"{(name := f'%{next(self.numbers)}')} = {text}")
        return name

    def block(self, statements):
        for statement in statements:
            if isinstance(statement, ast.For):
                self.loop(statement)
                continue
            if isinstance(statement, ast.AugAssign):
                target = statement.target
                value = self.value(ast.BinOp(target, statement.op, statement.value))
            else:
                target, value = statement.targets[0], self.value(statement.value)
            if isinstance(target, ast.Name):
                self.values[target.id] = value
            else:
                self.write(f"affine.store {value}, {self.element_of(target)}")

    def loop(self, loop):
        bounds = loop.iter.args if len(loop.iter.args) > 1 else [ast.Constant(0), *loop.iter.args]
        head = f"affine.for %{loop.target.id} = {self.bound(bounds[0])} to {self.bound(bounds[1])}"
        head += f" step {bounds[2].value}" if len(bounds) > 2 else ""
        updated = [each.target for each in loop.body if isinstance(each, ast.AugAssign)]
        carried = next((each.id for each in updated if isinstance(each, ast.Name)), None)
        if carried:
            head += f" iter_args(%{carried} = {self.values[carried]}) -> {self.element}"
            result, self.values[carried] = self.define(f"{head} {{"), f"%{carried}"
        else:
            self.write(f"{head} {{")
        self.counters.append(loop.target.id)
        self.block(loop.body)
        if carried:
            self.write(f"affine.yield {self.values[carried]} : {self.element}")
            self.values[carried] = result
        self.counters.pop()
        self.write("}")

    def bound(self, node):
        if isinstance(node, ast.Constant):
            return str(node.value)
        if isinstance(node, ast.Name) and node.id not in self.counters:
            return f"%{node.id}"
        pick, results = (
            (f"{node.func.id} ", node.args) if isinstance(node, ast.Call) else ("", [node])
        )
        names = sorted({n.id for e in results for n in ast.walk(e) if isinstance(n, ast.Name)})
        dimensions = [each for each in names if each in self.counters]
        symbols = [each for each in names if each not in self.counters]

        def listed(prefix):
            first, second = (", ".join(prefix + n for n in each) for each in (dimensions, symbols))
            return f"({first})" + (f"[{second}]" if second else "")

        map_ = f"affine_map<{listed('')} -> ({', '.join(map(ast.unparse, results))})>"
        return f"{pick}{map_}{listed('%')}"

    def index(self, node):
        match node:
            case ast.Name(name):
                return f"%{name}" if name in self.counters else f"symbol(%{name})"
            case ast.BinOp(left, op, right):
                sign = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}[type(op)]
                return f"{self.index(left)} {sign} {self.index(right)}"
        return ast.unparse(node)

    def element_of(self, node):
        subscripts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        array = node.value.id
        return f"%{array}[{', '.join(map(self.index, subscripts))}] : {self.types[array]}"

    def value(self, node):
        is_float = self.element[0] == "f"
        match node:
            case ast.Constant(number):
                number = float(number) if is_float else number
                return self.constants.setdefault(number, f"%c{len(self.constants)}")
            case ast.Name(name) if name in self.counters:
                cast = f"arith.index_cast %{name} : index to "
                if not is_float:
                    return self.define(cast + self.element)
                return self.define(
                    f"arith.sitofp {self.define(cast + 'i32')} : i32 to {self.element}"
                )
            case ast.Name(name):
                return self.values[name]
            case ast.Subscript():
                return self.define(f"affine.load {self.element_of(node)}")
            case ast.Call(ast.Name(name), arguments):
                name = {"sqrt": "math.sqrt", "min": "arith.minimumf"}[name]
            case ast.BinOp(left, op, right):
                name = "arith." + (_FLOAT_OPS if is_float else _INTEGER_OPS)[type(op)]
                arguments = left, right
        return self.define(f"{name} {', '.join(map(self.value, arguments))} : {self.element}")
