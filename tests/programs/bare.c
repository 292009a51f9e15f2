// Prints `mix` of a few numbers, on a Linux machine for which there is no C library.
unsigned mix(unsigned, unsigned);

static void ask_kernel(int is_write, long first, const char *text, long length) {
#if defined(__aarch64__)
  register long n __asm__("x8") = is_write ? 64 : 93, a __asm__("x0") = first, b __asm__("x1") = (long)text, c __asm__("x2") = length;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#elif defined(__arm__)
  register long n __asm__("r7") = is_write ? 4 : 1, a __asm__("r0") = first, b __asm__("r1") = (long)text, c __asm__("r2") = length;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#elif defined(__mips__)
  register long n __asm__("$2") = is_write ? 4004 : 4001, a __asm__("$4") = first, b __asm__("$5") = (long)text, c __asm__("$6") = length;
  __asm__ volatile("syscall" : "+r"(n) : "r"(a), "r"(b), "r"(c) : "memory", "$1", "$3", "$7", "$8", "$9", "$10", "$11", "$12",
                   "$13", "$14", "$15", "$24", "$25", "hi", "lo");
#else
  long n = is_write ? 4 : 1;
  __asm__ volatile("int $0x80" : "+a"(n) : "b"(first), "c"(text), "d"(length) : "memory");
#endif
}

void start(void) {
  for (unsigned round = 1; round <= 8; round++) {
    unsigned value = mix(round * 0x9E3779B9u, round * 0x7F4A7C15u);
    char line[9];
    for (int digit = 0; digit < 8; digit++)
      line[digit] = "0123456789abcdef"[value >> (28 - 4 * digit) & 15];
    line[8] = '\n';
    ask_kernel(1, 1, line, 9);
  }
  ask_kernel(0, 0, 0, 0);
}
