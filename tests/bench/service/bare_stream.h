// The peer for hyb's own messages: a gRPC stream to another process, which does nothing but answer and keep data.
#pragma once

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace hyb::test {

class BareStream {
 public:
  // The server is this program again, with this as its first argument and the address as its second.
  static constexpr std::string_view kServeFlag = "--serve-bare-stream";
  // Prints the address, with its port, and never returns.
  [[noreturn]] static void Serve(const std::string& address);

  explicit BareStream(const std::string& address);
  ~BareStream();

  const std::string& address() const { return address_; }

  void RoundTrip();
  // Of up to kTransferBytes, in chunks of 1 MiB. Each returns when the other end has all of it.
  void Upload(std::span<const char> data);
  void Download(std::span<char> data);

 private:
  struct Call;

  pid_t server_ = 0;
  std::string address_;
  std::unique_ptr<Call> call_;
};

}  // namespace hyb::test
