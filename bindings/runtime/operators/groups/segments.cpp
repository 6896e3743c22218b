// Each of these puts rows into groups, and gives the groups as lists.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::group_records {

using std::int32_t;
using std::int64_t;

/// (N, 3): voxels' coordinates as the x, y and z of points, with any batch folded into z.
struct cell_points_op : detail::operator_base<detail::schedule::generic> {
  using real = float;
  static constexpr const char* name = "dynamic_scatter";

  int64_t depth;

  template <class Cells>
  STRIDA_HOST_DEVICE float forward(const dims<2>& at, const Cells& cells) const {
    const int64_t own = cells(at[0], cells.extent(1) - 1 - at[1]);
    const int64_t batch = at[1] == 2 && cells.extent(1) == 4 ? cells(at[0], 0) : 0;
    return own < 0 || batch < 0 ? -1 : static_cast<float>(batch * depth + own);
  }
};

namespace {

using namespace list_records;

constexpr element_type wide_type = type_of<int64_t>;

template <class Index>
void store_segments(forward_pass& pass, const Index& index, int64_t count,
                    const segment_options& options = {}) {
  const auto groups = make_segments(pass.start(), index, count, options);
  store_lists(pass, 0, groups.lists());
}

/// Each column of the index has `count` groups of its own. Entries and groups are row-major.
template <class T>
void group_columns(const arguments& given, forward_pass& pass, int64_t count) {
  const auto index = read<T, 2>(given, "index");
  const int64_t columns = index.extent(1);
  const int64_t groups = (length(count) * columns).number();
  detail::check_listable("make_segments", "rows", index.size());
  detail::check_listable("make_segments", "count", groups);
  const auto checked = detail::checked_indices(index, {"make_segments", "index", count});
  const auto keys =
      eval(pass.start(), clamp(cast<int64_t>(checked), -1, count) * columns + arange(columns));
  store_segments(pass, make_view<space>(std::as_const(keys).data(), dims<1>{keys.size()}), groups,
                 {.drop_outside = true});
}

const registration by_index({
    .name = "segments",
    .inputs = {{"index", data_types, {1, 2}}},
    .options = {computed(count_option("count"))},
    .results = {"begin", "members"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& shape = given.shape("index");
      const length columns = shape.size() == 2 ? shape[1] : 1;
      return {{index_type, {given.integer("count") * columns + 1}},
              {index_type, {shape[0] * columns}}};
    },
    .passes = over<key_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const int64_t count = given.number("count");
      if (given.input("index").rank() == 2) return group_columns<T>(given, pass, count);
      store_segments(pass, read<T, 1>(given, "index"), count);
    }),
});

const registration by_bev_cell({
    .name = "bev_segments",
    .inputs = {{"coords", data_types, {2}}},
    .options = {grid_option()},
    .results = {"begin", "members"},
    .describe = [](const arguments& given) -> tensor_specs {
      const std::vector<length>& grid = given.integers("grid");
      return {{index_type, {grid[0] * grid[1] * grid[2] * grid[3] + 1}},
              {index_type, {given.shape("coords")[0]}}};
    },
    .passes = over<key_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const dims<4> grid = given.sizes<4>("grid");
      const auto cells = bev_cells(read<T, 2>(given, "coords"), grid);
      store_segments(pass, cells, detail::product(grid));
    }),
});

/// Calls write(elements) for a list that the host makes.
template <class Pass, class Write>
void store_from_host(Pass& pass, int result, int64_t size, const Write& write) {
  if constexpr (std::same_as<space, host_space>) {
    const auto out = pass.template output<int32_t>(result, dims<1>{size});
    if (out.stride(0) == 1) return write(out.data());
    auto list = empty<int32_t>(pass.start(), {size});
    write(list.data());
    assign(pass.start(), out, list);
  } else {
    std::vector<int32_t> list(size);
    write(list.data());
    const auto sent = copy_to(pass.start(), make_view(list, {size}));
    pass.store(result, sent.view());
  }
}

