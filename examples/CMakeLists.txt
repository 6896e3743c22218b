include(support/scans/lzf.cmake)

if(NOT STRIDA_BACKEND STREQUAL cpu)
  if(STRIDA_BACKEND STREQUAL ascend)
    add_compile_definitions(EXAMPLE_ON_ASCEND)
  else()
    strida_executable(gpu_graph gpu_graph.cpp)
    target_link_libraries(gpu_graph PRIVATE scan_lzf)
  endif()
  # A machine that only checks the kernels need not have the libraries that read files.
  find_package(PkgConfig)
  if(PkgConfig_FOUND)
    pkg_check_modules(libraries IMPORTED_TARGET stb libexif nlohmann_json)
  endif()
  # hipcc 5.2 crashes on nlohmann's header.
  if(libraries_FOUND AND NOT STRIDA_BACKEND STREQUAL hip)
    strida_compile_for("${STRIDA_TEST_GPU}")
    strida_executable(detect_objects detect_objects.cpp)
    target_link_libraries(detect_objects PRIVATE PkgConfig::libraries)
  endif()
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET stb libexif nlohmann_json)

# It is built on request, and compiles only the kernels that it calls.
add_executable(detect_objects EXCLUDE_FROM_ALL detect_objects.cpp)
target_link_libraries(detect_objects PRIVATE strida::cpu PkgConfig::libraries)

# Those in a list share most of their kernels, and the lists take about as long to compile.
set(warping warp_photo recover_warp custom_operator fuse_cameras rfcn_head)
set(scanning pool_scan lidar_backbone align_scans)

# Each is a program by itself, which is built on request.
add_custom_target(separate_examples)
foreach(name IN LISTS warping scanning)
  strida_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE PkgConfig::libraries scan_lzf)
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(separate_examples ${name})
endforeach()

# `demo NAME ARGUMENT...` runs any of them. As two files that compile only the kernels that they
# call, it builds in less than half the time.
foreach(unit warping scanning)
  set(headers "")
  set(examples "")
  foreach(name IN LISTS ${unit})
    # An example's names are kept apart in a namespace, which its headers must stay out of.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.cpp)
    file(STRINGS ${name}.cpp includes REGEX "^#include")
    list(APPEND headers ${includes})
    string(APPEND examples "namespace ${name} {\n#include \"${name}.cpp\"\n"
                           "const example::listing listed(\"${name}\", main);\n}\n")
  endforeach()
  list(JOIN headers "\n" headers)
  file(CONFIGURE OUTPUT ${unit}.cpp CONTENT "#include \"demo.hpp\"\n${headers}\n${examples}")
endforeach()
add_executable(demo demo.cpp ${CMAKE_CURRENT_BINARY_DIR}/warping.cpp ${CMAKE_CURRENT_BINARY_DIR}/scanning.cpp)
target_include_directories(demo PRIVATE .)
target_link_libraries(demo PRIVATE strida::cpu PkgConfig::libraries scan_lzf)
