// Sparse tensors. Most of the sites lie on a line, so that each has one coordinate.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "make_sites") {
  //! [make_sites]
  //! [sparse_sites]
  int coordinates[] = {0, 1, 2, 3, /**/ 0, 0, 0, 1};  // n, d, h, w
  const sparse_sites<host_space> sites =
      make_sites(ex, make_view(coordinates, {2, 4}), {1, 4, 4, 4});
  CHECK(sites.size() == 2);
  CHECK(printed(sites.coordinates()) == "[[0, 1, 2, 3], [0, 0, 0, 1]]");
  //! [sparse_sites]
  //! [make_sites]
}

TEST_CASE_FIXTURE(example, "site_options") {
  //! [site_options]
  int twice[] = {0, 1, /**/ 0, 1};  // n, w
  float values[] = {10, 20};
  CHECK_THROWS_AS(make_sites(ex, make_view(twice, {2, 2}), {1, 1, 1, 2}), error);

  const site_options options = {.allow_repeats = true};
  const auto sites = make_sites(ex, make_view(twice, {2, 2}), {1, 1, 1, 2}, options);
  CHECK(printed(eval(ex, to_dense(make_view(values, {2, 1}), sites))) == "[[[[[0], [10]]]]]");
  //! [site_options]
}

TEST_CASE_FIXTURE(example, "find_sites") {
  //! [find_sites]
  //! [to_sparse]
  float cells[] = {0, 10, 0, 20};
  const auto dense = make_view(cells, {1, 1, 1, 4, 1});  // N, D, H, W, C
  const auto sites = find_sites(ex, dense);
  CHECK(printed(sites.coordinates()) == "[[0, 0, 0, 1], [0, 0, 0, 3]]");
  CHECK(printed(eval(ex, to_sparse(dense, sites))) == "[[10], [20]]");
  //! [to_sparse]
  //! [find_sites]
}

TEST_CASE_FIXTURE(example, "to_dense") {
  //! [to_dense]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float data[] = {10, 20, 30};
  const auto values = make_view(data, {3, 1});
  CHECK(printed(eval(ex, to_dense(values, sites))) == "[[[[[10], [20], [0], [30]]]]]");
  //! [to_dense]
}

TEST_CASE_FIXTURE(example, "reserve_sites") {
  //! [reserve_sites]
  //! [update_sites]
  auto sites = reserve_sites(ex, {1, 1, 1, 4}, 2);  // once, with room for two

  int coordinates[] = {0, 0, 0, 3, /**/ 0, 0, 0, 0}, in_use = 1;
  update_sites(ex, sites, make_view(coordinates, {2, 4}), make_view(in_use));
  CHECK(printed(sites.coordinates()) == "[[0, 0, 0, 3], [-1, -1, -1, -1]]");
  //! [update_sites]
  //! [reserve_sites]
}

TEST_CASE_FIXTURE(example, "make_pool_map") {
  //! [make_pool_map]
  //! [pool_map]
  //! [pool_map_options]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  const pool_map_options options = {.kernel_size = {1, 1, 2}};
  const pool_map<host_space> map = make_pool_map(ex, sites, options);
  CHECK(map.output().shape() == dims<4>{1, 1, 1, 2});
  CHECK(printed(map.output().coordinates()) == "[[0, 0, 0, 0], [0, 0, 0, 1]]");
  //! [pool_map_options]
  //! [pool_map]
  //! [make_pool_map]
}

TEST_CASE_FIXTURE(example, "sparse_max_pool3d") {
  //! [sparse_max_pool3d]
  //! [sparse_max_pool3d_options]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float data[] = {10, 20, -30};
  const auto values = make_view(data, {3, 1});
  const auto map = make_pool_map(ex, sites, {.kernel_size = {1, 1, 2}});
  // An absent site is not a 0.
  CHECK(printed(eval(ex, sparse_max_pool3d(values, map))) == "[[20], [-30]]");

  const sparse_max_pool3d_options options = {.floor_at_zero = true};
  CHECK(printed(eval(ex, sparse_max_pool3d(values, map, options))) == "[[20], [0]]");
  //! [sparse_max_pool3d_options]
  //! [sparse_max_pool3d]
}

