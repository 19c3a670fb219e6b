#include "daemon/capture/source_opener.hpp"

#include "daemon/capture/file_source.hpp"
#include "daemon/capture/pattern_source.hpp"
#include "daemon/capture/v4l2/v4l2_source.hpp"

namespace fc {

std::unique_ptr<Source> SourceOpener::open() {
  if (config_.kind == SourceKind::kFile || config_.kind == SourceKind::kY4m) {
    return std::make_unique<FileSource>(config_, drops_);
  }
  if (config_.kind == SourceKind::kPattern) return std::make_unique<PatternSource>(config_, drops_);
  return std::make_unique<V4l2Source>(config_, finder_.find(), video_, drops_);
}

}  // namespace fc
