#include "daemon/prepare/preparer.hpp"

#include "daemon/prepare/weave.hpp"

namespace fc {

Preparer::Preparer(const SourceMode& mode, FramePool& spares, std::unique_ptr<GpuJpegDecoder> gpu_decoder)
    : needs_preparing_(mode.needs_preparing()),
      order_(mode.fields),
      spares_(spares),
      gpu_decoder_(std::move(gpu_decoder)),
      race_(gpu_decoder_ != nullptr) {
  if (mode.is_jpeg()) decoder_.emplace(mode.layout.size);
}

void Preparer::load(Captured captured, Frame decoded) {
  captured_ = std::move(captured);
  picture_ = needs_preparing_ ? std::move(decoded) : Frame(captured_.frame);
  sound_ = picture_ ? std::optional(true) : std::nullopt;
}

const Frame* Preparer::picture() {
  if (picture_) return &picture_;
  if (!sound_.value_or(true)) return nullptr;
  FrameLoan loan = spares_.take().value();
  if (decoder_) {
    sound_ = decode(loan);
    if (!*sound_) return nullptr;
  } else {
    weave(loan.image());
  }
  picture_ = loan.seal();
  return &picture_;
}

bool Preparer::decode(const FrameLoan& loan) {
  const Picture& jpeg = captured_.frame.picture();
  const int64_t start_ns = now_ns();
  const bool tries_gpu = race_.is_gpus_turn();
  const bool by_gpu =
      tries_gpu && gpu_decoder_->decode(jpeg, loan.device_image().value(), loan.picture().host);
  if (by_gpu) {
    race_.add_gpu(now_ns() - start_ns);
    return true;
  }
  const int64_t cpu_start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  const bool sound = decoder_.value().decode(jpeg, loan.image());
  if (!sound) return false;
  race_.add_cpu(now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ns);
  if (tries_gpu) race_.add_gpu(kNever);
  return true;
}

bool Preparer::sound() {
  if (!sound_) sound_ = !decoder_ || decoder_->check(captured_.frame.picture());
  return *sound_;
}

void Preparer::weave(const Image& to) const {
  const ConstImage& first = captured_.frame.picture().host;
  if (!captured_.second_field) {
    weave_sequential(first, order_, to);
    return;
  }
  const ConstImage& second = captured_.second_field.picture().host;
  if (order_ == FieldOrder::kTopFirst) {
    weave_fields(first, second, to);
  } else {
    weave_fields(second, first, to);
  }
}

}  // namespace fc
