// The keys of a camera's `isp`.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "config/keys.hpp"

namespace fc {
namespace config {
namespace {

constexpr double kLargestGain = 16, kLargestCoefficient = 16;

const std::vector<Choice<Demosaic>> kDemosaicChoices = {{{"fast"}, Demosaic::kFast},
                                                        {{"best"}, Demosaic::kBest}};

int parse_level(const Field& field, int least) {
  return static_cast<int>(parse_integer(field.text(), least, UINT16_MAX));
}

std::optional<Gains> parse_white_balance(const std::string& text) {
  if (spells(text, "auto")) return std::nullopt;
  if (spells(text, "none") || spells(text, "off")) return Gains();
  const std::vector<double> gains = parse_numbers(text);
  const auto is_gain = [](double gain) { return gain >= 1 / kLargestGain && gain <= kLargestGain; };
  if (gains.size() == 2 && std::all_of(gains.begin(), gains.end(), is_gain))
    return Gains{static_cast<float>(gains[0]), static_cast<float>(gains[1])};
  throw ValueError(quote(text) + (gains.size() == 2 ? " is out of range" : " is not two gains") +
                   "; write auto, none, or [RED, BLUE] from 0.0625 to 16, such as [1.8, 1.5]");
}

// Programs print a matrix as a list of its rows.
std::string matrix_text(const Field& field) {
  if (field.node->kind != Node::Kind::kList) return field.text();
  std::vector<std::string> rows;
  rows.reserve(field.node->entries.size());
  for (const Entry& row : field.node->entries)
    rows.push_back(Field{field.name, field.place, row.value}.joined(", "));
  return join(rows);
}

std::array<float, 9> parse_colour_matrix(const std::string& text) {
  const std::vector<double> numbers = parse_numbers(text);
  const auto is_coefficient = [](double number) { return std::abs(number) <= kLargestCoefficient; };
  std::array<float, 9> matrix{};
  const bool has_length = numbers.size() == matrix.size();
  if (!has_length || !std::all_of(numbers.begin(), numbers.end(), is_coefficient)) {
    throw ValueError(quote(text) + (has_length ? " is out of range" : " is not nine numbers") +
                     "; write a 3x3 matrix by rows, from -16 to 16, such as [1, 0, 0, 0, 1, 0, 0, 0, 1]");
  }
  std::copy(numbers.begin(), numbers.end(), matrix.begin());
  return matrix;
}

float parse_gamma(const std::string& text) {
  if (spells(text, "srgb")) return kSrgbGamma;
  if (spells(text, "linear") || spells(text, "none")) return 1;
  const std::vector<double> numbers = parse_numbers(text);
  if (numbers.size() == 1 && numbers[0] >= kLeastGamma && numbers[0] <= kMostGamma)
    return static_cast<float>(numbers[0]);
  throw ValueError(quote(text) +
                   " is not a choice here; write srgb, linear, or a number from 0.25 to 4, such as 2.2");
}

std::optional<bool> parse_auto_exposure(const std::string& text) {
  return spells(text, "auto") ? std::nullopt : std::optional(parse_bool(text));
}

}  // namespace

// clang-format off
const std::vector<Key<IspConfig>>& isp_keys() {
  static const std::vector<Key<IspConfig>> kKeys = {
      {{"black_level", {"black", "pedestal"}},     FC_READ(to.black_level = parse_level(field, 0))},
      {{"white_level", {"white", "saturation"}},   FC_READ(to.white_level = parse_level(field, 1))},
      {{"white_balance", {"wb", "awb", "gains"}},  FC_READ(to.white_balance = parse_white_balance(field.joined(", ")))},
      {{"colour_matrix", {"ccm", "matrix"}},       FC_READ(to.colour_matrix = parse_colour_matrix(matrix_text(field)))},
      {{"gamma"},                                  FC_READ(to.gamma = parse_gamma(field.text()))},
      {{"demosaic", {"debayer"}},                  FC_READ(to.demosaic = parse_choice(field.text(), kDemosaicChoices))},
      {{"auto_exposure", {"ae", "exposure"}},      FC_READ(to.auto_exposure = parse_auto_exposure(field.text()))},
  };
  return kKeys;
}
// clang-format on

IspConfig read_isp(const Field& section) {
  IspConfig isp;
  const std::vector<Field> fields = section.members("black_level: 64");
  for (const Field& field : fields) read_key(isp_keys(), field, isp);
  for (const Field& field : fields) {
    if (field.name != "white_level" || isp.white_level > isp.black_level) continue;
    field.fail("is not above black_level; write more than " + std::to_string(isp.black_level));
  }
  return isp;
}

}  // namespace config

bool operator==(const IspConfig& a, const IspConfig& b) {
  const auto keys = [](const IspConfig& isp) {
    return std::tie(isp.black_level, isp.white_level, isp.white_balance, isp.colour_matrix, isp.gamma,
                    isp.demosaic, isp.auto_exposure);
  };
  return keys(a) == keys(b);
}

}  // namespace fc
