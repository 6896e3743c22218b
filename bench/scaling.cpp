// Runs each operator of tests/cases at about its benchmark's size and at ten times that, and prints
// how its time and its workspace grow. Images grow in height, which tests the schedules harder than
// a larger batch would. An argument picks the rows whose names contain it.

#include <cstdio>

#include "staged_job.hpp"

namespace bench {
namespace {

struct cost {
  double seconds;
  double workspace;
};

struct costs {
  std::vector<cost> passes;
  double work;
};

costs costs_of(const cases::jobs::scaled_job& scaled, std::int64_t times) {
  executor ex;
  staged_job staged(ex, scaled.make(ex, times));
  std::vector<cost> passes;
  for (const bool backward : {false, true}) {
    if (backward && staged.call.gradients.empty()) break;
    const std::function<void()> call = staged.runner(backward);
    const double seconds = std::min(seconds_of(ex, call), seconds_of(ex, call));
    passes.push_back({seconds, static_cast<double>(ex.workspace_capacity())});
  }
  return {passes, staged.job.work ? staged.job.work(staged.call) : static_cast<double>(times)};
}

void print_row(const cases::jobs::scaled_job& scaled) {
  const costs small = costs_of(scaled, 1), large = costs_of(scaled, 10);
  std::printf("| %s | %s | %.0f |", scaled.name.c_str(), scaled.grows, large.work / small.work);
  for (std::size_t pass = 0; pass < small.passes.size(); ++pass) {
    const cost &from = small.passes[pass], &to = large.passes[pass];
    std::printf(" %.3g | %.1f | %.1f → %.1f |", 1e3 * from.seconds, to.seconds / from.seconds,
                from.workspace / 1e6, to.workspace / 1e6);
  }
  std::puts(small.passes.size() < 2 ? " | | |" : "");
  std::fflush(stdout);
}

cases::job copying(std::int64_t times) {
  const std::int64_t count = 2'000'000 * times;
  return {{cases::random_values({count})}, {cases::random_values({count})}, [=](cases::call& c) {
            plain_copy(c.ex, c.outputs[0].data, c.inputs[0].data, count * sizeof(float));
          }};
}

void print_table(std::string_view wanted) {
  cases::jobs listed;
  listed.scale("a plain copy of 8 MB", "bytes", copying);
  for (const cases::timing& of : cases::all<cases::timing>()) {
    if (of.type == "float") of.list(listed);
  }
  std::printf(
      "| case | what grows | job, × | forward, ms | × | workspace, MB | backward, ms | × | "
      "workspace, MB |\n|---|---|---|---|---|---|---|---|---|\n");
  for (const auto& scaled : listed.scaled) {
    if (scaled.name.find(wanted) != std::string::npos) print_row(scaled);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const strida::status outcome =
      strida::try_call([&] { bench::print_table(argc > 1 ? argv[1] : ""); });
  std::fputs(outcome.message(), stderr);
  return outcome.ok() ? 0 : 1;
}
