# A project outside strida's. scripts/check-package builds it in each way that strida can be had.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(STRIDA_FOLDER)
  add_subdirectory(${STRIDA_FOLDER} strida)
elseif(STRIDA_URL)
  include(FetchContent)
  FetchContent_Declare(strida GIT_REPOSITORY ${STRIDA_URL} GIT_TAG ${STRIDA_COMMIT})
  FetchContent_MakeAvailable(strida)
else()
  find_package(strida 0.1 REQUIRED)
endif()

# The GPU targets give the headers without OpenMP.
add_library(serial OBJECT serial.cpp)
target_link_libraries(serial PRIVATE strida::cuda strida::hip)

add_executable(consumer main.cpp $<TARGET_OBJECTS:serial>)
target_link_libraries(consumer PRIVATE strida::cpu strida::ascend)

add_executable(compiled_consumer EXCLUDE_FROM_ALL compiled.cpp)
target_link_libraries(compiled_consumer PRIVATE strida::cpu_compiled)
