// Addresses, jump tables, atomics and the wide floats: what takes a target's own instructions.
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noinline))

typedef short Shorts __attribute__((vector_size(16)));

extern char **environ;
extern int absent __attribute__((weak));
int table[64] = {1, 2, 3};
_Thread_local int calls = 5;
long shared;

KEPT long globals(int n) { return table[n]++ + table[2] + (&absent != 0) + (environ != 0) + calls++; }

KEPT long cases(int n) {
  switch (n) {
  case 0: return calls * 3;
  case 1: return n + 0x123456789abcdef1;
  case 2: return table[1] ^ 99;
  case 3: calls++;
  case 4: return calls << 2;
  case 5: return shared / 3;
  case 7: return strlen(&"seventeen"[calls & 7]);
  default: return 1;
  }
}

KEPT long atomics(long n) {
  long expected = n & 1 ? shared : n;
  __atomic_compare_exchange_n(&shared, &expected, n + 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE);
  __atomic_fetch_or(&shared, 16, __ATOMIC_RELEASE);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return expected + __atomic_fetch_xor(&shared, n, __ATOMIC_RELAXED) + __atomic_exchange_n(&shared, 3 * n, __ATOMIC_ACQ_REL);
}

KEPT long floats(unsigned long n) {
  volatile long double wide = -(n * 0x0777777777777777) / 1e15L + n * 2.71828;
  return (double)__builtin_copysignl(wide, n - 4.5f) * 1000 + __builtin_isnormal(wide);
}

KEPT long lanes(int n) {
  volatile Shorts stored = {1, 2, 3, 4, 5, 6, 7, n};
  Shorts quotients = stored * stored * 100 / (stored + 1);
  return quotients[n & 7] + quotients[7];
}

KEPT long overflows(long n) {
  long product;
  return __builtin_mul_overflow(n << 59, 3 - n, &product);
}

int main(void) {
  for (int n = 0; n < 10; n++)
    printf("%ld\n%ld\n%ld\n%ld\n%ld\n", globals(n), cases(n), atomics(n), floats(n), lanes(n) + overflows(n));
}
