#pragma once

#include <cstdio>
#include <exception>
#include <utility>

namespace strida {

/// The outcome of `try_call`. It holds its message in place, so making one cannot fail.
class [[nodiscard]] status {
 public:
  status() = default;
  /// A failure, which keeps the first 511 bytes of `message`. The default is a success.
  explicit status(const char* message) noexcept : ok_(false) {
    std::snprintf(message_, sizeof message_, "%s", message);
  }

  /// Whether the call succeeded.
  bool ok() const noexcept { return ok_; }
  /// The cause of a failure, or an empty text.
  const char* message() const noexcept { return message_; }

 private:
  bool ok_ = true;
  char message_[512] = {};
};

/// Runs `call` and returns what it would have thrown, for callers such as a plugin's `enqueue`.
template <class Call>
status try_call(Call&& call) noexcept {
  try {
    std::forward<Call>(call)();
    return {};
  } catch (const std::exception& failure) {
    return status(failure.what());
  } catch (...) {
    return status("strida::try_call: an exception that is not a std::exception");
  }
}

}  // namespace strida
