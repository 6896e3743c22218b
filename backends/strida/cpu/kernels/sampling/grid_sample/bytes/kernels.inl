// Bilinear sampling of pixels of `Channels` bytes. A 32-bit lane serves a point, and each of its
// halves a channel, in 128ths of a level. Shares have 15 bits.

template <int Channels>
class byte_sampler {
 public:
  static void run(context& ctx, const grid_sample_op<float>& op,
                  const view<const std::uint8_t, 4>& in, const source<float, 4>& grid,
                  const view<std::uint8_t, 4>& out) {
    const bool joins_rows = out.stride(2) == out.stride(3) * out.extent(3);
    const int64_t rows = joins_rows ? std::max<int64_t>(chunk_points / out.extent(3), 1) : 1;
    const tiling<4> tasks(grid.shape, {1, 16 * rows, 8 * chunk_points, 2});
    const team crew(ctx, tasks.count(), 4 * out.size());
    const auto tables = crew.scratch<table>(1);
    crew.run([&](int worker, int64_t task) {
      const auto [at, size] = tasks[task];
      for (int64_t y = at[1]; y < at[1] + size[1]; y += rows) {
        for (int64_t x = at[2]; x < at[2] + size[2]; x += chunk_points) {
          const dims<4> shape{1, std::min(rows, at[1] + size[1] - y),
                              std::min(chunk_points, at[2] + size[2] - x), 2};
          sample_chunk(op, in, grid, {{at[0], y, x, 0}, shape}, *tables[worker], out);
        }
      }
    });
  }

 private:
  using V = wide<float>;
  using ints = wide<int32_t>;
  using codes = wide<std::uint32_t>;
  using words = wide<short>;
  using bytes = wide<std::uint8_t>;
  static constexpr int width = lanes<float>;
  static constexpr int level_bits = 7;

  /// A vector of points. Each reads a block of 2 x 2 pixels, which is moved inside the image.
  struct group {
    ints corner;
    ints share[2];  // of the second pixel along x and y, in both halves
    ints moved[2];  // by how many pixels the point's own block lies further on
  };

  struct table {
    group groups[chunk_points / width];
    bool is_moved[chunk_points / width];
    float pairs[2 * chunk_pitch];
    std::uint8_t results[Channels * chunk_pitch];  // in pixels, or in planes
  };

  static void sample_chunk(const grid_sample_op<float>& op, const view<const std::uint8_t, 4>& in,
                           const source<float, 4>& grid, const box<4>& chunk, table& own,
                           const view<std::uint8_t, 4>& out) {
    const auto& at = chunk.origin;
    const int64_t count = chunk.shape[1] * chunk.shape[2];
    const auto tile = dense_view(own.pairs, chunk.shape);
    const bool in_place =
        grid.lends(tile) && may_read_whole_vectors(grid, at, 2 * count, 2 * width);
    if (!in_place) grid.fill(at, tile);
    (op.options.padding == padding::zeros
         ? list<false>
         : list<true>)(op, in.stride(2), in_place ? grid.memory + dot(at, grid.strides) : own.pairs,
                       count, own);
    const int64_t together = out.stride(3);  // channels in a pixel of the result
    for (int64_t first = 0; first < in.extent(1); first += Channels) {
      (together == Channels ? sample<true> : sample<false>)(&in(at[0], first, 0, 0), in.stride(2),
                                                            count, own);
      for (int64_t channel = 0; channel < Channels; channel += together) {
        __builtin_memcpy(&out(at[0], first + channel, at[1], at[2]),
                         own.results + channel * chunk_pitch, to_unsigned(together * count));
      }
    }
  }

