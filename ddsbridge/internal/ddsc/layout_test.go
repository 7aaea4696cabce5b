package ddsc

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"unsafe"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestLayout(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), testenv.Peer(t, "ddslayout")).Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := Load(); err != nil {
		t.Fatal(err)
	}
	ours := map[string]any{
		"ddsi_domaingv.entity_index":          offsets.index,
		"ddsi_entity_common.gv":               offsets.globals,
		"ddsi_proxy_writer.flags":             offsets.writerFlags,
		"ddsi_proxy_writer.bit":               offsets.writerBit,
		"ddsi_proxy_reader.flags":             offsets.readerFlags,
		"ddsi_proxy_reader.bit":               offsets.readerBit,
		"ddsi_sertype_pserop":                 unsafe.Sizeof(sertype{}),
		"ddsi_sertype.gv":                     unsafe.Offsetof(sertype{}.globals),
		"ddsi_sertype_pserop.encoding_format": unsafe.Offsetof(sertype{}.parameters),
		"ddsi_serdata.timestamp":              unsafe.Offsetof(serdata{}.timestamp),
		"dds_sample_info":                     unsafe.Sizeof(sampleInfo{}),
		"dds_sample_info.publication_handle":  unsafe.Offsetof(sampleInfo{}.writer),
		"dds_builtintopic_endpoint.qos":       unsafe.Offsetof(builtinEndpoint{}.qos),
		"DDSI_EK_PROXY_WRITER":                kindProxyWriter,
		"DDSI_EK_PROXY_READER":                kindProxyReader,
		"ListenerResult_SUCCESS":              listenerSuccess,
	}
	for name, value := range ours {
		if !strings.Contains("\n"+string(output), fmt.Sprintf("\n%s %d\n", name, value)) {
			t.Errorf("we have %s %d, and the headers:\n%s", name, value, output)
		}
	}
}
