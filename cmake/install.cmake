# Installs the headers, the CMake package and the pkg-config file. Nothing needs building first.

include(CMakePackageConfigHelpers)

# The two include roots merge.
install(DIRECTORY include/ backends/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/strida)
install(EXPORT strida NAMESPACE strida:: FILE strida-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(strida-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
file(RELATIVE_PATH headers_from_package
     ${CMAKE_INSTALL_FULL_DATADIR}/cmake/strida ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH libraries_from_package
     ${CMAKE_INSTALL_FULL_DATADIR}/cmake/strida ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(cmake/strida-config.cmake.in strida-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/strida-config.cmake
              ${PROJECT_BINARY_DIR}/strida-config-version.cmake cmake/cpu-compiled.cmake
        DESTINATION ${package_folder})

# Relative to the file itself, so that an archive works wherever it is unpacked.
file(RELATIVE_PATH headers_from_pkgconfig
     ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/strida.pc.in strida.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/strida.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME strida-${PROJECT_VERSION})
  include(CPack)
endif()
