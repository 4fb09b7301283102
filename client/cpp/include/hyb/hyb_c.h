/* The C API of libhyb. Its calls are those of the C++ client, which docs/cpp.md describes.
 *
 * A call that can fail returns HYB_OK, or a gRPC status code, and then leaves its results as they were. Each object is
 * given up by its own release, which takes NULL too, and keeps its context open. Any thread may use any object.
 * A NULL queue is the context's default one, and NULL options or text are the defaults. */
#ifndef HYB_HYB_C_H_
#define HYB_HYB_C_H_

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hyb_context hyb_context;
typedef struct hyb_module hyb_module;
typedef struct hyb_kernel hyb_kernel;
typedef struct hyb_buffer hyb_buffer;
typedef struct hyb_queue hyb_queue;
typedef struct hyb_event hyb_event;
typedef struct hyb_steps hyb_steps;
typedef struct hyb_graph hyb_graph;

typedef int hyb_status;
enum { HYB_OK = 0 };

/* Of this thread's last call that did not return HYB_OK. The text lasts until the next such call. */
const char* hyb_error_message(void);
/* 1 if it has ended the context; 0 if it was a refusal, after which the context goes on. */
int hyb_error_failed(void);

/* Contexts */

typedef struct hyb_connect_options {
  const char* server; /* By default HYB_SERVER; else the user's own daemon; else a private one. */
  const char* token;  /* By default HYB_TOKEN. */
  const char* device; /* By default HYB_DEVICE; else "auto". */
  const char* tls_ca; /* PEM files. By default HYB_TLS_CA, HYB_TLS_CERT and HYB_TLS_KEY. */
  const char* tls_certificate;
  const char* tls_key;
  /* Takes what kernels print in place of standard output, on any thread. It must not use the context. */
  void (*print)(void* user, const char* text, size_t length);
  void* user;
} hyb_connect_options;

/* Its texts last as long as the context. */
typedef struct hyb_device {
  const char* id;   /* "vulkan:1". */
  const char* kind; /* "cpu", "vulkan" or "cuda". */
  const char* name;
  uint64_t memory_bytes;
  uint64_t buffer_bytes;  /* The most for one allocation. */
  uint32_t compute_units; /* Cores or multiprocessors; 0 if unknown. */
  uint32_t block_threads; /* These three are the limits of a block. */
  uint32_t block[3];
  uint32_t shared_bytes;
} hyb_device;

hyb_status hyb_connect(const hyb_connect_options* options, hyb_context** context);
/* "vulkan:1". It lasts as long as the context. */
const char* hyb_context_device(const hyb_context* context);
hyb_status hyb_context_describe(const hyb_context* context, hyb_device* device);
hyb_status hyb_context_synchronize(hyb_context* context);
/* Stops the work and frees everything on the server now. The objects must still be released. */
hyb_status hyb_context_close(hyb_context* context);
void hyb_context_release(hyb_context* context);

/* Modules and kernels */

typedef struct hyb_header {
  const char* path; /* As an #include finds it. */
  const char* text;
} hyb_header;

typedef struct hyb_source {
  const char* path;                       /* Its extension names the language. Without one, CUDA C++. */
  const char* text;                       /* If NULL, the file at `path` is read, with the headers that it includes. */
  size_t length;                          /* Of the text; 0 if that ends in a zero. */
  const char* const* defines;             /* "NAME" or "NAME=VALUE", up to a NULL. */
  const char* const* include_directories; /* Up to a NULL. */
  const char* standard;                   /* "c++17" or "c++20". */
  int fast_math;
  int check;
  const hyb_header* headers;
  size_t header_count;
} hyb_source;

hyb_status hyb_compile(hyb_context* context, const hyb_source* source, hyb_module** module);
/* The compiler's warnings. They last as long as the module. */
const char* hyb_module_log(const hyb_module* module);
/* As the source spells it: "matmul<float, 16>". Without a name, the only one. */
hyb_status hyb_module_kernel(hyb_module* module, const char* name, hyb_kernel** kernel);
hyb_status hyb_module_variable(hyb_module* module, const char* name, hyb_buffer** buffer);
void hyb_module_release(hyb_module* module);
void hyb_kernel_release(hyb_kernel* kernel);

/* Buffers. They are counted in bytes, and new ones read as zeros. Only a read and the first address wait. */

