// What the client knows of a module. It grows as kernels are asked for.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/context_state.h"
#include "client/cpp/reflection.h"
#include "client/cpp/transport/forms.h"

namespace hyb::inline client::detail {

class ModuleState {
 public:
  // `entry` is what the module was compiled for, if anything.
  ModuleState(std::shared_ptr<ContextState> owner, const v1::Module& module, std::string_view entry);

  const Handle& handle() const { return handle_; }
  const std::string& log() const { return log_; }
  Forms& forms() const { return forms_; }

  // The result lives as long as the module.
  const KernelState& FindKernel(std::string_view entry);
  // Null if the module has none.
  const KernelState* FindSymbol(std::string_view symbol) const;
  std::vector<std::string> KernelNames() const;
  std::optional<VariablePart> FindVariable(std::string_view name) const;
  std::vector<std::pair<std::string, Type>> Variables() const;

 private:
  const KernelState& Learn(const v1::Kernel& kernel);
  void Learn(const google::protobuf::RepeatedPtrField<v1::Variable>& variables);

  const Handle handle_;
  const std::string log_;
  mutable Forms forms_{handle_.owner()->stream(), /*most=*/1024};

  mutable std::mutex mutex_;
  std::deque<KernelState> kernels_;
  std::map<std::string, const KernelState*, std::less<>> by_request_;  // By the spellings that have been asked for.
  std::map<std::string, Type> variables_;
};

}  // namespace hyb::inline client::detail
