/* For programs that check themselves. A right one prints PASS last. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void ExpectAt(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  printf("%s:%d: not so: %s\n", file, line, text);
  exit(1);
}

#define EXPECT(...) ExpectAt((__VA_ARGS__) ? 1 : 0, #__VA_ARGS__, __FILE__, __LINE__)
/* Of a status that is 0 on success. */
#define CHECK(...) ExpectAt((int)(__VA_ARGS__) == 0, #__VA_ARGS__ " succeeds", __FILE__, __LINE__)
