// Every operator's second phase runs its plan.

#include "tensors.hpp"

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): each needs a symbol of its own.
#define SECOND_PHASE(name)                                                             \
  int name(void* memory, std::uint64_t bytes, stand_in::plan* planned, void* stream) { \
    return stand_in::run_plan(__func__, memory, bytes, planned, stream);               \
  }

SECOND_PHASE(aclnnGridSampler2D)
SECOND_PHASE(aclnnGridSampler2DBackward)
SECOND_PHASE(aclnnGridSampler3D)
SECOND_PHASE(aclnnGridSampler3DBackward)
SECOND_PHASE(aclnnUpsampleNearest2d)
SECOND_PHASE(aclnnUpsampleNearest2dBackward)
SECOND_PHASE(aclnnUpsampleNearestExact2d)
SECOND_PHASE(aclnnUpsampleNearestExact2dBackward)
SECOND_PHASE(aclnnUpsampleBilinear2d)
SECOND_PHASE(aclnnUpsampleBilinear2dBackwardV2)
SECOND_PHASE(aclnnUpsampleBicubic2d)
SECOND_PHASE(aclnnUpsampleBicubic2dBackward)
SECOND_PHASE(aclnnUpsampleBilinear2dAA)
SECOND_PHASE(aclnnUpsampleBilinear2dAABackward)
SECOND_PHASE(aclnnUpsampleBicubic2dAA)
SECOND_PHASE(aclnnUpsampleBicubic2dAAGrad)
SECOND_PHASE(aclnnRoiAlignV2)
SECOND_PHASE(aclnnRoiAlignV2Backward)
SECOND_PHASE(aclnnMultiScaleDeformableAttnFunction)
SECOND_PHASE(aclnnMultiScaleDeformableAttentionGrad)
SECOND_PHASE(aclnnFlip)
SECOND_PHASE(aclnnReduceSum)
SECOND_PHASE(aclnnClampMin)
SECOND_PHASE(aclnnAdd)
SECOND_PHASE(aclnnSub)
SECOND_PHASE(aclnnAdds)
SECOND_PHASE(aclnnMul)
SECOND_PHASE(aclnnDiv)
SECOND_PHASE(aclnnMuls)
SECOND_PHASE(aclnnRelu)
SECOND_PHASE(aclnnCast)
SECOND_PHASE(aclnnInplaceCopy)
SECOND_PHASE(aclnnInplaceZero)
