// Sleeping on a word of memory that processes share, which std::atomic cannot do.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <ctime>

namespace hyb {

// Returns if the word does not hold `value`, when it is woken, after `limit`, or for no reason.
inline void SleepOn(std::atomic<std::uint32_t>& word, std::uint32_t value, std::chrono::nanoseconds limit) {
  const timespec time{.tv_sec = limit.count() / std::nano::den, .tv_nsec = limit.count() % std::nano::den};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &time);
}

inline void Wake(std::atomic<std::uint32_t>& word, int sleepers = INT_MAX) {
  syscall(SYS_futex, &word, FUTEX_WAKE, sleepers);
}

}  // namespace hyb
