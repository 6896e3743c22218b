#pragma once

// A team of lanes keeps one token in registers, and meets the other side's tokens in order, so no
// score is stored and every sum has a fixed order. A block's teams belong to one head of one
// sequence, and so read the same token at once.

#include <cmath>
#include <strida/gpu/engine/pointwise.hpp>
#include <strida/ops/products/attention.hpp>

namespace strida::detail::gpu {

/// The channels of a token that one lane holds.
template <class Real>
using token_share = registers<Real, 64 / sizeof(Real)>;

inline constexpr int64_t max_head_depth = 256;

template <class Gpu>
struct check_offsets_body {
  sequences queries;
  sequences keys;
  int32_t* is_bad;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t number) const {
    if (queries.is_in_order(number) && keys.is_in_order(number)) return;
    Gpu::atomic_max(is_bad, 1);
    if (!queries.is_in_order(number))
      return report(0, queries.length, number, queries.offsets[number]);
    report(1, keys.length, number, keys.offsets[number]);
  }
};

enum class attention_pass { forward, to_queries, to_keys };

/// Each array is row-major, as (B, H, L, a team's channels), with zeros past the depth.
template <class Real>
struct attention_arrays {
  const Real* query;
  const Real* key;
  const Real* value;
  Real* out;
  /// For each query: its greatest score, 1 over its total weight, and dot(out, upstream).
  Real* statistics;
  const Real* upstream = nullptr;
  Real* d_query = nullptr;
  Real* d_key = nullptr;
  Real* d_value = nullptr;
};

template <class Gpu, class Real, attention_pass Pass>
struct dense_attention_kernel {
  using share = token_share<Real>;
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  static constexpr bool owns_keys = Pass == attention_pass::to_keys;
  static constexpr int width = packet_width<Real>;

  dense_attention_op op;
  sequences queries;
  sequences keys;
  const int32_t* is_bad;
  int team_bits;
  attention_arrays<Real> arrays;

