// The handles of one backend. This file is compiled once for each.

#include "c/call.hpp"

namespace strida::runtime::c {
namespace {

static_assert(STRIDA_MAX_AXES == max_rank);

class kept_results final : public strida_map {
 public:
  kept_results(const record& made_by, std::vector<std::unique_ptr<owned_tensor>> results)
      : maker_(made_by), results_(std::move(results)) {}

  const DLTensor* find(std::string_view name) const override {
    for (const auto& [input, result] : maker_.also_serves) name = name == input ? result : name;
    const auto at = std::ranges::find(maker_.results, name);
    return at == maker_.results.end() ? nullptr
                                      : &results_[at - maker_.results.begin()]->managed.dl_tensor;
  }

  const DLTensor& result(std::string_view name) const override {
    if (const DLTensor* const found = find(name)) return *found;
    fail(maker_.name, "result", one_of(maker_.results), name);
  }

 private:
  const record& maker_;
  std::vector<std::unique_ptr<owned_tensor>> results_;
};

class own_executor final : public strida_executor {
 public:
  explicit own_executor(const c_executor_options& options)
      : on_(options), kept_(records().size()) {}

  void forward(std::string_view name, argument_list given) override {
    call(on_, kept_for("forward", name), direction::forward, given).forward();
  }

  void backward(std::string_view name, argument_list given) override {
    call(on_, kept_for("backward", name), direction::backward, given).backward();
  }

  strida_shape result_shape(std::string_view name, argument_list given,
                            std::string_view result) override {
    arguments& checked = kept_for("result_shape", name);
    const record& called = checked.called();
    const int index = index_of_result(called, result);
    named_arguments(called, direction::forward, given)
        .read_into(checked, [&](const char* input, const DLTensor& tensor) {
          return described(called, input, tensor);
        });
    const tensor_spec spec = called.describe(checked)[index];
    strida_shape found{to_dlpack_type(spec.type), spec.shape.size(), {}, varying_axis(spec.shape)};
    for (int axis = 0; axis < found.ndim; ++axis) {
      const length extent = spec.shape[axis];
      // A shape rule leaves such checks to the pass.
      if (extent.number() < 0)
        checked.fail(result, "arguments that give it a shape", to_string(spec.shape));
      const bool is_unbounded = !extent.known() && extent.number() == upper_bounds::none;
      found.shape[axis] = is_unbounded ? -1 : extent.number();
    }
    return found;
  }

  std::unique_ptr<strida_map> make_map(std::string_view name, argument_list given) override {
    arguments& checked = kept_for("make_map", name);
    return std::make_unique<kept_results>(
        checked.called(), call(on_, checked, direction::forward, given).keep_results());
  }

  void synchronize() override { on_.get().synchronize(); }

 private:
  arguments& kept_for(const char* function, std::string_view name) {
    const std::size_t index = index_of_record(function, name);
    if (!kept_[index]) kept_[index].emplace(records()[index], bounds_);
    return *kept_[index];
  }

  device on_;
  upper_bounds bounds_;
  std::vector<std::optional<arguments>> kept_;  // by record, so that their lists keep their memory
};

}  // namespace

std::unique_ptr<strida_executor> make_executor(const c_executor_options& options) {
  return std::make_unique<own_executor>(options);
}

}  // namespace strida::runtime::c
