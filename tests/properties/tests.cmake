set(STRIDA_TEST_TYPE float CACHE STRING "The property tests' type: float, double, strida::half or strida::bfloat16")

strida_sources(operators properties/operators/*.cpp)
add_library(property_operators OBJECT ${operators})
target_link_libraries(property_operators PUBLIC test_support)
target_compile_definitions(property_operators PUBLIC STRIDA_TEST_TYPE=${STRIDA_TEST_TYPE})

strida_sources(driver properties/draw.cpp properties/judge.cpp properties/stage.cpp)
add_library(property_driver OBJECT ${driver})
target_link_libraries(property_driver PUBLIC property_operators)
if(CMAKE_CXX_FLAGS MATCHES -ffast-math)
  target_compile_options(property_driver PRIVATE -fno-fast-math -DSTRIDA_TEST_FAST_MATH)
endif()

set(properties property_operators property_driver)
strida_test(properties/seeded.cpp ${properties})
# The rest would take minutes under qemu, and show nothing about the processor.
if(NOT STRIDA_BACKEND STREQUAL cpu OR CMAKE_CROSSCOMPILING)
  return()
endif()

# Large problems take minutes under AddressSanitizer, and a sanitizer has its own operator new.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  find_package(Threads REQUIRED)
  strida_test(properties/threads.cpp ${properties} Threads::Threads)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  strida_test(properties/memory.cpp ${properties})
endif()

add_executable(fuzz EXCLUDE_FROM_ALL properties/fuzz.cpp)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_libraries(fuzz PRIVATE ${properties} ${libfuzzer})
