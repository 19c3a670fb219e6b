// Writes a clip of 4:2:2 JPEGs that are as hard to decode as detailed photographs, and its probes.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <memory>
#include <random>
#include <vector>

// After <cstdio>.
#include <jpeglib.h>

#include "bench/e2e/programs/harness.hpp"

namespace fc::e2e {
namespace {

using Colour3 = std::array<int, 3>;

// Each picture's top left corner is flat in one of these. The probe lies in it at a quarter of the size too.
constexpr Colour3 kCorners[] = {{200, 40, 40}, {40, 200, 40}, {40, 40, 200}, {180, 180, 180}};
constexpr int kCornerSide = 48, kProbeOffset = 16;
// These give about 1.8 bits a pixel.
constexpr int kQuality = 85, kNoise = 11;

std::vector<uint8_t> make_row(int y, Size size, const Colour3& corner, std::minstd_rand& random) {
  std::vector<uint8_t> row;
  for (int x = 0; x < size.width; ++x) {
    const int noise = static_cast<int>(random() % (2 * kNoise + 1)) - kNoise;
    const Colour3 scene{40 + 170 * x / size.width + noise, 40 + 170 * y / size.height + noise, 120 + noise};
    const Colour3& colour = std::max(x, y) < kCornerSide ? corner : scene;
    row.insert(row.end(), colour.begin(), colour.end());
  }
  return row;
}

void write_picture(std::FILE* file, Size size, const Colour3& corner, std::minstd_rand& random) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  jpeg_stdio_dest(&info, file);
  info.image_width = size.width;
  info.image_height = size.height;
  info.input_components = 3;
  info.in_color_space = JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, kQuality, TRUE);
  info.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&info, TRUE);
  for (int y = 0; y < size.height; ++y) {
    std::vector<uint8_t> row = make_row(y, size, corner, random);
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&info, &rows, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
}

void write_clip(const Arguments& arguments) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(arguments.text("clip").c_str(), "wb"),
                                                             std::fclose);
  if (!file) throw_errno(arguments.text("clip"));
  std::ofstream probes(arguments.text("probes"));
  std::minstd_rand random(1);
  for (size_t index = 0; index < std::size(kCorners); ++index) {
    const Colour3& corner = kCorners[index];
    write_picture(file.get(), arguments.size(), corner, random);
    probes << index << ' ' << kProbeOffset << ' ' << corner[0] << ' ' << corner[1] << ' ' << corner[2]
           << '\n';
  }
}

}  // namespace
}  // namespace fc::e2e

int main(int argc, char** argv) { return fc::e2e::run_program(argc, argv, fc::e2e::write_clip); }
