#include "daemon/convert/band_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include "core/spin.hpp"
#include "kernels/cpu/convert.hpp"
#include "kernels/plan.hpp"

namespace fc {
namespace {

// Four threads take a sixth more CPU time than one, and at 1080p would save only a millisecond.
constexpr int kLeastPixels = 2560 * 1440;
// A GPU converts such a frame in a fraction of the time that one thread takes to copy it.
constexpr size_t kLeastCopyBytes = size_t{1280} * 720 * 2;
constexpr int kLeastCpus = 4;
constexpr int kHelpers = 3;    // more would only wait for memory
constexpr int kBandRows = 64;  // even, so that no chroma row is split
constexpr int64_t kSpinForLastBand = 200 * 1000;

template <class Byte>
BasicImage<Byte> rows_of(BasicImage<Byte> image, int first, int count) {
  for (int p = 0; p < info_of(image.format).plane_count; ++p)
    image.plane[p] += row_count(image.format, p, first) * image.stride[p];
  image.size.height = count;
  return image;
}

Job band_of(Job job, int first) {
  const int count = std::min(kBandRows, job.input.size.height - first);
  job.input = rows_of(job.input, first, count);
  job.output = rows_of(job.output, first, count);
  job.geometry = whole_picture(job.input.size);
  return job;
}

}  // namespace

std::shared_ptr<BandPool> BandPool::for_pictures_of(Size size) {
  return size.width * size.height < kLeastPixels ? nullptr : shared();
}

std::shared_ptr<BandPool> BandPool::for_copies_of(const ImageLayout& layout) {
  return layout.bytes < kLeastCopyBytes ? nullptr : shared();
}

std::shared_ptr<BandPool> BandPool::shared() {
  cpu_set_t cpus;
  if (::sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_COUNT(&cpus) < kLeastCpus) return nullptr;
  static std::mutex mutex;
  static std::weak_ptr<BandPool> held;
  const std::lock_guard lock(mutex);
  std::shared_ptr<BandPool> pool = held.lock();
  if (!pool) held = pool = std::make_shared<BandPool>(kHelpers);
  return pool;
}

BandPool::BandPool(int helpers) {
  try {
    for (int i = 0; i < helpers; ++i) helpers_.emplace_back([this] { help(); });
  } catch (...) {
    stop();
    throw;
  }
}

void BandPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void BandPool::help() {
  ::pthread_setname_np(::pthread_self(), "bands");
  std::unique_lock lock(mutex_);
  for (take_bands(lock); !stopping_; take_bands(lock)) work_.wait(lock);
}

void BandPool::take_bands(std::unique_lock<std::mutex>& lock) {
  while (job_ && next_row_ < job_->input.size.height) {
    const Job band = band_of(*job_, next_row_);
    next_row_ += kBandRows;
    ++bands_in_hand_;
    const Work work = work_on_band_;
    lock.unlock();
    work(band);
    lock.lock();
    --bands_in_hand_;
    if (bands_in_hand_ == 0) done_.notify_one();
  }
}

void BandPool::convert(const Job& job) {
  // An invalid job must throw here, and not in a helper.
  if (!is_plain(job) || !is_valid(job)) return cpu::convert(job);
  share_out(job, [](const Job& band) { cpu::convert(band); });
}

void BandPool::copy(const ConstImage& from, const Image& to) {
  share_out({from, {}, to}, [](const Job& band) { copy_image(band.input, band.output); });
}

void BandPool::share_out(const Job& job, Work work) {
  std::unique_lock lock(mutex_);
  if (job_) {
    lock.unlock();
    work(job);
    return;
  }
  job_ = &job;
  work_on_band_ = work;
  next_row_ = 0;
  work_.notify_all();
  take_bands(lock);
  const auto finished = [this] { return bands_in_hand_ == 0; };
  lock.unlock();
  spin_until(now_ns() + kSpinForLastBand, finished);
  lock.lock();
  done_.wait(lock, finished);
  job_ = nullptr;
}

}  // namespace fc
