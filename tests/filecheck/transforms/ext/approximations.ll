; RUN: xdsl-opt %s -p 'ext-legalize-vectors{target=aarch64}' | filecheck %s
; RUN: xdsl-opt %s -p 'ext-legalize-vectors{target=riscv64}' | filecheck %s --check-prefix=SCALAR

; CHECK-LABEL:  @approximate(
; CHECK-NOT:    llvm.call
; CHECK:        llvm.fmul {{.*}} : vector<2xf64>
; CHECK-NOT:    llvm.call
; SCALAR-LABEL: @approximate(
; SCALAR:       llvm.call @exp(
; SCALAR-LABEL: @exact(
define void @approximate(ptr %p) {
  %x = load <2 x double>, ptr %p
  %y = call afn <2 x double> @llvm.exp.v2f64(<2 x double> %x)
  store <2 x double> %y, ptr %p
  ret void
}

; CHECK-LABEL:  @exact(
; CHECK:        llvm.call @exp(
define void @exact(ptr %p) {
  %x = load <2 x double>, ptr %p
  %y = call nnan reassoc <2 x double> @llvm.exp.v2f64(<2 x double> %x)
  store <2 x double> %y, ptr %p
  ret void
}

; CHECK-LABEL:  @any_order(
; CHECK:        {{ext.reduce fadd unordered|llvm.fadd .* : vector<4xf32>}}
define float @any_order(ptr %p) {
  %x = load <8 x float>, ptr %p
  %sum = call reassoc float @llvm.vector.reduce.fadd.v8f32(float 0.0, <8 x float> %x)
  ret float %sum
}
