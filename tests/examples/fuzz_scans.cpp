// Gives libFuzzer's bytes to the reader of scans, as a file. It must refuse that by name, or give
// finite points.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "examples/scan_samples.hpp"
#include "support/scan.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

/// Now and then starts again from a valid file, so that no corpus need be kept.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  static const auto samples = test::scans::samples();
  if (seed % 64 == 0)
    size = samples[seed / 64 % samples.size()].bytes().copy(reinterpret_cast<char*>(bytes), room);
  return LLVMFuzzerMutate(bytes, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const int file = memfd_create("scan", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  try {
    // Most damaged files pass for raw ones, and telling their width would take nearly all the time.
    for (const example::point& p : example::scan_file(path, 3).points()) {
      if (!std::isfinite(p[0]) || !std::isfinite(p[1]) || !std::isfinite(p[2])) std::abort();
    }
  } catch (const std::runtime_error& refusal) {
    if (std::string_view(refusal.what()).find(path) == std::string_view::npos) std::abort();
  }
  return 0;
}
