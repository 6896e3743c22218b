# The cases, for the tests and for the benchmarks. Each folder here is a family.

set(cases_folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${cases_folder} ${cases_folder}/*/*.cpp)
list(TRANSFORM families REPLACE "/.*" "")
list(REMOVE_DUPLICATES families)

# strida_case_unit(VARIABLE NAME PATTERN) joins the cases of the families that match into NAME.cpp.
function(strida_case_unit variable name pattern)
  file(GLOB unit CONFIGURE_DEPENDS ${cases_folder}/${pattern}/*.cpp)
  strida_join_sources(unit ${name}.cpp)
  if(STRIDA_BACKEND STREQUAL cuda)
    set_source_files_properties(${unit} PROPERTIES LANGUAGE CUDA)
  endif()
  set(${variable} ${unit} PARENT_SCOPE)
endfunction()
