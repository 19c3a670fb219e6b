// What a framecast_frame handle points to.
#pragma once

#include <framecast/framecast.h>

#include <atomic>
#include <memory>

#include "core/posix.hpp"

namespace fc {
class Attachment;
}

// Either one of an attachment's holds, or a copy with pixels of its own.
struct framecast_frame {
  std::atomic<int> references{0};
  framecast_frame_info info{};
  std::shared_ptr<const fc::Mapping> pixels;
  std::shared_ptr<fc::Attachment> lender;  // null for a copy
};
