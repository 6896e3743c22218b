// A copy from one memory layout to the other. A case is named after the layout that it reads.

#include "harness.hpp"

namespace bench::transpose_cases {
namespace {

template <class T>
void add_transpose(const std::string& name, const dims<4>& shape, const char* type) {
  for (const bool nhwc : {false, true}) {
    add("transpose/" + name + layout_name(nhwc) + type + "/forward",
        [=](trial& state, executor& ex) {
          describe(state, fit(shape));
          const images<T> from(ex, fit(shape), nhwc), to(ex, fit(shape), !nhwc);
          measure(state, ex, bytes_of(from.view, to.view),
                  [&] { strida::assign(ex, to.view, from.view); });
        });
  }
}

const bool registered = [] {
  add_transpose<float>("C256", {4 * batch_scale, 256, 56, 56}, "/float");
  add_transpose<strida::half>("C256", {4 * batch_scale, 256, 56, 56}, "/half");
  add_transpose<float>("1080p", {batch_scale, 3, 1080, 1920}, "/float");
  return true;
}();

}  // namespace
}  // namespace bench::transpose_cases
