#include "backends/cpu/pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <system_error>

namespace hyb::backends::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// About what it costs to wake a thread, and so the least work for which that pays.
constexpr microseconds kWakeTime(25);

// How long a thread looks out for its next job, or for the end of this one, before it sleeps.
constexpr microseconds kHelperPatience(50);
constexpr microseconds kCallerPatience(200);

// A range is this fraction of a seat's share of what is left, so that the last ranges are short and all end together.
// But none needs to be shorter than this time, next to which claiming it costs little.
constexpr std::uint64_t kRangesInShare = 4;
constexpr microseconds kLeastRangeTime(4);

// Each thread that joins a job brings in this many more, so that nobody has to wake them all.
constexpr unsigned kRecruitsEach = 3;

// Not a yield: on a busy core, that would give away a whole time slice.
void Relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

// Waits until `done`, which can only become true just before `word` changes.
void Await(std::atomic<std::uint32_t>& word, microseconds patience, absl::FunctionRef<bool()> done) {
  if (done()) return;
  for (const Clock::time_point end = Clock::now() + patience; !done() && Clock::now() < end;) {
    Relax();
  }
  for (std::uint32_t seen = word; !done(); seen = word) word.wait(seen);
}

void Ring(std::atomic<std::uint32_t>& word) {
  ++word;
  word.notify_all();
}

bool Pin(std::thread& thread, int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  return pthread_setaffinity_np(thread.native_handle(), sizeof(cores), &cores) == 0;
}

}  // namespace

struct Pool::Job {
  // Does the next range, and gives its length. That is 0 when none is left.
  std::uint64_t Advance(unsigned seat) {
    std::uint64_t begin = next;
    std::uint64_t length = 0;
    do {
      if (begin == count) return 0;
      length = std::min(std::max((count - begin) / parts, grain), count - begin);
    } while (!next.compare_exchange_weak(begin, begin + length));
    work(begin, begin + length, seat);
    return length;
  }

  const Work work;
  const std::uint64_t count;
  const std::uint64_t parts;
  const std::uint64_t grain;
  const unsigned callers_seat;

  alignas(64) std::atomic<std::uint64_t> next = 0;
  std::atomic<unsigned> asked = 0;    // Seats, counted on from the caller's.
  std::atomic<unsigned> present = 0;  // Helpers that have an offer or work.
};

Pool::Pool(unsigned seats, std::span<const int> allowed) : seats_(seats) {
  if (seats == 1) return;
  for (unsigned index = 0; index < seats; ++index) {
    Seat& seat = seats_[index];
    try {
      seat.helper = std::thread([this, index] { Serve(index); });
      if (allowed.size() == seats && Pin(seat.helper, allowed[index])) seat.core = allowed[index];
    } catch (const std::system_error&) {
      seat.busy = true;  // At the limit of threads, the others do the work.
    }
  }
}

Pool::~Pool() {
  closing_ = true;
  for (Seat& seat : seats_) {
    Ring(seat.bell);
    if (seat.helper.joinable()) seat.helper.join();
  }
}

Pool::Duration Pool::Run(std::uint64_t count, Duration pace, Work work, bool singly) {
  if (count == 0) return pace;
  if (count == 1 || seats() == 1) {
    work(0, count, 0);
    return pace;
  }
  const std::uint64_t parts = singly ? count : kRangesInShare * seats();
  const auto grain = static_cast<std::uint64_t>(kLeastRangeTime / std::max(pace, Duration(1)));
  Job job = {.work = work,
             .count = count,
             .parts = parts,
             .grain = std::max<std::uint64_t>(std::min(grain, count / parts), 1),
             .callers_seat = SeatOfCaller()};

  const Clock::time_point start = Clock::now();
  Duration spent(0);
  std::uint64_t done = 0;
  for (std::uint64_t length = 1; length != 0; spent = Clock::now() - start) {
    const Duration expected = spent > kWakeTime && done != 0 ? spent / done : pace;
    if (expected * (count - job.next) > 2 * kWakeTime) {
      // Helpers that were busy with another job may be free by now.
      if (job.asked >= seats() && job.present + 1 < seats()) job.asked = 0;
      Recruit(job);
    }
    done += length = job.Advance(job.callers_seat);
  }
  Dismiss(job);
  return done != 0 ? spent / done : pace;
}

unsigned Pool::SeatOfCaller() const {
  const auto own = std::ranges::find(seats_, sched_getcpu(), &Seat::core);
  return own != seats_.end() ? own - seats_.begin() : 0;
}

void Pool::Serve(unsigned index) {
  Seat& seat = seats_[index];
  while (!closing_) {
    Await(seat.bell, kHelperPatience, [&] { return seat.offer != nullptr || closing_; });
    Job* const job = seat.offer.exchange(nullptr);
    if (job == nullptr) continue;
    Recruit(*job);
    while (job->Advance(index) != 0) continue;
    seat.busy = false;
    if (--job->present == 0) Ring(departures_);
  }
}

void Pool::Recruit(Job& job) {
  for (unsigned recruits = 0; recruits < kRecruitsEach && job.asked < seats();) {
    if (job.next == job.count || job.present + 1 >= job.count) return;
    const unsigned step = ++job.asked;
    if (step >= seats()) return;
    Seat& seat = seats_[(job.callers_seat + step) % seats()];
    if (seat.busy.exchange(true)) continue;
    ++job.present;
    seat.offer = &job;
    Ring(seat.bell);
    ++recruits;
  }
}

// Takes back the offers that nobody has woken for, and waits for the helpers that have.
void Pool::Dismiss(Job& job) {
  for (Seat& seat : seats_) {
    if (job.present == 0) return;
    if (Job* offered = &job; seat.offer == offered && seat.offer.compare_exchange_strong(offered, nullptr)) {
      seat.busy = false;
      --job.present;
    }
  }
  Await(departures_, kCallerPatience, [&] { return job.present == 0; });
}

}  // namespace hyb::backends::cpu
