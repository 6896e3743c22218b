find_package(doctest REQUIRED)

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
