// The operators' functors must compile as device code, in a file that also uses the CPU backend.

#include <strida/cpu.hpp>

namespace {

using strida::view;
using namespace strida::detail;

struct ignored_gradient {
  __device__ void add(const strida::dims<4>&, float) const {}
};

}  // namespace

__global__ void use_functors(grid_sample_op<float> sample, upsample_bicubic2d_op<float> resize,
                             ps_roi_pool_op pool, rotated_box_encode_op<float> encode,
                             rotated_box_decode_op<float> decode, pool_window window,
                             view<const strida::half, 4> image, view<const float, 2> rois,
                             float* out) {
  float a[5] = {out[0], out[1], out[2], out[3], out[4]};
  float b[5];
  float c[5];
  formula::code_boxes(encode, a, a, b);
  formula::code_boxes(decode, a, b, c);
  formula::code_boxes_adjoint(encode, a, a, a, b, c);
  formula::code_boxes_adjoint(decode, a, a, a, b, c);
  sample.backward({}, 1, image, image, ignored_gradient{}, ignored_gradient{});
  window.for_each_output({}, [&](int64_t key) { out[key] = 0; });
  out[0] = sample.forward({}, image, image) + resize.rows.taps(0).weight[0] +
           pool.bin(rois, 0, 0, 0).size() + formula::compute(fn::sigmoid{}, b[0] + c[0]) +
           convert<strida::bfloat16>(a[0]);
}

void use_cpu(strida::cpu::executor& ex, view<float, 4> out, view<const float, 4> in) {
  strida::assign(
      ex, out, strida::sigmoid(strida::grid_sample(strida::upsample_bicubic2d(in, {{2, 2}}), in)));
}
