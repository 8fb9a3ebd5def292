// RUN: PRINTS_ITSELF

// One instance of each row of the RV64 table.
builtin.module {
  mach.func @every_op for riscv64 {
    %gpr = mach.copy x10 : gpr
    %fpr32 = mach.copy f10_f : fpr32
    %fpr64 = mach.copy f10_d : fpr64
    %fpr16 = mach.copy f10_h : fpr16
    %vr = mach.copy v8 : vr
    %0 = rv.lr_w %gpr : gpr
    %1 = rv.lr_w_aq %gpr : gpr
    %2 = rv.lr_w_rl %gpr : gpr
    %3 = rv.lr_w_aqrl %gpr : gpr
    %4 = rv.lr_d %gpr : gpr
    %5 = rv.lr_d_aq %gpr : gpr
    %6 = rv.lr_d_rl %gpr : gpr
    %7 = rv.lr_d_aqrl %gpr : gpr
    %8 = rv.sc_w %gpr, %gpr : gpr
    %9 = rv.sc_w_aq %gpr, %gpr : gpr
    %10 = rv.sc_w_rl %gpr, %gpr : gpr
    %11 = rv.sc_w_aqrl %gpr, %gpr : gpr
    %12 = rv.sc_d %gpr, %gpr : gpr
    %13 = rv.sc_d_aq %gpr, %gpr : gpr
    %14 = rv.sc_d_rl %gpr, %gpr : gpr
    %15 = rv.sc_d_aqrl %gpr, %gpr : gpr
    %16 = rv.amoswap_w %gpr, %gpr : gpr
    %17 = rv.amoswap_w_aq %gpr, %gpr : gpr
    %18 = rv.amoswap_w_rl %gpr, %gpr : gpr
    %19 = rv.amoswap_w_aqrl %gpr, %gpr : gpr
    %20 = rv.amoswap_d %gpr, %gpr : gpr
    %21 = rv.amoswap_d_aq %gpr, %gpr : gpr
    %22 = rv.amoswap_d_rl %gpr, %gpr : gpr
    %23 = rv.amoswap_d_aqrl %gpr, %gpr : gpr
    %24 = rv.amoadd_w %gpr, %gpr : gpr
    %25 = rv.amoadd_w_aq %gpr, %gpr : gpr
    %26 = rv.amoadd_w_rl %gpr, %gpr : gpr
    %27 = rv.amoadd_w_aqrl %gpr, %gpr : gpr
    %28 = rv.amoadd_d %gpr, %gpr : gpr
    %29 = rv.amoadd_d_aq %gpr, %gpr : gpr
    %30 = rv.amoadd_d_rl %gpr, %gpr : gpr
    %31 = rv.amoadd_d_aqrl %gpr, %gpr : gpr
    %32 = rv.amoxor_w %gpr, %gpr : gpr
    %33 = rv.amoxor_w_aq %gpr, %gpr : gpr
    %34 = rv.amoxor_w_rl %gpr, %gpr : gpr
    %35 = rv.amoxor_w_aqrl %gpr, %gpr : gpr
    %36 = rv.amoxor_d %gpr, %gpr : gpr
    %37 = rv.amoxor_d_aq %gpr, %gpr : gpr
    %38 = rv.amoxor_d_rl %gpr, %gpr : gpr
    %39 = rv.amoxor_d_aqrl %gpr, %gpr : gpr
    %40 = rv.amoand_w %gpr, %gpr : gpr
    %41 = rv.amoand_w_aq %gpr, %gpr : gpr
    %42 = rv.amoand_w_rl %gpr, %gpr : gpr
    %43 = rv.amoand_w_aqrl %gpr, %gpr : gpr
    %44 = rv.amoand_d %gpr, %gpr : gpr
    %45 = rv.amoand_d_aq %gpr, %gpr : gpr
    %46 = rv.amoand_d_rl %gpr, %gpr : gpr
    %47 = rv.amoand_d_aqrl %gpr, %gpr : gpr
    %48 = rv.amoor_w %gpr, %gpr : gpr
    %49 = rv.amoor_w_aq %gpr, %gpr : gpr
    %50 = rv.amoor_w_rl %gpr, %gpr : gpr
    %51 = rv.amoor_w_aqrl %gpr, %gpr : gpr
    %52 = rv.amoor_d %gpr, %gpr : gpr
    %53 = rv.amoor_d_aq %gpr, %gpr : gpr
    %54 = rv.amoor_d_rl %gpr, %gpr : gpr
    %55 = rv.amoor_d_aqrl %gpr, %gpr : gpr
    %56 = rv.amomin_w %gpr, %gpr : gpr
    %57 = rv.amomin_w_aq %gpr, %gpr : gpr
    %58 = rv.amomin_w_rl %gpr, %gpr : gpr
    %59 = rv.amomin_w_aqrl %gpr, %gpr : gpr
    %60 = rv.amomin_d %gpr, %gpr : gpr
    %61 = rv.amomin_d_aq %gpr, %gpr : gpr
    %62 = rv.amomin_d_rl %gpr, %gpr : gpr
    %63 = rv.amomin_d_aqrl %gpr, %gpr : gpr
    %64 = rv.amomax_w %gpr, %gpr : gpr
    %65 = rv.amomax_w_aq %gpr, %gpr : gpr
    %66 = rv.amomax_w_rl %gpr, %gpr : gpr
    %67 = rv.amomax_w_aqrl %gpr, %gpr : gpr
    %68 = rv.amomax_d %gpr, %gpr : gpr
    %69 = rv.amomax_d_aq %gpr, %gpr : gpr
    %70 = rv.amomax_d_rl %gpr, %gpr : gpr
    %71 = rv.amomax_d_aqrl %gpr, %gpr : gpr
    %72 = rv.amominu_w %gpr, %gpr : gpr
    %73 = rv.amominu_w_aq %gpr, %gpr : gpr
    %74 = rv.amominu_w_rl %gpr, %gpr : gpr
    %75 = rv.amominu_w_aqrl %gpr, %gpr : gpr
    %76 = rv.amominu_d %gpr, %gpr : gpr
    %77 = rv.amominu_d_aq %gpr, %gpr : gpr
    %78 = rv.amominu_d_rl %gpr, %gpr : gpr
    %79 = rv.amominu_d_aqrl %gpr, %gpr : gpr
    %80 = rv.amomaxu_w %gpr, %gpr : gpr
    %81 = rv.amomaxu_w_aq %gpr, %gpr : gpr
    %82 = rv.amomaxu_w_rl %gpr, %gpr : gpr
    %83 = rv.amomaxu_w_aqrl %gpr, %gpr : gpr
    %84 = rv.amomaxu_d %gpr, %gpr : gpr
    %85 = rv.amomaxu_d_aq %gpr, %gpr : gpr
    %86 = rv.amomaxu_d_rl %gpr, %gpr : gpr
    %87 = rv.amomaxu_d_aqrl %gpr, %gpr : gpr
    %88 = rv.compare_exchange_w %gpr, %gpr, %gpr : gpr
    %89 = rv.compare_exchange_d %gpr, %gpr, %gpr : gpr
    %90 = rv.fadd_s %fpr32, %fpr32, 7 : fpr32
    %91 = rv.fadd_d %fpr64, %fpr64, 7 : fpr64
    %92 = rv.fsub_s %fpr32, %fpr32, 7 : fpr32
    %93 = rv.fsub_d %fpr64, %fpr64, 7 : fpr64
    %94 = rv.fmul_s %fpr32, %fpr32, 7 : fpr32
    %95 = rv.fmul_d %fpr64, %fpr64, 7 : fpr64
    %96 = rv.fdiv_s %fpr32, %fpr32, 7 : fpr32
    %97 = rv.fdiv_d %fpr64, %fpr64, 7 : fpr64
    %98 = rv.fsqrt_s %fpr32, 7 : fpr32
    %99 = rv.fsqrt_d %fpr64, 7 : fpr64
    %100 = rv.fmin_s %fpr32, %fpr32 : fpr32
    %101 = rv.fmin_d %fpr64, %fpr64 : fpr64
    %102 = rv.fmax_s %fpr32, %fpr32 : fpr32
    %103 = rv.fmax_d %fpr64, %fpr64 : fpr64
    %104 = rv.fmadd_s %fpr32, %fpr32, %fpr32, 7 : fpr32
    %105 = rv.fmadd_d %fpr64, %fpr64, %fpr64, 7 : fpr64
    %106 = rv.fmsub_s %fpr32, %fpr32, %fpr32, 7 : fpr32
    %107 = rv.fmsub_d %fpr64, %fpr64, %fpr64, 7 : fpr64
    %108 = rv.fnmsub_s %fpr32, %fpr32, %fpr32, 7 : fpr32
    %109 = rv.fnmsub_d %fpr64, %fpr64, %fpr64, 7 : fpr64
    %110 = rv.fnmadd_s %fpr32, %fpr32, %fpr32, 7 : fpr32
    %111 = rv.fnmadd_d %fpr64, %fpr64, %fpr64, 7 : fpr64
    %112 = rv.feq_s %fpr32, %fpr32 : gpr
    %113 = rv.feq_d %fpr64, %fpr64 : gpr
    %114 = rv.flt_s %fpr32, %fpr32 : gpr
    %115 = rv.flt_d %fpr64, %fpr64 : gpr
    %116 = rv.fle_s %fpr32, %fpr32 : gpr
    %117 = rv.fle_d %fpr64, %fpr64 : gpr
    %118 = rv.fcvt_w_s %fpr32, 7 : gpr
    %119 = rv.fcvt_w_d %fpr64, 7 : gpr
    %120 = rv.fcvt_wu_s %fpr32, 7 : gpr
    %121 = rv.fcvt_wu_d %fpr64, 7 : gpr
    %122 = rv.fcvt_l_s %fpr32, 7 : gpr
    %123 = rv.fcvt_l_d %fpr64, 7 : gpr
    %124 = rv.fcvt_lu_s %fpr32, 7 : gpr
    %125 = rv.fcvt_lu_d %fpr64, 7 : gpr
    %126 = rv.fcvt_s_l %gpr, 7 : fpr32
    %127 = rv.fcvt_d_l %gpr, 7 : fpr64
    %128 = rv.fcvt_s_lu %gpr, 7 : fpr32
    %129 = rv.fcvt_d_lu %gpr, 7 : fpr64
    %130 = rv.fcvt_s_w %gpr, 7 : fpr32
    %131 = rv.fcvt_s_wu %gpr, 7 : fpr32
    %132 = rv.fcvt_d_w %gpr, 7 : fpr64
    %133 = rv.fcvt_d_wu %gpr, 7 : fpr64
    %134 = rv.fcvt_s_d %fpr64, 7 : fpr32
    %135 = rv.fcvt_d_s %fpr32, 7 : fpr64
    %136 = rv.fcvtmod_w_d %fpr64, 7 : gpr
    %137 = rv.flw %gpr, -16 : fpr32
    rv.fsw %fpr32, %gpr, -16
    %138 = rv.fsgnj_s %fpr32, %fpr32 : fpr32
    %139 = rv.fsgnjn_s %fpr32, %fpr32 : fpr32
    %140 = rv.fsgnjx_s %fpr32, %fpr32 : fpr32
    %141 = rv.fclass_s %fpr32 : gpr
    %142 = rv.fmv_x_w %fpr32 : gpr
    %143 = rv.fmv_w_x %gpr : fpr32
    %144 = rv.fld %gpr, -16 : fpr64
    rv.fsd %fpr64, %gpr, -16
    %145 = rv.fsgnj_d %fpr64, %fpr64 : fpr64
    %146 = rv.fsgnjn_d %fpr64, %fpr64 : fpr64
    %147 = rv.fsgnjx_d %fpr64, %fpr64 : fpr64
    %148 = rv.fclass_d %fpr64 : gpr
    %149 = rv.fmv_x_d %fpr64 : gpr
    %150 = rv.fmv_d_x %gpr : fpr64
    %151 = rv.fcvt_w_h %fpr16, 7 : gpr
    %152 = rv.fcvt_wu_h %fpr16, 7 : gpr
    %153 = rv.fcvt_h_w %gpr, 7 : fpr16
    %154 = rv.fcvt_h_wu %gpr, 7 : fpr16
    %155 = rv.fmv_x_h %fpr16 : gpr
    %156 = rv.fmv_h_x %gpr : fpr16
    %157 = rv.feq_h %fpr16, %fpr16 : gpr
    %158 = rv.flt_h %fpr16, %fpr16 : gpr
    %159 = rv.fle_h %fpr16, %fpr16 : gpr
    %160 = rv.fltq_h %fpr16, %fpr16 : gpr
    %161 = rv.fltq_s %fpr16, %fpr16 : gpr
    %162 = rv.fltq_d %fpr16, %fpr16 : gpr
    %163 = rv.fleq_h %fpr16, %fpr16 : gpr
    %164 = rv.fleq_s %fpr16, %fpr16 : gpr
    %165 = rv.fleq_d %fpr16, %fpr16 : gpr
    %166 = rv.vmv_x_s %vr, 3 : gpr
    %167 = rv.vfirst_m_b1 %vr : gpr
    %168 = rv.vfirst_m_b1_mask %vr : gpr
    %169 = rv.vfirst_m_b2 %vr : gpr
    %170 = rv.vfirst_m_b2_mask %vr : gpr
    %171 = rv.vfirst_m_b4 %vr : gpr
    %172 = rv.vfirst_m_b4_mask %vr : gpr
    %173 = rv.vfirst_m_b8 %vr : gpr
    %174 = rv.vfirst_m_b8_mask %vr : gpr
    %175 = rv.vfirst_m_b16 %vr : gpr
    %176 = rv.vfirst_m_b16_mask %vr : gpr
    %177 = rv.vfirst_m_b32 %vr : gpr
    %178 = rv.vfirst_m_b32_mask %vr : gpr
    %179 = rv.vfirst_m_b64 %vr : gpr
    %180 = rv.vfirst_m_b64_mask %vr : gpr
    %181 = rv.vcpop_m_b1 %vr : gpr
    %182 = rv.vcpop_m_b1_mask %vr : gpr
    %183 = rv.vcpop_m_b2 %vr : gpr
    %184 = rv.vcpop_m_b2_mask %vr : gpr
    %185 = rv.vcpop_m_b4 %vr : gpr
    %186 = rv.vcpop_m_b4_mask %vr : gpr
    %187 = rv.vcpop_m_b8 %vr : gpr
    %188 = rv.vcpop_m_b8_mask %vr : gpr
    %189 = rv.vcpop_m_b16 %vr : gpr
    %190 = rv.vcpop_m_b16_mask %vr : gpr
    %191 = rv.vcpop_m_b32 %vr : gpr
    %192 = rv.vcpop_m_b32_mask %vr : gpr
    %193 = rv.vcpop_m_b64 %vr : gpr
    %194 = rv.vcpop_m_b64_mask %vr : gpr
    %195 = rv.lui 3 : gpr
    %196 = rv.auipc 3 : gpr
    %197 = rv.addi %gpr, -16 : gpr
    %198 = rv.slti %gpr, -16 : gpr
    %199 = rv.sltiu %gpr, -16 : gpr
    %200 = rv.xori %gpr, -16 : gpr
    %201 = rv.ori %gpr, -16 : gpr
    %202 = rv.andi %gpr, -16 : gpr
    %203 = rv.slli %gpr, 3 : gpr
    %204 = rv.srli %gpr, 3 : gpr
    %205 = rv.srai %gpr, 3 : gpr
    %206 = rv.add %gpr, %gpr : gpr
    %207 = rv.sub %gpr, %gpr : gpr
    %208 = rv.slt %gpr, %gpr : gpr
    %209 = rv.sltu %gpr, %gpr : gpr
    %210 = rv.xor %gpr, %gpr : gpr
    %211 = rv.or %gpr, %gpr : gpr
    %212 = rv.and %gpr, %gpr : gpr
    %213 = rv.sll %gpr, %gpr : gpr
    %214 = rv.srl %gpr, %gpr : gpr
    %215 = rv.sra %gpr, %gpr : gpr
    %216 = rv.addiw %gpr, -16 : gpr
    %217 = rv.slliw %gpr, 3 : gpr
    %218 = rv.srliw %gpr, 3 : gpr
    %219 = rv.sraiw %gpr, 3 : gpr
    %220 = rv.addw %gpr, %gpr : gpr
    %221 = rv.subw %gpr, %gpr : gpr
    %222 = rv.sllw %gpr, %gpr : gpr
    %223 = rv.srlw %gpr, %gpr : gpr
    %224 = rv.sraw %gpr, %gpr : gpr
    %225 = rv.lb %gpr, -16 : gpr
    %226 = rv.lh %gpr, -16 : gpr
    %227 = rv.lw %gpr, -16 : gpr
    %228 = rv.ld %gpr, -16 : gpr
    %229 = rv.lbu %gpr, -16 : gpr
    %230 = rv.lhu %gpr, -16 : gpr
    %231 = rv.lwu %gpr, -16 : gpr
    rv.sb %gpr, %gpr, -16
    rv.sh %gpr, %gpr, -16
    rv.sw %gpr, %gpr, -16
    rv.sd %gpr, %gpr, -16
    %232 = rv.jal @g : gpr
    %233 = rv.jalr %gpr, -16 : gpr
    rv.fence 3, 3
    rv.fence_tso
    rv.ecall
    rv.ebreak
    rv.unimp
    %234 = rv.csrrw 3, %gpr : gpr
    %235 = rv.csrrs 3, %gpr : gpr
    %236 = rv.csrrc 3, %gpr : gpr
    %237 = rv.csrrwi 3, 3 : gpr
    %238 = rv.csrrsi 3, 3 : gpr
    %239 = rv.csrrci 3, 3 : gpr
    %240 = rv.mul %gpr, %gpr : gpr
    %241 = rv.mulh %gpr, %gpr : gpr
    %242 = rv.mulhsu %gpr, %gpr : gpr
    %243 = rv.mulhu %gpr, %gpr : gpr
    %244 = rv.div %gpr, %gpr : gpr
    %245 = rv.divu %gpr, %gpr : gpr
    %246 = rv.rem %gpr, %gpr : gpr
    %247 = rv.remu %gpr, %gpr : gpr
    %248 = rv.mulw %gpr, %gpr : gpr
    %249 = rv.divw %gpr, %gpr : gpr
    %250 = rv.divuw %gpr, %gpr : gpr
    %251 = rv.remw %gpr, %gpr : gpr
    %252 = rv.remuw %gpr, %gpr : gpr
    %253 = rv.add_uw %gpr, %gpr : gpr
    %254 = rv.sh1add %gpr, %gpr : gpr
    %255 = rv.sh2add %gpr, %gpr : gpr
    %256 = rv.sh3add %gpr, %gpr : gpr
    %257 = rv.sh1add_uw %gpr, %gpr : gpr
    %258 = rv.sh2add_uw %gpr, %gpr : gpr
    %259 = rv.sh3add_uw %gpr, %gpr : gpr
    %260 = rv.slli_uw %gpr, 3 : gpr
    %261 = rv.andn %gpr, %gpr : gpr
    %262 = rv.orn %gpr, %gpr : gpr
    %263 = rv.xnor %gpr, %gpr : gpr
    %264 = rv.clz %gpr : gpr
    %265 = rv.ctz %gpr : gpr
    %266 = rv.cpop %gpr : gpr
    %267 = rv.clzw %gpr : gpr
    %268 = rv.ctzw %gpr : gpr
    %269 = rv.cpopw %gpr : gpr
    %270 = rv.max %gpr, %gpr : gpr
    %271 = rv.maxu %gpr, %gpr : gpr
    %272 = rv.min %gpr, %gpr : gpr
    %273 = rv.minu %gpr, %gpr : gpr
    %274 = rv.sext_b %gpr : gpr
    %275 = rv.sext_h %gpr : gpr
    %276 = rv.zext_h %gpr : gpr
    %277 = rv.rol %gpr, %gpr : gpr
    %278 = rv.ror %gpr, %gpr : gpr
    %279 = rv.rori %gpr, 3 : gpr
    %280 = rv.rolw %gpr, %gpr : gpr
    %281 = rv.rorw %gpr, %gpr : gpr
    %282 = rv.roriw %gpr, 3 : gpr
    %283 = rv.orc_b %gpr : gpr
    %284 = rv.rev8 %gpr : gpr
    %285 = rv.clmul %gpr, %gpr : gpr
    %286 = rv.clmulh %gpr, %gpr : gpr
    %287 = rv.clmulr %gpr, %gpr : gpr
    %288 = rv.bclr %gpr, %gpr : gpr
    %289 = rv.bset %gpr, %gpr : gpr
    %290 = rv.binv %gpr, %gpr : gpr
    %291 = rv.bext %gpr, %gpr : gpr
    %292 = rv.bclri %gpr, 3 : gpr
    %293 = rv.bseti %gpr, 3 : gpr
    %294 = rv.binvi %gpr, 3 : gpr
    %295 = rv.bexti %gpr, 3 : gpr
    %296 = rv.czero_eqz %gpr, %gpr : gpr
    %297 = rv.czero_nez %gpr, %gpr : gpr
    %298 = rv.pack %gpr, %gpr : gpr
    %299 = rv.packh %gpr, %gpr : gpr
    %300 = rv.packw %gpr, %gpr : gpr
    %301 = rv.brev8 %gpr : gpr
    %302 = rv.sha256sig0 %gpr : gpr
    %303 = rv.sha256sig1 %gpr : gpr
    %304 = rv.sha256sum0 %gpr : gpr
    %305 = rv.sha256sum1 %gpr : gpr
    %306 = rv.li 3 : gpr
    %307 = rv.lla @g : gpr
    %308 = rv.lga @g : gpr
    %309 = rv.la_tls_ie @g : gpr
    %310 = rv.ccmov %gpr, %gpr, 1, %gpr, %gpr : gpr
    %311 = rv.ccmov_nox0 %gpr, %gpr, 1, %gpr, %gpr : gpr
    rv.beq %gpr, %gpr, ^bb1, ^done
  ^bb1:
    rv.bne %gpr, %gpr, ^bb2, ^done
  ^bb2:
    rv.blt %gpr, %gpr, ^bb3, ^done
  ^bb3:
    rv.bge %gpr, %gpr, ^bb4, ^done
  ^bb4:
    rv.bltu %gpr, %gpr, ^bb5, ^done
  ^bb5:
    rv.bgeu %gpr, %gpr, ^bb6, ^done
  ^bb6:
    rv.jump_table %gpr, attr<#mach.numbers<0, 1, 0>>, ^bb7, ^done
  ^bb7:
    rv.jr %gpr, -16, ^bb8, ^done
  ^bb8:
    mach.jump ^done
  ^done:
    mach.return
  }
}
