// The handles of one backend. This file is compiled once for each.

#include "c/call.hpp"

namespace strida::runtime::c {
namespace {

const record& record_named(const char* function, std::string_view name) {
  if (const record* const found = find_record(name)) return *found;
  fail(function, "name", "an operator's", name);
}

class kept_results final : public strida_map {
 public:
  kept_results(const record& made_by, std::vector<std::unique_ptr<owned_tensor>> results)
      : maker_(made_by), results_(std::move(results)) {}

  const char* maker() const override { return maker_.name; }

  const DLTensor* find(std::string_view name) const override {
    for (const auto& [input, result] : maker_.also_serves) name = name == input ? result : name;
    const auto at = std::ranges::find(maker_.results, name);
    return at == maker_.results.end() ? nullptr
                                      : &results_[at - maker_.results.begin()]->managed.dl_tensor;
  }

 private:
  const record& maker_;
  std::vector<std::unique_ptr<owned_tensor>> results_;
};

class own_executor final : public strida_executor {
 public:
  explicit own_executor(const c_executor_options& options) : on_(options) {}

  void forward(std::string_view name, argument_list given) override {
    call(on_, record_named("forward", name), given).forward();
  }

  void backward(std::string_view name, argument_list given) override {
    call(on_, record_named("backward", name), given).backward();
  }

  std::unique_ptr<strida_map> make_map(std::string_view name, argument_list given) override {
    const record& called = record_named("make_map", name);
    call making(on_, called, given);
    for (const strida_argument& each : given) {
      if (each.kind == STRIDA_OUT || each.kind == STRIDA_NEW_OUT)
        fail("make_map", each.name, "no outputs", "one");
    }
    return std::make_unique<kept_results>(called, making.forward());
  }

  void synchronize() override { on_.get().synchronize(); }

 private:
  device on_;
};

}  // namespace

std::unique_ptr<strida_executor> make_executor(const c_executor_options& options) {
  return std::make_unique<own_executor>(options);
}

}  // namespace strida::runtime::c
