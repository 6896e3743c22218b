#pragma once

// Where a backward pass puts what it computes.

#include <strida/expr/aliasing.hpp>
#include <strida/expr/arithmetic.hpp>
#include <utility>

namespace strida::detail {

template <class View>
struct gradient_target {
  View out;
  bool accumulate;
};

template <class View>
gradient_target<View> make_target(const View& out, bool accumulate) {
  return {out, accumulate};
}

/// Takes the place of a `gradient_target` for an argument with no mark under it.
struct no_gradient {};

template <class Target>
inline constexpr bool wanted = !std::same_as<std::remove_cvref_t<Target>, no_gradient>;

/// Stores a flat tree in a gradient, or adds it.
template <class Context, class View, class Flat>
void deposit(Context& context, const gradient_target<View>& target, const Flat& flat) {
  if (target.out.size() == 0) return;
  if (target.accumulate) return evaluate(context, target.out, target.out + flat);
  evaluate(context, target.out, flat);
}

/// Zeroes a gradient that is to be overwritten, so that its parts can be added to.
template <class Context, class View>
void start_at_zero(Context& context, const gradient_target<View>& target) {
  if (!target.accumulate && target.out.size() > 0) evaluate(context, target.out, to_node(0.0));
}

template <class Context>
void start_at_zero(Context&, no_gradient) {}

template <class View>
bool accumulates(const gradient_target<View>& target) {
  return target.accumulate;
}
inline bool accumulates(no_gradient) { return false; }

/// The distinct gradient arrays of one call. The first contribution to each overwrites it, and
/// later ones add, so an input used twice gets the sum.
template <int Capacity>
class gradient_ledger {
 public:
  template <class Mark>
  void enter(const Mark& mark, aliasing policy) {
    const footprint memory(mark.gradient);
    if (const entry* same = find(memory)) {
      if (same->holds_values == mark.accumulate || mark.gradient.size() == 0) return;
      fail("backward", "gradient", "one mode for each array", "both overwrite and accumulate");
    }
    for (int i = 0; i < count_ && policy == aliasing::check; ++i) {
      if (entries_[i].memory.intersects(memory)) {
        fail_overlap("backward", "gradient", "another gradient");
      }
    }
    entries_[count_++] = {memory, mark.accumulate};
  }

  template <class Mark>
  auto claim(const Mark& mark) {
    const bool add = std::exchange(find(footprint(mark.gradient))->holds_values, true);
    return gradient_target<decltype(mark.gradient)>{mark.gradient, add};
  }

 private:
  struct entry {
    footprint memory;
    bool holds_values = false;
  };

  entry* find(const footprint& memory) {
    for (int i = 0; i < count_; ++i) {
      if (entries_[i].memory.identical(memory)) return &entries_[i];
    }
    return nullptr;
  }

  entry entries_[Capacity];
  int count_ = 0;
};

}  // namespace strida::detail
