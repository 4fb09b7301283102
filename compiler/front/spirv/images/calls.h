// Calls into the image library, which does in software what a GPU's texture units do.
//
// The value of an image is two integers: the offset of its slot in the argument block, and its format. That of a
// sampler is the offset and its mode, and a sampled image has all four. Where these are constants, as they mostly are,
// inlining a call copies only the code for them.
#pragma once

#include <llvm/IR/Module.h>

#include <span>

#include "base/embedded_file.h"
#include "base/status.h"
#include "compiler/front/spirv/model/numbers.h"

namespace hyb::front::spirv::images {

// Defined by the build: the folder `library`, as one file of bitcode.
std::span<const EmbeddedFile> Library();

// The address of the slot at `offset`, or of a member that lies `member` bytes into it.
llvm::Value* AddressInSlot(Builder& builder, llvm::Value* offset, std::uint64_t member = 0);

// In these, a `texel` is three integers: x, y, and the slice, layer or face. Channels are the bits of four numbers.

// Outside the image, the channels of a texel whose bytes are zero.
Parts Fetch(Builder& builder, const Parts& image, const Parts& texel, llvm::Value* level);
// Does nothing outside the image.
void Write(Builder& builder, const Parts& image, const Parts& texel, const Parts& channels);
// The texel's index in the first level, or 2^32 - 1.
llvm::Value* IndexOf(Builder& builder, const Parts& image, const Parts& texel);
// A level's three sides, and the number of levels.
Parts SizeOf(Builder& builder, const Parts& image, llvm::Value* level);

inline constexpr unsigned kCubeAxes = 4;

// Where a sampled image is read.
struct Lookup {
  Parts sampled_image;
  unsigned axes = 0;  // 1, 2, 3 or kCubeAxes.
  Parts at;           // Three floats.
  llvm::Value* layer = nullptr;
  Parts offset;                      // Three integers.
  llvm::Value* reference = nullptr;  // For a sampler that compares.
};

// The level of detail at which a `gradient` of three floats is one texel long.
llvm::Value* DetailOf(Builder& builder, const Lookup& lookup, const Parts& gradient);
Parts Sample(Builder& builder, const Lookup& lookup, llvm::Value* detail);
Parts Gather(Builder& builder, const Lookup& lookup, llvm::Value* channel);

// Defines the functions that those have called.
absl::Status Link(llvm::Module& module);

}  // namespace hyb::front::spirv::images
