#include "config/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

#include "config/address.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace fc::config {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

// BT.709 and bt-709 both become bt709.
std::string folded(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view(" \t._-").find(c) == std::string_view::npos) result += to_lower(c);
  }
  return result;
}

// Edits from one text to the other; swapping two neighbours is one.
size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = cost[i][j];
      best = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) {
        best = std::min(best, cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

std::vector<std::string> spellings_of(const Word& word) {
  std::vector<std::string> spellings = {folded(word.name)};
  for (const std::string& other : word.others) spellings.push_back(folded(other));
  return spellings;
}

// Takes a value apart from the left, skipping blanks between its parts.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) { skip(0); }

  bool done() const { return rest_.empty(); }

  // Whether one item of a list may end here, so that 1-2 and 1.2.3 are not read as two.
  bool at_break() const { return after_blank_ || done() || rest_[0] == ']' || rest_[0] == ')'; }

  // `word` is in lower case.
  bool take(std::string_view word) {
    const std::string_view head = rest_.substr(0, word.size());
    const auto same = [](char a, char b) { return to_lower(a) == b; };
    if (!std::equal(head.begin(), head.end(), word.begin(), word.end(), same)) return false;
    skip(word.size());
    return true;
  }

  // Too many digits give the largest value, which every range check refuses.
  std::optional<int64_t> integer() {
    if (done() || !is_digit(rest_[0])) return std::nullopt;
    int64_t value = INT64_MAX;
    skip(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr - rest_.data());
    return value;
  }

  // Not strtod, which follows the locale and takes nan, inf and hexadecimal.
  std::optional<double> decimal() {
    double value = 0, place = 1;
    size_t length = 0, digits = 0;
    for (bool point = false; length < rest_.size(); ++length) {
      const char c = rest_[length];
      if (c == '.' && !point) {
        point = true;
      } else if (is_digit(c)) {
        place /= point ? 10 : 1;
        value = (point ? value : value * 10) + (c - '0') * place;
        ++digits;
      } else {
        break;
      }
    }
    if (digits == 0) return std::nullopt;
    skip(length);
    return value;
  }

  // With a sign and an exponent, as programs print them. It can be infinite or NaN.
  std::optional<double> number() {
    const int sign = take_sign();
    const auto digits = decimal();
    if (!digits) return std::nullopt;
    if (!take("e")) return sign * *digits;
    const double direction = take_sign();
    const auto exponent = integer();
    if (!exponent) return std::nullopt;
    return sign * *digits * std::pow(10, direction * static_cast<double>(*exponent));
  }

  // Takes an opening bracket, if there is one, and gives what must close it.
  std::string_view open_list() {
    if (take("[")) return "]";
    if (take("(")) return ")";
    return "";
  }

 private:
  int take_sign() {
    if (take("-")) return -1;
    take("+");
    return 1;
  }

  void skip(size_t count) {
    const size_t next = std::min(rest_.find_first_not_of(" \t", count), rest_.size());
    after_blank_ = next > count;
    rest_.remove_prefix(next);
  }

  std::string_view rest_;
  bool after_blank_ = false;
};

// Gives the unit in seconds, which is also what a bare number means.
double take_time_unit(Cursor& cursor) {
  if (cursor.take("ms")) return 0.001;
  if (cursor.take("min")) return 60;
  cursor.take("s");
  return 1;
}

bool is_whole_within(double value, int least, int most) {
  return value >= least && value <= most && value == std::floor(value);
}

template <class T>
std::array<T, 3> parse_channels(std::string_view text, bool (*valid)(double), const std::string& wanted) {
  std::vector<double> numbers = parse_numbers(text);
  if (numbers.size() == 1) numbers = {numbers[0], numbers[0], numbers[0]};
  if (numbers.size() != 3) {
    throw ValueError(quote(text) + " is not one number or three; write " + wanted);
  }
  if (!std::all_of(numbers.begin(), numbers.end(), valid)) {
    throw ValueError(quote(text) + " is out of range; write " + wanted);
  }
  return {static_cast<T>(numbers[0]), static_cast<T>(numbers[1]), static_cast<T>(numbers[2])};
}

// Within this, every normalised value is a finite float.
constexpr double kNormalisingRange = 1e6;

}  // namespace

