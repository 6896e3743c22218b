find_package(benchmark REQUIRED)

# One executable for each operator, so that tuning one rebuilds little.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ops/*.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  strida_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE benchmark::benchmark_main)
  target_include_directories(bench_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(bench_${name} PRIVATE STRIDA_BENCH_BACKEND="${backend_header}")
endforeach()
