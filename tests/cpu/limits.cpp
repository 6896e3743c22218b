// Each stated limit is refused before memory is taken for the job: the process may grow by only
// 256 MB, and the inputs are one element with strides of 0.

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <new>

#include "support/checks.hpp"

namespace test {
namespace {

constexpr index two_to(int power) { return index{1} << power; }

struct capped {
  executor ex{{.threads = 1}};
  rlimit before{};

  capped() {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before);
    const rlimit cap{pages * sysconf(_SC_PAGESIZE) + (256 << 20), before.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &cap) == 0);
  }
  capped(const capped&) = delete;
  capped& operator=(const capped&) = delete;
  ~capped() { setrlimit(RLIMIT_AS, &before); }

  template <class T = float, int Rank>
  static auto zeros(const strida::detail::any_integer (&shape)[Rank]) {
    static const T zero{};
    return strida::make_view(&zero, shape, {});
  }
};

// clang-format off
TEST_CASE_FIXTURE(capped, "limits: extents and strides") {
  float x = 0;
  check_error([&] { strida::make_view(&x, {two_to(32), two_to(32)}); }, {"at most 72057594037927936 elements"});
  check_error([&] { strida::make_view(&x, {3, 3}, {two_to(55), 1}); }, {"strides", "2^56"});
  check_error([&] { strida::empty<float>(ex, {two_to(29), two_to(28)}); }, {"empty", "at most"});
  check_error([&] { strida::eval(ex, zeros({two_to(30), 1}) + zeros({two_to(30)})); }, {"at most"});
  check_error([&] { strida::grid_sample(zeros({1, two_to(30), 1, 1}), zeros({1, two_to(15), two_to(15), 2})); }, {"grid_sample", "result", "at most"});
  check_error([&] { strida::interpolate(zeros({1, 1, 1, 1}), {{two_to(62), 4}}); }, {"interpolate", "result", "at most"});
  check_error([&] { strida::box_iou(zeros({two_to(29), 4}), zeros({two_to(29), 4})); }, {"box_iou", "at most"});
}

TEST_CASE_FIXTURE(capped, "limits: regions, attention and suppression") {
  const auto rois = zeros({two_to(20), 5});
  check_error([&] { strida::roi_align(zeros({1, 1, 9, 9}), rois, {{7, 7}, 1, 1025}); }, {"sampling_ratio", "at most 1024"});
  check_error([&] { strida::roi_align(zeros({1, 1, two_to(24) + 1, 9}), rois, {{7, 7}}); }, {"at most 16777216"});
  check_error([&] { strida::roi_align(zeros({1, 1, 9, 9}), rois, {{two_to(20), two_to(20)}}); }, {"result", "at most"});
  check_error([&] { strida::multi_scale_deformable_attn(zeros({1, 1, 1, 1}), {{1, 1}}, zeros({1, 1, 1, 1, two_to(27), 2}), zeros({1, 1, 1, 1, two_to(27)})); }, {"2^27 points"});
  check_error([&] { strida::nms(ex, zeros({two_to(31), 4}), zeros({two_to(31)}), {0.5}); }, {"nms", "fewer than 2^31"});
  check_error([&] { strida::nms(ex, zeros({3, 4}), zeros({two_to(30)}), {0.5}); }, {"scores", "shape (3)"});
  check_error([&] { strida::nms(ex, zeros({two_to(30), 4}), zeros({two_to(30)}), {2.0}); }, {"iou_threshold"});
}

TEST_CASE_FIXTURE(capped, "limits: sites, windows and voxels") {
  check_error([&] { strida::make_sites(ex, zeros<int>({two_to(31), 4}), {1, 9, 9, 9}); }, {"make_sites", "2^31 - 1"});
  check_error([&] { strida::reserve_sites(ex, {2, two_to(21), two_to(21), two_to(21)}, two_to(30)); }, {"2^63 cells"});

  // Each of these sites lies in 32,768 windows.
  const auto coordinates = strida::eval(ex, strida::unsqueeze(strida::arange(0, 65536), 1) * (strida::arange(4) == 3));
  const auto sites = strida::make_sites(ex, coordinates, {1, 1, 1, two_to(40)});
  const strida::pool_map_options widest{.kernel_size = 32, .stride = 1, .padding = 31};
  check_error([&] { strida::make_pool_map(ex, sites, {.kernel_size = {32, 32, 33}, .padding = 31}); }, {"kernel_size", "at most 32768"});
  check_error([&] { strida::make_pool_map(ex, sites, widest); }, {"fewer than 2^31 pairs", "2147483648"});
  check_error([&] { strida::reserve_pool_map(ex, sites, widest, 10); }, {"fewer than 2^31 pairs"});
  check_error([&] { strida::reserve_pool_map(ex, sites, {.kernel_size = 1}, two_to(31)); }, {"capacity", "2^31 - 1"});
  check_error([&] { strida::to_dense(zeros({65536, two_to(17)}), sites); }, {"to_dense", "at most"});

  const strida::voxel_options unit{{1, 1, 1}, {0, 0, 0, 9, 9, 9}, 100};
  check_error([&] { strida::voxelize(ex, zeros({two_to(31), 3}), unit); }, {"points", "2^31"});
  check_error([&] { strida::voxelize(ex, zeros({two_to(30), 3}), {{1, 1, 1}, {0, 0, 0, 9, 3e7, 9}}); }, {"16777216 voxels along y"});
  check_error([&] { strida::reserve_voxels(ex, two_to(31), unit); }, {"points", "2^31 - 1"});
}
// clang-format on

TEST_CASE_FIXTURE(capped, "limits: a cold call holds no more memory than a warm one") {
  const auto samples = strida::grid_sample(zeros({20000, 1, 1, 1, 1}), zeros({20000, 1, 1, 1, 3}));
  CHECK(strida::eval(ex, samples).size() == 20000);
}

TEST_CASE_FIXTURE(capped, "limits: a job that does not fit throws, and the executor goes on") {
  const auto mean_of_resized = [&](index side) {
    const auto enlarged = strida::interpolate(zeros({1, 1, 2, 2}) + 3, {{side, side}});
    return strida::eval(ex, strida::mean(enlarged))();
  };
  CHECK_THROWS_AS(mean_of_resized(20000), std::bad_alloc);
  CHECK_THROWS_AS(strida::empty<float>(ex, {two_to(30)}), std::bad_alloc);
  CHECK(mean_of_resized(200) == 3);
}

}  // namespace
}  // namespace test
