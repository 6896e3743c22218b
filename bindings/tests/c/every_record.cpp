// What the C interface promises of every record. scripts/check-deploy links this to the library.

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "support/allocations.hpp"
#include "tests/c/samples.hpp"

namespace strida::c_tests {
namespace {

using argument_list = std::vector<strida_argument>;
using new_tensor = std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)>;

void succeeds(strida_status status) {
  REQUIRE_MESSAGE(status == STRIDA_OK, std::string(strida_message()));
}

integers shape_of(const DLTensor& tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }

/// One sample, on an executor of its own.
class trial {
 public:
  explicit trial(sample own) : own_(std::move(own)) {
    succeeds(strida_make_cpu_executor(0, &ex));
    std::size_t count = 0;
    const strida_parameter* first = nullptr;
    succeeds(strida_operator_parameters(own_.name, &first, &count));
    parameters = {first, count};
    for (named_value& each : own_.given) given.push_back(each.argument());
    for (named_value& each : own_.defaults) defaults.push_back(each.argument());
    if (own_.map == nullptr) return;
    const trial maker(*std::ranges::find(samples(), std::string_view(own_.map), &sample::name));
    succeeds(strida_make_map(ex, own_.map, maker.given.data(), maker.given.size(), &map_));
    given.push_back(strida_arg_map(map_));
  }
  trial(const trial&) = delete;
  ~trial() {
    strida_free_map(map_);
    strida_free_executor(ex);
  }

  static const std::vector<sample>& samples() {
    static const std::vector<sample> all = all_samples();
    return all;
  }

  std::string name() const { return own_.name; }

  std::vector<const char*> results() const {
    std::vector<const char*> names;
    for (const strida_parameter& each : parameters) {
      if (each.form == STRIDA_FORM_RESULT) names.push_back(each.name);
    }
    return names;
  }

