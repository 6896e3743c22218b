// Any filter. The vertical pass reads the image, and leaves a strip of as many rows as a vector has
// shorts. That is transposed, so the horizontal pass adds whole vectors too, for any channels.

class many_tap_resizer {
 public:
  static bool run(context& ctx, const byte_resize& job) {
    // The most for which the sums fit 32 bits.
    const fixed_weights down(ctx, job.vertical, 22), across(ctx, job.horizontal, 16);
    constexpr float widest_range = 255 * 1.7F;
    if (std::max(down.error, across.error) > 1 ||
        (down.error + across.error) * widest_range > 0.45F)
      return false;
    constexpr int64_t line_elements = 3072;
    const int64_t outputs = job.horizontal.outputs;
    const int64_t widest = std::max(job.in.extent(3), job.out.extent(3));
    const int64_t cols = ceil_div(outputs, ceil_div(widest, line_elements));
    const tiling<4> tiles({job.out.extent(0), job.out.extent(1), job.out.extent(2), outputs},
                          {1, 1, strip, cols});
    // The horizontal pass reads on under the zeros of its weights.
    const int64_t pitch = odd_pitch<short>(
        (job.horizontal.most_read(cols) + 2 * across.pairs) * job.channels + 2 * vector_bytes);
    const team crew(ctx, tiles.count(), job.in.size() + job.out.size());
    const auto lines = crew.scratch<short>(strip * pitch);
    const auto columns = crew.scratch<words>(pitch);
    const auto results = crew.scratch<words>(cols * job.channels + granule_bytes);
    const many_tap_resizer own{job, down, across};
    crew.run([&](int worker, int64_t task) {
      own.resize(tiles[task], {lines[worker], pitch}, columns[worker], results[worker]);
    });
    return true;
  }

  const byte_resize& job;
  const fixed_weights& down;
  const fixed_weights& across;

 private:
  using bytes = wide<std::uint8_t>;
  using words = wide<short>;
  using ints = wide<int32_t>;
  static constexpr int strip = lanes<short>;
  static constexpr int side = granule_lanes<short>;

  STRIDA_INLINE static words pair_at(const short* weights) {
    return as<words>(splat<ints>(load_bits<int32_t>(weights)));
  }

