#pragma once

// CANN's own suppression is another: it drops scores of 0 or less, keeps at most 700 boxes, and
// does not say how it breaks ties.

#include <strida/ascend/executor.hpp>
#include <strida/cpu/nms.hpp>

namespace strida::detail::ascend {

template <class Real, class Kind>
void suppress(context& ctx, const nms_problem<Real, Kind>& problem) {
  host_mirror host(ctx, problem.name, no_such_operator);
  host.run([&](auto& cpu) {
    nms_problem<Real, Kind> copy = problem;
    copy.boxes = host.fetch(problem.boxes, problem.count * Kind::given_fields);
    copy.scores = host.fetch(problem.scores, problem.count);
    if (problem.labels != nullptr) copy.labels = host.fetch(problem.labels, problem.count);
    copy.indices = host.make<int64_t>(dims<1>{problem.capacity}).data();
    copy.status = host.make<int32_t>(dims<1>{2}).data();
    suppress(cpu, copy);
    ctx.copy(problem.indices, copy.indices, problem.capacity * sizeof(int64_t),
             copy_kind::to_device);
    ctx.copy(problem.status, copy.status, 2 * sizeof(int32_t), copy_kind::to_device);
  });
}

}  // namespace strida::detail::ascend
