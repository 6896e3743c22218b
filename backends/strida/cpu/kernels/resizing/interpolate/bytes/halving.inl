// The mean of each 2 x 2 block of pixels. Every granule has the same pattern, so there is no table.

template <int Channels>
class byte_halver {
 public:
  static void run(context& ctx, const byte_resize& job) {
    const tiling<3> tasks(leading<3>(job.out.shape()), {1, 1, 16});
    team(ctx, tasks.count(), job.out.size() / 4).run([&](int, int64_t task) {
      const auto [at, size] = tasks[task];
      for (int64_t y = at[2]; y < at[2] + size[2]; ++y) {
        halve(&job.in(at[0], at[1], 2 * y, 0), job.in.stride(2), job.out.extent(3),
              &job.out(at[0], at[1], y, 0));
      }
    });
  }

 private:
  using bytes = wide<std::uint8_t>;
  static constexpr int part = granule_bytes / (2 * Channels) * Channels;  // of a granule's results
  static constexpr int step = 2 * granules * part;
  static constexpr bool is_whole = 2 * part == granule_bytes;

  [[gnu::noinline]] static void halve(const std::uint8_t* top, int64_t pitch, int64_t length,
                                      std::uint8_t* to) {
    [[maybe_unused]] bytes pairing{}, packing{};
    STRIDA_UNROLL
    for (int lane = 0; lane < vector_bytes; ++lane) {
      const int place = lane % granule_bytes, result = place / 2 % part;
      pairing[lane] = static_cast<std::uint8_t>((result / Channels * 2 + place % 2) * Channels +
                                                result % Channels);
      packing[lane] = static_cast<std::uint8_t>((place / part * granule_bytes / 2 + place % part) %
                                                granule_bytes);
    }
    const auto sums = [&](const std::uint8_t* from) STRIDA_INLINE_LAMBDA {
      granule<std::uint8_t> parts[granules];
      STRIDA_UNROLL
      for (int i = 0; i < granules; ++i)
        parts[i] = load_bits<granule<std::uint8_t>>(from + 4 * part * i);
      const bytes pixels = join_granules<std::uint8_t>(parts);
      return dot_byte_pairs(Channels == 1 ? pixels : look_up(pixels, pairing),
                            splat<bytes>(1 << (level_bits - 2)));
    };
    int64_t at = 0;
    for (; at + step + granule_bytes - 2 * part <= length; at += step) {
      const std::uint8_t* const from = top + 2 * at;
      __builtin_prefetch(from + 2 * pitch);
      __builtin_prefetch(from + 3 * pitch);
      const bytes means = to_bytes(sums(from) + sums(from + pitch),
                                   sums(from + 2 * part) + sums(from + pitch + 2 * part));
      if constexpr (is_whole) {
        store_bits(to + at, means);
      } else {
        STRIDA_UNROLL
        for (int i = 0; i < granules; ++i)
          store_bits(to + at + 2 * part * i, granule_at(look_up(means, packing), i));
      }
    }
    for (; at < length; ++at) {
      const std::uint8_t* const from = top + 2 * at - at % Channels;
      const int sum = from[0] + from[Channels] + from[pitch] + from[pitch + Channels];
      to[at] = static_cast<std::uint8_t>((sum + 1 + (sum >> 2 & 1)) >> 2);
    }
  }
};

inline constexpr decltype(&byte_halver<1>::run) byte_halvers[] = {
    byte_halver<1>::run, byte_halver<2>::run, byte_halver<3>::run, byte_halver<4>::run};
