#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>

namespace test {

struct scratch_file {
  std::filesystem::path path;

  explicit scratch_file(std::string_view bytes, const std::string& ending = "")
      : path(std::filesystem::temp_directory_path() /
             ("strida test " + std::to_string(std::random_device()()) + ending)) {
    std::ofstream(path, std::ios::binary) << bytes;
  }
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }
};

}  // namespace test