  argument_list with(const argument_list& more) const {
    argument_list all = given;
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  strida_status forward(const argument_list& all) const {
    return strida_forward(ex, own_.name, all.data(), all.size());
  }
  strida_status backward(const argument_list& all) const {
    return strida_backward(ex, own_.name, all.data(), all.size());
  }

  strida_shape shape(const char* result) const {
    strida_shape found;
    succeeds(strida_result_shape(ex, own_.name, given.data(), given.size(), result, &found));
    return found;
  }

  new_tensor compute(const char* result, argument_list more = {}) const {
    DLManagedTensor* made = nullptr;
    more.push_back(strida_arg_new_out(result, &made));
    succeeds(forward(with(more)));
    return {made, made->deleter};
  }

  strida_executor* ex = nullptr;
  std::span<const strida_parameter> parameters;
  argument_list given;
  argument_list defaults;

 private:
  sample own_;
  strida_map* map_ = nullptr;
};

template <class Check>
void for_each_trial(const Check& check) {
  for (const sample& each : trial::samples()) {
    INFO(std::string(each.name), ", sample ", &each - trial::samples().data());
    check(trial(each));
  }
}

/// The tensor's elements at the start of an array of `shape`, in which they lie `step` apart.
host_array laid_out(const DLTensor& tensor, const integers& shape, std::int64_t step = 1) {
  host_array copy(tensor.dtype, shape, step);
  copy.fill_from(tensor);
  return copy;
}

host_array copy_of(const new_tensor& made) {
  return laid_out(made->dl_tensor, shape_of(made->dl_tensor));
}

/// Null if there is none.
const strida_argument* named(const argument_list& all, std::string_view name) {
  const auto found = std::ranges::find_if(
      all, [&](const strida_argument& each) { return each.name != nullptr && each.name == name; });
  return found == all.end() ? nullptr : &*found;
}

std::string_view bytes_in(const strida_argument& option) {
  const auto* const first = static_cast<const char*>(option.value);
  return option.kind == STRIDA_TEXT ? first : std::string_view(first, 8 * option.count);
}

/// How many allocations a call makes when it has been made once before.
template <class Call>
long warm_allocations(const Call& call) {
  succeeds(call());
  const long before = test::allocations;
  const strida_status status = call();
  const long made = test::allocations - before;
  succeeds(status);
  return made;
}

TEST_CASE("the operators are listed in order, and each has a sample") {
  const char* const* names = nullptr;
  std::size_t count = 0;
  succeeds(strida_operators(&names, &count));
  std::set<std::string> sampled;
  for (const sample& each : trial::samples()) sampled.insert(each.name);
  CHECK(std::ranges::equal(std::span(names, count), sampled));
}

TEST_CASE("an option that is left out has its C++ default") {
  std::set<const strida_parameter*> with_default, left_out;
  for_each_trial([&](const trial& call) {
    for (const strida_parameter& each : call.parameters) {
      if (each.form == STRIDA_FORM_INPUT || each.form == STRIDA_FORM_RESULT) continue;
      if (!each.required) with_default.insert(&each);
      if (named(call.given, each.name) != nullptr) continue;
      left_out.insert(&each);
      INFO(std::string(each.name));
      const strida_argument* const expected = named(call.defaults, each.name);
      REQUIRE(expected != nullptr);
      REQUIRE((each.default_value == nullptr) != (each.default_follows == nullptr));
      if (each.default_value == nullptr) continue;
      CHECK(each.default_value->kind == expected->kind);
      CHECK((bytes_in(*each.default_value) == bytes_in(*expected)));
    }
    for (const char* const result : call.results()) {
      const host_array stated = copy_of(call.compute(result, call.defaults));
      const host_array implied = copy_of(call.compute(result));
      CHECK((implied.shape() == stated.shape() && implied.bytes() == stated.bytes()));
    }
  });
  CHECK(left_out == with_default);
}

TEST_CASE("what is required cannot be left out, and neither can the output") {
  for_each_trial([](const trial& call) {
    DLManagedTensor* made = nullptr;
    for (const strida_parameter& each : call.parameters) {
      const strida_argument* const own = named(call.given, each.name);
      const bool is_needed =
          each.required || (call.name() == "voxel_features" && each.default_follows != nullptr);
      if (!is_needed || own == nullptr) continue;
      argument_list fewer = call.with({strida_arg_new_out(call.results()[0], &made)});
      fewer.erase(fewer.begin() + (own - call.given.data()));
      CHECK(call.forward(fewer) == STRIDA_BAD_ARGUMENT);
      CHECK(std::string(strida_message()).find(each.name + std::string(": expected a")) !=
            std::string::npos);
    }
    CHECK(made == nullptr);
    CHECK(call.forward(call.given) == STRIDA_BAD_ARGUMENT);
  });
}

TEST_CASE("a result's shape is known beforehand, or is bounded") {
  for_each_trial([](const trial& call) {
    for (const char* const result : call.results()) {
      const strida_shape told = call.shape(result);
      const host_array found = copy_of(call.compute(result));
      CHECK((told.dtype.code == found.type().code && told.dtype.bits == found.type().bits));
      REQUIRE(told.ndim == std::ssize(found.shape()));
      for (int axis = 0; axis < told.ndim; ++axis) {
        if (axis != told.varying_axis) {
          CHECK(told.shape[axis] == found.shape()[axis]);
        } else if (call.name() == "search_tree") {
          CHECK(told.shape[axis] == -1);
        } else {
          CHECK(told.shape[axis] >= found.shape()[axis]);
        }
      }
    }
  });
}

TEST_CASE("a result fills the caller's strided tensor, and nothing around it") {
  for_each_trial([](const trial& call) {
    for (const char* const result : call.results()) {
      INFO(std::string(result));
      const new_tensor made = call.compute(result);
      const DLTensor& expected = made->dl_tensor;
      const int axis = call.shape(result).varying_axis;
      for (const int spare : {0, 2, -1}) {
        integers shape = shape_of(expected);
        if (spare != 0 && (axis < 0 || (shape[axis] += spare) < 0)) continue;
        host_array out(expected.dtype, shape, 2);
        const std::vector<unsigned char> untouched = out.bytes();
        std::int64_t length = -1;
        argument_list all = call.with({strida_arg_out(result, out.tensor())});
        if (axis >= 0) all.push_back(strida_arg_length(result, &length));
        CHECK(call.forward(all) == (spare < 0 ? STRIDA_OUTPUT_TOO_SHORT : STRIDA_OK));
        CHECK((out.bytes() == (spare < 0 ? untouched : laid_out(expected, shape, 2).bytes())));
        CHECK(length == (axis >= 0 ? expected.shape[axis] : -1));
      }
    }
  });
}

/// These build sites, a tree or the bounds of a grid in memory of their own, as they do in C++.
bool must_allocate(const trial& call) {
  if (call.name() == "grid_cluster") return named(call.given, "start") == nullptr;
  static const std::set<std::string> names{"merge_sites",     "pool_map",  "search_tree",
                                           "submanifold_map", "to_dense",  "voxel_map",
                                           "voxel_segments",  "window_map"};
  return names.contains(call.name());
}

TEST_CASE("a warm forward call allocates nothing") {
  for_each_trial([](const trial& call) {
    std::deque<host_array> outs;
    std::int64_t length = 0;
    argument_list all = call.given;
    // Each turn asks for one more result, and so leaves one less to scratch memory.
    for (const char* const result : call.results()) {
      all.push_back(
          strida_arg_out(result, outs.emplace_back(copy_of(call.compute(result))).tensor()));
      if (call.shape(result).varying_axis >= 0) all.push_back(strida_arg_length(result, &length));
      const long made = warm_allocations([&] { return call.forward(all); });
      CHECK_MESSAGE((made > 0) == must_allocate(call), made, " allocations");
    }
    const std::string name = call.name();
    const char* const first = call.results()[0];
    strida_shape shape;
    CHECK(warm_allocations([&] {
            return strida_result_shape(call.ex, name.c_str(), all.data(), all.size(), first,
                                       &shape);
          }) == 0);
  });
}

TEST_CASE("a warm backward call allocates nothing") {
  int gradients = 0;
  for_each_trial([&](const trial& call) {
    host_array d_out = copy_of(call.compute(call.results()[0]));
    argument_list all = call.with({strida_arg_tensor("d_out", d_out.tensor())});
    CHECK(call.backward(all) == STRIDA_BAD_ARGUMENT);
    std::deque<host_array> outs;
    for (const strida_parameter& each : call.parameters) {
      if (!each.has_gradient) continue;
      const auto& input = *static_cast<const DLTensor*>(named(call.given, each.name)->value);
      all.push_back(
          strida_arg_out(each.name, outs.emplace_back(input.dtype, shape_of(input)).tensor()));
      const long made = warm_allocations([&] { return call.backward(all); });
      CHECK_MESSAGE((made > 0) == must_allocate(call), made, " allocations");
      ++gradients;
    }
  });
  CHECK(gradients > 50);
}

TEST_CASE("suppression stays warm when more boxes survive than before") {
  host_array apart = f32({3, 4}, {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5});
  host_array rows = i64({3}, {0}), decayed = f32({3});
  for (const char* const name : {"nms", "soft_nms"}) {
    const trial call(
        {name, {{"boxes", f32({3, 4}, {0, 0, 1, 1})}, {"scores", f32({3})}, {"threshold", 0.5}}});
    std::int64_t count = 0;
    argument_list all =
        call.with({strida_arg_out("rows", rows.tensor()), strida_arg_length("rows", &count)});
    if (call.results().size() > 1) {
      all.push_back(strida_arg_out("decayed", decayed.tensor()));
      all.push_back(strida_arg_length("decayed", &count));
    }
    succeeds(call.forward(all));
    CHECK(count == 1);
    all[0] = strida_arg_tensor("boxes", apart.tensor());
    const long before = test::allocations;
    const strida_status status = call.forward(all);
    const long made = test::allocations - before;
    CHECK((status == STRIDA_OK && count == 3 && made == 0));
  }
}

}  // namespace
}  // namespace strida::c_tests
