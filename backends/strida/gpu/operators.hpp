#pragma once

#include <strida/gpu/grid_sample.hpp>
#include <strida/gpu/ps_roi_pool.hpp>
#include <strida/gpu/rotated_box.hpp>
#include <strida/gpu/sparse_max_pool3d.hpp>
#include <strida/gpu/upsample_bicubic2d.hpp>
