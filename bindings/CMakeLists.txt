# The records, compiled once for each backend, and the two shared libraries over them. Each of those
# is built if its headers are found.

include(../cmake/exports.cmake)
include(../cmake/join-sources.cmake)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O2>)
  if(NOT DEFINED ENV{STRIDA_CPU_LIBRARY})
    target_compile_options(strida_cpu_compiled PRIVATE -O2)
  endif()
endif()

# strida_binding_files(VARIABLE NAME EXTENSION SOURCE...) gives the files for a compiler: one for each
# source, or on few cores one for them all.
function(strida_binding_files variable name extension)
  include(ProcessorCount)
  ProcessorCount(cores)
  if("$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
    set(cores $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  endif()
  set(files ${ARGN})
  if(cores LESS 4)
    strida_join_sources(files ${name}.${extension})
  else()
    set(files "")
    foreach(source IN LISTS ARGN)
      get_filename_component(own ${source} NAME_WE)
      strida_join_sources(source ${name}_${own}.${extension})
      list(APPEND files ${source})
    endforeach()
  endif()
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp runtime/operators/*/*.cpp)

# Objects, since a linker would drop the records, which nothing names, from an archive.
function(strida_runtime backend extension library)
  strida_binding_files(files runtime ${extension} ${sources})
  add_library(strida_runtime_${backend} OBJECT EXCLUDE_FROM_ALL ${files})
  target_link_libraries(strida_runtime_${backend} PUBLIC ${library})
  target_include_directories(strida_runtime_${backend} PUBLIC .)
  set_target_properties(strida_runtime_${backend} PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()

# strida_shared_library(NAME SOURCES SYMBOL...) exports only those symbols.
function(strida_shared_library name sources)
  add_library(strida_${name} SHARED ${sources})
  add_library(strida::${name} ALIAS strida_${name})
  target_link_libraries(strida_${name} PRIVATE strida_runtime_cpu)
  strida_export_only(strida_${name} ${ARGN})
  # Before 1.0, any minor release may change the ABI.
  set_target_properties(strida_${name} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(WIN32)
    set_target_properties(strida_${name} PROPERTIES PREFIX "") # MinGW's DLL is named as Clang's is.
  endif()
  # Without a build, the headers are still installed.
  if(STRIDA_INSTALL)
    install(TARGETS strida_${name} EXPORT strida-${name} OPTIONAL)
    install(EXPORT strida-${name} NAMESPACE strida:: FILE strida-${name}-target.cmake
            DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/strida)
  endif()
endfunction()

# strida_add_cuda(NAME SOURCE DEFINITION) gives such a library a second copy of SOURCE, over CUDA's
# records, if there are any.
function(strida_add_cuda name source definition)
  if(TARGET strida_runtime_cuda)
    set(copy ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    strida_join_sources(copy ${name}.cu)
    target_sources(strida_${name} PRIVATE ${copy})
    target_link_libraries(strida_${name} PRIVATE strida_runtime_cuda)
    target_compile_definitions(strida_${name} PRIVATE ${definition})
  endif()
endfunction()

strida_runtime(cpu cpp strida::cpu_compiled)
if(CMAKE_CUDA_COMPILER_LOADED)
  strida_runtime(cuda cu strida::cuda)
  # One library holds both copies, so this one takes another namespace.
  target_compile_definitions(strida_runtime_cuda PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:runtime=cuda_bindings>)
endif()

find_path(STRIDA_DLPACK_HEADERS dlpack/dlpack.h)
if(STRIDA_DLPACK_HEADERS)
  strida_declared_functions(functions ${PROJECT_SOURCE_DIR}/include/strida/c.h)
  strida_shared_library(c "c/interface.cpp;c/executor.cpp" ${functions})
  strida_add_cuda(c c/executor.cpp STRIDA_C_CUDA)
  target_include_directories(strida_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(strida_c SYSTEM PUBLIC $<BUILD_INTERFACE:${STRIDA_DLPACK_HEADERS}>)
endif()

find_package(onnxruntime QUIET)
if(onnxruntime_FOUND)
  get_target_property(hints onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  find_path(STRIDA_ONNX_HEADERS onnxruntime_c_api.h HINTS ${hints} PATH_SUFFIXES core/session REQUIRED)
  strida_shared_library(onnx "onnx/library.cpp;onnx/nodes.cpp" RegisterCustomOps)
  target_include_directories(strida_onnx SYSTEM PRIVATE ${STRIDA_ONNX_HEADERS})
  target_link_libraries(strida_onnx PRIVATE ${CMAKE_DL_LIBS})
  strida_add_cuda(onnx onnx/nodes.cpp STRIDA_ONNX_CUDA)
endif()
