#include "tests/daemon/gpu/jetson_model.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <random>
#include <set>
#include <thread>

#include "kernels/cpu/convert.hpp"
#include "tests/daemon/gpu/guarded_memory.hpp"

namespace fc::test {
namespace {

struct Profile {
  const char* name;
  int sm, cuda_version;
  size_t gib;
  bool integrated, concurrent_managed_access, host_register, uncached_pinned;
};

// In the order of Board.
constexpr Profile kProfiles[] = {
    {"Nano", 53, 10020, 4, true, false, false, true},
    {"TX2", 62, 10020, 8, true, false, false, true},
    {"Xavier", 72, 11040, 16, true, false, true, false},
    {"Orin", 87, 12060, 32, true, false, true, false},
    {"Thor", 110, 13000, 128, true, true, true, false},
    {"Discrete", 86, 12060, 12, false, true, true, false},
};

const Profile& profile_of(Board board) { return kProfiles[static_cast<size_t>(board)]; }

// Runs work in order on a thread of its own. Each piece starts at once, after a short delay, or only when
// someone waits for it, so that code which does not wait cannot be right by luck.
class ModelStream {
 public:
  explicit ModelStream(unsigned seed) : random_(seed), thread_([this] { run(); }) {}
  ~ModelStream() {
    change([this] { closing_ = true; });
    thread_.join();
  }

  void post(std::function<void()> work) {
    change([&] { queue_.push_back(std::move(work)); });
  }

  void drain() {
    change([this] { ++waiters_; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return queue_.empty(); });
    --waiters_;
  }

  bool unsynchronised = false;  // under the model's lock
  int64_t clock_ns = 0;         // for the thread that queues its work

 private:
  void change(const std::function<void()>& edit) {
    const std::lock_guard lock(mutex_);
    edit();
    changed_.notify_all();
  }

  void run() {
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [this] { return closing_ || !queue_.empty(); });
      if (queue_.empty()) return;
      const auto dice = random_() % 4;
      if (dice == 0) changed_.wait(lock, [this] { return closing_ || waiters_ > 0; });
      const std::function<void()> work = std::move(queue_.front());
      lock.unlock();
      if (dice == 1) std::this_thread::sleep_for(std::chrono::microseconds(random_() % 500));
      work();
      lock.lock();
      queue_.pop_front();
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  int waiters_ = 0;
  bool closing_ = false;
  std::minstd_rand random_;
  std::thread thread_;
};

struct Attachment {
  enum Scope { kHost, kSingle, kGlobal } scope = kHost;
  ModelStream* stream = nullptr;  // on which it was queued
};

// An allocation or a registration.
struct Block {
  enum Kind { kManaged, kPinned, kRegistered, kOnCard } kind = kManaged;
  size_t bytes = 0;
  uint8_t* host = nullptr;
  uint8_t* device = nullptr;            // what a Job must name
  std::optional<GuardedMemory> memory;  // unless it is registered
  Mapping device_range;                 // unless it is managed; no access, so the CPU cannot use `device`
  std::set<ModelStream*> users;         // whose unsynchronised kernels touch it
  bool written = false;                 // by any of those
  bool has_been_used = false;           // by any kernel, ever
  std::vector<uint8_t> stale;           // what the GPU reads instead, if it is not empty
  Attachment created, settled;
  std::vector<Attachment> queued;  // not yet synchronised
};

int64_t time_to_write(const Image& image) { return kModelNsPerPixel * image.size.width * image.size.height; }

int64_t& reading_of(const Gpu::Stopwatch& stopwatch) { return *static_cast<int64_t*>(stopwatch.get()); }

JetsonModel::Backing backing_of_block(const Block* block) {
  using Backing = JetsonModel::Backing;
  if (!block) return Backing::kOrdinary;
  if (block->kind == Block::kManaged) return Backing::kManaged;
  return block->kind == Block::kPinned ? Backing::kPinned : Backing::kRegistered;
}

bool lies_in(const uint8_t* address, const uint8_t* base, size_t bytes) {
  return address >= base && address < base + bytes;
}

}  // namespace

struct JetsonModel::State {
  State(Board board, unsigned seed) : info(attributes_of(board)), profile(profile_of(board)), seeds(seed) {}

  Block* find(const uint8_t* address, uint8_t* Block::*side) {
    for (Block& block : blocks) {
      if (lies_in(address, block.*side, block.bytes)) return &block;
    }
    return nullptr;
  }

