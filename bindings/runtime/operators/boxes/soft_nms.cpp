#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

const registration soft_nms_record({
    .name = "soft_nms",
    .inputs = {{"boxes", data_types, {2}}, {"scores", data_types, {1}}},
    .options = {with_default(computed(real_option("threshold")), soft_nms_options{}.iou_threshold),
                with_default(real_option("sigma"), soft_nms_options{}.sigma),
                with_default(computed(real_option("min_score")), soft_nms_options{}.min_score),
                with_default(choice_option("method", {"naive", "linear", "gaussian"}),
                             soft_nms_options{}.method),
                with_default(flag_option("offset"), soft_nms_options{}.offset)},
    .results = {"decayed", "rows"},
    .describe = [](const arguments& given) -> tensor_specs {
      const length picked = given.unknown_length({given.shape("boxes")[0]});
      return {{given.input("scores").type, {picked}}, {type_of<std::int64_t>, {picked}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const soft_nms_options options{
          given.real("threshold"), given.real("sigma"), given.real("min_score"),
          given.choice<soft_nms_method>("method"), given.flag("offset") ? 1 : 0};
      const auto boxes = read<T, 2>(given, "boxes");
      const auto scores = read<T, 1>(given, "scores");
      executor& ex = pass.start();
      detail::check_soft_nms<executor>(boxes, scores, options);
      // With room for every box, the memory that a call takes does not depend on the data.
      selection kept(ex, scores.size());
      auto decayed = empty<T>(ex, scores.shape());
      soft_nms(ex, kept, decayed, boxes, scores, options);
      const std::int64_t count = copy_to_host(ex, kept.count())();
      pass.store(0, decayed.slice(0, 0, count));
      pass.store(1, kept.indices().slice(0, 0, count));
    }),
});

}  // namespace
}  // namespace strida::runtime
