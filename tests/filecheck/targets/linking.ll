; REQUIRES: clang-22
; RUN: lowerdeck opt %s | lowerdeck opt -t ll > %t.ll
; RUN: filecheck %s --check-prefix LL < %t.ll
; RUN: clang-22 -w -fPIC -c %t.ll -o %t.o

; What LLVM IR says reaches the assembly, by way of each stage's text.
; RUN: lowerdeck opt %t.ll -p 'lowerdeck-codegen{target=x86_64}' | lowerdeck opt -t lir-asm > %t.x86.s
; RUN: lowerdeck opt %t.ll -p 'lowerdeck-codegen{target=riscv64}' | lowerdeck opt -t rv-asm > %t.rv.s
; RUN: lowerdeck opt %t.ll -p 'lowerdeck-codegen{target=aarch64}' | lowerdeck opt -t a64-asm > %t.a64.s
; RUN: filecheck %s --check-prefixes ASM,X86 < %t.x86.s
; RUN: filecheck %s --check-prefixes ASM,RV < %t.rv.s
; RUN: filecheck %s --check-prefixes ASM,A64 < %t.a64.s
; RUN: clang-22 --target=x86_64-linux-gnu -c %t.x86.s -o %t.o
; RUN: clang-22 --target=riscv64-linux-gnu -c %t.rv.s -o %t.o
; RUN: clang-22 --target=aarch64-linux-gnu -c %t.a64.s -o %t.o

$shared = comdat any
; LL: $shared = comdat any

@tentative = common hidden global [3 x i32] zeroinitializer, align 4
; LL:       @tentative = common hidden global
; ASM:      .hidden tentative
; ASM-NEXT: .comm tentative, 12, 4

; The address in the second makes the whole section writable.
@number = constant i32 1, section "my-data"
@address = constant ptr @number, section "my-data"
; ASM: .section "my-data", "aw", @progbits
; ASM: .section "my-data", "aw", @progbits

@fixed = constant i32 1, section "fixed_data"
@zeros = global i32 0, section ".bss.mine"
@kept = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
; ASM: .section fixed_data, "a", @progbits
; ASM: .section .bss.mine, "aw", @nobits
; ASM: .section .data.kept, "awR", @progbits

@late = thread_local global i32 1, section "per_thread"
@early = external thread_local(initialexec) global i32
; LL:  @late = thread_local global i32 1, section "per_thread"
; LL:  @early = external thread_local(initialexec) global i32
; ASM: .section per_thread, "awT", @progbits

@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 7, ptr @shared, ptr null}]
; ASM: .section .init_array.00007, "aw", @init_array

define linkonce_odr protected void @shared() comdat align 64 {
  call void @inner()
  ret void
}
; LL:       define linkonce_odr protected void @shared() comdat($shared) align 64
; ASM:      .section .text.shared, "axG", @progbits, shared, comdat
; ASM-NEXT: .weak shared
; ASM-NEXT: .protected shared
; ASM:      .balign 64

define void @copy() section "my_code" {
  %value = load i32, ptr @late
  store i32 %value, ptr @early
  store i32 %value, ptr @zeros
  call void @shared()
  ret void
}
; LL:      define void @copy() section "my_code"
; ASM:     .section my_code, "ax", @progbits
; X86:     late@TLSGD
; X86-DAG: early@GOTTPOFF
; X86-DAG: zeros@GOTPCREL
; X86:     shared@PLT
; RV:      la.tls.gd a0, late
; RV-DAG:  la.tls.ie {{.*}}, early
; RV-DAG:  la {{.*}}, zeros
; A64:     .tlsdesccall late
; A64-DAG: :gottprel:early
; A64-DAG: :got:zeros

declare hidden void @inner()
@unused = external hidden global i32
; ASM-NOT: unused
; ASM:     .hidden inner
; ASM-NOT: unused

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
; LL: @llvm.used = appending global [1 x ptr] [ptr @kept]
; LL: !"PIC Level"
