#pragma once

// Draws named boxes on a picture.

// Its functions are static, and few of them are used.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_easy_font.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "picture.hpp"

namespace example {

/// Corners are (x1, y1, x2, y2), in pixels.
using corners = std::array<float, 4>;

inline void fill(picture& canvas, const corners& box, colour ink) {
  for (long y = std::lround(box[1]); y < std::lround(box[3]); ++y) {
    for (long x = std::lround(box[0]); x < std::lround(box[2]); ++x) canvas.plot(x, y, ink);
  }
}

/// The text stands inside the top edge. Lines and letters grow with the picture.
inline void label(picture& canvas, const corners& box, std::string text, std::int64_t number) {
  constexpr colour inks[] = {
      {255, 210, 60}, {90, 220, 255}, {130, 240, 120}, {255, 150, 220}, {255, 160, 90}};
  const colour ink = inks[number % std::size(inks)];
  const float unit =
      std::max(std::round(static_cast<float>(std::max(canvas.width, canvas.height)) / 400), 1.0F);
  const auto [left, top, right, bottom] = box;
  for (const corners& edge : {corners{left, top, right, top + unit},
                              {left, bottom - unit, right, bottom},
                              {left, top, left + unit, bottom},
                              {right - unit, top, right, bottom}})
    fill(canvas, edge, ink);
  const float width = unit * static_cast<float>(stb_easy_font_width(text.data()) + 3);
  const float start =
      std::max(std::min(std::round(left), static_cast<float>(canvas.width) - width), 0.0F);
  fill(canvas, {start, top, start + width, top + 12 * unit}, ink);
  // A letter is a few rectangles, each of four vertices of four floats.
  std::vector<std::array<float, 16>> strokes(20 * text.size());
  strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof strokes[0])));
  for (const auto& stroke : strokes) {
    fill(canvas,
         {start + unit * stroke[0], top + unit * stroke[1], start + unit * stroke[8],
          top + unit * stroke[9]},
         {0, 0, 0});
  }
}

}  // namespace example
