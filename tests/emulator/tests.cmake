if(TARGET test_trees)
  target_compile_options(test_trees PRIVATE -O0) # Its cases are tiny, and its kernels many.
endif()

strida_test(emulator/catches_faults.cpp)

# These cases end the process, so each runs alone and must leave the sanitizer's report.
function(fatal_test case report)
  add_test(NAME emulator/${case} COMMAND test_emulator_catches_faults --no-skip --test-case=${case})
  set_tests_properties(emulator/${case} PROPERTIES PASS_REGULAR_EXPRESSION "${report}")
endfunction()
fatal_test(out_of_range "heap-buffer-overflow")
fatal_test(misaligned_packet "misaligned address")
