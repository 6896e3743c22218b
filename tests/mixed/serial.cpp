// Built without OpenMP, and linked with threaded.cpp.

#include <strida/cpu.hpp>

int default_threads_without_openmp() { return strida::cpu::executor().threads(); }

void double_without_openmp(strida::view<float, 1> values, int threads) {
  strida::cpu::executor ex({.threads = threads});
  strida::assign(ex, values, values * 2);
}
