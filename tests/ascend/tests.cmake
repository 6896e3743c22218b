# check_signatures(NAME FOLDER DEFINITION...) holds the adaptor's types to the headers in FOLDER.
function(check_signatures name folder)
  add_library(signatures_${name} OBJECT ascend/signatures.cpp)
  target_link_libraries(signatures_${name} PRIVATE strida::ascend)
  target_include_directories(signatures_${name} SYSTEM PRIVATE ${folder})
  target_compile_definitions(signatures_${name} PRIVATE ${ARGN})
endfunction()

set(STRIDA_ACL_HEADERS "" CACHE PATH "A folder with CANN's acl/ headers, such as torch-npu's")
if(STRIDA_ACL_HEADERS)
  check_signatures(wheel ${STRIDA_ACL_HEADERS} CHECK_ACL)
endif()

if(DEFINED ENV{ASCEND_HOME_PATH})
  message(NOTICE "Testing against the CANN in $ENV{ASCEND_HOME_PATH}")
  set(toolkit $ENV{ASCEND_HOME_PATH}/include)
  check_signatures(toolkit "${toolkit};${toolkit}/aclnn" CHECK_ACL CHECK_ACLNN)
  return()
endif()

check_signatures(stand_in "")
file(GLOB sources CONFIGURE_DEPENDS ascend/stand_in/*.cpp)
add_library(stand_in SHARED ${sources})
target_include_directories(stand_in PRIVATE . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/backends)
target_compile_options(stand_in PRIVATE -O2 -fopenmp-simd)

# One library answers to all of CANN's names, in a folder laid out like a toolkit.
set(home ${CMAKE_CURRENT_BINARY_DIR}/cann)
file(MAKE_DIRECTORY ${home}/lib64)
foreach(name ascendcl acl_op_compiler nnopbase opapi)
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/libstand_in.so ${home}/lib64/lib${name}.so SYMBOLIC)
endforeach()

strida_test(ascend/adaptor.cpp)
target_link_libraries(test_ascend_adaptor PRIVATE stand_in)
get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT ASCEND_HOME_PATH=${home})
strida_test(ascend/without_cann.cpp)
