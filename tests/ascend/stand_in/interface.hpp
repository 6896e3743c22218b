#pragma once

// What the stand-in for CANN exports. It is written apart from the adaptor's own table.

#include <cstddef>
#include <cstdint>

namespace stand_in {
struct tensor;
struct scalar;
struct list;
struct plan;
struct buffer;
struct attributes;
}  // namespace stand_in

extern "C" {

int aclInit(const char* configuration);
const char* aclGetRecentErrMsg();
const char* aclrtGetSocName();
int aclrtGetDeviceCount(std::uint32_t* count);
int aclrtSetDevice(int device);
int aclrtGetDevice(int* device);
int aclrtCreateStream(void** stream);
int aclrtSynchronizeStream(void* stream);
int aclrtDestroyStream(void* stream);
int aclrtMalloc(void** memory, std::size_t bytes, int policy);
int aclrtFree(void* memory);
int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t bytes, int kind);

stand_in::tensor* aclCreateTensor(const std::int64_t* shape, std::uint64_t rank, int type,
                                  const std::int64_t* strides, std::int64_t offset, int format,
                                  const std::int64_t* storage_shape, std::uint64_t storage_rank,
                                  void* data);
stand_in::scalar* aclCreateScalar(void* value, int type);
stand_in::list* aclCreateIntArray(const std::int64_t* values, std::uint64_t count);
stand_in::list* aclCreateBoolArray(const bool* values, std::uint64_t count);
int aclDestroyTensor(stand_in::tensor* object);
int aclDestroyScalar(stand_in::scalar* object);
int aclDestroyIntArray(stand_in::list* object);
int aclDestroyBoolArray(stand_in::list* object);
int aclDestroyAclOpExecutor(stand_in::plan* object);

stand_in::tensor* aclCreateTensorDesc(int type, int rank, const std::int64_t* shape, int format);
void aclSetTensorDescName(stand_in::tensor* object, const char* name);
void aclDestroyTensorDesc(stand_in::tensor* object);
stand_in::buffer* aclCreateDataBuffer(void* data, std::size_t bytes);
int aclDestroyDataBuffer(stand_in::buffer* object);
stand_in::attributes* aclopCreateAttr();
void aclopDestroyAttr(stand_in::attributes* object);
int aclopSetAttrInt(stand_in::attributes* object, const char* name, std::int64_t value);
int aclopSetAttrFloat(stand_in::attributes* object, const char* name, float value);
int aclopSetAttrListInt(stand_in::attributes* object, const char* name, int count,
                        const std::int64_t* values);
int aclopSetAttrListFloat(stand_in::attributes* object, const char* name, int count,
                          const float* values);
int aclSetCompileopt(int option, const char* value);
int aclopCompileAndExecute(const char* type, int inputs, stand_in::tensor* const* input_shapes,
                           stand_in::buffer* const* input_buffers, int outputs,
                           stand_in::tensor* const* output_shapes,
                           stand_in::buffer* const* output_buffers,
                           stand_in::attributes* attributes, int engine, int compile_type,
                           const char* path, void* stream);

int aclnnGridSampler2DGetWorkspaceSize(stand_in::tensor* input, stand_in::tensor* grid,
                                       std::int64_t mode, std::int64_t padding, bool align,
                                       stand_in::tensor* out, std::uint64_t* bytes,
                                       stand_in::plan** made);
int aclnnGridSampler2DBackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::tensor* input,
                                               stand_in::tensor* grid, std::int64_t mode,
                                               std::int64_t padding, bool align,
                                               stand_in::list* mask, stand_in::tensor* d_input,
                                               stand_in::tensor* d_grid, std::uint64_t* bytes,
                                               stand_in::plan** made);
int aclnnUpsampleBicubic2dGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                           bool align, double scale_h, double scale_w,
                                           stand_in::tensor* out, std::uint64_t* bytes,
                                           stand_in::plan** made);
int aclnnUpsampleBicubic2dBackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::list* size,
                                                   stand_in::list* input_shape, bool align,
                                                   double scale_h, double scale_w,
                                                   stand_in::tensor* d_input, std::uint64_t* bytes,
                                                   stand_in::plan** made);
int aclnnGridSampler3DGetWorkspaceSize(stand_in::tensor* input, stand_in::tensor* grid,
                                       std::int64_t mode, std::int64_t padding, bool align,
                                       stand_in::tensor* out, std::uint64_t* bytes,
                                       stand_in::plan** made);
int aclnnGridSampler3DBackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::tensor* input,
                                               stand_in::tensor* grid, std::int64_t mode,
                                               std::int64_t padding, bool align,
                                               stand_in::list* mask, stand_in::tensor* d_input,
                                               stand_in::tensor* d_grid, std::uint64_t* bytes,
                                               stand_in::plan** made);
