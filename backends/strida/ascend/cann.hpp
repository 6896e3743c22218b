#pragma once

// The part of CANN's C interface that the adaptor calls. tests/ascend/signatures.cpp holds these
// types and numbers to the vendor's headers.

#include <cstddef>
#include <cstdint>
#include <strida/ascend/libraries.hpp>
#include <string>
#include <utility>

namespace strida::detail::ascend {

using std::int32_t, std::int64_t, std::size_t, std::uint64_t;
using status = int32_t;
using handle = void*;
using text = const char*;

enum class data_type {
  float32 = 0,
  float16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  uint16 = 7,
  int64 = 9,
  float64 = 11,
  boolean = 12,
  bfloat16 = 27
};
enum class data_format { nchw = 0, nd = 2 };
enum class copy_kind { to_device = 1, to_host = 2 };
enum class malloc_policy { huge_first = 0 };
enum class compile_option { precision_mode = 0, jit_compile = 10 };
enum class engine { system = 0 };
enum class compile_type { system = 0 };

inline constexpr status already_initialised = 100002;

template <class Signature>
struct symbol {
  using signature = Signature;

  symbol(const libraries& from, std::string symbol_name, bool required = true)
      : name(std::move(symbol_name)), address(reinterpret_cast<Signature*>(from.find(name))) {
    if (required && address == nullptr)
      fail(executor_name, "CANN", join("the symbol ", name), "libraries without it");
  }

  std::string name;
  Signature* address;
};

/// An aclnn operator's two phases. Some chips' libraries lack some operators.
template <class... Parameters>
struct two_phase {
  two_phase(const libraries& from, const std::string& name)
      : plan(from, name + "GetWorkspaceSize", false), run(from, name, false) {}

  bool present() const { return plan.address != nullptr && run.address != nullptr; }

  symbol<status(Parameters..., uint64_t*, handle*)> plan;
  symbol<status(void*, uint64_t, handle, handle)> run;
};

using sampler = two_phase<handle, handle, int64_t, int64_t, bool, handle>;
using sampler_adjoint =
    two_phase<handle, handle, handle, int64_t, int64_t, bool, handle, handle, handle>;
using filter = two_phase<handle, handle, bool, double, double, handle>;
using filter_adjoint = two_phase<handle, handle, handle, bool, double, double, handle>;
using nearest_adjoint = two_phase<handle, handle, handle, double, double, handle>;

struct cann {
  libraries all;

  symbol<status(text)> aclInit{all, "aclInit"};
  symbol<text()> aclGetRecentErrMsg{all, "aclGetRecentErrMsg"};
  symbol<text()> aclrtGetSocName{all, "aclrtGetSocName"};
  symbol<status(std::uint32_t*)> aclrtGetDeviceCount{all, "aclrtGetDeviceCount"};
  symbol<status(int32_t)> aclrtSetDevice{all, "aclrtSetDevice"};
  symbol<status(int32_t*)> aclrtGetDevice{all, "aclrtGetDevice"};
  symbol<status(handle*)> aclrtCreateStream{all, "aclrtCreateStream"};
  symbol<status(handle)> aclrtSynchronizeStream{all, "aclrtSynchronizeStream"};
  symbol<status(handle)> aclrtDestroyStream{all, "aclrtDestroyStream"};
  symbol<status(void**, size_t, malloc_policy)> aclrtMalloc{all, "aclrtMalloc"};
  symbol<status(void*)> aclrtFree{all, "aclrtFree"};
  symbol<status(void*, size_t, const void*, size_t, copy_kind)> aclrtMemcpy{all, "aclrtMemcpy"};

  symbol<handle(data_type, int, const int64_t*, data_format)> aclCreateTensorDesc{
      all, "aclCreateTensorDesc"};
  symbol<void(handle, text)> aclSetTensorDescName{all, "aclSetTensorDescName"};
  symbol<void(handle)> aclDestroyTensorDesc{all, "aclDestroyTensorDesc"};
  symbol<handle(void*, size_t)> aclCreateDataBuffer{all, "aclCreateDataBuffer"};
  symbol<status(handle)> aclDestroyDataBuffer{all, "aclDestroyDataBuffer"};
  symbol<handle()> aclopCreateAttr{all, "aclopCreateAttr"};
  symbol<void(handle)> aclopDestroyAttr{all, "aclopDestroyAttr"};
  symbol<status(handle, text, int64_t)> aclopSetAttrInt{all, "aclopSetAttrInt"};
  symbol<status(handle, text, float)> aclopSetAttrFloat{all, "aclopSetAttrFloat"};
  symbol<status(handle, text, int, const int64_t*)> aclopSetAttrListInt{all, "aclopSetAttrListInt"};
  symbol<status(handle, text, int, const float*)> aclopSetAttrListFloat{all,
                                                                        "aclopSetAttrListFloat"};
  symbol<status(compile_option, text)> aclSetCompileopt{all, "aclSetCompileopt"};
  symbol<status(text, int, const handle*, const handle*, int, const handle*, const handle*, handle,
                engine, compile_type, text, handle)>
      aclopCompileAndExecute{all, "aclopCompileAndExecute"};

