# The tests that concern only the CPU backend, or only the compiler.

strida_suite(core core/*.cpp cpu/bytes.cpp cpu/executor.cpp cpu/skewed.cpp cpu/vector_math.cpp)
if(STRIDA_TESTS STREQUAL "small")
  return()
endif()

set(include_roots ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/backends)

# Neither a sanitizer nor qemu can run under a cap on the address space.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize AND NOT CMAKE_CROSSCOMPILING)
  strida_test(cpu/limits.cpp)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  strida_suite(examples examples/warm.cpp examples/cameras.cpp)
  target_compile_options(test_examples PRIVATE -O0)
endif()

add_library(without_openmp OBJECT package/serial.cpp)
target_include_directories(without_openmp PRIVATE ${include_roots})
add_executable(test_mixed_openmp package/main.cpp $<TARGET_OBJECTS:without_openmp>)
target_link_libraries(test_mixed_openmp PRIVATE strida::cpu)
add_test(NAME cpu/mixed_openmp COMMAND test_mixed_openmp)

if(STRIDA_TESTS STREQUAL "all")
  strida_test(large/upsample_bicubic2d.cpp)
  set_tests_properties(large/upsample_bicubic2d PROPERTIES LABELS large)

  foreach(kernels headers library)
    add_library(from_${kernels} OBJECT cpu/same_bits/results.cpp)
    target_compile_definitions(from_${kernels} PRIVATE RESULTS=from_${kernels})
  endforeach()
  target_link_libraries(from_headers PRIVATE strida::cpu)
  target_link_libraries(from_library PRIVATE strida::cpu_compiled)
  strida_test(cpu/same_bits/compare.cpp from_headers from_library)
endif()

include(optional.cmake)

set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${include_roots})
list(TRANSFORM check_syntax PREPEND -I AT 3 4)

# The headers that users include. An operator's definition and the rest are reached through them.
# The usual run takes only those at the top.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/strida/*.hpp ${PROJECT_SOURCE_DIR}/include/strida/ops/*.hpp
     ${PROJECT_SOURCE_DIR}/include/strida/core/view.hpp ${PROJECT_SOURCE_DIR}/backends/strida/cpu/*.hpp
     ${PROJECT_SOURCE_DIR}/backends/strida/gpu/*.hpp ${PROJECT_SOURCE_DIR}/backends/strida/ascend.hpp)
if(NOT STRIDA_TESTS STREQUAL "all")
  list(FILTER headers INCLUDE REGEX "^[a-z]+/strida/[a-z]+\\.hpp$")
endif()
foreach(header IN LISTS headers)
  add_test(NAME alone/${header} COMMAND ${check_syntax} ${STRIDA_WARNINGS} -xc++
           -include ${PROJECT_SOURCE_DIR}/${header} /dev/null)
  set_tests_properties(alone/${header} PROPERTIES LABELS compiles)
endforeach()

add_test(NAME misuse/c++17 COMMAND ${check_syntax} -std=c++17 ${CMAKE_CURRENT_SOURCE_DIR}/misuse/cases.cpp)
set_tests_properties(misuse/c++17 PROPERTIES LABELS compiles PASS_REGULAR_EXPRESSION "strida needs C\\+\\+20"
                     FAIL_REGULAR_EXPRESSION "error:.*error:")

add_test(NAME misuse/no-exceptions COMMAND ${check_syntax} -fno-exceptions ${CMAKE_CURRENT_SOURCE_DIR}/misuse/cases.cpp)
set_tests_properties(misuse/no-exceptions PROPERTIES LABELS compiles PASS_REGULAR_EXPRESSION "strida needs exceptions"
                     FAIL_REGULAR_EXPRESSION "error:.*error:")

set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse/cases.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
file(STRINGS ${misuse} cases REGEX "^#(el)?if MISUSE ==")
foreach(case IN LISTS cases)
  string(REGEX MATCH "[0-9]+" number "${case}")
  add_test(NAME misuse/${number} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check ${number} ${check_syntax})
  set_tests_properties(misuse/${number} PROPERTIES LABELS compiles)
endforeach()