TEST_CASE_FIXTURE(example, "ties") {
  //! [ties]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float data[] = {7, 7, 5};
  const auto values = make_view(data, {3, 1});
  auto d_values = empty<float>(ex, {3, 1});
  const auto map = make_pool_map(ex, sites, {.kernel_size = {1, 1, 4}});
  backward(ex, sparse_max_pool3d(with_grad(values, d_values), map, {.ties = ties::all}));
  CHECK(printed(d_values) == "[[1], [1], [0]]");
  backward(ex, sparse_max_pool3d(with_grad(values, d_values), map, {.ties = ties::first}));
  CHECK(printed(d_values) == "[[1], [0], [0]]");
  //! [ties]
}

TEST_CASE_FIXTURE(example, "reserve_pool_map") {
  //! [reserve_pool_map]
  //! [update_pool_map]
  auto sites = reserve_sites(ex, {1, 1, 1, 4}, 2);  // once
  auto map = reserve_pool_map(ex, sites, {.kernel_size = {1, 1, 2}}, 2);

  int coordinates[] = {0, 0, 0, 2, /**/ 0, 0, 0, 3}, in_use = 2;  // for each scan
  float values[] = {10, 20};
  update_sites(ex, sites, make_view(coordinates, {2, 4}), make_view(in_use));
  update_pool_map(ex, map, sites);
  CHECK(item(ex, map.output().count()) == 1);
  CHECK(printed(eval(ex, sparse_max_pool3d(make_view(values, {2, 1}), map))) == "[[20], [0]]");
  //! [update_pool_map]
  //! [reserve_pool_map]
}

TEST_CASE_FIXTURE(example, "make_window_map") {
  //! [make_window_map]
  //! [window_map]
  //! [window_options]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  const window_options options = {.kernel_size = {1, 1, 3}, .stride = 2, .padding = {0, 0, 1}};
  const window_map<host_space> map = make_window_map(ex, sites, options);
  CHECK(map.output().shape() == dims<4>{1, 1, 1, 2});
  CHECK(printed(map.inputs_of().members) == "[0, 1, 1, 2]");  // Both windows hold w = 1.
  //! [window_options]
  //! [window_map]
  //! [make_window_map]
}

TEST_CASE_FIXTURE(example, "window_kind") {
  //! [window_kind]
  int coordinates[] = {0, 2};  // one site, in the middle of five cells
  const auto sites = make_sites(ex, make_view(coordinates, {1, 2}), {1, 1, 1, 5});
  const auto outputs = [&](window_kind kind) {
    return make_window_map(ex, sites, {.kernel_size = {1, 1, 3}, .kind = kind}).output();
  };
  CHECK(outputs(window_kind::regular).size() == 3);
  CHECK(outputs(window_kind::submanifold).size() == 1);
  CHECK(outputs(window_kind::transposed).shape() == dims<4>{1, 1, 1, 7});
  //! [window_kind]
}

TEST_CASE_FIXTURE(example, "sparse_conv") {
  //! [sparse_conv]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float data[] = {1, 2, 3};
  const auto values = make_view(data, {3, 1});
  float taps[] = {100, 10, 1};  // for the left neighbour, the site itself and the right neighbour
  const auto map =
      make_window_map(ex, sites, {.kernel_size = {1, 1, 3}, .kind = window_kind::submanifold});
  const auto weight = make_view(taps, {1, 1, 1, 3, 1});
  CHECK(printed(eval(ex, sparse_conv(values, weight, map))) == "[[12], [120], [30]]");
  //! [sparse_conv]
}

TEST_CASE_FIXTURE(example, "pack_weights") {
  //! [pack_weights]
  //! [packed_weights]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float data[] = {1, 2, 3};
  const auto values = make_view(data, {3, 1});
  float taps[] = {10, 1};
  const packed_weights packed = pack_weights(ex, make_view(taps, {1, 1, 1, 2, 1}));  // once
  const auto map = make_window_map(ex, sites, {.kernel_size = {1, 1, 2}, .stride = 2});
  CHECK(printed(eval(ex, sparse_conv(values, packed, map))) == "[[12], [3]]");
  //! [packed_weights]
  //! [pack_weights]
}

