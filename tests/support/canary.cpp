// Commits the fault that its argument names, so that scripts/sanitize.sh can show that it notices a report.
#include <climits>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const std::string fault = argc > 1 ? argv[1] : "";
  int number = INT_MAX - 1;
  if (fault == "undefined") number += argc;
  if (fault == "address") {
    int* freed = new int(0);
    delete freed;
    number = *freed;  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  }
  if (fault == "thread") {
    std::thread other([&] { number = 1; });
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // writes at the same moment can go unseen
    number = 2;
    other.join();
  }
  return number == 0;
}