int64_t parse_integer(std::string_view text, int64_t least, int64_t most) {
  Cursor cursor(text);
  const int sign = cursor.take("-") ? -1 : 1;
  const auto value = cursor.integer();
  const bool whole = value && cursor.done();
  if (whole && *value * sign >= least && *value * sign <= most) return *value * sign;
  throw ValueError(quote(text) + (whole ? " is out of range" : " is not a whole number") +
                   "; write one from " + std::to_string(least) + " to " + std::to_string(most));
}

bool parse_bool(std::string_view text) {
  return parse_choice<bool>(text, {{{"true", {"yes", "on"}}, true}, {{"false", {"no", "off"}}, false}});
}

Size parse_size(std::string_view text) {
  Cursor cursor(text);
  const std::string_view close = cursor.open_list();
  const auto width = cursor.integer();
  const bool by = cursor.take("x") || cursor.take("\u00d7") || cursor.take("*") || cursor.take(",");
  const auto height = cursor.integer();
  const bool closed = cursor.take(close);
  const bool well_formed = width && by && height && closed && cursor.done();
  if (!well_formed) {
    throw ValueError(quote(text) + " is not a size; write WIDTHxHEIGHT, such as 1920x1080");
  }
  if (std::min(*width, *height) < 1 || std::max(*width, *height) > kMaxSide) {
    throw ValueError(quote(text) + " is out of range; keep each side from 1 to the limit of " +
                     std::to_string(kMaxSide) + " pixels");
  }
  return {static_cast<int>(*width), static_cast<int>(*height)};
}

Rate parse_rate(std::string_view text) {
  Cursor cursor(text);
  const auto top = cursor.decimal();
  const bool fraction = cursor.take("/");
  const auto bottom = fraction ? cursor.decimal() : std::optional<double>(1);
  if (!cursor.take("fps")) cursor.take("hz");
  if (!top || !bottom || !cursor.done() || *bottom == 0) {
    throw ValueError(quote(text) +
                     " is not a frame rate; write a positive one, such as 60, 29.97 or 30000/1001");
  }
  const double fps = *top / *bottom;
  const bool in_range = fps <= kMaxFps && fps * kMaxSecondsPerFrame > 1 - 1e-9;  // false for NaN too
  if (!in_range) {
    throw ValueError(quote(text) + " is out of range; write from " +
                     format_number(1.0 / kMaxSecondsPerFrame) + " to " + std::to_string(kMaxFps) +
                     " frames a second");
  }
  const bool whole_numbers = *top == std::floor(*top) && *bottom == std::floor(*bottom);
  const bool representable = std::max(*top, *bottom) <= UINT32_MAX;
  if (fraction && whole_numbers && representable) {
    const auto frames = static_cast<uint32_t>(*top), seconds = static_cast<uint32_t>(*bottom);
    return {frames / std::gcd(frames, seconds), seconds / std::gcd(frames, seconds)};
  }
  // 29.97 and its kin are everyone's shorthand for the NTSC rates, which no decimal states exactly.
  for (const uint32_t nominal : {15, 24, 30, 48, 60, 120, 240}) {
    if (std::abs(fps - nominal / 1.001) < 0.005) return {nominal * 1000, 1001};
  }
  constexpr uint32_t kScale = 100000;
  const auto frames = static_cast<uint32_t>(std::lround(fps * kScale));
  return {frames / std::gcd(frames, kScale), kScale / std::gcd(frames, kScale)};
}

int64_t parse_timeout(std::string_view text) {
  const std::string word = folded(text);
  if (word == "never" || word == "off" || word == "none") return kNever;
  Cursor cursor(text);
  const auto number = cursor.decimal();
  const double unit = take_time_unit(cursor);
  if (!number || !cursor.done() || *number * unit < 0.01 || *number * unit > 86400) {
    throw ValueError(quote(text) +
                     " is not a time from 10 ms to a day; write one such as 2 s or 500 ms, or never");
  }
  return std::llround(*number * unit * kSecond);
}

