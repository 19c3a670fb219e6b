#include "daemon/capture/v4l2/format.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "daemon/capture/v4l2/modes.hpp"
#include "daemon/capture/v4l2/tegra.hpp"

namespace fc {
namespace {

template <class Pix>
Colour resolve_colour(const Pix& pix, bool has_tags) {
  uint32_t encoding = has_tags ? pix.ycbcr_enc : 0;
  uint32_t quantization = has_tags ? pix.quantization : 0;
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(pix.colorspace);
  if (quantization == V4L2_QUANTIZATION_DEFAULT) {
    const std::optional<PixelFormat> format = format_of_fourcc(pix.pixelformat);
    const bool is_rgb = format && info_of(*format).model == ColourModel::kRgb;
    quantization = V4L2_MAP_QUANTIZATION_DEFAULT(is_rgb, pix.colorspace, encoding);
  }
  Colour colour{Matrix::kBt601,
                quantization == V4L2_QUANTIZATION_FULL_RANGE ? Range::kFull : Range::kLimited};
  // SMPTE 240M's weights are close to BT.709's.
  if (encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709 ||
      encoding == V4L2_YCBCR_ENC_SMPTE240M) {
    colour.matrix = Matrix::kBt709;
  } else if (encoding == V4L2_YCBCR_ENC_BT2020 || encoding == V4L2_YCBCR_ENC_BT2020_CONST_LUM) {
    colour.matrix = Matrix::kBt2020;
  }
  return colour;
}

template <class Pix>
DeviceFormat common_part(const Pix& pix, bool has_tags) {
  const auto side = [](uint32_t pixels) { return static_cast<int>(std::min<uint32_t>(pixels, INT32_MAX)); };
  return {
      pix.pixelformat, {side(pix.width), side(pix.height)}, pix.field, resolve_colour(pix, has_tags), 1, {}};
}

DeviceFormat from_v4l2(const v4l2_format& raw) {
  if (raw.type == V4L2_BUF_TYPE_VIDEO_CAPTURE) {
    // The extended fields mean something only when `priv` says so.
    DeviceFormat format = common_part(raw.fmt.pix, raw.fmt.pix.priv == V4L2_PIX_FMT_PRIV_MAGIC);
    format.planes[0] = {raw.fmt.pix.bytesperline, raw.fmt.pix.sizeimage};
    return format;
  }
  const v4l2_pix_format_mplane& pix = raw.fmt.pix_mp;
  DeviceFormat format = common_part(pix, true);
  format.plane_count = std::min<size_t>(pix.num_planes, VIDEO_MAX_PLANES);
  for (size_t p = 0; p < format.plane_count; ++p) {
    format.planes[p] = {pix.plane_fmt[p].bytesperline, pix.plane_fmt[p].sizeimage};
  }
  return format;
}

void set_format(const Device& device, uint32_t fourcc, Size size, uint32_t stride) {
  v4l2_format raw{device.buffer_type(), {}};
  const auto fill = [&](auto& pix) {
    pix.pixelformat = fourcc;
    pix.width = size.width;
    pix.height = size.height;
    pix.field = V4L2_FIELD_ANY;
  };
  if (device.multiplanar()) {
    fill(raw.fmt.pix_mp);
    raw.fmt.pix_mp.num_planes = 1;
    raw.fmt.pix_mp.plane_fmt[0].bytesperline = stride;
  } else {
    fill(raw.fmt.pix);
    raw.fmt.pix.bytesperline = stride;
    raw.fmt.pix.priv = V4L2_PIX_FMT_PRIV_MAGIC;
  }
  device.call(VIDIOC_S_FMT, &raw, "VIDIOC_S_FMT");
}

// The rate that the driver reports afterwards, if it reports one.
std::optional<Rate> set_rate(const Device& device, std::optional<Rate> wanted) {
  v4l2_streamparm parameters{device.buffer_type(), {}};
  if (device.attempt(VIDIOC_G_PARM, &parameters) != 0) return std::nullopt;
  if (wanted && (parameters.parm.capture.capability & V4L2_CAP_TIMEPERFRAME)) {
    v4l2_streamparm changed = parameters;
    changed.parm.capture.timeperframe = {wanted->seconds, wanted->frames};
    if (device.attempt(VIDIOC_S_PARM, &changed) == 0) parameters = changed;
  }
  return rate_of(parameters.parm.capture.timeperframe);
}

std::string describe_mode(const std::string& format, std::optional<Size> size, std::optional<Rate> fps) {
  return format + (size ? " " + to_string(*size) : "") +
         (fps ? " at " + format_number(fps->fps()) + " fps" : "");
}

// Whether every byte that conversion will read lies in the driver's buffers.
bool is_sound(const DeviceFormat& format, const ImageLayout& layout) {
  return format.plane_count == 1 &&
         (format.planes[0].stride == 0 || format.planes[0].stride == layout.stride[0]) &&
         format.planes[0].bytes >= layout.bytes;
}

}  // namespace

bool operator==(const DeviceFormat& a, const DeviceFormat& b) {
  const auto same_stride = [](const auto& x, const auto& y) { return x.stride == y.stride; };
  return a.fourcc == b.fourcc && a.size == b.size && a.field == b.field && a.colour == b.colour &&
         a.plane_count == b.plane_count &&
         std::equal(a.planes, a.planes + a.plane_count, b.planes, same_stride);
}

DeviceFormat read_format(const Device& device) {
  v4l2_format raw{device.buffer_type(), {}};
  device.call(VIDIOC_G_FMT, &raw, "VIDIOC_G_FMT");
  return from_v4l2(raw);
}

Negotiated negotiate(const Device& device, const CameraConfig& config, const Signal& signal) {
  const std::vector<OfferedFormat> offers = offered_formats(device);
  const auto refusal = [&](const std::string& outcome) {
    const std::string asked =
        describe_mode(config.format ? name_of(*config.format) : "any format", config.size, config.fps);
    return SourceDown("mode_unavailable", "asked " + printable(device.path()) + " for " + asked + outcome +
                                              "; it offers " + describe_offers(offers));
  };
  const std::optional<ModeRequest> request = choose_mode(config, offers, signal.size);
  if (!request) throw refusal("");

  const Size size = request->size ? *request->size : read_format(device).size;
  size_t stride = config.stride;
  if (is_tegra(device)) {
    clear_tegra_leftovers(device);
    stride =
        tegra_stride(std::max(stride, row_bytes(format_of_fourcc(request->fourcc).value(), 0, size.width)));
  }
  set_format(device, request->fourcc, size, stride);
  const std::optional<Rate> reported = set_rate(device, request->fps);
  const std::optional<Rate> fps = reported ? reported : signal.fps;
  // Not the answer to S_FMT: later readings are compared with this one, and some drivers tag only those.
  const DeviceFormat granted = read_format(device);
  const std::optional<PixelFormat> format = format_of_fourcc(granted.fourcc);
  const std::string outcome = describe_mode(name_of_fourcc(granted.fourcc), granted.size, fps);
  if (!format || (config.format && format != config.format) ||
      (config.size && granted.size != *config.size) || (config.fps && fps && !same_rate(*fps, *config.fps))) {
    throw refusal(" and got " + outcome);
  }
  if (std::min(granted.size.width, granted.size.height) < 1 ||
      std::max(granted.size.width, granted.size.height) > kMaxSide) {
    throw refusal(" and got " + outcome + ", outside the limit of 1 to " + std::to_string(kMaxSide) +
                  " pixels a side");
  }
  if (!V4L2_FIELD_HAS_BOTH(granted.field) ? granted.field > V4L2_FIELD_NONE
                                          : V4L2_FIELD_IS_SEQUENTIAL(granted.field)) {
    throw refusal(" and got " + outcome + " in separate fields");
  }

  const ImageLayout layout = make_layout(*format, granted.size, granted.planes[0].stride);
  if (!is_sound(granted, layout)) {
    throw SourceDown("driver_error",
                     printable(device.path()) + " describes rows or buffers too small for " + outcome);
  }
  return {
      granted,
      {{layout}, {}, choose_colour(config, granted.colour, granted.size), fps ? fps : config.fps, device.path()}};
}

}  // namespace fc
