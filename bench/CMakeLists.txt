find_package(benchmark REQUIRED)

set(STRIDA_BENCH_GPU "" CACHE STRING "Compile the benchmarks for this GPU alone")
strida_compile_for("${STRIDA_BENCH_GPU}")

strida_host_library(trial support/trial.cpp)
target_link_libraries(trial PUBLIC benchmark::benchmark_main)

# One program for each file, so that tuning an operator rebuilds little.
file(GLOB sources CONFIGURE_DEPENDS ops/*.cpp)
if(NOT STRIDA_BACKEND STREQUAL cpu)
  list(FILTER sources EXCLUDE REGEX "/tiny\\.cpp$") # On a GPU it would time only launches.
  if(STRIDA_UNITY)
    strida_join_sources(sources all.cpp)
  endif()
endif()
if(STRIDA_BACKEND STREQUAL emulator)
  add_compile_options(-O0) # Its cases are tiny, and its kernels many.
endif()
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  strida_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE trial)
  target_include_directories(bench_${name} PRIVATE support ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(bench_${name} PRIVATE STRIDA_BENCH_BACKEND="${backend_header}")
  set_target_properties(bench_${name} PROPERTIES
                        CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/check-registers)
endforeach()

if(STRIDA_BACKEND STREQUAL cpu)
  add_subdirectory(libraries)

  add_executable(scaling EXCLUDE_FROM_ALL scaling/main.cpp)
  target_include_directories(scaling PRIVATE support ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(scaling PRIVATE STRIDA_BENCH_BACKEND="cpu_backend.hpp")
  target_link_libraries(scaling PRIVATE ${backend_target})

  # Whole pipelines, which peers.py calls through ctypes.
  add_library(pipelines MODULE EXCLUDE_FROM_ALL peers/pipelines.cpp)
  target_include_directories(pipelines PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(pipelines PRIVATE ${backend_target})

  # scripts/compile-times compiles these itself. They are listed for the linter.
  add_library(compile_times OBJECT EXCLUDE_FROM_ALL compile/operator.cpp compile/long_expression.cpp)
  target_link_libraries(compile_times PRIVATE strida::cpu)
endif()
