// Holds the adaptor's function types and numbers to a set of headers. Compiling it is the test.
//   CHECK_ACL     the vendor's acl/ headers, from a toolkit or from the torch-npu wheel
//   CHECK_ACLNN   its aclnn headers too, which only a toolkit has
//   neither       the stand-in's declarations

#include <strida/ascend/cann.hpp>
#include <type_traits>

#if defined(CHECK_ACL)
#include <acl/acl.h>
#include <acl/acl_op_compiler.h>
#else
#include "stand_in/interface.hpp"
#endif
#if defined(CHECK_ACLNN)
#include <aclnn/acl_meta.h>
#include <aclnnop/aclnn_abs.h>
#include <aclnnop/aclnn_acos.h>
#include <aclnnop/aclnn_acosh.h>
#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_amax.h>
#include <aclnnop/aclnn_amin.h>
#include <aclnnop/aclnn_arange.h>
#include <aclnnop/aclnn_asin.h>
#include <aclnnop/aclnn_asinh.h>
#include <aclnnop/aclnn_atan.h>
#include <aclnnop/aclnn_atan2.h>
#include <aclnnop/aclnn_atanh.h>
#include <aclnnop/aclnn_avgpool2d.h>
#include <aclnnop/aclnn_avgpool2d_backward.h>
#include <aclnnop/aclnn_batch_matmul.h>
#include <aclnnop/aclnn_bitwise_and_tensor.h>
#include <aclnnop/aclnn_bitwise_or_tensor.h>
#include <aclnnop/aclnn_bitwise_xor_tensor.h>
#include <aclnnop/aclnn_cast.h>
#include <aclnnop/aclnn_ceil.h>
#include <aclnnop/aclnn_clamp.h>
#include <aclnnop/aclnn_convolution.h>
#include <aclnnop/aclnn_convolution_backward.h>
#include <aclnnop/aclnn_copy.h>
#include <aclnnop/aclnn_cos.h>
#include <aclnnop/aclnn_cosh.h>
#include <aclnnop/aclnn_div.h>
#include <aclnnop/aclnn_eq_tensor.h>
#include <aclnnop/aclnn_erf.h>
#include <aclnnop/aclnn_exp.h>
#include <aclnnop/aclnn_expm1.h>
#include <aclnnop/aclnn_flip.h>
#include <aclnnop/aclnn_floor.h>
#include <aclnnop/aclnn_floor_divide.h>
#include <aclnnop/aclnn_gather.h>
#include <aclnnop/aclnn_grid_sampler2d.h>
#include <aclnnop/aclnn_grid_sampler2d_backward.h>
#include <aclnnop/aclnn_grid_sampler3d.h>
#include <aclnnop/aclnn_grid_sampler3d_backward.h>
#include <aclnnop/aclnn_index_add.h>
#include <aclnnop/aclnn_index_select.h>
#include <aclnnop/aclnn_layer_norm.h>
#include <aclnnop/aclnn_le_tensor.h>
#include <aclnnop/aclnn_log.h>
#include <aclnnop/aclnn_log10.h>
#include <aclnnop/aclnn_log1p.h>
#include <aclnnop/aclnn_log2.h>
#include <aclnnop/aclnn_lt_tensor.h>
#include <aclnnop/aclnn_max_pool.h>
#include <aclnnop/aclnn_maximum.h>
#include <aclnnop/aclnn_minimum.h>
#include <aclnnop/aclnn_mul.h>
#include <aclnnop/aclnn_multi_scale_deformable_attention_grad.h>
#include <aclnnop/aclnn_multi_scale_deformable_attn_function.h>
#include <aclnnop/aclnn_ne_tensor.h>
#include <aclnnop/aclnn_pow_tensor_tensor.h>
#include <aclnnop/aclnn_reduce_sum.h>
#include <aclnnop/aclnn_relu.h>
#include <aclnnop/aclnn_remainder.h>
#include <aclnnop/aclnn_roi_align_v2.h>
#include <aclnnop/aclnn_roi_align_v2_backward.h>
#include <aclnnop/aclnn_round.h>
#include <aclnnop/aclnn_s_where.h>
#include <aclnnop/aclnn_scatter_add.h>
#include <aclnnop/aclnn_searchsorted.h>
#include <aclnnop/aclnn_sigmoid.h>
#include <aclnnop/aclnn_signbit.h>
#include <aclnnop/aclnn_sin.h>
#include <aclnnop/aclnn_sinh.h>
#include <aclnnop/aclnn_softmax.h>
#include <aclnnop/aclnn_sort.h>
#include <aclnnop/aclnn_sqrt.h>
#include <aclnnop/aclnn_sub.h>
#include <aclnnop/aclnn_tan.h>
#include <aclnnop/aclnn_tanh.h>
#include <aclnnop/aclnn_trunc.h>
#include <aclnnop/aclnn_upsample_bicubic2d_aa.h>
#include <aclnnop/aclnn_upsample_bicubic2d_aa_grad.h>
#include <aclnnop/aclnn_upsample_bicubic_2d.h>
#include <aclnnop/aclnn_upsample_bicubic_2d_backward.h>
#include <aclnnop/aclnn_upsample_bilinear2d_aa.h>
#include <aclnnop/aclnn_upsample_bilinear2d_aa_backward.h>
#include <aclnnop/aclnn_upsample_bilinear_2d.h>
#include <aclnnop/aclnn_upsample_bilinear_2d_backward_v2.h>
#include <aclnnop/aclnn_upsample_nearest_2d.h>
#include <aclnnop/aclnn_upsample_nearest_2d_backward.h>
#include <aclnnop/aclnn_upsample_nearest_exact2d.h>
#include <aclnnop/aclnn_upsample_nearest_exact2d_backward.h>
#include <aclnnop/aclnn_zero.h>
#endif

