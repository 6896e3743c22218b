#pragma once

// Whether two views, or two elements of one view, can share memory.

#include <cstdint>
#include <cstdlib>
#include <strida/core/view.hpp>

namespace strida::detail {

struct address_range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  address_range() = default;

  template <class T, int Rank, class Space>
  explicit address_range(const view<T, Rank, Space>& array) {
    if (array.size() == 0) return;
    const reach offsets = reach_of(array);
    const auto address = reinterpret_cast<std::uintptr_t>(array.data());
    begin = address + static_cast<std::uintptr_t>(offsets.low) * sizeof(T);
    end = address + static_cast<std::uintptr_t>(offsets.high + 1) * sizeof(T);
  }

  bool intersects(const address_range& other) const {
    return begin < other.end && other.begin < end;
  }
};

template <class A, class B>
bool intersect(const A& a, const B& b) {
  return address_range(a).intersects(address_range(b));
}

/// The addresses that a view spans, with enough of its layout to recognise it again.
struct footprint : address_range {
  const void* origin = nullptr;
  std::size_t element_bytes = 0;
  // Counted from the innermost axis, and zero where the extent is 1, as broadcasting aligns them.
  dims<max_rank> steps;
  dims<max_rank> strides;

  footprint() = default;

  template <class T, int Rank, class Space>
  explicit footprint(const view<T, Rank, Space>& array)
      : address_range(array), origin(array.data()), element_bytes(sizeof(T)) {
    if (array.size() == 0) return;
    for (int axis = 0; axis < Rank; ++axis) {
      steps[Rank - 1 - axis] = array.extent(axis) - 1;
      strides[Rank - 1 - axis] = array.extent(axis) > 1 ? array.stride(axis) : 0;
    }
  }

  bool identical(const footprint& other) const {
    return origin == other.origin && element_bytes == other.element_bytes && steps == other.steps &&
           strides == other.strides;
  }
};

/// False only if each stride clears all that the smaller strides reach, so that no two positions
/// can name one element.
template <class T, int Rank, class Space>
bool may_overlap_itself(const view<T, Rank, Space>& array) {
  if (array.size() == 0) return false;
  for (int axis = 0; axis < Rank; ++axis) {
    if (array.extent(axis) == 1) continue;
    const int64_t step = std::abs(array.stride(axis));
    int64_t inner_reach = 0;
    for (int other = 0; other < Rank; ++other) {
      const int64_t other_step = std::abs(array.stride(other));
      if (other != axis && other_step <= step)
        inner_reach += (array.extent(other) - 1) * other_step;
    }
    if (step <= inner_reach) return true;
  }
  return false;
}

template <class T, int Rank, class Space>
[[gnu::cold]] std::string describe(const view<T, Rank, Space>& array) {
  return join("shape ", array.shape(), " with strides ", array.strides());
}

}  // namespace strida::detail
