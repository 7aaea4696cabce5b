// Preloaded into a Cyclone DDS C program, this makes it fill and read chunks as rmw_cyclonedds does:
// with the four-byte CDR header, which Cyclone's own type support leaves out. Types must have no key
// and no 8-byte member.
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dds/dds.h"
#include "dds/ddsi/ddsi_cdrstream.h"
#include "dds/ddsi/ddsi_serdata_default.h"
#include "dds/ddsi/ddsi_shm_transport.h"

static const unsigned char header[4] = {0, 1, 0, 0};
static struct ddsi_sertype_ops plain_type;
static struct ddsi_serdata_ops plain_data;

static size_t framed_size(const struct ddsi_sertype *type, const void *sample) {
  return sizeof header + plain_type.get_serialized_size(type, sample);
}

static bool framed_write(const struct ddsi_sertype *type, const void *sample, void *chunk, size_t size) {
  memcpy(chunk, header, sizeof header);
  return plain_type.serialize_into(type, sample, (char *)chunk + sizeof header, size - sizeof header);
}

static bool framed_read(const struct ddsi_serdata *data, void *sample, void **buffer, void *limit) {
  if (!data->iox_chunk || shm_get_data_state(data->iox_chunk) != IOX_CHUNK_CONTAINS_SERIALIZED_DATA)
    return plain_data.to_sample(data, sample, buffer, limit);
  dds_istream_t stream;
  uint32_t size = iceoryx_header_from_chunk(data->iox_chunk)->data_size;
  dds_istream_init(&stream, size - sizeof header, (char *)data->iox_chunk + sizeof header, 1);
  dds_stream_read_sample(&stream, sample, (const struct ddsi_sertype_default *)data->type);
  return memcmp(data->iox_chunk, header, sizeof header) == 0;
}

static void *writable(const void *table, size_t size) {
  uintptr_t start = (uintptr_t)table & -(uintptr_t)getpagesize();
  if (mprotect((void *)start, (uintptr_t)table + size - start, PROT_READ | PROT_WRITE) != 0) _exit(3);
  return (void *)table;
}

__attribute__((constructor)) static void install(void) {
  struct ddsi_sertype_ops *type = writable(&ddsi_sertype_ops_default, sizeof *type);
  struct ddsi_serdata_ops *data = writable(&ddsi_serdata_ops_cdr_nokey, sizeof *data);
  plain_type = *type, plain_data = *data;
  type->get_serialized_size = framed_size, type->serialize_into = framed_write, data->to_sample = framed_read;
}
