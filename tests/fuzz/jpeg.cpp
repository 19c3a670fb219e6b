// The input is a frame of an MJPEG camera, with whatever lies around it. The quick check of a frame that is
// only passed on gives the verdict of a full decode.
#include "daemon/frame/jpeg.hpp"

#include "daemon/prepare/jpeg_decoder.hpp"
#include "daemon/prepare/scan_check.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {

void run(std::string_view input) {
  // A camera refuses any other size than its own before it decodes, so a large one would only be slow.
  constexpr int kLongestSide = 256;
  const auto* bytes = reinterpret_cast<const uint8_t*>(input.data());
  const auto [start, length] = find_jpeg(bytes, input.size());
  require(start + length <= input.size(), "a JPEG lies inside its frame");
  const std::vector<uint8_t> alone(bytes + start,
                                   bytes + start + length);  // so that a read past its end shows
  const std::optional<ImageLayout> layout = jpeg_layout(alone.data(), length);
  if (!layout || std::max(layout->size.width, layout->size.height) > kLongestSide) return;

  const Picture jpeg = jpeg_picture(alone.data(), length, layout->size);
  JpegDecoder decoder(layout->size);
  const bool passes = decoder.check(jpeg);
  if (!passes) require_printable(decoder.fault());
  require(passes || !is_flawless_jpeg(input.substr(start, length)), "a flawless JPEG passes");
  // As a file's frames are decoded, and as a camera's are.
  for (const ImageLayout& to : {*layout, make_layout(PixelFormat::kI422, layout->size)}) {
    std::vector<uint8_t> picture(to.bytes);
    require(decoder.decode(jpeg, view_of(to, picture.data())) == passes, "checking and decoding agree");
  }
}

}  // namespace fc::fuzz
