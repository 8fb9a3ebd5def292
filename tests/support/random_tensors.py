"""Random programs on tensors that tempt a bufferiser to update in place, and to leak."""

import random
from itertools import count

SIZES = (8, 4, 2)
"""A slice of a tensor has half its size."""
IDENTITY = "affine_map<(i) -> (i)>"


class Scope:
    """The values in reach: tensors by their sizes, and small indices."""

    def __init__(self, tensors=None, indices=("%c0", "%c1", "%c2")):
        self.tensors = {size: [*(tensors or {}).get(size, ())] for size in SIZES}
        self.indices = [*indices]

    def inner(self, tensors=(), sizes=(), indices=()):
        scope = Scope(self.tensors, [*self.indices, *indices])
        for tensor, size in zip(tensors, sizes, strict=True):
            scope.tensors[size].append(tensor)
        return scope


class Program:
    def __init__(self, seed):
        self.seed, self.rng, self.numbers = seed, random.Random(seed), count()
        self.is_dynamic = seed % 2 == 1
        self.lines, self.functions, self.callees, self.depth = [], [], [], 0

    def type(self, size):
        return f"tensor<{'?' if self.is_dynamic else size}xi64>"

    def types(self, sizes):
        return ", ".join(map(self.type, sizes))

    def size(self, size):
        return f"%c{size}" if self.is_dynamic else str(size)

    def name(self):
        return f"%v{next(self.numbers)}"

    def emit(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def pick(self, scope, size):
        """The latest tensor most often, so that chains form."""
        if not (known := scope.tensors[size]):
            known.append(self.constant(scope, size))
        return known[-1] if self.rng.random() < 0.6 else self.rng.choice(known)

    def scalar(self):
        return self.emit(f"arith.constant {self.rng.randrange(1, 99)} : i64")

    def below(self, scope, limit):
        return self.emit(f"arith.remui {self.rng.choice(scope.indices)}, %c{limit} : index")

    def condition(self, scope):
        return self.emit(f"arith.cmpi eq, {self.below(scope, 2)}, %c0 : index")

    def output(self, scope, size):
        if self.rng.random() < 0.5:
            return self.pick(scope, size)
        return self.emit(f"tensor.empty({f'%c{size}' * self.is_dynamic}) : {self.type(size)}")

    # Each of these gives a new tensor.

    def constant(self, scope, size):
        static = f"tensor<{size}xi64>"
        value = self.emit(f"arith.constant dense<{self.rng.sample(range(99), size)}> : {static}")
        return self.emit(f"tensor.cast {value} : {static} to {self.type(size)}")

    def fill(self, scope, size):
        value, out, t = self.scalar(), self.output(scope, size), self.type(size)
        return self.emit(f"linalg.fill ins({value} : i64) outs({out} : {t}) -> {t}")

    def insert(self, scope, size):
        value, dest, at = self.scalar(), self.pick(scope, size), self.below(scope, size)
        return self.emit(f"tensor.insert {value} into {dest}[{at}] : {self.type(size)}")

    def add(self, scope, size):
        a, b, t = self.pick(scope, size), self.pick(scope, size), self.type(size)
        if self.rng.random() < 0.3:
            return self.emit(f"arith.addi {a}, {b} : {t}")
        out = self.output(scope, size)
        return self.emit(f"linalg.add ins({a}, {b} : {t}, {t}) outs({out} : {t}) -> {t}")

    def mix(self, scope, size):
        """Reads other elements than it writes, through a map or from its body."""
        a, b, t = self.pick(scope, size), self.pick(scope, size), self.type(size)
        subscript = self.rng.choice(["i", f"{size - 1} - i"])
        other = self.rng.choice(["%x", "%y", "%z"])
        out = self.pick(scope, size) if other == "%y" else self.output(scope, size)
        captured = f"%z = tensor.extract {b}[%c0] : {t}" if other == "%z" else ""
        return self.emit(f"""linalg.generic {{iterator_types = ["parallel"],
            indexing_maps = [affine_map<(i) -> ({subscript})>, {IDENTITY}]}}
            ins({a} : {t}) outs({out} : {t}) {{
            ^bb0(%x: i64, %y: i64): {captured}
              %sum = arith.addi %x, {other} : i64
              linalg.yield %sum : i64 }} -> {t}""")

    def part(self, scope, size):
        stride = self.rng.choice([1, 1, 2])
        offset = self.rng.choice([0, 1, self.below(scope, 2)])
        return f"[{offset}] [{self.size(size // 2)}] [{stride}]"

    def sliced(self, whole, part, size):
        types = f"{self.type(size)} to {self.type(size // 2)}"
        return self.emit(f"tensor.extract_slice {whole}{part} : {types}")

    def slice(self, scope, size):
        if size == SIZES[0]:
            return self.insert_slice(scope, size)
        return self.sliced(self.pick(scope, 2 * size), self.part(scope, 2 * size), 2 * size)

    def insert_slice(self, scope, size, whole=None, part=None):
        if size == SIZES[-1]:
            return self.slice(scope, size)
        source, types = (
            self.pick(scope, size // 2),
            f"{self.type(size // 2)} into {self.type(size)}",
        )
        whole, part = whole or self.pick(scope, size), part or self.part(scope, size)
        return self.emit(f"tensor.insert_slice {source} into {whole}{part} : {types}")

    def tile(self, scope, size):
        """Takes a slice, works on it, and puts it back."""
        if size == SIZES[-1]:
            return self.insert(scope, size)
        whole, part = self.pick(scope, size), self.part(scope, size)
        scope.tensors[size // 2].append(self.sliced(whole, part, size))
        self.statements(scope, self.rng.randint(1, 2), size // 2)
        return self.insert_slice(scope, size, whole, part)

    def regroup(self, scope, size):
        static, square = f"tensor<{size}xi64>", f"tensor<2x{size // 2}xi64>"
        flat = self.emit(f"tensor.cast {self.pick(scope, size)} : {self.type(size)} to {static}")
        shape = f"output_shape [2, {size // 2}]"
        rows = self.emit(f"tensor.expand_shape {flat} [[0, 1]] {shape} : {static} into {square}")
        rows = self.emit(f"tensor.insert {self.scalar()} into {rows}[%c1, %c0] : {square}")
        flat = self.emit(f"tensor.collapse_shape {rows} [[0, 1]] : {square} into {static}")
        return self.emit(f"tensor.cast {flat} : {static} to {self.type(size)}")

    def select(self, scope, size):
        a, b = self.pick(scope, size), self.pick(scope, size)
        return self.emit(f"arith.select {self.condition(scope)}, {a}, {b} : {self.type(size)}")

    def forall(self, scope, size):
        if size == SIZES[-1]:
            return self.add(scope, size)
        whole, half, t = self.pick(scope, size), self.type(size // 2), self.type(size)
        other, counter, shared = self.pick(scope, size // 2), self.name(), self.name()
        result = self.emit(
            f"scf.forall ({counter}) in (2) shared_outs({shared} = {whole}) -> {t} {{"
        )
        part = f"[{counter}] [{self.size(size // 2)}] [2]"
        mine = self.sliced(shared, part, size)
        total = self.emit(
            f"linalg.add ins({mine}, {other} : {half}, {half}) outs({mine} : {half}) -> {half}"
        )
        self.lines.append(f"""scf.forall.in_parallel {{
            tensor.parallel_insert_slice {total} into {shared}{part} : {half} into {t} }} }}""")
        return result

    # Each of these gives a tensor of each size in a list.

    def body(self, scope, sizes):
        """Gives the operands of its terminator, with their types."""
        self.depth += 1
        self.statements(scope, self.rng.randint(0, 3), sizes[0])
        self.depth -= 1
        return ", ".join(self.pick(scope, size) for size in sizes), self.types(sizes)

    def results(self, sizes, text):
        self.lines.append(f"{(name := self.name())}:{len(sizes)} = {text}")
        return [f"{name}#{at}" for at in range(len(sizes))]

    def carried(self, scope, sizes):
        names = [self.name() for _ in sizes]
        pairs = zip(names, sizes, strict=True)
        return names, ", ".join(f"{name} = {self.pick(scope, size)}" for name, size in pairs)

    def declared(self, names, sizes):
        return ", ".join(f"{n}: {self.type(size)}" for n, size in zip(names, sizes, strict=True))

    def loop(self, scope, sizes):
        counter, (names, initial) = self.name(), self.carried(scope, sizes)
        trips, dialect = self.rng.choice([0, 2, 2, 4]), self.rng.choice(["scf", "scf", "affine"])
        bounds = f"%c0 to %c{trips} step %c1" if dialect == "scf" else f"0 to {trips}"
        head = (
            f"{dialect}.for {counter} = {bounds} iter_args({initial}) -> ({self.types(sizes)}) {{"
        )
        results = self.results(sizes, head)
        values, types = self.body(scope.inner(names, sizes, [counter]), sizes)
        self.lines.append(f"{dialect}.yield {values} : {types} }}")
        return results

    def while_(self, scope, sizes):
        counter, (names, initial), t = self.name(), self.carried(scope, sizes), self.types(sizes)
        head = f"scf.while ({initial}, {counter} = %c0) : ({t}, index) -> ({t}, index) {{"
        results = self.results([*sizes, None], head)
        values, _ = self.body(scope.inner(names, sizes, [counter]), sizes)
        again = self.emit(f"arith.cmpi ult, {counter}, %c2 : index")
        names, later = [self.name() for _ in sizes], self.name()
        self.lines.append(f"""scf.condition({again}) {values}, {counter} : {t}, index }} do {{
            ^bb0({self.declared(names, sizes)}, {later}: index):""")
        values, _ = self.body(scope.inner(names, sizes, [later]), sizes)
        following = self.emit(f"arith.addi {later}, %c1 : index")
        self.lines.append(f"scf.yield {values}, {following} : {t}, index }}")
        return results[:-1]

    def choice(self, scope, sizes):
        if self.rng.random() < 0.7:
            head, between = f"scf.if {self.condition(scope)} -> ({self.types(sizes)})", ["", "else"]
        else:
            head = f"scf.index_switch {self.below(scope, 4)} -> {self.types(sizes)}"
            between = ["case 0", "case 1", "default"]
        results = self.results(sizes, head)
        for word in between:
            self.lines.append(f"{word} {{")
            self.lines.append("scf.yield {} : {} }}".format(*self.body(scope.inner(), sizes)))
        return results

    def call(self, scope, sizes):
        """Of a new function, whose body may be a loop of branches."""
        outer, self.lines = self.lines, [_INDICES]
        name, names = f"@f{self.seed}_{next(self.numbers)}", [self.name() for _ in sizes]
        inner, t = Scope().inner(names, sizes), self.types(sizes)
        if self.rng.random() < 0.5:
            inner = self.branches(inner, sizes)
        self.lines.append("return {} : {}".format(*self.body(inner, sizes)))
        head = f"{self.rng.choice(['private', ''])} {name}({self.declared(names, sizes)}) -> ({t})"
        self.functions.append("func.func " + head + " {\n" + "\n".join(self.lines) + "\n}\n")
        self.lines = outer
        arguments = ", ".join(self.pick(scope, size) for size in sizes)
        return self.results(sizes, f"func.call {name}({arguments}) : ({t}) -> ({t})")

    def branches(self, scope, sizes):
        values, t = self.body(scope, sizes)
        counter, names, finals = self.name(), *([self.name() for _ in sizes] for _ in range(2))
        label = counter[1:]
        self.lines.append(f"""cf.br ^head{label}(%c0, {values} : index, {t})
            ^head{label}({counter}: index, {self.declared(names, sizes)}):""")
        scope = scope.inner(names, sizes, [counter])
        values, _ = self.body(scope, sizes)
        again = self.emit(f"arith.cmpi ult, {counter}, %c2 : index")
        self.lines.append(f"""cf.cond_br {again}, ^body{label}, ^done{label}({values} : {t})
            ^body{label}:""")
        values, _ = self.body(scope.inner(), sizes)
        following = self.emit(f"arith.addi {counter}, %c1 : index")
        self.lines.append(f"""cf.br ^head{label}({following}, {values} : index, {t})
            ^done{label}({self.declared(finals, sizes)}):""")
        return scope.inner(finals, sizes)

    def show(self, tensor, size):
        unsized = self.emit(f"tensor.cast {tensor} : {self.type(size)} to tensor<?xi64>")
        self.lines.append(f"func.call @show({unsized}) : (tensor<?xi64>) -> ()")

    def statements(self, scope, number, favourite):
        simple = [self.fill, self.insert, self.insert, self.add, self.mix, self.slice]
        simple += [self.insert_slice, self.tile, self.tile, self.regroup, self.select, self.forall]
        nested = [self.loop, self.loop, self.while_, self.choice, self.choice, self.call]
        for _ in range(number):
            size = favourite if self.rng.random() < 0.8 else self.rng.choice(SIZES)
            if self.depth < 2 and self.rng.random() < 0.35:
                sizes = [size, self.rng.choice([size, favourite, 8])][: self.rng.randint(1, 2)]
                for each, size in zip(self.rng.choice(nested)(scope, sizes), sizes, strict=True):
                    scope.tensors[size].append(each)
            else:
                made = self.rng.choice(simple)(scope, size)
                scope.tensors[size].append(made)
            if self.rng.random() < 0.25:
                self.show(self.pick(scope, size), size)


_INDICES = "\n".join(f"%c{each} = arith.constant {each} : index" for each in (0, 1, 2, 4, 8))
SHOW = f"""
func.func @show(%t: tensor<?xi64> {{bufferization.writable = false}}) attributes {{no_inline}} {{
  {_INDICES}
  %size = tensor.dim %t, %c0 : tensor<?xi64>
  scf.for %i = %c0 to %size step %c1 {{
    %x = tensor.extract %t[%i] : tensor<?xi64>
    func.call @print_integer(%x) : (i64) -> ()
  }}
  return
}}
"""


def random_case(seed, statements=6):
    """The functions that it calls, and the ops of a function that prints."""
    program, scope = Program(seed), Scope()
    program.lines.append(_INDICES)
    scope.tensors[8].append(program.add(scope, 8))
    program.statements(scope, statements, 8)
    program.show(scope.tensors[8][-1], 8)
    program.show(program.pick(scope, 4), 4)
    return "".join(program.functions), "\n".join(program.lines)