  STRIDA_HOST_DEVICE int64_t heads() const { return owns_keys ? op.key[1] : op.query[1]; }
  int64_t blocks() const {
    return (owns_keys ? keys : queries).blocks(threads >> team_bits) * heads();
  }

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    if (*is_bad != 0) return;
    const sequences own = owns_keys ? keys : queries;
    const int teams = threads >> team_bits;
    const int64_t sequence = own.holder_of(block / heads(), teams);
    const int64_t first = (block / heads() - own.first_block(sequence, teams)) * teams;
    const int64_t count = own[sequence].count;
    if (first >= count) return;
    // A team past the end repeats the last token, since its warp needs all its lanes.
    const int64_t number = first + (thread >> team_bits);
    const place at{queries[sequence],
                   keys[sequence],
                   block % heads(),
                   first,
                   formula::lesser(number, count - 1),
                   thread & ((1 << team_bits) - 1),
                   number < count};
    if constexpr (owns_keys) {
      meet_queries(at);
    } else {
      meet_keys(at);
    }
  }

 private:
  struct place {
    token_range queries;
    token_range keys;
    int64_t head;
    int64_t first;  // the block's first token
    int64_t token;
    int member;
    bool writes;
  };

  STRIDA_KERNEL static int64_t row_of(const dims<4>& shape, const token_range& tokens,
                                      int64_t head) {
    return (tokens.batch * shape[1] + head) * shape[2] + tokens.first;
  }

  STRIDA_KERNEL int64_t offset_of(int64_t row, int member, int channel) const {
    return ((row * share::size + channel) << team_bits) + int64_t{member} * width;
  }

  STRIDA_KERNEL share load(const Real* array, int64_t row, int member) const {
    share values;
    STRIDA_UNROLL
    for (int c = 0; c < share::size; c += width) {
      const auto part = packet_at<const packet<Real, width>>(array + offset_of(row, member, c));
      STRIDA_UNROLL
      for (int i = 0; i < width; ++i) values[c + i] = part.elements[i];
    }
    return values;
  }

  STRIDA_KERNEL void store(Real* array, int64_t row, const place& at, const share& values,
                           Real factor) const {
    STRIDA_UNROLL
    for (int c = 0; c < share::size; ++c) {
      if (at.writes)
        array[offset_of(row, at.member, c - c % width) + c % width] = values[c] * factor;
    }
  }

  STRIDA_KERNEL Real team_dot(const share& a, const share& b) const {
    Real sum = 0;
    STRIDA_UNROLL
    for (int c = 0; c < share::size; ++c) sum += a[c] * b[c];
    STRIDA_NO_UNROLL
    for (int distance = (1 << team_bits) / 2; distance > 0; distance /= 2)
      sum += Gpu::shuffle_xor(sum, distance);
    return sum;
  }

  STRIDA_KERNEL Real score_of(const share& query, const share& key) const {
    return formula::exact_product(team_dot(query, key), static_cast<Real>(op.scale));
  }

  STRIDA_KERNEL void meet_keys(const place& at) const {
    const int64_t row = row_of(op.query, at.queries, at.head) + at.token;
    const int64_t first_key = row_of(op.key, at.keys, at.head / op.group());
    const int64_t reach = op.reach(at.queries.count, at.keys.count);
    const int64_t end =
        formula::lesser(at.first + (threads >> team_bits) - 1 + reach, at.keys.count);
    Real* const statistics = arrays.statistics + 3 * row;
    const share query = load(arrays.query, row, at.member);
    share sums{};
    if constexpr (Pass == attention_pass::forward) {
      Real greatest = lowest<Real>, total = 0;
      for (int64_t key = 0; key < end; ++key) {
        const Real score = score_of(query, load(arrays.key, first_key + key, at.member));
        if (key >= at.token + reach) continue;
        if (score > greatest) {
          const Real shrink = std::exp(greatest - score);
          STRIDA_UNROLL
          for (int c = 0; c < share::size; ++c) sums[c] *= shrink;
          total *= shrink;
          greatest = score;
        }
        const Real weight = std::exp(score - greatest);
        total += weight;
        add_scaled(sums, weight, load(arrays.value, first_key + key, at.member));
      }
      const Real factor = total == 0 ? 0 : 1 / total;
      store(arrays.out, row, at, sums, factor);
      if (at.writes && at.member == 0) {
        statistics[0] = greatest;
        statistics[1] = factor;
      }
    } else {
      const share upstream = load(arrays.upstream, row, at.member);
      const Real greatest = statistics[0], factor = statistics[1];
      const Real mean = team_dot(upstream, load(arrays.out, row, at.member));
      for (int64_t number = 0; number < end; ++number) {
        const share key = load(arrays.key, first_key + number, at.member);
        const Real weight = std::exp(score_of(query, key) - greatest) * factor;
        const Real slope = team_dot(upstream, load(arrays.value, first_key + number, at.member));
        if (number < at.token + reach) add_scaled(sums, weight * (slope - mean), key);
      }
      store(arrays.d_query, row, at, sums, static_cast<Real>(op.scale));
      if (at.writes && at.member == 0) statistics[2] = mean;
    }
  }

  STRIDA_KERNEL void meet_queries(const place& at) const {
    const int64_t row = row_of(op.key, at.keys, at.head) + at.token;
    const int64_t reach = op.reach(at.queries.count, at.keys.count);
    const share key = load(arrays.key, row, at.member), value = load(arrays.value, row, at.member);
    share d_key{}, d_value{};
    for (int64_t head = at.head * op.group(); head < (at.head + 1) * op.group(); ++head) {
      const int64_t first = row_of(op.query, at.queries, head);
      for (int64_t number = formula::greater<int64_t>(at.first - reach + 1, 0);
           number < at.queries.count; ++number) {
        const Real* const statistics = arrays.statistics + 3 * (first + number);
        const share query = load(arrays.query, first + number, at.member);
        const share upstream = load(arrays.upstream, first + number, at.member);
        const Real weight = std::exp(score_of(query, key) - statistics[0]) * statistics[1];
        const Real slope = team_dot(upstream, value);
        if (at.token >= number + reach) continue;
        add_scaled(d_value, weight, upstream);
        add_scaled(d_key, weight * (slope - statistics[2]), query);
      }
    }
    store(arrays.d_key, row, at, d_key, static_cast<Real>(op.scale));
    store(arrays.d_value, row, at, d_value, 1);
  }
};

}  // namespace strida::detail::gpu
