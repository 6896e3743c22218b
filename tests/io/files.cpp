// .npy and .safetensors files, as their formats describe them.

#include <doctest/doctest.h>

#include <strida/io/npy.hpp>
#include <strida/io/safetensors.hpp>

namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;

struct folder {
  fs::path root = fs::temp_directory_path() / ("strida " + std::to_string(std::random_device()()));
  fs::path path = root / u8"données.bin";

  folder() { fs::create_directory(root); }
  ~folder() { fs::remove_all(root); }

  const fs::path& holding(const std::string& bytes) const {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  const fs::path& npy(const std::string& header, const std::string& data) const {
    return holding("\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data);
  }

  const fs::path& safetensors(const std::string& header, const std::string& data) const {
    const std::uint64_t length = header.size();
    return holding(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
                   data);
  }

  std::string contents() const {
    return {std::istreambuf_iterator<char>(std::ifstream(path, std::ios::binary).rdbuf()), {}};
  }

  void check_refusal(const std::function<void()>& call, const char* cause) const {
    CHECK_THROWS_WITH_AS(call(), doctest::Contains(cause), strida::error);
    CHECK_THROWS_WITH(call(), doctest::Contains(root.filename().string().c_str()));
  }
};

template <class Tensor>
std::vector<double> listed(const Tensor& values) {
  return {values.data(), values.data() + values.size()};
}

TEST_CASE_FIXTURE(folder, "npy: what is saved is what NumPy writes, and is read back") {
  const std::int16_t numbers[] = {1, 2, 3, -4, 5, 258};
  strida::save_npy(path, strida::make_view(numbers, {2, 3}).permute({1, 0}));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (3, 2), }";
  header.resize(117, ' ');
  CHECK(contents() == "\x93NUMPY\x01\0\x76\0"s + header + "\n\1\0\xfc\xff\2\0\5\0\3\0\2\1"s);
  CHECK(listed(strida::load_npy<float, 2>(path)) == std::vector<double>{1, -4, 2, 5, 3, 258});
  check_refusal([&] { strida::load_npy<std::uint16_t, 2>(path); }, "holds -4");
  check_refusal([&] { strida::load_npy<float, 1>(path); }, "(3, 2), and not 1 axes");

  strida::save_npy(path, strida::make_view(numbers, {0}));
  CHECK(contents().find("'shape': (0,)") != std::string::npos);
  const strida::bfloat16 one_number(1.5F);
  strida::save_npy(path, strida::make_view(one_number));
  CHECK(strida::load_npy<float, 0>(path).item() == 1.5F);
  check_refusal([&] { strida::load_npy<int, 0>(path); }, "holds 1.5");
}

TEST_CASE_FIXTURE(folder, "npy: saving replaces a file whole, or leaves it") {
  const bool flag = true;
  fs::permissions(holding("old"), fs::perms::owner_read | fs::perms::owner_write);
  const fs::perms before = fs::status(path).permissions();
  strida::save_npy(path, strida::make_view(flag));
  CHECK(strida::load_npy<bool, 0>(path).item());
  CHECK(fs::status(path).permissions() == before);
  check_refusal([&] { strida::save_npy(root / "absent" / "x.npy", strida::make_view(flag)); },
                "No such file");
  check_refusal([&] { strida::save_npy(root, strida::make_view(flag)); }, "not a plain file");
  CHECK(std::distance(fs::directory_iterator(root), {}) == 1);
}

#if defined(_WIN32)
TEST_CASE_FIXTURE(folder, "npy: a file that Windows will not replace is left, and nothing else") {
  const bool flag = true;
  const auto refuses = [&] {
    check_refusal([&] { strida::save_npy(path, strida::make_view(flag)); }, "données.bin");
    CHECK(contents() == "old");
    CHECK(std::distance(fs::directory_iterator(root), {}) == 1);
  };
  const std::ifstream held_open(holding("old"));
  refuses();
  fs::permissions(path, fs::perms::owner_read);
  refuses();
  fs::permissions(path, fs::perms::owner_all);
}
#else
TEST_CASE_FIXTURE(folder, "npy: saving through a link keeps the link") {
  const bool flag = true;
  fs::create_symlink(holding("old"), root / "link");
  strida::save_npy(root / "link", strida::make_view(flag));
  CHECK(strida::load_npy<bool, 0>(path).item());
  CHECK(std::distance(fs::directory_iterator(root), {}) == 2);
}
#endif

TEST_CASE_FIXTURE(folder, "npy: other orders of bytes, of axes and of keys") {
  npy(R"({"shape":(2L,3L),"fortran_order":True,"descr":">u2"})", "\0\1\0\4\0\2\0\5\0\3\1\0"s);
  CHECK(listed(strida::load_npy<std::uint16_t, 2>(path)) ==
        std::vector<double>{1, 2, 3, 4, 5, 256});
  const std::string header = "{'descr': '|b1', 'fortran_order': False, 'shape': (2,)}\n";
  holding("\x93NUMPY\3\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + "\0\7"s);
  CHECK(listed(strida::load_npy<bool, 1>(path)) == std::vector<double>{0, 1});
}

TEST_CASE_FIXTURE(folder, "npy: a bad file is refused before memory is taken") {
  const auto load = [&] { strida::load_npy<float, 2>(path); };
  const auto with = [&](const std::string& type, const std::string& shape) {
    npy("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "12345678");
    return load;
  };
  check_refusal(load, "No such file");
  check_refusal(with("'<f4'", "(1000000, 1000000)"), "truncated within");
  check_refusal(with("'<f4'", "(4294967296, 4294967296)"), "truncated within");
  check_refusal(with("'<f4'", "(-1, 2)"), "its header");
  check_refusal(with("'|O'", "(1, 1)"), "the type |O");
  check_refusal(with("[('x', '<f4')]", "(1, 1)"), "several fields");
  with("'<f4'", "(1, 2)")();
  const std::string whole = contents();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    holding(whole.substr(0, size));
    CHECK_THROWS_AS(load(), strida::error);
  }
}

TEST_CASE_FIXTURE(folder, "safetensors: names, shapes and conversions") {
  strida::safetensors file(safetensors(
      R"({"__metadata__": {"format": "pt"}, "w\u00e9": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [1, 5]},
          "n": {"dtype": "I8", "shape": [], "data_offsets": [0, 1]}, "q": {"dtype": "F8_E4M3", "shape": [1], "data_offsets": [5, 6]}}  )",
      "\xff\xc0\x3f\0\xc0\0"s));
  CHECK(file.names() == std::vector{"n"s, "q"s, "wé"s});
  CHECK(file.shape("wé") == std::vector<std::int64_t>{1, 2});
  CHECK(file.dtype("wé") == "BF16");
  CHECK(listed(file.load<double, 2>("wé", {1, 2})) == std::vector{1.5, -2.0});
  CHECK(file.load<std::int64_t, 0>("n").item() == -1);
  check_refusal([&] { file.load<float, 0>("n"); }, "not a floating one");
  check_refusal([&] { file.load<float, 1>("q"); }, "F8_E4M3");
  check_refusal([&] { file.load<float, 2>("wé", {2, 1}); }, "(1, 2), and not (2, 1)");
  check_refusal([&] { file.shape("x"); }, "it has no x");
}

