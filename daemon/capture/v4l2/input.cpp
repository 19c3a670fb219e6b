#include "daemon/capture/v4l2/input.hpp"

#include "core/text.hpp"
#include "daemon/capture/v4l2/edid.hpp"

namespace fc {
namespace {

constexpr uint32_t kMostListed = 64;

bool means_unsupported(int error) { return error == EINVAL || error == ENOTTY || error == ENODATA; }

std::string list_inputs(const Device& device) {
  std::vector<std::string> names;
  for (const std::string& name : input_names(device)) {
    names.push_back(std::to_string(names.size()) + " (" + printable(name) + ")");
  }
  return names.empty() ? "it has no inputs to choose from" : "its inputs are " + join(names);
}

std::string list_standards(const Device& device) {
  std::vector<std::string> names;
  for (v4l2_standard entry{}; entry.index < kMostListed && device.attempt(VIDIOC_ENUMSTD, &entry) == 0;
       ++entry.index) {
    names.push_back(printable(text_of(entry.name)));
  }
  return names.empty() ? "this input is not analogue, and " + list_inputs(device)
                       : "its standards are " + join(names);
}

void set_input(const Device& device, uint32_t input) {
  uint32_t current = 0;  // a driver that cannot say has only the one
  device.attempt(VIDIOC_G_INPUT, &current);
  if (current == input) return;
  current = input;
  const int error = device.attempt(VIDIOC_S_INPUT, &current);
  if (means_unsupported(error)) {
    throw SourceDown("mode_unavailable", printable(device.path()) + " has no input " + std::to_string(input) +
                                             "; " + list_inputs(device));
  }
  if (error != 0) device.fail("VIDIOC_S_INPUT", error);
}

void set_standard(const Device& device, v4l2_std_id standard) {
  v4l2_std_id granted = standard;
  const int error = device.attempt(VIDIOC_S_STD, &granted);
  if (error != 0 && !means_unsupported(error)) device.fail("VIDIOC_S_STD", error);
  if (error == 0 && device.attempt(VIDIOC_G_STD, &granted) == 0 && (granted & standard) != 0) return;
  throw SourceDown("mode_unavailable", printable(device.path()) + " does not take the stated standard; " +
                                           list_standards(device));
}

}  // namespace

std::vector<std::string> input_names(const Device& device) {
  std::vector<std::string> names;
  for (v4l2_input entry{}; entry.index < kMostListed && device.attempt(VIDIOC_ENUMINPUT, &entry) == 0;
       ++entry.index) {
    names.push_back(text_of(entry.name));
  }
  return names;
}

Device select_input(Device device, const CameraConfig& config) {
  if (config.input) set_input(device, *config.input);
  if (config.standard) set_standard(device, *config.standard);
  if (!config.edid.empty()) keep_edid(device, config.edid);
  return device;
}

}  // namespace fc
