#pragma once

// A problem's arrays in an executor's memory, under random layouts.

#include "cases/case.hpp"
#include "support/layout.hpp"

namespace test::cases {

class stage {
 public:
  /// One seed gives the same layouts, upstream gradient and manner of calling on any executor.
  stage(executor& ex, const problem& posed, const draw& drawn, unsigned seed);

  /// Runs the problem, and on a GPU does not wait.
  void queue();
  /// Runs the problem, and waits for it.
  void run();
  /// Puts back what the outputs and gradients held at first.
  void reset();
  /// Shuffles the upstream gradient, and each input whose elements are valid in any place.
  void shuffle(random& rng);

  /// As their types and strides hold them.
  arrays inputs() const;
  array upstream() const;
  /// What each gradient was added to.
  double accumulated() const;

  /// The outputs, then the gradients. Fails the test if any other byte has changed.
  arrays results() const;
  bool is_untouched() const;

 private:
  using bytes = std::vector<std::uint8_t>;

  struct block {
    layout where;
    element type;
    bytes first;
    strida::tensor<std::uint8_t, 1, executor::space> memory;

    array values(const bytes& contents) const;
  };

  address place(std::vector<block>& list, const array& values, element type, bool may_repeat,
                random& rng);
  void restore(block& each);
  bytes contents(const block& of) const;

  const problem& problem_;
  call call_;
  std::vector<block> read_;  // the inputs, then the upstream gradient
  std::vector<block> written_;
};

}  // namespace test::cases
