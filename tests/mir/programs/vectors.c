// Functions that take or give vector registers, which the dynamic linker must know of.
typedef __rvv_int32m1_t vector;
typedef __rvv_int32m1x2_t pair;
typedef int fixed __attribute__((vector_size(16)));

vector foreign(vector);
void use(void *);

vector through(vector a) { return foreign(foreign(a)); }
void unused(vector a) {}
vector loaded(vector *p) { return *p; }
pair same(pair a) { return a; }
void calls_only(vector *p) { vector kept = *p; use(&kept); *p = foreign(kept); }
void renamed(vector a) asm("an odd name");
void renamed(vector a) {}
__attribute__((riscv_vector_cc)) void declared(void) { use(0); }
__attribute__((riscv_vls_cc(128))) fixed sum(fixed a, fixed b) { return a + b; }
fixed in_scalars(fixed a, fixed b) { return a + b; }
