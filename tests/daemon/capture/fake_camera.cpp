// The calls that a fake camera answers.
#include <cstdio>

#include "daemon/capture/v4l2/tegra.hpp"
#include "tests/daemon/capture/fake_video.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

template <class T>
T& as(void* argument) {
  return *static_cast<T*>(argument);
}

template <size_t Size>
void put_text(uint8_t (&field)[Size], const std::string& text) {
  std::snprintf(reinterpret_cast<char*>(field), Size, "%s", text.c_str());
}

}  // namespace

FakeState FakeCamera::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

int FakeCamera::ioctl(unsigned long request, void* argument) {
  if (state_.unplugged) return ENODEV;
  if (state_.errors.count(request) != 0) return state_.errors[request];
  int error = describe(request, argument);
  if (error == ENOTTY) error = control(request, argument);
  if (error == ENOTTY && state_.edid) error = receiver(request, argument);
  if (error == ENOTTY && state_.standard != 0) error = grabber(request, argument);
  return error == ENOTTY ? stream(request, argument) : error;
}

int FakeCamera::set_format(v4l2_pix_format& pix) {
  if (state_.only_fourcc != 0 && pix.pixelformat != state_.only_fourcc) return EINVAL;
  const auto asked = [&](const FakeMode& mode) {
    return mode.fourcc == pix.pixelformat &&
           mode.size == Size{static_cast<int>(pix.width), static_cast<int>(pix.height)};
  };
  const auto found = std::find_if(state_.modes.begin(), state_.modes.end(), asked);
  FakeMode mode = state_.always_grants.value_or(found == state_.modes.end() ? state_.modes.front() : *found);
  if (state_.controls.count(kTegraSensorMode) != 0) mode = state_.modes.at(state_.controls[kTegraSensorMode]);
  mode.size = state_.hdmi.value_or(mode.size);
  if (state_.standard != 0) mode.size = {720, (state_.standard & V4L2_STD_525_60) ? 480 : 576};
  const auto preferred = state_.controls.find(kTegraPreferredStride);
  const bool overridden = preferred != state_.controls.end() && preferred->second != 0;
  v4l2_pix_format& format = state_.format;
  format.pixelformat = mode.fourcc;
  format.field = state_.field.value_or(std::max<uint32_t>(pix.field, V4L2_FIELD_NONE));
  format.width = mode.size.width;
  format.height = mode.size.height / (format.field == V4L2_FIELD_ALTERNATE ? 2 : 1);
  format.bytesperline =
      std::max<uint32_t>(overridden ? preferred->second : pix.bytesperline, 2 * format.width);
  format.sizeimage = format.bytesperline * format.height + state_.spare_bytes;
  pix = format;
  return 0;
}

