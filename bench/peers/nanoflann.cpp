// nanoflann behind a C interface, as a careful user would call it.

#include <cstdint>
#include <nanoflann.hpp>

namespace {

using std::int64_t;

struct cloud {
  const float* xyz;
  std::size_t size;

  std::size_t kdtree_get_point_count() const { return size; }
  float kdtree_get_pt(std::size_t point, std::size_t axis) const { return xyz[3 * point + axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box&) const {
    return false;
  }
};

using tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, cloud>, cloud, 3>;

}  // namespace

/// Builds the tree, and fills (asked, k) indices and squared distances.
extern "C" void nearest(std::uint32_t* indices, float* distances, const float* points,
                        const float* queries, int64_t size, int64_t asked, int64_t k,
                        int64_t threads) {
  const cloud all{points, static_cast<std::size_t>(size)};
  const tree index(3, all);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
  for (int64_t i = 0; i < asked; ++i)
    index.knnSearch(queries + 3 * i, k, indices + i * k, distances + i * k);
}
