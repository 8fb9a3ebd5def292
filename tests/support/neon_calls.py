"""A C program that calls functions of `<arm_neon.h>` on edge values, and prints a hash for each."""

import re

_TYPES = {"s": "int", "u": "uint", "f": "float"}
SIGNED, UNSIGNED = "s8 s16 s32 s64", "u8 u16 u32 u64"
ALL, TO_32, FROM_16 = f"{SIGNED} {UNSIGNED}", "s8 s16 s32 u8 u16 u32", "s16 s32 s64 u16 u32 u64"
FLOATS = "f32 f64"

# In a call, Q is a whole register of the type and D half of one; W and N have lanes twice and half
# as wide; I is Q signed, and P a pointer to lanes. H is half the bits of a lane, and B all of them.
CALLS = [
    (ALL, "vqaddq(Q,Q) vqsub(D,D) vaddq(Q,Q) vpaddq(Q,Q) vaddvq(Q) vbicq(Q,Q) vornq(Q,Q)"),
    (ALL, "vshlq(Q,I) vrshlq(Q,I) vshrq_n(Q,3) vrshrq_n(Q,3) vrshrq_n(Q,1) vrshrq_n(Q,B)"),
    (ALL, "vsraq_n(Q,Q,2) vrsraq_n(Q,Q,5) vsliq_n(Q,Q,3) vsriq_n(Q,Q,3) vqshlq_n(Q,2)"),
    (ALL, "vtstq(Q,Q) vcgtq(Q,Q) vcleq(Q,Q) vceqzq(Q) vextq(Q,Q,1) vdupq_laneq(Q,1)"),
    (ALL, "vzip1q(Q,Q) vzip2q(Q,Q) vuzp1q(Q,Q) vuzp2q(Q,Q) vtrn1q(Q,Q) vtrn2q(Q,Q) vcombine(D,D)"),
    (ALL, "vld1q_dup(P) vld2q(P) vld3q(P) vld4q(P) vld2q_dup(P) vget_high(Q) vgetq_lane(Q,1)"),
    (SIGNED, "vabsq(Q) vnegq(Q) vqabsq(Q) vqnegq(Q) vqshluq_n(Q,2) vcltzq(Q) vcgezq(Q)"),
    (TO_32, "vmaxq(Q,Q) vmin(D,D) vabdq(Q,Q) vabaq(Q,Q,Q) vhaddq(Q,Q) vrhaddq(Q,Q) vhsubq(Q,Q)"),
    (TO_32, "vmlaq(Q,Q,Q) vmls(D,D,D) vmull(D,D) vmull_high(Q,Q) vmlal(W,D,D) vmlsl_high(W,Q,Q)"),
    (TO_32, "vaddl(D,D) vsubl_high(Q,Q) vaddw(W,D) vsubw_high(W,Q) vabdl(D,D) vabal(W,D,D)"),
    (TO_32, "vmovl(D) vmovl_high(Q) vshll_n(D,3) vpaddlq(Q) vpaddl(D) vpadalq(W,Q) vaddlvq(Q)"),
    (TO_32, "vpadd(D,D) vpmax(D,D) vpminq(Q,Q) vmaxvq(Q) vminv(D) vclzq(Q) vmvnq(Q) vrev64q(Q)"),
    (TO_32, "vzipq(Q,Q) vuzp(D,D) vtrn(D,D) vzip(D,D) vext(D,D,1) vld4(P)"),
    (FROM_16, "vmovn(Q) vqmovn(Q) vqmovn_high(N,Q) vshrn_n(Q,H) vrshrn_n(Q,3) vrshrn_n(Q,H)"),
    (FROM_16, "vqshrn_n(Q,3) vqrshrn_n(Q,3) vqrshrn_n(Q,1) vshrn_high_n(N,Q,2) vraddhn(Q,Q)"),
    ("s16 s32 s64", "vqmovun(Q) vqshrun_n(Q,4) vqrshrun_n(Q,4)"),
    ("s16 s32", "vqdmulhq(Q,Q) vqrdmulhq(Q,Q) vqdmull(D,D) vqdmulhq_lane(Q,D,1) vclsq(Q)"),
    ("s16 u32", "vmulq_lane(Q,D,1) vmlaq_laneq(Q,Q,Q,3) vmull_n(D,100) vrev32q(Q)"),
    ("u8", "vcntq(Q) vrbitq(Q) vrev16q(Q) vqtbl1q(Q,Q) vqtbx1q(Q,Q,Q) vtbl1(D,D)"),
    (ALL, "vqshlq(Q,I) vqrshlq(Q,I)"),
    (FLOATS, "vrecpeq(Q) vrecpsq(Q,Q) vrsqrtsq(Q,Q)"),
    (FLOATS, "vfmaq(Q,Q,Q) vfmsq(Q,Q,Q) vfmaq_laneq(Q,Q,Q,1) vmulq_laneq(Q,Q,1) vabdq(Q,Q)"),
    (FLOATS, "vmaxq(Q,Q) vminnmq(Q,Q) vpaddq(Q,Q) vpmaxq(Q,Q) vaddvq(Q) vmaxvq(Q) vminnmvq(Q)"),
    (FLOATS, "vcagtq(Q,Q) vclezq(Q) vrndnq(Q) vrndaq(Q) vdivq(Q,Q) vld2q(P)"),
    ("f32", "vcvtq_s32(Q) vcvtq_u32(Q) vcvtnq_s32(Q) vcvtmq_u32(Q) vcvt_f64(D) vcvt_high_f64(Q)"),
    ("f64", "vcvtq_s64(Q) vcvtaq_u64(Q) vcvt_f32(Q)"),
]

