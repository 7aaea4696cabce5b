// Latched Cyclone DDS topics in the shapes that ddspeer does not have.
//
//   latcher plain|keyed STEP...
//
// The steps, in order: "write" makes a writer of depth 3, or uses it, and writes the next number; "read" makes
// a reader. It then prints "ready shm=1", and "got NUMBER " for each sample until its input closes.
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "dds/dds.h"
#include "dds/ddsc/dds_loan_api.h"
#include "latcher.h"

int main(int count, char **args) {
  setlinebuf(stdout);
  bool keyed = strcmp(args[1], "keyed") == 0;
  dds_entity_t participant = dds_create_participant(DDS_DOMAIN_DEFAULT, NULL, NULL), writer = 0, reader = 0;
  dds_entity_t topic = dds_create_topic(participant, keyed ? &Keyed_desc : &Plain_desc, "rt/latched", NULL, NULL);
  dds_qos_t *qos = dds_create_qos();
  dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(1));
  dds_qset_durability(qos, DDS_DURABILITY_TRANSIENT_LOCAL);
  dds_qset_durability_service(qos, 0, DDS_HISTORY_KEEP_LAST, 3, -1, -1, -1);
  dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, 10);
  for (uint32_t i = 2, number = 0; i < (uint32_t)count; i++) {
    if (strcmp(args[i], "read") == 0) {
      reader = dds_create_reader(participant, topic, qos, NULL);
      continue;
    }
    if (!writer) writer = dds_create_writer(participant, topic, qos, NULL);
    if (dds_write(writer, keyed ? (void *)&(Keyed){"key", number} : (void *)&(Plain){number}) != DDS_RETCODE_OK) return 1;
    number++;
  }
  printf("ready shm=%d\n", dds_is_shared_memory_available(reader ? reader : writer));

  while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 5) == 0) {
    void *sample = NULL;
    dds_sample_info_t info;
    for (; reader && dds_take(reader, &sample, &info, 1, 1) == 1; sample = NULL) {
      if (info.valid_data) printf("got %u \n", keyed ? ((Keyed *)sample)->number : ((Plain *)sample)->number);
      dds_return_loan(reader, &sample, 1);
    }
  }
}
