#pragma once

// What the examples share: the command line, error reporting and timing.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <strida/cpu/executor.hpp>
#include <string>

namespace example {

struct arguments {
  std::filesystem::path folder;  ///< for the pictures
  std::filesystem::path input;   ///< empty: use generated input
  std::optional<std::int64_t> floats_per_point;
  std::filesystem::path weights;   ///< for a network; empty: use random ones
  std::filesystem::path features;  ///< where to store its results, for a test
  std::filesystem::path other;     ///< a second input

  std::filesystem::path output(const std::string& name) const {
    return folder /
           ((input.empty() ? "generated" : input.filename().string()) + "-" + name + ".png");
  }
};

inline int run(int argc, char** argv, const char* title, void (*body)(const arguments&)) {
  arguments given;
  for (; argc > 3; argc -= 2) {
    const std::string option = argv[argc - 2];
    if (option != "--weights" && option != "--features" && option != "--other") break;
    (option == "--weights" ? given.weights
     : option == "--other" ? given.other
                           : given.features) = argv[argc - 1];
  }
  if (argc < 2 || argc > 4) {
    std::fprintf(stderr,
                 "usage: %s OUTPUT_FOLDER [FILE [FLOATS_PER_POINT]] [--other FILE] [--weights "
                 "FILE] [--features PATH]\n",
                 argv[0]);
    return 2;
  }
  given.folder = argv[1];
  if (argc > 2) given.input = argv[2];
  if (argc > 3) given.floats_per_point = std::atoll(argv[3]);
  try {
    std::printf("%s: %s\n", title, argc > 2 ? argv[2] : "generated input");
    body(given);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

inline const char* instructions_of(const strida::cpu::executor& ex) {
  using enum strida::cpu::instruction_set;
  return ex.instructions() == avx512 ? "AVX-512"
         : ex.instructions() == avx2 ? "AVX2"
                                     : "128-bit vectors";
}

/// Prints the least time of a few calls.
inline void timed(const std::string& label, const std::function<void()>& call, int repeats = 5) {
  double least = 1e300;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    call();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                   .count());
  }
  std::printf("  %-52s %9.3f ms\n", label.c_str(), least);
}

}  // namespace example
