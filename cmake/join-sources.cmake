# strida_join_sources(VARIABLE NAME) replaces the files listed in VARIABLE with one that includes them
# all. The compiler spends most of its time on the headers that they share.
function(strida_join_sources variable name)
  list(TRANSFORM ${variable} REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT ${name} CONTENT "${text}")
  set(${variable} ${CMAKE_CURRENT_BINARY_DIR}/${name} PARENT_SCOPE)
endfunction()
