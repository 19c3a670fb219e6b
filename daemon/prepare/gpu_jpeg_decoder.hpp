// Decodes the frames of Motion JPEG in a GPU's hardware, as far as that can be trusted with them.
#pragma once

#include "daemon/frame/frame.hpp"

namespace fc {

class GpuJpegDecoder {
 public:
  // Null unless there is such hardware, and the CPU reads well what it writes.
  static std::unique_ptr<GpuJpegDecoder> open(const MemoryPlan& plan, const SourceMode& mode);
  GpuJpegDecoder(Gpu& gpu, std::unique_ptr<Gpu::JpegEngine> engine, size_t jpeg_bytes);

  // `on_device` and `on_host` are the two addresses of one pinned picture. Returns false for a JPEG that
  // libjpeg must judge: one of an unusual kind, or one that seems corrupt. Throws GpuError.
  bool decode(const Picture& jpeg, const Image& on_device, const ConstImage& on_host);

 private:
  std::string_view with_standard_tables(std::string_view jpeg);
  void repeat_chroma_rows(const Image& even_rows);

  Gpu& gpu_;
  const std::string standard_tables_;
  std::string completed_;  // a JPEG with those put in
  const std::unique_ptr<Gpu::JpegEngine> engine_;
  const Gpu::Stream stream_;  // last: it is drained before the engine goes
};

}  // namespace fc
