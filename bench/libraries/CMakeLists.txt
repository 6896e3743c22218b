# Not part of the default build: the two libraries are slow to compile.
find_path(eigen_include Eigen/Core PATH_SUFFIXES eigen3)
if(NOT eigen_include)
  return()
endif()

add_library(other_libraries OBJECT EXCLUDE_FROM_ALL eigen.cpp xtensor.cpp by_hand.cpp)
target_include_directories(other_libraries SYSTEM PRIVATE ${eigen_include})
# g++ 12 warns about its own AVX-512 headers wherever Eigen inlines them.
target_compile_options(other_libraries PRIVATE -O3 -march=native -DNDEBUG
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(other_libraries PRIVATE ${backend_target})

add_executable(beside_libraries EXCLUDE_FROM_ALL main.cpp)
target_include_directories(beside_libraries PRIVATE ../support)
target_link_libraries(beside_libraries PRIVATE other_libraries ${backend_target})
