// Numbers and strings as MCAP and CDR store them. Every machine that framecast runs on is little-endian.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fc::recording {

// Its text follows the name of the file, and is printable.
struct BadRecording : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It spoils one chunk or one message. Reading can go on after it.
struct Damage : BadRecording {
  using BadRecording::BadRecording;
};

class ByteWriter {
 public:
  template <class Number>
  ByteWriter& put(Number value) {
    return append({reinterpret_cast<const char*>(&value), sizeof value});
  }
  ByteWriter& append(std::string_view more) {
    bytes.append(more);
    return *this;
  }
  // After its length, in 32 bits.
  ByteWriter& put_sized(std::string_view text) {
    return put(static_cast<uint32_t>(text.size())).append(text);
  }

  std::string bytes;
};

// Throws Damage past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, bool is_big_endian = false)
      : rest_(bytes), is_big_endian_(is_big_endian) {}

  std::string_view rest() const { return rest_; }
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw Damage("is damaged: a length in it is more than its record holds");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class Number>
  Number get() {
    char bytes[sizeof(Number)];
    take(sizeof bytes).copy(bytes, sizeof bytes);
    if (is_big_endian_) std::reverse(std::begin(bytes), std::end(bytes));
    Number value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  std::string_view get_sized() { return take(get<uint32_t>()); }

 private:
  std::string_view rest_;
  const bool is_big_endian_;
};

}  // namespace fc::recording
