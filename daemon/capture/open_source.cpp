#include "daemon/capture/open_source.hpp"

#include "daemon/capture/file_source.hpp"
#include "daemon/capture/pattern_source.hpp"
#include "daemon/capture/v4l2/v4l2_source.hpp"

namespace fc {

std::unique_ptr<Source> open_source(const CameraConfig& config, VideoSystem& video, DropCounts& drops) {
  if (config.kind == SourceKind::kFile) return std::make_unique<FileSource>(config, drops);
  if (config.kind == SourceKind::kPattern) return std::make_unique<PatternSource>(config, drops);
  return std::make_unique<V4l2Source>(config, video, drops);
}

}  // namespace fc
