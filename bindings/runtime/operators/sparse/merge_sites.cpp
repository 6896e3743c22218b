#include <cstdint>

#include "runtime/operators/sparse/sparse.hpp"

namespace strida::runtime::merge_sites_records {
namespace {

using namespace sparse;

/// The lists are those that `segment_sum` takes.
const registration merging({
    .name = "merge_sites",
    .inputs = {{"sites", data_types, {2}}},
    .options = {grid_option()},
    .results = {"merged_sites", "begin", "members"},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& sites = given.input("sites");
      const length distinct = given.unknown_length({sites.shape[0]});
      return {{sites.type, {distinct, 4}},
              {index_type, {distinct + 1}},
              {index_type, {sites.shape[0]}}};
    },
    .passes = over<key_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto map =
          merge_sites(pass.start(), read<T, 2>(given, "sites"), given.sizes<4>("grid"));
      pass.start().synchronize();
      pass.store(0, cast<T>(map.output().coordinates()));
      store_lists(pass, 1, map.inputs_of());
    }),
});

}  // namespace
}  // namespace strida::runtime::merge_sites_records
