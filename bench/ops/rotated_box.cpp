#include "harness.hpp"

namespace bench::rotated_box_cases {
namespace {

/// A million boxes or deltas as (1, 5, N), stored field by field or box by box.
template <class T>
struct boxes {
  static constexpr std::int64_t count = std::int64_t{1'000'000} * batch_scale;
  tensor<T, 3> memory;
  strida::view<T, 3, executor::space> view;

  boxes(executor& ex, bool by_box, bool deltas)
      : memory(generate<T, 3>(
            ex, by_box ? strida::dims<3>{1, count, 5} : strida::dims<3>{1, 5, count},
            [=](std::int64_t i) {
              const std::int64_t field = by_box ? i % 5 : i / count;
              if (deltas) return uniform(-1, 1);
              return field < 2 ? uniform(0, 100) : field < 4 ? uniform(110, 200) : uniform(-80, 80);
            })),
        view(by_box ? memory.view().permute({0, 2, 1}) : memory.view()) {}
};

template <class T>
void run(trial& state, executor& ex, bool decodes, bool by_box, bool backward) {
  state.set_label(std::to_string(boxes<T>::count));
  const boxes<T> anchors(ex, by_box, false);
  const boxes<T> other(ex, by_box, decodes);
  const boxes<T> y(ex, by_box, true);
  const boxes<T> d_anchors(ex, by_box, true);
  const boxes<T> d_other(ex, by_box, true);
  const auto a = strida::with_grad(anchors.view, d_anchors.view);
  const auto b = strida::with_grad(other.view, d_other.view);
  const auto time = [&](const auto& coded) {
    measure(state, ex, (backward ? 5 : 3) * bytes_of(y.view), [&] {
      backward ? strida::backward(ex, coded, y.view) : strida::assign(ex, y.view, coded);
    });
  };
  decodes ? time(strida::rotated_box_decode(a, b)) : time(strida::rotated_box_encode(a, b));
}

const bool registered = [] {
  for (const bool decodes : {false, true}) {
    for (const bool by_box : {false, true}) {
      add_passes(
          std::string(decodes ? "box_decode" : "box_encode") + (by_box ? "/1M/Nx5" : "/1M/5xN"),
          [=]<class T>(T, trial& state, executor& ex, bool backward) {
            run<T>(state, ex, decodes, by_box, backward);
          });
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::rotated_box_cases
