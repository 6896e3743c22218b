// Runs the code of the manual's page on files, which needs nlohmann's JSON.

#include <doctest/doctest.h>

#include <strida/io/npy.hpp>
#include <strida/io/safetensors.hpp>

TEST_CASE("manual: files") {
  const float pixels[] = {1, 2, 3, 4, 5, 6};
  const auto image = strida::make_view(pixels, {1, 3, 1, 2});
  const std::filesystem::path path = "manual.npy", checkpoint = "manual.safetensors";
  const std::vector<float> filters(64 * 3 * 7 * 7, 0.5F);
  const std::string header =
      R"({"conv1.weight": {"dtype": "F32", "shape": [64, 3, 7, 7], "data_offsets": [0, 37632]}})";
  const std::uint64_t length = header.size();
  std::ofstream(checkpoint, std::ios::binary)
      << std::string_view(reinterpret_cast<const char*>(&length), sizeof length) << header
      << std::string_view(reinterpret_cast<const char*>(filters.data()), 4 * filters.size());
#include "files.inc"
  CHECK(again(0, 2, 0, 1) == 6);
  CHECK(weight(63, 2, 6, 6) == 0.5F);
}
