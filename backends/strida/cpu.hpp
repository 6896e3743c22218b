#pragma once

// Everything in strida, on the CPU.

#include <strida/cpu/attention.hpp>
#include <strida/cpu/bev_pool.hpp>
#include <strida/cpu/boxes3d.hpp>
#include <strida/cpu/conv2d.hpp>
#include <strida/cpu/deform_conv.hpp>
#include <strida/cpu/deform_roi_pool.hpp>
#include <strida/cpu/deformable_attention.hpp>
#include <strida/cpu/executor.hpp>
#include <strida/cpu/grid_sample.hpp>
#include <strida/cpu/interpolate.hpp>
#include <strida/cpu/matmul.hpp>
#include <strida/cpu/max_pool2d.hpp>
#include <strida/cpu/nms.hpp>
#include <strida/cpu/points.hpp>
#include <strida/cpu/ps_roi_pool.hpp>
#include <strida/cpu/roi_align.hpp>
#include <strida/cpu/roi_align_max.hpp>
#include <strida/cpu/roi_pool.hpp>
#include <strida/cpu/rotated_box.hpp>
#include <strida/cpu/scans.hpp>
#include <strida/cpu/scatter_sum.hpp>
#include <strida/cpu/segments.hpp>
#include <strida/cpu/sparse_conv.hpp>
#include <strida/cpu/sparse_max_pool3d.hpp>
#include <strida/cpu/topk.hpp>
#include <strida/cpu/upsample_bicubic2d.hpp>
#include <strida/cpu/voxelize.hpp>
#include <strida/ops.hpp>
