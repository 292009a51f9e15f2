// Depends on the order of bytes in every way that C offers, and calls nothing.
typedef unsigned char Bytes __attribute__((vector_size(8)));
typedef unsigned short Halves __attribute__((vector_size(8)));

union View {
  unsigned long long wide;
  unsigned word[2];
  unsigned char byte[8];
  Bytes bytes;
  Halves halves;
  struct __attribute__((packed)) { char skipped; unsigned word; short half; } odd;
  struct __attribute__((packed)) { unsigned long long first : 3, middle : 37; } fields;
};

unsigned mix(unsigned a, unsigned b) {
  volatile union View view;
  view.wide = (unsigned long long)a * b + ((unsigned long long)b << (a & 63));
  unsigned sum = view.byte[1] + 3 * view.word[0] + 5 * view.odd.word + 7 * view.odd.half;
  view.odd.word = sum;
  view.fields.middle += view.fields.first + a;
  view.halves = (Halves)(view.bytes + (Bytes)((unsigned long long)b << 20 | a)) >> 3;
  return sum ^ (unsigned)((unsigned long long)view.halves >> 9) ^ view.byte[6];
}