int FakeCamera::describe(unsigned long request, void* argument) {
  switch (request) {
    case VIDIOC_QUERYCAP: {
      auto& capability = as<v4l2_capability>(argument);
      put_text(capability.driver, state_.driver);
      put_text(capability.card, state_.card);
      put_text(capability.bus_info, state_.bus_info);
      capability.capabilities = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      capability.device_caps = state_.abilities;
      return 0;
    }
    case VIDIOC_ENUM_FMT: {
      std::vector<uint32_t> formats;
      for (const FakeMode& mode : state_.modes) {
        if (formats.empty() || formats.back() != mode.fourcc) formats.push_back(mode.fourcc);
      }
      auto& entry = as<v4l2_fmtdesc>(argument);
      if (entry.index >= formats.size()) return EINVAL;
      entry.pixelformat = formats[entry.index];
      return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES: {
      auto& entry = as<v4l2_frmsizeenum>(argument);
      uint32_t index = 0;
      for (const FakeMode& mode : state_.modes) {
        if (state_.hdmi || mode.fourcc != entry.pixel_format || index++ != entry.index) continue;
        entry.type = V4L2_FRMSIZE_TYPE_DISCRETE;
        entry.discrete = {static_cast<uint32_t>(mode.size.width), static_cast<uint32_t>(mode.size.height)};
        return 0;
      }
      return EINVAL;
    }
    case VIDIOC_ENUM_FRAMEINTERVALS: {
      auto& entry = as<v4l2_frmivalenum>(argument);
      for (const FakeMode& mode : state_.modes) {
        const bool same =
            mode.fourcc == entry.pixel_format && mode.size.width == static_cast<int>(entry.width);
        if (!same || entry.index >= mode.rates.size()) continue;
        entry.type = V4L2_FRMIVAL_TYPE_DISCRETE;
        entry.discrete = {1, mode.rates[entry.index]};
        if (!mode.rates_are_span) return 0;
        entry.type = V4L2_FRMIVAL_TYPE_CONTINUOUS;
        entry.stepwise = {{1, mode.rates.front()}, {1, mode.rates.back()}, {1, 1}};
        return 0;
      }
      return EINVAL;
    }
    case VIDIOC_S_FMT:
      return set_format(as<v4l2_format>(argument).fmt.pix);
    case VIDIOC_G_FMT:
      as<v4l2_format>(argument).fmt.pix = state_.format;
      if (state_.claimed_stride != 0) as<v4l2_format>(argument).fmt.pix.bytesperline = state_.claimed_stride;
      return 0;
    case VIDIOC_S_PARM:
      state_.interval = as<v4l2_streamparm>(argument).parm.capture.timeperframe;
      return 0;
    case VIDIOC_G_PARM:
      if (state_.hdmi) return ENOTTY;
      as<v4l2_streamparm>(argument).parm.capture.timeperframe = state_.interval;
      as<v4l2_streamparm>(argument).parm.capture.capability =
          state_.interval.numerator ? V4L2_CAP_TIMEPERFRAME : 0;
      return 0;
    case VIDIOC_G_CTRL:
    case VIDIOC_S_CTRL: {
      auto& control = as<v4l2_control>(argument);
      if (state_.controls.count(control.id) == 0) return EINVAL;
      if (request == VIDIOC_S_CTRL) state_.controls[control.id] = control.value;
      control.value = state_.controls[control.id];
      return 0;
    }
    case VIDIOC_QUERY_DV_TIMINGS:
      if (!state_.hdmi) return ENOTTY;
      as<v4l2_dv_timings>(argument).bt.width = state_.hdmi->width;
      as<v4l2_dv_timings>(argument).bt.height = state_.hdmi->height;
      return state_.edid == "" ? ENOLINK : state_.hdmi_error;
    case VIDIOC_S_DV_TIMINGS:
      return state_.streaming ? EBUSY : 0;
    case VIDIOC_CROPCAP:
      as<v4l2_cropcap>(argument).pixelaspect = state_.pixel_aspect;
      return 0;
    case VIDIOC_SUBSCRIBE_EVENT:
      state_.watched_input = as<v4l2_event_subscription>(argument).id;
      return state_.has_events ? 0 : ENOTTY;
    case VIDIOC_DQEVENT:
      return std::exchange(state_.event_pending, false) ? 0 : ENOENT;
    default:
      return ENOTTY;
  }
}

int FakeCamera::control(unsigned long request, void* argument) {
  const auto flags = [&](const FakeControl& listed) {
    return (listed.governor != 0 && state_.controls[listed.governor] != 1 ? V4L2_CTRL_FLAG_INACTIVE : 0U) |
           (listed.locks && state_.streaming ? V4L2_CTRL_FLAG_GRABBED : 0U);
  };
  switch (request) {
    case VIDIOC_QUERY_EXT_CTRL: {
      auto& query = as<v4l2_query_ext_ctrl>(argument);
      const uint32_t id = query.id & ~V4L2_CTRL_FLAG_NEXT_CTRL;
      const auto found = id == query.id ? state_.listed.find(id) : state_.listed.upper_bound(id);
      if (found == state_.listed.end()) return EINVAL;
      const FakeControl& listed = found->second;
      if (listed.query_error != 0) return listed.query_error;
      query = {found->first,
               listed.type,
               {},
               listed.minimum,
               listed.maximum,
               static_cast<uint64_t>(listed.step),
               0,
               flags(listed) | (listed.write_only ? V4L2_CTRL_FLAG_WRITE_ONLY : 0U)};
      listed.name.copy(query.name, sizeof query.name);
      return 0;
    }
    case VIDIOC_QUERYCTRL: {
      auto& query = as<v4l2_queryctrl>(argument);
      const auto found = state_.listed.find(query.id);  // as in a driver that knows no NEXT_CTRL
      if (found == state_.listed.end()) return EINVAL;
      const FakeControl& listed = found->second;
      query = {found->first, listed.type, {}, listed.minimum, listed.maximum, listed.step};
      put_text(query.name, listed.name);
      return 0;
    }
    case VIDIOC_QUERYMENU: {
      auto& item = as<v4l2_querymenu>(argument);
      const auto& menu = state_.listed.at(uint32_t{item.id}).menu;
      const auto found = menu.find(uint32_t{item.index});
      if (found == menu.end()) return EINVAL;
      std::snprintf(reinterpret_cast<char*>(item.name), sizeof item.name, "%s", found->second.c_str());
      return 0;
    }
    case VIDIOC_G_EXT_CTRLS: {
      v4l2_ext_control& one = *as<v4l2_ext_controls>(argument).controls;
      one.value = state_.controls[uint32_t{one.id}];
      return 0;
    }
    case VIDIOC_S_EXT_CTRLS: {
      const v4l2_ext_control& one = *as<v4l2_ext_controls>(argument).controls;
      const uint32_t id = one.id;
      const FakeControl& listed = state_.listed.at(id);
      if (listed.error != 0) return listed.error;
      if (flags(listed) != 0) return flags(listed) == V4L2_CTRL_FLAG_GRABBED ? EBUSY : EACCES;
      const int32_t value = one.value / listed.step * listed.step;
      // The kernel's control framework, which uvcvideo does not use, passes only changes on.
      if (state_.driver != "tegra-video" || state_.controls[id] != value) state_.sensor[id] = value;
      state_.controls[id] = value;
      return 0;
    }
    default:
      return ENOTTY;
  }
}

int FakeCamera::grabber(unsigned long request, void* argument) {
  switch (request) {
    case VIDIOC_ENUMINPUT: {
      auto& entry = as<v4l2_input>(argument);
      put_text(entry.name, entry.index == 0 ? "Composite" : "S-Video");
      entry.capabilities = V4L2_IN_CAP_STD;
      return entry.index < 2 ? 0 : EINVAL;
    }
    case VIDIOC_G_INPUT:
      as<uint32_t>(argument) = state_.input;
      return 0;
    case VIDIOC_S_INPUT:
      if (as<uint32_t>(argument) >= 2) return EINVAL;
      state_.input = as<uint32_t>(argument);
      state_.standard = V4L2_STD_NTSC;  // each input has its own
      return 0;
    case VIDIOC_G_STD:
      as<v4l2_std_id>(argument) = state_.standard;
      return 0;
    case VIDIOC_S_STD:
      state_.standard = as<v4l2_std_id>(argument);
      return 0;
    case VIDIOC_QUERYSTD:
      as<v4l2_std_id>(argument) = state_.detected;
      return 0;
    default:
      return ENOTTY;
  }
}

int FakeCamera::receiver(unsigned long request, void* argument) {
  if (request != VIDIOC_G_EDID && request != VIDIOC_S_EDID) return ENOTTY;
  constexpr size_t kBlockBytes = 128;
  auto& edid = as<v4l2_edid>(argument);
  auto* bytes = reinterpret_cast<char*>(edid.edid);
  std::string& held = state_.edid.value();
  if (request == VIDIOC_S_EDID) {
    held.assign(bytes, edid.blocks * kBlockBytes);
    ++state_.edid_loads;
    return 0;
  }
  if (edid.blocks != 0 && held.empty()) return ENODATA;
  held.copy(bytes, edid.blocks * kBlockBytes);
  edid.blocks = held.size() / kBlockBytes;
  return 0;
}

uint8_t* FakeCamera::address_of(const v4l2_buffer& buffer) const {
  if (buffer.memory == V4L2_MEMORY_MMAP) return own_buffers_.at(buffer.index)->cpu_view();
  return reinterpret_cast<uint8_t*>(buffer.m.userptr);  // NOLINT(performance-no-int-to-ptr)
}

int FakeCamera::refusal_of(unsigned long request, const v4l2_buffer& buffer) const {
  return state_.refusal ? state_.refusal(request, address_of(buffer)) : 0;
}

void FakeCamera::stream_off() {
  state_.streaming = false;
  queued_.clear();
  done_.clear();
  next_sequence_ = 0;
}

int FakeCamera::stream(unsigned long request, void* argument) {
  switch (request) {
    case VIDIOC_REQBUFS: {
      const auto& wanted = as<v4l2_requestbuffers>(argument);
      if (wanted.memory == V4L2_MEMORY_USERPTR && wanted.count > 0) ++state_.userptr_requests;
      if (wanted.memory == V4L2_MEMORY_USERPTR && !state_.has_userptr) return EINVAL;
      buffer_count_ = wanted.count;
      own_buffers_.clear();
      while (wanted.memory == V4L2_MEMORY_MMAP && own_buffers_.size() < buffer_count_)
        own_buffers_.push_back(
            std::make_shared<GuardedMemory>(state_.format.sizeimage, state_.uncached_reads));
      return 0;
    }
    case VIDIOC_QUERYBUF:
      as<v4l2_buffer>(argument).length = state_.format.sizeimage;
      as<v4l2_buffer>(argument).m.offset = as<v4l2_buffer>(argument).index;
      return 0;
    case VIDIOC_QBUF:
      if (const int error = refusal_of(request, as<v4l2_buffer>(argument))) return error;
      queued_.push_back(as<v4l2_buffer>(argument));
      return 0;
    case VIDIOC_DQBUF:
      if (done_.empty()) return EAGAIN;
      if (const int error = refusal_of(request, done_.front())) return error;
      as<v4l2_buffer>(argument) = done_.front();
      done_.pop_front();
      return 0;
    case VIDIOC_STREAMON:
      if (const int error = refusal_of(request, queued_.front())) return error;
      state_.streaming = true;
      ++state_.stream_ons;
      state_.sensor.clear();
      if (state_.controls.count(kTegraOverrideEnable) != 0 && state_.controls[kTegraOverrideEnable] == 1) {
        state_.sensor = state_.controls;
      }
      return 0;
    case VIDIOC_STREAMOFF:
      stream_off();
      return 0;
    default:
      return ENOTTY;
  }
}

void FakeCamera::fill(const Shot& shot) {
  v4l2_buffer buffer = queued_.front();
  const uint8_t* address = address_of(buffer);
  const Fate fate = state_.fate ? state_.fate(address) : Fate::kArrives;
  if (fate == Fate::kIsLost) return;
  queued_.pop_front();
  const v4l2_pix_format& format = state_.format;
  uint8_t* bytes = GuardedMemory::device_view(address);
  // Tegra's hardware ignores the low bits of the stride that its driver has granted.
  const size_t stride = state_.driver == "tegra-video" ? format.bytesperline / 64 * 64 : format.bytesperline;
  for (size_t y = 0; y < format.height && shot.bytes.empty(); ++y) {
    for (size_t x = 0; x < format.width; ++x) {
      bytes[y * stride + 2 * x] = 128;
      bytes[y * stride + 2 * x + 1] = x < format.width / 2 ? shot.luma : 16;
    }
  }
  const int64_t stamp_ns = shot.stamp_ns.value_or(now_ns());
  buffer.timestamp = {stamp_ns / kSecond, stamp_ns % kSecond / 1000};
  buffer.sequence = shot.sequence.value_or(next_sequence_);
  next_sequence_ = buffer.sequence + 1;
  buffer.flags = shot.flags | V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
  if (fate == Fate::kIsDamaged) buffer.flags |= V4L2_BUF_FLAG_ERROR;
  buffer.bytesused = static_cast<uint32_t>(shot.filled * format.bytesperline * format.height);
  buffer.field = shot.field;
  if (!shot.bytes.empty()) {
    buffer.bytesused = shot.bytes.copy(reinterpret_cast<char*>(bytes), format.sizeimage);
  }
  GuardedMemory::written_by_device(address);
  done_.push_back(buffer);
}

bool FakeCamera::try_push(const std::vector<Shot>& shots) {
  const std::lock_guard lock(mutex_);
  if (!state_.streaming || queued_.size() < shots.size()) return false;
  const auto bypass = state_.controls.find(kTegraBypassMode);
  if (bypass != state_.controls.end() && bypass->second != 0) return true;  // and no frame comes
  for (const Shot& shot : shots) fill(shot);
  wake_.set();
  return true;
}

void FakeCamera::push(const std::vector<Shot>& shots) {
  wait_for([&] { return try_push(shots); }, "the fake camera to stream");
}

void FakeCamera::wait_until_taken(size_t kept) const {
  wait_for(
      [&] {
        const std::lock_guard lock(mutex_);
        return done_.empty() && (!state_.streaming || queued_.size() + kept >= buffer_count_);
      },
      "the daemon to give its buffers back");
}

}  // namespace fc::test
