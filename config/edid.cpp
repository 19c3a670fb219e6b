// Reads an EDID from a file of its bytes, or of their hexadecimal text.
#include "config/edid.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "config/fault.hpp"
#include "config/file_text.hpp"
#include "config/values.hpp"
#include "core/text.hpp"

namespace fc::config {
namespace {

constexpr uint8_t kEdidHeader[] = {0x00, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x00};
constexpr size_t kExtensionCountAt = 126;
constexpr size_t kMostEdidBlocks = 256;

bool starts_as_edid(const std::vector<uint8_t>& bytes) {
  return bytes.size() >= std::size(kEdidHeader) &&
         std::equal(std::begin(kEdidHeader), std::end(kEdidHeader), bytes.begin());
}

// Returns false, and adds nothing, unless the line holds only pairs of hexadecimal digits.
bool append_hex_line(std::string line, std::vector<uint8_t>& bytes) {
  std::replace(line.begin(), line.end(), ',', ' ');
  std::istringstream words(line);
  std::string digits;
  for (std::string word; words >> word;) {
    const bool has_prefix = word.rfind("0x", 0) == 0 || word.rfind("0X", 0) == 0;
    if (has_prefix) word.erase(0, 2);
    if (word.size() % 2 != 0 || word.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
      return false;
    digits += word;
  }
  for (size_t at = 0; at < digits.size(); at += 2)
    bytes.push_back(std::stoi(digits.substr(at, 2), nullptr, 16));
  return true;
}

// As `v4l2-ctl --get-edid` and edid-decode print it. The latter adds a title, and a report below a rule.
std::vector<uint8_t> parse_hex_edid(const std::string& text) {
  std::vector<uint8_t> bytes;
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line) && line.rfind("----", 0) != 0; ++number) {
    const bool is_title = bytes.empty() && line.find("(hex):") != std::string::npos;
    if (is_title || append_hex_line(line.substr(0, line.find('#')), bytes)) continue;
    throw ValueError("is neither an EDID nor its hexadecimal text: line " + std::to_string(number) + " is " +
                     quote(line));
  }
  return bytes;
}

void check_edid_shape(const std::vector<uint8_t>& edid) {
  if (!starts_as_edid(edid)) throw ValueError("does not start with 00 ff ff ff ff ff ff 00, as an EDID does");
  const size_t blocks = edid.size() / kEdidBlockBytes;
  const std::string has = "has " + std::to_string(edid.size()) + " bytes";
  if (edid.size() % kEdidBlockBytes != 0 || blocks > kMostEdidBlocks)
    throw ValueError(has + ", but an EDID is 1 to 256 blocks of 128");
  const size_t promised = 1 + size_t{edid[kExtensionCountAt]};
  if (blocks < promised)
    throw ValueError(has + ", but its first block promises " + std::to_string(promised * kEdidBlockBytes));
}

std::vector<uint8_t> parse_edid(const std::string& file) {
  std::vector<uint8_t> edid(file.begin(), file.end());
  const bool is_binary = starts_as_edid(edid);
  if (!is_binary) edid = parse_hex_edid(clean_text(file));
  check_edid_shape(edid);
  // Text gets edited, and much that is passed around counts on v4l2-ctl's --fix-edid-checksums.
  if (is_binary && edid != with_checksums(edid)) throw ValueError("has a wrong checksum, so it is damaged");
  return with_checksums(edid);
}

}  // namespace

std::vector<uint8_t> with_checksums(std::vector<uint8_t> edid) {
  for (size_t start = 0; start < edid.size(); start += kEdidBlockBytes) {
    uint8_t* last = &edid[start + kEdidBlockBytes - 1];
    *last = static_cast<uint8_t>(-std::accumulate(&edid[start], last, 0));
  }
  return edid;
}

std::vector<uint8_t> load_edid(const std::string& name, const std::filesystem::path& folder) {
  if (std::vector<uint8_t> builtin = builtin_edid(name); !builtin.empty()) return builtin;
  const std::string path = folder / name;
  const std::string remedy = "; name an EDID's file, or one of 1080p60, 1080p30 and 720p60";
  const auto without_remedy = [](const std::string& problem) {
    return problem.substr(0, problem.rfind("; "));
  };
  try {
    return parse_edid(read_config_file(path));
  } catch (const Fault& fault) {
    throw ValueError(quote(path) + ": " + without_remedy(fault.what()) + remedy);
  } catch (const ValueError& error) {
    throw ValueError(quote(path) + " " + error.what() + remedy);
  }
}

}  // namespace fc::config
