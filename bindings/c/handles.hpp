#pragma once

// What the handles of <strida/c.h> are. Each backend has its own kind of both.

#include <strida/c.h>

#include <memory>
#include <span>
#include <string_view>

struct strida_map {
  virtual ~strida_map() = default;
  virtual const char* maker() const = 0;
  /// Null if it has no result of that name.
  virtual const DLTensor* find(std::string_view name) const = 0;
};

struct strida_executor {
  using argument_list = std::span<const strida_argument>;

  virtual ~strida_executor() = default;
  virtual void forward(std::string_view name, argument_list given) = 0;
  virtual void backward(std::string_view name, argument_list given) = 0;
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

}  // namespace strida
