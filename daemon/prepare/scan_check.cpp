#include "daemon/prepare/scan_check.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace fc {
namespace {

constexpr int kLongestCode = 16, kLongestValue = 11;

// The bits of a scan, without the zero that follows each 0xFF. Past a marker or the end it gives zeros.
class ScanBits {
 public:
  ScanBits(const uint8_t* data, size_t size) : next_(data), end_(data + size) {}

  // Afterwards there are enough for two codes and their values.
  void refill() {
    uint64_t word = ~uint64_t{0};
    if (end_ - next_ >= 8) std::memcpy(&word, next_, sizeof word);
    constexpr uint64_t kOnes = 0x0101010101010101;
    const bool has_0xff = ((~word - kOnes) & word & kOnes << 7) != 0;
    if (__builtin_expect(has_0xff, 0)) {
      while (count_ < kFull) add_byte();
      return;
    }
    bits_ |= be64toh(word) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= kFull;
  }

  unsigned peek(int count) const { return static_cast<unsigned>(bits_ >> (64 - count)); }
  void skip(unsigned count) {
    bits_ <<= count;
    count_ -= count;
  }
  bool has_overrun() const { return count_ < made_up_; }

  // Returns false unless the marker is next, after less than a byte of filling.
  bool pass_marker(int marker) {
    refill();
    const bool is_next = !has_overrun() && count_ - made_up_ < 8 && end_ - next_ >= 2 && next_[1] == marker;
    if (is_next) *this = ScanBits(next_ + 2, end_ - next_ - 2);
    return is_next;
  }

 private:
  static constexpr uint64_t kFull = 56;

  void add_byte() {
    const bool is_0xff = next_ < end_ && *next_ == 0xFF;
    const bool is_data = is_0xff ? end_ - next_ >= 2 && next_[1] == 0 : next_ < end_;
    if (is_data) {
      bits_ |= uint64_t{*next_} << (kFull - count_);
      next_ += is_0xff ? 2 : 1;
    } else {
      made_up_ += 8;
    }
    count_ += 8;
  }

  const uint8_t *next_, *end_;
  uint64_t bits_ = 0, count_ = 0, made_up_ = 0;
};

// What a code does, with the value that follows it.
struct ScanStep {
  uint8_t bits;          // 0 if it is not known
  uint8_t coefficients;  // that it passes
};

class StepTable {
 public:
  // libjpeg has checked that the codes fit their lengths.
  void build(const JHUFF_TBL& table, bool is_dc) {
    table_ = &table;
    is_dc_ = is_dc;
    auto* entry = steps_.begin();
    const uint8_t* symbol = table.huffval;
    for (int length = 1; length <= kLookupBits; ++length) {
      for (int n = 0; n < table.bits[length]; ++n)
        entry = std::fill_n(entry, 1 << (kLookupBits - length), step_of(*symbol++, length));
    }
    std::fill(entry, steps_.end(), ScanStep{});
  }
  bool is_built() const { return table_ != nullptr; }

  // Returns the coefficients that it has passed, or kNoCode.
  static constexpr int kNoCode = 1000;
  int pass_code(ScanBits& bits) const {
    ScanStep step = steps_[bits.peek(kLookupBits)];
    if (__builtin_expect(step.bits == 0, 0)) {
      step = search(bits.peek(kLongestCode));
      if (step.bits == 0) return kNoCode;
    }
    bits.skip(step.bits);
    return step.coefficients;
  }

 private:
  static constexpr int kLookupBits = 11;

  ScanStep step_of(int symbol, int length) const {
    constexpr int kSixteenZeros = 0xF0;
    const int zeros = symbol >> 4, value_bits = symbol & 15;
    if (value_bits > kLongestValue) return {};
    const bool ends_block = !is_dc_ && value_bits == 0 && symbol != kSixteenZeros;
    return {static_cast<uint8_t>(length + value_bits),
            static_cast<uint8_t>(ends_block ? DCTSIZE2 : zeros + 1)};
  }

  ScanStep search(unsigned next_bits) const {
    unsigned first_code = 0, first_symbol = 0;
    for (int length = 1; length <= kLongestCode; ++length) {
      const unsigned index = (next_bits >> (kLongestCode - length)) - first_code;
      if (index < table_->bits[length]) return step_of(table_->huffval[first_symbol + index], length);
      first_symbol += table_->bits[length];
      first_code = (first_code + table_->bits[length]) << 1;
    }
    return {};
  }

  const JHUFF_TBL* table_ = nullptr;
  bool is_dc_ = false;
  std::array<ScanStep, 1 << kLookupBits> steps_;
};

bool pass_block(ScanBits& bits, const StepTable& dc, const StepTable& ac) {
  bits.refill();
  int passed = dc.pass_code(bits);
  passed += ac.pass_code(bits);
  while (passed < DCTSIZE2) {
    bits.refill();
    passed += ac.pass_code(bits);
    if (passed >= DCTSIZE2) break;
    passed += ac.pass_code(bits);
  }
  return passed < StepTable::kNoCode;
}

}  // namespace

bool scan_is_flawless(const jpeg_decompress_struct& info) {
  StepTable dc[NUM_HUFF_TBLS], ac[NUM_HUFF_TBLS];
  for (int c = 0; c < info.comps_in_scan; ++c) {
    const int dc_index = info.cur_comp_info[c]->dc_tbl_no, ac_index = info.cur_comp_info[c]->ac_tbl_no;
    if (!dc[dc_index].is_built()) dc[dc_index].build(*info.dc_huff_tbl_ptrs[dc_index], /*is_dc=*/true);
    if (!ac[ac_index].is_built()) ac[ac_index].build(*info.ac_huff_tbl_ptrs[ac_index], /*is_dc=*/false);
  }

  ScanBits bits(info.src->next_input_byte, info.src->bytes_in_buffer);
  const size_t units = size_t{info.MCUs_per_row} * info.MCU_rows_in_scan;
  const size_t interval = info.restart_interval != 0 ? info.restart_interval : units;
  constexpr size_t kRestartMarkers = 8;
  for (size_t first = 0; first < units; first += interval) {
    if (first != 0 &&
        !bits.pass_marker(JPEG_RST0 + static_cast<int>((first / interval - 1) % kRestartMarkers)))
      return false;
    for (size_t left = std::min(interval, units - first); left != 0; --left) {
      for (int block = 0; block < info.blocks_in_MCU; ++block) {
        const jpeg_component_info& component = *info.cur_comp_info[info.MCU_membership[block]];
        const bool is_valid = pass_block(bits, dc[component.dc_tbl_no], ac[component.ac_tbl_no]);
        if (!is_valid) return false;
      }
      if (bits.has_overrun()) return false;
    }
  }
  return true;
}

bool is_flawless_jpeg(std::string_view jpeg) {
  JpegReader reader(reinterpret_cast<const uint8_t*>(jpeg.data()), jpeg.size());
  return reader.read([&] {
    if (!reader.has_one_huffman_scan()) return false;
    reader.start();
    return scan_is_flawless(reader.info);
  });
}

}  // namespace fc
