#pragma once

#include "cases/case.hpp"

#include STRIDA_BENCH_BACKEND

namespace bench {

namespace cases = test::cases;

/// A job's arrays in an executor's memory.
class staged_job {
 public:
  staged_job(executor& ex, cases::job given) : job(std::move(given)), call{ex} {
    for (const cases::sample& input : job.inputs) {
      call.inputs.push_back(place(input));
      if (input.has_gradient) call.gradients.push_back(place(input));
    }
    for (const cases::sample& output : job.outputs) call.outputs.push_back(place(output));
    if (!call.outputs.empty()) call.upstream = call.outputs[0];
  }

  /// The pass, whose workspace starts empty.
  std::function<void()> runner(bool backward) {
    call.wanted = backward ? cases::pass::backward : cases::pass::forward;
    call.ex.synchronize();
    call.ex.release_workspace();
    return [this] { job.run(call); };
  }

  /// How many bytes the pass must read and write.
  std::int64_t bytes(bool backward) const {
    if (job.bytes[backward] > 0) return job.bytes[backward];
    const bool rereads = backward && job.moves == cases::traffic::inputs_again;
    return (rereads ? 2 : 1) * bytes_of(job.inputs) + bytes_of(job.outputs);
  }

  cases::job job;
  cases::call call;

 private:
  static std::int64_t bytes_of(const std::vector<cases::sample>& arrays) {
    std::int64_t sum = 0;
    for (const cases::sample& each : arrays)
      sum += each.is_counted ? each.where().size * each.element_size : 0;
    return sum;
  }

  cases::address place(const cases::sample& of) { return made_.emplace_back(call.ex, of); }

  std::vector<cases::made_sample> made_;
};

}  // namespace bench
