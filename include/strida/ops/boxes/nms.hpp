#pragma once

// Non-maximum suppression. A backend provides suppress(context, problem), which fills the problem's
// selection.

#include <concepts>
#include <cstdint>
#include <strida/expr/copy.hpp>
#include <strida/ops/boxes/box_iou.hpp>
#include <strida/ops/groups/take.hpp>
#include <strida/ops/ranking/order.hpp>
#include <utility>

namespace strida {

/// The options of every suppression by overlap.
struct nms_options {
  /// A box is dropped if its overlap with a better one that was kept is above this.
  detail::required<double> iou_threshold;
  double min_score = -detail::infinity<double>;  ///< boxes that score less take no part
};

/// Room for a fixed number of chosen boxes, which a suppression fills.
template <class Space = host_space>
class selection {
 public:
  selection() = default;

  /// Allocates room for `capacity` rows in the memory of `ex`. None is in use yet.
  template <detail::executor Executor>
  selection(Executor& ex, std::int64_t capacity)
      : storage_{empty<std::int64_t>(ex, {capacity}), empty<std::int32_t>(ex, {2})} {
    assign(ex, storage_.indices, -1);
    assign(ex, storage_.status, 0);
  }

  /// The boxes' rows, best first, and then -1 up to the capacity.
  view<const std::int64_t, 1, Space> indices() const& { return storage_.indices.view(); }

  /// How many rows are in use, in the executor's memory.
  view<const std::int32_t, 0, Space> count() const& { return storage_.status.view().select(0, 0); }

  /// It is 1 if more boxes survived than there is room for, and otherwise 0.
  view<const std::int32_t, 0, Space> overflow() const& {
    return storage_.status.view().select(0, 1);
  }

  // A temporary's views keep their memory alive.
  auto indices() const&& { return detail::storage_access::share(storage_.indices); }
  auto count() const&& { return detail::storage_access::share(storage_.status).select(0, 0); }
  auto overflow() const&& { return detail::storage_access::share(storage_.status).select(0, 1); }

 private:
  friend struct detail::storage_access;

  struct {
    tensor<std::int64_t, 1, Space> indices;
    tensor<std::int32_t, 1, Space> status;
  } storage_;
};

template <detail::executor Executor>
selection(Executor&, std::int64_t) -> selection<typename Executor::space>;

namespace detail {

/// Where a suppression writes, in the executor's memory.
struct nms_output {
  int64_t capacity;
  int64_t* indices;
  int32_t* status;

  STRIDA_HOST_DEVICE void write_count(int64_t survivors) const {
    status[0] = static_cast<int32_t>(survivors < capacity ? survivors : capacity);
    status[1] = survivors > capacity ? 1 : 0;
  }
};

/// Dense arrays in the context's memory.
template <class Real, class Kind>
struct nms_problem {
  static constexpr int key_bits = 8 * sizeof(Real);

  const char* name;
  Kind kind;
  int64_t count;
  const Real* boxes;
  const Real* scores;
  const int64_t* labels;  // or null
  Real threshold;
  double min_score;
  nms_output out;

  STRIDA_HOST_DEVICE bool takes_part(int64_t row) const { return !(scores[row] < min_score); }

  STRIDA_HOST_DEVICE std::uint64_t key(int64_t row) const { return descending_key(scores[row]); }

