#include "base/bulk_copy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace hyb {
namespace {

TEST(CopyPart, CopiesExactlyItsBytesAtAnyAlignment) {
  std::mt19937 random(1);
  std::vector<std::byte> source(100'000);
  std::ranges::generate(source, [&] { return static_cast<std::byte>(1 + random() % 255); });
  for (const std::size_t whole_bytes : {source.size(), std::size_t{1} << 30}) {
    for (const std::size_t least : {0, 65'536}) {
      for (std::size_t to = 0; to < 130; ++to) {
        const std::span<const std::byte> from = std::span(source).subspan(random() % 64, least + random() % 600);
        std::vector<std::byte> got(source.size());
        std::vector<std::byte> want = got;
        std::ranges::copy(from, &want[to]);
        CopyPart(from, &got[to], whole_bytes);
        ASSERT_TRUE(got == want) << from.size() << " bytes to " << to << " of " << whole_bytes;
      }
    }
  }
}

}  // namespace
}  // namespace hyb
