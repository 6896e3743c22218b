if(NOT STRIDA_BACKEND STREQUAL cpu)
  strida_executable(gpu_graph gpu_graph.cpp)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(images REQUIRED IMPORTED_TARGET stb libexif)
pkg_check_modules(json REQUIRED IMPORTED_TARGET jsoncpp)

foreach(name warp_photo recover_warp custom_operator fuse_cameras rfcn_head detect_boxes pool_scan
             lidar_backbone segment_objects detect_3d)
  strida_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE PkgConfig::images)
endforeach()
target_link_libraries(lidar_backbone PRIVATE PkgConfig::json)
