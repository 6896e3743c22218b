#pragma once

// What the handles of <strida/c.h> are. Each backend has its own kind of both.

#include <strida/c.h>

#include <cstddef>
#include <memory>
#include <span>
#include <strida/core/error.hpp>
#include <string_view>

struct strida_map {
  virtual ~strida_map() = default;
  /// What serves as the input of that name, or null.
  virtual const DLTensor* find(std::string_view name) const = 0;
  /// The same, but it throws in place of giving null.
  virtual const DLTensor& result(std::string_view name) const = 0;
};

struct strida_executor {
  using argument_list = std::span<const strida_argument>;

  virtual ~strida_executor() = default;
  virtual void forward(std::string_view name, argument_list given) = 0;
  virtual void backward(std::string_view name, argument_list given) = 0;
  virtual strida_shape result_shape(std::string_view name, argument_list given,
                                    std::string_view result) = 0;
  virtual std::unique_ptr<strida_map> make_map(std::string_view name, argument_list given) = 0;
  virtual void synchronize() = 0;
};

namespace strida {

/// Each backend reads its own of these.
struct c_executor_options {
  int threads = 0;
  int device = -1;
  void* stream = nullptr;
};

/// Becomes STRIDA_OUTPUT_TOO_SHORT.
class c_short_output : public error {
 public:
  using error::error;
};

/// Where a STRIDA_INTEGER or a STRIDA_REAL lies in its argument. With pointers of 64 bits, that is
/// `count`, so a garbage collector never takes the number for an address.
inline constexpr std::size_t c_number_offset = sizeof(strida_argument) - 8;
static_assert(c_number_offset >= offsetof(strida_argument, value));

}  // namespace strida
