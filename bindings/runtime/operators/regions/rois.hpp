#pragma once

// What the records on regions of interest share.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/passes.hpp"

namespace strida::runtime {

inline std::vector<input> images_and_rois(dependence role, std::vector<element_type> roi_types,
                                          int roi_rank) {
  return {
      {"input", data_types, {4}, role, 1},
      {.name = "rois", .types = std::move(roi_types), .ranks = {roi_rank}, .names_images = true}};
}

/// With the defaults that the operator's C++ options have.
template <class Options>
option scale_option(const Options& defaults) {
  return with_default(computed(real_option("scale")), defaults.spatial_scale);
}

template <class Options>
option ratio_option(const Options& defaults) {
  return with_default(computed(integer_option("ratio")), defaults.sampling_ratio);
}

/// Every ratio below 1 means the same, and the operators refuse a large one.
inline int sampling_ratio(const arguments& given) {
  return static_cast<int>(
      std::clamp<std::int64_t>(given.number("ratio"), 0, std::numeric_limits<int>::max()));
}

inline tensor_specs describe_pooled_rois(const arguments& given, bool position_sensitive) {
  const array& images = given.input("input");
  return {{images.type,
           detail::pooled_rois_shape<lengths>(images.shape, given.shape("rois"),
                                              given.integers("size"), position_sensitive)}};
}

}  // namespace strida::runtime
