#pragma once

// CANN's own suppression is another: it drops scores of 0 or less, keeps at most 700 boxes, and
// does not say how it breaks ties.

#include <strida/ascend/executor.hpp>
#include <strida/cpu/nms.hpp>

namespace strida::detail::ascend {

inline nms_output room_like(host_mirror& host, const nms_output& out) {
  return {out.capacity, host.make<int64_t>(dims<1>{out.capacity}).data(),
          host.make<int32_t>(dims<1>{2}).data()};
}

inline void send(context& ctx, const nms_output& to, const nms_output& from) {
  ctx.copy(to.indices, from.indices, bytes_of<int64_t>(to.capacity), copy_kind::to_device);
  ctx.copy(to.status, from.status, 2 * sizeof(int32_t), copy_kind::to_device);
}

template <class Real, class Kind>
void suppress(context& ctx, const nms_problem<Real, Kind>& problem) {
  host_mirror host(ctx, problem.name, no_such_operator);
  host.run([&](auto& cpu) {
    nms_problem<Real, Kind> copy = problem;
    copy.boxes = host.fetch(problem.boxes, problem.count * Kind::given_fields);
    copy.scores = host.fetch(problem.scores, problem.count);
    if (problem.labels != nullptr) copy.labels = host.fetch(problem.labels, problem.count);
    copy.out = room_like(host, problem.out);
    suppress(cpu, copy);
    send(ctx, problem.out, copy.out);
  });
}

template <class Real>
void suppress(context& ctx, const soft_nms_problem<Real>& problem) {
  host_mirror host(ctx, problem.name, no_such_operator);
  host.run([&](auto& cpu) {
    soft_nms_problem<Real> copy = problem;
    copy.boxes = host.fetch(problem.boxes, 4 * problem.count);
    copy.scores = host.fetch(problem.scores, problem.count);
    copy.out = room_like(host, problem.out);
    copy.decayed = host.make<Real>(dims<1>{problem.out.capacity}).data();
    suppress(cpu, copy);
    send(ctx, problem.out, copy.out);
    ctx.copy(problem.decayed, copy.decayed, bytes_of<Real>(problem.out.capacity),
             copy_kind::to_device);
  });
}

}  // namespace strida::detail::ascend