  STRIDA_HOST_DEVICE void prepare(int64_t row, Real (&box)[Kind::fields]) const {
    kind.prepare(
        view<const Real, 2>({}, boxes, {count, +Kind::given_fields}, {+Kind::given_fields, 1}), row,
        box);
  }
};

struct no_labels {};

/// Always a copy, since they may be the indices of the selection that is being filled.
template <class Context, class Labels>
const int64_t* dense_labels(Context& context, const Labels& labels) {
  if constexpr (expression<Labels>) {
    return dense_copy<int64_t>(context, to_node(labels));
  } else {
    return nullptr;
  }
}

template <class Executor, class Kind, class Boxes, class Scores, class Labels>
void check_nms(const char* name, const Boxes& boxes, const Scores& scores, const Labels& labels,
               const nms_options& options) {
  static_assert(rank_of<Boxes> == 2 && rank_of<Scores> == 1,
                "strida: suppression takes boxes (N, 4 or 5) and scores (N)");
  const dims<2> shape = to_node_of_rank<2>(boxes).shape();
  const dims<1> count{shape[0]};
  check_boxes<Kind>(name, "boxes", shape);
  if (count[0] > highest<int32_t>) fail(name, "boxes", "fewer than 2^31", count[0]);
  check_same_shape(name, "scores", scores.shape(), count);
  if constexpr (expression<Labels>) {
    static_assert(rank_of<Labels> == 1 && !floating<typename Labels::value_type>,
                  "strida: the labels must be integers (N)");
    check_space<Executor, Labels>();
    check_same_shape(name, "labels", labels.shape(), count);
  }
  const double threshold = options.iou_threshold;
  if (is_nan(threshold) || threshold < 0 || threshold > 1)
    fail(name, "iou_threshold", "a number from 0 to 1", threshold);
  if (is_nan(options.min_score)) fail(name, "min_score", "a number", options.min_score);
}

template <class Space>
nms_output output_to(const char* name, selection<Space>& kept) {
  auto& out = storage_access::storage(kept);
  if (out.status.size() == 0)
    fail(name, "selection", "one that was given a capacity", "an empty one");
  return {out.indices.size(), out.indices.data(), out.status.data()};
}

template <class Executor, class Kind, class Boxes, class Scores, class Labels>
void suppress_into(const char* name, Executor& ex, const nms_output& out, const Kind& kind,
                   const Boxes& boxes, const Scores& scores, const Labels& labels,
                   const nms_options& options) {
  using real = real_t<const Boxes&, const Scores&>;
  const auto box_node = to_node_of_rank<2>(boxes);
  const auto score_node = to_node_of_rank<1>(scores);
  const double wanted = options.iou_threshold;
  // Rounded down, so that the comparison is the same as one in double.
  const real threshold =
      real(wanted) > wanted ? std::nextafter(real(wanted), real{}) : real(wanted);
  run_on<decltype(box_node), decltype(score_node)>(ex, [&](auto& context) {
    nms_problem<real, Kind> problem{name,
                                    kind,
                                    box_node.shape()[0],
                                    dense_values<real>(context, box_node),
                                    dense_values<real>(context, score_node),
                                    dense_labels(context, labels),
                                    threshold,
                                    options.min_score,
                                    out};
    suppress(context, problem);
  });
}

template <class Executor, class Space, class Kind, class Boxes, class Scores, class Labels>
void run_nms(const char* name, Executor& ex, selection<Space>& kept, const Kind& kind,
             const Boxes& boxes, const Scores& scores, const Labels& labels,
             const nms_options& options) {
  check_nms<Executor, Kind>(name, boxes, scores, labels, options);
  suppress_into(name, ex, output_to(name, kept), kind, boxes, scores, labels, options);
}

/// Allocating is slow on a device, so one block has room for every box and then for the status, and
/// the result is the part of it that is in use.
template <class Executor, class Kind, class Boxes, class Scores, class Labels>
auto all_survivors(const char* name, Executor& ex, const Kind& kind, const Boxes& boxes,
                   const Scores& scores, const Labels& labels, const nms_options& options) {
  check_nms<Executor, Kind>(name, boxes, scores, labels, options);
  using space = typename Executor::space;
  const int64_t count = product(scores.shape());
  buffer block = executor_access::allocate(ex, bytes_of<int64_t>(count + 1));
  auto* const indices = static_cast<int64_t*>(block.data());
  auto* const status = reinterpret_cast<int32_t*>(indices + count);
  suppress_into(name, ex, {count, indices, status}, kind, boxes, scores, labels, options);
  const int64_t kept = copy_to_host(ex, dense_view<space, const int32_t>(status, dims<0>{}))();
  return tensor<int64_t, 1, space>(std::move(block), dims<1>{kept});
}

}  // namespace detail

/// Non-maximum suppression of `boxes` (N, 4), as for `box_iou`, with `scores` (N). It returns the
/// int64_t rows of the survivors, best first. Of equal scores the earlier row is the better, and
/// NaN is the best.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms(Executor& ex, const Boxes& boxes, const Scores& scores, const nms_options& options) {
  return detail::all_survivors("nms", ex, detail::upright_boxes{}, boxes, scores,
                               detail::no_labels{}, options);
}

/// Fills `kept` with the rows that `nms` returns, as far as it has room. On a GPU it neither
/// allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
         const Scores& scores, const nms_options& options) {
  detail::run_nms("nms", ex, kept, detail::upright_boxes{}, boxes, scores, detail::no_labels{},
                  options);
}

/// `nms` of `boxes` (N, 4) with `scores` (N), in which only boxes with equal integer `labels` (N)
/// suppress each other. It returns the int64_t rows of the survivors, best first.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores,
          detail::expression Labels>
auto batched_nms(Executor& ex, const Boxes& boxes, const Scores& scores, const Labels& labels,
                 const nms_options& options) {
  return detail::all_survivors("batched_nms", ex, detail::upright_boxes{}, boxes, scores, labels,
                               options);
}

/// Fills `kept` with the rows that `batched_nms` returns, as far as it has room. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores,
          detail::expression Labels>
void batched_nms(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
                 const Scores& scores, const Labels& labels, const nms_options& options) {
  detail::run_nms("batched_nms", ex, kept, detail::upright_boxes{}, boxes, scores, labels, options);
}

/// `nms` of `boxes` (N, 5), as for `box_iou_rotated`, with `scores` (N). It returns the int64_t
/// rows of the survivors, best first.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
auto nms_rotated(Executor& ex, const Boxes& boxes, const Scores& scores,
                 const nms_options& options) {
  return detail::all_survivors("nms_rotated", ex, detail::rotated_boxes{}, boxes, scores,
                               detail::no_labels{}, options);
}

/// Fills `kept` with the rows that `nms_rotated` returns, as far as it has room. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores>
void nms_rotated(Executor& ex, selection<typename Executor::space>& kept, const Boxes& boxes,
                 const Scores& scores, const nms_options& options) {
  detail::run_nms("nms_rotated", ex, kept, detail::rotated_boxes{}, boxes, scores,
                  detail::no_labels{}, options);
}

/// `nms_rotated` of `boxes` (N, 5) with `scores` (N), in which only boxes with equal integer
/// `labels` (N) suppress each other. It returns the int64_t rows of the survivors, best first.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores,
          detail::expression Labels>
auto batched_nms_rotated(Executor& ex, const Boxes& boxes, const Scores& scores,
                         const Labels& labels, const nms_options& options) {
  return detail::all_survivors("batched_nms_rotated", ex, detail::rotated_boxes{}, boxes, scores,
                               labels, options);
}

/// Fills `kept` with the rows that `batched_nms_rotated` returns, as far as it has room. On a GPU
/// it neither allocates nor waits.
template <detail::executor Executor, detail::expression Boxes, detail::expression Scores,
          detail::expression Labels>
void batched_nms_rotated(Executor& ex, selection<typename Executor::space>& kept,
                         const Boxes& boxes, const Scores& scores, const Labels& labels,
                         const nms_options& options) {
  detail::run_nms("batched_nms_rotated", ex, kept, detail::rotated_boxes{}, boxes, scores, labels,
                  options);
}

}  // namespace strida
