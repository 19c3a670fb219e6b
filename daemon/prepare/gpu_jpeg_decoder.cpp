#include "daemon/prepare/gpu_jpeg_decoder.hpp"

#include "daemon/prepare/scan_check.hpp"

namespace fc {
namespace {

constexpr size_t kMarkerBytes = 2;

// The segments of the standard's Huffman tables. Webcams leave them out, and the hardware demands them.
std::string standard_huffman_segments() {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char room[1024];
  unsigned char* bytes = room;
  unsigned long length = sizeof room;
  jpeg_mem_dest(&info, &bytes, &length);
  info.input_components = 3;
  info.in_color_space = JCS_YCbCr;
  jpeg_set_defaults(&info);
  for (JQUANT_TBL* table : info.quant_tbl_ptrs) {
    if (table) table->sent_table = TRUE;
  }
  jpeg_write_tables(&info);
  jpeg_destroy_compress(&info);
  return {reinterpret_cast<const char*>(room) + kMarkerBytes, length - 2 * kMarkerBytes};
}

struct JpegKind {
  PixelFormat format;
  bool has_tables;
  bool has_restart_markers;
};

// Empty unless it is a sequential colour JPEG of this size, sampled in one of the three usual ways.
std::optional<JpegKind> usual_kind_of(const Picture& jpeg, Size size) {
  JpegReader reader(jpeg.host.plane[0], jpeg_length_of(jpeg));
  const jpeg_decompress_struct& info = reader.info;
  const bool is_plain = reader.read([&] { return reader.size() == size && reader.has_one_huffman_scan(); });
  if (!is_plain || info.num_components != 3) return std::nullopt;
  const jpeg_component_info* parts = info.comp_info;
  for (const int c : {1, 2}) {
    if (parts[c].h_samp_factor != 1 || parts[c].v_samp_factor != 1) return std::nullopt;
  }
  for (const PixelFormat format : {PixelFormat::kI422, PixelFormat::kI420, PixelFormat::kI444}) {
    const bool matches = parts[0].h_samp_factor == 1 << info_of(format).chroma_shift_x &&
                         parts[0].v_samp_factor == 1 << info_of(format).chroma_shift_y;
    if (matches) return JpegKind{format, info.dc_huff_tbl_ptrs[0] != nullptr, info.restart_interval != 0};
  }
  return std::nullopt;
}

// The hardware reports no corruption, but writes zeros from where the data ends too soon. No colour has a Cb
// and a Cr of 0.
bool ends_in_zeros(const ConstImage& picture) {
  const int last_row = row_count(picture.format, 1, picture.size.height) - 1;
  const size_t last_byte = row_bytes(picture.format, 1, picture.size.width) - 1;
  return picture.plane[1][last_row * picture.stride[1] + last_byte] == 0 &&
         picture.plane[2][last_row * picture.stride[2] + last_byte] == 0;
}

}  // namespace

std::unique_ptr<GpuJpegDecoder> GpuJpegDecoder::open(const MemoryPlan& plan, const SourceMode& mode) {
  if (!mode.is_jpeg() || !plan.has_pinned_input() || plan.pinned_is_uncached()) return nullptr;
  std::unique_ptr<Gpu::JpegEngine> engine = plan.gpu->open_jpeg_engine();
  return engine ? std::make_unique<GpuJpegDecoder>(*plan.gpu, std::move(engine), mode.jpeg_bytes) : nullptr;
}

GpuJpegDecoder::GpuJpegDecoder(Gpu& gpu, std::unique_ptr<Gpu::JpegEngine> engine, size_t jpeg_bytes)
    : gpu_(gpu),
      standard_tables_(standard_huffman_segments()),
      engine_(std::move(engine)),
      stream_(gpu.create_stream(Gpu::Priority::kHigh)) {
  completed_.reserve(jpeg_bytes + standard_tables_.size());
}

bool GpuJpegDecoder::decode(const Picture& jpeg, const Image& on_device, const ConstImage& on_host) {
  const std::optional<JpegKind> kind = usual_kind_of(jpeg, on_device.size);
  if (!kind) return false;
  const bool lacks_rows = kind->format == PixelFormat::kI420 && on_device.format == PixelFormat::kI422;
  if (kind->format != on_device.format && !lacks_rows) return false;

  Image target = on_device;
  target.format = kind->format;
  for (const int plane : {1, 2}) target.stride[plane] *= lacks_rows ? 2 : 1;
  std::string_view bytes(reinterpret_cast<const char*>(jpeg.host.plane[0]), jpeg_length_of(jpeg));
  if (!kind->has_tables) bytes = with_standard_tables(bytes);
  const bool queued =
      engine_->queue(stream_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), target);
  try {
    if (queued && lacks_rows) repeat_chroma_rows(target);
  } catch (const GpuError& error) {
    // The engine may still be writing a picture that is about to be given back.
    if (!error.sticky()) gpu_.synchronize(stream_);
    throw;
  }
  // With restart markers it leaves no zeros, so the CPU follows the codes while the hardware decodes.
  const bool may_be_whole = queued && (!kind->has_restart_markers || is_flawless_jpeg(bytes));
  gpu_.synchronize(stream_);
  return may_be_whole && !ends_in_zeros(on_host);
}

std::string_view GpuJpegDecoder::with_standard_tables(std::string_view jpeg) {
  completed_.assign(jpeg.substr(0, kMarkerBytes));
  completed_.append(standard_tables_);
  completed_.append(jpeg.substr(kMarkerBytes));
  return completed_;
}

void GpuJpegDecoder::repeat_chroma_rows(const Image& even_rows) {
  const Size size{(even_rows.size.width + 1) / 2, even_rows.size.height / 2};
  if (size.height == 0) return;
  for (const int p : {1, 2}) {
    const size_t stride = even_rows.stride[p];
    gpu_.copy(stream_, {PixelFormat::kGray, size, {even_rows.plane[p]}, {stride}},
              {PixelFormat::kGray, size, {even_rows.plane[p] + stride / 2}, {stride}});
  }
}

}  // namespace fc
