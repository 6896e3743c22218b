#include "runtime/length.hpp"

#include <algorithm>
#include <cmath>
#include <strida/core/error.hpp>
#include <string>

namespace strida::runtime {
namespace {

using operation = algebra::operation;

algebra* algebra_of(length a, length b) { return a.known() ? b.owner() : a.owner(); }

[[noreturn]] void fail_out_of_range(length a, const char* sign, const std::string& b) {
  throw error("strida: the size " + std::to_string(a.number()) + sign + b + " is out of range");
}

[[noreturn]] void fail_out_of_range(length a, const char* sign, length b) {
  fail_out_of_range(a, sign, std::to_string(b.number()));
}

}  // namespace

std::int64_t algebra::fix(length) { throw error("strida: an option depends on unknown data"); }

length operator+(length a, length b) {
  if (algebra* symbols = algebra_of(a, b)) return symbols->combine(operation::add, a, b);
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a.number(), b.number(), &sum)) fail_out_of_range(a, " + ", b);
  return sum;
}

length operator-(length a, length b) {
  if (algebra* symbols = algebra_of(a, b)) return symbols->combine(operation::subtract, a, b);
  std::int64_t rest = 0;
  if (__builtin_sub_overflow(a.number(), b.number(), &rest)) fail_out_of_range(a, " - ", b);
  return rest;
}

length operator*(length a, length b) {
  if (algebra* symbols = algebra_of(a, b)) return symbols->combine(operation::multiply, a, b);
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a.number(), b.number(), &product)) fail_out_of_range(a, " * ", b);
  return product;
}

length operator/(length a, length b) {
  if (algebra* symbols = algebra_of(a, b)) return symbols->combine(operation::floor_divide, a, b);
  if (a.number() < 0 || b.number() <= 0) fail_out_of_range(a, " / ", b);
  return a.number() / b.number();
}

length min(length a, length b) {
  if (algebra* symbols = algebra_of(a, b)) return symbols->combine(operation::minimum, a, b);
  return std::min(a.number(), b.number());
}

length tighter(length a, length b) { return algebra_of(a, b) == nullptr ? min(a, b) : a; }

length floor_scale(length a, double factor) {
  // A compiler reasons better about 2 n than about floor(2.0 n).
  if (std::abs(factor) < 0x1p24 && std::floor(factor) == factor)
    return a * static_cast<std::int64_t>(factor);
  if (!a.known()) return a.owner()->floor_scale(a, factor);
  const double scaled = std::floor(static_cast<double>(a.number()) * factor);
  if (!(std::abs(scaled) < 0x1p63)) fail_out_of_range(a, " * ", std::to_string(factor));
  return static_cast<std::int64_t>(scaled);
}

bool surely_less(length a, length b) {
  algebra* const symbols = algebra_of(a, b);
  return symbols != nullptr ? symbols->surely_less(a, b) : a.number() < b.number();
}

}  // namespace strida::runtime
