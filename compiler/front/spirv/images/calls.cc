#include "compiler/front/spirv/images/calls.h"

#include <llvm/ADT/STLExtras.h>

#include "compiler/hub/bitcode.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv::images {
namespace {

constexpr llvm::StringLiteral kPrefix = "hyb.image.";

// `handle` is the value of an image, or of a sampled image.
llvm::Value* Call(Builder& b, llvm::StringRef name, llvm::Type* result, const Parts& handle, const Parts& rest) {
  Parts arguments = Join(handle, rest);
  for (std::size_t slot = 0; slot < handle.size(); slot += 2) arguments[slot] = AddressInSlot(b, handle[slot]);
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  return b.CreateCall(module.getOrInsertFunction((kPrefix + name).str(), llvm::FunctionType::get(result, types, false)),
                      arguments);
}

Parts CallForWords(Builder& b, llvm::StringRef name, const Parts& handle, const Parts& rest) {
  llvm::Value* const words = Call(b, name, llvm::FixedVectorType::get(b.getInt32Ty(), 4), handle, rest);
  Parts parts;
  for (std::uint64_t at = 0; at < 4; ++at) parts.push_back(b.CreateExtractElement(words, at));
  return parts;
}

Parts Look(Builder& b, llvm::StringRef name, const Lookup& lookup, llvm::Value* last) {
  const Parts place = Join(Join({b.getInt32(lookup.axes)}, lookup.at), {lookup.layer});
  return CallForWords(b, name, lookup.sampled_image, Join(Join(place, lookup.offset), {lookup.reference, last}));
}

}  // namespace

llvm::Value* AddressInSlot(Builder& builder, llvm::Value* offset, std::uint64_t member) {
  llvm::Value* const arguments = builder.GetInsertBlock()->getModule()->getNamedGlobal(hub::kArgumentsName);
  llvm::Value* const slot =
      builder.CreateInBoundsGEP(builder.getInt8Ty(), arguments, builder.CreateZExt(offset, builder.getInt64Ty()));
  return member == 0 ? slot : builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), slot, member);
}

Parts Fetch(Builder& builder, const Parts& image, const Parts& texel, llvm::Value* level) {
  return CallForWords(builder, "fetch", image, Join(texel, {level}));
}

void Write(Builder& builder, const Parts& image, const Parts& texel, const Parts& channels) {
  Call(builder, "write", builder.getVoidTy(), image, Join(texel, channels));
}

llvm::Value* IndexOf(Builder& builder, const Parts& image, const Parts& texel) {
  return CallForWords(builder, "word", image, texel).front();
}

Parts SizeOf(Builder& builder, const Parts& image, llvm::Value* level) {
  return CallForWords(builder, "size", image, {level});
}

llvm::Value* DetailOf(Builder& builder, const Lookup& lookup, const Parts& gradient) {
  return Call(builder, "detail", builder.getFloatTy(), Slice(lookup.sampled_image, 0, 2),
              Join(Join({builder.getInt32(lookup.axes)}, lookup.at), gradient));
}

Parts Sample(Builder& builder, const Lookup& lookup, llvm::Value* detail) {
  return Look(builder, "sample", lookup, detail);
}

Parts Gather(Builder& builder, const Lookup& lookup, llvm::Value* channel) {
  return Look(builder, "gather", lookup, channel);
}

absl::Status Link(llvm::Module& module) {
  if (llvm::none_of(module, [](const llvm::Function& it) { return it.getName().starts_with(kPrefix); }))
    return absl::OkStatus();
  HYB_ASSIGN_OR_RETURN(std::unique_ptr<llvm::Module> library, hub::OpenLibrary(Library().front(), module));
  return hub::LinkLibrary(std::move(library), module);
}

}  // namespace hyb::front::spirv::images
