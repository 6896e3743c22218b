

#include "binding.hpp"

namespace binding::attention_calls {
namespace {

constexpr arguments args{"multi_scale_deformable_attn"};

/// Each level's height and width in turn.
std::vector<strida::dims<2>> shapes_of(const std::vector<std::int64_t>& sizes) {
  std::vector<strida::dims<2>> shapes;
  for (std::size_t i = 0; i + 1 < sizes.size(); i += 2) shapes.emplace_back(sizes[i], sizes[i + 1]);
  return shapes;
}

void forward(place where, const output& out, const input& value, const input& locations,
             const input& weights, const std::vector<std::int64_t>& sizes) {
  args.with_type("value", value, [&]<class T>(T) {
    strida::assign(executor_at(where), args.view<T, 3>("out", out),
                   strida::multi_scale_deformable_attn(
                       args.view<T, 4>("value", value), shapes_of(sizes),
                       args.view<real_of<T>, 6>("sampling_locations", locations),
                       args.view<real_of<T>, 5>("attention_weights", weights)));
  });
}

void backward(place where, const output& d_value, const output& d_locations,
              const output& d_weights, const input& d_out, const input& value,
              const input& locations, const input& weights,
              const std::vector<std::int64_t>& sizes) {
  args.with_type("value", value, [&]<class T>(T) {
    strida::backward(executor_at(where),
                     strida::multi_scale_deformable_attn(
                         args.marked<T, 4>("value", value, d_value), shapes_of(sizes),
                         args.marked<real_of<T>, 6>("sampling_locations", locations, d_locations),
                         args.marked<real_of<T>, 5>("attention_weights", weights, d_weights)),
                     args.view<T, 3>("d_out", d_out));
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "deformable_attention", forward);
  define(scope, "deformable_attention_backward", backward);
});

}  // namespace
}  // namespace binding::attention_calls
