// The entry point that ONNX Runtime looks for in a library of custom operators.

#include "onnx/api.hpp"
#include "onnx/stay_loaded.hpp"

namespace strida::runtime::onnx {
void add_operators(const OrtApi& api, OrtCustomOpDomain* domain);
}

#if defined(STRIDA_ONNX_CUDA)
namespace strida::cuda_bindings::onnx {
void add_operators(const OrtApi& api, OrtCustomOpDomain* domain);
}
#endif

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  using namespace strida::runtime::onnx;
  const OrtApi* const api = base->GetApi(api_version);
  if (api == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "strida needs ONNX Runtime 1.18 or later");
  return guarded(*api, [&] {
    stay_loaded();
    // It is never released: it must outlive every session, and nothing tells when they have ended.
    OrtCustomOpDomain* domain = nullptr;
    check(*api, api->CreateCustomOpDomain("ai.strida", &domain));
    add_operators(*api, domain);
#if defined(STRIDA_ONNX_CUDA)
    strida::cuda_bindings::onnx::add_operators(*api, domain);
#endif
    check(*api, api->AddCustomOpDomain(options, domain));
  });
}
