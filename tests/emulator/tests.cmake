set(sanitizers -fsanitize=address,alignment -fno-sanitize-recover=all)

add_library(emulator STATIC emulator/blocks.cpp emulator/runtime.cpp)
target_link_libraries(emulator PUBLIC strida::cuda)
target_compile_definitions(emulator PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(emulator INTERFACE ${sanitizers}
  # Guarding locals would triple the build time. Device and shared memory are on the heap.
  -fno-sanitize-address-use-after-scope $<$<CXX_COMPILER_ID:GNU>:--param=asan-stack=0>)
target_link_options(emulator INTERFACE ${sanitizers})

strida_test(emulator/catches_faults.cpp)

# These cases end the process, so each runs alone and must leave the sanitizer's report.
function(fatal_test case report)
  add_test(NAME emulator/${case} COMMAND test_emulator_catches_faults --no-skip --test-case=${case})
  set_tests_properties(emulator/${case} PROPERTIES PASS_REGULAR_EXPRESSION "${report}")
endfunction()
fatal_test(out_of_range "heap-buffer-overflow")
fatal_test(misaligned_packet "misaligned address")
