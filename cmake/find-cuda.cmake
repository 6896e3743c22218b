# Enables CUDA for the bindings, if there is a compiler.

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

# Machine code for each generation that the toolkit knows. The driver compiles PTX for the others.
if(NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  set(generations 75-real 80 90-real)
  if(known MATCHES sm_120)
    list(APPEND generations 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${generations} CACHE STRING "The GPUs to compile for")
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD_DEFAULT "") # or CMake adds a -std of its own, beside strida::cuda's

# The host's code only launches kernels, and optimising it fully would double the build's time.
if(CMAKE_CUDA_FLAGS MATCHES Ofast-compile)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O0 -DNDEBUG")
else()
  set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")
endif()
