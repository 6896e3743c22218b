#pragma once

// A backend provides suppress(context, problem), as for `nms`.

#include <cstdint>
#include <strida/ops/boxes/nms.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace strida {

/// What a picked box multiplies the score of another by, for their overlap.
enum class soft_nms_method {
  naive,     ///< 0, from the threshold on
  linear,    ///< 1 - IoU, from the threshold on
  gaussian,  ///< exp(-IoU^2 / sigma)
};

/// The options of `soft_nms`.
struct soft_nms_options {
  double iou_threshold = 0.3;                        ///< the gaussian method has none
  double sigma = 0.5;                                ///< only the gaussian method has one
  double min_score = 1e-3;                           ///< a box that falls below this is dropped
  soft_nms_method method = soft_nms_method::linear;  ///< how scores fall
  int offset = 0;                                    ///< 0 or 1, added to widths and heights
};

namespace detail {

namespace formula {
#include <strida/ops/boxes/soft_nms.inl>
}

/// Dense arrays in the context's memory.
template <class Real>
struct soft_nms_problem {
  static constexpr const char* name = "soft_nms";

  soft_nms_method method;
  Real threshold;
  Real sigma;
  Real min_score;
  Real offset;
  int64_t count;
  const Real* boxes;
  const Real* scores;
  nms_output out;
  Real* decayed;  // beside the indices

  STRIDA_HOST_DEVICE void read(int64_t row, Real (&box)[4]) const {
    STRIDA_UNROLL
    for (int field = 0; field < 4; ++field) box[field] = boxes[4 * row + field];
  }
  STRIDA_HOST_DEVICE void write(int64_t place, int64_t row, Real score) const {
    out.indices[place] = row;
    decayed[place] = score;
  }
};

template <class Executor, class Boxes, class Scores>
void check_soft_nms(const Boxes& boxes, const Scores& scores, const soft_nms_options& options) {
  constexpr const char* name = soft_nms_problem<float>::name;
  check_nms<Executor, upright_boxes>(name, boxes, scores, no_labels{},
                                     {options.iou_threshold, options.min_score});
  check_choice(name, "method", options.method, {"naive", "linear", "gaussian"});
  if (options.method == soft_nms_method::gaussian && (is_nan(options.sigma) || options.sigma <= 0))
    fail(name, "sigma", "a number above 0", options.sigma);
  if (options.offset != 0 && options.offset != 1) fail(name, "offset", "0 or 1", options.offset);
}

}  // namespace detail

/// Fills `kept` with the rows that `soft_nms` returns, as far as it has room, and `decayed`, which
/// has its capacity, with their scores and then zeros. On a GPU it neither allocates nor waits.
template <detail::executor Executor, detail::array Decayed, detail::expression Boxes,
          detail::expression Scores>
void soft_nms(Executor& ex, selection<typename Executor::space>& kept, Decayed&& decayed,
              const Boxes& boxes, const Scores& scores, const soft_nms_options& options = {}) {
  using real = detail::real_t<const Boxes&, const Scores&>;
  constexpr const char* name = detail::soft_nms_problem<real>::name;
  detail::check_soft_nms<Executor>(boxes, scores, options);
  const detail::nms_output out = detail::output_to(name, kept);
  const auto target = detail::borrow_writable(decayed);
  detail::check_same_shape(name, "decayed", target.shape(), dims<1>{out.capacity});
  detail::check_writable(name, "decayed", target, aliasing::check);
  const auto box_node = detail::to_node_of_rank<2>(boxes);
  const auto score_node = detail::to_node_of_rank<1>(scores);
  detail::run_on<decltype(target), decltype(box_node), decltype(score_node)>(
      ex, [&](auto& context) {
        // The results go to workspace first, so they may replace the scores.
        const auto found = detail::temporary<real>(context, target.shape());
        const detail::soft_nms_problem<real> problem{
            options.method,
            static_cast<real>(options.iou_threshold),
            static_cast<real>(options.sigma),
            static_cast<real>(options.min_score),
            static_cast<real>(options.offset),
            box_node.shape()[0],
            detail::dense_values<real>(context, box_node),
            detail::dense_values<real>(context, score_node),
            out,
            found.data()};
        suppress(context, problem);
        if (target.size() > 0) evaluate(context, target, detail::to_node(found));
      });
}

/// Soft suppression of `boxes` (N, 4), as for `box_iou`, with `scores` (N). It picks the best box
/// that is left, the first of equals, lowers the scores of those that overlap it, and drops all
/// that are then below the least score. It returns the picked boxes' lowered scores and int64_t
/// rows.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto soft_nms(Executor& ex, const Boxes& boxes, const Scores& scores,
              const soft_nms_options& options = {}) {
  using real = detail::real_t<const Boxes&, const Scores&>;
  detail::check_soft_nms<Executor>(boxes, scores, options);
  selection kept(ex, scores.shape()[0]);
  auto decayed = empty<real>(ex, kept.indices().shape());
  soft_nms(ex, kept, decayed, boxes, scores, options);
  const std::int64_t count = copy_to_host(ex, kept.count())();
  values_and_indices<real, std::int64_t, 1, typename Executor::space> found{
      eval(ex, decayed.view().slice(0, 0, count)), eval(ex, kept.indices().slice(0, 0, count))};
  ex.synchronize();  // What they were copied from is about to be freed.
  return found;
}

}  // namespace strida
