/* Usage: c_client STREAM STREAM
 * Prints a frame of the first stream, its state, a matched set of both, and the status, as a line of JSON
 * each. It is also built against every release, so it uses only what the first release had. */
#include <framecast/framecast.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t kPatienceNs = 30000000000;

/* A library that overruns a struct writes into the guard that follows it. */
enum { kGuardWords = 64 };
static const uint64_t kGuardWord = 0xA5A5A5A5A5A5A5A5;
typedef struct {
  uint64_t words[kGuardWords];
} Guard;

static void fail(const char* why) {
  fprintf(stderr, "c_client: %s\n", why);
  _Exit(1);
}

static void check(framecast_result result) {
  if (result == FRAMECAST_TIMEOUT) fail("no frame came");
  if (result != FRAMECAST_OK) fail(framecast_error_message());
}

static Guard make_guard(void) {
  Guard guard;
  for (int i = 0; i < kGuardWords; ++i) guard.words[i] = kGuardWord;
  return guard;
}

static void check_guard(const Guard* guard) {
  for (int i = 0; i < kGuardWords; ++i) {
    if (guard->words[i] != kGuardWord) fail("the library wrote past the end of a struct");
  }
}

static void print_frame(const framecast_frame* frame) {
  struct {
    framecast_frame_info info;
    Guard guard;
  } guarded = {{.struct_size = sizeof(framecast_frame_info)}, make_guard()};
  check(framecast_frame_get_info(frame, &guarded.info));
  check_guard(&guarded.guard);

  const framecast_frame_info* info = &guarded.info;
  printf("{\"format\": \"%s\", \"width\": %u, \"height\": %u, ", info->format, info->width, info->height);
  printf("\"timestamp_ns\": %" PRId64 ", ", info->timestamp_ns);
  printf("\"driver_sequence\": %" PRIu64 ", ", info->driver_sequence);
  printf("\"struct_size\": %u, \"sizeof\": %zu, \"pixels\": \"", info->struct_size, sizeof *info);
  const framecast_plane plane = info->planes[0];
  for (size_t y = 0; y < plane.rows; ++y) {
    const uint8_t* row = framecast_frame_data(frame) + plane.offset + y * plane.stride;
    for (size_t x = 0; x < plane.row_bytes; ++x) printf("%02x", row[x]);
  }
  puts("\"}");
}

static void print_state(const framecast_subscriber* subscriber) {
  struct {
    framecast_state state;
    Guard guard;
  } guarded = {{.struct_size = sizeof(framecast_state)}, make_guard()};
  check(framecast_get_state(subscriber, &guarded.state));
  check_guard(&guarded.guard);
  printf("\"%s\"\n", guarded.state.name);
}

static void print_frame_and_state(const char* stream) {
  framecast_subscriber* subscriber = NULL;
  check(framecast_subscribe(stream, NULL, 0, &subscriber));
  framecast_frame* frame = NULL;
  check(framecast_next(subscriber, kPatienceNs, &frame));
  print_frame(frame);
  framecast_frame_release(frame);
  print_state(subscriber);
  framecast_close(subscriber);
}

static void print_whole_set(const char* const streams[2]) {
  const framecast_option tolerance = {"tolerance", "0.005"};
  framecast_group* group = NULL;
  check(framecast_group_subscribe(streams, 2, &tolerance, 1, &group));
  framecast_frame* frames[2] = {NULL, NULL};
  while (!frames[0] || !frames[1]) {
    for (int i = 0; i < 2; ++i) framecast_frame_release(frames[i]);
    check(framecast_group_next(group, kPatienceNs, frames));
  }
  for (int i = 0; i < 2; ++i) {
    print_frame(frames[i]);
    framecast_frame_release(frames[i]);
  }
  framecast_group_close(group);
}

static void print_status(void) {
  char* json = NULL;
  check(framecast_status(NULL, &json));
  puts(json);
  framecast_free(json);
}

int main(int argc, char** argv) {
  if (argc != 3) fail("give two streams");
  const char* const streams[2] = {argv[1], argv[2]};
  print_frame_and_state(streams[0]);
  print_whole_set(streams);
  print_status();
  return 0;
}
