// Decodes the frames of Motion JPEG to planar YCbCr or gray, with no colour conversion.
#pragma once

#include <vector>

#include "daemon/frame/frame.hpp"

struct jpeg_decompress_struct;

namespace fc {

// Both methods return false if the JPEG is corrupt, or is of another size than the decoder's.
class JpegDecoder {
 public:
  explicit JpegDecoder(Size size);

  // Chroma that is sampled otherwise than in `to` is repeated or thinned out. It only writes to `to`, which
  // may be uncached.
  bool decode(const Picture& jpeg, const Image& to);
  // Gives the same verdict in less than half the time, and no picture.
  bool check(const Picture& jpeg);
  // What was wrong with the last JPEG that failed.
  std::string fault() const;

 private:
  template <class Step>
  bool read(const Picture& jpeg, const Step& step);
  bool read_strips(jpeg_decompress_struct& info, const Image* to);

  const Size size_;
  std::vector<uint8_t> strip_;      // one row of blocks
  std::optional<Size> other_size_;  // of the last JPEG that failed, if that was its fault
  char complaint_[200] = "";        // or else libjpeg's words for it
};

}  // namespace fc
