# A C99 project outside strida's, over an installed copy. scripts/check-deploy builds it.
cmake_minimum_required(VERSION 3.22)
project(c_consumer C)

find_package(strida REQUIRED)
add_executable(c_consumer main.c examples.c)
set_target_properties(c_consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(c_consumer PRIVATE strida::c)