namespace strida::detail::ascend {

/// Types agree if they are the same but for const, enums for ints, and void* for any handle.
template <class Ours, class Theirs>
constexpr bool same_in_c() {
  using ours = std::remove_const_t<Ours>;
  using theirs = std::remove_const_t<Theirs>;
  if constexpr (std::is_pointer_v<ours> && std::is_pointer_v<theirs>) {
    return (std::is_same_v<ours, handle> && std::is_class_v<std::remove_pointer_t<theirs>>) ||
           same_in_c<std::remove_pointer_t<ours>, std::remove_pointer_t<theirs>>();
  } else if constexpr (std::is_enum_v<ours>) {
    return (std::is_enum_v<theirs> ||
            std::is_same_v<theirs, std::underlying_type_t<ours>>)&&sizeof(ours) == sizeof(theirs);
  } else {
    return std::is_same_v<ours, theirs>;
  }
}

template <class Result, class... Ours, class TheirResult, class... Theirs>
constexpr bool agrees(Result (*)(Ours...), TheirResult (*)(Theirs...)) {
  return same_in_c<Result, TheirResult>() && (same_in_c<Ours, Theirs>() && ...);
}

template <class Signature, class Theirs>
constexpr bool agrees(symbol<Signature> cann::*, Theirs* theirs) {
  return agrees(static_cast<Signature*>(nullptr), theirs);
}

template <class Operator, class Plan, class Run>
constexpr bool agrees(Operator cann::*, Plan* plan, Run* run) {
  return agrees(static_cast<typename decltype(Operator::plan)::signature*>(nullptr), plan) &&
         agrees(static_cast<typename decltype(Operator::run)::signature*>(nullptr), run);
}

static_assert(!agrees(&cann::aclopSetAttrInt, &::aclopSetAttrFloat));
static_assert(!agrees(&cann::aclopSetAttrListInt, &::aclopSetAttrListFloat));

static_assert(agrees(&cann::aclInit, &::aclInit));
static_assert(agrees(&cann::aclGetRecentErrMsg, &::aclGetRecentErrMsg));
static_assert(agrees(&cann::aclrtGetSocName, &::aclrtGetSocName));
static_assert(agrees(&cann::aclrtGetDeviceCount, &::aclrtGetDeviceCount));
static_assert(agrees(&cann::aclrtSetDevice, &::aclrtSetDevice));
static_assert(agrees(&cann::aclrtGetDevice, &::aclrtGetDevice));
static_assert(agrees(&cann::aclrtCreateStream, &::aclrtCreateStream));
static_assert(agrees(&cann::aclrtSynchronizeStream, &::aclrtSynchronizeStream));
static_assert(agrees(&cann::aclrtDestroyStream, &::aclrtDestroyStream));
static_assert(agrees(&cann::aclrtMalloc, &::aclrtMalloc));
static_assert(agrees(&cann::aclrtFree, &::aclrtFree));
static_assert(agrees(&cann::aclrtMemcpy, &::aclrtMemcpy));
static_assert(agrees(&cann::aclCreateTensorDesc, &::aclCreateTensorDesc));
static_assert(agrees(&cann::aclSetTensorDescName, &::aclSetTensorDescName));
static_assert(agrees(&cann::aclDestroyTensorDesc, &::aclDestroyTensorDesc));
static_assert(agrees(&cann::aclCreateDataBuffer, &::aclCreateDataBuffer));
static_assert(agrees(&cann::aclDestroyDataBuffer, &::aclDestroyDataBuffer));
static_assert(agrees(&cann::aclopCreateAttr, &::aclopCreateAttr));
static_assert(agrees(&cann::aclopDestroyAttr, &::aclopDestroyAttr));
static_assert(agrees(&cann::aclopSetAttrInt, &::aclopSetAttrInt));
static_assert(agrees(&cann::aclopSetAttrFloat, &::aclopSetAttrFloat));
static_assert(agrees(&cann::aclopSetAttrListInt, &::aclopSetAttrListInt));
static_assert(agrees(&cann::aclopSetAttrListFloat, &::aclopSetAttrListFloat));
static_assert(agrees(&cann::aclSetCompileopt, &::aclSetCompileopt));
static_assert(agrees(&cann::aclopCompileAndExecute, &::aclopCompileAndExecute));

#if defined(CHECK_ACL)
static_assert(static_cast<int>(data_type::float32) == ACL_FLOAT);
static_assert(static_cast<int>(data_type::float16) == ACL_FLOAT16);
static_assert(static_cast<int>(data_type::int32) == ACL_INT32);
static_assert(static_cast<int>(data_type::int8) == ACL_INT8);
static_assert(static_cast<int>(data_type::int16) == ACL_INT16);
static_assert(static_cast<int>(data_type::uint8) == ACL_UINT8);
static_assert(static_cast<int>(data_type::uint16) == ACL_UINT16);
static_assert(static_cast<int>(data_type::int64) == ACL_INT64);
static_assert(static_cast<int>(data_type::float64) == ACL_DOUBLE);
static_assert(static_cast<int>(data_type::boolean) == ACL_BOOL);
static_assert(static_cast<int>(data_type::bfloat16) == ACL_BF16);
static_assert(static_cast<int>(data_format::nchw) == ACL_FORMAT_NCHW);
static_assert(static_cast<int>(data_format::nd) == ACL_FORMAT_ND);
static_assert(static_cast<int>(copy_kind::to_device) == ACL_MEMCPY_HOST_TO_DEVICE);
static_assert(static_cast<int>(copy_kind::to_host) == ACL_MEMCPY_DEVICE_TO_HOST);
static_assert(static_cast<int>(malloc_policy::huge_first) == ACL_MEM_MALLOC_HUGE_FIRST);
static_assert(static_cast<int>(compile_option::precision_mode) == ACL_PRECISION_MODE);
static_assert(static_cast<int>(compile_option::jit_compile) == ACL_OP_JIT_COMPILE);
static_assert(static_cast<int>(engine::system) == ACL_ENGINE_SYS);
static_assert(static_cast<int>(compile_type::system) == ACL_COMPILE_SYS);
static_assert(already_initialised == ACL_ERROR_REPEAT_INITIALIZE);
#endif

#if defined(CHECK_ACLNN) || !defined(CHECK_ACL)
static_assert(agrees(&cann::aclCreateTensor, &::aclCreateTensor));
static_assert(agrees(&cann::aclCreateScalar, &::aclCreateScalar));
static_assert(agrees(&cann::aclCreateIntArray, &::aclCreateIntArray));
static_assert(agrees(&cann::aclCreateBoolArray, &::aclCreateBoolArray));
static_assert(agrees(&cann::aclDestroyTensor, &::aclDestroyTensor));
static_assert(agrees(&cann::aclDestroyScalar, &::aclDestroyScalar));
static_assert(agrees(&cann::aclDestroyIntArray, &::aclDestroyIntArray));
static_assert(agrees(&cann::aclDestroyBoolArray, &::aclDestroyBoolArray));
static_assert(agrees(&cann::aclDestroyAclOpExecutor, &::aclDestroyAclOpExecutor));

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): it pastes each operator's two names.
#define STRIDA_ACLNN(name, ...) \
  static_assert(agrees(&cann::name, &::name##GetWorkspaceSize, &::name));
#include <strida/ascend/kernels.inl>
#endif

}  // namespace strida::detail::ascend
