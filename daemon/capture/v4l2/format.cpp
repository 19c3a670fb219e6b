#include "daemon/capture/v4l2/format.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "daemon/capture/v4l2/modes.hpp"
#include "daemon/capture/v4l2/tegra.hpp"
#include "daemon/frame/jpeg.hpp"

namespace fc {
namespace {

template <class Pix>
Colour resolve_colour(const Pix& pix, bool has_tags) {
  uint32_t encoding = has_tags ? pix.ycbcr_enc : 0;
  uint32_t quantization = has_tags ? pix.quantization : 0;
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(pix.colorspace);
  if (quantization == V4L2_QUANTIZATION_DEFAULT) {
    const std::optional<PixelFormat> format = format_of_fourcc(pix.pixelformat);
    // Monochrome sensors use every level, as RGB does.
    const bool is_rgb = format && info_of(*format).model != ColourModel::kYuv;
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

// Empty for a stream of only top or only bottom fields.
std::optional<FieldLayout> layout_of_field(uint32_t field) {
  if (field == V4L2_FIELD_ANY) return FieldLayout::kNone;
  for (const FieldCode& entry : kFieldCodes) {
    if (entry.code == field) return entry.layout;
  }
  return std::nullopt;
}

// Woven layouts differ only in what they say of time, which USB grabbers do not report. So among them the
// configuration is believed. Empty if the driver has granted something else.
std::optional<FieldLayout> settle_fields(std::optional<FieldLayout> stated, FieldLayout granted) {
  if (!stated || *stated == granted) return granted;
  if (!is_woven(*stated) || !is_woven(granted)) return std::nullopt;
  return *stated == FieldLayout::kInterlaced && granted != FieldLayout::kNone ? granted : *stated;
}

// The format of alternate fields gives the height of one.
Size frame_size(const DeviceFormat& format) {
  const int fields = format.field == V4L2_FIELD_ALTERNATE ? 2 : 1;
  return {format.size.width, std::min(format.size.height, INT32_MAX / 2) * fields};
}

// Returns the field layout that was granted.
uint32_t set_format(const Device& device, uint32_t fourcc, Size size, uint32_t stride, uint32_t field) {
  v4l2_format raw{device.buffer_type(), {}};
  const auto fill = [&](auto& pix) {
    pix.pixelformat = fourcc;
    pix.width = size.width;
    pix.height = field == V4L2_FIELD_ALTERNATE ? size.height / 2 : size.height;
    pix.field = field;
  };
  if (device.multiplanar()) {
    fill(raw.fmt.pix_mp);
    const ImageLayout layout = make_layout(format_of_fourcc(fourcc).value(), size, stride);
    raw.fmt.pix_mp.num_planes = is_split(fourcc) ? info_of(layout.format).plane_count : 1;
    for (int p = 0; stride != 0 && p < raw.fmt.pix_mp.num_planes; ++p) {
      raw.fmt.pix_mp.plane_fmt[p].bytesperline = layout.stride[p];
    }
  } else {
    fill(raw.fmt.pix);
    raw.fmt.pix.bytesperline = stride;
    raw.fmt.pix.priv = V4L2_PIX_FMT_PRIV_MAGIC;
  }
  device.call(VIDIOC_S_FMT, &raw, "VIDIOC_S_FMT");
  return from_v4l2(raw).field;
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
  std::string text = format;
  if (size) text += " " + to_string(*size);
  if (fps) text += " at " + format_number(fps->fps()) + " fps";
  return text;
}

// Empty unless every byte that conversion will read lies in the driver's buffers.
std::optional<ImageLayout> buffer_layout(const DeviceFormat& granted, PixelFormat format) {
  const bool split = is_split(granted.fourcc);
  if (granted.plane_count != (split ? info_of(format).plane_count : 1U)) return std::nullopt;
  ImageLayout layout = make_layout(format, granted.size, granted.planes[0].stride);
  if (format == PixelFormat::kMjpeg)
    return granted.planes[0].bytes > 0 ? std::optional(layout) : std::nullopt;
  for (int p = 0; p < static_cast<int>(granted.plane_count); ++p) {
    const auto [stride, bytes] = granted.planes[p];
    if (stride != 0) layout.stride[p] = stride;
    layout.offset[p] = 0;
    const size_t needed = split ? layout.stride[p] * row_count(format, p, layout.size.height) : layout.bytes;
    if (layout.stride[p] < row_bytes(format, p, layout.size.width) || bytes < needed) return std::nullopt;
  }
  return layout;
}

// A pixel's width over its height.
double read_pixel_aspect(const Device& device, const Signal& signal, Size size) {
  // Kernels before 4.13 take only the single-planar type here.
  v4l2_cropcap cropping{V4L2_BUF_TYPE_VIDEO_CAPTURE};
  const v4l2_fract& height_to_width = cropping.pixelaspect;
  if (device.attempt(VIDIOC_CROPCAP, &cropping) != 0 || height_to_width.numerator == 0 ||
      height_to_width.denominator == 0) {
    return 1;
  }
  const double sampled = static_cast<double>(height_to_width.denominator) / height_to_width.numerator;
  if (signal.standard == 0) return sampled;
  // That is before scaling, which analogue grabbers do along each axis by itself.
  v4l2_crop crop{V4L2_BUF_TYPE_VIDEO_CAPTURE};
  const v4l2_rect area = device.attempt(VIDIOC_G_CROP, &crop) == 0 ? crop.c : cropping.defrect;
  if (area.width == 0 || area.height == 0) return sampled;
  // Some drivers count the lines of one field.
  const bool one_field = 2 * static_cast<int64_t>(cropping.bounds.height) <= signal.size.value().height;
  return sampled * area.width / size.width * size.height / area.height / (one_field ? 2 : 1);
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

  const Size size = request->size ? *request->size : frame_size(read_format(device));
  size_t stride = config.stride;
  if (is_tegra(device)) {
    clear_tegra_leftovers(device);
    stride =
        tegra_stride(std::max(stride, row_bytes(format_of_fourcc(request->fourcc).value(), 0, size.width)));
  }
  const uint32_t asked_field = config.field ? code_of(*config.field).code : uint32_t{V4L2_FIELD_ANY};
  const uint32_t field = set_format(device, request->fourcc, size, stride, asked_field);
  // A driver that has chosen alternate fields has taken the height for that of one.
  if (field == V4L2_FIELD_ALTERNATE && field != asked_field) {
    set_format(device, request->fourcc, size, stride, field);
  }
  const std::optional<Rate> reported = set_rate(device, request->fps);
  const std::optional<Rate> fps = reported ? reported : signal.fps;
  // Not the answer to S_FMT: later readings are compared with this one, and some drivers tag only those.
  const DeviceFormat granted = read_format(device);
  const std::optional<PixelFormat> format = format_of_fourcc(granted.fourcc);
  const Size frame = frame_size(granted);
  const std::string outcome = describe_mode(name_of_fourcc(granted.fourcc), frame, fps);
  const std::optional<FieldLayout> given = layout_of_field(granted.field);
  const std::optional<FieldLayout> fields = given ? settle_fields(config.field, *given) : std::nullopt;
  if (!fields || (format == PixelFormat::kMjpeg && !is_woven(*fields))) {
    const std::string asked_layout = config.field ? with_field(*config.field) : "";
    const std::string given_layout = given ? with_field(*given) : " in single fields";
    throw refusal(asked_layout + " and got " + outcome + given_layout);
  }
  if (!format || (config.format && format != config.format) || (config.size && frame != *config.size) ||
      (config.fps && fps && !same_rate(*fps, *config.fps))) {
    throw refusal(" and got " + outcome);
  }
  if (std::min(frame.width, frame.height) < 1 || std::max(frame.width, frame.height) > kMaxSide) {
    throw refusal(" and got " + outcome + ", outside the limit of 1 to " + std::to_string(kMaxSide) +
                  " pixels a side");
  }

  const std::optional<ImageLayout> buffer = buffer_layout(granted, *format);
  if (!buffer) {
    throw SourceDown("driver_error",
                     printable(device.path()) + " describes rows or buffers too small for " + outcome);
  }
  // V4L2 does not say how a JPEG's chroma is sampled. 4:2:2 is the commonest, and holds 4:2:0 without loss.
  const bool jpeg = format == PixelFormat::kMjpeg;
  const ImageLayout layout =
      jpeg ? make_layout(PixelFormat::kI422, frame) : make_layout(*format, frame, granted.planes[0].stride);
  const bool has_525_lines = signal.standard != 0 ? (signal.standard & V4L2_STD_525_60) != 0
                                                  : looks_like_525_lines(signal.size.value_or(frame));
  const ColourTags tags = jpeg ? kJpegColour : ColourTags{granted.colour.matrix, granted.colour.range};
  const double aspect = config.pixel_aspect ? *config.pixel_aspect : read_pixel_aspect(device, signal, frame);
  return {granted,
          {{layout, aspect, jpeg ? granted.planes[0].bytes : 0},
           *fields,
           order_of(*fields, has_525_lines),
           choose_colour(config, tags, layout),
           fps ? fps : config.fps,
           device.path()},
          *buffer};
}

}  // namespace fc
