#include "daemon/capture/file/mapped_file.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <future>

namespace fc::test {
namespace {

TEST(MappedFile, ACutGivesAnyThreadZerosAndSparesOtherFiles) {
  const auto file_of_ones = [] {
    UniqueFd file = UniqueFd::checked(::memfd_create("clip", 0), "memfd_create");
    EXPECT_EQ(::write(file.get(), "\1\1", 2), 2);
    return file;
  };
  const UniqueFd cut = file_of_ones(), whole = file_of_ones();
  const MappedFile of_cut(cut.get(), 2), of_whole(whole.get(), 2);
  ASSERT_EQ(::ftruncate(cut.get(), 0), 0);
  EXPECT_EQ(std::async(std::launch::async, [&] { return of_cut.data()[1]; }).get(), 0);
  EXPECT_TRUE(of_cut.damaged());
  EXPECT_EQ(of_whole.data()[1], 1);
  EXPECT_FALSE(of_whole.damaged());
}

}  // namespace
}  // namespace fc::test
