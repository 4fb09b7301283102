#include "backends/vulkan/device/matrices.h"

#include "base/abi/vulkan_matrices.h"

namespace hyb::backends::vulkan {
namespace {

using abi::vulkan::MatrixFeature;
using abi::vulkan::MatrixProduct;
using abi::vulkan::ProductFeature;

// Empty for one that hyb does not enable.
std::string NameOf(VkComponentTypeKHR type, const Adapter& adapter) {
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return "f16";
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return "f32";
    case VK_COMPONENT_TYPE_FLOAT64_KHR: return "f64";
    case VK_COMPONENT_TYPE_SINT8_KHR: return "s8";
    case VK_COMPONENT_TYPE_SINT16_KHR: return "s16";
    case VK_COMPONENT_TYPE_SINT32_KHR: return "s32";
    case VK_COMPONENT_TYPE_UINT8_KHR: return "u8";
    case VK_COMPONENT_TYPE_UINT16_KHR: return "u16";
    case VK_COMPONENT_TYPE_UINT32_KHR: return "u32";
    case VK_COMPONENT_TYPE_BFLOAT16_KHR: return adapter.bfloats.shaderBFloat16CooperativeMatrix ? "bf16" : "";
    default: return "";
  }
}

}  // namespace

void AddMatrices(const Adapter& adapter, DeviceInfo& info) {
  for (const VkCooperativeMatrixPropertiesKHR& offer : adapter.matrix_products) {
    const MatrixProduct it = {.rows = offer.MSize,
                              .columns = offer.NSize,
                              .depth = offer.KSize,
                              .a = NameOf(offer.AType, adapter),
                              .b = NameOf(offer.BType, adapter),
                              .c = NameOf(offer.CType, adapter),
                              .result = NameOf(offer.ResultType, adapter),
                              .saturates = offer.saturatingAccumulation != VK_FALSE};
    if (offer.scope != VK_SCOPE_SUBGROUP_KHR || it.a.empty() || it.b.empty() || it.c.empty() || it.result.empty()) {
      continue;
    }
    for (const std::string& name :
         {ProductFeature(it), MatrixFeature(0, it.rows, it.depth, it.a), MatrixFeature(1, it.depth, it.columns, it.b),
          MatrixFeature(2, it.rows, it.columns, it.c), MatrixFeature(2, it.rows, it.columns, it.result)}) {
      info.features.emplace(name, 1);
    }
  }
  if (adapter.matrices.cooperativeMatrixRobustBufferAccess) info.features.emplace(abi::vulkan::kRobustMatrices, 1);
  // Volta's tensor cores lay their operands out otherwise, and are the only ones that take no integers.
  if (adapter.properties12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY &&
      info.feature(ProductFeature({16, 8, 32, "s8", "s8", "s32", "s32"})) != 0) {
    info.features.emplace(abi::vulkan::kMatricesInQuads, 1);
  }
}

}  // namespace hyb::backends::vulkan