TEST_CASE_FIXTURE(folder, "safetensors: a bad header is refused") {
  const auto with = [&](const std::string& entry) {
    safetensors(R"({"x": )" + entry + "}", "12345678");
    return [&] { strida::safetensors{path}; };
  };
  const auto array = [](const std::string& shape, const std::string& offsets) {
    return R"({"dtype": "F32", "shape": )" + shape + R"(, "data_offsets": )" + offsets + "}";
  };
  check_refusal(with(array("[3]", "[0, 12]")), "truncated within x");
  check_refusal(with(array("[4611686018427387906]", "[0, 8]")), "wrong number of bytes");
  check_refusal(with(array("[-2]", "[0, 8]")), "lacks");
  check_refusal(with(array("[2]", "[18446744073709551608, 0]")), "lacks");
  check_refusal(with("3"), "lacks");
  check_refusal(with("{"), "not a JSON object");
  check_refusal(with(std::string(100000, '[')), "too deeply");
}

// tests/examples/test_backbone.py runs the command.
TEST_CASE_FIXTURE(folder, "safetensors: a PyTorch checkpoint gets the command that converts it") {
  for (const std::string& start :
       {"PK\3\4\0\0\10\10\0\0"s, "\x80\2\x8a\nl\xfc\x9c\x46\xf9 j\xa8P\x19."s}) {
    holding(start);
    check_refusal([&] { strida::safetensors{path}; }, "Convert it with:\npython -c");
  }
  // The length of this header, 640, begins as a pickle does.
  CHECK(strida::safetensors(safetensors("{}" + std::string(638, ' '), "")).names().empty());
}

}  // namespace
