// libhyb_ring: a Writer for clients in other languages. It needs nothing but the C and C++ runtimes, so it loads into
// any process. It is no public interface: a client must check its version.
#include <cstring>

#include "client/ring/writer.h"

using hyb::ring::Writer;

namespace {

// The entry's own size says how much follows it.
int Put(Writer& writer, const std::byte* bytes, bool asked) {
  hyb::ring::Entry entry;
  std::memcpy(&entry, bytes, sizeof(entry));
  return writer.Put(entry, {bytes + sizeof(entry), entry.bytes - sizeof(entry)}, asked);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): C's names.
#pragma GCC visibility push(default)
extern "C" {

int hyb_ring_version() { return hyb::ring::kVersion; }
int hyb_ring_bytes() { return sizeof(hyb::ring::Memory); }
Writer* hyb_ring_create(void* memory) { return new Writer(*static_cast<hyb::ring::Memory*>(memory)); }
void hyb_ring_destroy(Writer* writer) { delete writer; }
void hyb_ring_close(Writer* writer) { writer->Close(); }

int hyb_ring_put(Writer* writer, const std::byte* entry) { return Put(*writer, entry, /*asked=*/false); }
int hyb_ring_ask(Writer* writer, const std::byte* entry) { return Put(*writer, entry, /*asked=*/true); }
int hyb_ring_is_done(Writer* writer, int answer) { return writer->IsDone(answer) ? 1 : 0; }
int hyb_ring_await(Writer* writer, int answer) { return writer->Await(answer); }
void hyb_ring_forget(Writer* writer, int answer) { writer->Forget(answer); }
const void* hyb_ring_result(Writer* writer, int answer) { return &writer->result(answer); }
const void* hyb_ring_inbox(Writer* writer, int answer) { return writer->inbox(answer).data(); }

std::uint64_t hyb_ring_notices(Writer* writer) { return writer->notices(); }
void hyb_ring_caught_up(Writer* writer, std::uint64_t notices) { writer->CaughtUp(notices); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
