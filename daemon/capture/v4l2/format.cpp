#include "daemon/capture/v4l2/format.hpp"

#include "daemon/capture/v4l2/modes.hpp"

namespace fc {
namespace {

template <class Pix>
ColourTags resolve_colour(const Pix& pix, bool has_tags) {
  uint32_t encoding = has_tags ? pix.ycbcr_enc : 0;
  uint32_t quantization = has_tags ? pix.quantization : 0;
  // With no colorspace there is nothing to take a default from.
  const bool tells_matrix = pix.colorspace != V4L2_COLORSPACE_DEFAULT || encoding != V4L2_YCBCR_ENC_DEFAULT;
  if (encoding == V4L2_YCBCR_ENC_DEFAULT) encoding = V4L2_MAP_YCBCR_ENC_DEFAULT(pix.colorspace);
  if (quantization == V4L2_QUANTIZATION_DEFAULT) {
    const std::optional<PixelFormat> format = format_of_fourcc(pix.pixelformat);
    // Monochrome sensors use every level, as RGB does.
    const bool is_rgb = format && info_of(*format).model != ColourModel::kYuv;
    quantization = V4L2_MAP_QUANTIZATION_DEFAULT(is_rgb, pix.colorspace, encoding);
  }
  ColourTags colour{Matrix::kBt601,
                    quantization == V4L2_QUANTIZATION_FULL_RANGE ? Range::kFull : Range::kLimited};
  // SMPTE 240M's weights are close to BT.709's.
  if (encoding == V4L2_YCBCR_ENC_709 || encoding == V4L2_YCBCR_ENC_XV709 ||
      encoding == V4L2_YCBCR_ENC_SMPTE240M) {
    colour.matrix = Matrix::kBt709;
  } else if (encoding == V4L2_YCBCR_ENC_BT2020 || encoding == V4L2_YCBCR_ENC_BT2020_CONST_LUM) {
    colour.matrix = Matrix::kBt2020;
  }
  if (!tells_matrix) colour.matrix.reset();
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

}  // namespace

Size frame_size(const DeviceFormat& format) {
  const int fields = format.field == V4L2_FIELD_ALTERNATE ? 2 : 1;
  return {format.size.width, std::min(format.size.height, INT32_MAX / 2) * fields};
}

int set_format(const Device& device, uint32_t fourcc, Size size, uint32_t stride, uint32_t& field) {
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
  const int error = device.attempt(VIDIOC_S_FMT, &raw);
  field = from_v4l2(raw).field;
  return error;
}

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

bool operator==(const DeviceFormat& a, const DeviceFormat& b) {
  const auto same_stride = [](const auto& x, const auto& y) { return x.stride == y.stride; };
  return a.fourcc == b.fourcc && a.size == b.size && a.field == b.field &&
         a.colour.matrix == b.colour.matrix && a.colour.range == b.colour.range &&
         a.plane_count == b.plane_count &&
         std::equal(a.planes, a.planes + a.plane_count, b.planes, same_stride);
}

DeviceFormat read_format(const Device& device) {
  v4l2_format raw{device.buffer_type(), {}};
  device.call(VIDIOC_G_FMT, &raw, "VIDIOC_G_FMT");
  return from_v4l2(raw);
}

}  // namespace fc
