#pragma once

// A thread takes a run of boxes, and moves each of their five fields as one packet.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/ops/boxes/rotated_box.hpp>

namespace strida::detail::gpu {

template <class Real, class Shape>
struct box_run {
  using position = registers<typename Shape::index, 3>;
  Real boxes[Shape::width][5];

  template <class Reader>
  STRIDA_KERNEL void read(const Reader& from, const position& at, int length) {
    STRIDA_UNROLL
    for (int field = 0; field < 5; ++field) {
      const auto run = from({at[0], field, at[2]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) boxes[i][field] = run[i];
    }
  }

  template <class Writer>
  STRIDA_KERNEL void write(const Writer& to, const position& at, int length) const {
    STRIDA_UNROLL
    for (int field = 0; field < 5; ++field) {
      registers<Real, Shape::width> run;
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) run[i] = boxes[i][field];
      to(position{at[0], field, at[2]}, length, run);
    }
  }
};

template <class Real, class Shape, class Operator, class Anchors, class Other, class Target>
struct code_boxes_body {
  Operator op;
  reader<Real, Shape, 3, Anchors> anchors;
  reader<Real, Shape, 3, Other> others;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 3>& at, int length) const {
    box_run<Real, Shape> anchor, other, result;
    anchor.read(anchors, at, length);
    other.read(others, at, length);
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i)
      formula::code_boxes(op, anchor.boxes[i], other.boxes[i], result.boxes[i]);
    result.write(out, at, length);
  }
};

template <class Real, class Shape, class Operator, class Anchors, class Other, class Upstream,
          class AnchorTarget, class OtherTarget>
struct box_gradients_body {
  Operator op;
  reader<Real, Shape, 3, Anchors> anchors;
  reader<Real, Shape, 3, Other> others;
  reader<Real, Shape, 3, Upstream> upstream;
  writer<Shape, AnchorTarget> d_anchors;
  writer<Shape, OtherTarget> d_others;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 3>& at, int length) const {
    box_run<Real, Shape> anchor, other, g, d_anchor, d_other;
    anchor.read(anchors, at, length);
    other.read(others, at, length);
    g.read(upstream, at, length);
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) {
      formula::code_boxes_adjoint(op, anchor.boxes[i], other.boxes[i], g.boxes[i],
                                  d_anchor.boxes[i], d_other.boxes[i]);
    }
    d_anchor.write(d_anchors, at, length);
    d_other.write(d_others, at, length);
  }
};

template <class Shape, class Gpu, class Body>
void for_each_box_run(const context<Gpu>& ctx, const dims<3>& shape, const Body& body) {
  const dims<3> boxes{shape[0], 1, shape[2]};
  for_each_run<Shape>(ctx, boxes, row_major(boxes), body);
}

template <class Gpu, class Operator, class Anchors, class Other, class Target>
void code_box_runs(context<Gpu>& ctx, const Operator& op, const Anchors& anchors,
                   const Other& others, const Target& target) {
  using real = typename Target::real;
  with_run_shape<packet_width<real>, 2>(
      fits_narrow(anchors, others, target), [&]<class Shape>(Shape) {
        for_each_box_run<Shape>(ctx, target.out.shape(),
                                code_boxes_body<real, Shape, Operator, Anchors, Other, Target>{
                                    op, anchors, others, target});
      });
}

template <class Gpu, template <class> class Operator, class Real, class Anchors, class Other,
          class Upstream, class AnchorTarget, class OtherTarget>
void code_box_runs_backward(context<Gpu>& ctx, const Operator<Real>& op, const dims<3>& shape,
                            const Anchors& anchors, const Other& others, const Upstream& upstream,
                            const AnchorTarget& d_anchors, const OtherTarget& d_others) {
  const bool fits = fits_narrow(shape, anchors, others, upstream, d_anchors, d_others);
  with_run_shape<packet_width<Real>, 2>(fits, [&]<class Shape>(Shape) {
    for_each_box_run<Shape>(
        ctx, shape,
        box_gradients_body<Real, Shape, Operator<Real>, Anchors, Other, Upstream, AnchorTarget,
                           OtherTarget>{op, anchors, others, upstream, d_anchors, d_others});
  });
}

}  // namespace strida::detail::gpu
