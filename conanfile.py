"""The Conan 2 recipe. `conan create .` packages the headers, and runs tests/package on them."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout


class Strida(ConanFile):
    name = "strida"
    description = "Header-only vision and LiDAR tensor operators"
    license = "Apache-2.0"
    topics = ("tensor", "computer-vision", "lidar", "header-only")
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    implements = ["auto_header_only"]
    exports_sources = "CMakeLists.txt", "LICENSE", "backends/*", "cmake/*", "include/*"
    test_package_folder = "tests/package"

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include", "strida", "version.hpp").read_text()
        self.version = ".".join(re.findall(r"#define STRIDA_VERSION_\w+ (\d+)", header))

    def layout(self) -> None:
        cmake_layout(self, build_folder="build/conan")

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["BUILD_TESTING"] = False
        toolchain.generate()

    def build(self) -> None:
        CMake(self).configure()

    def package(self) -> None:
        CMake(self).install()

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        # CMake takes our own package file, which asks for C++20, looks for the consumer's OpenMP
        # and gives every target. One that Conan wrote could not build strida::cpu_compiled.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/strida"]
