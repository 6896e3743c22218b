if(STRIDA_UNITY)
  strida_case_unit(operators cases *)
else()
  foreach(family IN LISTS families)
    strida_case_unit(unit ${family} ${family})
    list(APPEND operators ${unit})
  endforeach()
endif()
add_library(property_operators OBJECT ${operators})
target_link_libraries(property_operators PUBLIC test_support)
target_compile_definitions(property_operators PUBLIC ${case_definitions})
strida_check_quiet(property_operators ${umbrella})

strida_sources(driver cases/draw.cpp properties/judge.cpp properties/stage.cpp)
add_library(property_driver OBJECT ${driver})
target_link_libraries(property_driver PUBLIC property_operators)
# It calls no operator, and unoptimised it would take most of the run.
if(STRIDA_BACKEND STREQUAL ascend OR CMAKE_CXX_FLAGS MATCHES -O0)
  target_compile_options(property_driver PRIVATE -O1)
endif()
if(CMAKE_CXX_FLAGS MATCHES -ffast-math)
  target_compile_options(property_driver PRIVATE -fno-fast-math -DSTRIDA_TEST_FAST_MATH)
endif()

set(properties property_operators property_driver)
strida_test(properties/seeded.cpp ${properties})
# The rest would take minutes under qemu, and show nothing about the processor.
if(NOT STRIDA_BACKEND STREQUAL cpu OR CMAKE_CROSSCOMPILING)
  return()
endif()

# Large problems take minutes under AddressSanitizer, and a sanitizer has its own operator new.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  find_package(Threads REQUIRED)
  strida_test(properties/threads.cpp ${properties} Threads::Threads)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  strida_test(properties/memory.cpp ${properties})
endif()

add_executable(fuzz EXCLUDE_FROM_ALL properties/fuzz.cpp)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_libraries(fuzz PRIVATE ${properties} ${libfuzzer})

include(${PROJECT_SOURCE_DIR}/examples/support/scans/lzf.cmake)
add_executable(fuzz_scans EXCLUDE_FROM_ALL examples/fuzz_scans.cpp)
target_include_directories(fuzz_scans PRIVATE . ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(fuzz_scans PRIVATE strida::cpu scan_lzf)
# A parser is steered by what it compares.
target_compile_options(fuzz_scans PRIVATE -fsanitize-coverage=trace-cmp)
target_link_options(fuzz_scans PRIVATE -fsanitize=fuzzer)
