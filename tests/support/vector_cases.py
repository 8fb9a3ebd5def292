"""Small uses of each op of the `vector` dialect, for any element type.

A case is text in which `T` is the element type. Each `%name{type}` is an input that holds edge
values, and `%name{type = value}` one that holds that value. They are arguments, so that neither
compiler folds them. A line that starts with `print` shows a value or a `memref`.
"""

import re
from dataclasses import dataclass

INTEGERS = ("i1", "i8", "i16", "i32", "i64", "index")
FLOATS = ("f16", "bf16", "f32", "f64")
NUMBERS = INTEGERS + FLOATS
IN_BYTES = NUMBERS[1:]
"""MLIR takes a `memref` of `i1` for packed bits in some accesses, and for bytes in others."""

SIZED = tuple(each for each in NUMBERS if each != "index")
"""MLIR fails to lower some ops on `index`."""

INTEGER_KINDS = ("add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui")
FLOAT_KINDS = ("add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf")


@dataclass(frozen=True)
class Case:
    text: str
    types: tuple = NUMBERS
    for_mlir: dict | None = None
    """Replacements that say the same in words which MLIR can lower."""

    def body(self, type_, is_for_mlir):
        text = self.text
        for old, new in (self.for_mlir or {}).items() if is_for_mlir else ():
            assert old in text
            text = text.replace(old, new)
        return re.sub(r"(?<![A-Z])T\b", type_, text)


def shown(op, type_, types=NUMBERS, for_mlir=None):
    return Case(f"%r = {op}\nprint %r : {type_}", types, for_mlir)


def vec(shape, element="T"):
    return f"vector<{shape}x{element}>" if shape else f"vector<{element}>"


def given(name, shape, element="T"):
    return f"%{name}{{{vec(shape, element)}}}"


def at(*numbers):
    return ", ".join(f"%at{str(n).replace('-', '_')}{{index = {n}}}" for n in numbers)


def reshaped(op, before, after, between="", arrow="to"):
    return shown(
        f"vector.{op} {given('a', before)}{between} : {vec(before)} {arrow} {vec(after)}",
        vec(after),
    )


def shapes():
    yield shown("vector.broadcast %a{T} : T to vector<2x3xT>", vec("2x3"))
    yield shown("vector.broadcast %a{T} : T to vector<T>", vec(""))
    for before, after in (("", "3"), ("3", "2x3"), ("2x1", "2x2x3")):
        yield reshaped("broadcast", before, after)
    yield reshaped("shape_cast", "2x3", "3x1x2")
    yield reshaped("shape_cast", "1x1", "")
    yield reshaped("transpose", "2x3x2", "3x2x2", ", [1, 2, 0]")
    slice_ = " {offsets = [1, 1], sizes = [2, 1], strides = [1, 1]}"
    yield reshaped("extract_strided_slice", "3x2x2", "2x1x2", slice_)
    yield reshaped("interleave", "2x2", "2x4", f", {given('b', '2x2')}", "->")
    yield reshaped("interleave", "", "2", f", {given('b', '')}", "->")
    yield shown(
        f"vector.insert_strided_slice {given('a', '2')}, {given('b', '2x4')}"
        " {offsets = [1, 1], strides = [1]} : vector<2xT> into vector<2x4xT>",
        vec("2x4"),
    )
    for first, second, rows, result in (("2x2", "1x2", "2, 0, 2", "3x2"), ("", "", "1, 0", "2")):
        operands = f"{given('a', first)}, {given('b', second)}"
        yield shown(
            f"vector.shuffle {operands} [{rows}] : {vec(first)}, {vec(second)}", vec(result)
        )
    yield Case(
        f"%r:2 = vector.deinterleave {given('a', '2x4')} : vector<2x4xT> -> vector<2x2xT>\n"
        "print %r#0 : vector<2x2xT>\nprint %r#1 : vector<2x2xT>",
        SIZED,
    )
    yield Case(
        f"%e:4 = vector.to_elements {given('a', '2x2')} : vector<2x2xT>\n"
        "%r = vector.from_elements %e#3, %e#0, %b{T} : vector<3x1xT>\nprint %r : vector<3x1xT>"
    )
    yield shown("vector.step : vector<5xT>", vec("5"), ("index",))
    for before, after in (
        ("2x2xi32", "2x8xi8"),
        ("16xi1", "2xi8"),
        ("2xi8", "4xi4"),
        ("f32", "i32"),
    ):
        before, after = f"vector<{before}>", f"vector<{after}>"
        yield shown(f"vector.bitcast %a{{{before}}} : {before} to {after}", after, ("i8",))


