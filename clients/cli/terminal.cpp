#include "terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace fc::cli {
namespace {

std::atomic<bool> progress_is_shown{false};

struct Room {
  size_t columns, rows;
};

// Without the last column and the last row, where writing makes a terminal wrap or scroll.
Room room_of(int fd) {
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);  // a serial line has no size
  const unsigned columns = size.ws_col > 1 ? size.ws_col - 1U : 79U;
  const unsigned rows = size.ws_row > 1 ? size.ws_row - 1U : 23U;
  return {columns, rows};
}

// Up to the line's end, and at most `columns` UTF-8 characters.
std::string_view first_row(std::string_view text, size_t columns) {
  size_t end = 0;
  for (; end < text.size() && text[end] != '\n'; ++end) {
    const bool starts_character = (static_cast<unsigned char>(text[end]) & 0xc0) != 0x80;
    if (!starts_character) continue;
    if (columns == 0) break;
    --columns;
  }
  return text.substr(0, end);
}

}  // namespace

std::string inert(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  // U+0080 to U+009F are controls too, and terminals obey them in UTF-8.
  const auto starts_c1 = [&](size_t i) {
    return byte(i) == 0xc2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xa0;
  };
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_ascii_control = byte(i) < 0x20 || byte(i) == 0x7f;
    const bool is_in_c1 = starts_c1(i) || (i > 0 && starts_c1(i - 1));
    if (is_ascii_control || is_in_c1) {
      char escape[5];
      std::snprintf(escape, sizeof escape, "\\x%02x", static_cast<unsigned char>(text[i]));
      result += escape;
    } else {
      result += text[i];
    }
  }
  return result;
}

void say(std::string_view message) {
  const char* erase = progress_is_shown.exchange(false) ? "\r\x1b[K" : "";
  std::fprintf(stderr, "%sframecast: %s\n", erase, inert(message).c_str());
}

bool can_redraw(int fd) {
  const char* kind = std::getenv("TERM");
  return isatty(fd) && !(kind && std::string_view(kind) == "dumb");
}

void show_progress(std::string_view text) {
  const std::string row(first_row(text, room_of(STDERR_FILENO).columns));
  std::fprintf(stderr, "\r%s\x1b[K", row.c_str());
  progress_is_shown = true;
}

std::string redrawn_screen(std::string_view text, bool first) {
  const Room room = room_of(STDOUT_FILENO);
  std::vector<std::string> rows;
  while (!text.empty()) {
    text.remove_prefix(rows.emplace_back(first_row(text, room.columns)).size());
    if (!text.empty() && text.front() == '\n') text.remove_prefix(1);
  }
  if (rows.size() > room.rows) {
    const std::string rest = "(" + std::to_string(rows.size() - room.rows + 1) + " more lines)";
    rows.resize(room.rows);
    rows.back() = first_row(rest, room.columns);
  }
  // Rows are written over and only their tails erased: clearing the screen each time would flicker.
  std::string screen = first ? "\x1b[H\x1b[2J" : "\x1b[H";
  for (const std::string& row : rows) screen.append(row).append("\x1b[K\n");
  return screen + "\x1b[J";
}

std::string bytes_text(uint64_t bytes) {
  const bool large = bytes >= uint64_t{1} << 30;
  const double unit_bytes = large ? 1 << 30 : 1 << 20;
  const char* unit = large ? "GiB" : "MiB";
  char text[32];
  std::snprintf(text, sizeof text, "%.1f %s", static_cast<double>(bytes) / unit_bytes, unit);
  return text;
}

std::string clock_text(std::chrono::steady_clock::duration time) {
  const int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(time).count();
  char text[48];
  std::snprintf(text, sizeof text, "%d:%02d:%02d", static_cast<int>(seconds / 3600),
                static_cast<int>(seconds / 60 % 60), static_cast<int>(seconds % 60));
  return text;
}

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
    text.append(row.back());
    text.erase(text.find_last_not_of(' ') + 1).append("\n");  // the last cells may be empty
  }
  return text;
}

}  // namespace fc::cli
