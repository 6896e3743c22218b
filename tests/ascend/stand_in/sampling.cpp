// The aclnn operators that sample, computed by the tests' references.

#include "reference/sampling.hpp"

#include <cmath>

#include "reference/attention.hpp"
#include "reference/roi_align.hpp"
#include "tensors.hpp"

using namespace stand_in;

namespace {

/// Gives the reference's call on an upstream gradient.
auto sampler(std::size_t rank, const tensor& input, const tensor& grid, const tensor& out,
             std::int64_t mode, std::int64_t padding, bool align) {
  require(input.shape.size() == rank && grid.shape.size() == rank &&
              grid.shape[0] == input.shape[0] && grid.shape.back() == std::ssize(grid.shape) - 2,
          "bad input or grid");
  extents shape{input.shape[0], input.shape[1]};
  shape.insert(shape.end(), grid.shape.begin() + 1, grid.shape.end() - 1);
  require(out.shape == shape, "bad output shape");
  require(input.type == grid.type && input.type == out.type, "the types differ");
  require(input.size() / shape[0] / shape[1] < INT32_MAX, "too many pixels");
  require(mode >= 0 && mode <= 1 && padding >= 0 && padding <= 2, "bad mode or padding");
  if (input.type == bfloat16) require_none_of({"910A"});
  if (rank == 5) require_none_of({"310"});
  const reference::sampling how{static_cast<int>(mode), static_cast<int>(padding), align};
  return [=](const reference::array& d_out) {
    return reference::grid_sample(input.array(), grid.array(), d_out, how);
  };
}

template <class Call>
work forward(const Call& call, const tensor* out) {
  return [call, y = writable(out)] { y.write(call(reference::array(y.shape)).out); };
}

template <class Call>
work sample_backward(const Call& call, const tensor& d_out, const list& mask, const tensor* d_input,
                     const tensor* d_grid) {
  require_none_of({"310"});
  require(mask.values.size() == 2, "bad mask");
  return [=, dx = writable(d_input), dg = writable(d_grid)] {
    const auto result = call(d_out.array());
    require(result.d_input.shape == dx.shape && result.d_grid.shape == dg.shape, "bad gradients");
    // Nothing says that an output which is masked off is left alone.
    dx.write(mask.values[0] != 0 ? result.d_input : reference::array(dx.shape, NAN));
    dg.write(mask.values[1] != 0 ? result.d_grid : reference::array(dg.shape, NAN));
  };
}

auto aligner(const tensor& image, bool is_read, const tensor& boxes, const tensor& pooled,
             const extents& bins, float scale, std::int64_t ratio, bool aligned) {
  require_none_of({"310 ", "310B"});
  require(image.type == float32 && boxes.type == float32 && pooled.type == float32 &&
              image.format == nchw && pooled.format == nchw,
          "bad types or formats");
  require(boxes.shape == extents{pooled.shape[0], 5} &&
              pooled.shape == extents{boxes.shape[0], image.shape[1], bins[0], bins[1]},
          "bad shapes");
  require(scale > 0 && ratio >= 0, "a bad scale or ratio");
  return [=](const reference::array& d_out) {
    const reference::array rois = boxes.array();
    reference::for_each_index({boxes.shape[0], 2, 1, 1}, [&](auto k, auto axis, auto, auto) {
      const double low = rois(k, 2 - axis), high = rois(k, 4 - axis);
      require(low >= 0 && low <= high &&
                  high * scale <= 1.000001 * static_cast<double>(image.shape[2 + axis]),
              "a roi is outside the image");
    });
    return reference::roi_align(is_read ? image.array() : reference::array(image.shape), rois,
                                d_out, {scale, static_cast<int>(ratio), aligned, false, false});
  };
}

auto attention(const tensor& value, const tensor& shapes, const tensor& starts,
               const tensor& locations, const tensor& weights) {
  require_none_of({"310", "910A"});
  const extents& w = weights.shape;
  require(
      value.type == float32 && value.format == nd && shapes.type == int32 && starts.type == int32,
      "bad types or formats");
  require(w.size() == 5 && shapes.shape == extents{w[3], 2} && starts.shape == extents{w[3]} &&
              locations.size() == 2 * weights.size(),
          "bad shapes");
  require(value.shape.at(3) % 8 == 0 && value.shape[3] <= 256 && w[1] >= 32 && w[1] < 500000 &&
              w[2] <= 16 && w[3] <= 16 && w[4] <= 16,
          "past a limit");
  return [=](const reference::array& d_out) {
    const numbers sizes = shapes.read(), firsts = starts.read();
    for (std::size_t l = 0; l < firsts.size(); ++l)
      require(firsts[l] == (l == 0 ? 0 : firsts[l - 1] + sizes[2 * l - 2] * sizes[2 * l - 1]),
              "a bad start");
    return reference::deformable_attention(value.array(), {sizes.begin(), sizes.end()},
                                           locations.array(), weights.array(), d_out);
  };
}

}  // namespace

