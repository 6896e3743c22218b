#include "stage.hpp"

#include <cstring>

#include "support/placed.hpp"

namespace test::cases {
namespace {

index size_of(element type) {
  return with_type(type, [](auto zero) -> index { return sizeof zero; });
}

void store(element type, std::uint8_t* block, const std::vector<index>& offsets,
           const std::vector<double>& values) {
  with_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < offsets.size(); ++i)
      reinterpret_cast<T*>(block)[offsets[i]] = static_cast<T>(values[i]);
  });
}

std::vector<index> offsets_of(const layout& where) {
  return is_giant(where.shape) ? std::vector<index>() : where.offsets();
}

array filled(const shape& extents, double value) {
  return is_giant(extents) ? array(extents, std::vector<double>()) : array(extents, value);
}

}  // namespace

stage::stage(executor& ex, const problem& posed, const draw& drawn, unsigned seed)
    : problem_(posed), call_{ex} {
  random rng(seed);
  // A giant gradient is refused, which must happen before the value is written.
  if (rng.coin() || drawn.found.giant) call_.wanted = pass::at_once;
  if (rng.between(0, 3) == 0) call_.mode = strida::accumulate;
  for (const output& out : posed.outputs)
    call_.outputs.push_back(place(written_, filled(out.extents, filler), out.type, false, rng));
  for (const operand& input : posed.inputs) {
    call_.inputs.push_back(place(read_, input.contents, input.type, input.may_repeat, rng));
    if (!input.has_gradient) continue;
    const double start = call_.mode == strida::accumulate ? accumulated() : filler;
    call_.gradients.push_back(
        place(written_, filled(input.contents.shape, start), input.type, false, rng));
  }
  draw gradient(rng, drawn.found.odd && rng.coin() ? intent::odd_values : intent::ordinary);
  call_.upstream =
      place(read_, gradient.data(posed.outputs[0].extents, 0x1p-6), element::floating, true, rng);
}

address stage::place(std::vector<block>& list, const array& values, element type, bool may_repeat,
                     random& rng) {
  if (type == element::floating) type = problem_.precision;
  layout where = is_giant(values.shape) ? layout{values.shape, shape(values.shape.size())}
                                        : layout::any(values.shape, rng);
  for (index& stride : where.strides) stride = may_repeat && rng.between(0, 15) == 0 ? 0 : stride;
  // As floats, these bytes are NaN, so a stray read spoils the result.
  bytes first(where.size * size_of(type), 0xff);
  store(type, first.data(), offsets_of(where), values.values);
  auto memory = strida::copy_to(call_.ex, strida::make_view(first.data(), {first.size()}));
  address at{memory.data() + where.first * size_of(type), where.shape, where.strides,
             size_of(type)};
  list.push_back({std::move(where), type, std::move(first), std::move(memory)});
  return at;
}

void stage::queue() { problem_.run(call_); }

void stage::run() {
  queue();
  call_.ex.synchronize();
}

void stage::restore(block& each) {
  const auto first =
      strida::copy_to(call_.ex, strida::make_view(each.first.data(), {each.first.size()}));
  strida::assign(call_.ex, each.memory, first);
  call_.ex.synchronize();
}

void stage::reset() {
  for (block& each : written_) restore(each);
}

void stage::shuffle(random& rng) {
  for (std::size_t i = 0; i < read_.size(); ++i) {
    if (i < problem_.inputs.size() && !problem_.inputs[i].may_repeat) continue;
    block& each = read_[i];
    array values = each.values(each.first);
    rng.shuffle(values.values);
    store(each.type, each.first.data(), offsets_of(each.where), values.values);
    restore(each);
  }
}

array stage::block::values(const bytes& contents) const {
  array result(where.shape, std::vector<double>());
  with_type(type, [&]<class T>(T) {
    for (const index offset : offsets_of(where))
      result.values.push_back(
          static_cast<double>(reinterpret_cast<const T*>(contents.data())[offset]));
  });
  return result;
}

stage::bytes stage::contents(const block& of) const {
  const auto host = strida::copy_to_host(call_.ex, of.memory);
  return {host.data(), host.data() + host.size()};
}

arrays stage::inputs() const {
  arrays all;
  for (std::size_t i = 0; i + 1 < read_.size(); ++i) all.push_back(read_[i].values(read_[i].first));
  return all;
}

array stage::upstream() const { return read_.back().values(read_.back().first); }

double stage::accumulated() const { return call_.mode == strida::accumulate ? 0.5 : 0; }

arrays stage::results() const {
  for (const block& each : read_)
    REQUIRE_MESSAGE((contents(each) == each.first), "an input was written");
  arrays all;
  for (const block& each : written_) {
    bytes now = contents(each);
    all.push_back(each.values(now));
    const index size = size_of(each.type);
    for (const index offset : offsets_of(each.where))
      std::memcpy(&now[offset * size], &each.first[offset * size], size);
    REQUIRE_MESSAGE((now == each.first), "a write fell outside a view");
  }
  return all;
}

bool stage::is_untouched() const {
  return std::ranges::all_of(written_,
                             [&](const block& each) { return contents(each) == each.first; });
}

}  // namespace test::cases
