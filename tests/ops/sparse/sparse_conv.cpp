#include "reference/sparse_conv.hpp"

#include "support/sites.hpp"

namespace test::sparse_conv_cases {
namespace {

using enum strida::window_kind;
using links_type = strida::window_links<executor::space>;

struct layer {
  strida::window_kind kind;
  window w;
  index channels;
  index filters;
  bool inverse = false;
  std::array<index, 3> output_padding = {};

  strida::window_options options() const {
    const auto triple = [](const auto& v) { return strida::dims<3>{v[0], v[1], v[2]}; };
    return {triple(w.kernel),      triple(w.stride), triple(w.padding), triple(w.dilation), kind,
            triple(output_padding)};
  }
  reference::sparse_conv dense(const array& coordinates, const site& grid) const {
    return {coordinates, grid, w, static_cast<reference::convolution_kind>(kind), output_padding};
  }
  std::vector<index> weight_shape() const {
    return {filters, w.kernel[0], w.kernel[1], w.kernel[2], channels};
  }
};

template <class T>
std::vector<array> run(executor& ex, const links_type& links, const array& features,
                       const array& weight, const array& d_out,
                       const arrangement& arrange = layout::row_major) {
  const placed<T, 5> w(ex, weight, arrange(weight.shape));
  const placed<T, 5> dw(ex, blank(weight.shape), arrange(weight.shape));
  const auto got = run_unary<T, 2>(ex, features, d_out, arrange, [&](const auto& x) {
    return strida::sparse_conv(x, strida::with_grad(w.view, dw.view), links);
  });
  return {got.out, got.d_input, dw.read()};
}

/// Small whole numbers keep the sums exact, so only a 16-bit result is rounded.
template <class T>
void check_layer(random& rng, const site& grid, const array& coordinates, const layer& how) {
  const auto dense = how.dense(coordinates, grid);
  const index rows[] = {coordinates.shape[0], dense.needed};
  const array features = rng.multiples({rows[how.inverse], how.channels}, -2, 2, 1);
  const array weight = rng.multiples(how.weight_shape(), -2, 2, 1);
  const array d_out = rng.multiples({rows[!how.inverse], how.filters}, -2, 2, 1);
  const auto expected = dense.run(features, weight, d_out, how.inverse);
  for_each_executor([&](executor& ex) {
    const auto map = strida::make_window_map(ex, sites_at(ex, coordinates, grid), how.options());
    const site& shape = dense.shape;
    CHECK(map.output().shape() == strida::dims<4>{shape[0], shape[1], shape[2], shape[3]});
    check_close(values_of(ex, map.output().coordinates()), dense.coordinates(dense.needed));
    const auto got = run<T>(ex, how.inverse ? map.inverse() : map.links(), features, weight, d_out,
                            any_layouts(rng));
    check_close(got[0], rounded_to<T>(expected.out));
    check_close(got[1], rounded_to<T>(expected.d_features));
    check_close(got[2], rounded_to<T>(expected.d_weight));
  });
}

TEST_CASE_TEMPLATE("sparse_conv: each kind is dense convolution at the stored sites", T,
                   STRIDA_FLOATING_TYPES) {
  random rng(1);
  const site grid{2, 4, 5, 6};
  const window uneven{{2, 1, 3}, {1, 2, 3}, {1, 0, 2}, {2, 1, 2}};
  for (const layer& how : {layer{submanifold, cube(3, 1), 5, 19},
                           {submanifold, {{1, 7, 5}, {1, 1, 1}, {}, {1, 1, 2}}, 1, 1},
                           {regular, cube(2, 2), 67, 16},
                           {regular, uneven, 3, 81, true},
                           {transposed, uneven, 8, 7, false, {0, 1, 2}},
                           {transposed, cube(1, 2), 33, 48, true}})
    check_layer<T>(rng, grid, random_sites(rng, grid, 50), how);
}

TEST_CASE("sparse_conv: many blocks of rows, a solid block, and keys past 32 bits" * large()) {
  random rng(2);
  for (const layer& how :
       {layer{submanifold, cube(3, 1), 4, 9}, {regular, cube(3, 2, 1), 2, 130}}) {
    const array solid = random_sites(rng, {1, 11, 11, emulated ? 10 : 40}, 40000);
    check_layer<float>(rng, {1, 1 << 20, 1 << 20, 1 << 20}, solid, how);
  }
  // Some sites are far from the next, and others next to it.
  check_layer<float>(rng, {3, 9, 40, 50}, random_sites(rng, {3, 9, 40, 50}, 2500),
                     {submanifold, cube(3, 1), 2, 2});
}

TEST_CASE("sparse_conv: an empty scan in a batch, no sites, and no channels") {
  random rng(3);
  const site grid{3, 3, 3, 3};
  array apart = random_sites(rng, {2, 3, 3, 3}, 30);
  for (index row = 0; row < apart.shape[0]; ++row) apart(row, 0) *= 2;
  for (const auto kind : {regular, submanifold, transposed}) {
    check_layer<float>(rng, grid, apart, {kind, cube(3, 1), 2, 3});
    check_layer<float>(rng, grid, array({0, 4}), {kind, cube(3, 1), 2, 3});
  }
  check_layer<float>(rng, grid, apart, {regular, cube(2, 1), 0, 3});
  check_layer<float>(rng, grid, apart, {regular, cube(2, 1), 3, 0});
}

TEST_CASE("sparse_conv: the same bits however the work is divided" * large()) {
  random rng(4);
  const site grid{1, 10, 20, 30};
  const array coordinates = random_sites(rng, grid, emulated ? 1200 : 9000);
  const array features = rng.normal({coordinates.shape[0], 9});
  const array weight = rng.normal({17, 3, 1, 3, 9});
  const array d_out = rng.normal({coordinates.shape[0], 17});
  check_deterministic([&](executor& ex) {
    const auto map = strida::make_window_map(ex, sites_at(ex, coordinates, grid),
                                             {.kernel_size = {3, 1, 3}, .kind = submanifold});
    return run<float>(ex, map.links(), features, weight, d_out);
  });
}

TEST_CASE("sparse_conv: a flat window, with a bias, a residual and packed weights") {
  // Three cells in a row and one below the first: (n, h, w).
  const array cells({4, 3}, {0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 2});
  for_each_executor([&](executor& ex) {
    const auto sites = sites_at(ex, cells, {1, 1, 2, 3});
    const auto map =
        strida::make_window_map(ex, sites, {.kernel_size = {3, 3}, .kind = submanifold});
    const placed<float, 2> x(ex, array({4, 1}, {1, 10, 100, 1000}));
    const placed<float, 4> w(ex, array({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
    const placed<float, 1> bias(ex, array({1}, -500.0)), d_bias(ex, blank({1}));
    const placed<float, 2> y(ex, blank({4, 1}));
    const auto packed = strida::pack_weights(ex, w.view);
    const auto block = relu(strida::sparse_conv(x.view, packed, map) +
                            strida::with_grad(bias.view, d_bias.view) - x.view);
    strida::value_and_grad(ex, y.view, block);
    check_values(y.read(), {6745 - 501, 856 - 510, 0, 5004 - 1500});
    check_values(d_bias.read(), {3});
    check_values(values_of(ex, strida::sparse_conv(x.view, w.view, map)), {6745, 856, 523, 5004});
    check_values(values_of(ex, strida::sparse_max_pool3d(x.view, map)), {1000, 100, 100, 1000});
    const auto halved =
        strida::make_window_map(ex, sites, {.kernel_size = {3, 3}, .stride = 2, .padding = 1});
    CHECK(halved.output().shape() == strida::dims<4>{1, 1, 1, 2});
  });
}

TEST_CASE("sparse_conv: bad arguments") {
  executor ex;
  const auto sites = sites_at(ex, array({1, 4}), {1, 4, 4, 4});
  const auto refuses = [&](const strida::window_options& options,
                           std::initializer_list<const char*> parts) {
    check_error([&] { strida::make_window_map(ex, sites, options); }, parts);
  };
  refuses({.kernel_size = {3, 2, 3}, .kind = submanifold},
          {"make_window_map", "odd sizes", "(3, 2, 3)"});
  refuses({.kernel_size = 3, .stride = 2, .kind = submanifold}, {"stride", "submanifold"});
  refuses({.kernel_size = 3, .padding = 1, .kind = submanifold}, {"padding", "centres itself"});
  refuses({.kernel_size = 3, .output_padding = 1}, {"output_padding", "transposed"});
  refuses({.kernel_size = 2, .padding = 3, .kind = transposed},
          {"padding", "leaves axis 1 a cell"});
  refuses({.kernel_size = 3, .stride = {2, 2}}, {"stride", "as many as kernel_size"});
  check_error(
      [&] { strida::reserve_window_map(ex, sites, {.kernel_size = 3, .kind = submanifold}, 2); },
      {"capacity", "the 1 rows"});
  auto map = strida::make_window_map(ex, sites, {.kernel_size = 3});
  check_error([&] { strida::update_window_map(ex, map, sites); }, {"reserve_window_map"});
  const placed<float, 2> x(ex, array({1, 2}));
  const placed<float, 5> w(ex, array({3, 3, 3, 2, 4}));
  check_error([&] { strida::sparse_conv(x.view, w.view, map); },
              {"weight", "(Cout, 3, 3, 3, 2 / groups)", "(3, 3, 3, 2, 4)"});
  check_error(
      [&] {
        strida::sparse_conv(x.view.permute({1, 0}), w.view, map);
      },
      {"features", "(1, C)"});
  map = {};
  check_error([&] { strida::sparse_conv(x.view, w.view, map); }, {"moved from"});
}

}  // namespace
}  // namespace test::sparse_conv_cases