/// Line i of the offsets cuts the ith block of `rows` rows. Rows outside every run are not listed.
void group_runs(const arguments& given, forward_pass& pass) {
  const auto indptr = read<int64_t, 2>(given, "indptr");
  const int64_t lines = indptr.extent(0);
  const int64_t rows = given.number("rows");
  const int64_t groups = given.number("groups");
  if (groups != std::max<int64_t>(indptr.extent(1) - 1, 0))
    given.fail("indptr", detail::join(groups + 1, " offsets a line"), detail::join(indptr.shape()));
  detail::check_listable("segment_csr", "src", (length(rows) * lines).number());
  detail::check_listable("segment_csr", "indptr", indptr.size());
  const auto offsets = copy_to_host(pass.start(), indptr);
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t i = 0, previous = 0; i < offsets.extent(1); previous = offsets(line, i++)) {
      if (offsets(line, i) < previous || offsets(line, i) > rows) {
        given.fail("indptr", detail::join("rising numbers from 0 to ", rows),
                   detail::join(offsets(line, i), " in row ", i));
      }
    }
  }
  store_from_host(pass, 0, lines * groups + 1, [&](int32_t* begin) {
    int32_t listed = *begin++ = 0;
    for (int64_t line = 0; line < lines; ++line) {
      for (int64_t i = 0; i < groups; ++i)
        *begin++ = listed += static_cast<int32_t>(offsets(line, i + 1) - offsets(line, i));
    }
  });
  store_from_host(pass, 1, lines * rows, [&](int32_t* members) {
    int32_t* const end = members + lines * rows;
    for (int64_t line = 0; line < lines && groups > 0; ++line) {
      const int64_t count = offsets(line, groups) - offsets(line, 0);
      detail::count_from(static_cast<int32_t>(line * rows + offsets(line, 0)), count, members);
      members += count;
    }
    std::fill(members, end, -1);
  });
}

const registration by_offsets({
    .name = "csr_segments",
    .title = "segment_csr",
    .inputs = {{"indptr", {wide_type}, {2}}},
    .options = {computed(count_option("rows")), computed(count_option("groups"))},
    .results = {"begin", "members"},
    .describe = [](const arguments& given) -> tensor_specs {
      const length lines = given.shape("indptr")[0];
      return {{index_type, {lines * given.integer("groups") + 1}},
              {index_type, {lines * given.integer("rows")}}};
    },
    .passes = {group_runs},
});

/// (batch, z, y, x): the least grid that holds the cells, of which there may be none.
dims<4> extents_of(const arguments& given, executor& ex,
                   const view<const int64_t, 2, space>& cells) {
  dims<4> extents{1, 1, 1, 1};
  if (cells.extent(0) == 0) return extents;
  constexpr int64_t most = detail::voxel_grid::max_extent;
  const auto on_device = eval(ex, max(cells, 0));
  const auto last = copy_to_host(ex, on_device);
  for (int column = 0; column < last.size(); ++column)
    extents[static_cast<int>(4 - last.size()) + column] =
        std::clamp<int64_t>(last(column), 0, most) + 1;
  if (std::max({extents[0] * extents[1], extents[2], extents[3]}) > most) {
    given.fail("coors", "at most 2^24 voxels along x, y, and batch and z together",
               detail::join(extents));
  }
  return extents;
}

void group_cells(const arguments& given, forward_pass& pass) {
  const auto cells = read<int64_t, 2>(given, "coors");
  if (cells.extent(1) != 3 && cells.extent(1) != 4)
    given.fail("coors", "shape (N, 3) or (N, 4)", to_string(given.shape("coors")));
  const dims<4> extents = extents_of(given, pass.start(), cells);
  const voxel_options grid{
      .voxel_size = {1, 1, 1},
      .range = {0, 0, 0, static_cast<double>(extents[3]), static_cast<double>(extents[2]),
                static_cast<double>(extents[0] * extents[1])},
      .sorted = true};
  const auto points = detail::make_typed_operation<float, float>(
      cell_points_op{{}, extents[1]}, dims<2>{cells.extent(0), 3}, cells);
  const auto map = voxelize(pass.start(), points, grid);
  const index_lists lists = map.points_of();
  pass.store(0, take(cells, take(lists.members, lists.begin.slice(0, 0, map.sites().size()))));
  store_lists(pass, 1, lists);
}

const registration by_cell({
    .name = "voxel_segments",
    .title = cell_points_op::name,
    .inputs = {{"coors", {wide_type}, {2}}},
    .results = {"cells", "begin", "members"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& shape = given.shape("coors");
      const length voxels = given.unknown_length({shape[0]});
      return {
          {wide_type, {voxels, shape[1]}}, {index_type, {voxels + 1}}, {index_type, {shape[0]}}};
    },
    .passes = {group_cells},
});

}  // namespace
}  // namespace strida::runtime::group_records
