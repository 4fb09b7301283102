// A job for a compiler, with what it names.
#pragma once

#include "daemon/server/compiles/compile_cache.h"

namespace hyb::server {

// A job that nobody waits for gives Unavailable where it would wait, or be in another's way.
enum class Need : std::uint8_t {
  kAwaited,
  kAhead,
  kIfCached,
};

struct CompileRequest {
  worker::CompileJob job;
  CompileCache::Result analysis;  // The one whose digest a job that generates code has.
  Need need = Need::kAwaited;
};

}  // namespace hyb::server
