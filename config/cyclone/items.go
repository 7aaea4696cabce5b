package cyclone

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/internal/textfile"
)

const (
	uriVariable       = "CYCLONEDDS_URI"
	domainVariable    = "ROS_DOMAIN_ID"
	localhostVariable = "ROS_LOCALHOST_ONLY"

	// localhostFragment is what ROS 2 Humble puts in front of the list when ROS_LOCALHOST_ONLY is 1.
	localhostFragment = `<CycloneDDS><Domain><General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General></Domain></CycloneDDS>`

	maxFiles = 64
)

// addsLocalhostFragment reports whether the RMW of the environment's ROS release selects the loopback
// interface when asked to. Releases after Humble limit discovery and leave the interfaces alone.
func addsLocalhostFragment(env map[string]string) bool {
	return slices.Contains([]string{"", "foxy", "galactic", "humble"}, env["ROS_DISTRO"])
}

// list reads the items of a value of CYCLONEDDS_URI.
func (r *reader) list(uri *source.File) {
	for rest := uri.Text; ; {
		if rest = strings.TrimLeft(rest, " \t\n\v\f\r,"); rest == "" {
			return
		}
		offset := len(uri.Text) - len(rest)
		r.config.openTags = 0
		if rest[0] != '<' {
			var name string
			if name, rest, _ = strings.Cut(rest, ","); len(r.config.Files) == maxFiles {
				r.Error(uri.At(offset), "cyclone-limit", fmt.Sprintf("the list names more than %d files", maxFiles), "merge them")
				return
			}
			r.file(r.locate(name), uri.At(offset))
			continue
		}
		fragment := dialect.ParseInline(uri.Text, offset)
		if r.document(uri, fragment, true); fragment.Err != nil {
			return
		}
		if dropped := fragment.Dropped; dropped.Text != "" {
			r.Warn(uri.At(dropped.Start), "cyclone-ignored", fmt.Sprintf("%.40q ends the fragment and is dropped", dropped.Text), "remove it, or put a comma before it")
		}
		for e := fragment.Root; e != nil && e.Unclosed; {
			if r.config.openTags++; e.Children == nil {
				break
			}
			e = e.Children[len(e.Children)-1]
		}
		rest = uri.Text[fragment.End:]
	}
}

// locate tries a name as it is written, and then without file://.
func (r *reader) locate(name string) string {
	inDir := func(name string) string {
		if r.dir == "" || name == "" || filepath.IsAbs(name) {
			return name
		}
		return r.dir + "/" + name
	}
	if _, err := os.Stat(inDir(name)); err != nil {
		name = strings.TrimPrefix(name, "file://")
	}
	return inDir(name)
}

func (r *reader) file(path string, namedAt source.Place) {
	r.config.Files = append(r.config.Files, path)
	if namedAt.File == nil {
		namedAt = (&source.File{Name: path}).At(0)
	}
	raw, err := textfile.ReadRaw(path, source.MaxBytes)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	switch {
	case errors.Is(err, syscall.EISDIR):
		r.Warn(namedAt, "cyclone-empty", fmt.Sprintf("%.200q is a folder, which Cyclone reads as an empty file", path), "name the file; Docker makes a folder when the source of a mount is missing")
	case err != nil:
		r.Error(namedAt, "cyclone-file", fmt.Sprintf("cannot read %.200q: %v", path, err), pathAdvice(path))
	default:
		r.fileText(path, raw)
	}
}

func pathAdvice(path string) string {
	switch {
	case strings.ContainsAny(path, "$~"):
		return "write the path out: Cyclone expands neither ~ nor variables in it"
	case strings.TrimSpace(path) != path:
		return "remove the white space, which counts as part of the name"
	case strings.Contains(path, ":"):
		return "write file:///absolute/path or a plain path, and separate items with commas"
	}
	return "correct the path; a relative one starts from the working folder of each process"
}

func (r *reader) fileText(name string, raw []byte) {
	file := r.Open(name, raw, "Cyclone")
	parsed := dialect.ParseFile(file.Text)
	if parsed.Root == nil && parsed.Err == nil {
		r.Warn(file.At(0), "cyclone-empty", "the file has no element, so it sets nothing", "add <CycloneDDS><Domain>…</Domain></CycloneDDS>")
	}
	r.document(file, parsed, false)
}
