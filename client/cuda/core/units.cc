#include "client/cuda/core/units.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <unordered_map>

#include "client/cuda/core/status.h"

namespace hyb::runtime {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const UnitRecord*> units;
  std::unordered_multimap<const void*, Symbol> symbols;  // Several units may have one instance of a template.
};

// Constructors and destructors of the program use it.
Registry& TheRegistry() {
  static auto& registry = *new Registry;
  return registry;
}

void CheckVersion(const UnitRecord& unit) {
  if (unit.magic != abi::kUnitMagic)
    ReportAndFail(cudaErrorNoKernelImageForDevice, "this kernel's file was built by nvcc; build it again with hybcc");
  if (unit.version > abi::kUnitVersion) {
    ReportAndFail(
        cudaErrorInsufficientDriver,
        fmt::format("this program was built by a later hyb: its payload has version {}, and this runtime reads "
                    "up to {}",
                    unit.version, abi::kUnitVersion));
  }
}

std::span<const UnitRecord* const> ImportsOf(const UnitRecord& unit) {
  if (unit.magic != abi::kUnitMagic || unit.version > abi::kUnitVersion) return {};
  return {unit.imports, unit.import_count};
}

v1::Source Unpack(const UnitRecord& unit) {
  CheckVersion(unit);
  const std::uint64_t size = ZSTD_getFrameContentSize(unit.payload, unit.payload_bytes);
  std::string bytes(size < std::numeric_limits<int>::max() ? size : 0, '\0');
  v1::Source source;
  if (ZSTD_decompress(bytes.data(), bytes.size(), unit.payload, unit.payload_bytes) != size ||
      !source.ParseFromString(bytes))
    ReportAndFail(cudaErrorInvalidKernelImage, "this program's kernels are damaged");
  return source;
}

}  // namespace

void AddUnit(const UnitRecord& unit) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().units.push_back(&unit);
}

void AddSymbol(const void* host, Symbol symbol) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().symbols.emplace(host, std::move(symbol));
}

void RemoveUnit(const UnitRecord& unit) {
  const std::lock_guard lock(TheRegistry().mutex);
  std::erase(TheRegistry().units, &unit);
  std::erase_if(TheRegistry().symbols, [&](const auto& entry) { return entry.second.unit == &unit; });
}

std::optional<Symbol> FindSymbol(const void* host) {
  const std::lock_guard lock(TheRegistry().mutex);
  const auto found = TheRegistry().symbols.find(host);
  return found == TheRegistry().symbols.end() ? std::nullopt : std::optional(found->second);
}

std::vector<const UnitRecord*> LinkedWith(const UnitRecord& unit) {
  const std::lock_guard lock(TheRegistry().mutex);
  // A unit that has only device functions is known by its importers alone.
  std::vector<const UnitRecord*> all = TheRegistry().units;
  std::multimap<const UnitRecord*, const UnitRecord*> links;
  for (std::size_t at = 0; at < all.size(); ++at) {
    for (const UnitRecord* other : ImportsOf(*all[at])) {
      links.insert({{all[at], other}, {other, all[at]}});
      if (std::ranges::find(all, other) == all.end()) all.push_back(other);
    }
  }
  std::set<const UnitRecord*> group = {&unit};
  for (std::vector<const UnitRecord*> open = {&unit}; !open.empty();) {
    const auto [first, last] = links.equal_range(open.back());
    open.pop_back();
    for (auto link = first; link != last; ++link) {
      if (group.insert(link->second).second) open.push_back(link->second);
    }
  }
  std::erase_if(all, [&](const UnitRecord* it) { return !group.contains(it); });
  return all;
}

v1::Source SourceOf(const std::vector<const UnitRecord*>& group) {
  v1::Source first = Unpack(*group.front());
  std::map<std::string, const std::string*> pool;
  for (const v1::Header& header : first.headers()) pool[header.path()] = &header.content();
  for (const UnitRecord* unit : std::span(group).subspan(1)) {
    v1::Source& other = *first.mutable_unit()->add_linked() = Unpack(*unit);
    google::protobuf::RepeatedPtrField<v1::Header> headers;
    headers.Swap(other.mutable_headers());
    for (v1::Header& header : headers) {
      const auto pooled = pool.find(header.path());
      if (pooled == pool.end()) {
        v1::Header& added = *first.add_headers() = std::move(header);
        pool[added.path()] = &added.content();
      } else if (*pooled->second != header.content()) {
        *other.add_headers() = std::move(header);
      }
    }
  }
  return first;
}

}  // namespace hyb::runtime
