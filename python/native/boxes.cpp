// Overlaps and suppression. Python widens 16-bit boxes, which are few.

#include "binding.hpp"

namespace binding::boxes_calls {
namespace {

constexpr arguments upright{"box_iou"};

void iou(place where, const output& out, const input& first, const input& second) {
  upright.with_real("boxes1", first, [&]<class T>(T) {
    strida::assign(
        executor_at(where), upright.view<T, 2>("out", out),
        strida::box_iou(upright.view<T, 2>("boxes1", first), upright.view<T, 2>("boxes2", second)));
  });
}

void iou_backward(place where, const output& d_first, const output& d_second, const input& d_out,
                  const input& first, const input& second) {
  upright.with_real("boxes1", first, [&]<class T>(T) {
    strida::backward(executor_at(where),
                     strida::box_iou(upright.marked<T, 2>("boxes1", first, d_first),
                                     upright.marked<T, 2>("boxes2", second, d_second)),
                     upright.view<T, 2>("d_out", d_out));
  });
}

void rotated_iou(place where, const output& out, const input& first, const input& second, int mode,
                 bool paired, bool clockwise) {
  constexpr arguments args{"box_iou_rotated"};
  const strida::box_iou_rotated_options options{strida::overlap_mode{mode}, clockwise};
  args.with_real("bboxes1", first, [&]<class T>(T) {
    const auto a = args.view<T, 2>("bboxes1", first);
    const auto b = args.view<T, 2>("bboxes2", second);
    if (paired)
      return strida::assign(executor_at(where), args.view<T, 1>("out", out),
                            strida::paired_box_iou_rotated(a, b, options));
    strida::assign(executor_at(where), args.view<T, 2>("out", out),
                   strida::box_iou_rotated(a, b, options));
  });
}

nb::tuple suppress(place where, const input& boxes, const input& scores,
                   const std::optional<input>& labels, double threshold, bool rotated) {
  const arguments args{rotated ? "nms_rotated" : "nms"};
  const auto kept = without_gil(where, [&](executor& ex) {
    strida::tensor<std::int64_t, 1, executor::space> rows;
    args.with_real("boxes", boxes, [&]<class T>(T) {
      const auto b = args.view<T, 2>("boxes", boxes);
      const auto s = args.view<T, 1>("scores", scores);
      if (labels) {
        const auto l = args.view<std::int64_t, 1>("labels", *labels);
        rows = rotated ? batched_nms_rotated(ex, b, s, l, {threshold})
                       : batched_nms(ex, b, s, l, {threshold});
      } else {
        rows = rotated ? nms_rotated(ex, b, s, {threshold}) : nms(ex, b, s, {threshold});
      }
    });
    return rows;
  });
  return nb::make_tuple(kept.lend(kept->view()));
}

const registration registered([](nb::module_& scope) {
  define(scope, "box_iou", iou);
  define(scope, "box_iou_backward", iou_backward);
  define(scope, "box_iou_rotated", rotated_iou);
  scope.def("nms", suppress, nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(),
            nb::arg().noconvert().none(), nb::arg(), nb::arg());
});

}  // namespace
}  // namespace binding::boxes_calls
