// RUN: PRINTS_ITSELF

// One instance of each row of the x86-64 table.
builtin.module {
  mach.func @every_op for x86_64 {
    %gpr = mach.copy rdi : gpr
    %xmm = mach.copy xmm0 : xmm
    lir.mov8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.mov8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.mov16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.mov16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.mov32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.mov32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.mov64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.mov64mi mem<%gpr, %gpr * 4, -16>, 3
    %0 = lir.mov32rr %gpr : gpr
    %1 = lir.mov32rm mem<%gpr, %gpr * 4, -16> : gpr
    %2 = lir.mov32ri 3 : gpr
    %3 = lir.lea32 mem<%gpr, %gpr * 4, -16> : gpr
    %4 = lir.cmov32rr %gpr, %gpr, "ne" : gpr
    %5 = lir.cmov32rm %gpr, mem<%gpr, %gpr * 4, -16>, "ne" : gpr
    %6 = lir.movsx32_8rr %gpr : gpr
    %7 = lir.movsx32_8rm mem<%gpr, %gpr * 4, -16> : gpr
    %8 = lir.movsx32_16rr %gpr : gpr
    %9 = lir.movsx32_16rm mem<%gpr, %gpr * 4, -16> : gpr
    %10 = lir.mov64rr %gpr : gpr
    %11 = lir.mov64rm mem<%gpr, %gpr * 4, -16> : gpr
    %12 = lir.mov64ri 3 : gpr
    %13 = lir.lea64 mem<%gpr, %gpr * 4, -16> : gpr
    %14 = lir.cmov64rr %gpr, %gpr, "ne" : gpr
    %15 = lir.cmov64rm %gpr, mem<%gpr, %gpr * 4, -16>, "ne" : gpr
    %16 = lir.movsx64_8rr %gpr : gpr
    %17 = lir.movsx64_8rm mem<%gpr, %gpr * 4, -16> : gpr
    %18 = lir.movsx64_16rr %gpr : gpr
    %19 = lir.movsx64_16rm mem<%gpr, %gpr * 4, -16> : gpr
    %20 = lir.movzx32_8rr %gpr : gpr
    %21 = lir.movzx32_8rm mem<%gpr, %gpr * 4, -16> : gpr
    %22 = lir.movzx32_16rr %gpr : gpr
    %23 = lir.movzx32_16rm mem<%gpr, %gpr * 4, -16> : gpr
    %24 = lir.movsx64_32rr %gpr : gpr
    %25 = lir.movsx64_32rm mem<%gpr, %gpr * 4, -16> : gpr
    %26 = lir.xchg8rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %27 = lir.lock_xadd8rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    lir.lock_cmpxchg8mr mem<%gpr, %gpr * 4, -16>, %gpr, implicit rax, implicit_def rax
    lir.lock_add8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_sub8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_and8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_or8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_xor8mr mem<%gpr, %gpr * 4, -16>, %gpr
    %28 = lir.xchg16rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %29 = lir.lock_xadd16rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    lir.lock_cmpxchg16mr mem<%gpr, %gpr * 4, -16>, %gpr, implicit rax, implicit_def rax
    lir.lock_add16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_sub16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_and16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_or16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_xor16mr mem<%gpr, %gpr * 4, -16>, %gpr
    %30 = lir.xchg32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %31 = lir.lock_xadd32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    lir.lock_cmpxchg32mr mem<%gpr, %gpr * 4, -16>, %gpr, implicit rax, implicit_def rax
    lir.lock_add32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_sub32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_and32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_or32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_xor32mr mem<%gpr, %gpr * 4, -16>, %gpr
    %32 = lir.xchg64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %33 = lir.lock_xadd64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    lir.lock_cmpxchg64mr mem<%gpr, %gpr * 4, -16>, %gpr, implicit rax, implicit_def rax
    lir.lock_add64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_sub64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_and64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_or64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.lock_xor64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.fld64m mem<%gpr, %gpr * 4, -16>
    lir.fld80m mem<%gpr, %gpr * 4, -16>
    lir.fstp32m mem<%gpr, %gpr * 4, -16>
    lir.fstp64m mem<%gpr, %gpr * 4, -16>
    lir.fstp80m mem<%gpr, %gpr * 4, -16>
    lir.faddp
    lir.fsubp
    lir.fmulp
    lir.fdivp
    %34 = lir.padddrr %xmm, %xmm : xmm
    %35 = lir.psubdrr %xmm, %xmm : xmm
    %36 = lir.pmulldrr %xmm, %xmm : xmm
    %37 = lir.pmuldqrr %xmm, %xmm : xmm
    %38 = lir.pminsdrr %xmm, %xmm : xmm
    %39 = lir.pmaxsdrr %xmm, %xmm : xmm
    %40 = lir.pcmpeqdrr %xmm, %xmm : xmm
    %41 = lir.pcmpgtdrr %xmm, %xmm : xmm
    %42 = lir.addpsrr %xmm, %xmm : xmm
    %43 = lir.subpsrr %xmm, %xmm : xmm
    %44 = lir.mulpsrr %xmm, %xmm : xmm
    %45 = lir.divpsrr %xmm, %xmm : xmm
    %46 = lir.pslldri %xmm, 3 : xmm
    %47 = lir.psrldri %xmm, 3 : xmm
    %48 = lir.psradri %xmm, 3 : xmm
    %49 = lir.cvtdq2psrr %xmm : xmm
    %50 = lir.cmppsrri %xmm, %xmm, 3 : xmm
    %51 = lir.blendpsrri %xmm, %xmm, 3 : xmm
    %52 = lir.pshufdri %xmm, 3 : xmm
    %53 = lir.pextrdri %xmm, 3 : gpr
    %with_word = lir.pinsrdrri %xmm, %53, 1 : xmm
    %with_float = lir.insertpsrri %xmm, %xmm, 16 : xmm
    %signs = lir.movmskpsrr %xmm : gpr
    %54 = lir.shl32rr %gpr, %gpr : gpr
    %55 = lir.shr32rr %gpr, %gpr : gpr
    %56 = lir.sar32rr %gpr, %gpr : gpr
    %57 = lir.rol32rr %gpr, %gpr : gpr
    %58 = lir.ror32rr %gpr, %gpr : gpr
    %59 = lir.shld32rr %gpr, %gpr, %gpr : gpr
    %60 = lir.shrd32rr %gpr, %gpr, %gpr : gpr
    %61, %62 = lir.idiv32rr %gpr, %gpr : gpr, gpr
    %63, %64 = lir.imulwide32rr %gpr, %gpr : gpr, gpr
    %65, %66 = lir.div32rr %gpr, %gpr : gpr, gpr
    %67, %68 = lir.mulwide32rr %gpr, %gpr : gpr, gpr
    %69 = lir.shl64rr %gpr, %gpr : gpr
    %70 = lir.shr64rr %gpr, %gpr : gpr
    %71 = lir.sar64rr %gpr, %gpr : gpr
    %72 = lir.rol64rr %gpr, %gpr : gpr
    %73 = lir.ror64rr %gpr, %gpr : gpr
    %74 = lir.shld64rr %gpr, %gpr, %gpr : gpr
    %75 = lir.shrd64rr %gpr, %gpr, %gpr : gpr
    %76, %77 = lir.idiv64rr %gpr, %gpr : gpr, gpr
    %78, %79 = lir.imulwide64rr %gpr, %gpr : gpr, gpr
    %80, %81 = lir.div64rr %gpr, %gpr : gpr, gpr
    %82, %83 = lir.mulwide64rr %gpr, %gpr : gpr, gpr
    %84 = lir.add32rr %gpr, %gpr : gpr
    %85 = lir.add32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %86 = lir.add32ri %gpr, 3 : gpr
    %87 = lir.add64rr %gpr, %gpr : gpr
    %88 = lir.add64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %89 = lir.add64ri %gpr, 3 : gpr
    lir.add8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.add8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.add16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.add16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.add32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.add32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.add64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.add64mi mem<%gpr, %gpr * 4, -16>, 3
    %90 = lir.sub32rr %gpr, %gpr : gpr
    %91 = lir.sub32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %92 = lir.sub32ri %gpr, 3 : gpr
    %93 = lir.sub64rr %gpr, %gpr : gpr
    %94 = lir.sub64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %95 = lir.sub64ri %gpr, 3 : gpr
    lir.sub8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.sub8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.sub16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.sub16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.sub32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.sub32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.sub64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.sub64mi mem<%gpr, %gpr * 4, -16>, 3
    %96 = lir.and32rr %gpr, %gpr : gpr
    %97 = lir.and32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %98 = lir.and32ri %gpr, 3 : gpr
    %99 = lir.and64rr %gpr, %gpr : gpr
    %100 = lir.and64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %101 = lir.and64ri %gpr, 3 : gpr
    lir.and8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.and8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.and16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.and16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.and32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.and32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.and64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.and64mi mem<%gpr, %gpr * 4, -16>, 3
    %102 = lir.or32rr %gpr, %gpr : gpr
    %103 = lir.or32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %104 = lir.or32ri %gpr, 3 : gpr
    %105 = lir.or64rr %gpr, %gpr : gpr
    %106 = lir.or64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %107 = lir.or64ri %gpr, 3 : gpr
    lir.or8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.or8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.or16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.or16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.or32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.or32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.or64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.or64mi mem<%gpr, %gpr * 4, -16>, 3
    %108 = lir.xor32rr %gpr, %gpr : gpr
    %109 = lir.xor32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %110 = lir.xor32ri %gpr, 3 : gpr
    %111 = lir.xor64rr %gpr, %gpr : gpr
    %112 = lir.xor64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %113 = lir.xor64ri %gpr, 3 : gpr
    lir.xor8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.xor8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.xor16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.xor16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.xor32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.xor32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.xor64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.xor64mi mem<%gpr, %gpr * 4, -16>, 3
    %114 = lir.shl32ri %gpr, 3 : gpr
    %115 = lir.shl32rc %gpr, implicit rcx : gpr
    %116 = lir.shr32ri %gpr, 3 : gpr
    %117 = lir.shr32rc %gpr, implicit rcx : gpr
    %118 = lir.sar32ri %gpr, 3 : gpr
    %119 = lir.sar32rc %gpr, implicit rcx : gpr
    %120 = lir.rol32ri %gpr, 3 : gpr
    %121 = lir.rol32rc %gpr, implicit rcx : gpr
    %122 = lir.ror32ri %gpr, 3 : gpr
    %123 = lir.ror32rc %gpr, implicit rcx : gpr
    %124 = lir.shld32ri %gpr, %gpr, 3 : gpr
    %125 = lir.shld32rc %gpr, %gpr, implicit rcx : gpr
    %126 = lir.shrd32ri %gpr, %gpr, 3 : gpr
    %127 = lir.shrd32rc %gpr, %gpr, implicit rcx : gpr
    %128 = lir.neg32r %gpr : gpr
    %inc32 = lir.inc32r %gpr : gpr
    %inc64 = lir.inc64r %gpr : gpr
    %dec32 = lir.dec32r %gpr : gpr
    %dec64 = lir.dec64r %gpr : gpr
    %129 = lir.not32r %gpr : gpr
    %130 = lir.bswap32r %gpr : gpr
    %131 = lir.imul32rr %gpr, %gpr : gpr
    %132 = lir.imul32rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %133 = lir.imul32ri %gpr, 3 : gpr
    %134 = lir.popcnt32r %gpr : gpr
    %135 = lir.bsf32r %gpr : gpr
    %136 = lir.bsr32r %gpr : gpr
    lir.imulwide32r %gpr, implicit rax, implicit_def rax, implicit_def rdx
    lir.idiv32r %gpr, implicit rax, implicit rdx, implicit_def rax, implicit_def rdx
    lir.mulwide32r %gpr, implicit rax, implicit_def rax, implicit_def rdx
    lir.div32r %gpr, implicit rax, implicit rdx, implicit_def rax, implicit_def rdx
    %137 = lir.shl64ri %gpr, 3 : gpr
    %138 = lir.shl64rc %gpr, implicit rcx : gpr
    %139 = lir.shr64ri %gpr, 3 : gpr
    %140 = lir.shr64rc %gpr, implicit rcx : gpr
    %141 = lir.sar64ri %gpr, 3 : gpr
    %142 = lir.sar64rc %gpr, implicit rcx : gpr
    %143 = lir.rol64ri %gpr, 3 : gpr
    %144 = lir.rol64rc %gpr, implicit rcx : gpr
    %145 = lir.ror64ri %gpr, 3 : gpr
    %146 = lir.ror64rc %gpr, implicit rcx : gpr
    %147 = lir.shld64ri %gpr, %gpr, 3 : gpr
    %148 = lir.shld64rc %gpr, %gpr, implicit rcx : gpr
    %149 = lir.shrd64ri %gpr, %gpr, 3 : gpr
    %150 = lir.shrd64rc %gpr, %gpr, implicit rcx : gpr
    %151 = lir.neg64r %gpr : gpr
    %152 = lir.not64r %gpr : gpr
    %153 = lir.bswap64r %gpr : gpr
    %into = lir.setcc_into %gpr, "ne" : gpr
    %adc_word = lir.adc32ri %gpr, 3 : gpr
    %sbb_word = lir.sbb32ri %gpr, 3 : gpr
    lir.bt32rr %gpr, %gpr
    %adc_whole = lir.adc64ri %gpr, 3 : gpr
    %sbb_whole = lir.sbb64ri %gpr, 3 : gpr
    lir.bt64rr %gpr, %gpr
    %154 = lir.imul64rr %gpr, %gpr : gpr
    %155 = lir.imul64rm %gpr, mem<%gpr, %gpr * 4, -16> : gpr
    %156 = lir.imul64ri %gpr, 3 : gpr
    %157 = lir.popcnt64r %gpr : gpr
    %158 = lir.bsf64r %gpr : gpr
    %159 = lir.bsr64r %gpr : gpr
    lir.imulwide64r %gpr, implicit rax, implicit_def rax, implicit_def rdx
    lir.idiv64r %gpr, implicit rax, implicit rdx, implicit_def rax, implicit_def rdx
    lir.mulwide64r %gpr, implicit rax, implicit_def rax, implicit_def rdx
    lir.div64r %gpr, implicit rax, implicit rdx, implicit_def rax, implicit_def rdx
    lir.cdq implicit rax, implicit_def rdx
    lir.cqo implicit rax, implicit_def rdx
    lir.cmp8rr %gpr, %gpr
    lir.test8rr %gpr, %gpr
    lir.cmp8ri %gpr, 3
    lir.test8ri %gpr, 3
    lir.cmp8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.test8mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.cmp8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.test8mi mem<%gpr, %gpr * 4, -16>, 3
    lir.cmp8rm %gpr, mem<%gpr, %gpr * 4, -16>
    lir.cmp16rr %gpr, %gpr
    lir.test16rr %gpr, %gpr
    lir.cmp16ri %gpr, 3
    lir.test16ri %gpr, 3
    lir.cmp16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.test16mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.cmp16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.test16mi mem<%gpr, %gpr * 4, -16>, 3
    lir.cmp16rm %gpr, mem<%gpr, %gpr * 4, -16>
    lir.cmp32rr %gpr, %gpr
    lir.test32rr %gpr, %gpr
    lir.cmp32ri %gpr, 3
    lir.test32ri %gpr, 3
    lir.cmp32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.test32mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.cmp32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.test32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.cmp32rm %gpr, mem<%gpr, %gpr * 4, -16>
    lir.cmp64rr %gpr, %gpr
    lir.test64rr %gpr, %gpr
    lir.cmp64ri %gpr, 3
    lir.test64ri %gpr, 3
    lir.cmp64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.test64mr mem<%gpr, %gpr * 4, -16>, %gpr
    lir.cmp64mi mem<%gpr, %gpr * 4, -16>, 3
    lir.test64mi mem<%gpr, %gpr * 4, -16>, 3
    lir.cmp64rm %gpr, mem<%gpr, %gpr * 4, -16>
    %160 = lir.movssrm mem<%gpr, %gpr * 4, -16> : xmm
    lir.movssmr mem<%gpr, %gpr * 4, -16>, %xmm
    %161 = lir.movssrk 3 : xmm
    %162 = lir.addssrr %xmm, %xmm : xmm
    %163 = lir.addssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %164 = lir.subssrr %xmm, %xmm : xmm
    %165 = lir.subssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %166 = lir.mulssrr %xmm, %xmm : xmm
    %167 = lir.mulssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %168 = lir.divssrr %xmm, %xmm : xmm
    %169 = lir.divssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %170 = lir.minssrr %xmm, %xmm : xmm
    %171 = lir.minssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %172 = lir.maxssrr %xmm, %xmm : xmm
    %173 = lir.maxssrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    lir.ucomissrr %xmm, %xmm
    lir.ucomissrm %xmm, mem<%gpr, %gpr * 4, -16>
    %174 = lir.sqrtssrr %xmm : xmm
    %175 = lir.roundssri %xmm, 3 : xmm
    %176 = lir.cvtss2sdrr %xmm : xmm
    %177 = lir.cvtsi2ss32rr %xmm, %gpr : xmm
    %178 = lir.cvtsi2ss32rm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %179 = lir.cvttss2si32rr %xmm : gpr
    %180 = lir.cvttss2si32rm mem<%gpr, %gpr * 4, -16> : gpr
    %181 = lir.cvtsi2ss64rr %xmm, %gpr : xmm
    %182 = lir.cvtsi2ss64rm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %183 = lir.cvttss2si64rr %xmm : gpr
    %184 = lir.cvttss2si64rm mem<%gpr, %gpr * 4, -16> : gpr
    %185 = lir.movsdrm mem<%gpr, %gpr * 4, -16> : xmm
    lir.movsdmr mem<%gpr, %gpr * 4, -16>, %xmm
    %186 = lir.movsdrk 3 : xmm
    %187 = lir.addsdrr %xmm, %xmm : xmm
    %188 = lir.addsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %189 = lir.subsdrr %xmm, %xmm : xmm
    %190 = lir.subsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %191 = lir.mulsdrr %xmm, %xmm : xmm
    %192 = lir.mulsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %193 = lir.divsdrr %xmm, %xmm : xmm
    %194 = lir.divsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %195 = lir.minsdrr %xmm, %xmm : xmm
    %196 = lir.minsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %197 = lir.maxsdrr %xmm, %xmm : xmm
    %198 = lir.maxsdrm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    lir.ucomisdrr %xmm, %xmm
    lir.ucomisdrm %xmm, mem<%gpr, %gpr * 4, -16>
    %199 = lir.sqrtsdrr %xmm : xmm
    %200 = lir.roundsdri %xmm, 3 : xmm
    %201 = lir.cvtsd2ssrr %xmm : xmm
    %202 = lir.cvtsi2sd32rr %xmm, %gpr : xmm
    %203 = lir.cvtsi2sd32rm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %204 = lir.cvttsd2si32rr %xmm : gpr
    %205 = lir.cvttsd2si32rm mem<%gpr, %gpr * 4, -16> : gpr
    %206 = lir.cvtsi2sd64rr %xmm, %gpr : xmm
    %207 = lir.cvtsi2sd64rm %xmm, mem<%gpr, %gpr * 4, -16> : xmm
    %208 = lir.cvttsd2si64rr %xmm : gpr
    %209 = lir.cvttsd2si64rm mem<%gpr, %gpr * 4, -16> : gpr
    %210 = lir.movdxr %gpr : xmm
    %211 = lir.movdrx %xmm : gpr
    %212 = lir.movqxr %gpr : xmm
    %213 = lir.movqrx %xmm : gpr
    %214 = lir.andpsrr %xmm, %xmm : xmm
    %215 = lir.orpsrr %xmm, %xmm : xmm
    %216 = lir.xorpsrr %xmm, %xmm : xmm
    %217 = lir.andnpsrr %xmm, %xmm : xmm
    %218 = lir.movapsrr %xmm : xmm
    %219 = lir.movupsrm mem<%gpr, %gpr * 4, -16> : xmm
    lir.movupsmr mem<%gpr, %gpr * 4, -16>, %xmm
    %220 = lir.mov64ri64 3 : gpr
    %221 = lir.zero : gpr
    %222 = lir.zero_xmm : xmm
    %223, %224 = lir.xchg64rr %gpr, %gpr : gpr, gpr
    lir.push %gpr
    %225 = lir.pop : gpr
    %226 = lir.tls_base : gpr
    lir.lock_add32mi mem<%gpr, %gpr * 4, -16>, 3
    lir.barrier
    %227 = lir.setcc "ne" : gpr
    lir.call_if "ne", @g
    lir.trap_if "ne", @g, %gpr, %gpr
    lir.trap_if_m "ne", @g, %gpr, mem<%gpr, %gpr * 4, -16>
    lir.leave_if "ne", @g
    lir.short_loop
    lir.jcc "ne", ^bb1, ^done
  ^bb1:
    lir.jump_table attr<#mach.numbers<0, 1, 0>>, implicit r10, implicit_def r10, implicit_def r11, ^bb2, ^done
  ^bb2:
    mach.jump ^bb3
  ^bb3:
    lir.jump_through mem<rax, rcx * 8>, @table1, attr<#mach.numbers<0, 1>>, ^bb2, ^done
  ^done:
    mach.return
  }
}
