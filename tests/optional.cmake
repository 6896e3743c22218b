# A test that needs another library is run if that library is installed, and is skipped if not.
function(optional_test name header)
  string(REPLACE "/" "_" target test_${name})
  find_path(${target}_include ${header} PATH_SUFFIXES eigen3 opencv4 cccl stb
            HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
  if(${target}_include AND NOT CMAKE_CROSSCOMPILING)
    strida_test(${name}.cpp ${ARGN})
    target_include_directories(${target} SYSTEM PRIVATE ${${target}_include})
  else()
    add_test(NAME ${name} COMMAND sh -c "exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

optional_test(interop/dlpack dlpack/dlpack.h)
optional_test(interop/eigen Eigen/Core)
optional_test(interop/mdspan cuda/std/mdspan)
optional_test(interop/opencv opencv2/core.hpp opencv_core)
optional_test(examples/readers stb_image.h stb exif)
