package ddsc

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// An image is what the library's file says about the library in memory.
type image struct {
	base pointer
	// iceoryxSlots maps offsets in the global offset table to the iceoryx functions they lead to.
	iceoryxSlots map[uint64]string
	// The loader makes this range read-only once it has filled it in.
	sealedFrom, sealedTo uint64
	// The build options that move fields which we read.
	security, typeDiscovery, sourceSpecificMulticast bool
}

// readImage reads the library that holds an address.
func readImage(address uintptr) (*image, error) {
	var found struct { // Dl_info
		path *byte
		base pointer
		_    [2]uintptr
	}
	var dladdr func(address uintptr, info pointer) int32
	purego.RegisterLibFunc(&dladdr, purego.RTLD_DEFAULT, "dladdr")
	if dladdr(address, pointer(&found)) == 0 {
		return nil, errors.New("its file cannot be found")
	}
	file, err := elf.Open(unix.BytePtrToString(found.path))
	if err != nil {
		return nil, err
	}
	defer file.Close()

	im := &image{base: found.base}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_GNU_RELRO {
			im.sealedFrom, im.sealedTo = segment.Vaddr, segment.Vaddr+segment.Memsz
		}
	}
	if err := im.findOptions(file); err != nil {
		return nil, err
	}
	return im, im.findIceoryxSlots(file)
}

// findOptions looks for the names of discovery parameters, which are compiled in with their option.
func (im *image) findOptions(file *elf.File) error {
	section := file.Section(".rodata")
	if section == nil {
		return errors.New("it has no section headers")
	}
	constants, err := section.Data()
	has := func(name string) bool { return bytes.Contains(constants, []byte(name+"\x00")) }
	im.security, im.typeDiscovery = has("ENDPOINT_SECURITY_INFO"), has("TYPE_INFORMATION")
	im.sourceSpecificMulticast = has("READER_FAVOURS_SSM")
	return err
}

func (im *image) findIceoryxSlots(file *elf.File) error {
	names, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	im.iceoryxSlots = map[uint64]string{}
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA { //nolint:misspell // ELF's name
			continue
		}
		relocations := make([]elf.Rela64, section.Size/uint64(binary.Size(elf.Rela64{})))
		if err := binary.Read(section.Open(), file.ByteOrder, relocations); err != nil {
			return err
		}
		for _, r := range relocations {
			// DynamicSymbols leaves out the null symbol.
			if i := int(elf.R_SYM64(r.Info)) - 1; i >= 0 && i < len(names) && isIceoryx(names[i]) {
				im.iceoryxSlots[r.Off] = names[i].Name
			}
		}
	}
	return nil
}

func isIceoryx(symbol elf.Symbol) bool {
	return symbol.Section == elf.SHN_UNDEF && strings.HasPrefix(symbol.Name, "iox_")
}
