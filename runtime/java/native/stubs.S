/* The ways between Java and C, and the fast paths that must keep every register. */
#include "abi.h"
#include "stubs.h"

.macro routine name
    .globl \name
    .type \name, @function
    .p2align 4
\name:
.endm

.macro internal name
    .hidden \name
    routine \name
.endm

/* Applies `move register, offset` to an Anchor's registers, but for rax and rsp. */
.macro each_register move, move_vector
    .set offset, 8
    .irp register, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        .ifnc \register, rsp
            \move %\register, offset
        .endif
        .set offset, offset + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move_vector %xmm\n, (ANCHOR_VECTORS+16*\n)
    .endr
.endm
.macro save register, at
    mov \register, \at(%rsp)
.endm
.macro restore register, at
    mov \at(%rsp), \register
.endm
.macro save_vector register, at
    movups \register, \at(%rsp)
.endm
.macro restore_vector register, at
    movups \at(%rsp), \register
.endm

/* With Java's rax pushed and a C function in rax: build an Anchor in rbx and call the function. */
.macro enter
    sub $ANCHOR_RAX, %rsp
    each_register save, save_vector
    mov ANCHOR_RAX(%rsp), %rbx
    mov %rbx, (%rsp)
    mov THREAD_ANCHOR(%r15), %rbx
    mov %rbx, ANCHOR_PREVIOUS(%rsp)
    mov %rsp, THREAD_ANCHOR(%r15)
    mov %rsp, %rbx
    and $-16, %rsp
    call *%rax
    mov ANCHOR_PREVIOUS(%rbx), %rcx
    mov %rcx, THREAD_ANCHOR(%r15)
    cmpq $0, THREAD_PENDING(%r15)
    jne throw_pending
    mov %rbx, %rsp
.endm

.macro leave_anchor
    each_register restore, restore_vector
    mov (%rsp), %rax
    add $ANCHOR_RAX + 8, %rsp
.endm

    .text
internal enter_procedure
    enter
    leave_anchor
    ret

internal enter_function
    enter
    mov %rax, (%rsp)
    leave_anchor
    ret

/* For a C function that gives the code to which the call should have gone. */
internal enter_detour
    enter
    mov %rax, 8 * 11(%rsp)
    leave_anchor
    jmp *%r11

throw_pending:
    mov %rbx, %rdi
    call unwind                     /* rax: where to go on; rdx: with which rsp */
    mov %rbx, %rsp
    sub $8, %rdx
    mov %rax, (%rdx)
    mov %rdx, 8 * 4(%rsp)
    each_register restore, restore_vector
    mov (%rsp), %rax
    mov 8 * 4(%rsp), %rsp
    ret

/* call_java(thread, code, call). Java keeps no register, so rsp is found again through a slot
 * at a fixed distance: there is room for the most arguments that a method can have. */
#define ARGUMENT_ROOM (8 * 256)
internal call_java
    .irp register, rbx, rbp, r12, r13, r14, r15, rdx
        push %\register
    .endr
    sub $ARGUMENT_ROOM, %rsp
    mov %rdi, %r15
    mov %esi, %r11d
    mov %rdx, %rax
    mov CALL_STACK(%rax), %rcx
    mov CALL_STACK + 8(%rax), %rsi
    jmp 2f
1:  mov (%rsi,%rcx,8), %rdx
    mov %rdx, (%rsp,%rcx,8)
2:  dec %rcx
    jns 1b
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
        movq offset(%rax), %\register
        .set offset, offset + 8
    .endr
    call *%r11
    .hidden call_java_return
    .globl call_java_return
call_java_return:
    add $ARGUMENT_ROOM, %rsp
    pop %rdx
    mov %rax, (%rdx)
    movq %xmm0, CALL_FLOATS(%rdx)
    .irp register, r15, r14, r13, r12, rbp, rbx
        pop %\register
    .endr
    ret

/* An interface slot that is shared or empty leads here. Each class has an open hash table of
 * 16-byte entries, a selector and its code, with at least one entry free. */
routine ld_interface_search
    mov (%rdi), %r11d
    mov %eax, %r10d
    shr $4, %r10d
    mov CLASS_SELECTORS(%r11), %ebx
    add %r11, %rbx
1:  and CLASS_SELECTOR_MASK(%r11), %r10d
    cmp (%rbx,%r10), %rax
    jne 2f
    jmp *8(%rbx,%r10)
2:  cmpq $0, 8(%rbx,%r10)
    lea 16(%r10), %r10d
    jne 1b
    jmp ld_no_method@PLT

/* Calls a NO_VECTORS function that neither blocks nor throws, and keeps all registers but rax. */
.macro call_leaf function
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx
        push %\register
    .endr
    mov %rsp, %rbx
    and $-16, %rsp
    call \function
    mov %rbx, %rsp
    .irp register, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx
        pop %\register
    .endr
.endm

routine ld_is_subtype
    mov CLASS_CHECK_OFFSET(%rsi), %eax
    cmp %esi, (%rdi,%rax)
    jne 1f
    mov $1, %eax
    ret
1:  cmp $CLASS_CACHE, %eax
    je 2f
    xor %eax, %eax
    ret
2:  call_leaf is_subtype
    ret

/* Changes the lock word from eax to ecx, or tries `quick`, or goes to `slow`. One thread needs no
 * bus lock. */
.macro swap_lock quick, slow
    cmpb $0, multithreaded(%rip)
    je 1f
    lock
1:  cmpxchg %ecx, OBJECT_LOCK(%rdi)
    pop %rcx
    jne 2f
    pop %rax
    ret
2:  call_leaf \quick
    test %al, %al
    pop %rax
    jz \slow@PLT
    ret
.endm

routine ld_monitor_enter
    push %rax
    push %rcx
    xor %eax, %eax
    mov THREAD_THIN_LOCK(%r15), %ecx
    swap_lock enter_quickly, ld_monitor_enter_slow

routine ld_monitor_exit
    push %rax
    push %rcx
    mov THREAD_THIN_LOCK(%r15), %eax
    xor %ecx, %ecx
    swap_lock exit_quickly, ld_monitor_exit_slow

    .section .note.GNU-stack, "", @progbits
