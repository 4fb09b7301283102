// Spells out a tile's operation as instructions on cooperative matrices.
#pragma once

#include "compiler/back/spirv/print/module_builder.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::back::spirv {

// Each gives the four values that the lane has of the result.
Words PrintTileProduct(ModuleBuilder& module, hub::TileOperation operation, llvm::ArrayRef<Id> operands);
// `stride` counts what `pointer` points to. `access` holds the memory operands.
Words PrintTileLoad(ModuleBuilder& module, hub::TileOperation operation, Id pointer, Id stride,
                    llvm::ArrayRef<Word> access);

}  // namespace hyb::back::spirv
