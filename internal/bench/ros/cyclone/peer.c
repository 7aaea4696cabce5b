// The Cyclone DDS side of "shmctl bench ros": peer ping|echo small|large|image MILLISECONDS
//
// It takes the fastest ways that Cyclone has. POD messages are loaned, and read in their chunk as
// rmw_cyclonedds reads them. All work is done in the reader's listener, so a message costs one
// wake-up where a wait set or a ROS executor would cost two.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "dds/dds.h"
#include "dds/ddsc/dds_loan_api.h"
#include "dds/ddsi/ddsi_serdata.h"
#include "peer.h"

enum { WARM_UP = 5, LEAST = 15, MOST = 1 << 20, WIDTH = 1920, HEIGHT = 1080 };

static dds_entity_t writer;
static bool pings, is_image;
static bench_Image image = {.cdr_header = 0x100, .frame_id = "camera", .height = HEIGHT, .width = WIDTH, .encoding = "rgb8", .step = 3 * WIDTH};
static void *spare; // a POD message, when there is no loan
static int64_t length, started, sent_at, times[MOST];
static _Atomic uint32_t expected;

static int64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static dds_return_t must(dds_return_t result) {
  if (result < 0) {
    fprintf(stderr, "Cyclone DDS says %s\n", dds_strretcode(result));
    _exit(1);
  }
  return result;
}

static void send_number(uint32_t number) {
  void *sample = is_image ? &image : spare;
  if (!is_image && dds_is_loan_available(writer)) must(dds_loan_sample(writer, &sample));
  *(is_image ? &image.number : (uint32_t *)sample) = number;
  must(dds_write(writer, sample));
}

static bool take_number(dds_entity_t reader, uint32_t *number) {
  dds_sample_info_t info;
  if (!is_image && dds_is_loan_available(reader)) {
    struct ddsi_serdata *data;
    if (must(dds_takecdr(reader, &data, 1, &info, DDS_ANY_STATE)) == 0) return false;
    if (info.valid_data) *number = *(uint32_t *)data->iox_chunk;
    ddsi_serdata_unref(data);
    return info.valid_data;
  }
  static bench_Image received; // reused, so that its pixels are allocated once
  static bench_Large plain;
  void *sample = is_image ? (void *)&received : (void *)&plain;
  if (must(dds_take(reader, &sample, &info, 1, 1)) == 0 || !info.valid_data) return false;
  *number = is_image ? received.number : plain.number;
  return true;
}

static int ascending(const void *a, const void *b) { return (*(int64_t *)a > *(int64_t *)b) - (*(int64_t *)a < *(int64_t *)b); }

static void finish_round(uint32_t round) {
  int64_t ended = now();
  if (round <= WARM_UP) {
    started = ended;
  } else {
    size_t count = round - WARM_UP;
    times[count - 1] = (ended - sent_at) / 2;
    if (count == MOST || (count >= LEAST && ended - started > length)) {
      qsort(times, count, sizeof *times, ascending);
      dprintf(1, "median_ns=%lld p99_ns=%lld\n", (long long)times[count / 2], (long long)times[count * 99 / 100]);
      _exit(0);
    }
  }
  expected = round + 1;
  sent_at = now();
  send_number(round + 1);
}

static void on_data(dds_entity_t reader, void *unused) {
  for (uint32_t number = 0; take_number(reader, &number);) {
    if (!pings) send_number(number);
    else if (number == expected) finish_round(number);
  }
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  pings = strcmp(argv[1], "ping") == 0;
  is_image = strcmp(argv[2], "image") == 0;
  length = DDS_MSECS(atoll(argv[3]));
  dds_topic_descriptor_t type = is_image ? bench_Image_desc : strcmp(argv[2], "small") == 0 ? bench_Small_desc : bench_Large_desc;
  if (is_image) type.m_typename = "sensor_msgs::msg::dds_::Image_";
  spare = calloc(1, sizeof(bench_Large));
  image.data._length = 3 * WIDTH * HEIGHT;
  image.data._buffer = memset(malloc(image.data._length), 1, image.data._length);

  dds_entity_t participant = must(dds_create_participant(DDS_DOMAIN_DEFAULT, NULL, NULL));
  dds_entity_t out = must(dds_create_topic(participant, &type, pings ? "rt/ping" : "rt/pong", NULL, NULL));
  dds_entity_t in = must(dds_create_topic(participant, &type, pings ? "rt/pong" : "rt/ping", NULL, NULL));
  dds_qos_t *qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_INFINITY);
  dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, 1);
  dds_listener_t *listener = dds_create_listener(NULL);
  dds_lset_data_available(listener, on_data);
  writer = must(dds_create_writer(participant, out, qos, NULL));
  must(dds_create_reader(participant, in, qos, listener));
  // Round 0 is repeated until discovery lets it come back.
  for (;;) {
    dds_sleepfor(DDS_MSECS(100));
    if (pings && expected == 0 && dds_get_matched_subscriptions(writer, NULL, 0) > 0) send_number(0);
  }
}
