# The tests, examples and benchmarks. A project that only uses strida never reads this file.

option(BUILD_TESTING "Build the tests (needs doctest)" ON)
option(STRIDA_EXAMPLES "Build the examples (needs stb)" OFF)
option(STRIDA_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" OFF)
option(STRIDA_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Plain -O2 and no -march: the speed that the docs report is the speed of an ordinary build.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O2>)
endif()
set(STRIDA_WARNINGS -Wall -Wextra $<$<BOOL:${STRIDA_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${STRIDA_WARNINGS}>")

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
