// Answers the calls of a checked kernel on one thread of the host, block after block.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "backends/cpu/check/block_log.h"
#include "backends/cpu/check/cluster_shadow.h"
#include "backends/cpu/check/heap_blocks.h"
#include "backends/cpu/check/shared_shadow.h"
#include "backends/cpu/check/synchronization.h"

namespace hyb::backends::cpu::check {

// What a launch makes of the plan's objects, by their numbers.
struct Layout {
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> addresses;  // Of buffers; 0 for a null pointer.
  std::vector<std::byte> arguments;      // With the extents after them.
  std::uint64_t dynamic_shared_bytes = 0;
};

// A kernel whose accesses are left out may never end, so it is stopped at this many errors.
inline constexpr std::uint64_t kMaxErrors = 1 << 20;

class BlockChecker {
 public:
  // `clusters` is null unless the kernel maps shared memory.
  BlockChecker(const abi::check::Plan& plan, const Layout& layout, const Shape& shape, Clusters* clusters);
  BlockChecker(const BlockChecker&) = delete;
  BlockChecker& operator=(const BlockChecker&) = delete;

  // Checks what `run` does, which is to call the kernel for `block` with the arguments that it is given. It must own
  // nothing, as it may be left midway.
  void Check(const Shape& block, const std::function<void(const std::byte*)>& run);

  BlockLog& log() { return log_; }
  bool worn() const { return order_.worn(); }

  // The function that checked code imports as `name`, or null.
  static const void* FindImport(std::string_view name);

 private:
  struct Imports;

  void Tell();  // Puts abi::check::SharedMemory after the arguments.
  bool Judge(Access& access);
  bool JudgeUntraced(Access& access);
  bool JudgeInHeap(const Access& access, const HeapBlock& block);
  bool JudgeMapped(Access& access, const Clusters::Mapped& mapped);
  bool IsSound(const Access& access, bool inside);
  bool FitsItsObject(const Access& access) const;
  void Record(const Access& access, std::uint32_t owner);
  void Locate(Access& access, bool only_shared = false) const;
  std::string Describe(const Access& access, std::string_view object) const;
  void ReportUnsound(const Access& access, bool inside);

  const Layout& layout_;
  BlockLog log_;
  Synchronization order_;
  SharedShadow shadow_;
  Clusters* clusters_;
  Clusters::Member member_;
  std::map<std::uint32_t, SharedShadow> mapped_shadows_;  // By owner: this block's accesses to the memory of others.
  std::vector<bool> in_allocator_;                        // By thread.
  std::vector<std::vector<std::uint64_t>> places_;  // By object, and then by thread; empty if the kernel does not tell.
  std::vector<std::byte> arguments_;
  bool trusted_ = false;
  std::jmp_buf stop_ = {};
};

}  // namespace hyb::backends::cpu::check
