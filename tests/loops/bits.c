// Loops over bits. Those whose names start with `linear` can be looked up.
#include <stdint.h>
#include <stdio.h>
#define FUNCTION __attribute__((noinline, used))

FUNCTION uint16_t linear_flags(uint8_t data, uint16_t crc) {
  for (uint8_t i = 0; i < 8; i++) {
    uint8_t carry = (data & 1) ^ (crc & 1);
    data >>= 1;
    if (carry == 1) crc ^= 0x1234;
    crc >>= 1;
    if (carry) crc |= 0x8000; else crc &= 0x7fff;
  }
  return crc;
}
FUNCTION uint32_t linear_mask(uint8_t data, uint32_t crc) {
  crc ^= data;
  for (int i = 8; i--;) crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
  return crc;
}
FUNCTION uint16_t linear_upwards(uint8_t data, uint16_t crc) {
  crc ^= data << 8;
  for (int i = 0; i < 8; i++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
  return crc;
}
FUNCTION uint64_t linear_wide(int8_t data, uint64_t crc) {
  crc ^= data;
  int i = 0;
  do crc = (int64_t)crc < 0 ? crc << 1 ^ 0x42f0e1eba9ea3693 : crc << 1; while (++i < 16);
  return crc;
}
FUNCTION unsigned linear_reversal(uint8_t data, unsigned high) {
  for (int i = 0; i < 7; i++) high = high << 1 | (~data >> i & 1);
  return high;
}
FUNCTION uint32_t product(uint8_t data, uint32_t by) {
  uint32_t sum = 0;
  for (int i = 0; i < 8; i++) if (data >> i & 1) sum ^= by << i;
  return sum;
}
FUNCTION uint32_t carries(uint8_t data, uint32_t crc) {
  for (int i = 0; i < 8; i++) crc = (crc >> 1 ^ data) + 3;
  return crc;
}

int main(void) {
  uint64_t x = 1;
  for (int n = 0; n < 300; n++, x = x * 6364136223846793005 + 1) {
    printf("%x %x %x ", linear_flags(n, x >> 20), linear_mask(n, x >> 9), linear_upwards(n, x >> 30));
    printf("%llx %x ", (unsigned long long)linear_wide(n, x), linear_reversal(n, x >> 7));
    printf("%x %x\n", product(n, x >> 11), carries(n, x >> 13));
  }
}
