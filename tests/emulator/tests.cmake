strida_suite(faults emulator/catches_faults.cpp emulator/fine_grained.cpp)

# Their cases are tiny, and their kernels many.
target_compile_options(test_faults PRIVATE -O0)
if(TARGET test_trees)
  target_compile_options(test_trees PRIVATE -O0)
endif()

# This case ends the process, so it runs alone and must leave the sanitizer's report.
add_test(NAME emulator/out_of_range COMMAND test_faults --no-skip --test-case=out_of_range)
set_tests_properties(emulator/out_of_range PROPERTIES PASS_REGULAR_EXPRESSION heap-buffer-overflow)
