# The tests that concern only nvcc. They need no device.

if(NOT has_large)
  return()
endif()

set(functors ${CMAKE_CURRENT_SOURCE_DIR}/misuse/functors.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${functors})
file(STRINGS ${functors} cases REGEX "^#elif MISUSE")
foreach(case 0 ${cases})
  string(REGEX MATCH "[0-9]+" number "${case}")
  add_test(NAME misuse/functor_${number}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check-functors ${number} ${CMAKE_CUDA_COMPILER}
                   -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/backends)
  set_tests_properties(misuse/functor_${number} PROPERTIES LABELS compiles)
endforeach()
