#include "daemon/capture/file/file_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/text.hpp"
#include "daemon/prepare/weave.hpp"

namespace fc {

FileSource::FileSource(const CameraConfig& config, DropCounts& drops)
    : PacedSource(config, drops), clip_(config, map(config.location)) {}

std::string_view FileSource::map(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const int error = errno;
  fd_.reset(fd);
  if (!fd_) {
    throw SourceDown(error == EACCES ? "permission" : "absent",
                     "cannot open " + quote(path) + ": " + errno_text(error));
  }
  struct stat status {};
  if (::fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw SourceDown("bad_file", quote(path) + " is not a regular file; for a camera, use the key device");
  }
  if (status.st_size == 0) return {};
  file_.emplace(fd, static_cast<size_t>(status.st_size));
  return {reinterpret_cast<const char*>(file_->data()), file_->size()};
}

bool FileSource::start(const BufferLender& lender) {
  const size_t frames = clip_.count_frames(kCaptureBuffers + 1);
  const bool compressed = mode().jpeg_bytes != 0;
  if (lender && !compressed && frames <= kCaptureBuffers) {
    for (size_t i = 0; i < frames; ++i) assemble(i, loaded_.emplace_back(picture_buffer(lender, mode())));
    return true;
  }
  if (!compressed && is_woven(clip_.fields())) return false;
  made_ = picture_buffer(lender, mode());
  return static_cast<bool>(lender);
}

void FileSource::assemble(size_t frame, const HostBuffer& buffer) const {
  const Image to = view_of(mode().layout, buffer.host.get());
  const auto stored = [&](size_t field) {
    return const_view_of(clip_.stored(), bytes_of(clip_.picture(frame, field)));
  };
  if (clip_.fields() == FieldLayout::kAlternate) {
    weave_fields(stored(0), stored(1), to);
  } else if (is_woven(clip_.fields())) {
    copy_image(stored(0), to);
  } else {
    weave_sequential(stored(0), mode().fields, to);
  }
}

bool FileSource::intact() { return !file_->damaged() && size_of_file(fd_.get()) >= file_->size(); }

std::optional<Drop> FileSource::fill(Captured& captured) {
  if (!intact()) throw SourceDown("bad_file", quote(mode().device) + " was cut short while it played");
  const size_t frame = captured.driver_sequence % clip_.count_frames(captured.driver_sequence + 1);
  const std::string_view stored = clip_.picture(frame);
  if (mode().jpeg_bytes != 0) {
    if (stored.empty() || stored.size() > mode().jpeg_bytes) return Drop::kCorrupt;
    captured.jpeg = bytes_of(stored);
    captured.jpeg_size = stored.size();
  } else if (!loaded_.empty()) {
    captured.picture = picture_in(loaded_[frame], mode());
  } else if (made_.host) {
    assemble(frame, made_);
    captured.picture = picture_in(made_, mode());
  } else {
    captured.picture = {const_view_of(mode().layout, bytes_of(stored)), std::nullopt, mode().colour.colour};
  }
  return std::nullopt;
}

}  // namespace fc
