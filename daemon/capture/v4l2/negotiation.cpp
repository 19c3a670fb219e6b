#include "daemon/capture/v4l2/negotiation.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "daemon/capture/v4l2/tegra.hpp"
#include "daemon/frame/jpeg.hpp"

namespace fc {
namespace {

struct FieldCode {
  FieldLayout layout;
  uint32_t code;
  const char* name;
};
// In the order of FieldLayout.
constexpr FieldCode kFieldCodes[] = {{FieldLayout::kNone, V4L2_FIELD_NONE, "none"},
                                     {FieldLayout::kInterlaced, V4L2_FIELD_INTERLACED, "interlaced"},
                                     {FieldLayout::kInterlacedTb, V4L2_FIELD_INTERLACED_TB, "interlaced_tb"},
                                     {FieldLayout::kInterlacedBt, V4L2_FIELD_INTERLACED_BT, "interlaced_bt"},
                                     {FieldLayout::kSeqTb, V4L2_FIELD_SEQ_TB, "seq_tb"},
                                     {FieldLayout::kSeqBt, V4L2_FIELD_SEQ_BT, "seq_bt"},
                                     {FieldLayout::kAlternate, V4L2_FIELD_ALTERNATE, "alternate"}};

const FieldCode& code_of(FieldLayout layout) { return kFieldCodes[static_cast<size_t>(layout)]; }

std::string with_field(FieldLayout layout) { return std::string(" with field ") + code_of(layout).name; }

bool is_single_field(uint32_t field) { return field == V4L2_FIELD_TOP || field == V4L2_FIELD_BOTTOM; }

// A stream of only top or only bottom fields is one of whole, progressive pictures.
FieldLayout layout_of_field(uint32_t field) {
  for (const FieldCode& entry : kFieldCodes) {
    if (entry.code == field) return entry.layout;
  }
  return FieldLayout::kNone;
}

// Woven layouts differ only in what they say of time, which USB grabbers do not report. So among them the
// configuration is believed. Empty if the driver has granted something else.
std::optional<FieldLayout> settle_fields(std::optional<FieldLayout> stated, uint32_t field) {
  const FieldLayout granted = layout_of_field(field);
  if (!stated || *stated == granted) return granted;
  if (!is_woven(*stated) || !is_woven(granted) || is_single_field(field)) return std::nullopt;
  return *stated == FieldLayout::kInterlaced && granted != FieldLayout::kNone ? granted : *stated;
}

std::string describe_mode(const std::string& format, std::optional<Size> size, std::optional<Rate> fps) {
  std::string text = format;
  if (size) text += " " + to_string(*size);
  if (fps) text += " at " + format_number(fps->fps()) + " fps";
  return text;
}

// The steps of one negotiation, and what they share.
class Negotiation {
 public:
  Negotiation(const Device& device, const CameraConfig& config, const Signal& signal,
              const ControlKeeper& controls)
      : device_(device),
        config_(config),
        signal_(signal),
        controls_(controls),
        offers_(offered_formats(device, signal.size ? std::nullopt : config.size)) {}

  Negotiated run() {
    if (is_tegra(device_)) {
      clear_tegra_leftovers(device_);
      hasten_tegra_frames(device_, controls_);
    }
    const ModeRequest request = request_a_format();
    request_rate(request);
    // Not the answer to S_FMT: later readings are compared with this one, and some drivers tag only those.
    const DeviceFormat granted = read_format(device_);
    const PixelFormat format = check_granted(granted);
    return describe(granted, format);
  }

 private:
  [[noreturn]] void refuse(const std::string& outcome) const {
    const std::string asked =
        describe_mode(config_.format ? name_of(*config_.format) : "any format", config_.size, config_.fps);
    throw SourceDown("mode_unavailable", "asked " + printable(device_.path()) + " for " + asked + outcome +
                                             "; it offers " + describe_offers(offers_));
  }

