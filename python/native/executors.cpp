// The executor that a call runs on.

#include <atomic>
#include <map>
#include <mutex>

#include "binding.hpp"

namespace binding {

#if defined(__CUDACC__) || defined(__HIP__)
namespace {

namespace gpu = strida::detail::gpu;

#if defined(__CUDACC__)
using runtime = gpu::cuda_runtime;
#else
using runtime = gpu::hip_runtime;
#endif

/// The current device's records of faults. Threads take them in turn, and so hear of their own.
class fault_table {
 public:
  explicit fault_table(runtime::stream stream) {
    if (runtime::capturing(stream)) {
      strida::detail::fail(runtime::name, "stream", "a call on this device before graph capture",
                           "a capturing stream");
    }
    records_ = runtime::allocate(size * sizeof(gpu::fault));
    alarms_ = runtime::allocate_mapped(size * sizeof(std::int32_t));
    std::vector<gpu::fault> blank(size);
    for (unsigned row = 0; row < size; ++row) {
      blank[row].alarm = alarm(row);
      *alarm(row) = 0;
    }
    runtime::copy(stream, records_.data(), blank.data(), size * sizeof(gpu::fault));
    runtime::synchronize(stream);
  }

  gpu::loan<runtime> lend_with(const gpu::allocator<runtime>& memory) const {
    static std::atomic<unsigned> threads = 0;
    thread_local const unsigned row = threads++ % size;
    return {memory, static_cast<gpu::fault*>(records_.data()) + row, alarm(row)};
  }

 private:
  static constexpr unsigned size = 256;

  std::int32_t* alarm(unsigned row) const {
    return static_cast<std::int32_t*>(alarms_.data()) + row;
  }

  strida::detail::buffer records_;
  strida::detail::buffer alarms_;
};

/// A table is never freed, since captured graphs point into it.
const fault_table& faults_of(int number, runtime::stream stream) {
  static std::mutex mutex;
  static std::vector<const fault_table*> tables(runtime::device_count());
  const std::lock_guard lock(mutex);
  if (tables.at(number) == nullptr) tables[number] = new fault_table(stream);
  return *tables[number];
}

strida::detail::buffer allocate_in_python(void* function, std::size_t bytes) {
  const nb::gil_scoped_acquire locked;
  const nb::object address = nb::handle(static_cast<PyObject*>(function))(bytes);
  return {PyLong_AsVoidPtr(address.ptr()), [](void*) {}};
}

}  // namespace

executor& executor_at(place where) {
  const auto& [number, handle, atomics, allocate] = where;
  const auto stream = reinterpret_cast<runtime::stream>(handle);  // NOLINT(*-no-int-to-ptr)
  const gpu::executor_options<runtime> options{
      stream, number, atomics ? strida::determinism::atomics : strida::determinism::exact};
  thread_local std::optional<executor> ex;
  ex.emplace(options, faults_of(number, stream).lend_with({allocate_in_python, allocate.ptr()}));
  poll_faults(*ex);
  return *ex;
}
#else
/// Each keeps its workspace from call to call.
executor& executor_at(place where) {
  thread_local std::map<place, executor> executors;
  return executors.try_emplace(where, strida::cpu::executor_options{.threads = where})
      .first->second;
}
#endif

}  // namespace binding