def positions():
    for whole, position, part, static in (
        ("", "", "T", None),
        ("2x3", "1, 2", "T", None),
        ("2x3", f"1, {at(2)}", "T", None),
        ("2x3", "1", vec("3"), None),
        ("2x3", at(1, 0), "T", "1, 0"),
        ("3x2x2", f"{at(2)}, 1", vec("2"), "2, 1"),
    ):
        same = static and {f"[{position}]": f"[{static}]"}
        source = f"{given('a', whole)}[{position}]"
        yield shown(f"vector.extract {source} : {part} from {vec(whole)}", part, for_mlir=same)
        insert = f"vector.insert %b{{{part}}}, {source} : {part} into {vec(whole)}"
        yield shown(insert, vec(whole), for_mlir=same)


def masks():
    for sizes, shape in (([3], "5"), ([-1], "2"), ([1, 7], "2x3"), ([2, 1, 1], "2x2x2"), ([1], "")):
        mask = vec(shape, "i1")
        yield shown(f"vector.create_mask {at(*sizes)} : {mask}", mask, ("i1",))
    for sizes, shape in (([1, 2], "2x3"), ([0], ""), ([0, 0], "2x2")):
        yield shown(f"vector.constant_mask {sizes} : {vec(shape, 'i1')}", vec(shape, "i1"), ("i1",))
    yield shown(
        f"vector.mask {given('m', '4', 'i1')}, {given('b', '4')}"
        f" {{ vector.yield {given('a', '4')} : vector<4xT> }} : vector<4xi1> -> vector<4xT>",
        vec("4"),
    )


def masked(op, shape, result):
    mask = vec(shape, "i1")
    return f"vector.mask %m{{{mask}}} {{ {op} }} : {mask}" + (f" -> {result}" if result else "")


def reductions():
    for kinds, types in ((INTEGER_KINDS, INTEGERS), (FLOAT_KINDS, FLOATS)):
        for number, kind in enumerate(kinds):
            start = ", %b{T}" if number % 2 else ""
            op = f"vector.reduction <{kind}>, {given('a', '4')}{start} : vector<4xT> into T"
            yield shown(op, "T", types)
            if kind not in ("minimumf", "maximumf"):  # MLIR's neutral values for these are not.
                yield shown(masked(op, "4", "T"), "T", tuple(t for t in types if t in SIZED))
            op = f"vector.multi_reduction <{kind}>, {given('a', '2x2')}, {given('b', '2')} [0]"
            yield shown(f"{op} : vector<2x2xT> to vector<2xT>", vec("2"), types)
    yield shown(f"vector.reduction <add>, {given('a', '')} : vector<T> into T", "T")
    for reduced, result in (("0, 2", vec("3")), ("0, 1, 2", "T")):
        op = f"vector.multi_reduction <add>, {given('a', '2x3x2')}, %b{{{result}}} [{reduced}]"
        yield shown(op := f"{op} : vector<2x3x2xT> to {result}", result)
    yield shown(masked(op, "2x3x2", "T"), "T", SIZED)
    for inclusive, along, shape, rest in (("true", 1, "2x3", "2"), ("false", 0, "3x2", "2")):
        yield Case(
            f"%r:2 = vector.scan <add>, {given('a', shape)}, {given('b', rest)}"
            f" {{inclusive = {inclusive}, reduction_dim = {along}}} : {vec(shape)}, {vec(rest)}\n"
            f"print %r#0 : {vec(shape)}\nprint %r#1 : {vec(rest)}"
        )


def contraction(subscripts, sizes, factors="T", kind="add"):
    """`subscripts` are as in `einsum`."""
    *_, kept = operands = re.split(",|->", subscripts)
    maps = ", ".join(f"affine_map<({', '.join(sizes)}) -> ({', '.join(o)})>" for o in operands)
    kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in sizes)
    lhs, rhs, acc = ("x".join(str(sizes[loop]) for loop in each) for each in operands)
    result = vec(acc) if acc else "T"
    return (
        f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{kinds}],"
        f" kind = #vector.kind<{kind}>}} {given('a', lhs, factors)}, {given('b', rhs, factors)},"
        f" %c{{{result}}} : {vec(lhs, factors)}, {vec(rhs, factors)} into {result}"
    ), result