int aclnnUpsampleNearest2dGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                           stand_in::tensor* out, std::uint64_t* bytes,
                                           stand_in::plan** made);
int aclnnUpsampleNearest2dBackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::list* size,
                                                   stand_in::list* input_shape, double scale_h,
                                                   double scale_w, stand_in::tensor* d_input,
                                                   std::uint64_t* bytes, stand_in::plan** made);
int aclnnUpsampleNearestExact2dGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                                double scale_h, double scale_w,
                                                stand_in::tensor* out, std::uint64_t* bytes,
                                                stand_in::plan** made);
int aclnnUpsampleNearestExact2dBackwardGetWorkspaceSize(
    stand_in::tensor* d_out, stand_in::list* size, stand_in::list* input_shape, double scale_h,
    double scale_w, stand_in::tensor* d_input, std::uint64_t* bytes, stand_in::plan** made);
int aclnnUpsampleBilinear2dGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                            bool align, double scale_h, double scale_w,
                                            stand_in::tensor* out, std::uint64_t* bytes,
                                            stand_in::plan** made);
int aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(stand_in::tensor* d_out, stand_in::list* size,
                                                      stand_in::list* input_shape, bool align,
                                                      double scale_h, double scale_w,
                                                      stand_in::tensor* d_input,
                                                      std::uint64_t* bytes, stand_in::plan** made);
int aclnnUpsampleBilinear2dAAGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                              bool align, double scale_h, double scale_w,
                                              stand_in::tensor* out, std::uint64_t* bytes,
                                              stand_in::plan** made);
int aclnnUpsampleBilinear2dAABackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::list* size,
                                                      stand_in::list* input_shape, bool align,
                                                      double scale_h, double scale_w,
                                                      stand_in::tensor* d_input,
                                                      std::uint64_t* bytes, stand_in::plan** made);
int aclnnUpsampleBicubic2dAAGetWorkspaceSize(stand_in::tensor* input, stand_in::list* size,
                                             bool align, double scale_h, double scale_w,
                                             stand_in::tensor* out, std::uint64_t* bytes,
                                             stand_in::plan** made);
int aclnnUpsampleBicubic2dAAGradGetWorkspaceSize(stand_in::tensor* d_out, stand_in::list* size,
                                                 stand_in::list* input_shape, bool align,
                                                 double scale_h, double scale_w,
                                                 stand_in::tensor* d_input, std::uint64_t* bytes,
                                                 stand_in::plan** made);
int aclnnRoiAlignV2GetWorkspaceSize(stand_in::tensor* input, stand_in::tensor* boxes,
                                    std::int64_t rows, std::int64_t cols, float scale,
                                    std::int64_t ratio, bool aligned, stand_in::tensor* out,
                                    std::uint64_t* bytes, stand_in::plan** made);
int aclnnRoiAlignV2BackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::tensor* boxes,
                                            stand_in::list* input_shape, std::int64_t rows,
                                            std::int64_t cols, float scale, std::int64_t ratio,
                                            bool aligned, stand_in::tensor* d_input,
                                            std::uint64_t* bytes, stand_in::plan** made);
int aclnnMultiScaleDeformableAttnFunctionGetWorkspaceSize(
    stand_in::tensor* value, stand_in::tensor* shapes, stand_in::tensor* starts,
    stand_in::tensor* locations, stand_in::tensor* weights, stand_in::tensor* out,
    std::uint64_t* bytes, stand_in::plan** made);
int aclnnMultiScaleDeformableAttentionGradGetWorkspaceSize(
    stand_in::tensor* value, stand_in::tensor* shapes, stand_in::tensor* starts,
    stand_in::tensor* locations, stand_in::tensor* weights, stand_in::tensor* d_out,
    stand_in::tensor* d_value, stand_in::tensor* d_locations, stand_in::tensor* d_weights,
    std::uint64_t* bytes, stand_in::plan** made);
int aclnnFlipGetWorkspaceSize(stand_in::tensor* a, stand_in::list* axes, stand_in::tensor* out,
                              std::uint64_t* bytes, stand_in::plan** made);
int aclnnReduceSumGetWorkspaceSize(stand_in::tensor* a, stand_in::list* axes, bool keeps, int type,
                                   stand_in::tensor* out, std::uint64_t* bytes,
                                   stand_in::plan** made);
int aclnnClampMinGetWorkspaceSize(stand_in::tensor* a, stand_in::scalar* least,
                                  stand_in::tensor* out, std::uint64_t* bytes,
                                  stand_in::plan** made);
int aclnnAddGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* b, stand_in::scalar* alpha,
                             stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnSubGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* b, stand_in::scalar* alpha,
                             stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnAddsGetWorkspaceSize(stand_in::tensor* a, stand_in::scalar* b, stand_in::scalar* alpha,
                              stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnMulGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* b, stand_in::tensor* out,
                             std::uint64_t* bytes, stand_in::plan** made);
int aclnnDivGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* b, stand_in::tensor* out,
                             std::uint64_t* bytes, stand_in::plan** made);
int aclnnMulsGetWorkspaceSize(stand_in::tensor* a, stand_in::scalar* b, stand_in::tensor* out,
                              std::uint64_t* bytes, stand_in::plan** made);
int aclnnReluGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* out, std::uint64_t* bytes,
                              stand_in::plan** made);
int aclnnCastGetWorkspaceSize(stand_in::tensor* a, int type, stand_in::tensor* out,
                              std::uint64_t* bytes, stand_in::plan** made);
int aclnnInplaceCopyGetWorkspaceSize(stand_in::tensor* to, stand_in::tensor* from,
                                     std::uint64_t* bytes, stand_in::plan** made);
int aclnnInplaceZeroGetWorkspaceSize(stand_in::tensor* to, std::uint64_t* bytes,
                                     stand_in::plan** made);
int aclnnSWhereGetWorkspaceSize(stand_in::tensor* condition, stand_in::tensor* a,
                                stand_in::tensor* b, stand_in::tensor* out, std::uint64_t* bytes,
                                stand_in::plan** made);
int aclnnArangeGetWorkspaceSize(stand_in::scalar* first, stand_in::scalar* end,
                                stand_in::scalar* step, stand_in::tensor* out, std::uint64_t* bytes,
                                stand_in::plan** made);