  // A receiver may list many formats, and take only the one that its source sends.
  ModeRequest request_a_format() const {
    std::vector<OfferedFormat> untried = offers_;
    while (const std::optional<ModeRequest> request = choose_mode(config_, untried, signal_.size)) {
      const int error = request_format(*request);
      if (error == 0) return *request;
      if (error != EINVAL && error != ENOTTY) device_.fail("VIDIOC_S_FMT", error);
      // A driver that lets nothing be set still streams what it has.
      const DeviceFormat present = read_format(device_);
      const bool has_size = !config_.size || frame_size(present) == *config_.size;
      if (present.fourcc == request->fourcc && has_size) return *request;
      const auto is_refused = [&](const OfferedFormat& offer) { return offer.fourcc == request->fourcc; };
      untried.erase(std::remove_if(untried.begin(), untried.end(), is_refused), untried.end());
    }
    if (untried.size() == offers_.size()) refuse("");
    const DeviceFormat present = read_format(device_);
    refuse(", but VIDIOC_S_FMT refuses, and it keeps " +
           describe_mode(name_of_fourcc(present.fourcc), frame_size(present), {}));
  }

  // Returns 0 or the errno.
  int request_format(const ModeRequest& request) const {
    Size size = request.size ? *request.size : frame_size(read_format(device_));
    size_t stride = config_.stride;
    if (is_tegra(device_)) {
      const auto is_asked = [&](const OfferedFormat& offer) { return offer.fourcc == request.fourcc; };
      size = select_tegra_mode(device_, controls_,
                               std::find_if(offers_.begin(), offers_.end(), is_asked)->sizes, size);
      stride =
          tegra_stride(std::max(stride, row_bytes(format_of_fourcc(request.fourcc).value(), 0, size.width)));
    }
    const uint32_t asked = config_.field ? code_of(*config_.field).code : uint32_t{V4L2_FIELD_ANY};
    uint32_t field = asked;
    const int error = set_format(device_, request.fourcc, size, stride, field);
    // A driver that has chosen alternate fields has taken the height for that of one.
    const bool halved_twice = error == 0 && field == V4L2_FIELD_ALTERNATE && field != asked;
    return halved_twice ? set_format(device_, request.fourcc, size, stride, field) : error;
  }

  void request_rate(const ModeRequest& request) {
    const std::optional<Rate> by_control =
        is_tegra(device_) ? set_tegra_rate(device_, controls_, config_.fps, request.listed_fps)
                          : std::nullopt;
    if (!by_control) reported_fps_ = set_rate(device_, request.fps);
    if (!by_control && !reported_fps_) reported_fps_ = signal_.fps;
    fps_ = by_control ? by_control : reported_fps_;
    if (!fps_) fps_ = config_.fps ? config_.fps : request.listed_fps;
    // Many sensors' controls say less than the sensor does, so this is no reason to stay offline.
    if (by_control && config_.fps && !same_rate(*by_control, *config_.fps)) {
      warnings_.push_back("fps is " + format_number(config_.fps->fps()) +
                          ", but the sensor's frame_rate control gives " + format_number(by_control->fps()));
    }
  }

  std::string describe_granted(const DeviceFormat& granted) const {
    return describe_mode(name_of_fourcc(granted.fourcc), frame_size(granted), reported_fps_);
  }

  PixelFormat check_granted(const DeviceFormat& granted) const {
    const std::optional<PixelFormat> format = format_of_fourcc(granted.fourcc);
    const Size frame = frame_size(granted);
    const std::string got = " and got " + describe_granted(granted);
    const std::optional<FieldLayout> fields = settle_fields(config_.field, granted.field);
    if (!fields || (format == PixelFormat::kMjpeg && !is_woven(*fields))) {
      const std::string asked_layout = config_.field ? with_field(*config_.field) : "";
      const std::string given_layout =
          is_single_field(granted.field) ? " in single fields" : with_field(layout_of_field(granted.field));
      refuse(asked_layout + got + given_layout);
    }
    const bool has_format = format && (!config_.format || format == config_.format);
    const bool has_size = !config_.size || frame == *config_.size;
    const bool has_rate = !config_.fps || !reported_fps_ || same_rate(*reported_fps_, *config_.fps);
    if (!has_format || !has_size || !has_rate) refuse(got);
    if (std::min(frame.width, frame.height) < 1 || std::max(frame.width, frame.height) > kMaxSide)
      refuse(got + ", outside the limit of 1 to " + std::to_string(kMaxSide) + " pixels a side");
    return format.value();
  }

