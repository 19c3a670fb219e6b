// Raw frames from a file, looped.
#pragma once

#include "daemon/capture/mapped_file.hpp"
#include "daemon/capture/paced_source.hpp"

namespace fc {

// Frames are read where the page cache has them. A clip that fits the capture buffers is loaded into them
// once.
class FileSource final : public PacedSource {
 public:
  FileSource(const CameraConfig& config, DropCounts& drops);
  bool start(const BufferLender& lender) override;
  bool intact() override;

 private:
  Picture picture(uint64_t sequence) override;

  UniqueFd fd_;
  std::optional<MappedFile> file_;
  size_t frame_count_ = 0;
  std::vector<HostBuffer> loaded_;
};

}  // namespace fc
