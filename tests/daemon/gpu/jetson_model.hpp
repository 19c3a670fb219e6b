// A strict model of CUDA's memory rules on Jetson, which a desktop GPU is too lenient to show.
//
// Where a board lacks concurrent managed access, the CPU faults on managed memory unless it is attached
//   to the host,
//   to one stream, and that stream has no unsynchronised work, or
//   globally, and no stream has any.
// On every board it faults on pinned or managed memory that an unsynchronised kernel uses, unless both
// only read pinned memory. Other breaches, which a board would pass over or punish at random, are recorded as
// violations.
#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "daemon/memory/plan.hpp"

namespace fc::test {

enum class Board { kNano, kTx2, kXavier, kOrin, kThor, kDiscrete };
constexpr Board kBoards[] = {Board::kNano, Board::kTx2,  Board::kXavier,
                             Board::kOrin, Board::kThor, Board::kDiscrete};

// How long the model's GPU takes to write a pixel.
constexpr int64_t kModelNsPerPixel = 1;

const char* name_of(Board board);  // Nano, TX2, Xavier, Orin, Thor, Discrete
GpuInfo attributes_of(Board board);

// Passes every call to a Gpu that outlives it. Override a call to make it misbehave.
class ForwardingGpu : public Gpu {
 public:
  explicit ForwardingGpu(Gpu& inner) : inner_(inner) {}

  const GpuInfo& info() const override { return inner_.info(); }
  Stream create_stream(Priority priority) override { return inner_.create_stream(priority); }
  Memory allocate(MemoryKind kind, size_t bytes) override { return inner_.allocate(kind, bytes); }
  Memory allocate_on_card(size_t bytes) override { return inner_.allocate_on_card(bytes); }
  std::optional<CudaDevice::Exported> share_on_card(size_t bytes) override {
    return inner_.share_on_card(bytes);
  }
  uint8_t* device_address(uint8_t* pinned) override { return inner_.device_address(pinned); }
  Memory register_host(uint8_t* host, size_t bytes) override { return inner_.register_host(host, bytes); }
  void attach(const Stream& stream, uint8_t* managed, Owner owner) override {
    inner_.attach(stream, managed, owner);
  }
  void copy(const Stream& stream, const ConstImage& from, const Image& to) override {
    inner_.copy(stream, from, to);
  }
  void launch(const Stream& stream, const Job& job) override { inner_.launch(stream, job); }
  void develop(const Stream& stream, const DevelopJob& job) override { inner_.develop(stream, job); }
  std::unique_ptr<JpegEngine> open_jpeg_engine() override { return inner_.open_jpeg_engine(); }
  Stopwatch create_stopwatch() override { return inner_.create_stopwatch(); }
  void start(const Stream& stream, const Stopwatch& stopwatch) override { inner_.start(stream, stopwatch); }
  void stop(const Stream& stream, const Stopwatch& stopwatch) override { inner_.stop(stream, stopwatch); }
  int64_t elapsed_ns(const Stopwatch& stopwatch) override { return inner_.elapsed_ns(stopwatch); }
  bool finished(const Stream& stream) override { return inner_.finished(stream); }
  void synchronize(const Stream& stream) override { inner_.synchronize(stream); }

 private:
  Gpu& inner_;
};

// Every wait first sits out another process's turn.
class SharedGpu final : public ForwardingGpu {
 public:
  static constexpr std::chrono::microseconds kTurn{3000};

  using ForwardingGpu::ForwardingGpu;
  void synchronize(const Stream& stream) override {
    std::this_thread::sleep_for(kTurn);
    ForwardingGpu::synchronize(stream);
  }
};

// Opens `gpu`, which must outlive the daemon, whatever the index.
inline GpuOpener opener_of(Gpu& gpu) {
  return [&gpu](int) { return std::make_unique<ForwardingGpu>(gpu); };
}

class JetsonModel final : public Gpu {
 public:
  // `seed` decides the streams' delays.
  explicit JetsonModel(Board board, unsigned seed = 1);
  // Fails the running test for each violation that was not taken, and for each handle that is still alive.
  ~JetsonModel() override;

  const GpuInfo& info() const override;
  Stream create_stream(Priority priority) override;
  Memory allocate(MemoryKind kind, size_t bytes) override;
  Memory allocate_on_card(size_t bytes) override;
  // The descriptor stands for nothing that can be mapped.
  std::optional<CudaDevice::Exported> share_on_card(size_t bytes) override;
  uint8_t* device_address(uint8_t* pinned) override;
  Memory register_host(uint8_t* host, size_t bytes) override;
  void attach(const Stream& stream, uint8_t* managed, Owner owner) override;
  void copy(const Stream& stream, const ConstImage& from, const Image& to) override;
  void launch(const Stream& stream, const Job& job) override;
  void develop(const Stream& stream, const DevelopJob& job) override;
  // The model's time depends only on the pixels written, so that no test depends on this machine's speed.
  Stopwatch create_stopwatch() override;
  void start(const Stream& stream, const Stopwatch& stopwatch) override;
  void stop(const Stream& stream, const Stopwatch& stopwatch) override;
  int64_t elapsed_ns(const Stopwatch& stopwatch) override;
  // Never, so that only synchronize() can make a test pass.
  bool finished(const Stream& /*stream*/) override { return false; }
  void synchronize(const Stream& stream) override;

  // cudaMallocManaged with its default flag, which Gpu does not offer.
  Memory allocate_attached_globally(size_t bytes);

  // What a camera's driver meets. `buffer` is the CPU's address of one that it is given.
  enum class Backing { kOrdinary, kManaged, kPinned, kRegistered };
  Backing backing_of(const uint8_t* buffer) const;
  // To be called when a driver is given the buffer, and again just before it fills it. It is a violation
  // unless the host has the buffer to itself.
  void driver_uses(const uint8_t* buffer);
  // From now on the GPU keeps what it first read of such a buffer, whatever a driver writes there.
  void keep_stale(Backing backing);

  // The distinct violations since the last call.
  std::vector<std::string> take_violations();
  // Streams, allocations and registrations.
  size_t live_handles() const;
  size_t managed_allocations() const;  // ever made
  // Where pinned memory is uncached: its pages that the CPU read without having written them since they were
  // allocated or a kernel used them. Any read of a kernel's result counts.
  size_t uncached_reads() const;
  // Pictures that kernels and copies have read from anywhere but the card's own memory.
  size_t pictures_read_from_host() const;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace fc::test
