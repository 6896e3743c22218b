# Each optional header is tested if the library that it serves is installed, and is skipped if not.
function(interop_test name header)
  find_path(${name}_include ${header} PATH_SUFFIXES eigen3 opencv4 cccl
            HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
  if(${name}_include)
    strida_test(interop/${name}.cpp)
    target_include_directories(test_interop_${name} SYSTEM PRIVATE ${${name}_include})
    target_link_libraries(test_interop_${name} PRIVATE ${ARGN})
  else()
    add_test(NAME interop/${name} COMMAND sh -c "exit 77")
    set_tests_properties(interop/${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

interop_test(dlpack dlpack/dlpack.h)
interop_test(eigen Eigen/Core)
interop_test(mdspan cuda/std/mdspan)
interop_test(opencv opencv2/core.hpp opencv_core)