int aclnnAminGetWorkspaceSize(stand_in::tensor* x, stand_in::list* axes, bool keeps,
                              stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnAmaxGetWorkspaceSize(stand_in::tensor* x, stand_in::list* axes, bool keeps,
                              stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnSoftmaxGetWorkspaceSize(stand_in::tensor* x, std::int64_t axis, stand_in::tensor* out,
                                 std::uint64_t* bytes, stand_in::plan** made);
int aclnnLayerNormGetWorkspaceSize(stand_in::tensor* x, stand_in::list* shape,
                                   stand_in::tensor* weight, stand_in::tensor* bias, double eps,
                                   stand_in::tensor* out, stand_in::tensor* means,
                                   stand_in::tensor* scales, std::uint64_t* bytes,
                                   stand_in::plan** made);
int aclnnSortGetWorkspaceSize(stand_in::tensor* x, bool stable, std::int64_t axis, bool descending,
                              stand_in::tensor* values, stand_in::tensor* places,
                              std::uint64_t* bytes, stand_in::plan** made);
int aclnnSearchSortedGetWorkspaceSize(stand_in::tensor* sorted, stand_in::tensor* x, bool narrow,
                                      bool right, stand_in::tensor* order, stand_in::tensor* out,
                                      std::uint64_t* bytes, stand_in::plan** made);
int aclnnGatherGetWorkspaceSize(stand_in::tensor* x, std::int64_t axis, stand_in::tensor* indices,
                                stand_in::tensor* out, std::uint64_t* bytes, stand_in::plan** made);
int aclnnIndexSelectGetWorkspaceSize(stand_in::tensor* x, std::int64_t axis,
                                     stand_in::tensor* indices, stand_in::tensor* out,
                                     std::uint64_t* bytes, stand_in::plan** made);
int aclnnScatterAddGetWorkspaceSize(stand_in::tensor* x, std::int64_t axis,
                                    stand_in::tensor* indices, stand_in::tensor* terms,
                                    stand_in::tensor* out, std::uint64_t* bytes,
                                    stand_in::plan** made);
int aclnnIndexAddGetWorkspaceSize(stand_in::tensor* x, std::int64_t axis, stand_in::tensor* indices,
                                  stand_in::tensor* terms, stand_in::scalar* alpha,
                                  stand_in::tensor* out, std::uint64_t* bytes,
                                  stand_in::plan** made);
int aclnnBatchMatMulGetWorkspaceSize(stand_in::tensor* a, stand_in::tensor* b,
                                     stand_in::tensor* out, std::int8_t math, std::uint64_t* bytes,
                                     stand_in::plan** made);
int aclnnConvolutionGetWorkspaceSize(stand_in::tensor* x, stand_in::tensor* weight,
                                     stand_in::tensor* bias, stand_in::list* stride,
                                     stand_in::list* padding, stand_in::list* dilation,
                                     bool transposed, stand_in::list* extra, std::int64_t groups,
                                     stand_in::tensor* out, std::int8_t math, std::uint64_t* bytes,
                                     stand_in::plan** made);
int aclnnConvolutionBackwardGetWorkspaceSize(
    stand_in::tensor* d_out, stand_in::tensor* x, stand_in::tensor* weight, stand_in::list* bias,
    stand_in::list* stride, stand_in::list* padding, stand_in::list* dilation, bool transposed,
    stand_in::list* extra, int groups, stand_in::list* mask, std::int8_t math,
    stand_in::tensor* d_x, stand_in::tensor* d_weight, stand_in::tensor* d_bias,
    std::uint64_t* bytes, stand_in::plan** made);
int aclnnMaxPoolGetWorkspaceSize(stand_in::tensor* x, stand_in::list* size, stand_in::list* stride,
                                 std::int64_t automatic, stand_in::list* padding,
                                 stand_in::list* dilation, std::int64_t ceil_mode,
                                 stand_in::tensor* out, std::uint64_t* bytes,
                                 stand_in::plan** made);
int aclnnAvgPool2dGetWorkspaceSize(stand_in::tensor* x, stand_in::list* size,
                                   stand_in::list* stride, stand_in::list* padding, bool ceil_mode,
                                   bool counts_padding, std::int64_t divisor, std::int8_t math,
                                   stand_in::tensor* out, std::uint64_t* bytes,
                                   stand_in::plan** made);
int aclnnAvgPool2dBackwardGetWorkspaceSize(stand_in::tensor* d_out, stand_in::tensor* x,
                                           stand_in::list* size, stand_in::list* stride,
                                           stand_in::list* padding, bool ceil_mode,
                                           bool counts_padding, std::int64_t divisor,
                                           std::int8_t math, stand_in::tensor* d_x,
                                           std::uint64_t* bytes, stand_in::plan** made);

using unary_phase = int(stand_in::tensor* x, stand_in::tensor* out, std::uint64_t* bytes,
                        stand_in::plan** made);
unary_phase aclnnAbsGetWorkspaceSize, aclnnSinGetWorkspaceSize, aclnnCosGetWorkspaceSize,
    aclnnTanGetWorkspaceSize, aclnnAsinGetWorkspaceSize, aclnnAcosGetWorkspaceSize,
    aclnnAtanGetWorkspaceSize, aclnnSinhGetWorkspaceSize, aclnnCoshGetWorkspaceSize,
    aclnnAsinhGetWorkspaceSize, aclnnAcoshGetWorkspaceSize, aclnnAtanhGetWorkspaceSize,
    aclnnLog1pGetWorkspaceSize, aclnnCeilGetWorkspaceSize, aclnnTruncGetWorkspaceSize,
    aclnnExpm1GetWorkspaceSize, aclnnSigmoidGetWorkspaceSize, aclnnRoundGetWorkspaceSize,
    aclnnFloorGetWorkspaceSize, aclnnSqrtGetWorkspaceSize, aclnnTanhGetWorkspaceSize,
    aclnnErfGetWorkspaceSize, aclnnExpGetWorkspaceSize, aclnnLogGetWorkspaceSize,
    aclnnLog2GetWorkspaceSize, aclnnLog10GetWorkspaceSize, aclnnSignbitGetWorkspaceSize;

using binary_phase = int(stand_in::tensor* x, stand_in::tensor* y, stand_in::tensor* out,
                         std::uint64_t* bytes, stand_in::plan** made);
binary_phase aclnnAtan2GetWorkspaceSize, aclnnPowTensorTensorGetWorkspaceSize,
    aclnnRemainderTensorTensorGetWorkspaceSize, aclnnFloorDivideGetWorkspaceSize,
    aclnnMinimumGetWorkspaceSize, aclnnMaximumGetWorkspaceSize, aclnnLeTensorGetWorkspaceSize,
    aclnnLtTensorGetWorkspaceSize, aclnnEqTensorGetWorkspaceSize, aclnnNeTensorGetWorkspaceSize,
    aclnnBitwiseAndTensorGetWorkspaceSize, aclnnBitwiseOrTensorGetWorkspaceSize,
    aclnnBitwiseXorTensorGetWorkspaceSize;

using second_phase = int(void* workspace, std::uint64_t bytes, stand_in::plan* planned,
                         void* stream);
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): only the names come from the adaptor's table.
#define STRIDA_ACLNN(name, ...) second_phase name;
#include <strida/ascend/kernels.inl>
#undef STRIDA_ACLNN

// These steer and watch the stand-in. CANN has none of them.

/// Makes the call of this number fail, counting from the next as 1. With 0, none fails.
void stand_in_fail_call(int number);
/// The name of the call that was made to fail, or null.
const char* stand_in_failed_call();
/// Allocations, streams and descriptors.
int stand_in_live_objects();
/// How often a rule was broken.
int stand_in_refusals();
int stand_in_calls_to(const char* function);
void stand_in_set_chip(const char* name);
}
