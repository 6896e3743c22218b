#pragma once

#include <cstdint>
#include <strida/core/buffer.hpp>
#include <strida/core/view.hpp>
#include <utility>

namespace strida::detail {

/// What a temporary gives in place of a view. It keeps the memory alive, and so do its copies, the
/// views made by its members, and the expressions that read it.
template <class T, int Rank, class Space>
class shared_view : public view<T, Rank, Space> {
  using base = view<T, Rank, Space>;

 public:
  shared_view(const base& part = {}, buffer memory = {}) : base(part), memory_(std::move(memory)) {}
  shared_view(const shared_view& other) : shared_view(other, other.memory_.share()) {}
  shared_view& operator=(const shared_view& other) {
    if (this != &other) memory_ = other.memory_.share();
    base::operator=(other);
    return *this;
  }
  ~shared_view() = default;

  base borrowed() const { return *this; }

  /// Another view of the same memory.
  template <class U, int NewRank>
  shared_view<U, NewRank, Space> keeping(const view<U, NewRank, Space>& part) const {
    return {part, memory_.share()};
  }

  [[nodiscard]] auto slice(int axis, int64_t begin, int64_t end, int64_t step = 1) const {
    return keeping(base::slice(axis, begin, end, step));
  }
  [[nodiscard]] auto select(int axis, int64_t index) const {
    return keeping(base::select(axis, index));
  }
  [[nodiscard]] auto permute(const dims<Rank>& order) const {
    return keeping(base::permute(order));
  }
  [[nodiscard]] auto flip(int axis) const { return keeping(base::flip(axis)); }

  template <int NewRank>
  [[nodiscard]] auto broadcast(const dims<NewRank>& shape) const {
    return keeping(base::broadcast(shape));
  }
  template <int NewRank>
  [[nodiscard]] auto broadcast(const any_integer (&shape)[NewRank]) const {
    return broadcast(to_dims(shape));
  }

  template <int NewRank>
  [[nodiscard]] auto reshape(const dims<NewRank>& shape) const {
    return keeping(base::reshape(shape));
  }
  template <int NewRank>
  [[nodiscard]] auto reshape(const any_integer (&shape)[NewRank]) const {
    return reshape(to_dims(shape));
  }

 private:
  mutable buffer memory_;  // Always shared already, so sharing it again only counts.
};

template <class T>
inline constexpr bool is_shared_view = false;
template <class T, int Rank, class Space>
inline constexpr bool is_shared_view<shared_view<T, Rank, Space>> = true;

}  // namespace strida::detail
