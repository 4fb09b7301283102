/* Uses each part of the C API, and prints what it sees. */
#include <hyb/hyb_c.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) ((call) == HYB_OK ? (void)0 : (printf("%s: %s\n", #call, hyb_error_message()), exit(1)))

static void Print(void* user, const char* text, size_t length) { printf("%s%.*s", (char*)user, (int)length, text); }

static void Show(hyb_buffer* buffer) {
  int values[4];
  OK(hyb_buffer_read(buffer, values, sizeof values, NULL));
  printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}

static void Refused(hyb_status status) { printf("%d %d %s\n", status, hyb_error_failed(), hyb_error_message()); }

int main(void) {
  const hyb_source source = {.text =
                                 "#include \"bias.h\"\n"
                                 "__global__ void add(int by, int* x) { x[threadIdx.x] += by * N + bias; }"
                                 "__global__ void stop() { printf(\"bye\\n\"); __trap(); }",
                             .defines = (const char*[]){"N=10", NULL},
                             .headers = &(hyb_header){"bias.h", "__device__ int bias;"},
                             .header_count = 1};
  hyb_context* context;
  hyb_module* module;
  hyb_kernel *add, *stop;
  hyb_buffer *data, *half, *bias, *shared;
  void* mapped;
  OK(hyb_connect(&(hyb_connect_options){.print = Print, .user = "> "}, &context));
  puts(hyb_context_device(context));
  hyb_device device;
  OK(hyb_context_describe(context, &device));
  printf("%s %s %u\n", device.id, device.kind, device.block_threads);
  OK(hyb_compile(context, &source, &module));
  OK(hyb_module_kernel(module, "add", &add));
  OK(hyb_module_kernel(module, "stop", &stop));
  OK(hyb_module_variable(module, "bias", &bias));
  hyb_module_release(module);
  OK(hyb_allocate(context, 16, &data));
  OK(hyb_buffer_slice(data, 8, 8, &half));
  OK(hyb_buffer_fill(data, &(int){1}, 4, NULL));
  OK(hyb_buffer_write(bias, &(int){100}, 4, NULL));

  hyb_queue *first, *second;
  hyb_event *start, *end;
  int64_t nanoseconds;
  OK(hyb_queue_default(context, &first));
  OK(hyb_queue_create(context, &second));
  OK(hyb_queue_record(first, &start));
  OK(hyb_queue_after(second, start));
  hyb_argument arguments[] = {{HYB_BUFFER, {.buffer = half}, .name = "x"}, {HYB_INTEGER, {.integer = 2}, .name = "by"}};
  OK(hyb_launch(add, &(hyb_launch_options){.block = {2}, .queue = second}, arguments, 2));
  OK(hyb_queue_record(second, &end));
  OK(hyb_event_since(end, start, &nanoseconds));
  printf("%d\n", nanoseconds > 0);
  Show(data);

  const hyb_launch_options one = {.grid = {1}, .block = {1}};
  struct {
    int by;
    uint64_t x;
  } block = {3};
  OK(hyb_buffer_address(data, &block.x));
  OK(hyb_launch_with_block(add, &one, &block, sizeof block));
  Show(data);

  hyb_steps* steps;
  hyb_graph* graph;
  OK(hyb_allocate_shared(context, 16, &shared, &mapped));
  OK(hyb_steps_create(&steps));
  OK(hyb_steps_fill(steps, data, &(char){0}, 1));
  OK(hyb_steps_launch(steps, add, &one, (hyb_argument[]){{HYB_INPUT}, {HYB_BUFFER, {.buffer = data}}}, 2));
  OK(hyb_steps_copy(steps, data, shared));
  OK(hyb_graph_record(context, steps, &graph));
  OK(hyb_graph_replay(graph, &(hyb_argument){HYB_BYTES, {.data = &(int){5}}, 4}, 1, NULL));
  OK(hyb_context_synchronize(context));
  printf("%d\n", *(int*)mapped);

  Refused(hyb_buffer_copy(data, half, NULL));
  Refused(hyb_launch(NULL, NULL, NULL, 0));
  Refused(hyb_launch(add, NULL, &(hyb_argument){0}, 1));
  OK(hyb_launch(stop, &one, NULL, 0));
  const hyb_status status = hyb_queue_synchronize(first);
  printf("%d %d\n", status, hyb_error_failed());

  hyb_context_release(context);
  hyb_graph_release(graph);
  hyb_steps_release(steps);
  hyb_event_release(start);
  hyb_event_release(end);
  hyb_queue_release(first);
  hyb_queue_release(second);
  hyb_kernel_release(add);
  hyb_kernel_release(stop);
  hyb_buffer_release(data);
  hyb_buffer_release(half);
  hyb_buffer_release(bias);
  hyb_buffer_release(shared);
  hyb_buffer_release(NULL);
  return 0;
}
