// The reference's examples for CUDA and HIP, which the emulator runs too.

#include "examples/printed.hpp"
#include "support/checks.hpp"

namespace examples {
namespace {

#if defined(__HIP__)
namespace gpu = strida::hip;
#elif defined(__CUDACC__)
namespace gpu = strida::cuda;
#else
namespace gpu {
using executor_options = strida::detail::gpu::executor_options<emulator::runtime>;
using space = emulator::runtime::space;
using test::executor, test::graph, test::stream;
}  // namespace gpu
#endif

TEST_CASE("example: cuda::executor") {
  //! [cuda::executor]
  //! [hip::executor]
  gpu::executor ex;  // gpu is strida::cuda or strida::hip
  float data[] = {1, 2, 3};
  const auto x = copy_to(ex, make_view(data, {3}));
  const auto doubled = eval(ex, x * 2);  // This only queues the work.
  CHECK(printed(copy_to_host(ex, doubled)) == "[2, 4, 6]");
  //! [hip::executor]
  //! [cuda::executor]
}

TEST_CASE("example: cuda::executor_options") {
  //! [cuda::executor_options]
  //! [hip::executor_options]
  const gpu::stream own;  // gpu is strida::cuda or strida::hip
  const gpu::executor_options options = {.stream = own, .device = 0, .allow_tf32 = true};
  const gpu::executor ex(options);
  CHECK(ex.device() == 0);
  CHECK(ex.allow_tf32());
  //! [hip::executor_options]
  //! [cuda::executor_options]
}

TEST_CASE("example: cuda::space") {
  //! [cuda::space]
  //! [hip::space]
  gpu::executor ex;  // gpu is strida::cuda or strida::hip
  auto owner = empty<float>(ex, {4});
  float* const device_pointer = owner.data();  // or memory of your own

  const auto matrix = make_view<gpu::space>(device_pointer, {2, 2});
  assign(ex, matrix, 7);
  CHECK(printed(copy_to_host(ex, owner)) == "[7, 7, 7, 7]");
  //! [hip::space]
  //! [cuda::space]
}

TEST_CASE("example: cuda::stream") {
  //! [cuda::stream]
  //! [hip::stream]
  const gpu::stream own;        // gpu is strida::cuda or strida::hip
  const gpu::executor ex{own};  // It borrows the stream.
  CHECK(ex.stream() == own.handle());
  //! [hip::stream]
  //! [cuda::stream]
}

TEST_CASE("example: cuda::graph") {
  //! [cuda::graph]
  //! [hip::graph]
  const gpu::stream own;  // gpu is strida::cuda or strida::hip
  gpu::executor ex{own};
  auto x = eval(ex, full({2}, 1));
  const gpu::graph twice(ex, [&] { assign(ex, x, x * 2); });  // recorded, and not run
  twice.replay();
  twice.replay();
  CHECK(printed(copy_to_host(ex, x)) == "[4, 4]");
  //! [hip::graph]
  //! [cuda::graph]
}

TEST_CASE("example: determinism") {
  //! [determinism]
  gpu::executor ex;  // gpu is strida::cuda or strida::hip
  CHECK(ex.determinism() == determinism::exact);
  ex.set_determinism(determinism::atomics);  // The last bits may now differ from run to run.

  float data[] = {10, 20, 30};
  int index[] = {1, 0, 1};
  const auto values = copy_to(ex, make_view(data, {3}));
  const auto places = copy_to(ex, make_view(index, {3}));
  const auto sums = eval(ex, scatter_sum(values, 0, places, 2));
  CHECK(printed(copy_to_host(ex, sums)) == "[20, 40]");
  //! [determinism]
}

}  // namespace
}  // namespace examples
