// The error that crosses the control socket and the C API.
#pragma once

#include <framecast/framecast.h>

#include <stdexcept>
#include <string>

namespace fc {

class Refusal : public std::runtime_error {
 public:
  Refusal(framecast_result code, const std::string& message) : std::runtime_error(message), code_(code) {}
  framecast_result code() const { return code_; }

 private:
  framecast_result code_;
};

}  // namespace fc
