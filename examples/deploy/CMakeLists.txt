# A project of its own, over an installed strida and ONNX Runtime.
cmake_minimum_required(VERSION 3.22)
project(run_onnx CXX)

set(STRIDA_OPENMP OFF)
find_package(strida REQUIRED)
find_package(onnxruntime REQUIRED)
get_target_property(hints onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
find_path(onnx_headers onnxruntime_cxx_api.h HINTS ${hints} PATH_SUFFIXES core/session REQUIRED)

include(../support/scans/lzf.cmake)

add_executable(run_onnx run_onnx.cpp)
target_include_directories(run_onnx PRIVATE ..)
target_include_directories(run_onnx SYSTEM PRIVATE ${onnx_headers})
target_link_libraries(run_onnx PRIVATE onnxruntime::onnxruntime strida::cpu scan_lzf)
# conda-forge's runtime finds its own C++ library as it loads, which may be newer than the compiler's.
target_link_options(run_onnx PRIVATE LINKER:--allow-shlib-undefined)
