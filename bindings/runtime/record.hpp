#pragma once

// All that a binding knows of an operator. Each file in operators/ registers its own records.

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/array.hpp"

namespace strida::runtime {

class arguments;
class forward_pass;
class backward_pass;

/// How an operator's result depends on one input, with the others held still.
enum class dependence {
  constant,   ///< it has no derivative: indices, maps and rois
  linear,     ///< so the operator is its own derivative
  nonlinear,  ///< so forward mode and second derivatives need a `tangent`
};

/// Independent problems may be laid end to end along this axis of the result, and along the same of
/// each input that has one. The other inputs are then shared. A negative axis counts from the end.
using stacking_axis = std::optional<int>;

struct input {
  const char* name;
  std::vector<element_type> types;
  std::vector<int> ranks;
  dependence role = dependence::constant;
  stacking_axis stacks_along = {};
  /// The record that gives the derivative along a direction. It takes the same inputs, then the
  /// direction, and then the same options.
  const char* tangent = nullptr;
  bool optional = false;
  /// Each row begins with the number of an image of the first input, as a roi does.
  bool names_images = false;
};

inline input rois_input(std::vector<element_type> types, int rank) {
  return {.name = "rois", .types = std::move(types), .ranks = {rank}, .names_images = true};
}

struct option {
  enum class form { flag, choice, integer, real, integers, reals };

  const char* name;
  form kind;
  std::vector<const char*> choices = {};                          ///< in the order of their numbers
  std::int64_t least = std::numeric_limits<std::int64_t>::min();  ///< for integers
  int count = 0;                                                  ///< of a list; 0: any
  /// A framework may hold this number or list in an array, as a graph that computes it does.
  bool computed = false;
  /// Stored graphs lack an option that is newer than they are. It is then zero, or empty.
  bool optional = false;
  /// For a flag that lays the result out in another order: its axes, from the outermost in memory.
  /// A framework that has no strides gets the result transposed so.
  axis_order result_order = {};
};

inline option list_option(const char* name, int count, std::int64_t least = 0) {
  return {.name = name, .kind = option::form::integers, .least = least, .count = count};
}

/// A number for the height, and one for the width.
inline option pair_option(const char* name, std::int64_t least) {
  return list_option(name, 2, least);
}

inline option count_option(const char* name, std::int64_t least = 0) {
  return {.name = name, .kind = option::form::integer, .least = least};
}

inline option computed(option fixed) {
  fixed.computed = true;
  return fixed;
}

/// Part of a map among a record's inputs. The numbers in `members` lie below `limit`.
struct listing {
  const char* begin;  ///< the offsets of its lists; null if all of it is in use
  const char* members;
  length (*limit)(const arguments& given);
};

struct record {
  /// Stored graphs hold this name, and those of the inputs and options, in their order.
  const char* name;
  /// The name in messages, if it is another. It may read flags and choices.
  const char* (*title)(const arguments& given) = nullptr;
  std::vector<input> inputs;
  std::vector<option> options = {};
  std::vector<const char*> results = {"out"};
  stacking_axis stacks_along = {};

  /// The shape rule. It checks only what it must; the passes check the rest.
  std::vector<tensor_spec> (*describe)(const arguments& given);
  void (*forward)(const arguments& given, forward_pass& pass);
  /// Null if there are no gradients, as there never are with several results.
  void (*backward)(const arguments& given, backward_pass& pass) = nullptr;

  /// The passes trust these, and `check_maps` does not.
  std::vector<listing> maps = {};
  /// For a map: the other inputs that a result serves as, as {input, result}.
  std::vector<std::pair<const char*, const char*>> also_serves = {};

  /// Whether only the first input has a derivative, and is linear. Backward then never reads that
  /// input's values, so its `data` may be null.
  bool is_linear() const;
};

/// Limits for a `listing`.
length rows_of_first_input(const arguments& given);
length number_of_outputs(const arguments& given);

/// The record that `primal` names as a tangent, for float and double. Its own tangent is `next`.
record tangent_of(record primal, const char* direction, const char* next,
                  decltype(record::forward) forward, decltype(record::backward) backward = nullptr);

const std::vector<record>& records();

/// At namespace scope, adds a record to `records()`.
struct registration {
  registration(record entry);
};

}  // namespace strida::runtime
