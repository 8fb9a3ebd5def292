"""Fires each rule of a selector on its own source, and runs the code on edge values."""

import math
import random
import struct
from dataclasses import dataclass
from importlib import import_module
from itertools import dropwhile, islice, product

from lowerdeck.analysis.folding import fold, signed, unsigned
from lowerdeck.checkers.rules.cases import typings, variables_of
from lowerdeck.checkers.rules.trial import IMMEDIATE_LIMITS, Undefined, edge_values, value_of
from lowerdeck.dialects import ext
from lowerdeck.dialects.ext import build
from lowerdeck.dialects.interfaces import Inexpressible, Operator, integer_type
from lowerdeck.dialects.interfaces.stock.llvm import LLVMVocabulary
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from lowerdeck.rewriting import current_rewriter
from lowerdeck.rewriting.constants import ConstantPool
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rules import Rule
from lowerdeck.rewriting.rules.nodes import AnyConstant, AnyValue, Bindings, Output
from lowerdeck.rewriting.rules.selection_nodes import Ask, OfKind, bits_in
from lowerdeck.rewriting.rules.terms import Requirement
from lowerdeck.runtime.toolchain import toolchain
from lowerdeck.transforms.codegen.function import SelectionPass, select_function
from lowerdeck.transforms.codegen.pipeline import DIALECTS
from lowerdeck.transforms.codegen.selection import is_float
from lowerdeck.transforms.codegen.unit import Unit
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, f32, f64, i1, i64
from xdsl.ir import Block, Region

from . import need, run
from .native import ZICOND

RICHEST = {"x86_64": "x86-64-v3", "aarch64": "armv8-a", "riscv64": "rv64gc_zba_zbb_zbs_zicond"}
PARAMETERS = 4
INPUTS = 40
"""For each function."""
CONSTANTS_TRIED, CONSTANTS_KEPT = 6, 2
"""For each choice of types."""

DRIVER = """
#include <stdio.h>
typedef void Function(long, long, long, long, long *);
Function NAMES;
Function *functions[] = {NAMES};
int main(int count, char **arguments) {
    FILE *calls = fopen(arguments[1], "r");
    long n, a, b, c, d, results[2];
    while (fscanf(calls, "%ld %ld %ld %ld %ld", &n, &a, &b, &c, &d) == 5) {
        functions[n](a, b, c, d, results);
        printf("%ld %ld\\n", results[0], results[1]);
    }
}
"""


@dataclass
class Case:
    """A function in which `rule` has fired."""

    rule: Rule
    found: Bindings
    name: str


def faults(selector, rules, folder, most=None):
    """By a rule's name, what is wrong with it: it never fires, or its code gives a wrong value.

    Each is run at `most` choices of types and constants.
    """
    module = ModuleOp([])
    unit = Unit(module)
    cases = []
    for rule in rules:
        for found, function in islice(_firings(selector, rule, unit), most):
            cases.append(Case(rule, found, function.sym_name.data))
            module.body.block.add_op(function)
    module.attributes["ext.march"] = StringAttr(RICHEST[selector.target])
    module.verify()
    fired = {case.rule.name for case in cases}
    problems = {rule.name: "never fires" for rule in rules if rule.name not in fired}
    if cases:
        problems |= _wrong_values(cases, _program(module, cases, selector.target, folder), folder)
    return problems


# Building and selecting.


def _firings(selector, rule, unit):
    has_hints = any(isinstance(guard, Ask) for guard in rule.compiled.guards)
    settings = [{}, {"in_loop": True}, {"sign_extended": True}] if has_hints else [{}]
    settings += [{"march": RICHEST[selector.target]}] if has_hints else []
    if any(isinstance(guard, Requirement) for guard in rule.guards):
        settings = settings[-1:]

    def select(found, name):
        for setting in settings:
            try:
                function = _function(name, rule.compiled, found, **setting)
            except Inexpressible:
                return None
            with monitored_by(monitor := Monitor()):
                selected = select_function(selector(function, unit))
            if monitor.counts["", rule.name]:
                return found, selected
        return None

    stem = rule.name.replace("-", "_")
    for number, types in enumerate(typings(rule.compiled)):
        choices = enumerate(_constants(rule.compiled, types))
        attempts = (select(found, f"{stem}__{number}_{index}") for index, found in choices)
        yield from islice(filter(None, attempts), CONSTANTS_KEPT)


