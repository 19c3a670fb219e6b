/* gst_probe PIPELINE [meta] [hoard] [realtime]: plays a pipeline, and prints a line of JSON for each buffer
 * that reaches the element named "sink". meta      the sink says that it takes GstVideoMeta hoard     every
 * buffer is kept realtime  the pipeline runs on CLOCK_REALTIME Lines on standard input: pause, play, restart,
 * "caps CAPS" for the element named "filter", and release, which ends the hoarding and fails if a kept buffer
 * has changed. */
#include <gst/video/video.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  GstBuffer* buffer;
  char* checksum;
} Kept;

static GstElement* pipeline;
static gboolean takes_meta;
static gint hoarding;
static GAsyncQueue* hoard;

static gboolean is_in_ring(const void* address) {
  FILE* maps = fopen("/proc/self/maps", "r");
  gboolean found = FALSE;
  for (char line[1024]; !found && fgets(line, sizeof line, maps);) {
    uintptr_t from = 0;
    uintptr_t to = 0;
    found = sscanf(line, "%" SCNxPTR "-%" SCNxPTR, &from, &to) == 2 && from <= (uintptr_t)address &&
            (uintptr_t)address < to && strstr(line, "memfd:framecast");
  }
  fclose(maps);
  return found;
}

static char* checksum_of(GstBuffer* buffer, gboolean* in_ring) {
  GstMapInfo map;
  gst_buffer_map(buffer, &map, GST_MAP_READ);
  char* checksum = g_compute_checksum_for_data(G_CHECKSUM_MD5, map.data, map.size);
  if (in_ring) *in_ring = is_in_ring(map.data);
  gst_buffer_unmap(buffer, &map);
  return checksum;
}

static void describe(GstPad* pad, GstBuffer* buffer) {
  gboolean in_ring = FALSE;
  char* checksum = checksum_of(buffer, &in_ring);
  GstCaps* caps = gst_pad_get_current_caps(pad);
  char* caps_text = gst_caps_to_string(caps);
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  GstQuery* query = gst_query_new_latency();
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  if (gst_pad_peer_query(pad, query)) gst_query_parse_latency(query, &live, &least, &most);

  printf(
      "{\"caps\": \"%s\", \"md5\": \"%s\", \"in_ring\": %d, \"read_only\": %d, \"discont\": %d, \"tff\": "
      "%d, ",
      caps_text, checksum, in_ring, GST_MEMORY_IS_READONLY(gst_buffer_peek_memory(buffer, 0)),
      GST_BUFFER_IS_DISCONT(buffer), GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF));
  if (meta) {
    printf("\"strides\": [%d, %d], \"offsets\": [%zu, %zu], ", meta->stride[0], meta->stride[1],
           meta->offset[0], meta->offset[1]);
  }
  printf("\"live\": %d, \"latency\": [%" PRIu64 ", %" PRIu64 "], ", live, least, most);
  printf("\"sequence\": %" PRIu64 ", \"pts\": %" PRIu64 ", \"duration\": %" PRIu64 ", \"base\": %" PRIu64
         "}\n",
         GST_BUFFER_OFFSET(buffer), GST_BUFFER_PTS(buffer), GST_BUFFER_DURATION(buffer),
         gst_element_get_base_time(pipeline));
  fflush(stdout);

  if (g_atomic_int_get(&hoarding)) {
    Kept* kept = g_new(Kept, 1);
    *kept = (Kept){gst_buffer_ref(buffer), g_strdup(checksum)};
    g_async_queue_push(hoard, kept);
  }
  gst_query_unref(query);
  gst_caps_unref(caps);
  g_free(caps_text);
  g_free(checksum);
}

static GstPadProbeReturn on_data(GstPad* pad, GstPadProbeInfo* info, G_GNUC_UNUSED gpointer unused) {
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    describe(pad, info->data);
  } else if (takes_meta && GST_QUERY_TYPE(info->data) == GST_QUERY_ALLOCATION) {
    gst_query_add_allocation_meta(info->data, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
  }
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply on_message(G_GNUC_UNUSED GstBus* bus, GstMessage* message,
                                  G_GNUC_UNUSED gpointer unused) {
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) return GST_BUS_PASS;
  GError* error = NULL;
  gst_message_parse_error(message, &error, NULL);
  fprintf(stderr, "%s\n", error->message);
  _Exit(1);
}

static void release(void) {
  g_atomic_int_set(&hoarding, FALSE);
  for (Kept* kept = NULL; (kept = g_async_queue_try_pop(hoard)); g_free(kept)) {
    char* checksum = checksum_of(kept->buffer, NULL);
    g_assert_cmpstr(checksum, ==, kept->checksum);
    g_free(checksum);
    g_free(kept->checksum);
    gst_buffer_unref(kept->buffer);
  }
}

int main(int argc, char** argv) {
  gst_init(NULL, NULL);
  if (argc < 2) return 2;
  GError* error = NULL;
  pipeline = gst_parse_launch(argv[1], &error);
  g_assert_no_error(error);
  const char* const* words = (const char* const*)argv + 2;
  takes_meta = g_strv_contains(words, "meta");
  hoarding = g_strv_contains(words, "hoard");
  hoard = g_async_queue_new();
  if (g_strv_contains(words, "realtime")) {
    gst_pipeline_use_clock(GST_PIPELINE(pipeline),
                           g_object_new(GST_TYPE_SYSTEM_CLOCK, "clock-type", GST_CLOCK_TYPE_REALTIME, NULL));
  }
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), on_message, NULL, NULL);
  gst_pad_add_probe(gst_element_get_static_pad(gst_bin_get_by_name(GST_BIN(pipeline), "sink"), "sink"),
                    GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, on_data, NULL, NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);

  for (char line[1024]; fgets(line, sizeof line, stdin);) {
    g_strchomp(line);
    if (g_str_equal(line, "release")) {
      release();
    } else if (g_str_has_prefix(line, "caps ")) {
      gst_util_set_object_arg(G_OBJECT(gst_bin_get_by_name(GST_BIN(pipeline), "filter")), "caps", line + 5);
    } else {
      if (g_str_equal(line, "restart")) gst_element_set_state(pipeline, GST_STATE_NULL);
      gst_element_set_state(pipeline, g_str_equal(line, "pause") ? GST_STATE_PAUSED : GST_STATE_PLAYING);
    }
    fprintf(stderr, "did %s\n", line);
  }
  return 0;
}
