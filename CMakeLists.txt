cmake_minimum_required(VERSION 3.22)

file(STRINGS include/strida/version.hpp version REGEX "^#define STRIDA_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(strida VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Header-only vision and LiDAR tensor operators")

option(STRIDA_OPENMP "Link OpenMP, if found, through strida::cpu" ON)
option(STRIDA_INSTALL "Install the headers and the package files" ${PROJECT_IS_TOP_LEVEL})
option(STRIDA_BINDINGS "Offer strida::c and strida::onnx, where their headers are found" ON)
option(STRIDA_ONNX_CUDA "Give strida::onnx its CUDA kernels, if there is a CUDA compiler" ${PROJECT_IS_TOP_LEVEL})
option(STRIDA_C_CUDA "Give strida::c its CUDA executor" OFF)
include(GNUInstallDirs)

# The GPU targets add only the headers: nvcc and hipcc bring their own runtime, CUB and rocPRIM.
foreach(backend cpu cuda hip ascend)
  add_library(strida_${backend} INTERFACE)
  add_library(strida::${backend} ALIAS strida_${backend})
  target_include_directories(strida_${backend} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/backends>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(strida_${backend} PROPERTIES EXPORT_NAME ${backend})
  if(STRIDA_INSTALL)
    install(TARGETS strida_${backend} EXPORT strida)
  endif()
endforeach()
target_compile_features(strida_cpu INTERFACE cxx_std_20)
target_compile_features(strida_hip INTERFACE cxx_std_20)
# CANN is loaded at run time, and what it cannot do may run on the CPU.
target_link_libraries(strida_ascend INTERFACE strida_cpu ${CMAKE_DL_LIBS})
# Not cuda_std_20: CMake passes C++20 to nvcc only from 3.25.2, and Debian 12 has 3.25.1.
target_compile_options(strida_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>
  $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

if(STRIDA_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(strida_cpu INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  endif()
endif()

include(cmake/mingw.cmake)
include(cmake/cpu-compiled.cmake)
strida_add_cpu_compiled(${PROJECT_SOURCE_DIR}/backends/strida/cpu)

if(STRIDA_BINDINGS AND EXISTS ${PROJECT_SOURCE_DIR}/bindings)
  if(STRIDA_ONNX_CUDA)
    find_package(onnxruntime QUIET)
  endif()
  if(STRIDA_C_CUDA OR (STRIDA_ONNX_CUDA AND onnxruntime_FOUND))
    include(cmake/find-cuda.cmake)
  endif()
  if(STRIDA_C_CUDA AND NOT CMAKE_CUDA_COMPILER)
    message(FATAL_ERROR "STRIDA_C_CUDA needs a CUDA compiler; put nvcc on the PATH")
  endif()
  # Within another project, they are built only if something needs them.
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(bindings)
  else()
    add_subdirectory(bindings EXCLUDE_FROM_ALL)
  endif()
endif()

if(STRIDA_INSTALL)
  include(cmake/install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()
