# The tests, examples and benchmarks. A project that only uses strida never reads this file.

option(BUILD_TESTING "Build the tests (needs doctest)" ON)
option(STRIDA_EXAMPLES "Build the examples (needs stb, libexif and nlohmann's JSON)" OFF)
option(STRIDA_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" OFF)
option(STRIDA_WERROR "Treat warnings as errors" OFF)
option(STRIDA_UNITY "Compile each suite as one file, which shortens a cold build on few cores" ON)
option(STRIDA_HEADER_ONLY "Compile the CPU's kernels into each program, not once into a library" OFF)
set(STRIDA_BACKEND cpu CACHE STRING
    "What they run on: cpu, emulator, ascend (tests only), cuda, or hip (with hipcc as the C++ compiler)")

include(${CMAKE_CURRENT_LIST_DIR}/join-sources.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(STRIDA_WARNINGS -Wall -Wextra)
if(STRIDA_WERROR)
  list(APPEND STRIDA_WARNINGS -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${STRIDA_WARNINGS}>")
# Users include the headers with -I, and so with their own warnings.
set(STRIDA_HEADER_WARNINGS -Wconversion -Wshadow)

set(backend_header ${STRIDA_BACKEND}_backend.hpp)
set(backend_target strida::${STRIDA_BACKEND})
# Plain -O2 and no -march: the speed that the docs report is the speed of an ordinary build.
set(optimisation -O2)
if(STRIDA_BACKEND STREQUAL emulator)
  set(backend_target emulator)
  set(optimisation -O1)
elseif(STRIDA_BACKEND STREQUAL ascend)
  set(optimisation -O0) # The time goes to CANN or its stand-in.
elseif(STRIDA_BACKEND STREQUAL cuda)
  set(backend_header gpu_backend.hpp)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD_DEFAULT "") # or CMake adds a -std of its own, beside strida::cuda's
  if(STRIDA_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
elseif(STRIDA_BACKEND STREQUAL hip)
  set(backend_header gpu_backend.hpp)
  if(CMAKE_BUILD_TYPE STREQUAL None)
    add_compile_options(-O2 "SHELL:-Xarch_host -O0") # Only the kernels are optimised, as by nvcc.
  endif()
elseif(NOT STRIDA_BACKEND STREQUAL cpu)
  message(FATAL_ERROR "STRIDA_BACKEND is cpu, emulator, cuda, hip or ascend, not ${STRIDA_BACKEND}")
endif()
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(${optimisation})
endif()

if(STRIDA_BACKEND MATCHES "cpu|ascend" AND NOT STRIDA_HEADER_ONLY)
  list(APPEND backend_target strida::cpu_compiled)
endif()
if(NOT DEFINED ENV{STRIDA_CPU_LIBRARY})
  target_compile_options(strida_cpu_compiled PRIVATE ${STRIDA_WARNINGS} ${STRIDA_HEADER_WARNINGS} $<$<CONFIG:>:-O2>)
endif()

# Compiles this folder for one GPU, if one is named. PTX alone only checks the code, so it is not
# optimised.
function(strida_compile_for gpu)
  if(NOT gpu)
    return()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${gpu} PARENT_SCOPE)
  string(REGEX REPLACE "(--offload-arch=[^ ]+ *)+" "--offload-arch=${gpu} " flags "${CMAKE_CXX_FLAGS}")
  set(CMAKE_CXX_FLAGS "${flags}" PARENT_SCOPE)
  if(gpu MATCHES -virtual$ AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
  endif()
endfunction()

function(strida_executable target source)
  add_executable(${target} ${source} ${ARGN})
  target_link_libraries(${target} PRIVATE ${backend_target})
  if(STRIDA_BACKEND STREQUAL cuda)
    set_source_files_properties(${source} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()

# hipcc 5.2 crashes on a std::map of class types, which doctest and Google Benchmark both use.
function(strida_host_library target source)
  add_library(${target} OBJECT ${source})
  if(STRIDA_BACKEND STREQUAL hip)
    target_compile_options(${target} PRIVATE "SHELL:-x c++" -Wno-unused-command-line-argument)
  endif()
endfunction()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(STRIDA_EXAMPLES)
  add_subdirectory(examples)
endif()
if(STRIDA_BENCHMARKS)
  add_subdirectory(bench)
endif()
