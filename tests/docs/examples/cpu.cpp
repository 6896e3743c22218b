// The CPU's executor.

#include <functional>
#include <thread>
#include <vector>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "cpu::executor") {
  //! [cpu::executor]
  cpu::executor own;  // It keeps its workspace from call to call.
  float data[] = {4, 9};
  const auto x = make_view(data, {2});
  const auto root = share(sqrt(x));
  CHECK(printed(eval(own, root + root)) == "[4, 6]");
  CHECK(own.workspace_capacity() > 0);

  own.release_workspace();
  CHECK(own.workspace_capacity() == 0);
  //! [cpu::executor]
}

TEST_CASE_FIXTURE(example, "cpu::executor_options") {
  //! [cpu::executor_options]
  const cpu::executor_options options = {.threads = 1};
  const cpu::executor serial(options);
  CHECK(serial.threads() == 1);
  //! [cpu::executor_options]
}

TEST_CASE_FIXTURE(example, "cpu::space") {
  //! [cpu::space]
  const tensor<float, 1, cpu::space> ones = eval(ex, full({2}, 1));
  CHECK(ones(1) == 1);  // It is the host's own memory.
  //! [cpu::space]
}

TEST_CASE_FIXTURE(example, "cpu::instruction_set") {
  //! [cpu::instruction_set]
  const cpu::executor narrow({.instructions = cpu::instruction_set::baseline});
  CHECK(narrow.instructions() == cpu::instruction_set::baseline);
  CHECK(ex.instructions() != cpu::instruction_set::best);  // It names the set that was chosen.
  //! [cpu::instruction_set]
}

TEST_CASE_FIXTURE(example, "cpu::supports") {
  //! [cpu::supports]
  CHECK(cpu::supports(cpu::instruction_set::baseline));  // on every processor
  CHECK(cpu::supports(ex.instructions()));
  //! [cpu::supports]
}

TEST_CASE_FIXTURE(example, "cpu::parallel_for") {
  //! [cpu::parallel_for]
  int loops = 0;
  const cpu::parallel_for on_threads = [&](int count, const std::function<void(int)>& body) {
    std::vector<std::thread> threads(count);
    for (int i = 0; i < count; ++i) threads[i] = std::thread(body, i);
    for (auto& thread : threads) thread.join();
    ++loops;
  };
  cpu::executor own({.threads = 2, .parallel_for = on_threads});
  const auto ones = eval(own, full({1 << 20}, 1));
  CHECK(item(own, sum(ones)) == 1 << 20);
  CHECK(loops > 0);
  //! [cpu::parallel_for]
}

}  // namespace
}  // namespace examples
