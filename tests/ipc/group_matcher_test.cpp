// Matching by time, on simulated cameras and a simulated clock.
#include "ipc/client/group_matcher.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/time.hpp"

namespace fc::test {
namespace {

constexpr int64_t kTick = kSecond / 60;
constexpr int kAbsent = -1;

using Film = std::vector<GroupMatcher::Times>;

struct Match {
  std::vector<int> frames;  // an index into each film
  int64_t settled_ns = 0;
  bool complete() const { return std::count(frames.begin(), frames.end(), kAbsent) == 0; }
};

Film film(int frames, int64_t phase, int64_t latency, int64_t period = kTick) {
  Film result;
  for (int64_t at = kSecond + phase; frames-- > 0; at += period) result.push_back({at, at + latency, period});
  return result;
}

// Feeds the matcher as a group does, with a caller that is always waiting.
std::vector<Match> match(const std::vector<Film>& films, std::optional<int64_t> tolerance = {},
                         std::optional<int64_t> deadline = {}) {
  GroupMatcher matcher(films.size(), tolerance, deadline);
  std::vector<std::vector<int>> kept(films.size());
  std::vector<size_t> read(films.size());
  std::vector<Match> sets;
  for (int64_t now = 0; now != kNever;) {
    int64_t wake = kNever;
    for (size_t i = 0; i < films.size(); ++i) {
      for (; read[i] < films[i].size() && matcher.has_room(i); ++read[i]) {
        if (films[i][read[i]].arrived_ns > now) {
          wake = std::min(wake, films[i][read[i]].arrived_ns);
          break;
        }
        if (matcher.add(i, films[i][read[i]])) kept[i].push_back(static_cast<int>(read[i]));
      }
    }
    if (matcher.due_ns() > now) {
      now = std::min(wake, matcher.due_ns());
      continue;
    }
    const std::vector<bool> members = matcher.pop();
    sets.push_back({{}, now});
    for (size_t i = 0; i < films.size(); ++i) {
      sets.back().frames.push_back(members[i] ? kept[i].at(0) : kAbsent);
      if (members[i]) kept[i].erase(kept[i].begin());
    }
  }
  return sets;
}

using Table = std::vector<std::vector<int>>;
Table table(const std::vector<Match>& sets) {
  Table rows;
  for (const Match& set : sets) rows.push_back(set.frames);
  return rows;
}

TEST(GroupMatcher, TheToleranceIsInclusive) {
  EXPECT_EQ(table(match({film(1, 0, 0), film(1, 1000, 0)}, 1000)), (Table{{0, 0}}));
  EXPECT_EQ(table(match({film(1, 0, 0), film(1, 1001, 0)}, 1000)), (Table{{0, kAbsent}, {kAbsent, 0}}));
}

TEST(GroupMatcher, AFasterCamerasExtraFramesComeAlone) {
  EXPECT_EQ(table(match({film(4, 0, 0), film(2, kMillisecond, kTick, 2 * kTick)})),
            (Table{{0, 0}, {1, kAbsent}, {2, 1}, {3, kAbsent}}));
}

TEST(GroupMatcher, ASilentCameraCostsTheDeadlineAndNoMore) {
  const std::vector<Match> sets = match({film(2, 0, 7), {}}, {}, 5 * kMillisecond);
  ASSERT_EQ(table(sets), (Table{{0, kAbsent}, {1, kAbsent}}));
  EXPECT_EQ(sets[1].settled_ns, kSecond + kTick + 7 + 5 * kMillisecond);
  EXPECT_EQ(match({film(1, 0, 0, 0), {}}).at(0).settled_ns, kSecond + 4 * kTick) << "no rate is stated";
}

TEST(GroupMatcher, AWideToleranceDoesNotShiftAStreamAfterASkip) {
  Film skips = film(4, -kMillisecond, 2 * kMillisecond);
  skips.erase(skips.begin() + 1);
  EXPECT_EQ(table(match({film(4, 0, 0), skips}, kSecond)), (Table{{0, 0}, {1, kAbsent}, {2, 1}, {3, 2}}));
}

TEST(GroupMatcher, FreeRunningCamerasOfOneRateSettleIntoCompleteSets) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Film> films(2 + seed % 7);
    for (Film& one : films) {
      const int64_t phase = random() % kTick;
      one = film(40, phase, random() % (2 * kTick));
    }
    const std::vector<Match> sets = match(films);
    ASSERT_GE(sets.size(), 40);
    for (size_t i = films.size(); i < 40 - films.size(); ++i) ASSERT_TRUE(sets[i].complete()) << seed;
  }
}

TEST(GroupMatcher, TriggeredCamerasMatchByShotWhateverTheyLose) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Film> films(1 + seed % 6);
    std::vector<int64_t> latencies(films.size());
    for (int64_t& latency : latencies) latency = random() % (3 * kTick);
    Table expected;
    for (int64_t shot = 0; shot < 40; ++shot) {
      std::vector<int> row(films.size(), kAbsent);
      for (size_t i = 0; i < films.size(); ++i) {
        if (random() % 5 == 0 || (i == 1 && shot / 10 == 2)) continue;
        const int64_t at = kSecond + shot * kTick + static_cast<int64_t>(random() % kMillisecond);
        row[i] = static_cast<int>(films[i].size());
        films[i].push_back({at, at + latencies[i], kTick});
      }
      if (row != std::vector<int>(films.size(), kAbsent)) expected.push_back(row);
    }
    ASSERT_EQ(table(match(films)), expected) << seed;
  }
}

TEST(GroupMatcher, AnySetsAreInOrderWithinToleranceAndOnTime) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const int64_t tolerance = random() % (2 * kTick), deadline = random() % (4 * kTick);
    std::vector<Film> films(1 + seed % 5);
    int64_t longest_latency = 0;
    for (Film& one : films) {
      const int64_t phase = random() % (9 * kTick), latency = random() % (6 * kTick);
      one = film(30, phase, latency, kTick / 2 + static_cast<int64_t>(random() % (3 * kTick)));
      longest_latency = std::max(longest_latency, latency);
    }
    const std::vector<Match> sets = match(films, tolerance, deadline);
    ASSERT_GE(sets.size(), 30) << seed;
    int64_t previous = 0;
    for (const Match& set : sets) {
      int64_t first = kNever, last = 0;
      for (size_t i = 0; i < films.size(); ++i) {
        if (set.frames[i] == kAbsent) continue;
        first = std::min(first, films[i][set.frames[i]].captured_ns);
        last = std::max(last, films[i][set.frames[i]].captured_ns);
      }
      ASSERT_NE(first, kNever) << seed;
      ASSERT_LE(last - first, tolerance) << seed;
      ASSERT_GE(first, std::exchange(previous, first)) << seed;
      ASSERT_LE(set.settled_ns, first + longest_latency + deadline) << seed;
    }
  }
}

}  // namespace
}  // namespace fc::test
