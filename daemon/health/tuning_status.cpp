#include "daemon/health/tuning_status.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace fc {
namespace {

double to_thousandths(float value) { return std::round(1000.0 * value) / 1000; }

Json number_or_null(std::optional<int64_t> value) { return value ? Json(*value) : Json(); }

Json isp_status(const Development& development, const ExposureReport& exposure) {
  return {{"black_level", development.black_level},
          {"white_level", development.white_level},
          {"white_balance",
           Json::array({to_thousandths(development.gains.red), to_thousandths(development.gains.blue)})},
          {"demosaic", development.demosaic == Demosaic::kBest ? "best" : "fast"},
          {"auto_exposure", exposure.is_automatic},
          {"exposure", number_or_null(exposure.exposure)},
          {"gain", number_or_null(exposure.gain)}};
}

std::string shift_hint(int shift, int better) {
  const char* symptom = better > shift ? "its samples reach above their place, which shows as noise"
                                       : "its samples lie below their place, which makes the picture dark";
  return "sample_shift is " + std::to_string(shift) + ", but " + symptom +
         "; try sample_shift: " + std::to_string(better);
}

}  // namespace

void add_tuning(Json& status, const std::optional<SourceMode>& mode,
                const std::optional<TuningReport>& report) {
  status["sample_shift"] = status["auto_window"] = status["isp"] = nullptr;
  if (!mode || !report) return;
  const Tuning& tuning = report->tuning;
  status["sample_shift"] = tuning.sample_shift;
  if (is_bayer(mode->layout.format)) {
    status["isp"] = isp_status(tuning.development, report->exposure);
  } else {
    status["auto_window"] =
        Json::array({to_thousandths(tuning.auto_window.low), to_thousandths(tuning.auto_window.high)});
  }
  if (report->better_shift)
    status["warnings"].push_back(shift_hint(tuning.sample_shift, *report->better_shift));
  if (report->exposure.trouble)
    status["warnings"].push_back(std::string("auto_exposure has no effect: ") + report->exposure.trouble);
}

}  // namespace fc
