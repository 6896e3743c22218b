// The head of an R-FCN detector: position-sensitive pooling scores and refines rough proposals, and
// the box coder turns the result into rotated boxes. The maps that a trained network would give are
// computed here from a known scene.

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <strida/cpu.hpp>
#include <vector>

#include "support/picture.hpp"
#include "support/program.hpp"

namespace {

using box = std::array<float, 5>;  // x1, y1, x2, y2, degrees

constexpr int width = 640;
constexpr int height = 400;
constexpr int stride = 4;  // pixels to a cell of the maps
constexpr int bins = 3;
constexpr int outputs = 6;  // five deltas and a score
constexpr float radian = 180 / std::numbers::pi_v<float>;
constexpr std::array<box, 3> objects{
    {{60, 70, 200, 150, 20}, {400, 50, 500, 190, -15}, {230, 260, 390, 340, 35}}};

/// What an ideal network writes at (x, y) for bin (i, j), so that the mean over a proposal's bins
/// is its deltas, to first order, and its score.
std::array<float, outputs> ideal_outputs(float x, float y, int i, int j) {
  for (const box& object : objects) {
    const float u = (x - object[0]) / (object[2] - object[0]) - 0.5F;
    const float v = (y - object[1]) / (object[3] - object[1]) - 0.5F;
    if (std::abs(u) > 0.85F || std::abs(v) > 0.85F) continue;
    const auto across = static_cast<float>(j - 1);
    const auto down = static_cast<float>(i - 1);
    const bool in_part = std::abs(u * bins - across) < 0.5F && std::abs(v * bins - down) < 0.5F;
    return {-u,
            -v,
            1 - 4.5F * across * u,
            1 - 4.5F * down * v,
            std::tan(object[4] / radian),
            in_part ? 1.0F : 0.0F};
  }
  return {};
}

strida::tensor<float, 4> ideal_maps(strida::cpu::executor& ex) {
  auto maps = strida::empty<float>(ex, {1, outputs * bins * bins, height / stride, width / stride});
  for (int bin = 0; bin < bins * bins; ++bin) {
    for (int y = 0; y < maps.extent(2); ++y) {
      for (int x = 0; x < maps.extent(3); ++x) {
        const auto values =
            ideal_outputs((static_cast<float>(x) + 0.5F) * stride,
                          (static_cast<float>(y) + 0.5F) * stride, bin / bins, bin % bins);
        for (int o = 0; o < outputs; ++o) maps(0, o * bins * bins + bin, y, x) = values[o];
      }
    }
  }
  return maps;
}

/// Upright boxes: some near each object, and some anywhere.
std::vector<box> propose() {
  std::mt19937 engine(1);
  std::uniform_real_distribution<float> jitter(-14, 14);
  std::vector<box> proposals;
  for (int k = 0; k < 48; ++k) {
    const box& near = objects[k % objects.size()];
    const float dx = k < 18 ? 0 : 12 * jitter(engine);
    const float dy = k < 18 ? 0 : 9 * jitter(engine);
    proposals.push_back({near[0] + dx + jitter(engine), near[1] + dy + jitter(engine),
                         near[2] + dx + jitter(engine), near[3] + dy + jitter(engine), 0});
  }
  return proposals;
}

/// Draws the outline, or with `filled` the whole box.
void draw(example::picture& canvas, const box& b, example::colour ink, bool filled = false) {
  const float cos = std::cos(b[4] / radian);
  const float sin = std::sin(b[4] / radian);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float dx = static_cast<float>(x) - (b[0] + b[2]) / 2;
      const float dy = static_cast<float>(y) - (b[1] + b[3]) / 2;
      const float outside = std::max(std::abs(dx * cos + dy * sin) - (b[2] - b[0]) / 2,
                                     std::abs(dy * cos - dx * sin) - (b[3] - b[1]) / 2);
      if (outside < 0.5F && (filled || outside > -0.5F)) canvas.plot(x, y, ink);
    }
  }
}

void detect(const example::arguments& arguments) {
  strida::cpu::executor ex;
  const auto maps = ideal_maps(ex);
  std::vector<box> proposals = propose();
  const auto count = std::ssize(proposals);
  const auto anchors = strida::make_view(proposals[0].data(), {1, count, 5});

  auto rois = strida::empty<float>(ex, {count, 5});
  strida::assign(ex, rois.view().select(1, 0), 0);
  strida::assign(ex, rois.view().slice(1, 1, 5), anchors.select(0, 0).slice(1, 0, 4));
  auto pooled = strida::empty<float>(ex, {count, outputs, bins, bins});
  example::timed("ps_roi_pool, " + std::to_string(count) + " proposals", [&] {
    strida::assign(ex, pooled,
                   strida::ps_roi_pool(maps, rois,
                                       {.output_size = {bins, bins},
                                        .spatial_scale = 1.0 / stride,
                                        .convention = strida::roi_convention::rfcn}));
  });

  auto votes = strida::empty<float>(ex, {1, count, outputs});
  strida::assign(ex, votes, 0);
  for (int bin = 0; bin < bins * bins; ++bin) {
    strida::assign(
        ex, votes,
        votes + pooled.view().select(3, bin % bins).select(2, bin / bins) / (bins * bins));
  }

  // The coder takes (B, 5, N); lists of boxes are permuted views of that.
  std::vector<box> decoded(count);
  example::timed("rotated_box_decode", [&] {
    strida::assign(ex, strida::make_view(decoded[0].data(), {1, count, 5}).permute({0, 2, 1}),
                   strida::rotated_box_decode(anchors.permute({0, 2, 1}),
                                              votes.view().slice(2, 0, 5).permute({0, 2, 1})));
  });

  example::picture canvas{width, height};
  for (const box& object : objects) draw(canvas, object, {60, 100, 170}, true);
  for (const box& proposal : proposals) draw(canvas, proposal, {70, 70, 70});
  int kept = 0;
  for (int k = 0; k < count; ++k) {
    if (votes(0, k, 5) < 0.5F) continue;
    draw(canvas, decoded[k], {255, 220, 60});
    ++kept;
  }
  std::printf("  %d proposals score above 0.5; their decoded boxes are yellow\n", kept);
  canvas.save(arguments.output("rfcn"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "R-FCN head", detect); }
