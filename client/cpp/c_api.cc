// <hyb/hyb_c.h>, over the C++ client. No exception leaves it.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <new>
#include <string>
#include <vector>

#include "hyb/hyb.h"
#include "hyb/hyb_c.h"

// NOLINTBEGIN(readability-identifier-naming): C's names.
struct hyb_context : hyb::Context {};
struct hyb_module : hyb::Module {};
struct hyb_kernel : hyb::Kernel {};
struct hyb_buffer : hyb::RawBuffer {};
struct hyb_queue : hyb::Queue {};
struct hyb_event : hyb::Event {};
struct hyb_steps : hyb::Steps {};
struct hyb_graph : hyb::Graph {};
// NOLINTEND(readability-identifier-naming)

namespace {

using hyb::Error;
using hyb::ErrorCode;

thread_local Error last_error(ErrorCode::kUnknown, "");

template <typename Body>
hyb_status Guarded(const Body& body) noexcept {
  try {
    body();
    return HYB_OK;
  } catch (const Error& error) {
    last_error = error;
  } catch (const std::bad_alloc&) {
    last_error = Error(ErrorCode::kResourceExhausted, "the client is out of memory");
  } catch (const std::exception& error) {
    last_error = Error(ErrorCode::kInternal, error.what());
  }
  return static_cast<hyb_status>(last_error.code());
}

template <typename T>
T& Need(T* pointer, const char* what) {
  if (pointer == nullptr) throw Error(ErrorCode::kInvalidArgument, fmt::format("the {} is NULL", what));
  return *pointer;
}

template <typename Object, typename Make>
hyb_status Create(Object** result, const Make& make) {
  return Guarded([&] {
    Object*& place = Need(result, "place for the result");
    place = new Object{make()};
  });
}

template <typename T>
std::span<T> Span(T* first, std::size_t count, const char* what) {
  return count == 0 ? std::span<T>() : std::span(&Need(first, what), count);
}

std::span<const std::byte> Bytes(const void* data, std::size_t bytes) {
  return Span(static_cast<const std::byte*>(data), bytes, "data");
}

std::string Text(const char* text) { return text != nullptr ? text : ""; }

std::vector<std::string> Texts(const char* const* list) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.emplace_back(*list);
  return texts;
}

hyb::Queue QueueOf(const hyb_queue* queue) { return queue != nullptr ? hyb::Queue(*queue) : hyb::Queue(); }

hyb::Numeric NumberOf(const hyb_argument& argument) {
  switch (argument.kind) {
    case HYB_INTEGER: return argument.value.integer;
    case HYB_UNSIGNED: return argument.value.unsigned_integer;
    case HYB_REAL: return argument.value.real;
    default:
      throw Error(ErrorCode::kInvalidArgument, fmt::format("an argument cannot be of kind {} here", argument.kind));
  }
}

hyb::Argument ValueOf(const hyb_argument& argument) {
  switch (argument.kind) {
    case HYB_BUFFER:
      return argument.value.buffer != nullptr ? hyb::RawBuffer(*argument.value.buffer) : hyb::RawBuffer();
    case HYB_BYTES: return hyb::Argument::FromBytes(Bytes(argument.value.data, argument.bytes));
    case HYB_INPUT:
      return hyb::Input{static_cast<std::uint32_t>(
          std::min<std::uint64_t>(argument.value.unsigned_integer, std::numeric_limits<std::uint32_t>::max()))};
    default: return NumberOf(argument);
  }
}

std::vector<hyb::Argument> ArgumentsOf(const hyb_argument* arguments, std::size_t count) {
  std::vector<hyb::Argument> all;
  for (const hyb_argument& each : Span(arguments, count, "list of arguments")) {
    all.push_back(hyb::Named(Text(each.name), ValueOf(each)));
  }
  return all;
}

hyb::Extent ExtentOf(std::span<const std::uint32_t, 3> sides) {
  if (std::ranges::max(sides) == 0) return {};
  return {sides[0], std::max(sides[1], 1U), std::max(sides[2], 1U)};
}

hyb::LaunchOptions OptionsOf(const hyb_launch_options* given) {
  if (given == nullptr) return {};
  hyb::LaunchOptions options = {.grid = ExtentOf(given->grid),
                                .threads = ExtentOf(given->threads),
                                .block = ExtentOf(given->block),
                                .cluster = ExtentOf(given->cluster),
                                .shared_bytes = given->shared_bytes,
                                .queue = QueueOf(given->queue),
                                .time_limit = std::chrono::milliseconds(given->time_limit_ms)};
  if (given->grid_buffer != nullptr) options.grid_buffer = *given->grid_buffer;
  for (const hyb_argument& constant : Span(given->constants, given->constant_count, "list of constants")) {
    options.constants.insert_or_assign(Text(constant.name), NumberOf(constant));
  }
  return options;
}

