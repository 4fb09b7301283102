// hybd allocates with jemalloc, which keeps freed pages for a moment and then gives them back. glibc's allocator does
// the opposite of both: each chunk of a transfer faults its pages in again, and a burst of clients stays for good.
// Threads have no caches, since each client has threads, and jemalloc never frees its records of what they held.

// NOLINTNEXTLINE(readability-identifier-naming): jemalloc's name.
extern "C" const char* const malloc_conf =
    "narenas:1,tcache:false,background_thread:true,max_background_threads:1,dirty_decay_ms:2000";
