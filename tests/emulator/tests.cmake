if(TARGET test_trees)
  target_compile_options(test_trees PRIVATE -O0) # Its cases are tiny, and its kernels many.
endif()

strida_test(emulator/catches_faults.cpp)

# This case ends the process, so it runs alone and must leave the sanitizer's report.
add_test(NAME emulator/out_of_range COMMAND test_emulator_catches_faults --no-skip --test-case=out_of_range)
set_tests_properties(emulator/out_of_range PROPERTIES PASS_REGULAR_EXPRESSION heap-buffer-overflow)