TEST_CASE_FIXTURE(example, "window_links") {
  //! [window_links]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  float taps[] = {10, 1}, coarse[] = {2, 3};
  const auto map = make_window_map(ex, sites, {.kernel_size = {1, 1, 2}, .stride = 2});
  const window_links<host_space> back = map.links().inverse();  // from the outputs to the sites
  const auto fine = sparse_conv(make_view(coarse, {2, 1}), make_view(taps, {1, 1, 1, 2, 1}), back);
  CHECK(printed(eval(ex, fine)) == "[[20], [2], [3]]");
  //! [window_links]
}

TEST_CASE_FIXTURE(example, "tap_lists") {
  //! [tap_lists]
  int coordinates[] = {0, 0, /**/ 0, 1, /**/ 0, 3};  // n, w: three sites on a line of four cells
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {1, 1, 1, 4});
  const auto map = make_window_map(ex, sites, {.kernel_size = {1, 1, 2}, .stride = 2});
  const tap_lists<> inputs = map.links().inputs_of;
  CHECK(printed(inputs.members) == "[0, 1, 2]");
  CHECK(printed(inputs.taps) == "[0, 1, 1]");  // where each lies in its window
  //! [tap_lists]
}

TEST_CASE_FIXTURE(example, "index_lists") {
  //! [index_lists]
  int begin[] = {0, 1, 3}, members[] = {1, 0, 2};  // row 1, and then rows 0 and 2
  float values[] = {10, 20, 30};
  const index_lists<host_space> lists = {make_view(begin, {3}), make_view(members, {3})};
  CHECK(lists.count() == 2);
  CHECK(printed(eval(ex, segment_sum(make_view(values, {3, 1}), lists))) == "[[20], [40]]");
  //! [index_lists]
}

TEST_CASE_FIXTURE(example, "reserve_window_map") {
  //! [reserve_window_map]
  //! [update_window_map]
  auto sites = reserve_sites(ex, {1, 1, 1, 8}, 1);  // once
  auto map = reserve_window_map(ex, sites, {.kernel_size = {1, 1, 3}}, 2);

  int coordinates[] = {0, 0, 0, 4}, in_use = 1;  // for each scan
  update_sites(ex, sites, make_view(coordinates, {1, 4}), make_view(in_use));
  update_window_map(ex, map, sites);
  CHECK(item(ex, map.output().count()) == 2);
  CHECK(item(ex, map.output().overflow()) == 1);  // Three windows hold the site.
  //! [update_window_map]
  //! [reserve_window_map]
}

TEST_CASE_FIXTURE(example, "merge_sites") {
  //! [merge_sites]
  int coordinates[] = {0, 0, 0, 3, /**/ 0, 0, 0, 1, /**/ 0, 0, 0, 3};
  float values[] = {10, 20, 30};
  const auto merged = merge_sites(ex, make_view(coordinates, {3, 4}), {1, 1, 1, 4});
  CHECK(printed(merged.output().coordinates()) == "[[0, 0, 0, 1], [0, 0, 0, 3]]");
  CHECK(printed(eval(ex, segment_sum(make_view(values, {3, 1}), merged.inputs_of()))) ==
        "[[20], [40]]");
  //! [merge_sites]
}

TEST_CASE_FIXTURE(example, "segments_by_batch") {
  //! [segments_by_batch]
  int coordinates[] = {1, 0, /**/ 0, 2, /**/ 1, 3};  // n, w
  float values[] = {10, 20, 30};
  const auto sites = make_sites(ex, make_view(coordinates, {3, 2}), {2, 1, 1, 4});
  const auto grids = segments_by_batch(ex, sites);
  // the global pool
  CHECK(printed(eval(ex, segment_max(make_view(values, {3, 1}), grids))) == "[[20], [30]]");
  //! [segments_by_batch]
}

}  // namespace
}  // namespace examples
