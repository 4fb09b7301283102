// Which object each pointer of a kernel was derived from. An index that leaps from one object into the next is then
// as wrong as one that lands between them.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "base/signature.h"
#include "compiler/hub/check/probes.h"

namespace hyb::hub::check {

// Values of the running kernel.
struct Origin {
  llvm::Value* object = nullptr;  // i32: an index into Plan::objects.
  llvm::Value* offset = nullptr;  // i64.
  llvm::Value* room = nullptr;    // i64: the object's size, or 0 where the checker must hear of every access.
};

class Origins {
 public:
  // Adds the objects to the plan, and the code that computes origins to the kernel.
  Origins(Probes& probes, const Signature& signature);

  Origin Of(llvm::Value* pointer);
  // The one that lies `at` bytes into abi::check::SharedMemory.
  llvm::Value* LoadSharedMemoryField(llvm::IRBuilderBase& builder, llvm::Type* type, std::size_t at) const;

 private:
  void AddBuffers(const Signature& signature);
  void AddOwn(llvm::Value& address, abi::check::Object object);
  void AddOwnObjects();
  Origin Derive(llvm::Instruction& pointer);
  Origin OfArgument(llvm::Value* offset);
  Origin OfFrameVariable(const llvm::CallInst& mark);
  llvm::AllocaInst* SavedOriginsFor(llvm::Value* address) const;
  llvm::Value* SavedPart(llvm::Value* address, std::size_t part);
  void AddSavedOrigins();
  void SaveOrigins();
  Origin Untraced(llvm::Value* pointer);
  void TellPlaces();

  Probes& probes_;
  llvm::IRBuilder<> builder_;
  llvm::GlobalVariable* arguments_ = nullptr;
  std::vector<llvm::Value*> own_objects_;
  llvm::DenseMap<llvm::Value*, Origin> origins_;
  // For a recursion's stack: an origin for each eight bytes of it, where a frame may keep a pointer during a call.
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> saved_origins_;
  bool any_untraced_ = false;
};

}  // namespace hyb::hub::check