size_t parse_bytes(std::string_view text) {
  Cursor cursor(text);
  const auto count = cursor.decimal();
  double unit = 1;
  int power = 0;
  for (const char* prefix : {"k", "m", "g", "t"}) {
    ++power;
    if (!cursor.take(prefix)) continue;
    // A bare G is binary, as it is to systemd and Docker.
    unit = std::pow(cursor.take("b") ? 1000 : 1024, power);
    break;
  }
  if (unit == 1) {
    if (!cursor.take("bytes")) cursor.take("b");
  } else if (unit == std::pow(1024, power)) {
    if (cursor.take("i")) cursor.take("b");
  }
  const bool splits_a_byte = count && unit == 1 && *count != std::floor(*count);
  if (!count || !cursor.done() || splits_a_byte) {
    throw ValueError(quote(text) + " is not an amount of memory; write one such as 512 MiB or 2 GiB");
  }
  const double bytes = std::round(*count * unit);
  if (bytes < 1 || bytes > std::pow(1024, 5)) {
    throw ValueError(quote(text) + " is out of range; write from 1 byte to 1024 TiB");
  }
  return static_cast<size_t>(bytes);
}

double parse_aspect(std::string_view text) {
  Cursor cursor(text);
  const auto width = cursor.decimal();
  const auto height = cursor.take("/") || cursor.take(":") ? cursor.decimal() : std::optional<double>(1);
  const double aspect = width && height && cursor.done() && *height > 0 ? *width / *height : 0;
  if (aspect >= 0.1 && aspect <= 10) return aspect;
  throw ValueError(
      quote(text) +
      " is not a pixel's width over its height, from 0.1 to 10; write one such as 16/15 or 1.067");
}

double parse_fraction(std::string_view text) {
  Cursor cursor(text);
  const auto part = cursor.decimal();
  const auto whole = cursor.take("/") ? cursor.decimal() : std::optional<double>(1);
  if (part && whole && cursor.done() && *part < *whole && std::isfinite(*whole)) return *part / *whole;
  throw ValueError(quote(text) + " is not a fraction from 0 to less than 1; write one such as 0.25 or 1/4");
}

int parse_rotation(std::string_view text) {
  Cursor cursor(text);
  const auto degrees = cursor.integer();
  cursor.take("\u00b0");
  if (degrees && cursor.done() && *degrees % 90 == 0 && *degrees < 360) return static_cast<int>(*degrees);
  throw ValueError(quote(text) + " is not a choice here; write 0, 90, 180 or 270 degrees clockwise");
}

std::vector<int> parse_cpus(std::string_view text) {
  constexpr int kMaxCpu = 1023;
  Cursor cursor(text);
  std::set<int> cpus;
  do {
    const std::optional<int64_t> first = cursor.integer();
    const std::optional<int64_t> last = first && cursor.take("-") ? cursor.integer() : first;
    if (!last || *last < *first || *last > kMaxCpu) {
      throw ValueError(quote(text) + " is not a list of CPUs; write numbers from 0 to " +
                       std::to_string(kMaxCpu) + " and ranges, such as 2 or [0, 3-5]");
    }
    for (auto cpu = static_cast<int>(*first); cpu <= *last; ++cpu) cpus.insert(cpu);
    cursor.take(",");
  } while (!cursor.done());
  return {cpus.begin(), cpus.end()};
}

std::vector<double> parse_numbers(std::string_view text) {
  Cursor cursor(text);
  const std::string_view close = cursor.open_list();
  std::vector<double> numbers;
  while (!cursor.done()) {
    const bool closed = !close.empty() && cursor.take(close);
    if (closed) return cursor.done() ? numbers : std::vector<double>();
    const auto number = cursor.number();
    if (!number) return {};
    numbers.push_back(*number);
    const bool separated = cursor.take(",") || cursor.at_break();
    if (!separated) return {};
  }
  return close.empty() ? numbers : std::vector<double>();
}

