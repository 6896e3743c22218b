# The extension for AMD GPUs. CMake's HIP language refuses hipcc, so it is called directly.

get_filename_component(tools ${hipcc} DIRECTORY)
find_library(STRIDA_HIP_RUNTIME amdhip64 HINTS ${tools}/../lib REQUIRED)

string(REGEX MATCHALL "[^ ;]+" targets "$ENV{PYTORCH_ROCM_ARCH}")
if(NOT targets)
  execute_process(COMMAND ${tools}/hipconfig --version OUTPUT_VARIABLE version)
  set(targets gfx90a gfx1030)
  if(version VERSION_GREATER_EQUAL 6)
    list(APPEND targets gfx942 gfx1100)
  endif()
endif()
list(TRANSFORM targets PREPEND --offload-arch=)

file(GLOB records CONFIGURE_DEPENDS ../runtime/*.cpp ../runtime/operators/*/*.cpp)
strida_binding_files(files native hip ${sources} ${records})
foreach(file IN LISTS files)
  add_custom_command(
    OUTPUT ${file}.o DEPENDS ${file} DEPFILE ${file}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
            ${hipcc} -std=c++20 -O2 -DNDEBUG -fPIC -fvisibility=hidden ${targets}
            "-I$<JOIN:$<TARGET_PROPERTY:_hip,INCLUDE_DIRECTORIES>,;-I>"
            "-D$<JOIN:$<TARGET_PROPERTY:_hip,COMPILE_DEFINITIONS>,;-D>"
            -MD -MF ${file}.d -c ${file} -o ${file}.o)
endforeach()
list(TRANSFORM files APPEND .o)
strida_module(hip ${files})
set_target_properties(_hip PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(_hip PRIVATE ..)
target_link_libraries(_hip PRIVATE strida::hip ${STRIDA_HIP_RUNTIME})
