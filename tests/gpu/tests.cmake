# The suites on a GPU or on the emulator. They call mostly the same kernels, so a joined build makes
# as few programs of them as it can.

set(ops ops/*.cpp ops/*/*.cpp gpu/schedules.cpp)
set(trees trees/*.cpp gpu/deployment.cpp gpu/frames.cpp docs/gpu.cpp)
if(STRIDA_BACKEND STREQUAL cuda)
  list(APPEND trees gpu/*.cu docs/cuda.cpp)
endif()

# A fault on a device spoils its process, so these have a test for each family of operators.
set(by_family properties/seeded gpu/replays)

# A check of syntax by nvcc still compiles the kernels. One by clang does not, so there the properties
# are built apart.
if(NOT STRIDA_UNITY OR STRIDA_TESTS STREQUAL "properties" OR
   (STRIDA_SYNTAX_ONLY AND NOT STRIDA_BACKEND STREQUAL cuda))
  include(properties/tests.cmake)
  if(STRIDA_SYNTAX_ONLY)
    list(APPEND ops gpu/replays.cpp)
  else()
    strida_test(gpu/replays.cpp ${properties})
  endif()
else()
  set(with_properties properties/seeded.cpp gpu/replays.cpp
      WITH cases/*/*.cpp cases/draw.cpp properties/judge.cpp properties/stage.cpp)
  add_compile_definitions(${case_definitions})
endif()

if(STRIDA_TESTS STREQUAL "properties")
  return()
elseif(STRIDA_TESTS STREQUAL "small")
  strida_suite(ops ${ops} ${with_properties})
elseif(STRIDA_UNITY AND NOT STRIDA_BACKEND STREQUAL emulator)
  strida_suite(ops ${ops} ${trees} ${with_properties})
else()
  strida_suite(ops ${ops} ${with_properties})
  strida_suite(trees ${trees})
endif()
if(STRIDA_SYNTAX_ONLY AND STRIDA_BACKEND STREQUAL hip)
  # The device's pass checks the host's functions too.
  target_compile_options(test_ops PRIVATE --cuda-device-only)
endif()
include(${STRIDA_BACKEND}/tests.cmake OPTIONAL)
