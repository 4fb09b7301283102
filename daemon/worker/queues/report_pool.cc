#include "daemon/worker/queues/report_pool.h"

#include <algorithm>
#include <cstring>

#include "base/abi/report.h"

namespace hyb::worker {

absl::StatusOr<ReportPool::Item*> ReportPool::Add() {
  const std::size_t index = items_.size();
  if (memory_ != nullptr && index < proto::kSharedReports) {
    if (auto shared = device_.Import(memory_->reports[index]); shared.ok()) {
      return &items_.emplace_back(Item{{*std::move(shared), memory_->reports[index].data()}, &status_.reports[index]});
    }
  }
  HYB_ASSIGN_OR_RETURN(backends::MappedBuffer memory, device_.AllocateMapped(abi::kReportBytes));
  return &items_.emplace_back(Item{std::move(memory)});
}

absl::StatusOr<ReportPool::Item*> ReportPool::Take(const void* holder, std::uint64_t kernel) {
  const std::lock_guard lock(mutex_);
  const auto free = std::ranges::find(items_, nullptr, &Item::holder);
  Item* item = free != items_.end() ? &*free : nullptr;
  if (item == nullptr) {
    if (items_.size() >= proto::kSharedReports && std::ranges::count(items_, holder, &Item::holder) > 0) return nullptr;
    HYB_ASSIGN_OR_RETURN(item, Add());
  }
  item->holder = holder;
  if (item->owner != nullptr) {
    item->owner->order = ++taken_;
    item->owner->kernel = kernel;
  }
  return item;
}

void ReportPool::GiveBack(Item& item) {
  abi::ReportHeader header{};
  std::memcpy(&header, item.memory.data, sizeof(header));
  // The records too, since hybd may read those of a launch that has only begun to write them.
  std::memset(item.memory.data, 0, std::min<std::size_t>(sizeof(header) + header.used_bytes, abi::kReportBytes));
  const std::lock_guard lock(mutex_);
  if (item.owner != nullptr) item.owner->kernel = 0;
  item.holder = nullptr;
}

void ReportPool::Silence(const void* holder) {
  const std::lock_guard lock(mutex_);
  for (const Item& item : items_) {
    if (item.holder == holder && item.owner != nullptr) item.owner->kernel = 0;
  }
}

}  // namespace hyb::worker
