# strida_add_cpu_compiled(FOLDER) adds strida::cpu_compiled, from the sources under FOLDER. It is
# built by the project that links it, with that project's compiler and flags, so it gives the bits
# that the headers would, and installing strida still builds nothing.
function(strida_add_cpu_compiled folder)
  # Each folder of a project may find the package for itself, but this target is global.
  if(TARGET strida_cpu_compiled)
    return()
  endif()
  # Several builds of one checkout can share the library that one of them has built.
  if(DEFINED ENV{STRIDA_CPU_LIBRARY})
    add_library(strida_cpu_compiled STATIC IMPORTED GLOBAL)
    set_target_properties(strida_cpu_compiled PROPERTIES IMPORTED_LOCATION $ENV{STRIDA_CPU_LIBRARY})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/library.cpp)
    add_library(strida_cpu_compiled STATIC EXCLUDE_FROM_ALL ${sources})
    set_target_properties(strida_cpu_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(strida_cpu_compiled PRIVATE strida::cpu)
    target_compile_definitions(strida_cpu_compiled PRIVATE STRIDA_CPU_COMPILED)
  endif()
  target_link_libraries(strida_cpu_compiled INTERFACE strida::cpu)
  target_compile_definitions(strida_cpu_compiled INTERFACE STRIDA_CPU_COMPILED)
  add_library(strida::cpu_compiled ALIAS strida_cpu_compiled)
endfunction()
