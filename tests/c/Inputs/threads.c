// Threads that share counters, a lock and messages. Whatever the schedule, the totals are the same.
// With -DWORKER=name this is only the worker, so that two compilers' workers can run side by side.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#define ROUNDS 20000
#define RELAXED __ATOMIC_RELAXED

struct shared {
  unsigned char bytes[4];  // Neighbours in one word must not disturb each other.
  unsigned short halves[2];
  unsigned word, toggled;
  unsigned long wide, exchanged;
  double real;
  char lock;
  long guarded;
};
extern struct shared shared;
void *ours(void *), *theirs(void *);

#ifdef WORKER
#define INCREMENT(place)                                                     \
  for (__typeof__(place) old = 0, new = 1;                                   \
       !__atomic_compare_exchange(&place, &old, &new, 0, RELAXED, RELAXED);) \
    new = old + 1

void *WORKER(void *argument) {
  long id = (long)argument;
  for (int round = 0; round < ROUNDS; round++) {
    __atomic_fetch_add(&shared.bytes[id], id + 1, RELAXED);
    INCREMENT(shared.bytes[3 - id]);
    __atomic_fetch_sub(&shared.halves[id & 1], 3, __ATOMIC_ACQ_REL);
    __atomic_fetch_add(&shared.word, 5, __ATOMIC_SEQ_CST);
    __atomic_fetch_xor(&shared.toggled, round * (id + 1), RELAXED);
    __atomic_fetch_sub(&shared.wide, 1ul << 33 | 1, __ATOMIC_RELEASE);
    INCREMENT(shared.exchanged);
    INCREMENT(shared.real);
    while (__atomic_exchange_n(&shared.lock, 1, __ATOMIC_ACQUIRE)) sched_yield();
    shared.guarded++;
    __atomic_store_n(&shared.lock, 0, __ATOMIC_RELEASE);
  }
  return 0;
}
#else
struct shared shared;

// Nothing but the atomics tells the optimiser that `message` changes.
static int message, turn;

static void *echo(void *unused) {
  for (int round = 0; round < 20; round++) {
    while (__atomic_load_n(&turn, RELAXED) != 1) {}
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    message *= 3;
    __atomic_store_n(&turn, 0, __ATOMIC_SEQ_CST);
  }
  return 0;
}

int main(void) {
  pthread_t threads[4];
  for (long id = 0; id < 4; id++) pthread_create(&threads[id], 0, id & 1 ? ours : theirs, (void *)id);
  for (int id = 0; id < 4; id++) pthread_join(threads[id], 0);
  for (int id = 0; id < 4; id++) printf("%d %d\n", shared.bytes[id], shared.halves[id & 1]);
  printf("%u %u %lu %lu\n", shared.word, shared.toggled, shared.wide, shared.exchanged);
  printf("%.1f %ld\n", shared.real, shared.guarded);

  long sum = 0;
  pthread_create(&threads[0], 0, echo, 0);
  for (int round = 0; round < 20; round++) {
    message = round;
    __atomic_store_n(&turn, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE)) {}
    sum += message;
  }
  printf("%ld\n", sum);
}
#endif
