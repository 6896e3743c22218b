if(TARGET strida::cpu)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/strida-targets.cmake)

# OpenMP depends on the consumer's compiler, so it is looked for here, not when strida is installed.
if(NOT DEFINED STRIDA_OPENMP OR STRIDA_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(strida::cpu INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()
