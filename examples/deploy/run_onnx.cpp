// Runs the file that export_detector.py wrote on a scan, with ONNX Runtime and no Python.

#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <cstdio>
#include <exception>

#include "support/scan.hpp"

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 5) {
    std::fprintf(stderr, "usage: %s libstrida_onnx.so MODEL.onnx SCAN [FLOATS_PER_POINT]\n",
                 argv[0]);
    return 2;
  }
  const Ort::Env environment;
  Ort::SessionOptions options;
  options.RegisterCustomOpsLibrary(argv[1]);
  Ort::Session session(environment, argv[2], options);

  const auto width = argc == 5 ? std::optional(std::stoll(argv[4])) : std::nullopt;
  auto points = example::read_scan<4>(argv[3], width, stderr);
  const std::int64_t shape[] = {std::ssize(points), 4};
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  const auto input =
      Ort::Value::CreateTensor(memory, points[0].data(), 4 * points.size(), shape, 2);
  const char* const names[] = {"points", "boxes"};
  const auto outputs = session.Run({}, names, &input, 1, names + 1, 1);

  const auto* field = outputs[0].GetTensorData<float>();
  for (std::size_t i = 0; i < outputs[0].GetTensorTypeAndShapeInfo().GetElementCount(); ++i)
    std::printf(i % 8 < 7 ? "%g " : "%g\n", field[i]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
