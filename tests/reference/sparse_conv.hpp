#pragma once

// Dense convolution, read at the stored sites.

#include <map>
#include <set>

#include "sparse.hpp"

namespace reference {

enum class convolution_kind { regular, submanifold, transposed };

class sparse_conv {
 public:
  struct result {
    array out, d_features, d_weight;
  };

  /// Outputs past `capacity` are dropped.
  sparse_conv(const array& coordinates, const site& grid, window how, convolution_kind kind,
              const std::array<index, 3>& output_padding = {}, index capacity = INT64_MAX)
      : how_(how),
        spreads_(kind == convolution_kind::transposed),
        keeps_sites_(kind == convolution_kind::submanifold),
        repeats_(repeats_among(coordinates)),
        shape(grid) {
    for (index row = 0; row < coordinates.shape[0]; ++row) {
      site at;
      for (int i = 0; i < 4; ++i) at[i] = static_cast<index>(coordinates(row, i));
      inputs_.push_back(at);
    }
    if (kind == convolution_kind::submanifold) {
      for (int i = 0; i < 3; ++i) how_.padding[i] = how.span(i) / 2;
      outputs = inputs_;
    } else if (spreads_) {
      for (int i = 0; i < 3; ++i)
        shape[i + 1] = (grid[i + 1] - 1) * how.stride[i] - 2 * how.padding[i] + how.span(i) +
                       output_padding[i];
      std::set<site> reached;
      for (const site& at : inputs_) {
        for_each_tap(at, [&](index, const site& cell) {
          bool inside = true;
          for (int i = 1; i < 4; ++i) inside = inside && cell[i] >= 0 && cell[i] < shape[i];
          if (inside) reached.insert(cell);
        });
      }
      outputs.assign(reached.begin(), reached.end());
    } else {
      shape = how.output_shape(grid);
      for (const auto& found : find_windows(coordinates, grid, how)) outputs.push_back(found.out);
    }
    needed = std::ssize(outputs);
    outputs.resize(std::min(needed, capacity));
  }

  /// (rows, 4), with -1 in the rows past the outputs.
  array coordinates(index rows) const {
    array all({rows, 4}, -1.0);
    for (std::size_t i = 0; i < 4 * outputs.size(); ++i)
      all.values[i] = static_cast<double>(outputs[i / 4][i % 4]);
    return all;
  }

  /// With `inverse`, the features lie at the outputs.
  result run(const array& features, const array& weight, const array& d_out,
             bool inverse = false) const {
    result sums{array(d_out.shape), array(features.shape), array(weight.shape)};
    const index taps = how_.kernel[0] * how_.kernel[1] * how_.kernel[2];
    const index channels = weight.shape[4];  // in a group
    const std::vector<site>& centres = spreads_ ? inputs_ : outputs;
    std::map<site, index> cells;
    for (index row = 0; const site& at : spreads_ ? outputs : inputs_) cells.emplace(at, row++);
    for (index centre = 0; centre < std::ssize(centres); ++centre) {
      for_each_tap(centres[centre], [&](index tap, const site& cell) {
        if (!cells.contains(cell)) return;
        const bool is_repeat = (spreads_ || keeps_sites_) && repeats_[centre];
        if (is_repeat && (spreads_ || tap != taps / 2)) return;
        const index other = is_repeat ? centre : cells[cell];
        const index from = spreads_ != inverse ? centre : other;
        const index to = spreads_ != inverse ? other : centre;
        for (index n = 0; n < d_out.shape[1]; ++n) {
          for (index c = 0; c < channels; ++c) {
            const index w = (n * taps + tap) * channels + c;
            const index group = n * (features.shape[1] / channels) / d_out.shape[1];
            const index own = group * channels + c;
            sums.out(to, n) += features(from, own) * weight.values[w];
            sums.d_features(from, own) += d_out(to, n) * weight.values[w];
            sums.d_weight.values[w] += d_out(to, n) * features(from, own);
          }
        }
      });
    }
    return sums;
  }

 private:
  template <class Visit>
  void for_each_tap(const site& centre, const Visit& visit) const {
    index tap = 0;
    for_each_index({1, how_.kernel[0], how_.kernel[1], how_.kernel[2]}, [&](auto... steps) {
      site cell{steps...};
      cell[0] = centre[0];
      for (int i = 0; i < 3; ++i)
        cell[i + 1] =
            centre[i + 1] * how_.stride[i] - how_.padding[i] + cell[i + 1] * how_.dilation[i];
      visit(tap++, cell);
    });
  }

  window how_;
  bool spreads_;
  bool keeps_sites_;
  std::vector<bool> repeats_;
  std::vector<site> inputs_;

 public:
  site shape;
  std::vector<site> outputs;
  index needed = 0;
};

}  // namespace reference
