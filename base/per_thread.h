// A thread's own object that may be used while the process exits.
#pragma once

#include <pthread.h>

namespace hyb {

// Like a thread_local T, which exit() destroys before it runs the destructors of a program's globals. This one it
// leaves.
template <typename T>
T& PerThread() {
  thread_local T* own = nullptr;
  if (own != nullptr) return *own;
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* object) {
      own = nullptr;
      delete static_cast<T*>(object);
    });
    return made;
  }();
  own = new T();
  pthread_setspecific(key, own);
  return *own;
}

}  // namespace hyb
