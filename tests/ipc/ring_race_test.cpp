// The lease protocol with writer and readers at full speed on threads of their own.
#include <gtest/gtest.h>

#include <list>
#include <random>
#include <thread>

#include "core/time.hpp"
#include "tests/ipc/ring_rig.hpp"

namespace fc::test {
namespace {

// On a busy machine each yield gives away a whole time slice, so there the race is cut short.
constexpr uint64_t kLeasesEach = 200000, kLeastLeasesEach = 500;
constexpr int64_t kRaceTime = 2 * kSecond;

struct RaceTally {
  std::atomic<uint64_t> leases{0}, torn{0}, miscounted{0};
};

// Keeps a random choice of its holds, and checks each frame both when it takes it and when it lets go.
void read_at_random(RigReader& reader, int hold, unsigned seed, const std::atomic<bool>& done,
                    RaceTally& tally) {
  std::mt19937 random(seed);
  std::vector<std::optional<RigReader::Held>> held(hold);
  uint64_t last = 0;
  while (!done) {
    const int word = static_cast<int>(random() % hold);
    if (held[word]) {
      tally.torn += held[word]->whole() ? 0 : 1;
      reader.release(*held[word]);
    }
    held[word] = reader.take(word);
    if (!held[word]) {
      std::this_thread::yield();
      continue;
    }
    const framecast_frame_info& info = held[word]->info;
    tally.torn += held[word]->whole() ? 0 : 1;
    tally.miscounted += info.sequence - info.skipped == last + 1 ? 0 : 1;
    last = info.sequence;
    ++tally.leases;
  }
}

TEST(RingRace, NoFrameTearsWhileReadersRaceOneScribblesAndBuffersAreReplaced) {
  RingRig rig;
  const ReaderTerms all_terms[] = {{false, 1, 1}, {false, 3, 1}, {true, 2, 3}};
  std::list<RigReader> readers;
  for (const ReaderTerms& terms : all_terms) readers.emplace_back(rig, terms);
  RigReader scribbler(rig, {false, 4, 1});

  std::atomic<bool> done{false};
  RaceTally tallies[std::size(all_terms)];
  std::vector<std::thread> threads;
  for (RigReader& reader : readers) {
    const size_t i = threads.size();
    threads.emplace_back(read_at_random, std::ref(reader), all_terms[i].hold, i, std::cref(done),
                         std::ref(tallies[i]));
  }
  threads.emplace_back([&] {
    for (std::mt19937 random(7); !done; std::this_thread::yield()) {
      for (auto& word : scribbler.page().words) word = random() % 2 ? random() % 20 : random();
    }
  });

  uint64_t starved = 0;
  const int64_t start = now_ns();
  const auto unfinished = [&](const RaceTally& tally) {
    return tally.leases < (now_ns() - start < kRaceTime ? kLeasesEach : kLeastLeasesEach);
  };
  for (uint64_t turn = 1; std::any_of(std::begin(tallies), std::end(tallies), unfinished); ++turn) {
    starved += rig.write() ? 0 : 1;
    if (turn % 4 == 0) std::this_thread::yield();
    if (turn % 1000 != 0) continue;
    rig.writer.shrink_to(0);
    rig.fit();
  }
  done = true;
  for (std::thread& thread : threads) thread.join();

  EXPECT_EQ(starved, 0);
  for (const RaceTally& tally : tallies) {
    EXPECT_EQ(tally.torn, 0);
    EXPECT_EQ(tally.miscounted, 0);
  }
}

}  // namespace
}  // namespace fc::test
