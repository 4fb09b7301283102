// Whatever a client writes to its ring, and whenever, the executor stays whole and gives its device only sound
// commands.
#include <google/protobuf/text_format.h>

#include <thread>

#include "base/futex.h"
#include "base/ring/layout.h"
#include "base/shared_memory.h"
#include "daemon/worker/sessions/session_host.h"
#include "hyb/worker/executor.pb.h"
#include "proto/channel.h"
#include "tests/fuzz/check.h"
#include "tests/fuzz/checking_device.h"

namespace hyb::fuzz {
namespace {

// The client knows queues 0 and 1, buffers 1 and 2, and prepared commands 1 to 3.
constexpr const char* kHoldings = R"(
  operations { create_queue {} } operations { name { queue: 0 own: 0 } }
  operations { create_queue {} } operations { name { queue: 1 own: 1 } }
  operations { allocate { buffer: 11 bytes: 64 } } operations { name { buffer: 1 own: 11 } }
  operations { allocate { buffer: 12 bytes: 20000 } } operations { name { buffer: 2 own: 12 } }
  operations { locate { buffer: 12 } }
  operations { expect { kernel: 1 name: "k" } })";
constexpr const char* kPrepared = R"(
  operations { prepare { prepared: 1
    steps { write { buffer: 11 data: "abcd" } }
    steps { launch { kernel: 1 block { x: 32 } cluster { x: 2 } arguments: "0123456789abcdef0123456789abcdef" } }
    recipe { extent: THREADS
      values { number { scalar: INT16 } offset: 2 }
      values { step: 1 buffer { alignment: 4 least_bytes: 8 bound: true } }
      values { step: 1 offset: 16 data { given_bytes: 12 kept_bytes: 12 pointers: 0 } } } } }
  operations { queue: 1 prepare { prepared: 2
    steps { launch { kernel: 1 arguments: "0123456789abcdef0123456789abcdef" } }
    recipe { extent: GRID
      values { offset: 24 buffer { alignment: 1 nullable: true } }
      values { number { scalar: FLOAT16 is_real: true } } } } }
  operations { prepare { prepared: 3
    steps { fill { buffer: 12 bytes: 8 pattern: "x" } }
    steps { launch { kernel: 1 arguments: "0123456789abcdef0123456789abcdef" grid_buffer { buffer: 11 } } } } }
  operations { open_ring {} })";
constexpr const char* kEnding = R"(
  operations { command: 1 passed {} }
  operations { name { buffer: 1 } } operations { release { buffer: 11 } } operations { release { event: 1 } }
  operations { command: 2 passed {} }
  operations { release { kernel: 1 } }
  operations { command: 3 passed {} }
  operations { drain {} })";

template <typename Message>
Message Parse(const char* text) {
  Message message;
  Check(google::protobuf::TextFormat::ParseFromString(text, &message), "the fuzzer's own message parses");
  return message;
}

// Gives zeros past its end.
class Input {
 public:
  explicit Input(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}
  bool empty() const { return bytes_.empty(); }

  std::uint8_t Byte() { return bytes_.empty() ? 0 : std::exchange(bytes_, bytes_.subspan(1))[0]; }

  // Mostly small, as handles and sizes are.
  std::uint64_t Word() {
    const std::uint8_t first = Byte();
    if (first < 0x80) return first;
    if (first < 0xc0) return std::uint64_t{1} << (first & 63);
    if (first < 0xf8) return -std::uint64_t{first & 63U};
    std::uint64_t word = 0;
    for (int at = 0; at <= (first & 7); ++at) word = word << 8 | Byte();
    return word;
  }

 private:
  std::span<const std::uint8_t> bytes_;
};