  template <bool Pads>
  [[gnu::noinline]] static void list(const grid_sample_op<float>& op, int64_t pitch,
                                     const float* pairs, int64_t count, table& own) {
    sample_axis<float> axes[2] = {op.axes[0], op.axes[1]};
    if (!Pads) axes[0].padding = axes[1].padding = padding::zeros;
    const unsigned steps[2] = {Channels, static_cast<unsigned>(pitch)};
    for (int64_t i = 0; i * width < count; ++i, pairs += 2 * width) {
      __builtin_prefetch(pairs + 2 * chunk_points);
      V coordinate[2];
      load_points(pairs, coordinate);
      group& points = own.groups[i];
      codes corner{};
      ints moved{};
      STRIDA_UNROLL
      for (int axis = 0; axis < 2; ++axis) {
        V unused;
        const V u = position_of(axes[axis], coordinate[axis], unused), whole = floor(u);
        const ints pixel = to_int(whole);
        const ints inside = lesser(greater(pixel, ints{}), splat<ints>(axes[axis].length - 2));
        // The sum leaves the rounded share in the lowest bits.
        const auto share = as<bytes>((u - whole) * 32767.0F + 0x1p23F);
        points.share[axis] = as<ints>(look_up(share, as<bytes>(in_both_halves())));
        moved |= points.moved[axis] = pixel - inside;
        corner += as<codes>(inside) * steps[axis];
      }
      points.corner = as<ints>(corner);
      own.is_moved[i] = sign_bits(moved == 0) != (1U << width) - 1;
    }
  }

  /// The place of each lane within its granule, in each of its bytes.
  STRIDA_INLINE static codes lane_places() { return iota<codes>() % 4 * 0x04040404U; }
  STRIDA_INLINE static codes in_both_halves() { return lane_places() + 0x01000100U; }

  /// The left and the right pixel of each lane. Those of three bytes are read as eight, from `Skip`
  /// bytes earlier, which keeps the loads inside the image.
  template <int Skip>
  STRIDA_INLINE static void read_row(const std::uint8_t* row, const int64_t* corners,
                                     codes (&pixel)[2]) {
    if constexpr (Channels <= 2) {
      pixel[0] =
          as<codes>(load_lanes<float>([&](int lane) { return row - Skip + corners[lane]; })) >>
          8 * Skip;
      pixel[1] = pixel[0] >> 8 * Channels;
    } else {
      V sides[2];
      STRIDA_UNROLL
      for (int side = 0; side < 2; ++side) {
        sides[side] = as<V>(load_lanes<double>(
            [&](int pair) { return row - Skip + corners[pair / 2 * 4 + 2 * side + pair % 2]; }));
        if (Channels == 3) {
          const codes order = lane_places() - iota<codes>() % 2 * 0x01010101U + 0x03020100U;
          sides[side] = as<V>(look_up(as<bytes>(sides[side]),
                                      as<bytes>((order + Skip * 0x01010101U) & 0x0f0f0f0fU)));
        }
      }
      pixel[0] = as<codes>(shuffle<unzip<0>>(sides[0], sides[1]));
      pixel[1] = as<codes>(shuffle<unzip<1>>(sides[0], sides[1]));
    }
  }

  /// Turns the pixels of a block that was moved into those of the point's own.
  STRIDA_INLINE static void move_back(ints moved, codes& first, codes& second) {
    const codes was = first;
    first = keep(moved == 0, was) | keep(moved == 1, second);
    second = keep(moved == 0, second) | keep(moved == -1, was);
  }

  STRIDA_INLINE static words mix(words first, words second, ints share) {
    return first + times_fraction(second - first, as<words>(share));
  }

  /// The channels in bytes `Odd` and `Odd` + 2, rounded to even.
  template <int Odd>
  STRIDA_INLINE static codes blend(const codes (&pixel)[2][2], const group& points) {
    const auto level = [&](int row, int side) STRIDA_INLINE_LAMBDA {
      const codes all = pixel[row][side];
      return as<words>((Odd ? all >> (8 - level_bits) : all << level_bits) & 0x7f807f80U);
    };
    const words sum = mix(mix(level(0, 0), level(0, 1), points.share[0]),
                          mix(level(1, 0), level(1, 1), points.share[0]), points.share[1]);
    constexpr short under_half = (1 << (level_bits - 1)) - 1;
    return as<codes>((sum + under_half + (sum >> level_bits & 1)) >> level_bits) << 8 * Odd;
  }

