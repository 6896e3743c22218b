# The records, compiled once for each backend, and the two shared libraries over them. Each of those
# is built if its headers are found.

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

# strida_shared_library(NAME SOURCE) exports only what NAME/exports.map lists.
function(strida_shared_library name source)
  add_library(strida_${name} SHARED ${source})
  add_library(strida::${name} ALIAS strida_${name})
  target_link_libraries(strida_${name} PRIVATE strida_runtime_cpu)
  target_link_options(strida_${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${name}/exports.map")
  # Without a build, the headers are still installed.
  if(STRIDA_INSTALL)
    install(TARGETS strida_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} OPTIONAL)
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
  strida_shared_library(c "c/interface.cpp;c/executor.cpp")
  strida_add_cuda(c c/executor.cpp STRIDA_C_CUDA)
  target_include_directories(strida_c PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(strida_c SYSTEM PUBLIC ${STRIDA_DLPACK_HEADERS})
endif()

find_package(onnxruntime QUIET)
if(onnxruntime_FOUND)
  get_target_property(hints onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  find_path(STRIDA_ONNX_HEADERS onnxruntime_c_api.h HINTS ${hints} PATH_SUFFIXES core/session REQUIRED)
  strida_shared_library(onnx "onnx/library.cpp;onnx/nodes.cpp")
  target_include_directories(strida_onnx SYSTEM PRIVATE ${STRIDA_ONNX_HEADERS})
  # The runtime keeps pointers into it for longer than it keeps it open.
  target_link_options(strida_onnx PRIVATE LINKER:-z,nodelete)
  strida_add_cuda(onnx onnx/nodes.cpp STRIDA_ONNX_CUDA)
endif()
