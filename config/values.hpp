// Single values, from text as people type it. No YAML and no I/O.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry.hpp"
#include "core/rendering.hpp"
#include "core/time.hpp"

namespace fc::config {

// "what is wrong; the remedy", printable. The only exception that these parsers throw.
struct ValueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr uint32_t kMaxFps = 10000;
constexpr uint32_t kMaxSecondsPerFrame = 1000;

int64_t parse_integer(std::string_view text, int64_t least, int64_t most);
bool parse_bool(std::string_view text);
Size parse_size(std::string_view text);
Rate parse_rate(std::string_view text);
// In nanoseconds; kNever for "never".
int64_t parse_timeout(std::string_view text);
size_t parse_bytes(std::string_view text);
PixelFormat parse_input_format(std::string_view text);
PixelFormat parse_output_format(std::string_view text);
// A pixel's width over its height.
double parse_aspect(std::string_view text);
// From 0 up to, but not including, 1.
double parse_fraction(std::string_view text);
int parse_rotation(std::string_view text);

// Numbers and ranges, such as 0,2-3. The result is sorted.
std::vector<int> parse_cpus(std::string_view text);

// These are lists, bare or in brackets. In the last three, one value stands for red, green and blue.
std::vector<double> parse_numbers(std::string_view text);  // empty if it is no list of numbers
Rect parse_crop(std::string_view text);
Window parse_window(std::string_view text);
std::array<uint8_t, 3> parse_pad(std::string_view text);
std::array<float, 3> parse_mean(std::string_view text);
std::array<float, 3> parse_std(std::string_view text);

// Whether `text` is `word`, ignoring case and punctuation.
bool spells(std::string_view text, std::string_view word);

// A camera's or an output's name.
std::string parse_name(std::string_view text);

// Text that is used as it stands, such as a path.
std::string parse_literal(std::string_view text);

struct Word {
  std::string name;
  std::vector<std::string> others = {};  // what people write when they mean it
};

// The index of the word that `text` spells by any of its names, ignoring case and punctuation.
size_t parse_word(std::string_view text, const std::vector<Word>& words);

// The remedy for `text`, which is none of `words`: the nearest if one is near, and the whole list.
std::string suggest(std::string_view text, const std::vector<Word>& words);

template <class T>
struct Choice {
  Word word;
  T value;
};

template <class T>
T parse_choice(std::string_view text, const std::vector<Choice<T>>& choices) {
  std::vector<Word> words;
  words.reserve(choices.size());
  for (const Choice<T>& choice : choices) words.push_back(choice.word);
  return choices[parse_word(text, words)].value;
}

}  // namespace fc::config