int aclnnGridSampler2DGetWorkspaceSize(tensor* input, tensor* grid, std::int64_t mode,
                                       std::int64_t padding, bool align, tensor* out,
                                       std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return forward(sampler(4, known(input), known(grid), known(out), mode, padding, align), out);
  });
}

int aclnnGridSampler2DBackwardGetWorkspaceSize(tensor* d_out, tensor* input, tensor* grid,
                                               std::int64_t mode, std::int64_t padding, bool align,
                                               list* mask, tensor* d_input, tensor* d_grid,
                                               std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return sample_backward(
        sampler(4, known(input), known(grid), known(d_out), mode, padding, align), *d_out,
        known(mask), d_input, d_grid);
  });
}

int aclnnGridSampler3DGetWorkspaceSize(tensor* input, tensor* grid, std::int64_t mode,
                                       std::int64_t padding, bool align, tensor* out,
                                       std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return forward(sampler(5, known(input), known(grid), known(out), mode, padding, align), out);
  });
}

int aclnnGridSampler3DBackwardGetWorkspaceSize(tensor* d_out, tensor* input, tensor* grid,
                                               std::int64_t mode, std::int64_t padding, bool align,
                                               list* mask, tensor* d_input, tensor* d_grid,
                                               std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return sample_backward(
        sampler(5, known(input), known(grid), known(d_out), mode, padding, align), *d_out,
        known(mask), d_input, d_grid);
  });
}

int aclnnRoiAlignV2GetWorkspaceSize(tensor* input, tensor* boxes, std::int64_t rows,
                                    std::int64_t cols, float scale, std::int64_t ratio,
                                    bool aligned, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return forward(
        aligner(known(input), true, known(boxes), known(out), {rows, cols}, scale, ratio, aligned),
        out);
  });
}

int aclnnRoiAlignV2BackwardGetWorkspaceSize(tensor* d_out, tensor* boxes, list* input_shape,
                                            std::int64_t rows, std::int64_t cols, float scale,
                                            std::int64_t ratio, bool aligned, tensor* d_input,
                                            std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_none_of({"310"});
    require(known(input_shape).values == known(d_input).shape, "bad input shape");
    const auto call =
        aligner(*d_input, false, known(boxes), known(d_out), {rows, cols}, scale, ratio, aligned);
    return [call, dy = *d_out, dx = writable(d_input)] { dx.write(call(dy.array()).d_input); };
  });
}

int aclnnMultiScaleDeformableAttnFunctionGetWorkspaceSize(tensor* value, tensor* shapes,
                                                          tensor* starts, tensor* locations,
                                                          tensor* weights, tensor* out,
                                                          std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return forward(
        attention(known(value), known(shapes), known(starts), known(locations), known(weights)),
        out);
  });
}

int aclnnMultiScaleDeformableAttentionGradGetWorkspaceSize(tensor* value, tensor* shapes,
                                                           tensor* starts, tensor* locations,
                                                           tensor* weights, tensor* d_out,
                                                           tensor* d_value, tensor* d_locations,
                                                           tensor* d_weights, std::uint64_t* bytes,
                                                           plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    const auto call =
        attention(known(value), known(shapes), known(starts), known(locations), known(weights));
    return [call, dy = known(d_out), dv = writable(d_value), dl = writable(d_locations),
            dw = writable(d_weights)] {
      const auto result = call(dy.array());
      dv.write(result.d_value);
      dl.write(result.d_locations);
      dw.write(result.d_weights);
    };
  });
}
