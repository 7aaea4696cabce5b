// A Cyclone DDS publisher or subscriber whose topic, QoS and traffic come from the command line.
//
//   ddspeer pub|sub [KEY=VALUE...]
//
//   topic=rt/test  domain=default  type=blob|plain  typename=NAME
//   depth=10|all  reliability=reliable|best_effort  durability=volatile|transient_local
//   deadline=MS  liveliness=automatic|manual
//   rmw=1          put ROS 2 Humble's ROS_LOCALHOST_ONLY fragment in front, and obey ROS_DOMAIN_ID
//   count=10       samples to send, or to expect before ending (0: until the input closes)
//   size=64        bytes of data in a blob; period=1 is the milliseconds between samples
//   readers=1      readers that a publisher waits for
//   hold=1         wait for a line of input before sending, or before taking
//   probe=1        as hold, but send empty samples meanwhile. A subscriber prints "probed" for the
//                  first and counts none. After that, no sample can be lost to a late connection
//
// Both print "ready shm=0|1" once their endpoint exists, and "matched N" as peers come and go, which
// may be first. A publisher prints "sent N" and stays until its input closes. A subscriber prints
// "got NUMBER SIZE" for each sample and "received N" at the end. Any failure, damaged data included,
// has status 1.
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dds/dds.h"
#include "dds/ddsc/dds_loan_api.h"
#include "ddspeer.h"

#define PROBE UINT32_MAX

static char **arguments;

static const char *option(const char *key, const char *fallback) {
  size_t length = strlen(key);
  for (char **argument = arguments; *argument; argument++)
    if (strncmp(*argument, key, length) == 0 && (*argument)[length] == '=') fallback = *argument + length + 1;
  return fallback;
}

static bool is(const char *key, const char *value) { return strcmp(option(key, ""), value) == 0; }
static int number(const char *key, const char *fallback) { return atoi(option(key, fallback)); }

static dds_return_t must(dds_return_t result, const char *what) {
  if (result < 0) {
    printf("failed to %s: %s\n", what, dds_strretcode(result));
    exit(1);
  }
  return result;
}

static const char *variable(const char *name) { return getenv(name) ? getenv(name) : ""; }

static dds_entity_t participant(void) {
  dds_domainid_t domain = option("domain", NULL) ? (dds_domainid_t)number("domain", NULL) : DDS_DOMAIN_DEFAULT;
  if (is("rmw", "1")) {
    const char *fragment = strcmp(variable("ROS_LOCALHOST_ONLY"), "1") != 0
                               ? ""
                               : "<CycloneDDS><Domain><General><Interfaces><NetworkInterface address=\"127.0.0.1\"/>"
                                 "</Interfaces></General></Domain></CycloneDDS>,";
    char *config = malloc(strlen(fragment) + strlen(variable("CYCLONEDDS_URI")) + 1);
    strcat(strcpy(config, fragment), variable("CYCLONEDDS_URI"));
    domain = (dds_domainid_t)atoi(variable("ROS_DOMAIN_ID"));
    must(dds_create_domain(domain, config), "create the domain");
    free(config);
  }
  return must(dds_create_participant(domain, NULL, NULL), "create the participant");
}

// The durability service follows the history, as it does in the RMW.
static dds_qos_t *endpoint_qos(void) {
  dds_qos_t *qos = dds_create_qos();
  dds_history_kind_t history = is("depth", "all") ? DDS_HISTORY_KEEP_ALL : DDS_HISTORY_KEEP_LAST;
  int depth = history == DDS_HISTORY_KEEP_ALL ? DDS_LENGTH_UNLIMITED : number("depth", "10");
  dds_qset_history(qos, history, depth);
  dds_qset_reliability(qos, is("reliability", "best_effort") ? DDS_RELIABILITY_BEST_EFFORT : DDS_RELIABILITY_RELIABLE, DDS_INFINITY);
  if (is("durability", "transient_local")) {
    dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
    dds_qset_durability_service(qos, 0, history, depth, DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
  }
  if (option("deadline", NULL)) dds_qset_deadline(qos, DDS_MSECS(number("deadline", NULL)));
  if (is("liveliness", "manual")) dds_qset_liveliness(qos, DDS_LIVELINESS_MANUAL_BY_TOPIC, DDS_INFINITY);
  return qos;
}

static void writer_matched(dds_entity_t writer, const dds_publication_matched_status_t status, void *unused) {
  printf("matched %u\n", status.current_count);
}

static void reader_matched(dds_entity_t reader, const dds_subscription_matched_status_t status, void *unused) {
  printf("matched %u\n", status.current_count);
}

// Returns false when the input has closed.
static bool read_line(void) {
  char c;
  while (read(0, &c, 1) == 1)
    if (c == '\n') return true;
  return false;
}

static bool has_input(int wait_ms) { return poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, wait_ms) > 0; }
static bool input_closed(void) { return has_input(0) && !read_line(); }

