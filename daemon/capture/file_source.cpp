#include "daemon/capture/file_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "core/text.hpp"

namespace fc {

FileSource::FileSource(const CameraConfig& config, DropCounts& drops)
    : PacedSource(stated_mode(config), drops),
      fd_(::open(config.location.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  const int error = errno;
  const std::string name = quote(config.location);
  if (!fd_) {
    throw SourceDown(error == EACCES ? "permission" : "absent",
                     "cannot open " + name + ": " + errno_text(error));
  }
  struct stat status {};
  if (::fstat(fd_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw SourceDown("bad_file", name + " is not a regular file; for a camera, use the key device");
  }
  const ImageLayout& layout = mode().layout;
  const auto bytes = static_cast<size_t>(status.st_size);
  const std::string frame = std::string(name_of(layout.format)) + " " + to_string(layout.size) +
                            " frame of " + std::to_string(layout.bytes) +
                            " bytes; check format, size and stride";
  frame_count_ = bytes / layout.bytes;
  if (frame_count_ == 0) {
    throw SourceDown("bad_file", name + " has " + std::to_string(bytes) + " bytes, less than one " + frame);
  }
  if (bytes % layout.bytes != 0) {
    set_note("the last " + std::to_string(bytes % layout.bytes) + " bytes of " + name +
             " are not played, being less than one " + frame);
  }
  file_.emplace(fd_.get(), bytes);
}

bool FileSource::start(const BufferLender& lender) {
  if (!lender || frame_count_ > kCaptureBuffers) return false;
  const size_t bytes = mode().layout.bytes;
  for (size_t i = 0; i < frame_count_; ++i) {
    loaded_.push_back(lender(bytes));
    std::memcpy(loaded_.back().host.get(), file_->data() + i * bytes, bytes);
  }
  return true;
}

bool FileSource::intact() { return !file_->damaged() && size_of_file(fd_.get()) >= file_->size(); }

Picture FileSource::picture(uint64_t sequence) {
  if (!intact()) throw SourceDown("bad_file", quote(mode().device) + " was cut short while it played");
  const size_t index = sequence % frame_count_;
  if (!loaded_.empty()) return picture_in(loaded_[index], mode());
  return {const_view_of(mode().layout, file_->data() + index * mode().layout.bytes), std::nullopt,
          mode().colour.colour};
}

}  // namespace fc
