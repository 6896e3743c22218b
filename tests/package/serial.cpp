// Built without OpenMP, and linked with main.cpp.

#include <strida/ascend.hpp>
#include <strida/cpu.hpp>

int default_threads_without_openmp() { return strida::cpu::executor().threads(); }

strida::status double_without_openmp(strida::view<float, 1> values, int threads) {
  return strida::try_call([&] {
    strida::cpu::executor ex({.threads = threads});
    strida::assign(ex, values, values * 2);
  });
}
