#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

const registration soft_nms_record({
    .name = "soft_nms",
    .inputs = {{"boxes", data_types, {2}}, {"scores", data_types, {1}}},
    .options = {computed(real_option("threshold")), real_option("sigma"),
                computed(real_option("min_score")),
                choice_option("method", {"naive", "linear", "gaussian"}), flag_option("offset")},
    .results = {"decayed", "rows"},
    .describe = [](const arguments& given) -> tensor_specs {
      const length picked = given.unknown_length();
      return {{given.input("scores").type, {picked}}, {type_of<std::int64_t>, {picked}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const soft_nms_options options{
          given.real("threshold"), given.real("sigma"), given.real("min_score"),
          given.choice<soft_nms_method>("method"), given.flag("offset") ? 1 : 0};
      const auto found =
          soft_nms(pass.start(), read<T, 2>(given, "boxes"), read<T, 1>(given, "scores"), options);
      pass.store(0, found.values.view());
      pass.store(1, found.indices.view());
    }),
});

}  // namespace
}  // namespace strida::runtime