  /// One channel's four pixels fit a lane, so its two rows blend at once.
  STRIDA_INLINE static codes blend_grey(const codes (&pixel)[2][2], const group& points) {
    const codes all = (pixel[0][0] & 0xffffU) | pixel[1][0] << 16U;
    const words rows = mix(as<words>(all << level_bits & 0x7f807f80U),
                           as<words>(all >> (8 - level_bits) & 0x7f807f80U), points.share[0]);
    // The upper half's share, and 32,767 less that in the lower half.
    const ints sum =
        dot_pairs(rows, as<words>(points.share[1] ^ 0x7fff)) + (as<ints>(rows) & 0xffff);
    constexpr int bits = level_bits + 15;
    return as<codes>((sum + (1 << (bits - 1)) - 1 + (sum >> bits & 1)) >> bits);
  }

  template <bool Packed>
  [[gnu::noinline]] static void sample(const std::uint8_t* image, int64_t pitch, int64_t count,
                                       table& own) {
    constexpr int spare = Channels % 2 * 2;  // bytes that a row's load has beyond two pixels
    bytes packing{};
    STRIDA_UNROLL
    for (int lane = 0; lane < vector_bytes; ++lane) {
      const int place = lane % granule_bytes;
      packing[lane] = static_cast<std::uint8_t>(
          Packed ? (place / Channels * 4 + place % Channels) % 16 : place % 4 * 4 + place / 4);
    }
    std::uint8_t* to = own.results;
    for (int64_t i = 0; i * width < count; ++i, to += width * (Packed ? Channels : 1)) {
      const group& points = own.groups[i];
      int64_t corners[width];
      STRIDA_UNROLL
      for (int lane = 0; lane < width; ++lane)
        corners[lane] =
            in_register(load_bits<int32_t>(reinterpret_cast<const int32_t*>(&points) + lane));
      // The next rows of points most often read the rows below these.
      __builtin_prefetch(image + corners[0] + 3 * pitch);
      codes pixel[2][2];
      read_row<0>(image, corners, pixel[0]);
      read_row<spare>(image + pitch, corners, pixel[1]);
      if (own.is_moved[i]) {
        STRIDA_UNROLL
        for (auto& row : pixel) move_back(points.moved[0], row[0], row[1]);
        STRIDA_UNROLL
        for (int side = 0; side < 2; ++side)
          move_back(points.moved[1], pixel[0][side], pixel[1][side]);
        STRIDA_UNROLL
        for (int row = 0; row < (Channels == 1 ? 2 : 0); ++row)
          pixel[row][0] = (pixel[row][0] & 0xffU) | pixel[row][1] << 8U;
      }
      codes result = Channels == 1 ? blend_grey(pixel, points) : blend<0>(pixel, points);
      if (Channels > 1) result |= blend<1>(pixel, points);
      const bytes ordered =
          Packed && Channels == 4 ? as<bytes>(result) : look_up(as<bytes>(result), packing);
      STRIDA_UNROLL
      for (int part = 0; part < granules; ++part) {
        const auto four = granule_at(as<codes>(ordered), part);
        if (Packed) store_bits(to + part * 4 * Channels, four);
        STRIDA_UNROLL
        for (int channel = 0; channel < (Packed ? 0 : Channels); ++channel)
          store_bits(to + channel * chunk_pitch + part * 4, four[channel]);
      }
    }
  }
};

inline constexpr decltype(&byte_sampler<1>::run) byte_samplers[] = {
    byte_sampler<1>::run, byte_sampler<2>::run, byte_sampler<3>::run, byte_sampler<4>::run};
