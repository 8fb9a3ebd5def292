// Inline assembly of every kind of operand. GCC's build prints the same.
#include <fenv.h>
#include <float.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define SHOW(x) printf("%s = %ld\n", #x, (long)(x))
#if defined __x86_64__
#define ON(x86, a64, rv) x86
#elif defined __aarch64__
#define ON(x86, a64, rv) a64
#else
#define ON(x86, a64, rv) rv
#endif

__asm__(".pushsection .data\n.balign 8\nat_file_scope: .quad 77\n.popsection");
extern long at_file_scope;
static long table[4] = {1, 2, 3, 4};

static inline long add(long a, long b) {
  __asm__(ON("add %1, %0", "add %0, %0, %1", "add %0, %0, %1") : "+r"(a) : ON("rme", "rI", "rI")(b));
  return a;
}

APART long early(long a) {
  long twice = a, once;
  __asm__(ON("xor %1, %1; add %2, %0; add %2, %1", "mov %1, 0; add %0, %0, %2; add %1, %1, %2",
             "li %1, 0; add %0, %0, %2; add %1, %1, %2")
          : "+&r"(twice), "=&r"(once) : "r"(a));
  return 100 * twice + once;
}

APART long memory(long *from, long unknown) {
  long to, passing;
  __asm__(ON("mov %2, %1; mov %1, %0", "ldr %1, %2; str %1, %0", "ld %1, %2; sd %1, %0")
          : "=m"(to), "=&r"(passing) : "m"(from[1]));
  __asm__(ON("mov %1, %0", "mov %0, %1", "mv %0, %1") : ON("=rm", "=r", "=r")(from[2]) : "r"(unknown));
  return to + from[2];
}

APART long barrier(long *p) {
  long before = *p;
  __asm__ volatile(ON("movq $0, (%0)", "str xzr, [%0]", "sd zero, (%0)") : : "r"(p) : "memory");
  return before - *p;
}

APART long clobbers(long a, long b, long c) {
  long product = a * b, sum = b + c;
  __asm__ volatile(ON("xor %%ebx, %%ebx; xor %%edi, %%edi; xor %%esi, %%esi; xor %%eax, %%eax",
                      "mov x19, 0; mov x0, 0; mov x8, 0; mov x30, 0", "li s1, 0; li a0, 0; li t1, 0; li ra, 0")
                   : : : ON("ebx", "x19", "s1"), ON("rdi", "w0", "a0"), ON("si", "x8", "t1"), ON("al", "x30", "ra"));
  return product + sum + a;
}

// The flags of the comparison must not be taken to outlive the statement.
APART long flags_lost(long a, long b) {
  long first = a < b ? a : b;
  __asm__ volatile(ON("cmp %0, %0", "cmp %0, %0", "") : : "r"(first) : "cc");
  return first + (a < b ? 10 * a : 100 * b);
}

APART long system_call(void) {
  register long number __asm__(ON("rax", "x8", "a7")) = SYS_getpid;
  register long result __asm__(ON("rax", "x0", "a0"));
  __asm__ volatile(ON("syscall", "svc 0", "ecall") : "=r"(result) : "r"(number)
                   : ON("rcx", "cc", "t0"), ON("r11", "x9", "t1"), "memory");
  return result == getpid();
}

static inline long count_down(long n) {
  long steps = 0;
  __asm__(ON("again%=: inc %0; dec %1; jnz again%=", "again%=: add %0, %0, 1; subs %1, %1, 1; b.ne again%=",
             "again%=: addi %0, %0, 1; addi %1, %1, -1; bnez %1, again%=") : "+r"(steps), "+r"(n) : : "cc");
  return steps;
}

APART int go(long x) {
  long copy;
  __asm__ goto(ON("mov %1, %0; test %1, %1; jz %l[zero]; js %l[negative]",
                  "mov %0, %1; cbz %1, %l[zero]; tbnz %1, 63, %l[negative]",
                  "mv %0, %1; beqz %1, %l[zero]; bltz %1, %l[negative]")
               : "=&r"(copy) : "r"(x) : "cc" : zero, negative);
  return copy;
zero:
  return 100;
negative:
  return 200;
}

APART long floats(double x) {
  long bits;
  __asm__(ON("sqrtsd %0, %0", "fsqrt %d0, %d0", "fsqrt.d %0, %0") : ON("+x", "+w", "+f")(x));
  __asm__(ON("mov %1, %0", "mov %0, %1", "mv %0, %1") : "=r"(bits) : "r"(x));
  return bits;
}

