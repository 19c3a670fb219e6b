#include "daemon/doctor/access.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/daemon/doctor/helpers.hpp"

namespace fc::test {
namespace {

using namespace testing;

// Root passes every check of a file's mode.
struct Unprivileged {
  Unprivileged() { EXPECT_TRUE(!was_root || ::seteuid(65534) == 0); }
  ~Unprivileged() { EXPECT_TRUE(!was_root || ::seteuid(0) == 0); }
  const bool was_root = ::geteuid() == 0;
};

class DoctorAccess : public DoctorTest {
 protected:
  DoctorAccess() { ::chmod(root.path().c_str(), 0755); }

  // The one problem with the folder, if any. The daemon's own attempt must agree.
  std::string folder_problem() {
    doctor::Findings findings;
    const doctor::FolderAccess folder = doctor::examine_folder(options.dir, findings);
    if (findings.problems.empty()) {
      EXPECT_STREQ(folder.state, "ready");
      EXPECT_NO_THROW(DirLock{options.dir});
      return {};
    }
    EXPECT_STREQ(folder.state, "unusable");
    EXPECT_ANY_THROW(DirLock{options.dir});
    return lines_of(findings.problems).at(0);
  }
};

TEST_F(DoctorAccess, EachClosedNodeHasItsRemedy) {
  video.entries = {{"/dev/video0", {}},       {"/dev/video1", {0, V4L2_CAP_STREAMING}},
                   {"/dev/video2", {EACCES}}, {"/dev/video3", {EPERM}},
                   {"/dev/video4", {EBUSY}},  {"/dev/video5", {EINVAL}}};
  const doctor::Report report = examine();
  std::vector<std::string> states;
  states.reserve(report.nodes.size());
  for (const auto& node : report.nodes) states.emplace_back(node.state);
  EXPECT_THAT(states,
              ElementsAre("camera", "not_a_camera", "permission", "permission", "busy", "driver_error"));
  EXPECT_THAT(lines_of(report.findings.problems),
              ElementsAre(ContainsRegex("video2.*group.*video"), ContainsRegex("video3.*container"),
                          ContainsRegex("video5.*dmesg")));
}

TEST_F(DoctorAccess, NoCameraIsOnlyANote) {
  video.entries = {{"/dev/video0", {0, V4L2_CAP_VIDEO_M2M | V4L2_CAP_STREAMING}}};
  const doctor::Findings findings = examine().findings;
  EXPECT_THAT(findings.problems, IsEmpty());
  EXPECT_THAT(lines_of(findings.notes), Contains(StartsWith("no_camera")));
}

TEST_F(DoctorAccess, MissingFolderIsReadyAndIsNotMade) {
  options.dir += "/deeper/";
  examine();
  EXPECT_TRUE(std::filesystem::is_empty(root.path()));
  EXPECT_EQ(folder_problem(), "");
}

TEST_F(DoctorAccess, FileInTheWay) {
  write("run/frames", "mine");
  EXPECT_THAT(folder_problem(), HasSubstr("frames' is not a socket; move it"));
  for (const char* part : {"/frames", "/below"}) {
    options.dir += part;
    EXPECT_THAT(folder_problem(), HasSubstr("frames' is not a folder; move it"));
  }
}

TEST_F(DoctorAccess, PathTooLong) {
  options.dir += std::string(100, 'x');
  EXPECT_THAT(folder_problem(), HasSubstr("choose a shorter folder"));
}

TEST_F(DoctorAccess, FolderThatThisUserCannotUse) {
  write("run/lock", "");
  ::chmod((options.dir + "/lock").c_str(), 0);
  const std::pair<mode_t, const char*> cases[] = {{0, "usermod -aG framecast"},
                                                  {0555, "could not write to"},
                                                  {0777, "lock' is not a file that this user"}};
  for (const auto& [mode, expected] : cases) {
    ::chmod(options.dir.c_str(), mode);
    const Unprivileged user;
    EXPECT_THAT(folder_problem(), HasSubstr(expected));
  }
}

}  // namespace
}  // namespace fc::test
