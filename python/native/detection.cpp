#include "binding.hpp"

namespace binding::detection_calls {
namespace {

constexpr arguments pooling{"ps_roi_pool"};

template <class G, class Image, class Pooled, class Use>
void with_pooling(const Image& image, const input& rois, const Pooled& pooled, double scale,
                  int convention, const Use& use) {
  const strida::ps_roi_pool_options options{
      {pooled.extent(2), pooled.extent(3)}, scale, strida::roi_convention{convention}};
  use(strida::ps_roi_pool(image, pooling.view<G, 3>("boxes", rois), options));
}

void pool(place where, const output& out, const input& image, const input& rois, double scale,
          int convention) {
  pooling.with_types(image, rois, [&]<class T, class G>(T, G) {
    const auto y = pooling.view<T, 4>("out", out);
    with_pooling<G>(pooling.view<T, 4>("input", image), rois, y, scale, convention,
                    [&](const auto& pooled) { strida::assign(executor_at(where), y, pooled); });
  });
}

void pool_backward(place where, const output& d_image, const input& d_out, const input& rois,
                   double scale, int convention) {
  pooling.with_types(d_out, rois, [&]<class T, class G>(T, G) {
    const auto dy = pooling.view<T, 4>("d_out", d_out);
    with_pooling<G>(unread_input(pooling.view<T, 4>("d_input", d_image), d_out), rois, dy, scale,
                    convention,
                    [&](const auto& pooled) { strida::backward(executor_at(where), pooled, dy); });
  });
}

using weights = std::array<double, 5>;

template <class Anchors, class Other, class Use>
void with_coding(bool decodes, const Anchors& anchors, const Other& other, const weights& k,
                 const Use& use) {
  strida::rotated_box_encode_options encoding;
  strida::rotated_box_decode_options decoding;
  narrow(k, encoding.weight);
  narrow(k, decoding.weight);
  decodes ? use(strida::rotated_box_decode(anchors, other, decoding))
          : use(strida::rotated_box_encode(anchors, other, encoding));
}

arguments coder(bool decodes) { return {decodes ? "rotated_box_decode" : "rotated_box_encode"}; }

void code(place where, const output& out, const input& anchors, const input& other, weights k,
          bool decodes) {
  const arguments args = coder(decodes);
  args.with_type("anchors", anchors, [&]<class T>(T) {
    with_coding(decodes, args.view<T, 3>("anchors", anchors),
                args.view<T, 3>(decodes ? "deltas" : "boxes", other), k, [&](const auto& coded) {
                  strida::assign(executor_at(where), args.view<T, 3>("out", out), coded);
                });
  });
}

void code_backward(place where, const output& d_anchors, const output& d_other, const input& d_out,
                   const input& anchors, const input& other, weights k, bool decodes) {
  const arguments args = coder(decodes);
  args.with_type("anchors", anchors, [&]<class T>(T) {
    with_coding(decodes, args.marked<T, 3>("anchors", anchors, d_anchors),
                args.marked<T, 3>("other", other, d_other), k, [&](const auto& coded) {
                  strida::backward(executor_at(where), coded, args.view<T, 3>("d_out", d_out));
                });
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "ps_roi_pool", pool);
  define(scope, "ps_roi_pool_backward", pool_backward);
  define(scope, "code_boxes", code);
  define(scope, "code_boxes_backward", code_backward);
});

}  // namespace
}  // namespace binding::detection_calls
