find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

foreach(name warp_photo recover_warp rfcn_head pool_scan)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE strida::cpu PkgConfig::stb)
endforeach()
