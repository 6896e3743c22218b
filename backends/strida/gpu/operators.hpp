#pragma once

#include <strida/gpu/box_iou.hpp>
#include <strida/gpu/deformable_attention.hpp>
#include <strida/gpu/grid_sample.hpp>
#include <strida/gpu/interpolate.hpp>
#include <strida/gpu/nms.hpp>
#include <strida/gpu/ps_roi_pool.hpp>
#include <strida/gpu/roi_align.hpp>
#include <strida/gpu/roi_align_max.hpp>
#include <strida/gpu/rotated_box.hpp>
#include <strida/gpu/sparse_conv.hpp>
#include <strida/gpu/sparse_max_pool3d.hpp>
#include <strida/gpu/upsample_bicubic2d.hpp>
#include <strida/gpu/voxelize.hpp>
