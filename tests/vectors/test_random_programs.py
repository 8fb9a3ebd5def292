"""Seeded programs on vectors give what llc's code gives, whatever unit they are fitted to."""

from dataclasses import dataclass
from functools import cache
from zlib import crc32

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.dialects.ext.lanes import lane_bits, vector_type
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.transforms.ext.legalize import LegalizePass
from lowerdeck.transforms.ext.legalize_vectors import LegalizeVectorsPass
from lowerdeck.transforms.ext.vectors.unit import VectorUnit, forms_of
from lowerdeck.transforms.ssa.pipeline import Optimize
from support import need, run
from support.native import assembly_of, each_target, output_of
from support.random_vectors import LENGTHS, driver, random_module
from xdsl.dialects.builtin import f32, f64, i8, i16, i32, i64

SHORT, LONG = LENGTHS, (4, 129, 200)


def by_llc(text, count, folder):
    need("llc-22")
    code = run("llc-22", "-O0", "-relocation-model=pic", stdin=text).stdout
    return output_of(None, folder, {"llc.s": code, "driver.c": driver(count)}).splitlines()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    @cache
    def make(seed, count, lengths=SHORT):
        text = random_module(seed, count, lengths)
        return text, by_llc(text, count, tmp_path_factory.mktemp("llc"))

    return make


def after(text, *passes):
    module = LLFrontend().read(new_context(), text.encode(), "random.ll")
    run_passes(new_context(), module, passes)
    verify(module)
    return module


def by_us(module, target, count, folder):
    files = {"ours.s": assembly_of(module, target), "driver.c": driver(count)}
    return output_of(target, folder, files).splitlines()


def seeds(sweep):
    return range(40 if sweep else 1)


@each_target
@pytest.mark.parametrize(("lengths", "count"), [(SHORT, 12), (LONG, 1)], ids=["short", "long"])
def test_the_back_end_agrees_with_llc(target, lengths, count, program, sweep, tmp_path):
    for seed in seeds(sweep):
        text, expected = program(f"{target}{seed}", count, lengths)
        assert by_us(after(text), target, count, tmp_path) == expected, seed


def test_the_optimiser_reads_its_own_output(program, sweep, tmp_path):
    """As LLVM IR while it suits any CPU, and then as MLIR once it is for one."""
    for seed in seeds(sweep):
        text, expected = program(seed, 8)
        written = emit(new_context(), after(text, Optimize()), "ll")
        assert " x i32>" in written and by_llc(written, 8, tmp_path) == expected, seed
        printed = str(after(written, Optimize("x86_64")))
        module = parse_mlir(new_context(), printed.encode(), "optimised.mlir")
        run_passes(new_context(), module, [Optimize("x86_64")])
        assert by_us(module, "x86_64", 8, tmp_path) == expected, seed


class PatchyUnit(VectorUnit):
    """Has registers of 4 to 32 bytes, and an arbitrary share of all forms."""

    def __init__(self, seed):
        lanes = (i8, i16, i32, i64, f32, f64)
        sizes = [(each, bits // lane_bits(each)) for each in lanes for bits in (32, 64, 128, 256)]
        super().__init__([vector_type(each, count) for each, count in sizes if count > 1])
        self.seed = seed

    def has(self, form):
        if form.name in ("constant", "splat", "extractelement", "insertelement"):
            return True
        types = [each for each in (form.type, form.other) if each is not None]
        return all(map(self.holds, types)) and crc32(f"{self.seed}{form}".encode()) % 4 > 0

    def selection(self, op):
        self.add_missing(op)
        return super().selection(op)

    def add_missing(self, op):
        for form in filter(self.has, forms_of(op)):
            self.add(form.name, print, form.type, other=form.other)


@dataclass(frozen=True)
class LegalizeForPatchyUnit(LegalizeVectorsPass):
    unit: VectorUnit | None = None

    def unit_for(self, function):
        return self.unit


def test_any_unit_is_served(program, sweep, tmp_path):
    for seed in seeds(sweep):
        (text, expected), unit = program(seed, 40), PatchyUnit(seed)
        module = after(text, LegalizePass(), LegalizeForPatchyUnit("x86_64", unit))
        assert all(map(unit.takes, module.walk())) and "vector<8xi32>" in str(module)
        assert by_llc(emit(new_context(), module, "ll"), 40, tmp_path) == expected, seed
