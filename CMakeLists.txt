cmake_minimum_required(VERSION 3.22)
project(strida VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Header-only vision and LiDAR tensor operators")

option(STRIDA_OPENMP "Link OpenMP, if found, through strida::cpu" ON)

# The GPU targets add only the headers: nvcc and hipcc bring their own runtime, CUB and rocPRIM.
foreach(backend cpu cuda hip)
  add_library(strida_${backend} INTERFACE)
  add_library(strida::${backend} ALIAS strida_${backend})
  target_include_directories(strida_${backend} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/backends>)
endforeach()
target_compile_features(strida_cpu INTERFACE cxx_std_20)
target_compile_features(strida_hip INTERFACE cxx_std_20)
# Not cuda_std_20: CMake passes C++20 to nvcc only from 3.25.2, and Debian 12 has 3.25.1.
target_compile_options(strida_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)

if(STRIDA_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(strida_cpu INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()
