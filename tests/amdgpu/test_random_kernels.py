"""Seeded kernels with divergent branches, loops, calls, tuples and halves, under tight budgets."""

import random

from lowerdeck.checkers.wavefront import run_kernel
from support import amdgpu

THREADS = 64
GPUS = (*amdgpu.GPUS, "gfx908", "gfx1101", "gfx942")
NO_AGPRS, FEW_AGPRS = '"amdgpu-agpr-alloc"="0"', '"amdgpu-agpr-alloc"="12"'
HEADER = """\
typedef unsigned u32;
typedef unsigned long u64;
__attribute__((noinline)) static u32 callee(u32 x, u32 y) { return x & 4 ? x * 5 + y : x ^ y >> 3; }
"""


class Generator:
    """`s` holds uniform words, and `v`, `w` and `h` per-lane words, pairs and halves."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.counts = {
            "s": rng.randrange(20, 60),
            "v": rng.randrange(4, 24),
            "w": rng.randrange(1, 6),
            "h": rng.randrange(1, 12),
        }
        self.calls = rng.random() < 0.3
        self.budget = rng.choice([48, 64] if self.calls else [12, 16, 24])

    def name(self, kinds):
        kind = self.random.choice(kinds)
        return f"{kind}{self.random.randrange(self.counts[kind])}"

    def statements(self, depth, is_uniform):
        return "\n".join(
            self.statement(depth, is_uniform) for _ in range(self.random.randrange(2, 8))
        )

    def statement(self, depth, is_uniform):
        rng, name = self.random, self.name
        choice = rng.randrange(10 if depth else 7)
        if choice < 2 and is_uniform:
            return f"{name('s')} += {name('s')} ^ {rng.randrange(99)};"
        if choice == 2:
            return f"{name('w')} = ({name('w')} >> 5) + ({name('w')} ^ {name('sv')});"
        if choice == 3:
            return f"{name('v')} += (u32)({name('w')} >> {rng.choice([0, 32])});"
        if choice == 4 and self.calls:
            return f"{name('v')} = callee({name('v')}, {name('sv')});"
        if choice == 5:
            return f"{name('h')} = {name('h')} * {name('h')} + {name('hv')};"
        if choice == 7:
            arms = (self.statements(depth - 1, False) for _ in range(2))
            store = f"o[{THREADS} + t] ^= {name('v')};"
            return f"if ({name('v')} & 2) {{\n{store}{next(arms)}\n}} else {{\n{next(arms)}\n}}"
        if choice > 7:
            bound = "n" if choice == 8 else f"({name('v')} & 3)"
            body = self.statements(depth - 1, is_uniform and choice == 8)
            return f'_Pragma("nounroll") for (int i = {bound}; i > 0; i--) {{\n{body}\n}}'
        return f"{name('v')} = ({name('v')} ^ {name('s')}) + ({name('v')} >> 3);"

    def kernel(self):
        s, v, w, h = (range(count) for count in self.counts.values())
        limits = f"amdgpu_num_vgpr({self.budget}), amdgpu_num_sgpr(56)"
        return "\n".join(
            [
                f"{HEADER}kernel __attribute__(({limits}))",
                "void k(global u32 *restrict o, constant u32 *c, int n) {",
                "u32 t = __builtin_amdgcn_workitem_id_x();",
                *(f"u32 s{i} = c[{i}];" for i in s),
                *(f"u32 v{i} = o[t + {THREADS * (i + 2)}];" for i in v),
                *(f"u64 w{i} = ((global u64 *)o)[t + {THREADS * (i + 1)}];" for i in w),
                *(f"unsigned short h{i} = o[t + {THREADS * (i + 3)}];" for i in h),
                '_Pragma("nounroll") for (int round = 0; round < n; round++) {',
                self.statements(2, True),
                *(f"v{i % len(v)} = (v{i % len(v)} >> 1) + s{i};" for i in s),
                "}",
                *(f"o[t] = o[t] * 3 + v{i};" for i in v),
                *(f"o[t] += w{i} ^ w{i} >> 32;" for i in w),
                *(f"o[t] = o[t] * 5 + h{i};" for i in h),
                "}",
            ]
        )


def test_random_kernels_compute_the_same(sweep, tmp_path):
    for seed in range(150 if sweep else 6):
        cpu, level, rng = GPUS[seed % 6], "022"[(seed + seed // 6) % 3], random.Random(seed)
        arguments = (*([rng.getrandbits(32) for _ in range(size)] for size in (2048, 64)), 2)
        (folder := tmp_path / str(seed)).mkdir()
        (source := folder / "k.cl").write_text(Generator(seed).kernel())
        ir = amdgpu.kernel_ir(source, cpu)
        ir = ir.replace(NO_AGPRS, FEW_AGPRS) if cpu == "gfx942" else ir
        module = amdgpu.stopped(ir, cpu, level, amdgpu.START)
        amdgpu.transform(module, "amdgpu-wwm-regalloc{check=true}")
        expected = amdgpu.on_host(source, folder, *arguments, THREADS)
        assert run_kernel(module, arguments, threads=THREADS) == expected, seed
        amdgpu.resume(module, cpu, level)