  // Where the attachment table forbids the CPU to touch memory so attached, the reason.
  const char* bars_cpu(Attachment attachment) const {
    if (attachment.scope == Attachment::kSingle && attachment.stream->unsynchronised)
      return "managed memory attached to a stream with unsynchronised work";
    const auto busy = [](const ModelStream& stream) { return stream.unsynchronised; };
    if (attachment.scope == Attachment::kGlobal && std::any_of(streams.begin(), streams.end(), busy))
      return "globally attached managed memory while some stream had unsynchronised work";
    return nullptr;
  }

  const char* bars_cpu(const Block& block) const {
    if (block.kind == Block::kManaged && !info.concurrent_managed_access) {
      if (const char* why = bars_cpu(block.settled)) return why;
      for (const Attachment& attachment : block.queued) {
        if (const char* why = bars_cpu(attachment)) return why;
      }
    }
    return block.users.empty() ? nullptr : "memory that a kernel uses, before synchronisation";
  }

  void protect_all() {
    for (Block& block : blocks) {
      if (!block.memory) continue;
      const char* why = bars_cpu(block);
      const bool may_read = block.kind == Block::kPinned && !block.written;
      if (!why) block.memory->open();
      if (why && may_read) block.memory->shut_for_writing(why);
      if (why && !may_read) block.memory->shut(why);
    }
  }

  void check_attachment(const Block& block, const ModelStream* stream) {
    if (block.kind != Block::kManaged || info.concurrent_managed_access) return;
    const Attachment last = block.queued.empty() ? block.settled : block.queued.back();
    if (last.scope == Attachment::kHost) violations.insert("a kernel on host-attached memory");
    if (last.scope == Attachment::kSingle && last.stream != stream)
      violations.insert("a kernel on memory attached to another stream");
  }

  // Checks a kernel's use of a range, and gives the address at which the model reaches it, or null.
  uint8_t* reach(ModelStream* stream, const uint8_t* address, size_t bytes) {
    Block* block = find(address, &Block::device);
    if (!block || !lies_in(address + bytes - 1, block->device, block->bytes)) {
      violations.insert(block ? "a kernel past the end of its memory"
                              : "a kernel on unregistered memory, or on a host address");
      return nullptr;
    }
    check_attachment(*block, stream);
    block->users.insert(stream);
    block->has_been_used = true;
    uint8_t* start = block->stale.empty() ? GuardedMemory::device_view(block->host) : block->stale.data();
    return start + (address - block->device);
  }

  template <class Byte>
  bool translate(ModelStream* stream, BasicImage<Byte>& image) {
    Block* block = find(image.plane[0], &Block::device);
    if (!std::is_const_v<Byte> && block) block->written = true;
    if (std::is_const_v<Byte> && block && block->kind != Block::kOnCard) ++pictures_read_from_host;
    for (int p = 0; p < info_of(image.format).plane_count; ++p) {
      const size_t bytes = image.stride[p] * (row_count(image.format, p, image.size.height) - 1) +
                           row_bytes(image.format, p, image.size.width);
      image.plane[p] = reach(stream, image.plane[p], bytes);
      if (!image.plane[p]) return false;
    }
    return true;
  }

  // Every image of a Job belongs here.
  bool translate(ModelStream* stream, Job& job) {
    return translate(stream, job.input) && translate(stream, job.output) &&
           (job.fields.mode != Deinterlace::kAdaptive || translate(stream, job.fields.previous));
  }

  bool translate(ModelStream* stream, DevelopJob& job) {
    return translate(stream, job.input) && translate(stream, job.output);
  }

  template <class AnyJob, class Work>
  void post(const Stream& stream, AnyJob job, Work work) {
    auto* queue = static_cast<ModelStream*>(stream.get());
    const std::lock_guard lock(mutex);
    queue->clock_ns += time_to_write(job.output);
    const bool reachable = translate(queue, job);
    queue->unsynchronised = true;
    protect_all();
    if (reachable) queue->post([job, work] { work(job); });
  }

  void synchronize(ModelStream* stream) {
    stream->drain();
    const std::lock_guard lock(mutex);
    stream->unsynchronised = false;
    for (Block& block : blocks) {
      block.users.erase(stream);
      if (block.users.empty()) block.written = false;
      if (block.queued.empty() || block.queued.back().stream != stream) continue;
      block.settled = block.queued.back();
      block.queued.clear();
    }
    protect_all();
  }

  void destroy(ModelStream* stream) {
    synchronize(stream);
    const std::lock_guard lock(mutex);
    for (Block& block : blocks) {
      if (block.settled.scope == Attachment::kSingle && block.settled.stream == stream)
        block.settled = block.created;
    }
    streams.remove_if([&](const ModelStream& entry) { return &entry == stream; });
    protect_all();
  }

