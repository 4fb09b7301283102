// One kernel's specialised variants, and the launches that have none yet.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "daemon/worker/variants/fact_reader.h"
#include "daemon/worker/variants/specialized.h"

namespace hyb::worker {

// Thread-safe. A fact that takes many values is given up for good. So is one more whenever the table runs full, which
// bounds the number of variants that a kernel ever asks for.
class VariantTable {
 public:
  static constexpr std::size_t kMaxValues = 8;
  static constexpr std::size_t kMaxVariants = 8;
  static constexpr std::size_t kMaxCandidates = 16;
  static constexpr int kMaxFailures = 3;
  // A variant may be in the cache, so the first request comes long before it has earned a compiler's time.
  static constexpr double kFirstRequestSeconds = 0.005;

  // The launches that have these words for the facts `kept`.
  struct Pattern {
    bool Matches(const FactWords& launch) const;

    FactWords words;
    FactSet kept;
  };

  struct Request {
    Pattern pattern;
    double seconds = 0;  // For which such launches have run.
  };

  explicit VariantTable(std::size_t facts);

  bool has_variants() const { return has_variants_.load(std::memory_order_relaxed); }
  bool has_given_up() const { return failures_.load(std::memory_order_relaxed) >= kMaxFailures; }

  // The variant that knows most of this launch, or null.
  SpecializedPointer Find(const FactWords& launch);
  // Counts a launch that had no variant. Gives a request if it is time for one, or if it is `forced`.
  std::optional<Request> Count(const FactWords& launch, double seconds, bool forced);

  // The three answers to a request.
  void Add(const Request& request, SpecializedPointer code);
  void Postpone(const Request& request);
  void Fail(const Request& request);

 private:
  struct Variant {
    Pattern pattern;
    SpecializedPointer code;
    std::uint64_t last_use = 0;
  };

  struct Candidate {
    Pattern pattern;
    std::uint64_t launches = 0;
    double seconds = 0;
    double due = kFirstRequestSeconds;
  };

  void NoteValues(const FactWords& launch);
  void GiveUp(std::size_t fact);
  void GiveUpMostVaried();
  void SetDue(const Request& request, double due);

  std::mutex mutex_;
  FactSet kept_;
  std::vector<std::vector<std::uint64_t>> values_;  // That each fact has had.
  std::vector<Candidate> candidates_;
  std::vector<Variant> variants_;  // Those with the most facts first.
  std::uint64_t uses_ = 0;
  std::atomic<bool> has_variants_ = false;
  std::atomic<int> failures_ = 0;
};

}  // namespace hyb::worker
