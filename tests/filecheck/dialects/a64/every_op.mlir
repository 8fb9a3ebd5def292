// RUN: PRINTS_ITSELF

// One instance of each row of the AArch64 table.
builtin.module {
  mach.func @every_op for aarch64 {
    %gpr = mach.copy x0 : gpr
    %fpr = mach.copy v16 : fpr
    %vector = mach.copy v16 : vector
    %0 = a64.ldar_b %gpr : gpr
    %1 = a64.ldar_h %gpr : gpr
    %2 = a64.ldar_w %gpr : gpr
    %3 = a64.ldar_x %gpr : gpr
    a64.stlr_b %gpr, %gpr
    a64.stlr_h %gpr, %gpr
    a64.stlr_w %gpr, %gpr
    a64.stlr_x %gpr, %gpr
    a64.dmb
    a64.dmb_loads
    %4 = a64.atomic_swap_b %gpr, %gpr : gpr
    %5 = a64.atomic_swap_h %gpr, %gpr : gpr
    %6 = a64.atomic_swap_w %gpr, %gpr : gpr
    %7 = a64.atomic_swap_x %gpr, %gpr : gpr
    %8, %9 = a64.atomic_add_b %gpr, %gpr : gpr, gpr
    %10, %11 = a64.atomic_add_h %gpr, %gpr : gpr, gpr
    %12, %13 = a64.atomic_add_w %gpr, %gpr : gpr, gpr
    %14, %15 = a64.atomic_add_x %gpr, %gpr : gpr, gpr
    %16, %17 = a64.atomic_sub_b %gpr, %gpr : gpr, gpr
    %18, %19 = a64.atomic_sub_h %gpr, %gpr : gpr, gpr
    %20, %21 = a64.atomic_sub_w %gpr, %gpr : gpr, gpr
    %22, %23 = a64.atomic_sub_x %gpr, %gpr : gpr, gpr
    %24, %25 = a64.atomic_and_b %gpr, %gpr : gpr, gpr
    %26, %27 = a64.atomic_and_h %gpr, %gpr : gpr, gpr
    %28, %29 = a64.atomic_and_w %gpr, %gpr : gpr, gpr
    %30, %31 = a64.atomic_and_x %gpr, %gpr : gpr, gpr
    %32, %33 = a64.atomic_orr_b %gpr, %gpr : gpr, gpr
    %34, %35 = a64.atomic_orr_h %gpr, %gpr : gpr, gpr
    %36, %37 = a64.atomic_orr_w %gpr, %gpr : gpr, gpr
    %38, %39 = a64.atomic_orr_x %gpr, %gpr : gpr, gpr
    %40, %41 = a64.atomic_eor_b %gpr, %gpr : gpr, gpr
    %42, %43 = a64.atomic_eor_h %gpr, %gpr : gpr, gpr
    %44, %45 = a64.atomic_eor_w %gpr, %gpr : gpr, gpr
    %46, %47 = a64.atomic_eor_x %gpr, %gpr : gpr, gpr
    %48 = a64.compare_exchange_b %gpr, %gpr, %gpr : gpr
    %49 = a64.compare_exchange_h %gpr, %gpr, %gpr : gpr
    %50 = a64.compare_exchange_w %gpr, %gpr, %gpr : gpr
    %51 = a64.compare_exchange_x %gpr, %gpr, %gpr : gpr
    %52 = a64.add_w %gpr, 16 : gpr
    %53 = a64.add_x %gpr, 16 : gpr
    %54 = a64.sub_w %gpr, 16 : gpr
    %55 = a64.sub_x %gpr, 16 : gpr
    %56 = a64.and_w %gpr, 16 : gpr
    %57 = a64.and_x %gpr, 16 : gpr
    %58 = a64.orr_w %gpr, 16 : gpr
    %59 = a64.orr_x %gpr, 16 : gpr
    %60 = a64.eor_w %gpr, 16 : gpr
    %61 = a64.eor_x %gpr, 16 : gpr
    %62 = a64.bic_w %gpr, %gpr : gpr
    %63 = a64.bic_x %gpr, %gpr : gpr
    %64 = a64.orn_w %gpr, %gpr : gpr
    %65 = a64.orn_x %gpr, %gpr : gpr
    %66 = a64.eon_w %gpr, %gpr : gpr
    %67 = a64.eon_x %gpr, %gpr : gpr
    %68 = a64.lsl_w %gpr, 16 : gpr
    %69 = a64.lsl_x %gpr, 16 : gpr
    %70 = a64.lsr_w %gpr, 16 : gpr
    %71 = a64.lsr_x %gpr, 16 : gpr
    %72 = a64.asr_w %gpr, 16 : gpr
    %73 = a64.asr_x %gpr, 16 : gpr
    %74 = a64.ror_w %gpr, 16 : gpr
    %75 = a64.ror_x %gpr, 16 : gpr
    %76 = a64.extr_w %gpr, %gpr, 3 : gpr
    %77 = a64.extr_x %gpr, %gpr, 3 : gpr
    %78 = a64.ubfx_w %gpr, 3, 3 : gpr
    %79 = a64.ubfx_x %gpr, 3, 3 : gpr
    %80 = a64.sbfx_w %gpr, 3, 3 : gpr
    %81 = a64.sbfx_x %gpr, 3, 3 : gpr
    %fliteral_s = a64.fliteral_s @g : fpr
    %fliteral_d = a64.fliteral_d @g : fpr
    %add_low = a64.add_low %gpr, @g : gpr
    %ubfiz_w = a64.ubfiz_w %gpr, 3, 3 : gpr
    %sbfiz_w = a64.sbfiz_w %gpr, 3, 3 : gpr
    %bfi_w = a64.bfi_w %gpr, %gpr, 3, 3 : gpr
    %adds_w = a64.adds_w %gpr, 16 : gpr
    %subs_w = a64.subs_w %gpr, 16 : gpr
    %ands_w = a64.ands_w %gpr, 16 : gpr
    a64.ccmn_w %gpr, 16, 3, "ne"
    %fnmadd_s = a64.fnmadd_s %fpr, %fpr, %fpr : fpr
    %fnmsub_s = a64.fnmsub_s %fpr, %fpr, %fpr : fpr
    %fabd_s = a64.fabd_s %fpr, %fpr : fpr
    %ubfiz_x = a64.ubfiz_x %gpr, 3, 3 : gpr
    %sbfiz_x = a64.sbfiz_x %gpr, 3, 3 : gpr
    %bfi_x = a64.bfi_x %gpr, %gpr, 3, 3 : gpr
    %adds_x = a64.adds_x %gpr, 16 : gpr
    %subs_x = a64.subs_x %gpr, 16 : gpr
    %ands_x = a64.ands_x %gpr, 16 : gpr
    a64.ccmn_x %gpr, 16, 3, "ne"
    %fnmadd_d = a64.fnmadd_d %fpr, %fpr, %fpr : fpr
    %fnmsub_d = a64.fnmsub_d %fpr, %fpr, %fpr : fpr
    %fabd_d = a64.fabd_d %fpr, %fpr : fpr
    %82 = a64.mul_w %gpr, %gpr : gpr
    %83 = a64.mul_x %gpr, %gpr : gpr
    %84 = a64.madd_w %gpr, %gpr, %gpr : gpr
    %85 = a64.madd_x %gpr, %gpr, %gpr : gpr
    %86 = a64.msub_w %gpr, %gpr, %gpr : gpr
    %87 = a64.msub_x %gpr, %gpr, %gpr : gpr
    %88 = a64.mneg_w %gpr, %gpr : gpr
    %89 = a64.mneg_x %gpr, %gpr : gpr
    %90 = a64.smaddl %gpr, %gpr, %gpr : gpr
    %91 = a64.umaddl %gpr, %gpr, %gpr : gpr
    %92 = a64.smsubl %gpr, %gpr, %gpr : gpr
    %93 = a64.umsubl %gpr, %gpr, %gpr : gpr
    %94 = a64.smulh %gpr, %gpr : gpr
    %95 = a64.umulh %gpr, %gpr : gpr
    %96 = a64.sdiv_w %gpr, %gpr : gpr
    %97 = a64.sdiv_x %gpr, %gpr : gpr
    %98 = a64.udiv_w %gpr, %gpr : gpr
    %99 = a64.udiv_x %gpr, %gpr : gpr
    %100 = a64.clz_w %gpr : gpr
    %101 = a64.clz_x %gpr : gpr
    %102 = a64.rbit_w %gpr : gpr
    %103 = a64.rbit_x %gpr : gpr
    %104 = a64.rev_w %gpr : gpr
    %105 = a64.rev_x %gpr : gpr
    a64.cmp_w %gpr, 16
    a64.cmp_x %gpr, 16
    a64.cmn_w %gpr, 16
    a64.cmn_x %gpr, 16
    a64.tst_w %gpr, 16
    a64.tst_x %gpr, 16
    a64.ccmp_w %gpr, 16, 3, "ne"
    a64.ccmp_x %gpr, 16, 3, "ne"
    %106 = a64.cset "ne" : gpr
    %107 = a64.csel_w %gpr, %gpr, "ne" : gpr
    %108 = a64.csel_x %gpr, %gpr, "ne" : gpr
    %109 = a64.csinc_w %gpr, %gpr, "ne" : gpr
    %110 = a64.csinc_x %gpr, %gpr, "ne" : gpr
    %111 = a64.csinv_w %gpr, %gpr, "ne" : gpr
    %112 = a64.csinv_x %gpr, %gpr, "ne" : gpr
    %113 = a64.csneg_w %gpr, %gpr, "ne" : gpr
    %114 = a64.csneg_x %gpr, %gpr, "ne" : gpr
    %115 = a64.fadd_s %fpr, %fpr : fpr
    %116 = a64.fadd_d %fpr, %fpr : fpr
    %117 = a64.fsub_s %fpr, %fpr : fpr
    %118 = a64.fsub_d %fpr, %fpr : fpr
    %119 = a64.fmul_s %fpr, %fpr : fpr
    %120 = a64.fmul_d %fpr, %fpr : fpr
    %121 = a64.fnmul_s %fpr, %fpr : fpr
    %122 = a64.fnmul_d %fpr, %fpr : fpr
    %123 = a64.fdiv_s %fpr, %fpr : fpr
    %124 = a64.fdiv_d %fpr, %fpr : fpr
    %125 = a64.fminnm_s %fpr, %fpr : fpr
    %126 = a64.fminnm_d %fpr, %fpr : fpr
    %127 = a64.fmaxnm_s %fpr, %fpr : fpr
    %128 = a64.fmaxnm_d %fpr, %fpr : fpr
    %129 = a64.fmadd_s %fpr, %fpr, %fpr : fpr
    %130 = a64.fmadd_d %fpr, %fpr, %fpr : fpr
    %131 = a64.fmsub_s %fpr, %fpr, %fpr : fpr
    %132 = a64.fmsub_d %fpr, %fpr, %fpr : fpr
    %133 = a64.fneg_s %fpr : fpr
    %134 = a64.fneg_d %fpr : fpr
    %135 = a64.fabs_s %fpr : fpr
    %136 = a64.fabs_d %fpr : fpr
    %137 = a64.fsqrt_s %fpr : fpr
    %138 = a64.fsqrt_d %fpr : fpr
    %139 = a64.frintm_s %fpr : fpr
    %140 = a64.frintm_d %fpr : fpr
    %141 = a64.frintp_s %fpr : fpr
    %142 = a64.frintp_d %fpr : fpr
    %143 = a64.frintz_s %fpr : fpr
    %144 = a64.frintz_d %fpr : fpr
    %145 = a64.frinta_s %fpr : fpr
    %146 = a64.frinta_d %fpr : fpr
    %147 = a64.frintx_s %fpr : fpr
    %148 = a64.frintx_d %fpr : fpr
    a64.fcmp_s %fpr, %fpr
    a64.fcmp_d %fpr, %fpr
    a64.fcmp_zero_s %fpr
    a64.fcmp_zero_d %fpr
    a64.fccmp_s %fpr, %fpr, 3, "ne"
    a64.fccmp_d %fpr, %fpr, 3, "ne"
    %149 = a64.fcsel_s %fpr, %fpr, "ne" : fpr
    %150 = a64.fcsel_d %fpr, %fpr, "ne" : fpr
    %151 = a64.fcvt_s %fpr : fpr
    %152 = a64.fcvt_d %fpr : fpr
    %153 = a64.fcvtzs_w_s %fpr : gpr
    %154 = a64.fcvtzs_w_d %fpr : gpr
    %155 = a64.fcvtzs_x_s %fpr : gpr
    %156 = a64.fcvtzs_x_d %fpr : gpr
    %157 = a64.fcvtzu_w_s %fpr : gpr
    %158 = a64.fcvtzu_w_d %fpr : gpr
    %159 = a64.fcvtzu_x_s %fpr : gpr
    %160 = a64.fcvtzu_x_d %fpr : gpr
    %161 = a64.scvtf_w_s %gpr : fpr
    %162 = a64.scvtf_w_d %gpr : fpr
    %163 = a64.scvtf_x_s %gpr : fpr
    %164 = a64.scvtf_x_d %gpr : fpr
    %165 = a64.ucvtf_w_s %gpr : fpr
    %166 = a64.ucvtf_w_d %gpr : fpr
    %167 = a64.ucvtf_x_s %gpr : fpr
    %168 = a64.ucvtf_x_d %gpr : fpr
    %169 = a64.mov %gpr : gpr
    %170 = a64.fmov_to_s %gpr : fpr
    %171 = a64.fmov_to_d %gpr : fpr
    %172 = a64.fmov_from_s %fpr : gpr
    %173 = a64.fmov_from_d %fpr : gpr
    %174 = a64.constant_w 3 : gpr
    %175 = a64.constant_x 3 : gpr
    %176 = a64.fconstant_s 3 : fpr
    %177 = a64.fconstant_d 3 : fpr
    %178 = a64.adrp @g : gpr
    %179 = a64.address @g : gpr
    %180 = a64.got_address @g : gpr
    %181 = a64.tls_address @g : gpr
    %182 = a64.frame_address %gpr, 3 : gpr
    a64.barrier
    %183 = a64.ldr_w %gpr, 16 : gpr
    %184, %185 = a64.ldr_w_pre %gpr, -16 : gpr, gpr
    %186, %187 = a64.ldr_w_post %gpr, -16 : gpr, gpr
    %188, %189 = a64.ldp_w %gpr, -16 : gpr, gpr
    %190, %191, %192 = a64.ldp_w_pre %gpr, -16 : gpr, gpr, gpr
    %193, %194, %195 = a64.ldp_w_post %gpr, -16 : gpr, gpr, gpr
    %196 = a64.ldr_x %gpr, 16 : gpr
    %197, %198 = a64.ldr_x_pre %gpr, -16 : gpr, gpr
    %199, %200 = a64.ldr_x_post %gpr, -16 : gpr, gpr
    %201, %202 = a64.ldp_x %gpr, -16 : gpr, gpr
    %203, %204, %205 = a64.ldp_x_pre %gpr, -16 : gpr, gpr, gpr
    %206, %207, %208 = a64.ldp_x_post %gpr, -16 : gpr, gpr, gpr
    %209 = a64.ldr_s %gpr, 16 : fpr
    %210, %211 = a64.ldr_s_pre %gpr, -16 : fpr, gpr
    %212, %213 = a64.ldr_s_post %gpr, -16 : fpr, gpr
    %214, %215 = a64.ldp_s %gpr, -16 : fpr, fpr
    %216, %217, %218 = a64.ldp_s_pre %gpr, -16 : fpr, fpr, gpr
    %219, %220, %221 = a64.ldp_s_post %gpr, -16 : fpr, fpr, gpr
    %222 = a64.ldr_d %gpr, 16 : fpr
    %223, %224 = a64.ldr_d_pre %gpr, -16 : fpr, gpr
    %225, %226 = a64.ldr_d_post %gpr, -16 : fpr, gpr
    %227, %228 = a64.ldp_d %gpr, -16 : fpr, fpr
    %229, %230, %231 = a64.ldp_d_pre %gpr, -16 : fpr, fpr, gpr
    %232, %233, %234 = a64.ldp_d_post %gpr, -16 : fpr, fpr, gpr
    %235 = a64.ldr_q %gpr, 16 : vector
    %236, %237 = a64.ldr_q_pre %gpr, -16 : vector, gpr
    %238, %239 = a64.ldr_q_post %gpr, -16 : vector, gpr
    %240, %241 = a64.ldp_q %gpr, -16 : vector, vector
    %242, %243, %244 = a64.ldp_q_pre %gpr, -16 : vector, vector, gpr
    %245, %246, %247 = a64.ldp_q_post %gpr, -16 : vector, vector, gpr
    a64.str_w %gpr, %gpr, 16
    %248 = a64.str_w_pre %gpr, %gpr, -16 : gpr
    %249 = a64.str_w_post %gpr, %gpr, -16 : gpr
    a64.stp_w %gpr, %gpr, %gpr, -16
    %250 = a64.stp_w_pre %gpr, %gpr, %gpr, -16 : gpr
    %251 = a64.stp_w_post %gpr, %gpr, %gpr, -16 : gpr
    a64.str_x %gpr, %gpr, 16
    %252 = a64.str_x_pre %gpr, %gpr, -16 : gpr
    %253 = a64.str_x_post %gpr, %gpr, -16 : gpr
    a64.stp_x %gpr, %gpr, %gpr, -16
    %254 = a64.stp_x_pre %gpr, %gpr, %gpr, -16 : gpr
    %255 = a64.stp_x_post %gpr, %gpr, %gpr, -16 : gpr
    a64.str_s %fpr, %gpr, 16
    %256 = a64.str_s_pre %fpr, %gpr, -16 : gpr
    %257 = a64.str_s_post %fpr, %gpr, -16 : gpr
    a64.stp_s %fpr, %fpr, %gpr, -16
    %258 = a64.stp_s_pre %fpr, %fpr, %gpr, -16 : gpr
    %259 = a64.stp_s_post %fpr, %fpr, %gpr, -16 : gpr
    a64.str_d %fpr, %gpr, 16
    %260 = a64.str_d_pre %fpr, %gpr, -16 : gpr
    %261 = a64.str_d_post %fpr, %gpr, -16 : gpr
    a64.stp_d %fpr, %fpr, %gpr, -16
    %262 = a64.stp_d_pre %fpr, %fpr, %gpr, -16 : gpr
    %263 = a64.stp_d_post %fpr, %fpr, %gpr, -16 : gpr
    a64.str_q %vector, %gpr, 16
    %264 = a64.str_q_pre %vector, %gpr, -16 : gpr
    %265 = a64.str_q_post %vector, %gpr, -16 : gpr
    a64.stp_q %vector, %vector, %gpr, -16
    %266 = a64.stp_q_pre %vector, %vector, %gpr, -16 : gpr
    %267 = a64.stp_q_post %vector, %vector, %gpr, -16 : gpr
    %268 = a64.ldrb_w %gpr, 16 : gpr
    %269, %270 = a64.ldrb_w_pre %gpr, -16 : gpr, gpr
    %271, %272 = a64.ldrb_w_post %gpr, -16 : gpr, gpr
    %273 = a64.ldrsb_x %gpr, 16 : gpr
    %274, %275 = a64.ldrsb_x_pre %gpr, -16 : gpr, gpr
    %276, %277 = a64.ldrsb_x_post %gpr, -16 : gpr, gpr
    a64.strb_w %gpr, %gpr, 16
    %278 = a64.strb_w_pre %gpr, %gpr, -16 : gpr
    %279 = a64.strb_w_post %gpr, %gpr, -16 : gpr
    %280 = a64.ldrh_w %gpr, 16 : gpr
    %281, %282 = a64.ldrh_w_pre %gpr, -16 : gpr, gpr
    %283, %284 = a64.ldrh_w_post %gpr, -16 : gpr, gpr
    %285 = a64.ldrsh_x %gpr, 16 : gpr
    %286, %287 = a64.ldrsh_x_pre %gpr, -16 : gpr, gpr
    %288, %289 = a64.ldrsh_x_post %gpr, -16 : gpr, gpr
    a64.strh_w %gpr, %gpr, 16
    %290 = a64.strh_w_pre %gpr, %gpr, -16 : gpr
    %291 = a64.strh_w_post %gpr, %gpr, -16 : gpr
    %292 = a64.ldrsw_x %gpr, 16 : gpr
    %293, %294 = a64.ldrsw_x_pre %gpr, -16 : gpr, gpr
    %295, %296 = a64.ldrsw_x_post %gpr, -16 : gpr, gpr
    %297, %298 = a64.ldpsw_x %gpr, -16 : gpr, gpr
    %299, %300, %301 = a64.ldpsw_x_pre %gpr, -16 : gpr, gpr, gpr
    %302, %303, %304 = a64.ldpsw_x_post %gpr, -16 : gpr, gpr, gpr
    %305 = a64.mov_v %vector : vector
    %306 = a64.and_v %vector, %vector : vector
    %307 = a64.orr_v %vector, %vector : vector
    %308 = a64.eor_v %vector, %vector : vector
    %309 = a64.bsl_v %vector, %vector, %vector : vector
    %310 = a64.add_v %vector, %vector : vector
    %311 = a64.sub_v %vector, %vector : vector
    %312 = a64.mul_v %vector, %vector : vector
    %313 = a64.mla_v %vector, %vector, %vector : vector
    %314 = a64.mls_v %vector, %vector, %vector : vector
    %315 = a64.smull_v %vector, %vector : vector
    %316 = a64.smull2_v %vector, %vector : vector
    %317 = a64.uzp2_v %vector, %vector : vector
    %318 = a64.smin_v %vector, %vector : vector
    %319 = a64.smax_v %vector, %vector : vector
    %320 = a64.cmeq_v %vector, %vector : vector
    %321 = a64.cmgt_v %vector, %vector : vector
    %322 = a64.shl_v %vector, 3 : vector
    %323 = a64.ushr_v %vector, 3 : vector
    %324 = a64.sshr_v %vector, 3 : vector
    %325 = a64.usra_v %vector, %vector, 3 : vector
    %326 = a64.ssra_v %vector, %vector, 3 : vector
    %327 = a64.scvtf_v %vector : vector
    %328 = a64.fadd_v %vector, %vector : vector
    %329 = a64.fsub_v %vector, %vector : vector
    %330 = a64.fmul_v %vector, %vector : vector
    %331 = a64.fdiv_v %vector, %vector : vector
    %332 = a64.fcmeq_v %vector, %vector : vector
    %333 = a64.fcmgt_v %vector, %vector : vector
    %334 = a64.fcmge_v %vector, %vector : vector
    %335 = a64.cnt_v %vector : vector
    %336 = a64.addv_v %vector : vector
    %337 = a64.constant_v 3 : vector
    %338 = a64.dup_w %gpr : vector
    %339 = a64.dup_s %vector : vector
    %340 = a64.lane_w %vector, 3 : gpr
    %341 = a64.lane_s %vector, 3 : fpr
    %with_word = a64.ins_w %vector, 1, %340 : vector
    %with_float = a64.ins_s %vector, 2, %341 : vector
    a64.b_cond "ne", ^bb1, ^done
  ^bb1:
    a64.cbz_w %gpr, ^bb2, ^done
  ^bb2:
    a64.cbz_x %gpr, ^bb3, ^done
  ^bb3:
    a64.cbnz_w %gpr, ^bb4, ^done
  ^bb4:
    a64.cbnz_x %gpr, ^bb5, ^done
  ^bb5:
    a64.tbz_w %gpr, 3, ^bb6, ^done
  ^bb6:
    a64.tbz_x %gpr, 3, ^bb7, ^done
  ^bb7:
    a64.tbnz_w %gpr, 3, ^bb8, ^done
  ^bb8:
    a64.tbnz_x %gpr, 3, ^bb9, ^done
  ^bb9:
    a64.jump_table %gpr, attr<#mach.numbers<0, 1, 0>>, ^bb10, ^done
  ^bb10:
    mach.jump ^done
  ^done:
    mach.return
  }
}
