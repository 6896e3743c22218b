# The Python extension. `pip install .` in the repository's root builds it; the C++ build never does.
cmake_minimum_required(VERSION 3.22)
project(strida_python CXX)

add_subdirectory(.. strida)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
file(GLOB sources native/*.cpp)

function(strida_module backend)
  nanobind_add_module(_${backend} NOMINSIZE NB_SUPPRESS_WARNINGS ${ARGN})
  target_link_libraries(_${backend} PRIVATE strida::${backend})
  target_compile_definitions(_${backend} PRIVATE STRIDA_MODULE=_${backend})
  install(TARGETS _${backend} LIBRARY DESTINATION strida)
endfunction()

strida_module(cpu ${sources})

if(NOT "$ENV{STRIDA_CUDA}" STREQUAL OFF)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The GPUs to compile for")
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD_DEFAULT "") # or CMake adds a -std of its own, beside strida::cuda's
  include(../cmake/join-sources.cmake)
  strida_join_sources(sources native.cu)
  strida_module(cuda ${sources})
endif()
