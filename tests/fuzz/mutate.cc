#include "tests/fuzz/mutate.h"

#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

#include <array>
#include <bit>
#include <limits>
#include <random>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);  // NOLINT

namespace hyb::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void Mutate(Message& root) {
    for (std::size_t changes = 1 + Below(3); changes > 0; --changes) {
      messages_.clear();
      texts_ = {""};
      Collect(root);
      Message& message = *messages_[Below(messages_.size())];
      const int fields = message.GetDescriptor()->field_count();
      if (fields > 0) Change(message, *message.GetDescriptor()->field(static_cast<int>(Below(fields))));
    }
  }

 private:
  std::size_t Below(std::size_t end) { return random_() % end; }

  void Collect(Message& message) {
    messages_.push_back(&message);
    const Reflection& access = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    access.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING && !field->is_repeated()) {
        texts_.push_back(access.GetString(message, field));
      }
      if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
      if (!field->is_repeated()) {
        Collect(*access.MutableMessage(&message, field));
        continue;
      }
      for (int at = 0; at < access.FieldSize(message, field); ++at) {
        Collect(*access.MutableRepeatedMessage(&message, field, at));
      }
    }
  }

  // Handles are small, and faults lie around powers of two.
  std::uint64_t Integer() {
    switch (Below(5)) {
      case 0: return (std::uint64_t{1} << Below(64)) + Below(3) - 1;
      case 1: return -Below(10);
      case 2: return 4 * Below(80);
      default: return Below(8);
    }
  }

  double Real() {
    return Below(2) == 0 ? std::bit_cast<double>(random_()) : static_cast<double>(static_cast<std::int64_t>(Integer()));
  }

  std::string Text() {
    std::string text = texts_[Below(texts_.size())];
    if (Below(2) == 0) return text;
    const std::size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  // A new one starts as a copy of another of its type, where there is one.
  void AddMessage(Message& message, const FieldDescriptor& field) {
    std::vector<const Message*> alike;
    for (const Message* other : messages_) {
      if (other->GetDescriptor() == field.message_type()) alike.push_back(other);
    }
    // Partial, since a map's entry counts as uninitialised until it has a value.
    const std::string model = alike.empty() ? "" : alike[Below(alike.size())]->SerializePartialAsString();
    const Reflection& access = *message.GetReflection();
    (field.is_repeated() ? access.AddMessage(&message, &field) : access.MutableMessage(&message, &field))
        ->ParsePartialFromString(model);
  }

  void Change(Message& message, const FieldDescriptor& field) {
    const Reflection& access = *message.GetReflection();
    const int size = field.is_repeated() ? access.FieldSize(message, &field) : 0;
    if (size > 0 && Below(2) == 0) {
      access.SwapElements(&message, &field, static_cast<int>(Below(size)), size - 1);
      if (Below(2) == 0) access.RemoveLast(&message, &field);
      return;
    }
    if (!field.is_repeated() && Below(8) == 0) return access.ClearField(&message, &field);
    const auto put = [&]<typename T>(void (Reflection::*set)(Message*, const FieldDescriptor*, T) const,
                                     decltype(set) add, auto value) {
      (access.*(field.is_repeated() ? add : set))(&message, &field, static_cast<T>(std::move(value)));
    };
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32: return put(&Reflection::SetInt32, &Reflection::AddInt32, Integer());
      case FieldDescriptor::CPPTYPE_INT64: return put(&Reflection::SetInt64, &Reflection::AddInt64, Integer());
      case FieldDescriptor::CPPTYPE_UINT32: return put(&Reflection::SetUInt32, &Reflection::AddUInt32, Integer());
      case FieldDescriptor::CPPTYPE_UINT64: return put(&Reflection::SetUInt64, &Reflection::AddUInt64, Integer());
      case FieldDescriptor::CPPTYPE_DOUBLE: return put(&Reflection::SetDouble, &Reflection::AddDouble, Real());
      case FieldDescriptor::CPPTYPE_FLOAT: return put(&Reflection::SetFloat, &Reflection::AddFloat, Integer());
      case FieldDescriptor::CPPTYPE_BOOL: return put(&Reflection::SetBool, &Reflection::AddBool, Below(2));
      case FieldDescriptor::CPPTYPE_ENUM:
        return put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, Below(field.enum_type()->value_count() + 2));
      case FieldDescriptor::CPPTYPE_STRING: return put(&Reflection::SetString, &Reflection::AddString, Text());
      case FieldDescriptor::CPPTYPE_MESSAGE: return AddMessage(message, field);
    }
  }

  std::mt19937_64 random_;
  std::vector<Message*> messages_;
  std::vector<std::string> texts_;
};

}  // namespace

bool Parse(const std::uint8_t* data, std::size_t size, Case& parsed) {
  const google::protobuf::LogSilencer quiet;
  Case text;
  // Through the wire format, which refuses what could never arrive: a string that is not UTF-8, too deep a nest.
  return google::protobuf::TextFormat::ParseFromString(std::string(data, data + size), &text) &&
         parsed.ParseFromString(text.SerializeAsString());
}

std::size_t MutateCase(std::string_view part, std::uint8_t* data, std::size_t size, std::size_t max_size,
                       unsigned seed) {
  const google::protobuf::LogSilencer quiet;
  Case changed;
  if (!Parse(data, size, changed)) changed.Clear();
  const FieldDescriptor* const field = Case::descriptor()->FindFieldByName(std::string(part));
  Mutator(seed).Mutate(*Case::GetReflection()->MutableMessage(&changed, field));
  const std::string text = changed.ShortDebugString();
  return text.size() > max_size ? size : text.copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace hyb::fuzz
