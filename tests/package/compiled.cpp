// A user's program that links strida::cpu_compiled.

#include <cstdio>
#include <strida/cpu/nms.hpp>

int main() {
  bool right = false;
  const strida::status outcome = strida::try_call([&] {
    const float boxes[] = {0, 0, 4, 4, 0, 0, 4, 3, 5, 5, 9, 9};
    const float scores[] = {1, 3, 2};
    strida::cpu::executor ex;
    const auto kept =
        strida::nms(ex, strida::make_view(boxes, {3, 4}), strida::make_view(scores, {3}), {0.5});
    right = kept.size() == 2 && kept(0) == 1 && kept(1) == 2;
  });
  std::printf("with the library it is %s %s\n", right ? "right" : "WRONG", outcome.message());
  return right ? 0 : 1;
}
