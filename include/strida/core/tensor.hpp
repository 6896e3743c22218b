#pragma once

#include <cstdint>
#include <strida/core/buffer.hpp>
#include <strida/core/executor.hpp>
#include <strida/core/shared_view.hpp>
#include <utility>

namespace strida {
namespace detail {
struct storage_access;
}

/// An owning, row-major, move-only array, aligned to at least 64 bytes.
template <class T, int Rank, class Space = host_space>
class tensor {
 public:
  using value_type = T;              ///< the type of an element
  using space = Space;               ///< the memory that it lies in
  static constexpr int rank = Rank;  ///< the number of axes

  tensor() = default;
  tensor(detail::buffer memory, const dims<Rank>& shape)
      : memory_(std::move(memory)),
        view_(detail::dense_view<Space>(static_cast<T*>(memory_.data()), shape)) {}
  tensor(tensor&& other) noexcept
      : memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}
  tensor& operator=(tensor&& other) noexcept {
    memory_ = std::move(other.memory_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }
  ~tensor() = default;

  /// Borrows the elements. The view is valid until they are freed.
  strida::view<T, Rank, Space> view() & { return view_; }
  strida::view<const T, Rank, Space> view() const& { return view_; }
  void view() && = delete;  // The view would outlive the memory.

  /// The address of the first element.
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  /// The extent of each axis.
  const dims<Rank>& shape() const { return view_.shape(); }
  /// The step along each axis, in elements.
  const dims<Rank>& strides() const { return view_.strides(); }
  /// The length of an axis, which counts from 0 and is not checked.
  std::int64_t extent(int axis) const { return view_.extent(axis); }
  /// The step along an axis, which counts from 0 and is not checked.
  std::int64_t stride(int axis) const { return view_.stride(axis); }
  /// The number of elements.
  std::int64_t size() const { return view_.size(); }
  /// The value of the only element, which must be in host memory.
  T item() const { return view_.item(); }

  /// The element at a position, which is not checked.
  T& operator[](const dims<Rank>& position) { return view_[position]; }
  const T& operator[](const dims<Rank>& position) const { return view_[position]; }

  /// The element with one index for each axis, which is not checked.
  template <std::integral... Indices>
  T& operator()(Indices... indices) {
    return view_(indices...);
  }
  template <std::integral... Indices>
  const T& operator()(Indices... indices) const {
    return view_(indices...);
  }

  // The members of `view` that give another. That of a const tensor is read-only, and that of a
  // temporary keeps the memory alive.
  // NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define STRIDA_AS_VIEW(head, parameters, call)                      \
  head [[nodiscard]] auto parameters& { return view().call; }       \
  head [[nodiscard]] auto parameters const& { return view().call; } \
  head [[nodiscard]] auto parameters&& { return shared<T>().call; } \
  head [[nodiscard]] auto parameters const&& { return shared<const T>().call; }
  // NOLINTEND(bugprone-macro-parentheses)

  /// A view of every `step`th element of [begin, end) along `axis`.
  STRIDA_AS_VIEW(, slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1),
                 slice(axis, begin, end, step))
  /// The view at `index` along `axis`, without that axis.
  STRIDA_AS_VIEW(, select(int axis, std::int64_t index), select(axis, index))
  /// A view whose axis i is axis `order[i]` of the tensor.
  STRIDA_AS_VIEW(, permute(const dims<Rank>& order), permute(order))
  /// A view with `axis` reversed.
  STRIDA_AS_VIEW(, flip(int axis), flip(axis))
  /// A view that repeats the tensor along new leading axes and along axes of extent 1.
  STRIDA_AS_VIEW(template <int To>, broadcast(const dims<To>& to), broadcast(to))
  STRIDA_AS_VIEW(template <int To>, broadcast(const detail::any_integer (&to)[To]), broadcast(to))
  /// A view of the same elements under another shape, of which one extent may be -1.
  STRIDA_AS_VIEW(template <int To>, reshape(const dims<To>& to), reshape(to))
  STRIDA_AS_VIEW(template <int To>, reshape(const detail::any_integer (&to)[To]), reshape(to))
#undef STRIDA_AS_VIEW

 private:
  friend struct detail::storage_access;

  template <class Element>
  detail::shared_view<Element, Rank, Space> shared() const {
    return {view_, memory_.share()};
  }
  mutable detail::buffer memory_;  // A temporary may come to share it.
  strida::view<T, Rank, Space> view_;
};

/// An uninitialised tensor in the executor's memory.
template <class T, detail::executor Executor, int Rank>
tensor<T, Rank, typename Executor::space> empty(Executor& ex, const dims<Rank>& shape) {
  detail::check_shape("empty", "shape", shape);
  const auto bytes = static_cast<std::size_t>(detail::product(shape)) * sizeof(T);
  return {detail::executor_access::allocate(ex, bytes), shape};
}

/// The same for a shape in braces.
template <class T, detail::executor Executor, int Rank>
auto empty(Executor& ex, const detail::any_integer (&shape)[Rank]) {
  return empty<T>(ex, detail::to_dims(shape));
}

/// The same with no axes, for one number.
template <class T, detail::executor Executor>
auto empty(Executor& ex, const dims<0>& shape = {}) {
  return empty<T, Executor, 0>(ex, shape);
}

namespace detail {

template <class T>
inline constexpr bool is_tensor = false;
template <class T, int Rank, class Space>
inline constexpr bool is_tensor<tensor<T, Rank, Space>> = true;

/// Reads the arrays inside results such as `sparse_sites`, which are not public.
struct storage_access {
  template <class Owner>
  static auto& storage(Owner& owner) {
    return owner.storage_;
  }

  /// A view of an array inside a temporary.
  template <class T, int Rank, class Space>
  static shared_view<const T, Rank, Space> share(const tensor<T, Rank, Space>& array) {
    return array.template shared<const T>();
  }
};

/// A tensor for a result that a schedule sizes itself.
template <class T, class Context, int Rank>
tensor<T, Rank, typename Context::space> new_tensor(Context& context, const dims<Rank>& shape) {
  return {context.allocate(static_cast<std::size_t>(product(shape)) * sizeof(T)), shape};
}

/// A view or a tensor, as a forwarding reference deduces it.
template <class T>
concept array = is_view<std::remove_cvref_t<T>> || is_shared_view<std::remove_cvref_t<T>> ||
                is_tensor<std::remove_cvref_t<T>>;

template <array Array>
auto borrow(Array&& source) {
  if constexpr (is_view<std::remove_cvref_t<Array>>) {
    return source;
  } else if constexpr (is_shared_view<std::remove_cvref_t<Array>>) {
    return source.borrowed();
  } else {
    static_assert(std::is_lvalue_reference_v<Array>,
                  "strida: a temporary tensor would be freed too early; give it a name");
    // With any other rank, a tensor that has no memory has no elements either.
    if (source.rank == 0 && source.data() == nullptr)
      fail("tensor", "memory", "one from empty or eval",
           "a tensor that is empty or was moved from");
    return source.view();
  }
}

template <array Array>
auto borrow_writable(Array&& target) {
  auto result = borrow(std::forward<Array>(target));
  using type = decltype(result);
  static_assert(!std::is_const_v<typename type::element_type>, "strida: an output cannot be const");
  // The cast does nothing, except to keep the assertion the only error.
  return view<typename type::value_type, type::rank, typename type::space>(
      {}, const_cast<typename type::value_type*>(result.data()), result.shape(), result.strides());
}

}  // namespace detail
}  // namespace strida
