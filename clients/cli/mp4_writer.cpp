#include "mp4_writer.hpp"

#include <dlfcn.h>

#include "core/helpers.hpp"

namespace fc::cli {

std::unique_ptr<Mp4Writer> load_mp4_writer() {
  void* module = dlopen(helper_path("framecast-mp4.so").c_str(), RTLD_NOW);  // GStreamer cannot be unloaded
  void* make = module ? dlsym(module, "framecast_make_mp4_writer") : nullptr;
  if (!make)
    throw std::runtime_error(std::string("an .mp4 file needs GStreamer: ") + dlerror() + "; " +
                             kHelpersRemedy);
  return std::unique_ptr<Mp4Writer>(reinterpret_cast<decltype(&framecast_make_mp4_writer)>(make)());
}

}  // namespace fc::cli