hyb_status hyb_allocate(hyb_context* context, size_t bytes, hyb_buffer** buffer);
/* Memory that is this process's too, at `*data`, while the buffer lives. Needs a server on a Unix socket. */
hyb_status hyb_allocate_shared(hyb_context* context, size_t bytes, hyb_buffer** buffer, void** data);
hyb_status hyb_buffer_slice(hyb_buffer* buffer, size_t offset, size_t bytes, hyb_buffer** slice);
size_t hyb_buffer_size(const hyb_buffer* buffer);
hyb_status hyb_buffer_address(hyb_buffer* buffer, uint64_t* address);
hyb_status hyb_buffer_write(hyb_buffer* buffer, const void* data, size_t bytes, hyb_queue* queue);
hyb_status hyb_buffer_read(hyb_buffer* buffer, void* data, size_t bytes, hyb_queue* queue);
/* Repeats a pattern of 1, 2, 4 or 8 bytes. */
hyb_status hyb_buffer_fill(hyb_buffer* buffer, const void* pattern, size_t bytes, hyb_queue* queue);
hyb_status hyb_buffer_copy(hyb_buffer* source, hyb_buffer* target, hyb_queue* queue);
void hyb_buffer_release(hyb_buffer* buffer);

/* Launches. They return at once; if the server refuses one, this thread's next wait says so. */

typedef enum hyb_argument_kind {
  HYB_INTEGER = 1, /* These three become the type that the kernel declares, if they fit. */
  HYB_UNSIGNED,
  HYB_REAL,
  HYB_BUFFER, /* NULL is a null pointer. */
  HYB_BYTES,  /* A struct or an array. */
  HYB_INPUT   /* In a graph's step: what each replay is given at the position `unsigned_integer`. */
} hyb_argument_kind;

typedef struct hyb_argument {
  int kind; /* A hyb_argument_kind. */
  union {
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    hyb_buffer* buffer;
    const void* data;
  } value;
  size_t bytes;     /* Of `data`. */
  const char* name; /* "n" or "settings.scale". Without one, the parameter at the argument's own position. */
} hyb_argument;

/* An extent of all zeros is left to the server. In any other, x must be positive, and a y or z of 0 is 1. */
typedef struct hyb_launch_options {
  uint32_t grid[3];    /* In blocks. */
  uint32_t threads[3]; /* Instead of `grid`. With neither, the longest buffer's elements. */
  uint32_t block[3];
  uint32_t cluster[3];
  size_t shared_bytes;
  const hyb_argument* constants; /* Specialisation constants: numbers, each with its name or decimal id. */
  size_t constant_count;
  hyb_queue* queue;
  uint32_t time_limit_ms;
  hyb_buffer* grid_buffer; /* Instead of `grid`: three uint32_t, read when the launch's turn comes. */
} hyb_launch_options;

hyb_status hyb_launch(hyb_kernel* kernel, const hyb_launch_options* options, const hyb_argument* arguments,
                      size_t count);
/* With a CUDA kernel's parameters as the bytes of one struct. The options must give the grid or the threads. */
hyb_status hyb_launch_with_block(hyb_kernel* kernel, const hyb_launch_options* options, const void* arguments,
                                 size_t bytes);

/* Queues and events */

hyb_status hyb_queue_create(hyb_context* context, hyb_queue** queue);
hyb_status hyb_queue_default(hyb_context* context, hyb_queue** queue);
/* These three need a queue. */
hyb_status hyb_queue_synchronize(hyb_queue* queue);
hyb_status hyb_queue_record(hyb_queue* queue, hyb_event** event);
hyb_status hyb_queue_after(hyb_queue* queue, hyb_event* event);
void hyb_queue_release(hyb_queue* queue);

hyb_status hyb_event_done(hyb_event* event, int* done);
hyb_status hyb_event_wait(hyb_event* event);
/* Waits for both. */
hyb_status hyb_event_since(hyb_event* event, hyb_event* earlier, int64_t* nanoseconds);
void hyb_event_release(hyb_event* event);

/* Graphs. One thread at a time may add to a list of steps. */

hyb_status hyb_steps_create(hyb_steps** steps);
hyb_status hyb_steps_launch(hyb_steps* steps, hyb_kernel* kernel, const hyb_launch_options* options,
                            const hyb_argument* arguments, size_t count);
hyb_status hyb_steps_copy(hyb_steps* steps, hyb_buffer* source, hyb_buffer* target);
hyb_status hyb_steps_fill(hyb_steps* steps, hyb_buffer* buffer, const void* pattern, size_t bytes);
void hyb_steps_release(hyb_steps* steps);

hyb_status hyb_graph_record(hyb_context* context, const hyb_steps* steps, hyb_graph** graph);
hyb_status hyb_graph_replay(hyb_graph* graph, const hyb_argument* inputs, size_t count, hyb_queue* queue);
void hyb_graph_release(hyb_graph* graph);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif /* HYB_HYB_C_H_ */
