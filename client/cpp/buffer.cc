#include "hyb/buffer.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cpp/commands.h"
#include "client/cpp/raise.h"
#include "client/cpp/transport/copy_bytes.h"
#include "proto/convert.h"

namespace hyb::inline client {
namespace {

using detail::ContextState;

// Together less than the server keeps of its replies, so that a download survives a broken connection.
constexpr std::size_t kReadBytes = 4 << 20;
constexpr std::size_t kReadsInFlight = 3;

ContextState& OwnerForTransfer(const RawBuffer& buffer, std::size_t bytes, std::string_view action) {
  ContextState& owner = *detail::Required(buffer.handle(), "buffer").owner();
  detail::CheckFits(buffer, bytes, action);
  return owner;
}

void AwaitQueue(ContextState& owner, const Queue& queue) { owner.EndOf(owner.NumberOf(queue)).Await(); }

// False where the command must take the stream.
bool SubmitOnRing(ContextState& owner, ring::Kind kind, const Queue& queue, const ring::Place& place,
                  std::span<const std::byte> rest) {
  if (rest.size() > ring::kMaxCopyBytes) return false;
  absl::InlinedVector<std::byte, 256> body(sizeof(place));
  std::memcpy(body.data(), &place, sizeof(place));
  body.insert(body.end(), rest.begin(), rest.end());
  return owner.ring().Submit(kind, owner.NumberOf(queue), body);
}

bool ReadOnRing(ContextState& owner, const Queue& queue, const ring::Place& place, std::span<std::byte> data) {
  if (data.size() > ring::kMaxCopyBytes) return false;
  const auto asked = owner.ring().Ask(ring::Kind::kRead, owner.NumberOf(queue), std::as_bytes(std::span(&place, 1)));
  if (!asked) return false;
  asked->Await();
  std::ranges::copy(asked->data().first(data.size()), data.begin());
  return true;
}

}  // namespace

std::size_t detail::BytesOf(std::size_t count, std::size_t element_bytes) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) {
    Raise(ResourceExhausted("{} elements of {} bytes are more than any memory holds", count, element_bytes));
  }
  return bytes;
}

RawBuffer RawBuffer::Slice(std::size_t offset, std::size_t bytes) const {
  if (offset > bytes_ || bytes > bytes_ - offset) {
    detail::Raise(InvalidArgument("a slice of {} bytes at {} lies outside a buffer of {}", bytes, offset, bytes_));
  }
  RawBuffer slice = *this;
  slice.offset_ += offset;
  slice.bytes_ = bytes;
  return slice;
}

std::uint64_t RawBuffer::address() const { return handle_ ? handle_->Locate() + offset_ : 0; }

void RawBuffer::Write(std::span<const std::byte> data, const Queue& queue) const {
  ContextState& owner = OwnerForTransfer(*this, data.size(), "write");
  if (handle_->mapped() != nullptr) {
    AwaitQueue(owner, queue);
    return detail::CopyBytes(data, handle_->mapped() + offset_, data.size());
  }
  if (SubmitOnRing(owner, ring::Kind::kWrite, queue, {handle_->number(), offset_, data.size()}, data)) return;
  if (owner.staging().Write(owner.NumberOf(queue), handle_->number(), offset_, data)) return;
  for (std::size_t done = 0; done < data.size(); done += proto::kChunkBytes) {
    v1::Command command = owner.CommandOn(queue);
    v1::Write& write = *command.mutable_write();
    write.set_buffer(handle_->number());
    write.set_offset(offset_ + done);
    write.set_data(&data[done], std::min(proto::kChunkBytes, data.size() - done));
    owner.stream().Submit(std::move(command));
  }
}

void RawBuffer::Read(std::span<std::byte> data, const Queue& queue) const {
  ContextState& owner = OwnerForTransfer(*this, data.size(), "read");
  if (handle_->mapped() != nullptr) {
    AwaitQueue(owner, queue);
    return detail::CopyBytes({handle_->mapped() + offset_, data.size()}, data.data(), data.size());
  }
  if (ReadOnRing(owner, queue, {handle_->number(), offset_, data.size()}, data)) return;
  if (owner.staging().Read(owner.NumberOf(queue), handle_->number(), offset_, data)) return;
  std::vector<std::shared_ptr<const detail::Answer>> answers;
  for (std::size_t done = 0; done < data.size() || answers.empty(); done += kReadBytes) {
    if (answers.size() >= kReadsInFlight) owner.stream().AwaitQuietly(**(answers.end() - kReadsInFlight));
    const std::span<std::byte> piece = data.subspan(done, std::min(kReadBytes, data.size() - done));
    v1::Command command = owner.CommandOn(queue);
    v1::Read& read = *command.mutable_read();
    read.set_buffer(handle_->number());
    read.set_offset(offset_ + done);
    read.set_bytes(piece.size());
    answers.push_back(owner.stream().Ask(std::move(command), piece));
  }
  // The last comes first: once it is answered, nothing writes to `data` any more.
  for (; !answers.empty(); answers.pop_back()) owner.stream().Await(*answers.back());
}

void RawBuffer::Fill(std::span<const std::byte> pattern, const Queue& queue) const {
  ContextState& owner = OwnerForTransfer(*this, bytes_, "fill");
  if (SubmitOnRing(owner, ring::Kind::kFill, queue, PlaceOf(*this, owner), pattern)) return;
  owner.stream().Submit(FillCommand(owner, *this, pattern, queue));
}

void RawBuffer::CopyTo(const RawBuffer& target, const Queue& queue) const {
  ContextState& owner = OwnerForTransfer(target, bytes_, "copy");
  if (ContextState& own = *detail::Required(handle_, "buffer").owner(); &own != &owner)
    return own.CopyToOther(*this, target);
  const ring::Place to = PlaceOf(target, owner);
  if (SubmitOnRing(owner, ring::Kind::kCopy, queue, PlaceOf(*this, owner), std::as_bytes(std::span(&to, 1)))) return;
  owner.stream().Submit(CopyCommand(owner, *this, target, queue));
}

}  // namespace hyb::inline client