OTHERS = [
    "vqtbl3q_u8(vld1q_u8_x3(p), u8x16 % 64)",
    "vqtbx2_u8(u8x8, vld1q_u8_x2(p), u8x8 % 40)",
    "vmulq_p8((poly8x16_t)u8x16, (poly8x16_t)u8x16)",
    "vrsqrteq_f32(vabsq_f32(f32x4))",
    "vcvts_s32_f32(f32x4[0])",
    "vrshld_s64(s64x2[0], s64x2[0] % 70)",
    "({ int16x8_t x = s16x8; vmovn_s16(vmaxq_s16(vminq_s16(x, s16(127)), s16(-128))); })",
    "({ int16x8_t x = s16x8; vmovn_s16(vmaxq_s16(vminq_s16(x, s16(255)), s16(0))); })",
    "vmovn_u16(vminq_u16((uint16x8_t)vmaxq_s16(s16x8, s16(0)), vdupq_n_u16(255)))",
    "vabsq_s16(vsubl_s8(s8x8, s8x8))",
    "vabsq_s16((int16x8_t)vsubl_u8(u8x8, u8x8))",
    "({ uint32x4_t x = u32x4; x << 7 | x >> 25; })",
    "u32x4 & ~0xAB00u",
    "u16x8 | 0x1200",
    "u64x2 * u64x2",
    "(u64x2 & 0xFFFFFFFF) * (u64x2 >> 32)",
    "vfmaq_f32(f32x4, -f32x4, f32x4)",
    "vfmaq_f32(f32x4, f32x4, -f32x4)",
    "({ uint8x16x2_t x; vst2q_u8((uint8_t *)&x, vld1q_u8_x2(p)); x; })",
    "({ uint16x4x3_t x; vst3_u16((uint16_t *)&x, vld1_u16_x3(p)); x; })",
    "({ uint8x8x4_t x; vst4_u8((uint8_t *)&x, vld1_u8_x4(p)); x; })",
]


def _expression(call, suffix):
    name, arguments = call.rstrip(")").split("(")
    sign, bits = suffix[0], int(suffix[1:])
    if name == "vrev32q" and bits == 32:
        name = "vrev64q"
    words = {
        "Q": f"{suffix}x{128 // bits}",
        "D": f"{suffix}x{64 // bits}",
        "W": f"{sign}{2 * bits}x{64 // bits}",
        "N": f"{sign}{bits // 2}x{128 // bits}",
        "I": f"s{bits}x{128 // bits} % {bits + 9}",
        "P": "(void *)floats" if sign == "f" else "p",
        "H": str(bits // 2),
        "B": str(bits),
    }
    return f"{name}_{suffix}({', '.join(words.get(each, each) for each in arguments.split(','))})"


def expressions(stride=1):
    """Each call, at every `stride`th of its types."""
    pairs = [(call, types.split()) for types, calls in CALLS for call in calls.split()]
    return OTHERS + [
        _expression(call, suffix)
        for number, (call, types) in enumerate(pairs)
        for suffix in types[number % min(stride, len(types)) :: stride]
    ]


def _function(number, expression):
    places = iter(range(0, 128, 16))

    def operand(found):
        sign, bits, count = found.groups()
        source = {"f32": "floats", "f64": "doubles"}.get(sign + bits, "p")
        return f"(*({_TYPES[sign]}{bits}x{count}_t *)({source} + {next(places)}))"

    expression = re.sub(r"\b([suf])(\d+)x(\d+)\b", operand, expression)
    return f"""void f{number}(void *p, void *floats, void *doubles, void *out) {{
      __auto_type result = {expression};
      *(__typeof__(result) *)out = result;
    }}"""


def functions(expressions):
    header = "#include <arm_neon.h>\n#define s16 vdupq_n_s16\n"
    return header + "\n".join(_function(*each) for each in enumerate(expressions))


def driver(count):
    names = ", ".join(f"f{number}" for number in range(count))
    return f"""
    #include <stdio.h>
    typedef void function(void *, void *, void *, void *);
    function {names}, *functions[] = {{{names}}};
    static unsigned long seed;
    static unsigned next(void) {{ return (seed = seed * 6364136223846793005 + 1) >> 33; }}
    int main(void) {{
      unsigned long words[16], hashes[{count}] = {{0}};
      unsigned long edges[] = {{0, -1, 1ul << 63, ~0ul >> 1, 0x8000800080008000, 0x7FFF7FFF7FFF7FFF,
        0x8080808080808080, 0x8000000080000000, 0x7FFFFFFF7FFFFFFF, 0x0103050F00020704, 300, -300}};
      double specials[] = {{0, -0.0, 0.5, -2.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 1e30, -1e30}};
      float floats[32];
      double doubles[16];
      for (int round = 0; round < 200; round++) {{
        for (int i = 0; i < 16; i++)
          words[i] = next() % 2 ? edges[next() % 12] : (unsigned long)next() << 33 ^ next();
        for (int i = 0; i < 32; i++)
          floats[i] = doubles[i / 2] =
            next() % 3 ? (int)next() % 9999 / 7.0 - 700 : specials[next() % 10];
        for (int f = 0; f < {count}; f++) {{
          unsigned long out[8] = {{0}};
          functions[f](words, floats, doubles, out);
          for (int i = 0; i < 8; i++) hashes[f] = (hashes[f] ^ hashes[f] >> 29) * 31 + out[i];
        }}
      }}
      for (int f = 0; f < {count}; f++) printf("%lx\\n", hashes[f]);
    }}
    """
