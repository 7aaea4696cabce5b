// Prints what ddsbridge/internal/ddsc assumes about Cyclone DDS, as the installed headers have it.
#include <stddef.h>
#include <stdio.h>

#include "dds/dds.h"
#include "dds/ddsi/ddsi_domaingv.h"
#include "dds/ddsi/ddsi_entity.h"
#include "dds/ddsi/ddsi_proxy_endpoint.h"
#include "dds/ddsi/ddsi_serdata_pserop.h"
#include "iceoryx_binding_c/enums.h"

#define VALUE(name) printf(#name " %zu\n", (size_t)(name))
#define SIZE(type) printf(#type " %zu\n", sizeof(struct type))
#define OFFSET(type, field) printf(#type "." #field " %zu\n", offsetof(struct type, field))
#define BIT(type, field)                                                               \
  do {                                                                                 \
    static union { struct type value; uint32_t words[sizeof(struct type) / 4]; } one;  \
    one.value.field = 1;                                                               \
    for (size_t i = 0; i < sizeof one / 4; i++)                                        \
      if (one.words[i]) printf(#type ".flags %zu\n" #type ".bit %u\n", 4 * i, one.words[i]); \
  } while (0)

int main(void) {
  OFFSET(ddsi_domaingv, entity_index);
  OFFSET(ddsi_entity_common, gv);
  BIT(ddsi_proxy_writer, is_iceoryx);
  BIT(ddsi_proxy_reader, is_iceoryx);
  SIZE(ddsi_sertype_pserop);
  OFFSET(ddsi_sertype, gv);
  OFFSET(ddsi_sertype_pserop, encoding_format);
  OFFSET(ddsi_serdata, timestamp);
  SIZE(dds_sample_info);
  OFFSET(dds_sample_info, publication_handle);
  OFFSET(dds_builtintopic_endpoint, qos);
  VALUE(DDSI_EK_PROXY_WRITER);
  VALUE(DDSI_EK_PROXY_READER);
  VALUE(ListenerResult_SUCCESS);
}