hyb::ConnectOptions OptionsOf(const hyb_connect_options* given) {
  if (given == nullptr) return {};
  hyb::ConnectOptions options = {.server = Text(given->server),
                                 .token = Text(given->token),
                                 .device = Text(given->device),
                                 .tls_ca = Text(given->tls_ca),
                                 .tls_certificate = Text(given->tls_certificate),
                                 .tls_key = Text(given->tls_key)};
  if (given->print != nullptr) {
    options.print = [print = given->print, user = given->user](std::string_view text) {
      print(user, text.data(), text.size());
    };
  }
  return options;
}

hyb::SourceCode SourceOf(const hyb_source& given) {
  hyb::SourceCode source = {.path = Text(given.path),
                            .include_directories = Texts(given.include_directories),
                            .defines = Texts(given.defines),
                            .standard = Text(given.standard),
                            .fast_math = given.fast_math != 0,
                            .check = given.check != 0};
  for (const hyb_header& header : Span(given.headers, given.header_count, "list of headers")) {
    source.headers.insert_or_assign(&Need(header.path, "header's path"), &Need(header.text, "header's text"));
  }
  if (given.text == nullptr) return hyb::ReadSource(&Need(given.path, "source's text and path"), source);
  source.text = given.length == 0 ? std::string(given.text) : std::string(given.text, given.length);
  return source;
}

}  // namespace

const char* hyb_error_message() { return last_error.what(); }
int hyb_error_failed() { return last_error.failed() ? 1 : 0; }

hyb_status hyb_connect(const hyb_connect_options* options, hyb_context** context) {
  return Create(context, [&] { return hyb::Connect(OptionsOf(options)); });
}
const char* hyb_context_device(const hyb_context* context) {
  return context != nullptr ? context->device().id.c_str() : "";
}
hyb_status hyb_context_describe(const hyb_context* context, hyb_device* device) {
  return Guarded([&] {
    const hyb::Device& own = Need(context, "context").device();
    Need(device, "place for the result") = {.id = own.id.c_str(),
                                            .kind = own.kind.c_str(),
                                            .name = own.name.c_str(),
                                            .memory_bytes = own.memory_bytes,
                                            .buffer_bytes = own.limits.buffer_bytes,
                                            .compute_units = own.compute_units,
                                            .block_threads = own.limits.block_threads,
                                            .block = {own.limits.block[0], own.limits.block[1], own.limits.block[2]},
                                            .shared_bytes = own.limits.shared_bytes};
  });
}
hyb_status hyb_context_synchronize(hyb_context* context) {
  return Guarded([&] { Need(context, "context").Synchronize(); });
}
hyb_status hyb_context_close(hyb_context* context) {
  return Guarded([&] { Need(context, "context").Close(); });
}
void hyb_context_release(hyb_context* context) { delete context; }

hyb_status hyb_compile(hyb_context* context, const hyb_source* source, hyb_module** module) {
  return Create(module, [&] { return Need(context, "context").Compile(SourceOf(Need(source, "source"))); });
}
const char* hyb_module_log(const hyb_module* module) { return module != nullptr ? module->log().c_str() : ""; }
hyb_status hyb_module_kernel(hyb_module* module, const char* name, hyb_kernel** kernel) {
  return Create(kernel, [&] { return Need(module, "module")[Text(name)]; });
}
hyb_status hyb_module_variable(hyb_module* module, const char* name, hyb_buffer** buffer) {
  return Create(buffer, [&] { return Need(module, "module").RawVariable(Text(name)); });
}
void hyb_module_release(hyb_module* module) { delete module; }
void hyb_kernel_release(hyb_kernel* kernel) { delete kernel; }

hyb_status hyb_allocate(hyb_context* context, size_t bytes, hyb_buffer** buffer) {
  return Create(buffer, [&] { return Need(context, "context").Allocate(bytes); });
}
hyb_status hyb_allocate_shared(hyb_context* context, size_t bytes, hyb_buffer** buffer, void** data) {
  return Create(buffer, [&] {
    void*& place = Need(data, "place for the memory");
    const hyb::SharedBuffer<std::byte> shared = Need(context, "context").AllocateShared(bytes);
    place = shared.span().data();
    return shared.raw();
  });
}
hyb_status hyb_buffer_slice(hyb_buffer* buffer, size_t offset, size_t bytes, hyb_buffer** slice) {
  return Create(slice, [&] { return Need(buffer, "buffer").Slice(offset, bytes); });
}
size_t hyb_buffer_size(const hyb_buffer* buffer) { return buffer != nullptr ? buffer->size() : 0; }
hyb_status hyb_buffer_address(hyb_buffer* buffer, uint64_t* address) {
  return Guarded([&] { Need(address, "place for the address") = Need(buffer, "buffer").address(); });
}
hyb_status hyb_buffer_write(hyb_buffer* buffer, const void* data, size_t bytes, hyb_queue* queue) {
  return Guarded([&] { Need(buffer, "buffer").Write(Bytes(data, bytes), QueueOf(queue)); });
}
hyb_status hyb_buffer_read(hyb_buffer* buffer, void* data, size_t bytes, hyb_queue* queue) {
  return Guarded(
      [&] { Need(buffer, "buffer").Read(Span(static_cast<std::byte*>(data), bytes, "data"), QueueOf(queue)); });
}
hyb_status hyb_buffer_fill(hyb_buffer* buffer, const void* pattern, size_t bytes, hyb_queue* queue) {
  return Guarded([&] { Need(buffer, "buffer").Fill(Bytes(pattern, bytes), QueueOf(queue)); });
}
hyb_status hyb_buffer_copy(hyb_buffer* source, hyb_buffer* target, hyb_queue* queue) {
  return Guarded([&] { Need(source, "source").CopyTo(Need(target, "target"), QueueOf(queue)); });
}
void hyb_buffer_release(hyb_buffer* buffer) { delete buffer; }

