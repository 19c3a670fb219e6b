// H.264 in MP4. It lives in a module, so that the command line needs GStreamer only for this.
#pragma once

#include <framecast/framecast.hpp>
#include <memory>

namespace fc::cli {

// Its methods throw std::runtime_error.
class Mp4Writer {
 public:
  // It finishes the file if that has not been done, and can be.
  virtual ~Mp4Writer() = default;
  // For nv12 or i420 frames of one size. `fd` is the file, and the same each time.
  virtual void add(const framecast::Frame& frame, int fd) = 0;
  virtual void finish() = 0;
};

// Throws if the module, or a plugin that it needs, is missing.
std::unique_ptr<Mp4Writer> load_mp4_writer();

}  // namespace fc::cli

// What the module exports. The caller owns the result.
extern "C" FRAMECAST_API fc::cli::Mp4Writer* framecast_make_mp4_writer();
