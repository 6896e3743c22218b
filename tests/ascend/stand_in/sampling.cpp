// The aclnn operators that sample and resize, computed by the tests' references.

#include "reference/sampling.hpp"

#include <cmath>

#include "tensors.hpp"

using namespace stand_in;

namespace {

reference::sampling checked_sampling(const tensor& input, const tensor& grid, const tensor& out,
                                     std::int64_t mode, std::int64_t padding, bool align) {
  require(input.shape.size() == 4 && grid.shape.size() == 4 && grid.shape[0] == input.shape[0] &&
              grid.shape[3] == 2,
          "bad input or grid");
  require(out.shape == extents{input.shape[0], input.shape[1], grid.shape[1], grid.shape[2]},
          "bad output shape");
  require(input.type == grid.type && input.type == out.type, "the types differ");
  require(input.shape[2] * input.shape[3] < std::int64_t{1} << 31, "the plane is too large");
  require(mode >= 0 && mode <= 2 && padding >= 0 && padding <= 2, "bad mode or padding");
  require(chip() != "Ascend910A" || (mode != 2 && input.type != bfloat16), "not on the 910");
  return {static_cast<int>(mode), static_cast<int>(padding), align};
}

void check_resizing(const tensor& input, const tensor& out, const list& size, double scale_h,
                    double scale_w) {
  require(input.shape.size() == 4 && input.format == nchw && input.type == out.type &&
              input.type != float64,
          "bad input");
  require(size.values.size() == 2 &&
              out.shape == extents{input.shape[0], input.shape[1], size.values[0], size.values[1]},
          "bad output shape");
  for (int axis = 0; axis < 4; ++axis) {
    require(input.shape[axis] <= 1 << 20 && out.shape[axis] <= 1 << 20, "an extent is too large");
    const double scale = axis == 2 ? scale_h : axis == 3 ? scale_w : 0;
    require(scale == 0 || std::floor(static_cast<double>(input.shape[axis]) * scale) ==
                              static_cast<double>(out.shape[axis]),
            "the scale conflicts with the size");
  }
}

}  // namespace

int aclnnGridSampler2DGetWorkspaceSize(tensor* input, tensor* grid, std::int64_t mode,
                                       std::int64_t padding, bool align, tensor* out,
                                       std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    const auto how = checked_sampling(known(input), known(grid), known(out), mode, padding, align);
    return [how, x = *input, g = *grid, y = writable(out)] {
      y.write(reference::grid_sample(x.array(), g.array(), reference::array(y.shape), how).out);
    };
  });
}

int aclnnGridSampler2DBackwardGetWorkspaceSize(tensor* d_out, tensor* input, tensor* grid,
                                               std::int64_t mode, std::int64_t padding, bool align,
                                               list* mask, tensor* d_input, tensor* d_grid,
                                               std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    const auto how =
        checked_sampling(known(input), known(grid), known(d_out), mode, padding, align);
    require(!chip().starts_with("Ascend310"), "not on the 310");
    require(known(mask).values.size() == 2 && known(d_input).shape == input->shape &&
                known(d_grid).shape == grid->shape,
            "bad gradients");
    return [how, x = *input, g = *grid, dy = *d_out, wanted = mask->values, dx = writable(d_input),
            dg = writable(d_grid)] {
      const auto result = reference::grid_sample(x.array(), g.array(), dy.array(), how);
      // Nothing says that an output which is masked off is left alone.
      dx.write(wanted[0] != 0 ? result.d_input : reference::array(dx.shape, NAN));
      dg.write(wanted[1] != 0 ? result.d_grid : reference::array(dg.shape, NAN));
    };
  });
}

int aclnnUpsampleBicubic2dGetWorkspaceSize(tensor* input, list* size, bool align, double scale_h,
                                           double scale_w, tensor* out, std::uint64_t* bytes,
                                           plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    check_resizing(known(input), known(out), known(size), scale_h, scale_w);
    return [=, x = *input, y = writable(out)] {
      y.write(reference::upsample_bicubic2d(x.array(), reference::array(y.shape), align, scale_h,
                                            scale_w)
                  .out);
    };
  });
}

int aclnnUpsampleBicubic2dBackwardGetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                   bool align, double scale_h, double scale_w,
                                                   tensor* d_input, std::uint64_t* bytes,
                                                   plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    check_resizing(known(d_input), known(d_out), known(size), scale_h, scale_w);
    require(known(input_shape).values == d_input->shape, "bad input shape");
    return [=, dy = *d_out, dx = writable(d_input)] {
      dx.write(reference::upsample_bicubic2d(reference::array(dx.shape), dy.array(), align, scale_h,
                                             scale_w)
                   .d_input);
    };
  });
}

int aclnnGridSampler2D(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnGridSampler2DBackward(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnUpsampleBicubic2d(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnUpsampleBicubic2dBackward(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
