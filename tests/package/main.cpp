// A user's program: two files that both include everything, one with OpenMP and one without.

#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <strida/ascend.hpp>
#include <strida/cpu.hpp>
#include <vector>

int default_threads_without_openmp();
strida::status double_without_openmp(strida::view<float, 1> values, int threads);

static_assert(STRIDA_VERSION >= 100);

int main() {
  bool right = false;
  const strida::status outcome = strida::try_call([&] {
    omp_set_num_threads(3);
    strida::cpu::executor ex;
    std::vector<float> memory(100000, 1);
    const auto values = strida::make_view(memory.data(), {memory.size()});
    strida::assign(ex, values, values * 2);
    right = ex.threads() == 3 && default_threads_without_openmp() == 1 &&
            double_without_openmp(values, 1).ok() && !double_without_openmp(values, 2).ok() &&
            std::ranges::count(memory, 4.0F) == values.size();
  });
  std::printf("the consumer is %s %s\n", right ? "right" : "WRONG", outcome.message());
  return right ? 0 : 1;
}
