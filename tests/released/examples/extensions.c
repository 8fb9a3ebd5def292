/* LLVM 22 leaves a sext.w in each of these. Only the one in `truncate` is needed. */
void use(int);

void bounded(unsigned long n) {
  if (n <= 240) use(n);
}

struct span { int start, length; };

void upper_half(struct span s, int (*next)(void)) {
  for (int length = s.length; next(); length = next()) use(length);
}

int truncate(long n) { return n; }
