find_package(benchmark REQUIRED)
find_package(doctest REQUIRED)
include(${PROJECT_SOURCE_DIR}/tests/cases/cases.cmake)
include(${PROJECT_SOURCE_DIR}/examples/support/scans/lzf.cmake)

set(STRIDA_BENCH_GPU "" CACHE STRING "Compile the benchmarks for this GPU alone")
strida_compile_for("${STRIDA_BENCH_GPU}")

strida_host_library(trial support/trial.cpp)
target_link_libraries(trial PUBLIC benchmark::benchmark)
strida_host_library(unused_checks support/doctest.cpp)
target_link_libraries(unused_checks PRIVATE doctest::doctest)
target_compile_options(unused_checks PRIVATE -O0)

add_library(job_support INTERFACE)
target_link_libraries(job_support INTERFACE doctest::doctest ${backend_target} scan_lzf)
target_include_directories(job_support INTERFACE support ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(job_support INTERFACE STRIDA_BENCH_BACKEND="${backend_header}"
                           STRIDA_TEST_BACKEND="support/${backend_header}")
if(STRIDA_BACKEND STREQUAL emulator)
  add_compile_options(-O0) # Its cases are tiny, and its kernels many.
endif()

add_library(timer OBJECT operators.cpp)
target_link_libraries(timer PRIVATE job_support)
if(STRIDA_BACKEND STREQUAL cuda)
  set_source_files_properties(operators.cpp PROPERTIES LANGUAGE CUDA)
endif()

# add_benchmark(NAME PATTERN) makes the program bench_NAME of the families that match.
function(add_benchmark name pattern)
  strida_case_unit(unit ${name} ${pattern})
  add_library(jobs_${name} OBJECT ${unit})
  target_link_libraries(jobs_${name} PUBLIC job_support)
  set_target_properties(jobs_${name} PROPERTIES
                        CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/check-registers)
  add_executable(bench_${name})
  target_link_libraries(bench_${name} PRIVATE jobs_${name} timer trial unused_checks)
endfunction()

# A program for each family rebuilds little when an operator is tuned, and builds on many cores.
if(STRIDA_UNITY AND NOT STRIDA_BACKEND STREQUAL cpu)
  add_benchmark(all *)
else()
  foreach(family IN LISTS families)
    add_benchmark(${family} ${family})
  endforeach()
endif()

if(STRIDA_BACKEND STREQUAL cpu)
  add_subdirectory(libraries)

  list(TRANSFORM families PREPEND jobs_ OUTPUT_VARIABLE all_jobs)
  add_executable(scaling EXCLUDE_FROM_ALL scaling.cpp)
  target_link_libraries(scaling PRIVATE ${all_jobs} unused_checks)

  # What peers.py calls through ctypes.
  foreach(library pipelines tensors)
    add_library(${library} MODULE EXCLUDE_FROM_ALL peers/${library}.cpp)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_link_libraries(${library} PRIVATE ${backend_target} scan_lzf)
  endforeach()

  # The peer gets the flags that would be fastest for its own users.
  find_package(nanoflann QUIET)
  if(nanoflann_FOUND)
    add_library(nanoflann MODULE EXCLUDE_FROM_ALL peers/nanoflann.cpp)
    target_compile_options(nanoflann PRIVATE -O3 -march=native)
    target_link_libraries(nanoflann PRIVATE nanoflann::nanoflann strida::cpu)
  endif()

  # scripts/compile-times compiles these itself. They are listed for the linter.
  add_library(compile_times OBJECT EXCLUDE_FROM_ALL compile/operator.cpp compile/long_expression.cpp)
  target_link_libraries(compile_times PRIVATE strida::cpu)
endif()
