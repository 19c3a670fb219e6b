#include "terminal.hpp"

#include <algorithm>
#include <cstdio>

namespace fc::cli {

std::string inert(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  // U+0080 to U+009F are controls too, and terminals obey them in UTF-8.
  const auto starts_c1 = [&](size_t i) {
    return byte(i) == 0xc2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xa0;
  };
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (byte(i) < 0x20 || byte(i) == 0x7f || starts_c1(i) || (i > 0 && starts_c1(i - 1))) {
      char escape[5];
      std::snprintf(escape, sizeof escape, "\\x%02x", static_cast<unsigned char>(text[i]));
      result += escape;
    } else {
      result += text[i];
    }
  }
  return result;
}

void say(std::string_view message) { std::fprintf(stderr, "framecast: %s\n", inert(message).c_str()); }

std::string table(const Row& heading, std::vector<Row> rows) {
  if (rows.empty()) return {};
  rows.insert(rows.begin(), heading);
  std::vector<size_t> widths(heading.size());
  for (Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      row.at(i) = inert(row.at(i));
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < widths.size(); ++i) {
      text.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    }
    text.append(row.back()).append("\n");
  }
  return text;
}

}  // namespace fc::cli