  // `host` is the memory to register, or null to allocate.
  Block& add(Block::Kind kind, size_t bytes, uint8_t* host, Attachment attachment = {}) {
    const std::lock_guard lock(mutex);
    Block& block = blocks.emplace_back();
    block.kind = kind;
    block.bytes = bytes;
    block.created = block.settled = attachment;
    const bool uncached = kind == Block::kPinned && profile.uncached_pinned;
    block.host = host ? host : block.memory.emplace(bytes, uncached ? &uncached_reads : nullptr).cpu_view();
    if (kind == Block::kManaged) {
      ++managed_allocations;
      block.device = block.host;
    } else {
      block.device_range = Mapping(bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
      block.device = block.device_range.data();
    }
    protect_all();
    return block;
  }

  void remove(Block& block) {
    const std::lock_guard lock(mutex);
    if (!block.users.empty() || !block.queued.empty()) violations.insert("memory freed while in use");
    for (ModelStream* user : block.users) user->drain();
    uint8_t* page = block.host - reinterpret_cast<uintptr_t>(block.host) % round_up_to_page(1);
    if (::msync(page, 1, MS_ASYNC) != 0) violations.insert("memory unmapped while registered");
    blocks.remove_if([&](const Block& entry) { return &entry == &block; });
  }

  Memory handle(Block& block) {
    return {block.kind == Block::kRegistered || block.kind == Block::kOnCard ? block.device : block.host,
            [this, &block](uint8_t*) { remove(block); }};
  }

  const GpuInfo info;
  const Profile& profile;
  std::atomic<size_t> uncached_reads{0}, managed_allocations{0}, pictures_read_from_host{0};
  std::mutex mutex;  // never taken by a stream's thread
  std::mt19937 seeds;
  std::set<Backing> stale_backings;
  std::set<std::string> violations;
  std::list<Block> blocks;
  std::list<ModelStream> streams;
};

const char* name_of(Board board) { return profile_of(board).name; }

GpuInfo attributes_of(Board board) {
  const Profile& profile = profile_of(board);
  GpuInfo info;
  info.name = std::string(profile.name) + " (model)";
  info.sm = profile.sm;
  info.driver_version = info.runtime_version = profile.cuda_version;
  info.total_bytes = profile.gib << 30;
  info.integrated = profile.integrated;
  info.managed_memory = true;
  info.concurrent_managed_access = profile.concurrent_managed_access;
  info.host_register = profile.host_register;
  if (!info.integrated) {
    info.share_unit = size_t{2} << 20;
    info.uuid = std::string(32, 'a');
  }
  return info;
}

JetsonModel::JetsonModel(Board board, unsigned seed) : state_(std::make_unique<State>(board, seed)) {}

JetsonModel::~JetsonModel() {
  for (const std::string& violation : take_violations()) ADD_FAILURE() << info().name << ": " << violation;
  EXPECT_EQ(live_handles(), 0U) << "handles outlive " << info().name;
}

const GpuInfo& JetsonModel::info() const { return state_->info; }

Gpu::Stream JetsonModel::create_stream(Priority /*priority*/) {
  const std::lock_guard lock(state_->mutex);
  return {&state_->streams.emplace_back(state_->seeds()),
          [this](ModelStream* stream) { state_->destroy(stream); }};
}

Gpu::Memory JetsonModel::allocate(MemoryKind kind, size_t bytes) {
  return state_->handle(
      state_->add(kind == MemoryKind::kManaged ? Block::kManaged : Block::kPinned, bytes, nullptr));
}

Gpu::Memory JetsonModel::allocate_on_card(size_t bytes) {
  return state_->handle(state_->add(Block::kOnCard, bytes, nullptr));
}

std::optional<CudaDevice::Exported> JetsonModel::share_on_card(size_t bytes) {
  if (info().share_unit == 0 || bytes % info().share_unit != 0)
    throw GpuError("cuMemCreate: invalid argument");
  return CudaDevice::Exported{allocate_on_card(bytes),
                              UniqueFd::checked(::memfd_create("card", MFD_CLOEXEC), "memfd_create")};
}

Gpu::Memory JetsonModel::allocate_attached_globally(size_t bytes) {
  return state_->handle(state_->add(Block::kManaged, bytes, nullptr, {Attachment::kGlobal}));
}

uint8_t* JetsonModel::device_address(uint8_t* pinned) {
  const std::lock_guard lock(state_->mutex);
  const Block* block = state_->find(pinned, &Block::host);
  if (!block || block->kind == Block::kManaged) throw GpuError("cudaHostGetDevicePointer: invalid argument");
  return block->device + (pinned - block->host);
}

Gpu::Memory JetsonModel::register_host(uint8_t* host, size_t bytes) {
  if (!info().host_register) throw GpuError("cudaHostRegister: operation not supported");
  if (const std::lock_guard lock(state_->mutex); state_->find(host, &Block::host))
    throw GpuError("cudaHostRegister: the memory is already mapped");
  return state_->handle(state_->add(Block::kRegistered, bytes, host));
}

void JetsonModel::attach(const Stream& stream, uint8_t* managed, Owner owner) {
  auto* queue = static_cast<ModelStream*>(stream.get());
  const std::lock_guard lock(state_->mutex);
  Block* block = state_->find(managed, &Block::host);
  if (!block || block->kind != Block::kManaged) {
    state_->violations.insert("an attach of memory that is not managed");
  } else if (managed != block->host) {
    state_->violations.insert("an attach of part of an allocation");
  } else if (block->users.size() > block->users.count(queue) ||
             (!block->queued.empty() && block->queued.back().stream != queue)) {
    state_->violations.insert("an attach of memory that another stream still uses");
  } else {
    block->queued.push_back({owner == Owner::kHost ? Attachment::kHost : Attachment::kSingle, queue});
  }
  queue->unsynchronised = true;
  state_->protect_all();
}

void JetsonModel::copy(const Stream& stream, const ConstImage& from, const Image& to) {
  state_->post(stream, Job{from, {}, to}, [](const Job& job) { copy_image(job.input, job.output); });
}

void JetsonModel::launch(const Stream& stream, const Job& job) {
  state_->post(stream, job, [](const Job& translated) { cpu::convert(translated); });
}

void JetsonModel::develop(const Stream& stream, const DevelopJob& job) {
  state_->post(stream, job, [](const DevelopJob& translated) { cpu::develop(translated); });
}

Gpu::Stopwatch JetsonModel::create_stopwatch() { return std::make_shared<int64_t>(0); }

void JetsonModel::start(const Stream& stream, const Stopwatch& stopwatch) {
  reading_of(stopwatch) = -static_cast<ModelStream*>(stream.get())->clock_ns;
}

void JetsonModel::stop(const Stream& stream, const Stopwatch& stopwatch) {
  reading_of(stopwatch) += static_cast<ModelStream*>(stream.get())->clock_ns;
}

int64_t JetsonModel::elapsed_ns(const Stopwatch& stopwatch) { return reading_of(stopwatch); }

void JetsonModel::synchronize(const Stream& stream) {
  state_->synchronize(static_cast<ModelStream*>(stream.get()));
}

JetsonModel::Backing JetsonModel::backing_of(const uint8_t* buffer) const {
  const std::lock_guard lock(state_->mutex);
  return backing_of_block(state_->find(buffer, &Block::host));
}

void JetsonModel::driver_uses(const uint8_t* buffer) {
  const std::lock_guard lock(state_->mutex);
  Block* block = state_->find(buffer, &Block::host);
  if (!block) return;
  if (!block->users.empty()) state_->violations.insert("a driver has memory that a kernel uses");
  if (block->settled.scope != Attachment::kHost || !block->queued.empty())
    state_->violations.insert("a driver has managed memory that is not attached to the host");
  const bool turns_stale = block->has_been_used && state_->stale_backings.count(backing_of_block(block)) != 0;
  if (!turns_stale || !block->stale.empty()) return;
  const uint8_t* bytes = GuardedMemory::device_view(block->host);
  block->stale.assign(bytes, bytes + block->bytes);
}

void JetsonModel::keep_stale(Backing backing) {
  const std::lock_guard lock(state_->mutex);
  state_->stale_backings.insert(backing);
}

std::vector<std::string> JetsonModel::take_violations() {
  const std::lock_guard lock(state_->mutex);
  const std::set<std::string> taken = std::exchange(state_->violations, {});
  return {taken.begin(), taken.end()};
}

size_t JetsonModel::live_handles() const {
  const std::lock_guard lock(state_->mutex);
  return state_->blocks.size() + state_->streams.size();
}

size_t JetsonModel::managed_allocations() const { return state_->managed_allocations; }
size_t JetsonModel::pictures_read_from_host() const { return state_->pictures_read_from_host; }
size_t JetsonModel::uncached_reads() const { return state_->uncached_reads; }

}  // namespace fc::test
