#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::cloud_size_records {
namespace {

using namespace list_records;

/// From each point's cloud, in ascending order, to the counts of stacked clouds.
const registration sizes({
    .name = "cloud_sizes",
    .inputs = {{"batch", data_types, {1}}},
    .options = {computed(count_option("count"))},
    .results = {"counts"},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{index_type, {given.integer("count")}}};
    },
    .passes = over<key_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      executor& ex = pass.start();
      const auto batch = read<T, 1>(given, "batch");
      if (const std::int64_t rows = batch.size(); rows > 1) {
        const auto falls = eval(
            ex, max(cast<std::int32_t>(batch.slice(0, 1, rows) < batch.slice(0, 0, rows - 1))));
        if (copy_to_host(ex, falls)() != 0)
          given.fail("batch", "numbers that never fall, with each cloud's points together",
                     "others");
      }
      const auto clouds = make_segments(ex, batch, given.number("count"));
      pass.store(0, detail::list_sizes(clouds.lists().begin));
    }),
});

}  // namespace
}  // namespace strida::runtime::cloud_size_records
