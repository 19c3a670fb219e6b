#include "daemon/capture/v4l2/edid.hpp"

#include "config/edid.hpp"
#include "core/text.hpp"

namespace fc {
namespace {

using config::kEdidBlockBytes;

// For as many blocks as `bytes` holds. With none, it asks only how many there are.
v4l2_edid edid_request(const Device& device, std::vector<uint8_t>& bytes) {
  v4l2_edid request{};
  device.attempt(VIDIOC_G_INPUT, &request.pad);
  request.blocks = bytes.size() / kEdidBlockBytes;
  request.edid = bytes.data();
  return request;
}

bool has_edid(const Device& device, const std::vector<uint8_t>& edid) {
  std::vector<uint8_t> present(edid.size());
  v4l2_edid request = edid_request(device, present);
  return device.attempt(VIDIOC_G_EDID, &request) == 0 && present == edid;
}

}  // namespace

void keep_edid(const Device& device, std::vector<uint8_t> edid) {
  if (has_edid(device, edid)) return;
  v4l2_edid request = edid_request(device, edid);
  const int error = device.attempt(VIDIOC_S_EDID, &request);
  const std::string path = printable(device.path());
  if (error == E2BIG) {
    throw SourceDown("mode_unavailable", path + " takes an EDID of at most " +
                                             std::to_string(request.blocks) +
                                             " blocks; give edid a shorter one");
  }
  if (error == ENOTTY || error == EINVAL) {
    throw SourceDown("mode_unavailable", path + " does not take this EDID on input " +
                                             std::to_string(request.pad) +
                                             "; remove edid, or state its HDMI input");
  }
  if (error != 0) device.fail("VIDIOC_S_EDID", error);
}

bool lacks_edid(const Device& device) {
  std::vector<uint8_t> none;
  v4l2_edid request = edid_request(device, none);
  const int error = device.attempt(VIDIOC_G_EDID, &request);
  return error == ENODATA || (error == 0 && request.blocks == 0);
}

}  // namespace fc
