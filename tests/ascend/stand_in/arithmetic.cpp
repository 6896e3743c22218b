// The aclnn operators that compute, copy and sum element by element.

#include <cstring>

#include "walks.hpp"

using namespace stand_in;

int aclnnAddGetWorkspaceSize(tensor* a, tensor* b, scalar* alpha, tensor* out, std::uint64_t* bytes,
                             plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, b, out, false,
                     [k = known(alpha).value](number x, number y) { return x + k * y; });
  });
}

int aclnnSubGetWorkspaceSize(tensor* a, tensor* b, scalar* alpha, tensor* out, std::uint64_t* bytes,
                             plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, b, out, false,
                     [k = known(alpha).value](number x, number y) { return x - k * y; });
  });
}

int aclnnAddsGetWorkspaceSize(tensor* a, scalar* b, scalar* alpha, tensor* out,
                              std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false,
                     [k = known(alpha).value * known(b).value](number x, number) { return x + k; });
  });
}

int aclnnMulGetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made,
                     [&] { return pointwise(a, b, out, false, std::multiplies()); });
}

int aclnnDivGetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made,
                     [&] { return pointwise(a, b, out, false, std::divides()); });
}

int aclnnMulsGetWorkspaceSize(tensor* a, scalar* b, tensor* out, std::uint64_t* bytes,
                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false, [k = known(b).value](number x, number) { return x * k; });
  });
}

int aclnnReluGetWorkspaceSize(tensor* a, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require(known(a).element_bytes() < 8 && a->type != int16 && a->type != uint16,
            "not among its types");
    return pointwise(a, a, out, false, [](number x, number) { return x < 0 ? 0 : x; });
  });
}

int aclnnCastGetWorkspaceSize(tensor* a, int type, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require(known(out).type == type, "out has another type");
    if (type == bfloat16 || known(a).type == bfloat16) require_none_of({"310", "910A"});
    return pointwise(a, a, out, true, [](number x, number) { return x; });
  });
}

int aclnnInplaceCopyGetWorkspaceSize(tensor* to, tensor* from, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require(known(to).type == known(from).type && from->stretches_to(*to),
            "the arrays do not match");
    return [target = writable(to), source = from->stretched_to(*to)] {
      const std::vector<std::byte*> places = target.addresses();
      const std::vector<std::byte*> values = source.addresses();
      for (std::size_t i = 0; i < places.size(); ++i)
        std::memcpy(places[i], values[i], target.element_bytes());
    };
  });
}

int aclnnInplaceZeroGetWorkspaceSize(tensor* to, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return [target = writable(to)] { target.write(numbers(target.size())); };
  });
}

int aclnnClampMinGetWorkspaceSize(tensor* a, scalar* least, tensor* out, std::uint64_t* bytes,
                                  plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false,
                     [k = known(least).value](number x, number) { return x < k ? k : x; });
  });
}

int aclnnFlipGetWorkspaceSize(tensor* a, list* axes, tensor* out, std::uint64_t* bytes,
                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_none_of({"310", "910A"});
    require(known(a).type == known(out).type && a->type != uint16 && a->type != bfloat16 &&
                a->format == nd && a->shape == out->shape,
            "bad arrays");
    return [x = *a, y = writable(out), flipped = known(axes).values] {
      // It moves bytes, since a double does not hold every int64.
      std::vector<std::byte*> values = x.addresses();
      for (const std::int64_t axis : flipped) {
        const std::vector<std::byte*> before = values;
        const std::int64_t step = step_of(x, axis), length = x.shape[axis];
        for (std::int64_t i = 0; i < x.size(); ++i)
          values[i] = before[i + (length - 1 - 2 * (i / step % length)) * step];
      }
      const std::vector<std::byte*> places = y.addresses();
      for (std::size_t i = 0; i < places.size(); ++i)
        std::memcpy(places[i], values[i], y.element_bytes());
    };
  });
}

int aclnnReduceSumGetWorkspaceSize(tensor* a, list* axes, bool keeps, int type, tensor* out,
                                   std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_none_of({"310 ", "310B"});
    require(known(a).type == type, "out has another type");
    return reduction(*a, known(axes), keeps, out, std::plus());
  });
}
