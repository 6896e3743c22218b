# Shared by the checks that compile for another system; source it from bash.

source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"
unset STRIDA_CPU_LIBRARY

fail() { echo "error: $1" >&2 && exit 1; }

# The libraries that are headers alone are copied to this prefix, since /usr/include also holds the
# headers of Linux's C library.
need doctest-dev "${interop_packages[@]}"
borrowed=$root/build/$(basename "$0")/usr
mkdir -p "$borrowed"
cp -ru --parents /usr/include/{doctest,dlpack,nlohmann} /usr/lib/cmake/doctest "$borrowed/.."
sed -i "s|\"/usr\"|\"$borrowed\"|" "$borrowed/lib/cmake/doctest/doctestTargets.cmake"

flags=(-std=c++20 -Iinclude -Ibackends -isystem "$borrowed/include" -isystem/usr/include/{eigen3,opencv4}
  -Wall -Wextra -Werror)
optional_headers=($(cd include && echo strida/{interop,io}/*))

declared_functions() { grep -oP '\bstrida_\w+(?=\()' include/strida/c.h | sort -u; }