Rect parse_crop(std::string_view text) {
  const std::vector<double> numbers = parse_numbers(text);
  if (numbers.size() != 4) {
    throw ValueError(quote(text) +
                     " is not four numbers; write [X, Y, WIDTH, HEIGHT], such as [0, 0, 640, 480]");
  }
  for (size_t axis = 0; axis < 2; ++axis) {
    const double start = numbers[axis], length = numbers[axis + 2];
    if (is_whole_within(start, 0, kMaxSide) && is_whole_within(length, 1, kMaxSide - static_cast<int>(start)))
      continue;
    throw ValueError(quote(text) +
                     " is out of range; write whole pixels, X and Y from 0, WIDTH and HEIGHT from 1, " +
                     "within the limit of " + std::to_string(kMaxSide) + " a side");
  }
  const auto at = [&](size_t i) { return static_cast<int>(numbers[i]); };
  return {at(0), at(1), at(2), at(3)};
}

Window parse_window(std::string_view text) {
  const std::vector<double> ends = parse_numbers(text);
  if (ends.size() != 2)
    throw ValueError(quote(text) + " is not two numbers; write auto, or [LOW, HIGH], such as [500, 4000]");
  if (ends[0] >= 0 && ends[1] <= UINT16_MAX && ends[1] - ends[0] >= 1)
    return {static_cast<float>(ends[0]), static_cast<float>(ends[1])};
  throw ValueError(quote(text) +
                   " is out of range; write [LOW, HIGH] from 0 to 65535, with HIGH at least 1 above LOW");
}

std::array<uint8_t, 3> parse_pad(std::string_view text) {
  return parse_channels<uint8_t>(
      text, [](double value) { return is_whole_within(value, 0, 255); },
      "whole numbers from 0 to 255, such as 114 or [0, 0, 255]");
}

std::array<float, 3> parse_mean(std::string_view text) {
  return parse_channels<float>(
      text, [](double value) { return std::abs(value) <= kNormalisingRange; },
      "numbers of size up to 1e6, such as 0.5 or [0.485, 0.456, 0.406]");
}

std::array<float, 3> parse_std(std::string_view text) {
  return parse_channels<float>(
      text,
      [](double value) {
        return std::abs(value) <= kNormalisingRange && std::abs(value) * kNormalisingRange > 0.999;
      },
      "divisors of size 1e-6 to 1e6, such as 0.5 or [0.229, 0.224, 0.225]");
}

bool spells(std::string_view text, std::string_view word) { return folded(text) == folded(word); }

std::string parse_name(std::string_view text) {
  const auto allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; };
  if (text.empty() || !std::all_of(text.begin(), text.end(), allowed)) {
    throw ValueError(quote(text) + " cannot be a name; use only A to Z, a to z, digits, _ and -");
  }
  if (text.size() > kMaxNameLength) {
    throw ValueError("the name is over the limit of " + std::to_string(kMaxNameLength) +
                     " characters; shorten it");
  }
  return std::string(text);
}

std::string parse_literal(std::string_view text) {
  if (Cursor(text).done()) throw ValueError("is empty; give it a value");
  if (printable(text) != text)
    throw ValueError(quote_setting(text) + " holds a control character; remove it");
  for (const char* mark : {"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"}) {
    if (Cursor(text).take(mark))
      throw ValueError(quote_setting(text) + " is in curly quotes; use straight ones, or none");
  }
  return std::string(text);
}

size_t parse_word(std::string_view text, const std::vector<Word>& words) {
  const std::string typed = folded(text);
  for (size_t i = 0; i < words.size(); ++i) {
    for (const std::string& spelling : spellings_of(words[i])) {
      if (spelling == typed) return i;
    }
  }
  throw ValueError(quote_setting(text) + " is not a choice here; " + suggest(text, words));
}

std::string suggest(std::string_view text, const std::vector<Word>& words) {
  const std::string typed = folded(text.substr(0, kMaxNameLength));
  size_t least = std::min<size_t>((typed.size() + 1) / 3, 3) + 1;
  std::string nearest;
  std::vector<std::string> names;
  for (const Word& word : words) {
    names.push_back(word.name);
    for (const std::string& spelling : spellings_of(word)) {
      const size_t distance = edit_distance(typed, spelling);
      if (distance >= least) continue;
      least = distance;
      nearest = word.name;
    }
  }
  if (names.size() == 1) return "use " + quote(names[0]);
  return (nearest.empty() ? "use one of: " : "did you mean " + quote(nearest) + "? Known: ") + join(names);
}

}  // namespace fc::config
