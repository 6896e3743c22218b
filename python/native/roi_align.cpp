#include "binding.hpp"

namespace binding::roi_align_calls {
namespace {

using bins = std::array<std::int64_t, 2>;

/// In the order of the Python side's kinds.
constexpr const char* names[] = {"roi_align", "ps_roi_align", "roi_align_rotated"};

template <class T, class Image>
auto aligned(const Image& image, const input& rois, const bins& size, int kind, double scale,
             int ratio, bool half_pixel, bool clockwise) {
  return strida::detail::make_roi_align(names[kind], strida::detail::roi_kind{kind}, image,
                                        arguments{names[kind]}.view<real_of<T>, 2>("boxes", rois),
                                        {{size[0], size[1]}, scale, ratio, half_pixel, clockwise});
}

void forward(place where, const output& out, const input& image, const input& rois,
             const bins& size, int kind, double scale, int ratio, bool half_pixel, bool clockwise) {
  const arguments args{names[kind]};
  args.with_type("input", image, [&]<class T>(T) {
    const auto y = args.view<T, 4>("out", out);
    strida::assign(executor_at(where), y,
                   aligned<T>(args.view<T, 4>("input", image), rois, size, kind, scale, ratio,
                              half_pixel, clockwise));
  });
}

void backward(place where, const output& d_image, const input& d_out, const input& rois,
              const bins& size, int kind, double scale, int ratio, bool half_pixel,
              bool clockwise) {
  const arguments args{names[kind]};
  args.with_type("d_out", d_out, [&]<class T>(T) {
    const auto dy = args.view<T, 4>("d_out", d_out);
    strida::backward(executor_at(where),
                     aligned<T>(unread_input(args.view<T, 4>("d_input", d_image), d_out), rois,
                                size, kind, scale, ratio, half_pixel, clockwise),
                     dy);
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "roi_align", forward);
  define(scope, "roi_align_backward", backward);
});

}  // namespace
}  // namespace binding::roi_align_calls