def products():
    fused = ("f32", "f64")
    a, b, c = (given(name, "2x2") for name in "abc")
    yield shown(f"vector.fma {a}, {b}, {c} : vector<2x2xT>", vec("2x2"), fused)
    outer, types = (
        f"vector.outerproduct {given('a', '2')}, {given('b', '3')}",
        "vector<2xT>, vector<3xT>",
    )
    yield shown(f"{outer} : {types}", vec("2x3"))
    outer += f", {given('c', '2x3')}"
    yield shown(f"{outer} : {types}", vec("2x3"), INTEGERS + fused)
    yield shown(masked(f"{outer} : {types}", "2x3", vec("2x3")), vec("2x3"), INTEGERS + fused)
    yield shown(f"{outer} {{kind = #vector.kind<maxsi>}} : {types}", vec("2x3"), INTEGERS)
    yield shown(f"vector.outerproduct {given('a', '3')}, %b{{T}} : vector<3xT>, T", vec("3"))
    for subscripts, sizes in (
        ("i,i->", {"i": 3}),
        ("ij,ji->", {"i": 2, "j": 2}),
        ("ki,k->i", {"i": 2, "k": 3}),
        ("ik,jk->ji", {"i": 2, "j": 2, "k": 2}),
        ("bik,bkj->bij", {"b": 2, "i": 1, "j": 2, "k": 2}),
        ("ikl,lk->i", {"k": 2, "i": 2, "l": 2}),
    ):
        yield shown(*contraction(subscripts, sizes), SIZED)
    for narrow, extend, wide in (("i8", "extsi", "i32"), ("f16", "extf", "f32")):
        op, result = contraction("ik,kj->ij", {"i": 2, "j": 2, "k": 2}, narrow)
        a, b, factor = given("a", "2x2", narrow), given("b", "2x2", narrow), vec("2x2", narrow)
        cast = f"arith.{extend} {{}} : {factor} to {result}"
        extended = {
            f"{a}, {b}": "%x, %y",
            f"{factor}, {factor}": f"{result}, {result}",
            "%r =": f"%x = {cast.format(a)}\n%y = {cast.format(b)}\n%r =",
        }
        yield shown(op, result, (wide,), extended)
    op, result = contraction("ik,k->i", {"i": 2, "k": 3})
    yield shown(masked(op, "2x3", result), result, INTEGERS[:-1])


LOOPED = shown(*contraction("ik,jk->ij", {"i": 5, "j": 7, "k": 15}), ("f32", "i16"))
"""Too large to be unrolled."""


MATRIX = "memref<3x4xT>"
VIEW = "memref<?x?xT, strided<[?, ?], offset: ?>>"
ROWS = "memref<?x?xT>"
_VIEWS = {
    MATRIX: f"%v = memref.cast %whole{{{MATRIX}}} : {MATRIX} to {MATRIX}\n",
    ROWS: f"%v = memref.cast %whole{{{MATRIX}}} : {MATRIX} to {ROWS}\n",
    VIEW: f"%v = memref.subview %whole{{{MATRIX}}}[{at(1, 0)}] [{at(2, 2)}] [{at(1, 2)}]"
    f" : {MATRIX} to {VIEW}\n",
}


def reading(op, type_, array=MATRIX, for_mlir=None):
    return Case(f"{_VIEWS[array]}%r = {op}\nprint %r : {type_}", IN_BYTES, for_mlir)


def writing(op, array=MATRIX, for_mlir=None):
    return Case(f"{_VIEWS[array]}{op}\nprint %whole : {MATRIX}", IN_BYTES, for_mlir)


