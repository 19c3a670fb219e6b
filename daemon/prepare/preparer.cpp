#include "daemon/prepare/preparer.hpp"

#include "daemon/prepare/weave.hpp"

namespace fc {

Preparer::Preparer(const SourceMode& mode, FramePool& spares)
    : needs_preparing_(mode.needs_preparing()), order_(mode.fields), spares_(spares) {
  if (mode.is_jpeg()) decoder_.emplace(mode.layout.size);
}

void Preparer::load(Captured captured) {
  captured_ = std::move(captured);
  picture_ = needs_preparing_ ? Frame() : captured_.frame;
  sound_.reset();
}

const Frame* Preparer::picture() {
  if (picture_) return &picture_;
  if (!sound_.value_or(true)) return nullptr;
  FrameLoan loan = spares_.take().value();
  if (decoder_) {
    sound_ = decoder_->decode(captured_.frame.picture(), loan.image());
    if (!*sound_) return nullptr;
  } else {
    weave(loan.image());
  }
  picture_ = loan.seal();
  return &picture_;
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
