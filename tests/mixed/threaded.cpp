#include <omp.h>

#include "support/checks.hpp"

int default_threads_without_openmp();
void double_without_openmp(strida::view<float, 1> values, int threads);

namespace test {

TEST_CASE("files built with and without OpenMP share a program") {
  omp_set_num_threads(3);
  executor ex;
  CHECK(ex.threads() == 3);
  CHECK(default_threads_without_openmp() == 1);
  const placed<float, 1> values(ex, array({100000}, 1));
  strida::assign(ex, values.view, values.view * 2);
  double_without_openmp(values.view, 1);
  check_error([&] { double_without_openmp(values.view, 2); }, {"threads", "without OpenMP"});
  check_close(values.read(), array({100000}, 4));
}

}  // namespace test
