find_package(doctest REQUIRED)

set(include_roots ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/backends)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC .)

# One executable for each file, so that a change rebuilds little.
function(strida_test source)
  string(REGEX REPLACE "\\.cpp$" "" name ${source})
  string(REPLACE "/" "_" target test_${name})
  add_executable(${target} ${source} ${ARGN})
  target_link_libraries(${target} PRIVATE test_main strida::cpu)
  target_compile_definitions(${target} PRIVATE STRIDA_TEST_BACKEND="support/cpu_backend.hpp")
  add_test(NAME ${name} COMMAND ${target})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} core/*.cpp cpu/*.cpp ops/*.cpp)
foreach(source IN LISTS sources)
  strida_test(${source})
endforeach()

strida_test(large/upsample_bicubic2d.cpp)
set_tests_properties(large/upsample_bicubic2d PROPERTIES LABELS large)

add_library(without_openmp OBJECT mixed/serial.cpp)
target_include_directories(without_openmp PRIVATE ${include_roots})
strida_test(mixed/threaded.cpp $<TARGET_OBJECTS:without_openmp>)

set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${include_roots})
list(TRANSFORM check_syntax PREPEND -I AT 3 4)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/*.hpp ${PROJECT_SOURCE_DIR}/backends/*.hpp)
foreach(header IN LISTS headers)
  add_test(NAME alone/${header} COMMAND ${check_syntax} ${STRIDA_WARNINGS} -xc++
           -include ${PROJECT_SOURCE_DIR}/${header} /dev/null)
  set_tests_properties(alone/${header} PROPERTIES LABELS compiles)
endforeach()

set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse/cases.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
file(STRINGS ${misuse} cases REGEX "^#(el)?if MISUSE")
foreach(case IN LISTS cases)
  string(REGEX MATCH "== ([0-9]+) *(// (.*))?" match "${case}")
  add_test(NAME misuse/${CMAKE_MATCH_1} COMMAND ${check_syntax} -DMISUSE=${CMAKE_MATCH_1} ${misuse})
  set_tests_properties(misuse/${CMAKE_MATCH_1} PROPERTIES LABELS compiles)
  if(CMAKE_MATCH_1 GREATER 0)
    set_tests_properties(misuse/${CMAKE_MATCH_1} PROPERTIES
                         PASS_REGULAR_EXPRESSION "error[^\n]*(${CMAKE_MATCH_3})")
  endif()
endforeach()
