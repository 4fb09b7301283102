#include "daemon/worker/variants/variant_table.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hyb::worker {

bool VariantTable::Pattern::Matches(const FactWords& launch) const {
  for (std::size_t fact = 0; fact < words.size(); ++fact) {
    if (words[fact] != launch[fact] && kept[fact]) return false;
  }
  return true;
}

VariantTable::VariantTable(std::size_t facts) : kept_(FactSet().set() >> (kMaxFacts - facts)), values_(facts) {}

SpecializedPointer VariantTable::Find(const FactWords& launch) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(variants_, [&](const Variant& one) { return one.pattern.Matches(launch); });
  if (found == variants_.end()) return nullptr;
  found->last_use = ++uses_;
  return found->code;
}

std::optional<VariantTable::Request> VariantTable::Count(const FactWords& launch, double seconds, bool forced) {
  const std::lock_guard lock(mutex_);
  NoteValues(launch);
  const auto find = [&] {
    return std::ranges::find_if(candidates_, [&](const Candidate& one) { return one.pattern.Matches(launch); });
  };
  while (find() == candidates_.end() && candidates_.size() == kMaxCandidates) GiveUpMostVaried();
  if (find() == candidates_.end()) candidates_.push_back({{launch, kept_}});
  Candidate& candidate = *find();
  candidate.seconds += seconds;
  const bool has_held = ++candidate.launches > 1 && candidate.seconds >= candidate.due;
  if (forced ? std::isinf(candidate.due) : !has_held) return std::nullopt;
  return Request{candidate.pattern, candidate.seconds};
}

void VariantTable::NoteValues(const FactWords& launch) {
  for (std::size_t fact = 0; fact < values_.size(); ++fact) {
    if (!kept_[fact] || std::ranges::count(values_[fact], launch[fact]) != 0) continue;
    values_[fact].push_back(launch[fact]);
    if (values_[fact].size() > kMaxValues) GiveUp(fact);
  }
}

// Candidates that differed only in this fact become one, with the time of all.
void VariantTable::GiveUp(std::size_t fact) {
  kept_.reset(fact);
  values_[fact].clear();
  for (Candidate& candidate : std::exchange(candidates_, {})) {
    const auto like = std::ranges::find_if(
        candidates_, [&](const Candidate& one) { return one.pattern.Matches(candidate.pattern.words); });
    if (like == candidates_.end()) {
      candidates_.push_back({{std::move(candidate.pattern.words), kept_}, candidate.launches, candidate.seconds});
    } else {
      like->launches += candidate.launches;
      like->seconds += candidate.seconds;
    }
  }
}

void VariantTable::GiveUpMostVaried() {
  const auto most = std::ranges::max_element(values_, {}, &std::vector<std::uint64_t>::size);
  GiveUp(most - values_.begin());
}

void VariantTable::Add(const Request& request, SpecializedPointer code) {
  SpecializedPointer evicted;  // A driver may take long to unload it, so that comes after the lock.
  const std::lock_guard lock(mutex_);
  std::erase_if(candidates_, [&](const Candidate& one) {
    return one.pattern.kept == request.pattern.kept && one.pattern.Matches(request.pattern.words);
  });
  if (variants_.size() == kMaxVariants) {
    const auto oldest = std::ranges::min_element(variants_, {}, &Variant::last_use);
    evicted = std::move(oldest->code);
    variants_.erase(oldest);
    GiveUpMostVaried();
  }
  const auto place = std::ranges::find_if(
      variants_, [&](const Variant& one) { return one.pattern.kept.count() < request.pattern.kept.count(); });
  variants_.insert(place, {request.pattern, std::move(code), ++uses_});
  has_variants_ = true;
}

void VariantTable::Postpone(const Request& request) { SetDue(request, 1.5 * request.seconds); }

void VariantTable::Fail(const Request& request) {
  ++failures_;
  SetDue(request, std::numeric_limits<double>::infinity());
}

void VariantTable::SetDue(const Request& request, double due) {
  const std::lock_guard lock(mutex_);
  for (Candidate& candidate : candidates_) {
    if (candidate.pattern.Matches(request.pattern.words)) candidate.due = due;
  }
}

}  // namespace hyb::worker
