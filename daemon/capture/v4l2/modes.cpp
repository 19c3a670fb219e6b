#include "daemon/capture/v4l2/modes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text.hpp"

namespace fc {
namespace {

constexpr uint32_t kMostEnumerated = 256;  // some drivers never report the end of a list
constexpr Rate kSmoothRate{30, 1};

Size size_of(uint32_t width, uint32_t height) { return {static_cast<int>(width), static_cast<int>(height)}; }

void add_rates(const Device& device, uint32_t fourcc, Size size, OfferedSize& offer) {
  v4l2_frmivalenum entry{0, fourcc, static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height)};
  for (; entry.index < kMostEnumerated && device.attempt(VIDIOC_ENUM_FRAMEINTERVALS, &entry) == 0;
       ++entry.index) {
    if (entry.type == V4L2_FRMIVAL_TYPE_DISCRETE) {
      if (const std::optional<Rate> rate = rate_of(entry.discrete)) offer.rates.push_back(*rate);
      continue;
    }
    const std::optional<Rate> slowest = rate_of(entry.stepwise.max), fastest = rate_of(entry.stepwise.min);
    offer.rates_are_span = slowest && fastest && slowest->fps() <= fastest->fps();
    if (offer.rates_are_span) offer.rates = {*slowest, *fastest};
    return;
  }
}

std::vector<OfferedSize> offered_sizes(const Device& device, uint32_t fourcc, std::optional<Size> wanted) {
  std::vector<OfferedSize> sizes;
  v4l2_frmsizeenum entry{0, fourcc};
  for (; entry.index < kMostEnumerated && device.attempt(VIDIOC_ENUM_FRAMESIZES, &entry) == 0;
       ++entry.index) {
    if (entry.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
      const v4l2_frmsize_stepwise& span = entry.stepwise;
      OfferedSize any{size_of(span.min_width, span.min_height), size_of(span.max_width, span.max_height)};
      if (wanted) add_rates(device, fourcc, *wanted, any);
      return {any};
    }
    const Size size = size_of(entry.discrete.width, entry.discrete.height);
    add_rates(device, fourcc, size, sizes.emplace_back(OfferedSize{size, size}));
  }
  return sizes;
}

// The rates to choose from. A span offers its ends, and the `wanted` rate if that lies within it.
std::vector<Rate> rates_on_offer(const OfferedSize* size, Rate wanted) {
  if (!size) return {};
  std::vector<Rate> rates = size->rates;
  if (size->rates_are_span && wanted.fps() >= rates.front().fps() && wanted.fps() <= rates.back().fps())
    rates.push_back(wanted);
  return rates;
}

bool covers(const OfferedSize& offer, Size size) {
  return size.width >= offer.smallest.width && size.width <= offer.largest.width &&
         size.height >= offer.smallest.height && size.height <= offer.largest.height;
}

// The stated rate if it is offered; with none stated, the slowest that is smooth, or else the fastest.
std::optional<Rate> choose_rate(const std::vector<Rate>& rates, std::optional<Rate> stated) {
  const auto merit = [&](Rate rate) {
    if (stated) return std::tuple(same_rate(rate, *stated), -std::abs(rate.fps() - stated->fps()));
    const bool smooth = rate.fps() > kSmoothRate.fps() || same_rate(rate, kSmoothRate);
    return std::tuple(smooth, smooth ? -rate.fps() : rate.fps());
  };
  const auto best =
      std::max_element(rates.begin(), rates.end(), [&](Rate a, Rate b) { return merit(a) < merit(b); });
  if (best == rates.end() || (stated && !same_rate(*best, *stated))) return stated;
  return *best;
}

bool is_unreadable_bayer(const OfferedFormat& offer) {
  // By their characters, since older headers lack many: 14 bits packed, companded, Intel's and the Pi 5's.
  constexpr std::string_view kCodes =
      "pBEE pGEE pgEE pREE aBA8 aGA8 agA8 aRA8 bBA8 bGA8 BD10 bRA8 ip3b ip3g ip3G ip3r PC1R PC1G PC1g PC1B";
  return kCodes.find(name_of_fourcc(offer.fourcc)) != std::string_view::npos;
}

}  // namespace

bool same_rate(Rate a, Rate b) { return std::abs(a.fps() / b.fps() - 1) < 0.005; }

std::optional<Rate> rate_of(const v4l2_fract& interval) {
  if (interval.numerator == 0 || interval.denominator == 0) return std::nullopt;
  return Rate{interval.denominator, interval.numerator};
}

std::optional<PixelFormat> format_of_fourcc(uint32_t fourcc) {
  if (fourcc == 0) return std::nullopt;
  if (fourcc == V4L2_PIX_FMT_JPEG) return PixelFormat::kMjpeg;
  for (const FormatInfo& info : kFormats) {
    if (info.input && (info.fourcc == fourcc || info.split_fourcc == fourcc)) return info.format;
  }
  return std::nullopt;
}

bool is_split(uint32_t fourcc) {
  const std::optional<PixelFormat> format = format_of_fourcc(fourcc);
  return format && info_of(*format).split_fourcc == fourcc;
}

std::string name_of_fourcc(uint32_t fourcc) {
  if (const std::optional<PixelFormat> format = format_of_fourcc(fourcc)) return name_of(*format);
  std::string name;
  for (int shift = 0; shift < 32; shift += 8) name += static_cast<char>(fourcc >> shift & 0x7f);
  return printable(name);
}

