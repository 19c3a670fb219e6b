#include "daemon/capture/file/regular_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "daemon/capture/source.hpp"

namespace fc {

UniqueFd open_regular_file(const std::string& path) {
  UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd) {
    const int error = errno;
    throw SourceDown(error == EACCES ? "permission" : "absent",
                     "cannot open " + quote(path) + ": " + errno_text(error));
  }
  struct stat status {};
  if (::fstat(fd.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw SourceDown("bad_file", quote(path) + " is not a regular file; for a camera, use the key device");
  }
  return fd;
}

}  // namespace fc
