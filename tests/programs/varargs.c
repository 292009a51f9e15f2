// Passes variable arguments to the functions of varargs.mir, first with registers to spare and then with hardly any.
#include <stdarg.h>
#include <stdio.h>

typedef union { long l; double d; __int128 w; long double x; __float128 q; int i; } Value;
struct Big { long words[3]; };

void few(int, ...);
void many(long, long, long, long, long, __int128, struct Big, long double, double, double, double, double, double, double,
          float, ...);
void take(va_list list, Value *values);

void show(va_list list) {
  for (int round = 0; round < 2; round++) {
    Value v[6];
    take(list, v);
    printf("%ld %g %ld %ld %Lg %g %d\n", v[0].l, v[1].d, (long)v[2].w, (long)(v[2].w >> 64), v[3].x, (double)v[4].q, v[5].i);
  }
}

#define VALUES 1L, 2.5, (__int128)4 << 64 | 3, 5.5L, (__float128)6.5, 7

int main(void) {
  few(0, VALUES, VALUES);
  many(0, 0, 0, 0, 0, 0, (struct Big){0}, 0, 0, 0, 0, 0, 0, 0, 0, VALUES, VALUES);
}
