#include "nested.h"

volatile int sink;

__attribute__((noinline)) int leaf(int x) {
  sink = x; // leaf
  return x + 1;
}

static void announce(void) {
  sink = 77; // announce
}

static int middle(int count, int scale) {
  int sum = 0;
  for (int i = 0; i < count; i++) {
    sum += inner(i); // middle
    sink = scale * scale + i; // hoisted
  }
  return sum;
}

int main(int argc, char **argv) {
  int sum = middle(argc + 2, argc + 6); // main
  announce(); // only a call
  if (sum > 1000)
    sink = 1; // never
  return sum != 12;
}
