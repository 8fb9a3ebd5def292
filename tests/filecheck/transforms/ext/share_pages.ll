; RUN: lowerdeck opt %s -p 'ext-share-pages,lowerdeck-codegen{target=aarch64}' -t a64-asm | filecheck %s

; One `adrp` serves the two that start as zeros. The linker may put each of the others elsewhere.
; CHECK: .section .bss.page.0, "aw", @nobits
; CHECK: .balign 16
; CHECK-NEXT: count:
; CHECK: .section .bss.page.0
; CHECK: .balign 4
; CHECK-NEXT: total:
; CHECK-NOT: .page
; CHECK-LABEL: clear:
; CHECK: adrp [[PAGE:x[0-9]+]], total
; CHECK-NEXT: str wzr, {{.}}[[PAGE]], :lo12:total]
; CHECK-NEXT: str wzr, {{.}}[[PAGE]], :lo12:count]
; CHECK-NEXT: adrp {{.*}}, replaceable
; CHECK: adrp {{.*}}, placed
@count = global i32 0
@total = internal global i32 0
@replaceable = weak global i32 0
@placed = global i32 0, section ".mine"

define void @clear() {
  store i32 0, ptr @total
  store i32 0, ptr @count
  store i32 0, ptr @replaceable
  store i32 0, ptr @placed
  ret void
}
