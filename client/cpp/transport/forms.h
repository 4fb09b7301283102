// Launches and replays that come again and again, which the server then checks only once.
#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "client/cpp/transport/command_stream.h"

namespace hyb::inline client::detail {

// A prepared command. The last reference releases it.
class Form {
 public:
  Form(CommandStream& stream, v1::Command prepare);
  Form(const Form&) = delete;
  Form& operator=(const Form&) = delete;
  ~Form();

  std::uint64_t number() const { return number_; }
  // Whether the server has accepted it. Never waits.
  bool IsReady();

 private:
  CommandStream& stream_;
  const std::uint64_t number_;
  const std::shared_ptr<const Answer> answer_;
  bool ready_ = false;
};

// Thread-safe. A key holds all of a command that a repeat cannot change.
class Forms {
 public:
  // Must not outlive `stream`.
  Forms(CommandStream& stream, std::size_t most) : stream_(stream), most_(most) {}

  // Null until it is ready. It is prepared when its key comes a second time.
  std::shared_ptr<const Form> Find(const std::string& key, absl::FunctionRef<v1::Command()> prepare);

 private:
  CommandStream& stream_;
  const std::size_t most_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Form>> forms_;
};

}  // namespace hyb::inline client::detail
