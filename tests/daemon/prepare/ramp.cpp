#include "tests/daemon/prepare/ramp.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

// After <cstdio>.
#include <jpeglib.h>

namespace fc::test {
namespace {

std::array<uint8_t, 3> ramp_at(int x, int y) {
  return {static_cast<uint8_t>(2 * x + 2 * y), static_cast<uint8_t>(60 + x), static_cast<uint8_t>(200 - y)};
}

}  // namespace

std::string encode_ramp(int across, int down, bool own_tables, Size size, bool restarts) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  jpeg_mem_dest(&info, &bytes, &length);
  info.image_width = size.width;
  info.image_height = size.height;
  info.input_components = 3;
  info.in_color_space = JCS_YCbCr;
  jpeg_set_defaults(&info);
  info.restart_in_rows = restarts ? 1 : 0;
  jpeg_set_quality(&info, 98, TRUE);
  info.optimize_coding = own_tables ? TRUE : FALSE;
  info.comp_info[0].h_samp_factor = across;
  info.comp_info[0].v_samp_factor = down;
  jpeg_start_compress(&info, TRUE);
  for (int y = 0; y < size.height; ++y) {
    std::vector<uint8_t> row;
    for (int x = 0; x < size.width; ++x) {
      for (const uint8_t sample : ramp_at(x, y)) row.push_back(sample);
    }
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&info, &rows, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  std::string jpeg(reinterpret_cast<char*>(bytes), length);
  std::free(bytes);
  if (!own_tables) {
    const size_t tables = jpeg.find("\xFF\xC4");
    jpeg.erase(tables, jpeg.find(restarts ? "\xFF\xDD" : "\xFF\xDA") - tables);
  }
  return jpeg;
}

int ramp_error(const ConstImage& i422) {
  int worst = 0;
  for (int y = 0; y < i422.size.height; ++y) {
    for (int x = 0; x < i422.size.width; ++x) {
      for (int c = 0; c < 3; ++c) {
        const int sample = i422.plane[c][y * i422.stride[c] + (c == 0 ? x : x / 2)];
        worst = std::max(worst, std::abs(sample - ramp_at(x, y)[c]));
      }
    }
  }
  return worst;
}

}  // namespace fc::test