def _constants(compiled, types):
    """The least and the greatest that pass the guard, and then some others."""
    nodes = [node for node in variables_of(compiled.source) if isinstance(node, AnyConstant)]
    every = list(product(*(_edge_values(types[node.type]) for node in nodes)))

    def passing(choices):
        for numbers in choices:
            found = Bindings(dict(zip([node.key for node in nodes], numbers, strict=True)), types)
            if compiled.admits(found):
                yield found

    if (least := next(passing(every), None)) is not None:
        yield least
        if nodes:
            yield next(passing(reversed(every)))
            random.Random(0).shuffle(every)
            yield from islice(passing(every), CONSTANTS_TRIED - 2)


class _WithConversions(LLVMVocabulary):
    OPS = {
        Operator.FPTOSI: ext.FPToSIOp,
        Operator.FPTOUI: ext.FPToUIOp,
        Operator.UITOFP: ext.UIToFPOp,
    }

    def compute(self, operator, operands, type_):
        if operator in self.OPS:
            return self.OPS[operator].create(operands=operands, result_types=[type_])
        return super().compute(operator, operands, type_)


def _function(name, compiled, found, in_loop=False, sign_extended=False, march=None):
    """It takes the source's values as 64 bits each, and stores both extensions of the result."""
    entry, body, end = Block(arg_types=[*[i64] * PARAMETERS, build.PTR]), Block(), Block()
    signature = llvm.LLVMFunctionType([each.type for each in entry.args])
    function = build.function(name, signature, body=Region([entry, body, end]))
    function.attributes.update({"ext.march": StringAttr(march)} if march else {})
    *parameters, results = entry.args
    never = build.constant(0, i1)
    again = build.cond_br(never.results[0], body, end) if in_loop else build.br(end)
    entry.add_ops([never, build.br(body)])
    body.add_op(again)
    end.add_op(build.ret())

    def add(op):
        body.insert_op_before(op, again)
        return next(iter(op.results), None)

    def cast(kind, value, type_):
        return value if value.type == type_ else add(build.unary(kind, value, type_))

    bound = Bindings(dict(found.values), found.types)
    for node, parameter in zip(_values(compiled), parameters, strict=False):
        type_ = found.type_of(node.type)
        bits = cast(llvm.TruncOp, parameter, integer_type(bits_in(type_)))
        if sign_extended:
            bits = cast(llvm.TruncOp, cast(llvm.SExtOp, bits, i64), bits.type)
        bound.values[node.key] = cast(llvm.BitcastOp, bits, type_)
    constants = ConstantPool(function.body)
    constants.vocabulary = _WithConversions()
    result = compiled.source.build(bound, Output(current_rewriter(), again, constants))
    bits = cast(llvm.BitcastOp, result, integer_type(bits_in(result.type)))
    for index, kind in enumerate((llvm.SExtOp, llvm.ZExtOp)):
        add(build.store(cast(kind, bits, i64), add(build.gep(results, i64, [index]))))
    return function


def _values(compiled):
    return [node for node in variables_of(compiled.source) if isinstance(node, AnyValue)]


# Running.


def _program(module, cases, target, folder):
    """The command that runs the cases."""
    tools, context, dialect = toolchain(target), new_context(), DIALECTS[target]
    if not tools.is_host:
        need(f"{target}-linux-gnu-gcc", f"qemu-{target}")
    passes = import_module(f"lowerdeck.transforms.{dialect}.pipeline").codegen_passes(
        optimize=False
    )
    _, *after_selection = dropwhile(lambda each: not isinstance(each, SelectionPass), passes)
    for each in after_selection:
        each.apply(context, module)
    (folder / "rules.s").write_text(emit(context, module, f"{dialect}-asm"))
    (folder / "driver.c").write_text(DRIVER.replace("NAMES", ", ".join(c.name for c in cases)))
    tools.link([folder / "driver.c", folder / "rules.s", ZICOND], folder / "program", [])
    return [*tools.launcher(), folder / "program"]


