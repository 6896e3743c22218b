// The aclnn operators that resize, computed by the tests' reference.

#include <cmath>

#include "reference/interpolate.hpp"
#include "tensors.hpp"

using namespace stand_in;
using reference::resizing;

namespace {

void check_resizing(const tensor& input, const tensor& out, const list& size, const resizing& how,
                    bool backward) {
  require(input.shape.size() == 4 && input.format == nchw && input.type == out.type &&
              input.type != float64,
          "bad input");
  require(size.values.size() == 2 &&
              out.shape == extents{input.shape[0], input.shape[1], size.values[0], size.values[1]},
          "bad output shape");
  require(input.shape[0] * input.shape[1] * std::max(input.shape[2], out.shape[2]) <= INT32_MAX,
          "too many rows");
  const bool is_plain_bicubic = how.mode == resizing::bicubic && !how.antialias;
  if (!is_plain_bicubic) require_none_of({"310", "910A"});
  if (backward) require_none_of({"310"});
  for (int axis = 0; axis < 4; ++axis) {
    const std::int64_t from = input.shape[axis], to = out.shape[axis];
    require(from <= 1 << 20 && to <= 1 << 20, "an extent is too large");
    if (how.antialias || (backward && how.mode == resizing::nearest_exact))
      require(backward ? to <= 50 * from : from <= 50 * to, "the ratio is too large");
    const double scale = axis < 2 ? 0 : how.scales[axis - 2];
    const double scaled = static_cast<double>(from) * scale;
    require(scale == 0 || is_plain_bicubic || std::abs(scaled - static_cast<double>(to)) < 1e-9,
            "the scale may be ignored");
    // Without one, these two leave their direct kernels, and change the layout twice.
    const bool is_direct =
        !how.antialias && how.mode == (backward ? resizing::nearest : resizing::bilinear);
    require(axis < 2 || scale > 0 || !is_direct, "it is slow with no scale");
    require(scale == 0 || std::floor(scaled) == static_cast<double>(to),
            "the scale conflicts with the size");
  }
}

reference::unary_result both_ways(const reference::array& input, const reference::array& d_out,
                                  const resizing& how) {
  if (how.mode != resizing::bicubic || how.antialias)
    return reference::interpolate(input, d_out, how);
  return reference::upsample_bicubic2d(input, d_out, how.align, how.scales[0], how.scales[1]);
}

work resized(const tensor& input, const list& size, const resizing& how, const tensor* out) {
  check_resizing(input, known(out), size, how, false);
  return [=, y = writable(out)] {
    y.write(both_ways(input.array(), reference::array(y.shape), how).out);
  };
}

work spread(const tensor& d_out, const list& size, const list& input_shape, const resizing& how,
            const tensor* d_input) {
  check_resizing(known(d_input), d_out, size, how, true);
  require(input_shape.values == d_input->shape, "bad input shape");
  return [=, dx = writable(d_input)] {
    dx.write(both_ways(reference::array(dx.shape), d_out.array(), how).d_input);
  };
}

}  // namespace

int aclnnUpsampleNearest2dGetWorkspaceSize(tensor* input, list* size, tensor* out,
                                           std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size), {resizing::nearest, false, false, {}}, out);
  });
}

int aclnnUpsampleNearest2dBackwardGetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                   double scale_h, double scale_w, tensor* d_input,
                                                   std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::nearest, false, false, {scale_h, scale_w}}, d_input);
  });
}

int aclnnUpsampleNearestExact2dGetWorkspaceSize(tensor* input, list* size, double scale_h,
                                                double scale_w, tensor* out, std::uint64_t* bytes,
                                                plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size),
                   {resizing::nearest_exact, false, false, {scale_h, scale_w}}, out);
  });
}

int aclnnUpsampleNearestExact2dBackwardGetWorkspaceSize(tensor* d_out, list* size,
                                                        list* input_shape, double scale_h,
                                                        double scale_w, tensor* d_input,
                                                        std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::nearest_exact, false, false, {scale_h, scale_w}}, d_input);
  });
}

int aclnnUpsampleBilinear2dGetWorkspaceSize(tensor* input, list* size, bool align, double scale_h,
                                            double scale_w, tensor* out, std::uint64_t* bytes,
                                            plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size),
                   {resizing::bilinear, align, false, {scale_h, scale_w}}, out);
  });
}

int aclnnUpsampleBilinear2dBackwardV2GetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                      bool align, double scale_h, double scale_w,
                                                      tensor* d_input, std::uint64_t* bytes,
                                                      plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::bilinear, align, false, {scale_h, scale_w}}, d_input);
  });
}

int aclnnUpsampleBicubic2dGetWorkspaceSize(tensor* input, list* size, bool align, double scale_h,
                                           double scale_w, tensor* out, std::uint64_t* bytes,
                                           plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size), {resizing::bicubic, align, false, {scale_h, scale_w}},
                   out);
  });
}

int aclnnUpsampleBicubic2dBackwardGetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                   bool align, double scale_h, double scale_w,
                                                   tensor* d_input, std::uint64_t* bytes,
                                                   plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::bicubic, align, false, {scale_h, scale_w}}, d_input);
  });
}

int aclnnUpsampleBilinear2dAAGetWorkspaceSize(tensor* input, list* size, bool align, double scale_h,
                                              double scale_w, tensor* out, std::uint64_t* bytes,
                                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size), {resizing::bilinear, align, true, {scale_h, scale_w}},
                   out);
  });
}

int aclnnUpsampleBilinear2dAABackwardGetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                      bool align, double scale_h, double scale_w,
                                                      tensor* d_input, std::uint64_t* bytes,
                                                      plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::bilinear, align, true, {scale_h, scale_w}}, d_input);
  });
}

int aclnnUpsampleBicubic2dAAGetWorkspaceSize(tensor* input, list* size, bool align, double scale_h,
                                             double scale_w, tensor* out, std::uint64_t* bytes,
                                             plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return resized(known(input), known(size), {resizing::bicubic, align, true, {scale_h, scale_w}},
                   out);
  });
}

int aclnnUpsampleBicubic2dAAGradGetWorkspaceSize(tensor* d_out, list* size, list* input_shape,
                                                 bool align, double scale_h, double scale_w,
                                                 tensor* d_input, std::uint64_t* bytes,
                                                 plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return spread(known(d_out), known(size), known(input_shape),
                  {resizing::bicubic, align, true, {scale_h, scale_w}}, d_input);
  });
}
