#pragma once

// A scan's file, its limits, and the lines and numbers of its text.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <strida/core/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace example::scans {

using strida::detail::join;

inline constexpr std::size_t longest_header = 1 << 20;
inline constexpr std::size_t most_bytes = std::size_t{1} << 31U;
inline constexpr std::size_t most_points = 100'000'000;

/// Throws the cause, which `scan_file` then puts after the file's name.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::runtime_error(join(parts...));
}

/// A product of a header's numbers. It stops far above every limit, and low enough that a header's
/// worth of such products can be added.
inline std::size_t times(std::size_t a, std::size_t b) {
  constexpr std::size_t cap = std::size_t{1} << 42U;
  return b != 0 && a > cap / b ? cap : a * b;
}

/// Text from a file, made short and harmless for a message.
inline std::string excerpt(std::string_view text, std::size_t longest = 60) {
  std::string shown(text.substr(0, longest));
  for (char& letter : shown) letter = letter >= ' ' && letter <= '~' ? letter : '?';
  return join("\"", shown, text.size() > longest ? "...\"" : "\"");
}

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(letter & 0xFF));
  return result;
}

/// Only the head is read at first, so that a header is judged before memory is taken for the rest.
class source {
 public:
  explicit source(const std::filesystem::path& path)
      : path_(path), stream_(path, std::ios::binary) {
    std::error_code failure;
    size_ = std::filesystem::file_size(path, failure);
    if (failure) refuse(failure.message());
    if (size_ == 0) refuse("the scan is empty");
    if (size_ > most_bytes) refuse("it has ", size_, " bytes, and the limit is 2 GiB");
    head_.resize(std::min(size_, longest_header));
    read(0, head_.data(), head_.size());
  }

  const std::filesystem::path& path() const { return path_; }
  std::size_t size() const { return size_; }
  std::string_view head() const { return head_; }

  void read(std::size_t at, void* to, std::size_t bytes) {
    if (!stream_.seekg(static_cast<std::streamoff>(at))
             .read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)))
      refuse("it is truncated, or cannot be read");
  }

  /// All from `offset` on, where a header has promised `points` in `least_bytes` or more.
  std::string body(std::size_t offset, std::size_t points, std::size_t least_bytes) {
    if (least_bytes > size_ - offset) {
      refuse("it is truncated: its header promises at least ", least_bytes,
             " bytes of data, and only ", size_ - offset, " follow");
    }
    if (points > most_points) refuse("it has more than the limit of 100 million points");
    std::string bytes(size_ - offset, '\0');
    read(offset, bytes.data(), bytes.size());
    return bytes;
  }

 private:
  std::filesystem::path path_;
  std::ifstream stream_;
  std::size_t size_ = 0;
  std::string head_;
};

/// Points that a header does not count would be lost. PCL may fill a file's last page with zeros.
inline void expect_end(std::string_view rest) {
  if (rest.find_first_not_of(std::string_view("\0 \t\r\n\x1A", 6)) != std::string_view::npos)
    refuse("it holds ", rest.size(), " bytes more than its header describes");
}

/// Goes through the words of each line that has any. A line ends in LF, CRLF or CR, or with the
/// text.
class text_lines {
 public:
  explicit text_lines(std::string_view text, std::size_t lines_before = 0)
      : rest_(text), number_(lines_before) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);  // Notepad's byte order mark
  }

  bool next_line() {
    do {
      if (rest_.empty()) return false;
      line_ = take(rest_, [](char letter) { return letter != '\n' && letter != '\r'; });
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
      ++number_;
      take(line_, is_blank);
    } while (line_.empty());
    unread_ = line_;
    return true;
  }

  /// Empty at the line's end.
  std::string_view next_word() {
    const std::string_view word = take(unread_, [](char letter) { return !is_blank(letter); });
    take(unread_, is_blank);
    return word;
  }

  std::vector<std::string_view> remaining_words() {
    std::vector<std::string_view> words;
    while (!unread_.empty()) words.push_back(next_word());
    return words;
  }

  std::size_t count_in(std::string_view word) const {
    std::int64_t count = -1;
    const char* const end = word.data() + word.size();
    if (std::from_chars(word.data(), end, count).ptr != end || count < 0)
      refuse_line("has ", excerpt(word), " where a count should be");
    return static_cast<std::size_t>(count);
  }

  /// The text must lie in a std::string, whose last zero stops strtod. Apple's library has no
  /// from_chars for reals.
  double real_in(std::string_view word) const {
    char* end = nullptr;
    const double value = std::strtod(word.data(), &end);
    if (end != word.data() + word.size())
      refuse_line("has ", excerpt(word), " where a number should be");
    return value;
  }

  template <class... Parts>
  [[noreturn]] void refuse_line(const Parts&... parts) const {
    const bool has_ending = line_.data() + line_.size() != rest_.data();
    refuse("line ", number_, ", ", excerpt(line_), ", ", parts...,
           has_ending ? "" : "; the file ends there, and may be truncated");
  }

  std::string_view rest() const { return rest_; }
  std::size_t number() const { return number_; }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

  static std::string_view take(std::string_view& text, bool (*belongs)(char)) {
    const std::string_view start(text.begin(), std::find_if_not(text.begin(), text.end(), belongs));
    text.remove_prefix(start.size());
    return start;
  }

  std::string_view rest_, line_, unread_;
  std::size_t number_;
};

/// The lines of a header, each of which begins with a keyword.
class header_lines : public text_lines {
 public:
  header_lines(const source& file, const char* last_keyword)
      : text_lines(file.head()), file_(file), last_keyword_(last_keyword) {}

  /// In lower case.
  std::string next_keyword() {
    const bool found = next_line();
    if (rest().empty() && file_.size() > longest_header)
      refuse("its header is longer than a megabyte");
    if (!found) refuse("it is truncated: its header has no ", last_keyword_, " line");
    return lower_case(next_word());
  }

  /// Where the next line, or the data, begins.
  std::size_t offset() const { return file_.head().size() - rest().size(); }

 private:
  const source& file_;
  const char* last_keyword_;
};

}  // namespace example::scans
