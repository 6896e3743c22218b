#include "runtime/array.hpp"

#include <iterator>
#include <utility>

namespace strida::runtime {
namespace {

length distance(length stride) {
  return stride.known() && stride.number() < 0 ? 0 - stride : stride;
}

bool has_a_place(const array& model, int axis) {
  return surely_less(1, model.shape[axis]) && surely_less(0, distance(model.strides[axis]));
}

bool lies_inside(const array& model, int axis, int other) {
  return surely_less(distance(model.strides[axis]), distance(model.strides[other]));
}

}  // namespace

std::string to_string(element_type type) {
  constexpr const char* families[] = {"int", "uint", "float", "handle", "bfloat", "complex"};
  if (type.kind == element_type::family::boolean) return "bool";
  const auto kind = static_cast<std::size_t>(type.kind);
  const std::string bits = std::to_string(type.bits);
  return kind < std::size(families) ? families[kind] + bits : "another type of " + bits + " bits";
}

std::string to_string(const lengths& shape) {
  std::string text;
  for (const length extent : shape)
    text += (text.empty() ? "" : ", ") + (extent.known() ? std::to_string(extent.number()) : "?");
  return "(" + text + ")";
}

tensor_spec like(const array& model) {
  axis_order order;
  axis_order places;
  bool moved = false;
  for (int axis = 0; axis < model.rank(); ++axis) {
    order.push_back(axis);
    if (model.strides.empty() || !has_a_place(model, axis)) continue;
    places.push_back(axis);
    for (int i = places.size() - 1; i > 0 && lies_inside(model, order[places[i - 1]], axis); --i) {
      std::swap(order[places[i - 1]], order[places[i]]);
      moved = true;
    }
  }
  return {model.type, model.shape, moved ? order : axis_order{}};
}

axis_order image_order(const array& images) {
  if (images.rank() < 4 || images.strides.empty() || !has_a_place(images, 1)) return {};
  int inner = 1;
  for (int axis = images.rank() - 1; axis > 1; --axis) {
    if (!has_a_place(images, axis)) continue;
    if (!lies_inside(images, inner, axis)) return {};
    inner = axis;
  }
  if (inner == 1 || (has_a_place(images, 0) && lies_inside(images, 0, inner))) return {};
  return images.rank() == 4 ? axis_order{0, 2, 3, 1} : axis_order{0, 2, 3, 4, 1};
}

}  // namespace strida::runtime