APART long narrow(int x) {
  int y;
  __asm__(ON("mov %1, %0; neg %0", "neg %w0, %w1", "negw %0, %1") : "=r"(y) : "r"(x));
  return y < 0 ? y : 0;
}

APART long constants(void) {
  long x;
  __asm__(ON("mov %1, %0; add $%c2, %0; add $%n2, %0", "mov %0, %1; add %0, %0, %x2",
             "li %0, %1; add %0, %0, %z2") : "=r"(x) : "i"(-5), ON("n"(9), "rZ"(0L), "rJ"(0L)));
  return x;
}

#ifdef __GCC_ASM_FLAG_OUTPUTS__
APART int below(unsigned long a, unsigned long b) {
  _Bool is_below;
  int is_equal;
  __asm__(ON("cmp %3, %2", "cmp %2, %3", "") : ON("=@ccb", "=@cclo", "")(is_below),
          ON("=@ccz", "=@cceq", "")(is_equal) : "r"(a), "r"(b));
  return is_below + 2 * is_equal;
}

typedef int Lanes __attribute__((vector_size(16)));
APART int lanes(Lanes a) {
  __asm__(ON("paddd %0, %0", "add %0.4s, %0.4s, %0.4s", "") : ON("+x", "+w", "")(a));
  return a[0] + a[3];
}
#endif

#ifdef __x86_64__
APART void only_x86(unsigned long a) {
  unsigned long low, high, *address;
  unsigned short swapped = 0x1234;
  char copy[8], *to = copy;
  const char *from = "copied";
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "%0"(a), "rm"(a) : "cc");
  __asm__("xchg %b0, %h0" : "+Q"(swapped));
  __asm__("{shl %b1, %k0|shl %k0, %b1}" : "+r"(low) : "cI"((int)a));
  __asm__("lea %a1, %0" : "=r"(address) : "i"(&table[2]));
  long count = 7;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  __asm__("lock incq %0" : "+m"(table[3]));
  __asm__("neg%z0 %0" : "+r"(swapped));
  long row[18] = {[0] = a, [17] = 5};
#define SIX(at) "m"(row[at]), "m"(row[at + 1]), "m"(row[at + 2]), "m"(row[at + 3]), "m"(row[at + 4]), "m"(row[at + 5])
  __asm__("add %1, %0; add %H17, %0" : "+&r"(high) : SIX(0), SIX(6), SIX(12));
  printf("%lx %lx %x %s %ld %ld\n", low, high, swapped, copy, *address, table[3]);
}
#endif

APART int stack_pointer(void) {
  register char *top __asm__(ON("rsp", "sp", "sp"));
  char *copy, local;
  __asm__ volatile(ON("mov %1, %0", "mov %0, %1", "mv %0, %1") : "=r"(copy), "+r"(top));
  return copy == top && &local - top < 200 && top - &local < 200;
}

APART void *caller(void) { return __builtin_return_address(0); }
APART int frames(void) {
  char *from = caller(), *frame = __builtin_frame_address(0), local;
  return (from > (char *)frames && from < (char *)frames + 200) + 2 * (frame - &local < 200 && &local - frame < 200);
}

int main(int count, char **words) {
  long sum = 0;
  for (int i = 0; i < 50 * count; i++) sum = add(add(sum, i), 3);
  SHOW(sum), SHOW(at_file_scope), SHOW(early(7)), SHOW(memory(table, 40)), SHOW(barrier(table));
  SHOW(clobbers(3, 4, 5)), SHOW(flags_lost(1, 2)), SHOW(flags_lost(4, 3)), SHOW(system_call());
  SHOW(count_down(count + 2) + count_down(9)), SHOW(go(0)), SHOW(go(-4)), SHOW(go(4));
  SHOW(floats(2)), SHOW(narrow(5)), SHOW(constants()), SHOW(frames()), SHOW(stack_pointer());
#ifdef __GCC_ASM_FLAG_OUTPUTS__
  SHOW(below(1, 2)), SHOW(below(2, 2)), SHOW(below(3, 2)), SHOW(lanes((Lanes){1, 2, 3, 4}));
#endif
#ifdef __x86_64__
  only_x86(0x123456789abcdef3);
#endif
#ifdef __clang__ // GCC's FLT_ROUNDS is always 1.
  int modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  for (int i = 0; i < 4; i++)
    if (fesetround(modes[i]) || FLT_ROUNDS != i) return 1;
#endif
}
