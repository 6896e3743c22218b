// Runs the manual's code and the reference's examples for files, which need nlohmann's JSON.

#include <doctest/doctest.h>

#include <strida/io/npy.hpp>
#include <strida/io/safetensors.hpp>

namespace {

void save_checkpoint(const std::filesystem::path& path, std::string_view header,
                     const std::vector<float>& data) {
  const std::uint64_t length = header.size();
  std::ofstream(path, std::ios::binary)
      << std::string_view(reinterpret_cast<const char*>(&length), sizeof length) << header
      << std::string_view(reinterpret_cast<const char*>(data.data()), 4 * data.size());
}

}  // namespace

TEST_CASE("manual: files") {
  const float pixels[] = {1, 2, 3, 4, 5, 6};
  const auto image = strida::make_view(pixels, {1, 3, 1, 2});
  const std::filesystem::path path = "manual.npy", checkpoint = "manual.safetensors";
  save_checkpoint(
      checkpoint,
      R"({"conv1.weight": {"dtype": "F32", "shape": [64, 3, 7, 7], "data_offsets": [0, 37632]}})",
      std::vector<float>(64 * 3 * 7 * 7, 0.5F));
#include "files.inc"
  CHECK(again(0, 2, 0, 1) == 6);
  CHECK(weight(63, 2, 6, 6) == 0.5F);
}

TEST_CASE("example: load_npy") {
  using namespace strida;
  //! [load_npy]
  //! [save_npy]
  const int data[] = {1, 2, 3, 4, 5, 6};
  save_npy("matrix.npy", make_view(data, {2, 3}));

  const auto matrix = load_npy<float, 2>("matrix.npy");  // The elements are converted.
  CHECK(matrix.shape() == dims<2>{2, 3});
  CHECK(matrix(1, 0) == 4);
  //! [save_npy]
  //! [load_npy]
}

TEST_CASE("example: safetensors") {
  using namespace strida;
  save_checkpoint("model.safetensors",
                  R"({"head.bias": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}})",
                  {0.25, 0.5});
  //! [safetensors]
  safetensors file("model.safetensors");  // It holds one array, of two floats.
  CHECK(file.names() == std::vector<std::string>{"head.bias"});
  CHECK(file.dtype("head.bias") == "F32");

  const auto bias = file.load<float, 1>("head.bias");
  CHECK(bias(1) == 0.5F);
  //! [safetensors]
}
