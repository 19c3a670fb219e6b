#include "tests/kernels/canvas.hpp"

namespace fc::test {

Canvas::Canvas(PixelFormat format, Size size, Margins margins, uint8_t fill)
    : layout_{format, size}, fill_(fill) {
  for (int p = 0; p < info_of(format).plane_count; ++p) {
    const size_t bytes = row_bytes(format, p, size.width);
    layout_.offset[p] = layout_.bytes + margins.before;
    layout_.stride[p] = bytes + margins.between;
    layout_.bytes = start_of(row_count(format, p, size.height) - 1, p) + bytes + margins.after;
  }
  bytes_.assign(layout_.bytes, fill);
}

std::vector<Canvas::Row> Canvas::rows() const {
  std::vector<Row> all;
  for (int p = 0; p < info_of(format()).plane_count; ++p) {
    const size_t bytes = row_bytes(format(), p, size().width);
    for (int y = 0; y < row_count(format(), p, size().height); ++y) all.push_back({p, y, bytes});
  }
  return all;
}

void Canvas::paint(const std::function<int(int, int, int)>& value) {
  for (const auto [plane, y, bytes] : rows()) {
    for (size_t i = 0; i < bytes; ++i)
      row(y, plane)[i] = static_cast<uint8_t>(value(plane, y, static_cast<int>(i)));
  }
}

void Canvas::randomise(std::mt19937& random) {
  paint([&](int, int, int) { return static_cast<int>(random() % 256); });
}

testing::AssertionResult Canvas::same_pixels_as(const Canvas& other) const {
  for (const auto [plane, y, bytes] : rows()) {
    const uint8_t* ours = row(y, plane);
    const uint8_t* theirs = other.row(y, plane);
    if (std::memcmp(ours, theirs, bytes) == 0) continue;
    size_t i = 0;
    while (ours[i] == theirs[i]) ++i;
    return testing::AssertionFailure() << "byte " << i << " of row " << y << " of plane " << plane << " is "
                                       << +ours[i] << ", not " << +theirs[i];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Canvas::guards_intact() const {
  std::vector<uint8_t> guards = bytes_;
  for (const auto [plane, y, bytes] : rows()) std::memset(&guards[start_of(y, plane)], fill_, bytes);
  for (size_t at = 0; at < guards.size(); ++at) {
    if (guards[at] != fill_) return testing::AssertionFailure() << "guard byte " << at << " was written";
  }
  return testing::AssertionSuccess();
}

}  // namespace fc::test
