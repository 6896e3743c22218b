# Shared by the scripts in this folder; source it from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
hip_packages=(hipcc libamdhip64-dev rocm-device-libs librocprim-dev)
clang_packages=(clang libclang-rt-dev libomp-dev)
arm_packages=(g++-aarch64-linux-gnu qemu-user)
windows_packages=(g++-mingw-w64-x86-64-posix wine wine64)
macos_packages=(clang lld llvm)
example_packages=(pkg-config libexif-dev liblzf-dev libstb-dev nlohmann-json3-dev)
interop_packages=(libdlpack-dev libeigen3-dev libopencv-core-dev "${example_packages[@]}")
library_packages=(libeigen3-dev libxtensor-dev libxsimd-dev)

# In its depend mode, a miss costs no second run of the preprocessor.
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} CCACHE_DEPEND=1
  export CMAKE_CUDA_COMPILER_LAUNCHER=${CMAKE_CUDA_COMPILER_LAUNCHER-ccache}
fi

# Installs the Debian or Ubuntu packages that are missing, and says which.
need() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing from the system's packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_prefix DIRECTORY PACKAGE... makes an environment of conda-forge's packages.
conda_prefix() {
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is not installed" >&2
    exit 1
  fi
  echo "Installing into $1: ${*:2}"
  micromamba create --yes --quiet --prefix "$1" -c conda-forge "${@:2}"
}

# pinned NAME DIRECTORY COMMAND fills a new DIRECTORY by COMMAND, unless it holds what pins/NAME.txt
# lists. COMMAND finds conda-forge's lines (a=1) in $conda, and pip's (a==1) in $pip.
pinned() {
  local pins=$root/scripts/pins/$1.txt conda pip
  cmp --silent "$pins" "$2/complete" && return
  mapfile -t conda < <(grep -P '^[\w-]+=[^=]' "$pins")
  mapfile -t pip < <(grep -P '^[\w-]+==' "$pins")
  rm -rf "$2"
  "$3"
  cp "$pins" "$2/complete"
}

# tools NAME puts the programs that pins/NAME.txt lists on the PATH, from an environment of their own.
tools() {
  local folder=$root/build/tools/$1
  make_tools() {
    need python3-venv python3-dev
    echo "Installing into $folder: ${pip[*]}" >&2
    python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "${pip[@]}"
    ((${#conda[@]} == 0)) || conda_prefix "$folder/conda" "${conda[@]}"
  }
  pinned "$1" "$folder" make_tools
  export PATH=$folder/bin:$folder/conda/bin:$PATH
}

# Installs ONNX Runtime's C++ package and DLPack 1, unless they are there, under $onnx_prefix.
onnx_prefix=$root/build/onnxruntime
need_onnxruntime() {
  [[ -f $onnx_prefix/complete ]] && return
  conda_prefix "$onnx_prefix" 'onnxruntime-cpp=*=*cpu*' 'dlpack>=1'
  touch "$onnx_prefix/complete"
}

# Prints the folder of its C header.
onnx_headers() { dirname "$(find -L "$onnx_prefix/include" -name onnxruntime_c_api.h)"; }

# need_cuda VERSION installs that toolkit's compiler and runtime, and sets $cuda_prefix to their folder.
need_cuda() {
  cuda_prefix=$root/build/cuda-$1
  [[ -f $cuda_prefix/complete ]] && return
  conda_prefix "$cuda_prefix" "cuda-version=$1" cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl
  touch "$cuda_prefix/complete"
}

# With these flags, the bindings take the emulator for CUDA.
emulated_bindings=(-DSTRIDA_C_CUDA '-DSTRIDA_RUNTIME_VENDOR="tests/emulated/vendor.hpp"'
  -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)

# configure NAME [CMAKE_OPTION...] prepares build/NAME.
configure() {
  need g++ cmake ninja-build
  cmake -S "$root" -B "$root/build/$1" -G Ninja --log-level=WARNING -DSTRIDA_BINDINGS=OFF "${@:2}" >/dev/null
}

# build NAME [TARGET...] builds in build/NAME. CMake runs the Ninja that it was configured with:
# another version, as a Python environment may bring, would discard the log and build it all again.
build() {
  cmake --build "$root/build/$1" -j "$(nproc)" ${2:+--target "${@:2}"}
}
