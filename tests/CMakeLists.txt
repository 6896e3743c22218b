find_package(doctest REQUIRED)

set(STRIDA_TESTS usual CACHE STRING "all, usual, small or properties, as docs/testing.md lists them")
if(NOT STRIDA_TESTS MATCHES "^(all|usual|small|properties)$")
  message(FATAL_ERROR "STRIDA_TESTS is all, usual, small or properties, not ${STRIDA_TESTS}")
endif()
string(REGEX MATCH "^(all|usual)$" has_large "${STRIDA_TESTS}")
set(STRIDA_TEST_TYPE float CACHE STRING "The properties' type: float, double, strida::half or strida::bfloat16")
option(STRIDA_SYNTAX_ONLY "Only check the suites, and build just the properties" OFF)
set(STRIDA_TEST_GPU "" CACHE STRING "Compile the tests for this GPU alone, such as 90-real or gfx90a")
strida_compile_for("${STRIDA_TEST_GPU}")
set(only_small --test-suite-exclude=large)

include(${STRIDA_BACKEND}/library.cmake OPTIONAL)
include(cases/cases.cmake)
strida_host_library(test_main support/main.cpp)
target_compile_options(test_main PRIVATE -O0)
add_library(test_support INTERFACE)
target_link_libraries(test_support INTERFACE doctest::doctest ${backend_target})
target_include_directories(test_support INTERFACE . ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(test_support INTERFACE STRIDA_TEST_BACKEND="support/${backend_header}")
target_link_libraries(test_main PRIVATE doctest::doctest)

set(case_definitions STRIDA_TEST_TYPE=${STRIDA_TEST_TYPE})
if(NOT STRIDA_TESTS STREQUAL "properties")
  list(APPEND case_definitions STRIDA_TEST_OTHER_TYPES)
endif()

# strida_check_quiet(TARGET HEADER...) holds those headers, with all that the target instantiates from
# them, to warnings that the tests themselves are spared.
function(strida_check_quiet target)
  if(STRIDA_BACKEND MATCHES "cuda|hip")
    return()
  endif()
  list(TRANSFORM ARGN PREPEND "SHELL:-include ")
  target_compile_options(${target} PRIVATE ${STRIDA_HEADER_WARNINGS} ${ARGN}
                         "SHELL:-include support/end_of_headers.hpp")
endfunction()
set(umbrella strida/${STRIDA_BACKEND}.hpp)
if(STRIDA_BACKEND STREQUAL emulator)
  set(umbrella strida/gpu/graph.hpp strida/gpu/operators.hpp)
endif()

# strida_sources(VARIABLE PATTERN...) lists the files to compile for the sources that match.
function(strida_sources variable)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  if(STRIDA_UNITY)
    strida_join_sources(sources ${variable}.cpp)
  endif()
  if(STRIDA_BACKEND STREQUAL cuda)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
  endif()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(strida_register name target)
  if(name IN_LIST by_family)
    foreach(family IN LISTS families)
      strida_register(${name}/${family} ${target} ${ARGN} --subcase=${family}/*)
      # `ctest -C quick -L quick` gives every family a first verdict.
      add_test(NAME quick/${name}/${family} CONFIGURATIONS quick
               COMMAND ${target} ${ARGN} --subcase=${family}/* ${only_small})
      set_tests_properties(quick/${name}/${family} PROPERTIES LABELS quick)
    endforeach()
    return()
  endif()
  if(NOT has_large)
    list(APPEND ARGN "${only_small}")
  endif()
  add_test(NAME ${name} COMMAND ${target} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  # `ctest -C sanitize -L sanitize` runs the small cases under compute-sanitizer.
  if(STRIDA_BACKEND STREQUAL cuda)
    get_filename_component(toolkit ${CMAKE_CUDA_COMPILER} DIRECTORY)
    find_program(STRIDA_COMPUTE_SANITIZER compute-sanitizer HINTS ${toolkit})
    set(sanitizer ${STRIDA_COMPUTE_SANITIZER} --error-exitcode 1)
    # One test makes an allocation fail on purpose.
    set(memcheck ${sanitizer} --tool memcheck --report-api-errors no)
    set(racecheck ${sanitizer} --tool racecheck)
    set(tools memcheck racecheck)
  elseif(STRIDA_BACKEND STREQUAL emulator)
    set(tools address) # It is built in.
  endif()
  foreach(tool IN LISTS tools)
    add_test(NAME ${tool}/${name} CONFIGURATIONS sanitize
             COMMAND ${${tool}} $<TARGET_FILE:${target}> ${ARGN}
                     ${only_small} "--test-case-exclude=*finite differences*,*double*,*bfloat16*")
    set_tests_properties(${tool}/${name} PROPERTIES LABELS sanitize ENVIRONMENT STRIDA_TEST_TRIALS=15)
  endforeach()
endfunction()

# strida_test(SOURCE LIBRARY...) makes one file a program and a test.
function(strida_test source)
  string(REGEX REPLACE "\\.c(pp|u)$" "" name ${source})
  string(REPLACE "/" "_" target test_${name})
  strida_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE ${ARGN} test_main test_support)
  strida_register(${name} ${target})
endfunction()

# strida_suite(NAME PATTERN... [WITH PATTERN...]) makes one program, with a test for each file but
# those after WITH.
function(strida_suite suite)
  cmake_parse_arguments(files "" "" WITH ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${files_UNPARSED_ARGUMENTS})
  if(STRIDA_BACKEND STREQUAL cuda AND NOT STRIDA_UNITY)
    # A program for each file, so that one can be built alone, and its failure costs no other.
    foreach(source IN LISTS sources)
      strida_test(${source})
    endforeach()
    return()
  endif()
  strida_sources(${suite} ${files_UNPARSED_ARGUMENTS} ${files_WITH})
  if(STRIDA_SYNTAX_ONLY)
    # With no object file to show for it, the check is made on every build.
    add_library(test_${suite} OBJECT ${${suite}})
    target_link_libraries(test_${suite} PRIVATE test_support)
    # Missing that file, ccache would run the compiler a second time.
    set_target_properties(test_${suite} PROPERTIES CUDA_COMPILER_LAUNCHER "" CXX_COMPILER_LAUNCHER "")
    target_compile_options(test_${suite} PRIVATE
      "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-fsyntax-only,-fsyntax-only;-Wno-unused-command-line-argument>")
    return()
  endif()
  add_executable(test_${suite} ${${suite}})
  strida_check_quiet(test_${suite} ${umbrella})
  target_link_libraries(test_${suite} PRIVATE test_main test_support)
  # Their kernels are the library's. The properties run the formulas fully optimised.
  if(STRIDA_BACKEND STREQUAL cpu AND NOT CMAKE_BUILD_TYPE AND NOT STRIDA_HEADER_ONLY)
    target_compile_options(test_${suite} PRIVATE -O1)
  endif()
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "\\.c(pp|u)$" "" name ${source})
    strida_register(${name} test_${suite} --source-file=*/${source})
  endforeach()
endfunction()

include(docs/tests.cmake)
if(STRIDA_BACKEND MATCHES "cuda|hip|emulator")
  include(gpu/tests.cmake)
  return()
endif()

include(properties/tests.cmake)
# On Ascend they too need the stand-in, which comes with the other tests.
if(STRIDA_TESTS STREQUAL "properties" AND NOT STRIDA_BACKEND STREQUAL ascend)
  return()
endif()

if(STRIDA_BACKEND STREQUAL ascend AND NOT STRIDA_TESTS STREQUAL "all")
  # The properties cover every operator, and most of the other suites only go through the host.
  strida_suite(ops ops/expressions/*.cpp ops/sampling/grid_sample.cpp
               ops/sampling/deformable_attention.cpp ops/resizing/*.cpp ops/regions/*.cpp
               ops/boxes/rotated_box.cpp docs/ascend.cpp)
else()
  strida_suite(ops ops/*.cpp ops/*/*.cpp)
  if(has_large)
    strida_suite(trees trees/*.cpp docs/${STRIDA_BACKEND}.cpp)
    # Their cases are tiny, and their instantiations many.
    if(STRIDA_TESTS STREQUAL "usual")
      target_compile_options(test_trees PRIVATE -O0)
    endif()
  endif()
endif()
include(${STRIDA_BACKEND}/tests.cmake OPTIONAL)
