/* A little of everything, for any CPU: loops, a jump table, floats, spills and a tail call. */
int consume(int *, long);
double scale(double);
volatile int status;

int classify(unsigned kind, int *cells, long count) {
  int total = 0, local[8] = {0};
  for (long i = 0; i < count; i++)
    for (int j = 0; j < cells[i]; j++) {
      switch ((kind + j) & 7) {
      case 0: total += consume(local, i); break;
      case 1: total ^= cells[j] >> 3; break;
      case 2: local[j & 7] = total * 9; break;
      case 3: status = total; continue;
      case 4: total = (signed char)total / (cells[j] | 1); break;
      case 5: if (total == 77) __builtin_trap(); break;
      }
      cells[i] -= total > j ? 2 : 1;
    }
  return total ? total : consume(cells, count);
}

double blend(const double *values, int count, double limit) {
  double sum = 0, squares = 1;
  while (count--) {
    if (values[count] != limit) sum += scale(values[count]);
    squares = squares * sum + count;
  }
  return sum < limit ? sum : squares;
}

int forward(int *cells, long count) { return count > 4 ? consume(cells, count) : 0; }
