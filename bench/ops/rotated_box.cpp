#include "harness.hpp"

namespace bench::rotated_box_cases {
namespace {

constexpr int64_t count = fit(1'000'000 * batch_scale);

struct box_fields {
  bool by_box;
  bool deltas;
  noise unit{};

  STRIDA_HOST_DEVICE float operator()(int64_t i) const {
    const int64_t field = by_box ? i % 5 : i / count;
    if (deltas) return 2 * unit(i) - 1;
    return field < 2 ? 100 * unit(i) : field < 4 ? 110 + 90 * unit(i) : 160 * unit(i) - 80;
  }
};

/// Boxes or deltas as (1, 5, N), stored field by field or box by box.
template <class T>
struct boxes {
  tensor<T, 3> memory;
  strida::view<T, 3, executor::space> view;

  boxes(executor& ex, bool by_box, bool deltas)
      : memory(generate<T>(ex, by_box ? dims<3>{1, count, 5} : dims<3>{1, 5, count},
                           box_fields{by_box, deltas})),
        view(by_box ? memory.view().permute({0, 2, 1}) : memory.view()) {}
};

template <class T>
void run(trial& state, executor& ex, bool decodes, bool by_box, bool backward) {
  describe(state, count);
  const boxes<T> anchors(ex, by_box, false);
  const boxes<T> other(ex, by_box, decodes);
  const boxes<T> y(ex, by_box, true);
  const boxes<T> d_anchors(ex, by_box, true);
  const boxes<T> d_other(ex, by_box, true);
  const auto a = strida::with_grad(anchors.view, d_anchors.view);
  const auto b = strida::with_grad(other.view, d_other.view);
  const auto time = [&](const auto& coded) {
    measure(state, ex, (backward ? 5 : 3) * bytes_of(y.view), coded, y.view, backward);
  };
  decodes ? time(strida::rotated_box_decode(a, b)) : time(strida::rotated_box_encode(a, b));
}

const bool registered = [] {
  for (const bool decodes : {false, true}) {
    for (const bool by_box : {false, true}) {
      add_types((decodes ? "box_decode/" : "box_encode/") + std::to_string(batch_scale) +
                    (by_box ? "M/Nx5" : "M/5xN"),
                {.in_half = decodes && !by_box},
                [=]<class T>(T, trial& state, executor& ex, bool backward) {
                  run<T>(state, ex, decodes, by_box, backward);
                });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::rotated_box_cases