def _wrong_values(cases, command, folder):
    noise, lines, expectations = random.Random(0), [], []
    for number, case in enumerate(cases):
        types = [case.found.type_of(node.type) for node in _values(case.rule.compiled)]
        for inputs, expected in _trials(case, noise):
            words = [_word(each, type_, noise) for each, type_ in zip(inputs, types, strict=True)]
            lines.append(" ".join(map(str, [number, *words, *[0] * (PARAMETERS - len(words))])))
            expectations.append((case, inputs, expected))
    (folder / "calls").write_text("\n".join(lines))
    output = run(*command, folder / "calls").stdout.splitlines()
    wrong = {}
    for (case, inputs, expected), line in zip(expectations, output, strict=True):
        type_ = case.found.type_of(case.rule.compiled.source.type)
        if not _is_right(expected, type_, *map(int, line.split())):
            given = [*inputs, *case.found.values.values()]
            wrong.setdefault(case.rule.name, f"{given} gives {line}, not {type_} {expected}")
    return wrong


def _trials(case, noise):
    """Values for the source's variables, each with the result, where that is defined."""
    source, nodes = case.rule.compiled.source, _values(case.rule.compiled)
    is_fused = isinstance(source, OfKind) and source.kind.name in ("fmadd", "fmsub", "fma")
    choices = [EXACT if is_fused else _edge_values(case.found.type_of(n.type)) for n in nodes]
    trials = 0
    for _ in range(4 * INPUTS):
        inputs = [noise.choice(each) for each in choices]
        if inputs[1:] and choices[0] == choices[1] and noise.random() < 0.15:
            inputs[1] = inputs[0]  # For the comparisons.
        values = dict(zip([node.key for node in nodes], inputs, strict=True))
        expected = _meaning(source, Bindings(case.found.values | values, case.found.types))
        if expected is not None and (trials := trials + 1) <= INPUTS:
            yield inputs, expected


EXACT = [sign * each for each in (0.0, 0.5, 1.0, 3.0, math.inf, math.nan) for sign in (1, -1)]
"""Their sums and products are the same whether they are rounded once or twice."""


def _edge_values(type_):
    more = [1.5, -1.5, 2.5, -2.5, 2.0**31, 2.0**63] if is_float(type_) else []
    return edge_values(type_, IMMEDIATE_LIMITS) + more


def _meaning(source, found):
    type_ = found.type_of(source.type)
    try:
        operands = [value_of(each, found) for each in source.operands]
        if getattr(source, "operator", None) in (Operator.SDIV, Operator.SREM):
            if operands == [-(1 << bits_in(type_) - 1), -1]:
                return None  # It traps on x86-64.
        if not isinstance(source, OfKind) or source.meaning is not None:
            return value_of(source, found)
    except Undefined:
        return None
    if source.kind.name == "bitreverse":
        size = bits_in(type_)
        return signed(int(f"{unsigned(operands[0], size):0{size}b}"[::-1], 2), size)
    result = INTRINSICS[source.kind.name](*operands)
    return (
        result
        if result is None or math.isnan(result)
        else fold(Operator.FPTRUNC, [result], f64, type_)
    )


def _rounding(to_integer):
    return lambda a: math.copysign(to_integer(a), a) if math.isfinite(a) else a


def _extreme(choose):
    def extreme(a, b):
        if math.isnan(a) or math.isnan(b):
            return b if math.isnan(a) else a
        return None if a == b == 0 else choose(a, b)

    return extreme


INTRINSICS = {
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "rint": _rounding(round),
    "round": _rounding(lambda a: math.floor(abs(a) + 0.5)),
    "copysign": math.copysign,
    "minnum": _extreme(min),
    "maxnum": _extreme(max),
    "fma": lambda a, b, c: a * b + c,
}
FORMATS = {f32: "<f", f64: "<d"}


def _word(number, type_, noise):
    """With noise above its own bits."""
    size = bits_in(type_)
    if is_float(type_):
        number = int.from_bytes(struct.pack(FORMATS[type_], number), "little")
    return signed(noise.getrandbits(64) << size | unsigned(number, size), 64)


def _is_right(expected, type_, sign_extended, zero_extended):
    size = bits_in(type_)
    if sign_extended != signed(zero_extended, size) or unsigned(zero_extended, 64) >> size:
        return False
    if not is_float(type_):
        return sign_extended == expected
    data = sign_extended.to_bytes(size // 8, "little", signed=True)
    return repr(struct.unpack(FORMATS[type_], data)[0]) == repr(expected)
