set(sanitizers -fsanitize=address)

add_library(emulator STATIC emulator/blocks.cpp emulator/runtime.cpp)
target_link_libraries(emulator PUBLIC strida::cuda)
target_compile_definitions(emulator PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(emulator INTERFACE ${sanitizers}
  # Guarding locals would triple the build time. Device and shared memory are on the heap.
  -fno-sanitize-address-use-after-scope "SHELL:-mllvm -asan-stack=0"
  -fsanitize-address-outline-instrumentation -Wno-pass-failed)
target_link_options(emulator INTERFACE ${sanitizers})
