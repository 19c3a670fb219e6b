// The frames of a file, looped.
#pragma once

#include "daemon/capture/file/clip.hpp"
#include "daemon/capture/file/mapped_file.hpp"
#include "daemon/capture/paced_source.hpp"
#include "daemon/prepare/jpeg_decoder.hpp"

namespace fc {

// Frames are read where the page cache has them. A clip that fits the capture buffers is loaded into them
// once.
class FileSource final : public PacedSource {
 public:
  FileSource(const CameraConfig& config, DropCounts& drops);
  const SourceMode& mode() const override { return clip_.mode(); }
  bool start(const BufferLender& lender) override;
  bool decode(Captured& captured) override { return decoder_.decode(captured, made_, mode()); }
  bool intact() override;

 private:
  std::string_view map(const std::string& path);
  std::optional<Drop> fill(Captured& captured) override;
  void assemble(size_t frame, const HostBuffer& buffer) const;

  UniqueFd fd_;
  std::optional<MappedFile> file_;
  Clip clip_;
  std::vector<HostBuffer> loaded_;
  HostBuffer made_;  // for a frame that has to be decoded or woven
  JpegDecoder decoder_;
};

}  // namespace fc
