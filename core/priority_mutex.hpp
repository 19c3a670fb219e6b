// A mutex for whatever a camera's thread shares with threads of a lower priority.
#pragma once

#include <pthread.h>

#include <mutex>

namespace fc {

// Its holder inherits the priority of the threads that wait for it. Otherwise a busy CPU could keep an
// ordinary holder from running, and a real-time camera would wait just as long.
class PriorityMutex : public std::mutex {
 public:
  PriorityMutex() {
    pthread_mutexattr_t attributes;
    ::pthread_mutexattr_init(&attributes);
    ::pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    // A kernel without this kind of lock refuses the call, which leaves an ordinary mutex.
    ::pthread_mutex_init(native_handle(), &attributes);
    ::pthread_mutexattr_destroy(&attributes);
  }
  PriorityMutex(const PriorityMutex&) = delete;
  PriorityMutex& operator=(const PriorityMutex&) = delete;
  ~PriorityMutex() { ::pthread_mutex_destroy(native_handle()); }
};

}  // namespace fc
