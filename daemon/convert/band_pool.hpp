// Threads that help a camera with a large conversion or copy on the CPU.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/job.hpp"

namespace fc {

class BandPool {
 public:
  // The process's pool, which lasts while someone holds it. Null if pictures of this size are not worth the
  // wake-ups, or if there are too few CPUs to expect an idle one.
  static std::shared_ptr<BandPool> for_pictures_of(Size size);
  static std::shared_ptr<BandPool> for_copies_of(const ImageLayout& layout);

  explicit BandPool(int helpers);
  BandPool(const BandPool&) = delete;
  BandPool& operator=(const BandPool&) = delete;
  ~BandPool() { stop(); }

  // As cpu::convert(). The caller takes bands too, so it never waits for a helper to wake. It works alone if
  // the job is not a plain one, or if another caller has the pool.
  void convert(const Job& job);
  // As copy_image(), in the same manner.
  void copy(const ConstImage& from, const Image& to);

 private:
  using Work = void (*)(const Job& band);

  static std::shared_ptr<BandPool> shared();
  void share_out(const Job& job, Work work);
  void help();
  void take_bands(std::unique_lock<std::mutex>& lock);
  void stop();

  std::mutex mutex_;
  std::condition_variable work_, done_;
  const Job* job_ = nullptr;
  Work work_on_band_ = nullptr;
  int next_row_ = 0;
  std::atomic<int> bands_in_hand_{0};
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace fc
