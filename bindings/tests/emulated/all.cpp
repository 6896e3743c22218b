// One file, so that the GPU's headers are parsed once. It has only the records that the tests call.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "c/executor.cpp"
#include "c/interface.cpp"
#include "onnx/nodes.cpp"
#include "runtime/arguments.cpp"
#include "runtime/array.cpp"
#include "runtime/contract.cpp"
#include "runtime/length.cpp"
#include "runtime/loose.cpp"
#include "runtime/maps.cpp"
#include "runtime/operators/boxes/soft_nms.cpp"
#include "runtime/operators/groups/scatter_sum.cpp"
#include "runtime/operators/products/matmul.cpp"
#include "runtime/operators/sparse/sparse_conv.cpp"
#include "runtime/passes.cpp"
#include "runtime/record.cpp"
#include "tests/emulated/c.cpp"
#include "tests/emulated/onnx.cpp"
// NOLINTEND(bugprone-suspicious-include)
