// nvJPEG's hardware back end. The library is loaded at run time, so neither a build nor a machine needs it.
#pragma once

#include "daemon/gpu/gpu.hpp"

namespace fc {

class Nvjpeg {
 public:
  // For the calling thread's GPU. Null if there is no such library, or no such hardware.
  static std::unique_ptr<Nvjpeg> open();

  virtual ~Nvjpeg() = default;
  // Null if it fails. The engine is for threads that have selected this GPU.
  virtual std::unique_ptr<Gpu::JpegEngine> make_engine() const = 0;
};

}  // namespace fc
