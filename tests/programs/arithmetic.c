// Mixes integers of many widths, floats and memory copies, and prints a digest of every result.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))

static uint64_t state = 0x9E3779B97F4A7C15u;

OPAQUE uint64_t next(void) {
  state ^= state << 13;
  state ^= state >> 7;
  state ^= state << 17;
  return state;
}

OPAQUE uint64_t narrow(uint8_t a, int16_t b, uint32_t c) {
  uint8_t byte = (uint8_t)(a * 37 + (a >> 3));
  int16_t half = (int16_t)(b / (int16_t)((a & 63) + 1));
  uint32_t word = c % (a + 1u) + (c >> (a & 31)) + __builtin_bswap32(c);
  return byte ^ (uint64_t)(uint16_t)half << 8 ^ (uint64_t)word << 24;
}

OPAQUE uint64_t wide(uint64_t a, uint64_t b) {
  unsigned __int128 product = (unsigned __int128)a * b + a;
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

OPAQUE uint64_t floats(uint64_t a, int32_t b) {
  double quotient = (double)a / ((double)b * b + 1.5);
  float single = (float)(int64_t)a;
  return (uint64_t)(quotient * 0.5) ^ (uint64_t)(int64_t)(single * 0.25f) ^ (quotient < single);
}

struct __attribute__((packed)) record {
  uint8_t tag;
  uint32_t value;
  uint16_t parts[5];
};

OPAQUE uint64_t copied(const uint64_t *words, size_t bytes) {
  struct record record;
  memset(&record, 0, sizeof record);
  memcpy(&record, words, bytes);
  return record.tag + record.value + record.parts[1] + record.parts[4];
}

int main(void) {
  for (int round = 0; round < 50; round++) {
    uint64_t words[2] = {next(), next()};
    uint64_t digest = narrow(words[0], words[0] >> 8, words[1]) + wide(words[0], words[1]);
    digest += floats(words[0], words[1]) + copied(words, round % 16);
    char line[17];
    for (int digit = 0; digit < 16; digit++)
      line[digit] = "0123456789abcdef"[digest >> 4 * digit & 15];
    line[16] = 0;
    puts(line);
  }
  return 0;
}