  // Some drivers pad their rows and do not say so. Buffers of exactly the stated rows give them away.
  DeviceFormat with_true_stride(DeviceFormat granted, PixelFormat format) {
    DeviceFormat::Plane& first = granted.planes[0];
    const size_t told = std::max<size_t>(first.stride, row_bytes(format, 0, granted.size.width));
    if (format == PixelFormat::kMjpeg || config_.stride <= told) return granted;
    const bool buffers_agree =
        granted.plane_count == 1 && first.bytes == make_layout(format, granted.size, config_.stride).bytes;
    warnings_.push_back("stride is " + std::to_string(config_.stride) + ", but the driver says " +
                        std::to_string(told) +
                        (buffers_agree ? "; the size of its buffers bears the stated one out, so that is used"
                                       : ", which is used"));
    if (buffers_agree) first.stride = config_.stride;
    return granted;
  }

  Negotiated describe(const DeviceFormat& granted, PixelFormat format) {
    const DeviceFormat believed = with_true_stride(granted, format);
    const std::optional<ImageLayout> buffer = buffer_layout(believed, format);
    if (!buffer) {
      throw SourceDown("driver_error", printable(device_.path()) +
                                           " describes rows or buffers too small for " +
                                           describe_granted(granted));
    }
    const Size frame = frame_size(granted);
    const bool is_jpeg = format == PixelFormat::kMjpeg;
    const bool has_525_lines = signal_.standard != 0 ? (signal_.standard & V4L2_STD_525_60) != 0
                                                     : looks_like_525_lines(signal_.size.value_or(frame));
    SourceMode mode;
    // V4L2 does not say how a JPEG's chroma is sampled. 4:2:2 is the commonest, and holds 4:2:0 without loss.
    mode.layout = is_jpeg ? make_layout(PixelFormat::kI422, frame)
                          : make_layout(format, frame, believed.planes[0].stride);
    mode.pixel_aspect =
        config_.pixel_aspect ? *config_.pixel_aspect : read_pixel_aspect(device_, signal_, frame);
    mode.jpeg_bytes = is_jpeg ? granted.planes[0].bytes : 0;
    mode.stored_fields = settle_fields(config_.field, granted.field).value();
    mode.fields = order_of(mode.stored_fields, has_525_lines);
    mode.colour = choose_colour(config_, is_jpeg ? kJpegColour : colour_tags(granted), mode.layout);
    mode.fps = fps_;
    mode.device = device_.path();
    mode.warnings = warnings_;
    mode.sample_shift = config_.sample_shift.value_or(0);
    return {granted, mode, *buffer};
  }

  ColourTags colour_tags(const DeviceFormat& granted) const {
    ColourTags tags = granted.colour;
    // The USB video class makes BT.601 the default at every size.
    if (!tags.matrix && device_.driver() == "uvcvideo") tags.matrix = Matrix::kBt601;
    return tags;
  }

  const Device& device_;
  const CameraConfig& config_;
  const Signal& signal_;
  const ControlKeeper& controls_;
  const std::vector<OfferedFormat> offers_;
  std::optional<Rate> reported_fps_;  // by the driver or the signal, and so binding
  std::optional<Rate> fps_;           // the best guess
  std::vector<std::string> warnings_;
};

}  // namespace

Negotiated negotiate(const Device& device, const CameraConfig& config, const Signal& signal,
                     const ControlKeeper& controls) {
  return Negotiation(device, config, signal, controls).run();
}

}  // namespace fc