hyb_status hyb_launch(hyb_kernel* kernel, const hyb_launch_options* options, const hyb_argument* arguments,
                      size_t count) {
  return Guarded([&] { Need(kernel, "kernel").Launch(OptionsOf(options), ArgumentsOf(arguments, count)); });
}
hyb_status hyb_launch_with_block(hyb_kernel* kernel, const hyb_launch_options* options, const void* arguments,
                                 size_t bytes) {
  return Guarded([&] { Need(kernel, "kernel").LaunchWithBlock(OptionsOf(options), Bytes(arguments, bytes)); });
}

hyb_status hyb_queue_create(hyb_context* context, hyb_queue** queue) {
  return Create(queue, [&] { return Need(context, "context").CreateQueue(); });
}
hyb_status hyb_queue_default(hyb_context* context, hyb_queue** queue) {
  return Create(queue, [&] { return Need(context, "context").queue(); });
}
hyb_status hyb_queue_synchronize(hyb_queue* queue) {
  return Guarded([&] { Need(queue, "queue").Synchronize(); });
}
hyb_status hyb_queue_record(hyb_queue* queue, hyb_event** event) {
  return Create(event, [&] { return Need(queue, "queue").Record(); });
}
hyb_status hyb_queue_after(hyb_queue* queue, hyb_event* event) {
  return Guarded([&] { Need(queue, "queue").After(Need(event, "event")); });
}
void hyb_queue_release(hyb_queue* queue) { delete queue; }

hyb_status hyb_event_done(hyb_event* event, int* done) {
  return Guarded([&] { Need(done, "place for the result") = Need(event, "event").done() ? 1 : 0; });
}
hyb_status hyb_event_wait(hyb_event* event) {
  return Guarded([&] { Need(event, "event").Wait(); });
}
hyb_status hyb_event_since(hyb_event* event, hyb_event* earlier, int64_t* nanoseconds) {
  return Guarded([&] {
    Need(nanoseconds, "place for the result") = Need(event, "event").Since(Need(earlier, "earlier event")).count();
  });
}
void hyb_event_release(hyb_event* event) { delete event; }

hyb_status hyb_steps_create(hyb_steps** steps) {
  return Create(steps, [] { return hyb::Steps(); });
}
hyb_status hyb_steps_launch(hyb_steps* steps, hyb_kernel* kernel, const hyb_launch_options* options,
                            const hyb_argument* arguments, size_t count) {
  return Guarded([&] {
    Need(steps, "list of steps")
        .Add(hyb::Steps::LaunchStep{Need(kernel, "kernel"), OptionsOf(options), ArgumentsOf(arguments, count)});
  });
}
hyb_status hyb_steps_copy(hyb_steps* steps, hyb_buffer* source, hyb_buffer* target) {
  return Guarded(
      [&] { Need(steps, "list of steps").Add(hyb::Steps::CopyStep{Need(source, "source"), Need(target, "target")}); });
}
hyb_status hyb_steps_fill(hyb_steps* steps, hyb_buffer* buffer, const void* pattern, size_t bytes) {
  return Guarded([&] {
    const std::span<const std::byte> data = Bytes(pattern, bytes);
    Need(steps, "list of steps").Add(hyb::Steps::FillStep{Need(buffer, "buffer"), {data.begin(), data.end()}});
  });
}
void hyb_steps_release(hyb_steps* steps) { delete steps; }

hyb_status hyb_graph_record(hyb_context* context, const hyb_steps* steps, hyb_graph** graph) {
  return Create(graph, [&] { return Need(context, "context").Record(Need(steps, "list of steps")); });
}
hyb_status hyb_graph_replay(hyb_graph* graph, const hyb_argument* inputs, size_t count, hyb_queue* queue) {
  return Guarded([&] { Need(graph, "graph").Replay(ArgumentsOf(inputs, count), QueueOf(queue)); });
}
void hyb_graph_release(hyb_graph* graph) { delete graph; }
