# A program that links `scan_lzf` reads compressed .pcd files, through liblzf. The benchmarks must
# also build on a GPU machine that has no packages, so without liblzf it only refuses such files.
include_guard(GLOBAL)

add_library(scan_lzf INTERFACE)
find_path(STRIDA_LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf)
find_library(STRIDA_LZF_LIBRARY lzf)
if(STRIDA_LZF_INCLUDE_DIR AND STRIDA_LZF_LIBRARY)
  target_compile_definitions(scan_lzf INTERFACE EXAMPLE_WITH_LZF)
  target_include_directories(scan_lzf SYSTEM INTERFACE ${STRIDA_LZF_INCLUDE_DIR})
  target_link_libraries(scan_lzf INTERFACE ${STRIDA_LZF_LIBRARY})
endif()
