# Copies each block of the manual that opens with "```cpp NAME" or "```text NAME" to NAME.inc. A
# block of C++ without a name, or one that no file in this folder uses, is an error.

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${PROJECT_SOURCE_DIR}/docs/operators/*.md)
file(GLOB users LIST_DIRECTORIES false ${CMAKE_CURRENT_LIST_DIR}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(blocks ${CMAKE_CURRENT_BINARY_DIR}/blocks)
target_include_directories(test_support INTERFACE ${blocks})

set(uses "")
foreach(user IN LISTS users)
  file(READ ${user} text)
  string(APPEND uses "${text}")
endforeach()

foreach(page IN LISTS pages)
  file(READ ${page} text)
  while(text MATCHES "```(cpp|text) ?([a-z_]*)\n([^`]*)```(.*)")
    set(name "${CMAKE_MATCH_2}")
    set(code "${CMAKE_MATCH_3}")
    set(text "${CMAKE_MATCH_4}")
    if(name STREQUAL "" OR NOT uses MATCHES "[\"/]${name}\\.inc")
      message(FATAL_ERROR "${page}: no test in tests/docs uses the block '${name}':\n${code}")
    endif()
    file(CONFIGURE OUTPUT ${blocks}/${name}.inc CONTENT "@code@" @ONLY)
  endwhile()
endforeach()

if(STRIDA_BACKEND STREQUAL cpu AND has_large)
  strida_suite(reference docs/examples/*.cpp)
  target_compile_options(test_reference PRIVATE -O0)

  # strida_manual_program(NAME SOURCE OUTPUT) builds a block as it stands, and compares what it prints.
  function(strida_manual_program name source output)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"${source}\"\n")
    strida_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    add_test(NAME docs/${name} COMMAND sh -c "\"$@\" | diff - ${output}" sh
                                       ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
  endfunction()
  strida_manual_program(first_program blocks/first_program.inc blocks/first_output.inc)
  strida_manual_program(readme_program blocks/readme_program.inc blocks/readme_output.inc)
endif()
