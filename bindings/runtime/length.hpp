#pragma once

// Shape rules are written once, over lengths that may be numbers or a compiler's symbols.

#include <cstdint>
#include <initializer_list>

namespace strida::runtime {

class algebra;

/// A number, or a symbol that an `algebra` knows by its index.
class length {
 public:
  constexpr length(std::int64_t number = 0) : number_(number) {}
  constexpr length(algebra& owner, std::int64_t index) : number_(index), owner_(&owner) {}

  bool known() const { return owner_ == nullptr; }
  /// The value if it is known, and otherwise the index.
  std::int64_t number() const { return number_; }
  /// The value. A compiler then holds later calls to the one that a symbol has now.
  std::int64_t fixed() const;
  algebra* owner() const { return owner_; }

 private:
  std::int64_t number_;
  algebra* owner_ = nullptr;
};

/// Computes with symbols. This base class only records that a result is not known; a binding whose
/// framework has symbolic sizes overrides it.
class algebra {
 public:
  enum class operation { add, subtract, multiply, floor_divide, minimum };

  virtual ~algebra() = default;

  /// A length that depends on the data.
  virtual length unknown() { return {*this, 0}; }
  /// The same, for one that cannot exceed the product of some factors.
  virtual length unknown_up_to(std::initializer_list<length>) { return unknown(); }
  virtual length combine(operation, length, length) { return unknown(); }
  virtual length floor_scale(length, double) { return unknown(); }
  virtual bool surely_less(length, length) { return false; }
  /// Throws if the symbol has no value yet.
  virtual std::int64_t fix(length symbol);
};

inline std::int64_t length::fixed() const { return known() ? number_ : owner_->fix(*this); }

/// These throw if known lengths overflow, or divide by zero.
length operator+(length a, length b);
length operator-(length a, length b);
length operator*(length a, length b);
length operator/(length a, length b);

length min(length a, length b);

/// Of two upper bounds, the lesser if both are known, and otherwise the first. It makes no symbol.
length tighter(length a, length b);

/// floor(a * factor).
length floor_scale(length a, double factor);

/// False if it depends on lengths that are not known.
bool surely_less(length a, length b);

}  // namespace strida::runtime
