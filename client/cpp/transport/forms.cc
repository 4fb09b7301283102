#include "client/cpp/transport/forms.h"

#include "client/cpp/connect/forks.h"

namespace hyb::inline client::detail {

Form::Form(CommandStream& stream, v1::Command prepare)
    : stream_(stream), number_(prepare.prepare().prepared()), answer_(stream.Post(std::move(prepare))) {}

Form::~Form() {
  v1::Command command;
  command.mutable_release()->set_prepared(number_);
  stream_.Post(std::move(command));
}

bool Form::IsReady() { return ready_ = ready_ || (stream_.IsDone(*answer_) && answer_->done && !answer_->refusal); }

std::shared_ptr<const Form> Forms::Find(const std::string& key, absl::FunctionRef<v1::Command()> prepare) {
  RefuseIfForked();
  const std::lock_guard lock(mutex_);
  const auto found = forms_.find(key);
  if (found == forms_.end()) {
    // Keys that came once go first, so that they do not push out those that repeat.
    if (forms_.size() >= most_) {
      std::erase_if(forms_, [](const auto& entry) { return !entry.second; });
      if (forms_.size() > most_ * 3 / 4) forms_.clear();
    }
    forms_.emplace(key, nullptr);
    return nullptr;
  }
  if (!found->second) found->second = std::make_shared<Form>(stream_, prepare());
  return found->second->IsReady() ? found->second : nullptr;
}

}  // namespace hyb::inline client::detail