  /// `Vectors` vectors of one row of the vertical pass.
  template <int Vectors>
  STRIDA_INLINE static void filter_rows(const std::uint8_t* from, int64_t pitch, int64_t taps,
                                        const short* weights, int shift, short* to) {
    ints sums[4 * Vectors];
    STRIDA_UNROLL
    for (ints& sum : sums) sum = splat<ints>(1 << (shift - 1));
    const auto add = [&](const std::uint8_t* lower) STRIDA_INLINE_LAMBDA {
      const words pair = pair_at(weights);
      STRIDA_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        const bytes a = load_bits<bytes>(from + i * vector_bytes);
        const bytes b = load_bits<bytes>(lower + i * vector_bytes);
        const bytes low = shuffle<zip<0>>(a, b), high = shuffle<zip<1>>(a, b);
        sums[4 * i] += dot_pairs(as<words>(shuffle<zip<0>>(low, bytes{})), pair);
        sums[4 * i + 1] += dot_pairs(as<words>(shuffle<zip<1>>(low, bytes{})), pair);
        sums[4 * i + 2] += dot_pairs(as<words>(shuffle<zip<0>>(high, bytes{})), pair);
        sums[4 * i + 3] += dot_pairs(as<words>(shuffle<zip<1>>(high, bytes{})), pair);
      }
    };
    for (; taps > 2; taps -= 2, from += 2 * pitch, weights += 2) add(from + pitch);
    add(from + (taps - 1) * pitch);
    STRIDA_UNROLL
    for (int i = 0; i < 2 * Vectors; ++i)
      store_bits(to + i * strip, pack(sums[2 * i] >> shift, sums[2 * i + 1] >> shift));
  }

  /// Filters `length` bytes, which may end in a part of a vector. Each vector of them becomes two:
  /// the first halves of its granules, and then the second halves.
  [[gnu::noinline]] void filter_row(const std::uint8_t* top, int64_t y, int64_t length,
                                    int64_t readable, short* to) const {
    const auto& row = job.vertical.rows[y];
    const auto& next = job.vertical.rows[std::min(y + 1, job.vertical.outputs - 1)];
    const int64_t pitch = job.in.stride(2);
    const int64_t taps = row.count;
    const int64_t fresh = std::max(next.first, row.first + taps);
    const int64_t coming = next.first + next.count - fresh;
    const std::uint8_t* const from = top + row.first * pitch;
    const short* const weights = down.of(y);
    const int shift = down.bits - level_bits;
    int64_t at = 0;
    for (; at < length && at + 2 * vector_bytes <= readable; at += 2 * vector_bytes) {
      for (int64_t i = 0; i < coming; ++i) __builtin_prefetch(top + (fresh + i) * pitch + at, 0, 2);
      filter_rows<2>(from + at, pitch, taps, weights, shift, to + at);
    }
    for (; at < length; at += vector_bytes) {
      // The last vector moves back to end with the row, and its results move forward again.
      const int64_t back = std::max<int64_t>(at + vector_bytes - readable, 0);
      filter_rows<1>(from + at - back, pitch, taps, weights, shift, to + at);
      if (back > 0) move_forward(to + at, back);
    }
  }

  /// Where element i of a line lies.
  STRIDA_INLINE static int64_t place_of(int64_t i) {
    return i / vector_bytes * vector_bytes + i / side % 2 * strip +
           i % vector_bytes / granule_bytes * side + i % side;
  }

  static void move_forward(short* line, int64_t steps) {
    for (int64_t i = steps; i < vector_bytes; ++i) line[place_of(i - steps)] = line[place_of(i)];
  }

  STRIDA_INLINE static void transpose(pitched<const short> lines, int64_t length, words* columns) {
    for (int64_t at = 0; at < length; at += side) {
      const short* const from = lines.data + place_of(at);
      words square[side];
      STRIDA_UNROLL
      for (int i = 0; i < side; ++i) {
        granule<short> parts[granules];
        STRIDA_UNROLL
        for (int part = 0; part < granules; ++part)
          parts[part] = load_bits<granule<short>>(from + (part * side + i) * lines.pitch);
        square[i] = join_granules<short>(parts);
      }
      transpose_granules(square);
      STRIDA_UNROLL
      for (int i = 0; i < side; ++i) columns[at + i] = square[i];
    }
  }

  /// `Channels` channels of `count` outputs, where `columns` starts with the first one's input.
  template <int Channels>
  [[gnu::noinline]] void filter_columns(const words* columns, int64_t first, int64_t count,
                                        words* to) const {
    using sum = wide<std::uint32_t>;  // Rows past the image's last hold anything.
    const int64_t step = job.channels, pairs = across.pairs;
    const int shift = across.bits;
    const auto* const rows = job.horizontal.rows + first;
    const short* weights = across.of(first);
    for (int64_t x = 0; x < count; ++x, to += step) {
      const words* from = columns + (rows[x].first - rows[0].first) * step;
      sum sums[Channels][2];
      STRIDA_UNROLL
      for (auto& halves : sums) halves[0] = halves[1] = splat<sum>(1 << (shift - 1));
      for (int64_t k = 0; k < pairs; ++k, from += 2 * step, weights += 2) {
        const words pair = pair_at(weights);
        STRIDA_UNROLL
        for (int c = 0; c < Channels; ++c) {
          sums[c][0] += as<sum>(dot_pairs(shuffle<zip<0>>(from[c], from[step + c]), pair));
          sums[c][1] += as<sum>(dot_pairs(shuffle<zip<1>>(from[c], from[step + c]), pair));
        }
      }
      STRIDA_UNROLL
      for (int c = 0; c < Channels; ++c)
        to[c] = pack(as<ints>(sums[c][0]) >> shift, as<ints>(sums[c][1]) >> shift);
    }
  }

  STRIDA_INLINE static void write(const words* results, int64_t length, pitched<std::uint8_t> to,
                                  int64_t rows) {
    for (int64_t at = 0; at < length; at += granule_bytes) {
      words halves[2][side];
      STRIDA_UNROLL
      for (int i = 0; i < 2 * side; ++i) halves[i / side][i % side] = results[at + i];
      transpose_granules(halves[0]);
      transpose_granules(halves[1]);
      bytes lines[side];
      STRIDA_UNROLL
      for (int i = 0; i < side; ++i) lines[i] = to_bytes(halves[0][i], halves[1][i]);
      if (rows == strip && at + granule_bytes <= length) [[likely]] {
        STRIDA_UNROLL
        for (int row = 0; row < strip; ++row)
          store_bits(to[row] + at, granule_at(lines[row % side], row / side));
        continue;
      }
      std::uint8_t edge[side][granules][granule_bytes];
      std::memcpy(edge, lines, sizeof edge);
      for (int64_t row = 0; row < rows; ++row) {
        copy_short<2 * granule_bytes>(to[row] + at, edge[row % side][row / side],
                                      std::min<int64_t>(length - at, granule_bytes));
      }
    }
  }

  void resize(const box<4>& part, pitched<short> lines, words* columns, words* results) const {
    const auto& [at, size] = part;
    const int64_t channels = job.channels;
    const auto read = job.horizontal.reads(at[3], size[3]);
    const int64_t start = read.first * channels, length = read.count * channels;
    for (int64_t row = 0; row < size[2]; ++row) {
      filter_row(&job.in(at[0], at[1], 0, start), at[2] + row, length, job.in.extent(3) - start,
                 lines[row]);
    }
    transpose(lines, length, columns);
    int64_t c = 0;
    for (; c + 4 <= channels; c += 4) filter_columns<4>(columns + c, at[3], size[3], results + c);
    for (; c + 3 <= channels; c += 3) filter_columns<3>(columns + c, at[3], size[3], results + c);
    for (; c < channels; ++c) filter_columns<1>(columns + c, at[3], size[3], results + c);
    write(results, size[3] * channels,
          {&job.out(at[0], at[1], at[2], at[3] * channels), job.out.stride(2)}, size[2]);
  }
};
