// debugPrintfEXT as the hub's print. Its format is C's, but "%v3f" prints a vector, and the argument gives the width.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include "compiler/front/spirv/reader/families.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

// As C passes a number to a variadic function.
llvm::Value* Promote(Builder& b, llvm::Value* x, bool is_signed) {
  llvm::Type* const type = x->getType();
  if (type->isFloatingPointTy()) return b.CreateFPExt(x, b.getDoubleTy());
  if (type->isPointerTy()) return b.CreatePtrToInt(x, b.getInt64Ty());
  return type->getIntegerBitWidth() < 32 ? b.CreateIntCast(x, b.getInt32Ty(), is_signed) : x;
}

// The format as printf reads it. The numbers that it takes are added to `numbers`.
std::string Translate(Reader& reader, llvm::StringRef format, std::span<const Id> arguments, Parts& numbers) {
  // "%ul" is the extension's own spelling of "%lu".
  const llvm::Regex conversion("^%([-+ #0-9.]*)(v[234])?l*(ul|[diouxXaAeEfFgG])");
  std::string result;
  while (!format.empty()) {
    llvm::SmallVector<llvm::StringRef> groups;
    if (format.front() != '%' || format.starts_with("%%")) {
      const std::size_t length = format.front() == '%' ? 2 : 1;
      result += format.take_front(length);
      format = format.drop_front(length);
      continue;
    }
    if (!conversion.match(format, &groups) || arguments.empty()) {
      Refuse("debugPrintfEXT has no argument or no conversion for '{}'", format.take_front(8).str());
    }
    format = format.drop_front(groups[0].size());
    const Value& argument = reader.Get(arguments.front());
    arguments = arguments.subspan(1);
    const char letter = groups[3].front();
    for (const auto& [index, part] : llvm::enumerate(argument.parts)) {
      if (part->getType()->isFloatingPointTy() == llvm::StringRef("diouxX").contains(letter)) {
        Refuse("'{}' does not suit its argument of debugPrintfEXT", groups[0].str());
      }
      llvm::Value* const number = numbers.emplace_back(Promote(reader.builder(), part, argument.type->is_signed));
      result += fmt::format("{}%{}{}{}", index == 0 ? "" : ", ", groups[1].str(),
                            number->getType()->isIntegerTy(64) ? "ll" : "", letter);
    }
  }
  return result;
}

}  // namespace

void ReadPrint(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  Parts numbers;
  const std::string format = Translate(reader, reader.annotations().TextOf(it[2]), it.From(3), numbers);
  llvm::StructType* const layout = llvm::StructType::get(
      b.getContext(), llvm::to_vector(llvm::map_range(numbers, [](llvm::Value* x) { return x->getType(); })));
  llvm::Value* const packed = reader.Allocate(layout);
  for (const auto& [index, number] : llvm::enumerate(numbers)) {
    b.CreateStore(number, b.CreateStructGEP(layout, packed, index));
  }
  llvm::Value* const text = b.CreateGlobalString(format, "format", hub::kGlobalSpace);
  hub::Emit(b, hub::Intrinsic::kPrint, {b.CreateAddrSpaceCast(text, b.getPtrTy()), packed});
}

}  // namespace hyb::front::spirv
