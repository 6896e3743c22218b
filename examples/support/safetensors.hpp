#pragma once

// A .safetensors file is the length of a JSON header, that header, and then the arrays' bytes.

#include <json/json.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <strida/cpu/executor.hpp>
#include <string>
#include <vector>

namespace example {

class safetensors {
 public:
  explicit safetensors(const std::filesystem::path& path)
      : path_(path), size_(std::filesystem::file_size(path)), file_(path, std::ios::binary) {
    std::uint64_t length = 0;
    if (size_ >= sizeof length) read_bytes(0, &length, sizeof length);
    if (length == 0 || length > size_ - sizeof length)
      fail("it is truncated, or is not a .safetensors file");
    std::string text(length, ' ');
    read_bytes(sizeof length, text.data(), length);
    first_byte_ = sizeof length + length;
    const std::unique_ptr<Json::CharReader> parser(Json::CharReaderBuilder().newCharReader());
    if (!parser->parse(text.data(), text.data() + length, &header_, nullptr) || !header_.isObject())
      fail("its header is not a JSON object");
  }

  std::vector<std::string> names() const { return header_.getMemberNames(); }

  template <int Rank>
  strida::dims<Rank> shape_of(const std::string& name) const {
    const Json::Value& given = entry(name)["shape"];
    if (!given.isArray() || given.size() != Rank)
      fail(name + " does not have " + std::to_string(Rank) + " axes");
    strida::dims<Rank> shape;
    for (int axis = 0; axis < Rank; ++axis) shape[axis] = given[axis].asInt64();
    return shape;
  }

  /// The array must have that `shape`.
  template <int Rank>
  strida::tensor<float, Rank> read(strida::cpu::executor& ex, const std::string& name,
                                   const strida::dims<Rank>& shape) {
    if (shape_of<Rank>(name) != shape)
      fail(name + " has the shape " + to_string(shape_of<Rank>(name)) + ", and not " +
           to_string(shape));
    auto values = strida::empty<float>(ex, shape);
    const auto flat = values.view().reshape({values.size()});
    const std::string type = entry(name)["dtype"].asString();
    if (type == "F32") {
      read_as<float>(ex, name, flat);
    } else if (type == "F16") {
      read_as<strida::half>(ex, name, flat);
    } else if (type == "BF16") {
      read_as<strida::bfloat16>(ex, name, flat);
    } else if (type == "F64") {
      read_as<double>(ex, name, flat);
    } else {
      fail(name + " has the type " + type + ", and not F16, BF16, F32 or F64");
    }
    return values;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(path_.string() + ": " + cause);
  }

 private:
  const Json::Value& entry(const std::string& name) const {
    if (!header_[name].isObject()) fail("it has no " + name);
    return header_[name];
  }

  template <class T>
  void read_as(strida::cpu::executor& ex, const std::string& name, strida::view<float, 1> to) {
    const Json::Value& span = entry(name)["data_offsets"];
    const std::uint64_t begin = span[0].asUInt64();
    const std::uint64_t end = span[1].asUInt64();
    if (begin > end || end - begin != to.size() * sizeof(T))
      fail(name + " has the wrong number of bytes");
    if (end > size_ - first_byte_) fail("it is truncated within " + name);
    auto stored = strida::empty<T>(ex, to.shape());
    read_bytes(first_byte_ + begin, stored.data(), end - begin);
    assign(ex, to, stored);
  }

  void read_bytes(std::uint64_t at, void* to, std::uint64_t count) {
    file_.seekg(static_cast<std::streamoff>(at));
    if (!file_.read(static_cast<char*>(to), static_cast<std::streamsize>(count)))
      fail("it cannot be read");
  }

  std::filesystem::path path_;
  std::uint64_t size_;
  std::ifstream file_;
  std::uint64_t first_byte_ = 0;
  Json::Value header_;
};

}  // namespace example