static void publish(dds_entity_t writer) {
  while (dds_get_matched_subscriptions(writer, NULL, 0) < number("readers", "1")) dds_sleepfor(DDS_MSECS(2));
  if (is("hold", "1")) read_line();
  uint32_t size = (uint32_t)number("size", "64"), count = (uint32_t)number("count", "10"), sent = 0;
  ddspeer_Blob blob = {.data = {._maximum = size, ._length = size, ._buffer = malloc(size + 1)}};
  ddspeer_Plain plain = {.number = PROBE};
  if (is("probe", "1")) {
    while (!has_input(5)) must(dds_write(writer, is("type", "plain") ? (void *)&plain : (void *)&(ddspeer_Blob){.number = PROBE}), "write a probe");
    read_line();
  }
  for (; count ? sent < count : !input_closed(); sent++) {
    blob.number = plain.number = sent;
    memset(blob.data._buffer, (int)sent, size);
    memset(plain.data, (int)sent, sizeof plain.data);
    must(dds_write(writer, is("type", "plain") ? (void *)&plain : (void *)&blob), "write");
    dds_sleepfor(DDS_MSECS(number("period", "1")));
  }
  printf("sent %u\n", sent);
  while (read_line()) {
  }
}

static void report(uint32_t sample, const uint8_t *data, uint32_t size) {
  for (uint32_t i = 0; i < size; i++)
    if (data[i] != (uint8_t)sample) must(DDS_RETCODE_ERROR, "receive intact data");
  printf("got %u %u\n", sample, size);
}

static void subscribe(dds_entity_t reader) {
  if (is("hold", "1")) read_line();
  dds_entity_t waitset = must(dds_create_waitset(dds_get_participant(reader)), "create a wait set");
  must(dds_waitset_attach(waitset, dds_create_readcondition(reader, DDS_ANY_STATE), 0), "attach the reader");
  int count = number("count", "10"), received = 0, probes = 0;
  while (count ? received < count : !input_closed()) {
    void *sample = NULL;
    dds_sample_info_t info;
    if (must(dds_take(reader, &sample, &info, 1, 1), "take") == 0) {
      dds_waitset_wait(waitset, NULL, 0, DDS_MSECS(50));
      continue;
    }
    if (info.valid_data && *(uint32_t *)sample == PROBE) {
      if (probes++ == 0) puts("probed");
      info.valid_data = false;
    }
    if (info.valid_data && is("type", "plain")) {
      const ddspeer_Plain *plain = sample;
      report(plain->number, plain->data, sizeof plain->data);
    } else if (info.valid_data) {
      const ddspeer_Blob *blob = sample;
      report(blob->number, blob->data._buffer, blob->data._length);
    }
    received += info.valid_data;
    dds_return_loan(reader, &sample, 1);
  }
  printf("received %d\n", received);
}

int main(int argc, char **argv) {
  bool publishes = argc > 1 && strcmp(argv[1], "pub") == 0;
  if (!publishes && (argc < 2 || strcmp(argv[1], "sub") != 0)) {
    fputs("usage: ddspeer pub|sub [KEY=VALUE...]\n", stderr);
    return 2;
  }
  arguments = argv + 2;
  setvbuf(stdout, NULL, _IOLBF, 0);

  dds_topic_descriptor_t type = is("type", "plain") ? ddspeer_Plain_desc : ddspeer_Blob_desc;
  type.m_typename = option("typename", type.m_typename);
  dds_entity_t node = participant();
  dds_entity_t topic = must(dds_create_topic(node, &type, option("topic", "rt/test"), NULL, NULL), "create the topic");
  dds_listener_t *listener = dds_create_listener(NULL);
  dds_lset_publication_matched(listener, writer_matched);
  dds_lset_subscription_matched(listener, reader_matched);
  dds_entity_t endpoint = must((publishes ? dds_create_writer : dds_create_reader)(node, topic, endpoint_qos(), listener), "create the endpoint");
  printf("ready shm=%d\n", dds_is_shared_memory_available(endpoint));
  (publishes ? publish : subscribe)(endpoint);
  return must(dds_delete(DDS_CYCLONEDDS_HANDLE), "shut down");
}
