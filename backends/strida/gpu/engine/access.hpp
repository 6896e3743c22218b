#pragma once

// Kernels read through a `reader` and write through a `writer`. Both evaluate a fused pointwise
// expression in registers, and move a run in packets of up to 16 bytes where the layout allows.

#include <cstdlib>
#include <strida/expr.hpp>
#include <strida/gpu/engine/runs.hpp>

namespace strida::detail::gpu {

template <class T>
using plain_t = std::remove_cvref_t<T>;

template <class T, int Width>
struct alignas(sizeof(T) * Width < 16 ? sizeof(T) * Width : 16) packet {
  T elements[Width];
};

template <class Packet, class T>
STRIDA_KERNEL Packet& packet_at(T* first) {
#if !defined(__CUDACC__) && !defined(__HIP__)
  // A GPU faults here, so kernels that are emulated on the host must fail too.
  if (reinterpret_cast<std::uintptr_t>(first) % alignof(Packet) != 0)
    fail("packet_at", "address", "an aligned one", "a misaligned address");
#endif
  return *reinterpret_cast<Packet*>(first);
}

template <class Real, class T, int Width>
STRIDA_KERNEL registers<Real, Width> widened(packet<T, Width> stored) {
  registers<Real, Width> run;
  STRIDA_UNROLL
  for (int i = 0; i < Width; ++i)
    run[i] = static_cast<Real>(static_cast<compute_t<T>>(stored.elements[i]));
  return run;
}

template <class Shape, int Rank>
class device_array {
  using index = typename Shape::index;
  static constexpr int width = Shape::width;

 public:
  device_array() = default;
  explicit device_array(const strided_operand& array) : data_(const_cast<std::byte*>(array.data)) {
    const int64_t alignment = std::min(width * array.element_bytes, 16);
    packed_ = width > 1 && array.strides[Shape::axis] == 1 &&
              reinterpret_cast<std::uintptr_t>(data_) % to_unsigned(alignment) == 0;
    for (int axis = 0; axis < Rank; ++axis) {
      strides_[axis] = static_cast<index>(array.strides[axis]);
      packed_ = packed_ &&
                (axis == Shape::axis || array.strides[axis] * array.element_bytes % alignment == 0);
    }
  }

  STRIDA_KERNEL index stride(int axis) const { return strides_[axis]; }

  STRIDA_KERNEL index offset(const registers<index, Rank>& at) const {
    index sum = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < Rank; ++axis) sum += at[axis] * strides_[axis];
    return sum;
  }

  /// The run starts at a multiple of the width along its axis. Elements past `length` read as zero.
  /// They are not converted yet, so several runs can be on their way at once.
  template <class T>
  STRIDA_KERNEL packet<T, width> fetch(index start, int length) const {
    const T* const from = static_cast<const T*>(data_) + start;
    if (width > 1 && packed_ && length == width) return packet_at<const packet<T, width>>(from);
    packet<T, width> run{};
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) {
      if (i > 0 && i >= length) break;
      run.elements[i] = from[i * strides_[Shape::axis]];
    }
    return run;
  }

  template <class T>
  STRIDA_KERNEL registers<compute_t<T>, width> load(const registers<index, Rank>& at,
                                                    int length) const {
    return widened<compute_t<T>>(fetch<T>(offset(at), length));
  }

  template <class T, class Real>
  STRIDA_KERNEL void store(const registers<index, Rank>& at, int length,
                           const registers<Real, width>& run) const {
    T* const to = static_cast<T*>(data_) + offset(at);
    packet<T, width> whole;
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) whole.elements[i] = convert<T>(run[i]);
    if (width > 1 && packed_ && length == width) {
      packet_at<packet<T, width>>(to) = whole;
    } else {
      STRIDA_UNROLL
      for (int i = 0; i < width; ++i) {
        if (i > 0 && i >= length) break;
        to[i * strides_[Shape::axis]] = whole.elements[i];
      }
    }
  }

 private:
  void* data_ = nullptr;
  index strides_[Rank] = {};
  bool packed_ = false;
};

template <class To, class From, int Width>
STRIDA_KERNEL registers<To, Width> converted(const registers<From, Width>& run) {
  registers<To, Width> result;
  STRIDA_UNROLL
  for (int i = 0; i < Width; ++i) result[i] = static_cast<To>(run[i]);
  return result;
}

/// Evaluates a formula on a run. The input in `FusedSlot` is a run that the caller holds.
template <class Shape, int Rank, class Formula, int FusedSlot = -1>
class device_formula {
  using position = registers<typename Shape::index, Rank>;
  static constexpr int width = Shape::width;

 public:
  explicit device_formula(const program<Formula>& compiled) : formula_(compiled.formula) {
    for (int i = 0; i < Formula::inputs; ++i)
      inputs_[i] = device_array<Shape, Rank>(compiled.operands[i]);
  }

  template <class Fused = int>
  STRIDA_KERNEL auto operator()(const position& at, int length, const Fused& fused = 0) const {
    return value_of(formula_, at, length, fused);
  }

 private:
  template <int Slot, class T, class Fused>
  STRIDA_KERNEL registers<compute_t<T>, width> value_of(input_term<Slot, T>, const position& at,
                                                        int length, const Fused& fused) const {
    if constexpr (Slot == FusedSlot) {
      return fused;
    } else {
      return inputs_[Slot].template load<T>(at, length);
    }
  }

