// Frames as JPEG.
#pragma once

#include <framecast/framecast.hpp>
#include <string>

namespace fc::clients {

// `frame` is rgb or gray. `quality` is from 1 to 100.
std::string encode_jpeg(const framecast::Frame& frame, int quality);

}  // namespace fc::clients