// Entries that are framed well, so that the fuzzer gets past that check.
std::vector<std::byte> EntriesOf(Input& input) {
  std::vector<std::byte> bytes;
  for (int count = input.Byte() % 32; count > 0; --count) {
    std::vector<std::uint64_t> body(input.Byte() % 12);
    const std::size_t cut = body.empty() ? 0 : std::max(input.Byte(), std::uint8_t{248}) - 248;
    const ring::Entry entry{.bytes = static_cast<std::uint32_t>(sizeof(entry) + 8 * body.size() - cut),
                            .kind = static_cast<ring::Kind>(input.Byte() % 10),
                            .answer = static_cast<std::uint16_t>(input.Word()),
                            .after = input.Byte() % 5U,
                            .queue = input.Byte() % 3U};
    for (std::uint64_t& word : body) word = input.Word();
    std::ranges::copy(std::as_bytes(std::span(&entry, 1)), std::back_inserter(bytes));
    std::ranges::copy(std::as_bytes(std::span(body)).first(8 * body.size() - cut), std::back_inserter(bytes));
  }
  return bytes;
}

class Session {
 public:
  explicit Session(std::pair<Descriptor, Descriptor> ends)
      : channel_(std::move(ends.first)), thread_([this, socket = std::move(ends.second)]() mutable {
          static backends::Device& device = *MakeCheckingDevice().release();
          worker::ServeSession(device, nullptr, {.commands = std::move(socket)}, status_, nullptr);
        }) {}
  ~Session() { channel_.Shutdown(); }

  proto::SessionStatus& status() { return status_; }

  void Call(const worker::Operations& operations, int answers, std::span<const int> descriptors = {}) {
    Check(channel_.Send(operations, descriptors).ok(), "the session listens");
    for (worker::Report report; answers > 0; answers -= report.has_answer() ? 1 : 0) {
      Check(channel_.Receive(report).ok() && report.answer().error().code() == 0, "the session answers");
    }
  }

 private:
  proto::SessionStatus status_{};
  proto::Channel channel_;
  std::jthread thread_;
};

void Play(Input input) {
  static const std::array kOperations = {Parse<worker::Operations>(kHoldings), Parse<worker::Operations>(kPrepared),
                                         Parse<worker::Operations>(kEnding),
                                         Parse<worker::Operations>("operations { echo {} }")};
  static const auto kLoad = Parse<worker::Load>("signature { name: 'k' argument_bytes: 32 }");
  SharedMemory memory = SharedMemory::Create(sizeof(ring::Memory)).value();
  Session session(proto::SocketPair().value());
  session.status().most_events = 8;
  session.status().most_queued = 64;
  auto [own_end, loader_end] = proto::SocketPair().value();
  session.Call(kOperations[0], 6, std::array{loader_end.get()});
  proto::Channel loader(std::move(own_end));
  v1::Error loaded;
  Check(loader.Send(kLoad).ok() && loader.Receive(loaded).ok() && loaded.code() == 0, "the kernel loads");
  session.Call(kOperations[1], 4, std::array{memory.TakeFile().get()});

  auto& ring = *static_cast<ring::Memory*>(memory.data());
  std::uint32_t head = 0;
  const auto put = [&](std::span<const std::byte> bytes) {
    ring.Put(head, bytes);
    ring.head = head += bytes.size();
  };
  // Large writes to no buffer bring the ring to its end, round which the entries then wrap.
  if (const std::uint8_t shortfall = input.Byte(); shortfall >= 0xc0) {
    std::vector<std::byte> filler(ring::kMaxEntryBytes - (shortfall & 63));
    const ring::Entry entry{.bytes = static_cast<std::uint32_t>(filler.size()), .kind = ring::Kind::kWrite};
    std::memcpy(filler.data(), &entry, sizeof(entry));
    for (std::uint32_t count = 0; count < ring::kBytes / ring::kMaxEntryBytes; ++count) put(filler);
    session.Call(kOperations[3], 1);
  }
  const std::uint32_t start = head;
  put(EntriesOf(input));
  if (input.Byte() % 2 != 0) Wake(ring.bell);
  // The rest damages the entries and the ring's own words, perhaps while they are being read.
  while (!input.empty()) {
    const std::uint8_t where = input.Byte();
    const std::uint64_t place = input.Word();
    auto* const byte = where < 0xc0 ? &ring.entries[(start + place) % ring::kBytes]
                                    : static_cast<std::byte*>(memory.data()) + place % 512;
    *static_cast<volatile std::byte*>(byte) = std::byte{input.Byte()};
  }
  session.Call(kOperations[2], 1);
}

}  // namespace
}  // namespace hyb::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hyb::fuzz::Play(hyb::fuzz::Input({data, size}));
  return 0;
}
