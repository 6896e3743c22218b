#pragma once

// A .safetensors file is the length of a JSON header, that header, and then the arrays' bytes. This
// header needs nlohmann's JSON library.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <strida/io/stored_array.hpp>
#include <string>
#include <vector>

namespace strida {

/// An open .safetensors file, whose header has been checked against its length.
class safetensors {
 public:
  /// Opens the file and reads its header. The arrays are read only by `load`.
  explicit safetensors(const std::filesystem::path& path) : file_("safetensors", path) {
    constexpr std::uint64_t longest_header = 100'000'000;  // the format's own limit
    std::uint64_t length = 0;
    refuse_pytorch_checkpoint(path);
    if (file_.size() >= sizeof length) file_.read(0, &length, sizeof length);
    if (length == 0 || length > longest_header || length > file_.size() - sizeof length)
      file_.fail("it is truncated, or is not a .safetensors file");
    std::string text(length, ' ');
    file_.read(sizeof length, text.data(), length);
    const auto shallow = [&](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
      if (depth > 3) file_.fail("its header is nested too deeply");
      return true;
    };
    const auto header = nlohmann::json::parse(text, shallow, false);
    if (!header.is_object()) file_.fail("its header is not a JSON object");
    for (const auto& [name, entry] : header.items()) {
      if (name != "__metadata__")
        arrays_.emplace(name, describe(name, entry, sizeof length + length));
    }
  }

  /// The names of the arrays, sorted.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(arrays_.size());
    for (const auto& [name, array] : arrays_) all.push_back(name);
    return all;
  }

  /// Whether the file has an array of that name.
  bool contains(const std::string& name) const { return arrays_.contains(name); }
  /// The extents of an array.
  const std::vector<std::int64_t>& shape(const std::string& name) const { return find(name).shape; }
  /// The format's name for an array's type, such as "F32".
  const std::string& dtype(const std::string& name) const { return find(name).type_name; }

  /// Reads an array of `Rank` axes into host memory, and converts it as `load_npy` does. Integers
  /// are not read as floats, since a quantised weight means nothing without its scale.
  template <class T, int Rank>
  tensor<T, Rank> load(const std::string& name) {
    const detail::stored_array& array = find(name);
    if (detail::floating<T> && (array.type.kind == 'i' || array.type.kind == 'u'))
      file_.fail(name + " has the type " + array.type_name + ", and not a floating one");
    return detail::read_array<T, Rank>(file_, array);
  }

  /// The same for an array that must have this `shape`.
  template <class T, int Rank>
  tensor<T, Rank> load(const std::string& name, const dims<Rank>& shape) {
    if (!std::equal(shape.data(), shape.data() + Rank, find(name).shape.begin(),
                    find(name).shape.end()))
      file_.fail(
          detail::join(name, " has the shape ", find(name).shape_text(), ", and not ", shape));
    return load<T, Rank>(name);
  }

 private:
  /// torch.save writes a zip archive, or before PyTorch 1.6 a pickle of a magic number. Only Python
  /// can read either, so the error gives the command that converts the file.
  void refuse_pytorch_checkpoint([[maybe_unused]] const std::filesystem::path& path) {
    std::string start(std::min<std::size_t>(file_.size(), 32), ' ');
    file_.read(0, start.data(), start.size());
    const bool is_zip = start.starts_with("PK\3\4") && start.find('{') != 8;
    const bool is_pickle = start.starts_with('\x80') &&
                           start.find("\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8") != std::string::npos;
    if (!is_zip && !is_pickle) return;
#ifdef _WIN32
    const std::string name = "model.pth";  // No quoting suits both cmd and PowerShell.
#else
    std::string name = "'";
    for (const char letter : path.string()) name += letter == '\'' ? "'\\''" : std::string{letter};
    name += "'";
#endif
    // The copies are dense and share no storage, as the format demands.
    file_.fail(detail::join(
        "it looks like a PyTorch checkpoint, and not a .safetensors file. Convert it with:\n"
        "python -c \"import sys, torch; from safetensors.torch import save_file; "
        "c = torch.load(open(sys.argv[1], 'rb'), map_location='cpu', weights_only=True); "
        "c = next((c[k] for k in ('state_dict', 'model_state', 'model_state_dict', 'model') "
        "if isinstance(c.get(k), dict)), c); "
        "save_file({k: v.contiguous().clone() for k, v in c.items() if torch.is_tensor(v)} "
        "or sys.exit('no tensors among ' + str(list(c))), sys.argv[2])\" ",
        name, " ", name, ".safetensors"));
  }

  const detail::stored_array& find(const std::string& name) const {
    if (!contains(name)) file_.fail("it has no " + name);
    return arrays_.at(name);
  }

  detail::stored_array describe(const std::string& name, const nlohmann::json& entry,
                                std::uint64_t first_byte) const {
    static const std::map<std::string, detail::stored_type> types{
        {"F64", {'f', 8}},  {"F32", {'f', 4}}, {"F16", {'f', 2}}, {"BF16", {'h', 2}},
        {"BOOL", {'b', 1}}, {"I64", {'i', 8}}, {"I32", {'i', 4}}, {"I16", {'i', 2}},
        {"I8", {'i', 1}},   {"U64", {'u', 8}}, {"U32", {'u', 4}}, {"U16", {'u', 2}},
        {"U8", {'u', 1}}};
    const auto check = [&](bool holds) {
      if (!holds) file_.fail(name + " lacks a type, a shape or two offsets");
    };
    const auto counts = [&](const char* key) {
      check(entry.contains(key) && entry[key].is_array());
      std::vector<std::int64_t> values;
      for (const auto& value : entry[key]) {
        check(value.is_number_unsigned() && value.get<std::int64_t>() >= 0);
        values.push_back(value.get<std::int64_t>());
      }
      return values;
    };
    const std::vector<std::int64_t> span = counts("data_offsets");
    check(span.size() == 2 && span[0] <= span[1] && entry.contains("dtype") &&
          entry["dtype"].is_string());
    const std::uint64_t begin = first_byte + static_cast<std::uint64_t>(span[0]);
    const std::uint64_t end = first_byte + static_cast<std::uint64_t>(span[1]);
    detail::stored_array array{name, entry["dtype"].get<std::string>(), {}, counts("shape"), begin};
    if (end > file_.size()) file_.fail("it is truncated within " + name);
    // An array of another type does not keep the rest from being read.
    if (!types.contains(array.type_name)) return array;
    array.type = types.at(array.type_name);
    if (array.bytes() != end - begin) file_.fail(name + " has the wrong number of bytes");
    return array;
  }

  detail::binary_file file_;
  std::map<std::string, detail::stored_array> arrays_;
};

}  // namespace strida