  symbol<handle(const int64_t*, uint64_t, data_type, const int64_t*, int64_t, data_format,
                const int64_t*, uint64_t, void*)>
      aclCreateTensor{all, "aclCreateTensor"};
  symbol<handle(void*, data_type)> aclCreateScalar{all, "aclCreateScalar"};
  symbol<handle(const int64_t*, uint64_t)> aclCreateIntArray{all, "aclCreateIntArray"};
  symbol<handle(const bool*, uint64_t)> aclCreateBoolArray{all, "aclCreateBoolArray"};
  symbol<status(handle)> aclDestroyTensor{all, "aclDestroyTensor"};
  symbol<status(handle)> aclDestroyScalar{all, "aclDestroyScalar"};
  symbol<status(handle)> aclDestroyIntArray{all, "aclDestroyIntArray"};
  symbol<status(handle)> aclDestroyBoolArray{all, "aclDestroyBoolArray"};
  symbol<status(handle)> aclDestroyAclOpExecutor{all, "aclDestroyAclOpExecutor"};

  sampler aclnnGridSampler2D{all, "aclnnGridSampler2D"};
  sampler_adjoint aclnnGridSampler2DBackward{all, "aclnnGridSampler2DBackward"};
  sampler aclnnGridSampler3D{all, "aclnnGridSampler3D"};
  sampler_adjoint aclnnGridSampler3DBackward{all, "aclnnGridSampler3DBackward"};
  two_phase<handle, handle, handle> aclnnUpsampleNearest2d{all, "aclnnUpsampleNearest2d"};
  nearest_adjoint aclnnUpsampleNearest2dBackward{all, "aclnnUpsampleNearest2dBackward"};
  two_phase<handle, handle, double, double, handle> aclnnUpsampleNearestExact2d{
      all, "aclnnUpsampleNearestExact2d"};
  nearest_adjoint aclnnUpsampleNearestExact2dBackward{all, "aclnnUpsampleNearestExact2dBackward"};
  filter aclnnUpsampleBilinear2d{all, "aclnnUpsampleBilinear2d"};
  filter_adjoint aclnnUpsampleBilinear2dBackwardV2{all, "aclnnUpsampleBilinear2dBackwardV2"};
  filter aclnnUpsampleBicubic2d{all, "aclnnUpsampleBicubic2d"};
  filter_adjoint aclnnUpsampleBicubic2dBackward{all, "aclnnUpsampleBicubic2dBackward"};
  filter aclnnUpsampleBilinear2dAA{all, "aclnnUpsampleBilinear2dAA"};
  filter_adjoint aclnnUpsampleBilinear2dAABackward{all, "aclnnUpsampleBilinear2dAABackward"};
  filter aclnnUpsampleBicubic2dAA{all, "aclnnUpsampleBicubic2dAA"};
  filter_adjoint aclnnUpsampleBicubic2dAAGrad{all, "aclnnUpsampleBicubic2dAAGrad"};
  two_phase<handle, handle, int64_t, int64_t, float, int64_t, bool, handle> aclnnRoiAlignV2{
      all, "aclnnRoiAlignV2"};
  two_phase<handle, handle, handle, int64_t, int64_t, float, int64_t, bool, handle>
      aclnnRoiAlignV2Backward{all, "aclnnRoiAlignV2Backward"};
  two_phase<handle, handle, handle, handle, handle, handle> aclnnMultiScaleDeformableAttnFunction{
      all, "aclnnMultiScaleDeformableAttnFunction"};
  two_phase<handle, handle, handle, handle, handle, handle, handle, handle, handle>
      aclnnMultiScaleDeformableAttentionGrad{all, "aclnnMultiScaleDeformableAttentionGrad"};
  two_phase<handle, handle, handle> aclnnFlip{all, "aclnnFlip"};
  two_phase<handle, handle, bool, data_type, handle> aclnnReduceSum{all, "aclnnReduceSum"};
  two_phase<handle, handle, handle> aclnnClampMin{all, "aclnnClampMin"};
  two_phase<handle, handle, handle, handle> aclnnAdd{all, "aclnnAdd"};
  two_phase<handle, handle, handle, handle> aclnnSub{all, "aclnnSub"};
  two_phase<handle, handle, handle, handle> aclnnAdds{all, "aclnnAdds"};
  two_phase<handle, handle, handle> aclnnMul{all, "aclnnMul"};
  two_phase<handle, handle, handle> aclnnDiv{all, "aclnnDiv"};
  two_phase<handle, handle, handle> aclnnMuls{all, "aclnnMuls"};
  two_phase<handle, handle> aclnnRelu{all, "aclnnRelu"};
  two_phase<handle, data_type, handle> aclnnCast{all, "aclnnCast"};
  two_phase<handle, handle> aclnnInplaceCopy{all, "aclnnInplaceCopy"};
  two_phase<handle> aclnnInplaceZero{all, "aclnnInplaceZero"};
};

}  // namespace strida::detail::ascend
