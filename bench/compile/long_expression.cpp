// An expression of 32 terms, each with an array of its own.

#include <strida/cpu/executor.hpp>
#include <utility>

using array = strida::view<float, 4>;

template <int Term>
auto term(const array& x) {
  if constexpr (Term % 4 == 0) {
    return sigmoid(x);
  } else if constexpr (Term % 4 == 1) {
    return abs(x - 1);
  } else {
    return x * Term;
  }
}

void run(strida::cpu::executor& ex, array out, const array* x) {
  [&]<int... Term>(std::integer_sequence<int, Term...>) {
    strida::assign(ex, out, (... + term<Term>(x[Term])));
  }(std::make_integer_sequence<int, 32>{});
}
