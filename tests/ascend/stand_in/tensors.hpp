#pragma once

// Descriptors, and the two phases of an aclnn operator.

#include <cstdint>
#include <string>
#include <vector>

#include "reference/array.hpp"
#include "runtime.hpp"

namespace stand_in {

enum {
  float32 = 0,
  float16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  uint16 = 7,
  int64 = 9,
  float64 = 11,
  boolean = 12,
  bfloat16 = 27
};
enum { nchw = 0, nd = 2 };

using extents = std::vector<std::int64_t>;
using number = long double;  // holds any int64_t
using numbers = std::vector<number>;

struct tensor {
  int type;
  int format;
  extents shape;
  extents strides;
  const std::byte* first;  // on the device
  std::string name;

  std::size_t element_bytes() const;
  std::int64_t size() const;
  std::int64_t extent_from_end(std::size_t back) const {
    return back <= shape.size() ? shape[shape.size() - back] : 1;
  }
  bool stretches_to(const tensor& other) const;
  tensor stretched_to(const tensor& other) const;

  // These are for queued work, and check that the memory is still there.
  std::vector<std::byte*> addresses() const;
  numbers read() const;
  reference::array array() const;
  /// Like CANN's, a conversion to an integer truncates and wraps.
  void write(const numbers& values) const;
  void write(const reference::array& values) const {
    write(numbers(values.values.begin(), values.values.end()));
  }
};

struct scalar {
  number value;
};

struct list {
  extents values;
};

/// An output, whose elements must be distinct.
tensor writable(const tensor* out);

/// The chips that CANN's documentation gives an operator.
enum chips { not_310b, only_910, only_910b };

/// Refuses the call on another chip, or for an array of another type or format.
void require_kernel(chips having, const tensor* x, std::initializer_list<int> types,
                    int format = nd);

/// `check` refuses bad arguments, and returns the work.
int first_phase(const char* function, std::uint64_t* bytes, plan** made,
                const std::function<work()>& check);
int run_plan(const char* function, void* workspace, std::uint64_t bytes, plan* planned,
             void* stream);

}  // namespace stand_in
