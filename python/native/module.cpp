#include <exception>
#include <map>

#include "binding.hpp"

namespace binding {

executor& executor_at(place where) {
  thread_local std::map<place, executor> executors;
#if defined(__CUDACC__)
  const strida::cuda::executor_options options{reinterpret_cast<cudaStream_t>(where.second),
                                               where.first};
  executor& ex = executors.try_emplace(where, options).first->second;
  // An idle stream costs no wait, so this is when an earlier call's bad roi is reported.
  if (strida::detail::gpu::cuda_runtime::capturing(ex.stream())) return ex;
  if (cudaStreamQuery(ex.stream()) == cudaErrorNotReady) {
    static_cast<void>(cudaGetLastError());  // It is no failure, so PyTorch must not find it.
  } else {
    ex.synchronize();  // This also reports a stream that has failed.
  }
  return ex;
#else
  return executors.try_emplace(where, strida::cpu::executor_options{.threads = where.first})
      .first->second;
#endif
}

}  // namespace binding

// The extra step expands the module's name before nanobind pastes it.
#define STRIDA_DEFINE_MODULE(name) NB_MODULE(name, module)

STRIDA_DEFINE_MODULE(STRIDA_MODULE) {
  nanobind::register_exception_translator([](const std::exception_ptr& failure, void*) {
    try {
      std::rethrow_exception(failure);
    } catch (const strida::error& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
  for (const auto define_all : binding::registration::all()) define_all(module);
}
