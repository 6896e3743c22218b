add_library(emulator STATIC emulator/blocks.cpp emulator/runtime.cpp)
target_link_libraries(emulator PUBLIC strida::cuda)
target_compile_definitions(emulator PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(emulator PRIVATE -O2)

target_link_options(emulator INTERFACE -fsanitize=address)
target_compile_options(emulator INTERFACE -fsanitize=address -fsanitize-address-outline-instrumentation
  -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unguarded.txt
  # Guarding locals would triple the build time. Device and shared memory are on the heap.
  -fno-sanitize-address-use-after-scope "SHELL:-mllvm -asan-stack=0" "SHELL:-mllvm -asan-opt-stack")

# Most kernels run only for moments. Inlining less, unrolling nothing and generating code in haste
# saves more time in the build than it costs in the tests.
foreach(option inline-threshold=40 inlinehint-threshold=40 pragma-unroll-threshold=0 fast-isel
               optimize-regalloc=false)
  target_compile_options(emulator INTERFACE "SHELL:-mllvm -${option}")
endforeach()
target_compile_options(emulator INTERFACE -Wno-pass-failed)
