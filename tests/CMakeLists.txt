find_package(doctest REQUIRED)

set(STRIDA_TEST_GPU "" CACHE STRING "Compile the tests for this GPU alone, such as 90-real or gfx90a")
if(STRIDA_TEST_GPU)
  set(CMAKE_CUDA_ARCHITECTURES ${STRIDA_TEST_GPU})
  string(REGEX REPLACE "(--offload-arch=[^ ]+ *)+" "--offload-arch=${STRIDA_TEST_GPU} " CMAKE_CXX_FLAGS
         "${CMAKE_CXX_FLAGS}")
endif()

strida_host_library(test_main support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC . ${PROJECT_SOURCE_DIR}/examples)

# One executable for each file, so that a change rebuilds little.
function(strida_test source)
  string(REGEX REPLACE "\\.c(pp|u)$" "" name ${source})
  string(REPLACE "/" "_" target test_${name})
  strida_executable(${target} ${source} ${ARGN})
  target_link_libraries(${target} PRIVATE test_main)
  target_compile_definitions(${target} PRIVATE STRIDA_TEST_BACKEND="support/${backend_header}")
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(strida_tests)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  foreach(source IN LISTS sources)
    strida_test(${source})
  endforeach()
endfunction()

strida_tests(ops/*.cpp)

if(STRIDA_BACKEND STREQUAL cpu)
  include(cpu/tests.cmake)
elseif(STRIDA_BACKEND STREQUAL ascend)
  include(ascend/tests.cmake)
else()
  strida_tests(gpu/*.cpp)
endif()
if(STRIDA_BACKEND STREQUAL emulator)
  include(emulator/tests.cmake)
elseif(STRIDA_BACKEND STREQUAL cuda)
  strida_tests(gpu/*.cu)
endif()

# `ctest -C sanitize -L sanitize` runs the small cases under compute-sanitizer.
if(STRIDA_BACKEND STREQUAL cuda)
  get_filename_component(toolkit ${CMAKE_CUDA_COMPILER} DIRECTORY)
  get_property(tests DIRECTORY PROPERTY TESTS)
  foreach(test IN LISTS tests)
    string(REPLACE "/" "_" target test_${test})
    foreach(tool memcheck racecheck)
      add_test(NAME ${tool}/${test} CONFIGURATIONS sanitize
               COMMAND ${toolkit}/compute-sanitizer --tool ${tool} --error-exitcode 1 $<TARGET_FILE:${target}>
                       "--test-case-exclude=*required*,*65?535*,*large*,*many *,*finite differences*,*double*,*bfloat16*")
      set_tests_properties(${tool}/${test} PROPERTIES LABELS sanitize)
    endforeach()
  endforeach()
endif()
