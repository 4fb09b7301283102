#include "compiler/front/cuda/lower/describe.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>

#include "compiler/front/cuda/parse/translation_unit.h"

namespace hyb::front::cuda {
namespace {

// A client gives a buffer for a parameter or for a pointer inside one, so what lies further off is of no use to it.
constexpr int kMaxPointerDepth = 2;
// Structs of structs can make a description grow exponentially with the source.
constexpr int kMaxTypesDescribed = 20000;

std::optional<Scalar> IntegerOf(std::uint64_t bits, bool is_signed) {
  switch (bits) {
    case 8: return is_signed ? Scalar::kInt8 : Scalar::kUint8;
    case 16: return is_signed ? Scalar::kInt16 : Scalar::kUint16;
    case 32: return is_signed ? Scalar::kInt32 : Scalar::kUint32;
    case 64: return is_signed ? Scalar::kInt64 : Scalar::kUint64;
    default: return std::nullopt;
  }
}

std::optional<Scalar> ScalarOf(const clang::ASTContext& ast, clang::QualType type) {
  if (const auto* enumeration = type->getAs<clang::EnumType>()) type = enumeration->getDecl()->getIntegerType();
  if (type->isFunctionPointerType()) return Scalar::kUint64;  // A number, and no buffer.
  if (type->isBooleanType()) return Scalar::kBool;
  if (type->isIntegerType()) return IntegerOf(ast.getTypeSize(type), type->isSignedIntegerType());
  if (type->isFloat16Type() || type->isHalfType()) return Scalar::kFloat16;
  if (type->isBFloat16Type()) return Scalar::kBfloat16;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Scalar::kFloat32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return Scalar::kFloat64;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getIdentifier() == nullptr || ast.getTypeSize(type) != 16) return std::nullopt;
  const std::string name = record->getQualifiedNameAsString();
  if (record->getName() == "__half" || name == "c10::Half") return Scalar::kFloat16;
  if (record->getName() == "__nv_bfloat16" || name == "c10::BFloat16") return Scalar::kBfloat16;
  return std::nullopt;
}

bool HasLayout(clang::QualType type) {
  const clang::TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
  return !type->isIncompleteType() && !type->isFunctionType() && !type->isDependentType() &&
         type->isConstantSizeType() && (tag == nullptr || !tag->isInvalidDecl());
}

class Describer {
 public:
  explicit Describer(const clang::ASTContext& ast) : ast_(ast) {}

  Type Describe(clang::QualType type, int pointer_depth) {
    Type result{.name = type.getAsString(ast_.getPrintingPolicy())};
    // clang writes "float *__restrict".
    for (std::size_t at = 0; (at = result.name.find(" *", at)) != std::string::npos;) result.name.erase(at, 1);
    if (const std::size_t at = result.name.rfind("*__restrict"); at != std::string::npos) result.name.erase(at + 1, 10);
    if (!HasLayout(type)) return result;
    result.size = type->isReferenceType() ? sizeof(std::uint64_t) : ast_.getTypeSizeInChars(type).getQuantity();
    if (++described_ > kMaxTypesDescribed || pointer_depth > kMaxPointerDepth) return result;

    if (const std::optional<Scalar> scalar = ScalarOf(ast_, type)) {
      result.kind = Type::Kind::kScalar;
      result.scalar = *scalar;
    } else if (type->isPointerType() || type->isReferenceType()) {
      result.kind = Type::Kind::kPointer;
      result.inner = {Describe(type->getPointeeType(), pointer_depth + 1)};
    } else if (const clang::ConstantArrayType* array = ast_.getAsConstantArrayType(type)) {
      MakeArray(Describe(array->getElementType(), pointer_depth), array->getZExtSize(), result);
    } else if (const auto* vector = type->getAs<clang::VectorType>()) {
      MakeArray(Describe(vector->getElementType(), pointer_depth), vector->getNumElements(), result);
    } else if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl(); record && open_.insert(record).second) {
      if (AddMembers(*record, 0, pointer_depth, result.members)) {
        result.kind = record->isUnion() ? Type::Kind::kUnion : Type::Kind::kStruct;
      } else {
        result.members.clear();
      }
      open_.erase(record);
    }
    return result;
  }

