// How a server is reached.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace hyb::inline client {

// Takes what kernels print, in order, before any wait for those kernels returns. It may be called on any thread, but
// on one at a time, and must neither throw nor use the context.
using PrintSink = std::function<void(std::string_view text)>;

struct ConnectOptions {
  // "unix:PATH", "HOST:PORT", "tls://HOST:PORT", "insecure://HOST:PORT", or "private" for a daemon that ends with this
  // process. By default HYB_SERVER; else the user's own daemon, if one answers at the default socket; else a private
  // one. Of a list with commas, or a name with several addresses, each new context goes to the next healthy daemon.
  std::string server;
  // Names the tenant. By default HYB_TOKEN. It goes to another host in clear only if the address says "insecure://".
  std::string token;
  // "cpu", "vulkan" or "cuda", or with an index: "vulkan:1". By default HYB_DEVICE; else "auto".
  std::string device;
  PrintSink print;  // By default, standard output.

  // PEM files. By default HYB_TLS_CA, HYB_TLS_CERT and HYB_TLS_KEY. With any of them, "HOST:PORT" uses TLS.
  std::filesystem::path tls_ca;  // What the server's certificate is checked by, in place of the system's roots.
  std::filesystem::path tls_certificate;  // For mutual TLS, with its key.
  std::filesystem::path tls_key;

  // Times each compile, copy and launch, for Context::Trace. A queue then waits for each command in turn.
  bool trace = false;
  // For benchmarks: each launch waits for a variant that is specialised for it, instead of earning one over time.
  bool specialize_at_once = false;
};

}  // namespace hyb::inline client
