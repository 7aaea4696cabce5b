// A Cyclone DDS endpoint that holds on to as many chunks as it is told to.
//
//   hoarder pub|sub TOPIC DEPTH volatile|transient_local
//
// It prints "ready", then answers each line of its input with "done" or "refused":
//
//   write COUNT BYTES   publish COUNT samples whose serialized length is BYTES
//   match COUNT         wait until COUNT publishers are known
//   cache COUNT         wait until COUNT samples are in the reader's cache
//   hold COUNT          take COUNT samples and never give them back

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <dds/dds.h>
#include <dds/ddsi/ddsi_serdata.h>

#include "hoarder.h"

enum { MOST_SAMPLES = 1024, CDR_OVERHEAD = 8 };

static bool write_samples(dds_entity_t writer, int count, int bytes) {
  hoarder_Blob blob = {.data = {._length = bytes - CDR_OVERHEAD, ._buffer = calloc(bytes, 1)}};
  while (count > 0 && dds_write(writer, &blob) == DDS_RETCODE_OK) count--;
  free(blob.data._buffer);
  return count == 0;
}

static int matched(dds_entity_t reader) { return dds_get_matched_publications(reader, NULL, 0); }

// Samples stay serialized, since decoding one would let go of its chunk.
static struct ddsi_serdata *samples[MOST_SAMPLES];
static dds_sample_info_t infos[MOST_SAMPLES];

static int cached(dds_entity_t reader) {
  int count = dds_readcdr(reader, samples, MOST_SAMPLES, infos, DDS_ANY_STATE);
  for (int i = 0; i < count; i++) ddsi_serdata_unref(samples[i]);
  return count;
}

static bool await(int (*measure)(dds_entity_t), dds_entity_t reader, int count) {
  while (measure(reader) < count) dds_sleepfor(DDS_MSECS(1));
  return true;
}

static bool hold(dds_entity_t reader, int count) {
  return await(cached, reader, count) && dds_takecdr(reader, samples, count, infos, DDS_ANY_STATE) == count;
}

int main(int argc, char **argv) {
  if (argc != 5) return 2;
  int depth = atoi(argv[3]);
  dds_qos_t *qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_INFINITY);
  dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, depth);
  if (strcmp(argv[4], "transient_local") == 0) {
    dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
    dds_qset_durability_service(qos, 0, DDS_HISTORY_KEEP_LAST, depth, -1, -1, -1);
  }
  dds_entity_t participant = dds_create_participant(DDS_DOMAIN_DEFAULT, NULL, NULL);
  dds_entity_t topic = dds_create_topic(participant, &hoarder_Blob_desc, argv[2], NULL, NULL);
  dds_entity_t endpoint = strcmp(argv[1], "pub") == 0 ? dds_create_writer(participant, topic, qos, NULL)
                                                      : dds_create_reader(participant, topic, qos, NULL);
  if (endpoint < 0 || !dds_is_shared_memory_available(endpoint)) {
    fprintf(stderr, "no endpoint with shared memory\n");
    return 1;
  }

  setlinebuf(stdout);
  puts("ready");
  char line[128];
  while (fgets(line, sizeof line, stdin)) {
    int count, bytes;
    bool done = false;
    if (sscanf(line, "write %d %d", &count, &bytes) == 2) done = write_samples(endpoint, count, bytes);
    if (sscanf(line, "match %d", &count) == 1) done = await(matched, endpoint, count);
    if (sscanf(line, "cache %d", &count) == 1) done = await(cached, endpoint, count);
    if (sscanf(line, "hold %d", &count) == 1) done = hold(endpoint, count);
    puts(done ? "done" : "refused");
  }
  return 0;
}
