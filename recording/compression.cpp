#include "recording/compression.hpp"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

namespace fc::recording {
namespace {

bool inflate_lz4(std::string_view stored, char* plain, size_t bytes) {
  LZ4F_decompressionContext_t context = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(context, [](void* owned) {
    LZ4F_freeDecompressionContext(static_cast<LZ4F_decompressionContext_t>(owned));
  });
  size_t awaited = 0;
  while (!stored.empty()) {
    size_t read = stored.size(), written = bytes;
    awaited = LZ4F_decompress(context, plain, &written, stored.data(), &read, nullptr);
    if (LZ4F_isError(awaited) || read + written == 0) return false;
    stored.remove_prefix(read);
    plain += written;
    bytes -= written;
  }
  return bytes == 0 && awaited == 0;
}

}  // namespace

std::string_view name_of(Compression compression) {
  if (compression == Compression::kNone) return "";
  return compression == Compression::kLz4 ? "lz4" : "zstd";
}

std::optional<Compression> compression_named(std::string_view name) {
  for (const Compression compression : {Compression::kNone, Compression::kLz4, Compression::kZstd}) {
    if (name_of(compression) == name) return compression;
  }
  return std::nullopt;
}

std::string_view compress(Compression compression, std::string_view plain, std::string& space) {
  constexpr int kQuickestZstd = 1;
  const bool is_lz4 = compression == Compression::kLz4;
  const size_t most =
      is_lz4 ? LZ4F_compressFrameBound(plain.size(), nullptr) : ZSTD_compressBound(plain.size());
  space.resize(std::max(space.size(), most));
  const size_t bytes = is_lz4 ? LZ4F_compressFrame(space.data(), most, plain.data(), plain.size(), nullptr)
                              : ZSTD_compress(space.data(), most, plain.data(), plain.size(), kQuickestZstd);
  // Each library's error codes are numbers larger than any size.
  if (bytes > most) throw std::runtime_error("there is not enough memory to compress a frame");
  return {space.data(), bytes};
}

void inflate(Compression compression, std::string_view stored, char* plain, size_t bytes) {
  const bool is_whole = compression == Compression::kLz4
                            ? inflate_lz4(stored, plain, bytes)
                            : ZSTD_decompress(plain, bytes, stored.data(), stored.size()) == bytes;
  if (is_whole) return;
  throw Damage("is damaged: a chunk in " + std::string(name_of(compression)) + " does not inflate to the " +
               std::to_string(bytes) + " bytes that it states");
}

uint32_t crc32_of(std::string_view bytes) {
  return static_cast<uint32_t>(
      ::crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), static_cast<uInt>(bytes.size())));
}

}  // namespace fc::recording