 private:
  static void MakeArray(Type element, std::uint64_t count, Type& array) {
    array.kind = Type::Kind::kArray;
    array.count = count;
    array.stride = element.size;
    array.inner = {std::move(element)};
  }

  // False if the members do not say all that there is to the class.
  bool AddMembers(const clang::CXXRecordDecl& record, std::uint64_t offset, int pointer_depth,
                  std::vector<Member>& members) {
    if (record.isDynamicClass()) return false;
    const clang::ASTRecordLayout& layout = ast_.getASTRecordLayout(&record);
    for (const clang::CXXBaseSpecifier& specifier : record.bases()) {
      const clang::CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      if (!AddMembers(*base, offset + layout.getBaseClassOffset(base).getQuantity(), pointer_depth, members))
        return false;
    }
    for (const clang::FieldDecl* field : record.fields()) {
      if (field->isBitField()) return false;
      members.push_back({field->getNameAsString(), offset + layout.getFieldOffset(field->getFieldIndex()) / 8,
                         Describe(field->getType(), pointer_depth)});
    }
    return true;
  }

  const clang::ASTContext& ast_;
  llvm::SmallPtrSet<const clang::CXXRecordDecl*, 8> open_;  // The classes that are being described.
  int described_ = 0;
};

std::uint32_t MaxBlockThreads(const clang::FunctionDecl& kernel) {
  const auto* bounds = kernel.getMostRecentDecl()->getAttr<clang::CUDALaunchBoundsAttr>();
  if (bounds == nullptr || bounds->getMaxThreads()->isValueDependent()) return 0;
  const std::optional<llvm::APSInt> threads = bounds->getMaxThreads()->getIntegerConstantExpr(kernel.getASTContext());
  return threads && threads->isStrictlyPositive() ? threads->getLimitedValue(kMaxBlockThreads) : 0;
}

}  // namespace

Type DescribeType(const clang::ASTContext& ast, clang::QualType type) { return Describer(ast).Describe(type, 0); }

absl::StatusOr<Signature> DescribeKernel(const clang::FunctionDecl& kernel,
                                         llvm::ArrayRef<const clang::ParmVarDecl*> untyped) {
  const clang::ASTContext& ast = kernel.getASTContext();
  Signature signature{.max_block_threads = MaxBlockThreads(kernel)};
  std::uint64_t end = 0;
  for (const auto& [index, declared] : llvm::enumerate(kernel.parameters())) {
    const clang::QualType type = llvm::is_contained(untyped, declared) ? ast.VoidPtrTy : declared->getType();
    if (!HasLayout(type))
      return InvalidArgument("parameter {} of {} has an incomplete type", index, QualifiedName(kernel));
    Parameter parameter{.name = declared->getNameAsString(), .type = DescribeType(ast, type.getUnqualifiedType())};
    // The parameters of a pack all have the pack's name.
    const auto namesake = [&](const clang::ParmVarDecl* other) { return other->getName() == declared->getName(); };
    if (parameter.name.empty() || llvm::count_if(kernel.parameters(), namesake) > 1) {
      parameter.name = fmt::format("arg{}", index);
    }
    const bool pointer = parameter.type.kind == Type::Kind::kPointer;
    parameter.read_only = pointer && type->getPointeeType().isConstant(ast);
    parameter.offset = RoundUp(end, pointer ? parameter.type.size : ast.getTypeAlignInChars(type).getQuantity());
    end = parameter.offset + parameter.type.size;
    if (end > kMaxParameterBytes) {
      return InvalidArgument("the parameters of {} take {} bytes up to '{}', past the limit of {}",
                             QualifiedName(kernel), end, parameter.name, kMaxParameterBytes);
    }
    signature.parameters.push_back(std::move(parameter));
  }
  signature.argument_bytes = end;
  return signature;
}

}  // namespace hyb::front::cuda
