# The Python extension. `pip install .` in the repository's root builds it; the C++ build never does.
cmake_minimum_required(VERSION 3.22)
project(strida_python CXX)

option(STRIDA_RELEASE "Build for the CPU alone, on Python's stable ABI, with the ONNX library" OFF)
if(STRIDA_RELEASE)
  set(ENV{STRIDA_CUDA} OFF)
  set(ENV{STRIDA_HIP} OFF)
  set(stable_abi BACKEND_MODULE nanobind_backend)
  # Where scripts/common.sh installs it. Windows' packages have a folder more.
  set(onnx_prefix ${CMAKE_CURRENT_SOURCE_DIR}/../../build/onnxruntime)
  list(APPEND CMAKE_PREFIX_PATH ${onnx_prefix} ${onnx_prefix}/Library)
  find_package(onnxruntime REQUIRED)
endif()
# There, a second OpenMP runtime aborts a process that has PyTorch's.
if(APPLE OR WIN32)
  set(STRIDA_OPENMP OFF)
endif()

if(NOT "$ENV{STRIDA_CUDA}" STREQUAL OFF)
  include(../../cmake/find-cuda.cmake)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_subdirectory(../.. strida)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

function(strida_module backend)
  nanobind_add_module(_${backend} NOMINSIZE NB_SUPPRESS_WARNINGS ${stable_abi} ${ARGN})
  target_compile_definitions(_${backend} PRIVATE STRIDA_MODULE=_${backend})
  install(TARGETS _${backend} LIBRARY DESTINATION strida)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
file(GLOB cpu_sources CONFIGURE_DEPENDS native/cpu/*.cpp)
strida_binding_files(files native cpp ${sources})
strida_module(cpu ${files} ${cpu_sources})
target_link_libraries(_cpu PRIVATE strida_runtime_cpu)

if(TARGET strida_runtime_cuda)
  strida_binding_files(files native cu ${sources})
  strida_module(cuda ${files})
  target_link_libraries(_cuda PRIVATE strida_runtime_cuda)
endif()

if(TARGET strida_onnx)
  add_dependencies(_cpu strida_onnx)
  # A wheel can hold no links, and nothing links to this copy, so its name has no version.
  install(PROGRAMS $<TARGET_FILE:strida_onnx> DESTINATION strida
          RENAME libstrida_onnx${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()

if(NOT DEFINED ENV{STRIDA_HIP})
  set(ENV{STRIDA_HIP} "$ENV{STRIDA_CUDA}")
endif()
if(NOT "$ENV{STRIDA_HIP}" STREQUAL OFF)
  find_program(hipcc hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin NO_CACHE)
endif()
if(hipcc)
  include(hip.cmake)
endif()