  template <class Real, class Fused>
  STRIDA_KERNEL registers<Real, width> value_of(constant_term<Real> term, const position&, int,
                                                const Fused&) const {
    registers<Real, width> run;
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) run[i] = term.value;
    return run;
  }

  template <class T, class Function, class... Terms, class Fused>
  STRIDA_KERNEL registers<typename call_term<T, Function, Terms...>::real, width> value_of(
      const call_term<T, Function, Terms...>& term, const position& at, int length,
      const Fused& fused) const {
    return call<fn::is_users<Function>>(term, at, length, fused,
                                        std::index_sequence_for<Terms...>{});
  }

  template <bool Guarded, class Term, class Fused, std::size_t... Index>
  STRIDA_KERNEL registers<typename Term::real, width> call(const Term& term, const position& at,
                                                           int length, const Fused& fused,
                                                           std::index_sequence<Index...>) const {
    return apply(term, Guarded ? length : width,
                 value_of(item<Index>(term.terms), at, length, fused)...);
  }

  /// A user's functor sees no element past the end, where it might divide by zero.
  template <class Term, class... Runs>
  STRIDA_KERNEL static registers<typename Term::real, width> apply(const Term& term, int length,
                                                                   const Runs&... args) {
    registers<typename Term::real, width> run;
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) run[i] = i < length ? term.on_scalars(args[i]...) : 0;
    return run;
  }

  Formula formula_;
  device_array<Shape, Rank> inputs_[Formula::inputs > 0 ? Formula::inputs : 1];
};

template <class Real, class Flat>
using formula_t = decltype(formula_of<Real>(std::declval<Flat>()));

/// A flat tree's values as `Real`, broadcast over `Rank` axes.
template <class Real, class Shape, int Rank, class Flat>
class reader {
 public:
  reader(const Flat& flat) : formula_(compile<Real>(flat, Rank)) {}

  STRIDA_KERNEL registers<Real, Shape::width> operator()(
      const registers<typename Shape::index, Rank>& at, int length = Shape::width) const {
    return converted<Real>(formula_(at, length));
  }

  /// `at` may lie anywhere in a run.
  STRIDA_KERNEL Real element(const registers<typename Shape::index, Rank>& at) const {
    return (*this)(at, 1)[0];
  }

 private:
  device_formula<Shape, Rank, formula_t<Real, Flat>> formula_;
};

/// The same offsets, for single elements.
template <class Shape>
using single = run_shape<typename Shape::index, 1, 0>;

/// Stores an operator's results at a `destination` or in a `gradient_target`.
template <class Shape, class Target>
class writer;

template <class Shape, class Real, class Out, class Epilogue>
class writer<Shape, destination<Real, Out, Epilogue>> {
  using stored = typename Out::value_type;

 public:
  writer(const destination<Real, Out, Epilogue>& target)
      : out_(operand_of(target.out)), epilogue_(compile<stored>(target.epilogue, Out::rank)) {}

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Out::rank>& at, int length,
                                const registers<Real, Shape::width>& run) const {
    out_.template store<stored>(at, length, epilogue_(at, length, run));
  }

 private:
  device_array<Shape, Out::rank> out_;
  device_formula<Shape, Out::rank, formula_t<stored, Epilogue>, fused_slot_of<Epilogue>> epilogue_;
};

template <class Shape, class Out>
class writer<Shape, gradient_target<Out>> {
  using stored = typename Out::value_type;

 public:
  writer(const gradient_target<Out>& target) : writer(operand_of(target.out), target.accumulate) {}
  writer(const strided_operand& out, bool adds) : out_(out), adds_(adds) {}

  template <class Real>
  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Out::rank>& at, int length,
                                const registers<Real, Shape::width>& run) const {
    using wider = promote_t<Real, compute_t<stored>>;
    auto sum = converted<wider>(run);
    if (adds_) add_scaled(sum, wider{1}, converted<wider>(out_.template load<stored>(at, length)));
    out_.template store<stored>(at, length, sum);
  }

 private:
  device_array<Shape, Out::rank> out_;
  bool adds_;
};

template <class Shape>
class writer<Shape, no_gradient> {
 public:
  writer(no_gradient) {}
  template <class Position, class Run>
  STRIDA_KERNEL void operator()(const Position&, int, const Run&) const {}
};

/// Stores one element, which may lie anywhere in a run.
template <class Shape, class Target, int Rank, class Real>
STRIDA_KERNEL void write_element(const writer<Shape, Target>& out,
                                 const registers<typename Shape::index, Rank>& at, Real value) {
  out(at, 1, registers<Real, Shape::width>{value});
}

/// A node's values if a pass reads them, and otherwise an empty view, so that none are computed.
template <bool Read, class Gpu, class Node>
auto values_if(context<Gpu>& ctx, Node& node) {
  if constexpr (Read) {
    return materialize(ctx, node);
  } else {
    return view<const typename Node::value_type, Node::rank, typename Gpu::space>();
  }
}

/// Whether 32 bits hold every offset and count of some flat trees, shapes and targets. It is the
/// reach of the strides that decides, not only the number of elements.
template <class Part, class... Rest>
bool fits_narrow(const Part& part, const Rest&... rest) {
  bool fits = true;
  if constexpr (requires { part.epilogue; }) {
    fits = fits_narrow(part.out, part.epilogue);
  } else if constexpr (requires { part.out; }) {
    fits = fits_narrow(part.out);
  } else if constexpr (requires { product(part); }) {
    fits = product(part) < max_narrow_offset;
  } else if constexpr (wanted<Part>) {
    for_each_node(part, [&]<class Node>(const Node& node) {
      if constexpr (is_view<Node>) {
        fits = fits && node.size() < max_narrow_offset &&
               reach_of(node).high - reach_of(node).low < max_narrow_offset;
      }
    });
  }
  if constexpr (sizeof...(Rest) > 0) fits = fits && fits_narrow(rest...);
  return fits;
}

}  // namespace strida::detail::gpu
