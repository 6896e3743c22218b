// The one loop that is compiled for each expression: its formula, a vector at a time.

#include <strida/expr/formulas/arithmetic.inl>
#include <strida/expr/formulas/bits.inl>
#include <strida/expr/formulas/elementary.inl>
#include <strida/expr/formulas/losses.inl>
#include <strida/expr/formulas/rounding.inl>
#include <strida/expr/formulas/special.inl>

/// Where a formula reads: `Lanes` elements from `index` on.
template <int Lanes>
struct cursor {
  static constexpr int width = Lanes;
  const std::byte* const* inputs;
  int64_t index;
};

template <int Slot, class T, int Lanes>
STRIDA_INLINE auto value_of(input_term<Slot, T>, const cursor<Lanes>& at) {
  const T* const data = reinterpret_cast<const T*>(at.inputs[Slot]) + at.index;
  // The processor's own prefetcher stops at each page, and falls behind a long formula.
  __builtin_prefetch(reinterpret_cast<const char*>(data) + 512);
  return load<vec<compute_t<T>, Lanes>>(data);
}

template <class Real, class Cursor>
STRIDA_INLINE auto value_of(constant_term<Real> term, const Cursor&) {
  return splat<vec<Real, Cursor::width>>(term.value);
}

template <class T, class Function, class... Terms, class Cursor>
STRIDA_INLINE auto value_of(const call_term<T, Function, Terms...>& term, const Cursor& at)
    -> vec<typename call_term<T, Function, Terms...>::real, Cursor::width>;

template <class V, class Term, class... Values>
STRIDA_INLINE V call_on_lanes(const Term& term, Values... values) {
  V result{};
  for (int lane = 0; lane < lanes_of<V>; ++lane) result[lane] = term.on_scalars(values[lane]...);
  return result;
}

template <class T, class Function, class... Terms, std::size_t... Index, int Lanes>
STRIDA_INLINE auto call(const call_term<T, Function, Terms...>& term, const cursor<Lanes>& at,
                        std::index_sequence<Index...>) {
  using V = vec<typename call_term<T, Function, Terms...>::real, Lanes>;
  if constexpr (std::is_same_v<Function, fn::cast>) {
    return from_stored<V, T>(to_stored<T>(value_of(item<0>(term.terms), at)));
  } else if constexpr (fn::is_users<Function>) {
    return call_on_lanes<V>(term, value_of(item<Index>(term.terms), at)...);
  } else {
    return compute(term.function,
                   __builtin_convertvector(value_of(item<Index>(term.terms), at), V)...);
  }
}

template <class T, class Function, class... Terms, class Cursor>
STRIDA_INLINE auto value_of(const call_term<T, Function, Terms...>& term, const Cursor& at)
    -> vec<typename call_term<T, Function, Terms...>::real, Cursor::width> {
  return call(term, at, std::index_sequence_for<Terms...>{});
}

/// The formula is inlined only once, which halves the time that it takes to compile. A row's last
/// vector overlaps the one before it. It is computed first and stored last, since the output may be
/// one of the inputs.
template <class Out, class Formula>
[[gnu::noinline]] void run_formula(const void* erased, const kernel_rows* blocks, int64_t rows,
                                   int64_t cols, bool stream) {
  constexpr int width = vector_bytes / std::max(Formula::widest, sizeof(compute_t<Out>));
  const Formula formula = *static_cast<const Formula*>(erased);

  for (int64_t row = 0; row < rows; ++row) {
    const std::byte* inputs[Formula::inputs + 1];
    std::byte padded[Formula::inputs + 1][vector_bytes];
    STRIDA_UNROLL
    for (int i = 0; i < Formula::inputs; ++i)
      inputs[i] = blocks[i + 1].data + row * blocks[i + 1].pitch;
    if (cols < width) [[unlikely]] {
      pad_rows(padded[0], vector_bytes, blocks + 1, Formula::inputs, row, cols, width);
      STRIDA_UNROLL
      for (int i = 0; i < Formula::inputs; ++i) inputs[i] = padded[i];
    }
    Out* const out = reinterpret_cast<Out*>(blocks[0].data + row * blocks[0].pitch);
    line_range lines = stream ? whole_lines(out, cols) : line_range{};
    if (lines.begin == lines.end) lines = {0, 0};
    const int64_t last = std::max<int64_t>(cols - width, 0);
    const int64_t tail = (cols - lines.end) & (width - 1);
    Out held[width];
    // The last vector, then up to the first whole cache line, the whole lines, and the rest.
    const int64_t edges[] = {last,        last + (tail > 0 ? width : 0),
                             0,           lines.begin,
                             lines.begin, lines.end,
                             lines.end,   cols - tail};
    STRIDA_NO_UNROLL
    for (int stretch = 0; stretch < 4; ++stretch) {
      int64_t index = edges[2 * stretch];
      const int64_t end = edges[2 * stretch + 1];
      for (Out* to = stretch == 0 ? held : out + index; index < end; index += width, to += width) {
        const auto value = to_stored<Out>(value_of(formula, cursor<width>{inputs, index}));
        stretch == 2 ? stream_bits(to, value) : store_bits(to, value);
      }
    }
    copy_short<sizeof held>(out + cols - tail, held + (cols - tail - last),
                            tail * int64_t{sizeof(Out)});
  }
}