std::vector<OfferedFormat> offered_formats(const Device& device, std::optional<Size> size) {
  std::vector<OfferedFormat> offers;
  v4l2_fmtdesc entry{0, device.buffer_type()};
  for (; entry.index < kMostEnumerated && device.attempt(VIDIOC_ENUM_FMT, &entry) == 0; ++entry.index) {
    OfferedFormat offer{entry.pixelformat, format_of_fourcc(entry.pixelformat), {}};
    if (offer.format) offer.sizes = offered_sizes(device, offer.fourcc, size);
    offers.push_back(std::move(offer));
  }
  return offers;
}

std::string describe_sizes(const std::vector<OfferedSize>& sizes) {
  std::vector<std::string> parts;
  for (const OfferedSize& size : sizes) {
    std::vector<std::string> rates(size.rates.size());
    std::transform(size.rates.begin(), size.rates.end(), rates.begin(),
                   [](Rate rate) { return format_number(rate.fps()); });
    std::string& part = parts.emplace_back(to_string(size.smallest));
    if (size.largest != size.smallest) part += " to " + to_string(size.largest);
    if (!rates.empty()) part += " at " + join(rates, size.rates_are_span ? " to " : "/") + " fps";
  }
  return parts.empty() ? "sizes not listed" : join(parts);
}

std::vector<OfferGroup> group_offers(const std::vector<OfferedFormat>& offers) {
  std::vector<OfferGroup> groups;
  std::vector<std::string> keys;
  for (const OfferedFormat& offer : offers) {
    if (!offer.format) continue;
    const std::string key = describe_sizes(offer.sizes), name = name_of(*offer.format);
    const size_t at = std::find(keys.begin(), keys.end(), key) - keys.begin();
    if (at == keys.size()) {
      keys.push_back(key);
      groups.push_back({{}, offer.sizes});
    }
    std::vector<std::string>& formats = groups[at].formats;
    if (std::count(formats.begin(), formats.end(), name) == 0) formats.push_back(name);
  }
  return groups;
}

std::string describe_offers(const std::vector<OfferedFormat>& offers) {
  constexpr size_t kMostOthers = 8;
  std::vector<std::string> others;
  for (const OfferedFormat& offer : offers) {
    if (offer.format || others.size() > kMostOthers) continue;
    others.push_back(others.size() < kMostOthers ? name_of_fourcc(offer.fourcc) : "...");
  }
  const std::vector<OfferGroup> groups = group_offers(offers);
  std::vector<std::string> parts;
  parts.reserve(groups.size() + 1);
  for (const OfferGroup& group : groups)
    parts.push_back(join(group.formats) + ": " + describe_sizes(group.sizes));
  if (!others.empty()) parts.push_back(join(others) + ", which framecast cannot read");
  if (groups.empty() && std::any_of(offers.begin(), offers.end(), is_unreadable_bayer)) {
    parts.emplace_back("that is Bayer data in a coding which needs an ISP such as libcamera");
  }
  return parts.empty() ? "no formats" : join(parts, "; ");
}

std::optional<ModeRequest> choose_mode(const CameraConfig& config, const std::vector<OfferedFormat>& offers,
                                       std::optional<Size> signal) {
  const std::optional<Size> wanted_size = config.size ? config.size : signal;
  std::optional<ModeRequest> best;
  std::tuple<bool, bool, bool, bool, bool, double, int64_t, int, bool> best_merit;
  for (const OfferedFormat& offer : offers) {
    if (!offer.format || (config.format && offer.format != config.format)) continue;
    const auto consider = [&](const OfferedSize* size) {
      const bool discrete = size && size->smallest == size->largest;
      const std::vector<Rate> rates = rates_on_offer(size, config.fps.value_or(kSmoothRate));
      ModeRequest mode{offer.fourcc, wanted_size, config.fps};
      if (!wanted_size && discrete) mode.size = size->largest;
      if (!signal) mode.fps = choose_rate(rates, config.fps);
      if (!rates.empty() && !size->rates_are_span) mode.listed_fps = rates.front();
      const bool has_size = !size || !wanted_size || covers(*size, *wanted_size);
      const bool has_rate =
          rates.empty() || !mode.fps ||
          std::any_of(rates.begin(), rates.end(), [&](Rate rate) { return same_rate(rate, *mode.fps); });
      // A sensor that lists only its fastest rate can often be slowed down.
      const bool reaches_rate = has_rate || std::any_of(rates.begin(), rates.end(), [&](Rate rate) {
                                  return rate.fps() > mode.fps->fps();
                                });
      const double smoothness = std::min(std::round(mode.fps.value_or(kSmoothRate).fps()), kSmoothRate.fps());
      const int64_t area = mode.size ? int64_t{mode.size->width} * mode.size->height : 0;
      const bool is_preferred = is_preferred_input(*offer.format);
      const bool will_do = has_size && reaches_rate;
      // The format table lists inputs best first. Split planes may each have the stride that suits them.
      const std::tuple merit(is_preferred && will_do, has_size, has_rate, reaches_rate, is_preferred,
                             smoothness, area, -static_cast<int>(*offer.format), is_split(offer.fourcc));
      if (best && merit <= best_merit) return;
      best = mode;
      best_merit = merit;
    };
    if (offer.sizes.empty()) consider(nullptr);
    for (const OfferedSize& size : offer.sizes) consider(&size);
  }
  return best;
}

}  // namespace fc
