// Variadic functions whose named parameters leave some registers, or none.
#include <stdarg.h>
#include <stdio.h>

__attribute__((noinline)) static void few(const char *format, ...) {
  va_list list, copy;
  va_start(list, format);
  va_copy(copy, list);
  printf("%d: ", va_arg(list, int));
  vprintf(format, copy);
}

__attribute__((noinline)) static void many(long a, long b, long c, long d, long e, long f, long g, long h, int i, double x,
                                           const char *format, ...) {
  va_list list;
  va_start(list, format);
  printf("%ld %g: ", a + b + c + d + e + f + g + h + i, x);
  vprintf(format, list);
}

int main(void) {
  for (int i = 0; i < 25; i++) {
    double x = i * 0.5;
    few("%d %g %d %d %d %d %d %d %d %g %g %g %g %g %g %g %g\n", i, x, 1, 2, 3, 4, 5, 6, 7, x, x, x, x, x, x, x, x + 1);
    many(1, 2, 3, 4, 5, 6, 7, 8, i, x, "%d %g %s\n", -i, -x, "end");
  }
}