def accesses():
    place, data, mask = f"%v[{at(1, 2)}]", given("a", "5"), given("m", "5", "i1")
    yield reading(f"vector.load {place} : {MATRIX}, vector<5xT>", vec("5"))
    yield reading(f"vector.load {place} {{alignment = 1}} : {ROWS}, vector<T>", vec(""), ROWS)
    yield writing(f"vector.store {data}, {place} : {ROWS}, vector<5xT>", ROWS)
    block = f"vector.load {place} : {ROWS}, vector<2x2xT>"
    transfer = {"vector.load": "vector.transfer_read", f" : {ROWS},": f", %p{{T}} : {ROWS},"}
    yield reading(block, vec("2x2"), ROWS, transfer)
    transfer = {
        "vector.store": "vector.transfer_write",
        f"{ROWS}, vector<2x2xT>": f"vector<2x2xT>, {ROWS}",
    }
    yield writing(
        f"vector.store {given('a', '2x2')}, {place} : {ROWS}, vector<2x2xT>", ROWS, transfer
    )
    types = f"{MATRIX}, vector<5xi1>, vector<5xT>"
    for load, store in (("maskedload", "maskedstore"), ("expandload", "compressstore")):
        yield reading(f"vector.{load} {place}, {mask}, {data} : {types} into vector<5xT>", vec("5"))
        yield writing(f"vector.{store} {place}, {mask}, {data} : {types}")
    for size in (4, 5):
        made = f"%k = vector.create_mask {at(size)} : vector<5xi1>\n"
        yield writing(f"{made}vector.maskedstore {place}, %k, {data} : {types}")
    place += "[%i{vector<5xi8> = dense<[3, -2, 0, 3, -6]>}]"
    types = f"{MATRIX}, vector<5xi8>, vector<5xi1>, vector<5xT>"
    yield reading(f"vector.gather {place}, {mask}, {data} : {types} into vector<5xT>", vec("5"))
    yield writing(f"vector.scatter {place}, {mask}, {data} : {types}")
    yield reading(
        f"vector.gather %v[{at(0, 1)}][%i{{vector<2x2xindex> = dense<[[9, 1], [0, 4]]>}}],"
        f" {given('m', '2x2', 'i1')}, {given('a', '2x2')}"
        f" : {ROWS}, vector<2x2xindex>, vector<2x2xi1>, vector<2x2xT> into vector<2x2xT>",
        vec("2x2"),
        ROWS,
    )
    cast = f"%c = vector.type_cast %v : {MATRIX} to memref<vector<3x4xT>>\n"
    yield writing(f"{cast}memref.store {given('a', '3x4')}, %c[] : memref<vector<3x4xT>>")
    yield Case(
        "%s = memref.alloca() : memref<2xvector<2x3xT>>\n"
        f"memref.store {given('a', '2x3')}, %s[{at(1)}] : memref<2xvector<2x3xT>>\n"
        "%c = vector.type_cast %s : memref<2xvector<2x3xT>> to memref<2x2xvector<3xT>>\n"
        f"%r = vector.load %c[{at(1, 1)}] : memref<2x2xvector<3xT>>, vector<3xT>\n"
        "print %r : vector<3xT>"
    )


def transfers():
    for array, indices, shape, subscripts, mask, in_bounds in (
        (MATRIX, (2, 3), "", "", None, ""),
        (MATRIX, (1, 0), "2x3", "i, j", None, "true, true"),
        (ROWS, (1, 2), "3", "j", None, "false"),
        (ROWS, (0, 1), "3", "j", "3", "false"),
        (ROWS, (1, 1), "3", "i", "3", "false"),
        (ROWS, (0, 0), "2x2", "j, i", None, "false, false"),
        (ROWS, (2, 2), "3x2", "j, i", None, "false, false"),
        (ROWS, (3, 0), "1x2", "i, j", None, "false, true"),
        (ROWS, (1, 2), "3x2", "j, i", "2x3", "false, true"),
        (VIEW, (1, 0), "2x3", "i, j", None, "false, false"),
        (VIEW, (0, 0), "2x2", "i, j", None, "true, true"),
        (MATRIX, (1, 1), "2x3", "0, i", "3", "true, false"),
        (MATRIX, (1, 1), "2", "0", None, "true"),
    ):
        how = (
            f"{{permutation_map = affine_map<(i, j) -> ({subscripts})>, in_bounds = [{in_bounds}]}}"
        )
        place, lanes = f"%v[{at(*indices)}]", vec(shape)
        operand = f", {given('m', mask, 'i1')}" if mask else ""
        read = f"vector.transfer_read {place}, %p{{T}}{operand} {how} : {array}, {lanes}"
        write = (
            f"vector.transfer_write {given('a', shape)}, {place}{operand} {how} : {lanes}, {array}"
        )
        yield reading(read, lanes, array)
        if "0" not in subscripts:
            yield writing(write, array)
        if mask == "2x3":
            yield reading(masked(read.replace(operand, ""), mask, lanes), lanes, array)
            yield writing(masked(write.replace(operand, ""), mask, None), array)
    for sizes in ((2, 3), (2, 2), (1, 9)):
        yield writing(
            f"%k = vector.create_mask {at(*sizes)} : vector<2x3xi1>\n"
            f"vector.transfer_write {given('a', '2x3')}, %v[{at(0, 1)}], %k"
            f" : vector<2x3xT>, {MATRIX}"
        )


def printing():
    yield Case(
        'vector.print str "caf\\C3\\A9 100%d"\nvector.print punctuation <open>\n'
        "vector.print %a{T} : T punctuation <comma>\n"
        f"vector.print {given('b', '2')} : vector<2xT> punctuation <no_punctuation>\n"
        "vector.print punctuation <close>\nvector.print punctuation <newline>"
    )
    yield Case(f"print {given('a', '3')} : vector<3xT>", ("ui8", "si16", "i4", "i24", "ui64"))


CASES = [
    case
    for family in (shapes, positions, masks, reductions, products, accesses, transfers, printing)
    for case in family()
]
