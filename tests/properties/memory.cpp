// On the CPU alone.

#include <new>

#include "judge.hpp"
#include "stage.hpp"
#include "support/allocations.hpp"
#include "support/placed.hpp"

namespace test::cases {
namespace {

/// Calls check(executor, problem, stage) for a few valid problems of each operator, one of them
/// large enough for several threads.
template <class Check>
void for_each_valid_problem(int seeds, const Check& check) {
  for (const generator& of : all<generator>()) {
    if (of.is_extra) continue;
    SUBCASE(of.title()) {
      for (int seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        random rng(seed);
        draw drawn(rng, seed == 0 ? intent::large : intent::ordinary);
        const problem posed = of.make(drawn);
        if (drawn.found.invalid) continue;
        executor ex({.threads = 2});
        stage staged(ex, posed, drawn, seed);
        check(ex, posed, staged);
      }
    }
  }
}

TEST_CASE("memory: a warm call allocates nothing") {
  for_each_valid_problem(20, [&](executor& ex, const problem& posed, stage& staged) {
    ex.release_workspace();
    const long before = allocations;
    staged.run();
    const long warm = allocations;
    staged.run();
    const long after = allocations;
    CHECK((warm > before || ex.workspace_capacity() == 0));
    if (!posed.allocates) CHECK(after == warm);
  });
}

/// Whether the call ran out of memory, when only `allowed` allocations succeed.
template <class Call>
bool runs_out(long allowed, const Call& call) {
  first_to_fail = allocations + allowed;
  bool failed = false;
  try {
    call();
  } catch (const std::bad_alloc&) {
    failed = true;
  }
  first_to_fail = -1;
  return failed;
}

TEST_CASE("memory: wherever it runs out, the call throws and the executor stays usable") {
  for_each_valid_problem(4, [&](executor& ex, const problem&, stage& staged) {
    staged.run();
    const arrays expected = staged.results();
    for (long allowed = 0;; ++allowed) {
      CAPTURE(allowed);
      staged.reset();
      ex.release_workspace();  // Resetting takes some too.
      if (!runs_out(allowed, [&] { staged.run(); })) {
        CHECK((allowed > 0 || ex.workspace_capacity() == 0));
        return check_identical(staged.results(), expected);
      }
      staged.reset();
      staged.run();
      check_identical(staged.results(), expected);
    }
  });
}

/// Makes each allocation of `update` fail in turn. Only the call that succeeds may change `state`.
template <class Update, class State>
void check_all_or_nothing(executor& ex, const Update& update, const State& state) {
  const arrays before = state();
  long allowed = 0;
  for (ex.release_workspace(); runs_out(allowed, update); ex.release_workspace()) {
    CAPTURE(allowed);
    check_identical(state(), before);
    ++allowed;
  }
  CHECK(allowed > 0);
  CHECK(state().front().values != before.front().values);
}

TEST_CASE("memory: reserved voxels, sites and maps keep their contents when it runs out") {
  constexpr index count = 20000;
  executor ex({.threads = 2});
  random rng(1);
  const placed<float, 2> features(ex, rng.uniform({count, 2}, 0, 1));
  auto voxels = strida::reserve_voxels(
      ex, count, {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 40, 40, 40}, .max_voxels = count});
  auto sites = strida::reserve_sites(ex, voxels.sites().shape(), count);
  auto map = strida::reserve_pool_map(ex, sites, {.kernel_size = 3, .stride = 2}, count);
  for (int scan = 0; scan < 2; ++scan) {
    const placed<float, 2> points(ex, rng.uniform({count, 3}, 0, 20 + 20 * scan));
    check_all_or_nothing(
        ex, [&] { strida::update_voxels(ex, voxels, points.view); },
        [&] {
          return arrays{values_of(ex, voxels.sites().coordinates()),
                        values_of(ex, voxels.voxel_of_point()),
                        values_of(ex, strida::voxel_mean(features.view, voxels))};
        });
    check_all_or_nothing(
        ex,
        [&] {
          strida::update_sites(ex, sites, voxels.sites().coordinates(), voxels.sites().count());
        },
        [&] {
          return arrays{values_of(ex, sites.coordinates()),
                        values_of(ex, strida::to_dense(features.view, sites))};
        });
    check_all_or_nothing(
        ex, [&] { strida::update_pool_map(ex, map, sites); },
        [&] {
          return arrays{values_of(ex, map.output().coordinates()),
                        values_of(ex, strida::sparse_max_pool3d(features.view, map))};
        });
  }
}

}  // namespace
}  // namespace test::cases
