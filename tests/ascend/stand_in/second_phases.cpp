// Every operator's second phase runs its plan.

#include "tensors.hpp"

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): each needs a symbol of its own.
#define STRIDA_ACLNN(name, ...)                                                        \
  int name(void* memory, std::uint64_t bytes, stand_in::plan* planned, void* stream) { \
    return stand_in::run_plan(__func__, memory, bytes, planned, stream);               \
  }

#include <strida/ascend/kernels.inl>
