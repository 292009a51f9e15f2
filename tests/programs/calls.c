// Prints the arguments of the calls that calls.yaml makes: more than there are registers for, and some too wide for them.
#include <stdio.h>

typedef struct { long words[4]; } Words;
#define HALVES(x) (long)(x), (long)((x) >> 64)

Words gather(int a, __int128 b, double c, double d, double e, double f, double g, double h, double i, double j, double k,
             double l, long m, unsigned short zero, __int128 n, signed char o, __int128 p) {
  printf("%d %ld %ld %g %g %g %g %g %g %g %g %g %g ", a, HALVES(b), c, d, e, f, g, h, i, j, k, l);
  printf("%ld %ld %ld %d %ld %ld ", m + zero, HALVES(n), o, HALVES(p));
  return (Words){{21, 22, 23, 24}};
}

void show(int first, Words rest) {
  printf("%d %ld %ld %ld %ld", first, rest.words[0], rest.words[1], rest.words[2], rest.words[3]);
}
