#pragma once

// Everything in strida, on Huawei's NPUs. CANN is loaded at run time, so any C++ compiler will do.

#include <strida/ascend/attention.hpp>
#include <strida/ascend/box_iou.hpp>
#include <strida/ascend/executor.hpp>
#include <strida/ascend/gathers.hpp>
#include <strida/ascend/grid_sample.hpp>
#include <strida/ascend/nms.hpp>
#include <strida/ascend/pooling.hpp>
#include <strida/ascend/products.hpp>
#include <strida/ascend/ps_roi_pool.hpp>
#include <strida/ascend/ranking.hpp>
#include <strida/ascend/resize.hpp>
#include <strida/ascend/roi_align.hpp>
#include <strida/ascend/rotated_box.hpp>
#include <strida/ascend/segments.hpp>
#include <strida/ascend/sparse.hpp>
#include <strida/ascend/voxelize.hpp>
#include <strida/cpu.hpp>
