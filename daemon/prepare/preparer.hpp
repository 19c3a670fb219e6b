// From a frame as it was captured to a picture that kernels can read, once for all outputs.
#pragma once

#include "daemon/frame/pool.hpp"
#include "daemon/prepare/decoder_race.hpp"
#include "daemon/prepare/gpu_jpeg_decoder.hpp"
#include "daemon/prepare/jpeg_decoder.hpp"

namespace fc {

// There is one for each run of a source, on the camera's thread. An ordinary frame passes through it with no
// copy. A JPEG is decoded and separate fields are woven, but only when someone asks for the picture.
class Preparer {
 public:
  // If the mode needs preparing, `spares` must have a buffer free whenever a picture is asked for.
  Preparer(const SourceMode& mode, FramePool& spares, std::unique_ptr<GpuJpegDecoder> gpu_decoder = nullptr);

  // `decoded` is its picture, if another thread has made that already.
  void load(Captured captured, Frame decoded = {});
  // Lets go of the frame, so that its source can have it back.
  void unload() { load({}); }
  const Captured& captured() const { return captured_; }

  // Null if the frame is corrupt.
  const Frame* picture();
  // Whether the frame is not corrupt. This is the cheaper question, for those who pass a JPEG on as it is.
  bool sound();
  // What was wrong with the last frame that was found corrupt.
  std::string fault() const { return decoder_.value().fault(); }
  // Whether picture() would have to decode.
  bool needs_decoding() const { return decoder_ && !picture_; }
  const DecoderRace& race() const { return race_; }

 private:
  bool decode(const FrameLoan& loan);
  void weave(const Image& to) const;

  const bool needs_preparing_;
  const FieldOrder order_;
  FramePool& spares_;
  std::optional<JpegDecoder> decoder_;
  const std::unique_ptr<GpuJpegDecoder> gpu_decoder_;
  DecoderRace race_;
  Captured captured_;
  Frame picture_;
  std::optional<bool> sound_;  // once that is known
};

}  // namespace fc
