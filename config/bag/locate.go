package bag

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shmctl/shmctl/internal/textfile"
)

const (
	metadataName    = "metadata.yaml"
	maxMetadataSize = 64 << 20
)

type storageFile struct {
	path string
	size int64
}

// contents is what a path given by the user stands for.
type contents struct {
	files    []storageFile
	topics   []topicMetadata
	warnings []string
}

type topicMetadata struct {
	Name     string    `yaml:"name"`
	Type     string    `yaml:"type"`
	Encoding string    `yaml:"serialization_format"`
	Offered  yaml.Node `yaml:"offered_qos_profiles"`
}

// offers returns the QoS as text. Up to Iron the file has YAML in a string, and since Jazzy a list.
func (t topicMetadata) offers() string {
	if t.Offered.Kind != yaml.SequenceNode {
		return t.Offered.Value
	}
	text, _ := yaml.Marshal(&t.Offered) // What was parsed can be written.
	return string(text)
}

func locate(path string) (found contents, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return found, err
	case info.IsDir():
		return locateFolder(path)
	case info.Name() == metadataName:
		return locateFolder(filepath.Dir(path))
	}
	err = found.addFile(path)
	return found, err
}

func (c *contents) addFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	c.files = append(c.files, storageFile{path, info.Size()})
	return nil
}

func locateFolder(folder string) (found contents, err error) {
	present, err := storageFiles(folder)
	if err != nil {
		return found, err
	}
	// A recorder that was killed leaves no metadata, or an empty file.
	listed, err := found.readMetadata(filepath.Join(folder, metadataName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		found.warnings = append(found.warnings, fmt.Sprintf("%v; reading the files beside it", err))
	}
	for _, name := range listed {
		if present[strings.TrimSuffix(name, ".zstd")] == "" {
			if err := found.addFile(filepath.Join(folder, name)); err != nil {
				return found, fmt.Errorf("%s lists a file that cannot be read: %w", metadataName, err)
			}
		}
	}
	for _, name := range present {
		if err := found.addFile(filepath.Join(folder, name)); err != nil {
			return found, err
		}
	}
	if len(found.files) == 0 {
		return found, fmt.Errorf("%s is not a recording: it has no .mcap or .db3 file", folder)
	}
	slices.SortFunc(found.files, func(a, b storageFile) int { return strings.Compare(a.path, b.path) })
	return found, nil
}

// storageFiles maps the uncompressed name of each storage file in a folder to the file to read.
// Playing a compressed bag leaves both forms behind, and they hold the same messages.
func storageFiles(folder string) (map[string]string, error) {
	entries, err := os.ReadDir(folder)
	files := map[string]string{}
	for _, entry := range entries {
		plain := strings.TrimSuffix(entry.Name(), ".zstd")
		extension := filepath.Ext(plain)
		if (extension == ".mcap" || extension == ".db3") && plain[0] != '.' && files[plain] == "" {
			files[plain] = entry.Name()
		}
	}
	return files, err
}

// readMetadata notes the topics and returns the names of the files.
func (c *contents) readMetadata(path string) ([]string, error) {
	text, err := textfile.Read(path, maxMetadataSize)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Bag struct {
			Files  []string `yaml:"relative_file_paths"`
			Topics []struct {
				Topic topicMetadata `yaml:"topic_metadata"`
			} `yaml:"topics_with_message_count"`
		} `yaml:"rosbag2_bagfile_information"`
	}
	if err := yaml.Unmarshal(text, &metadata); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range metadata.Bag.Topics {
		c.topics = append(c.topics, entry.Topic)
	}
	// Before version 4 a path began with the folder's name.
	for i, name := range metadata.Bag.Files {
		metadata.Bag.Files[i] = filepath.Base(name)
	}
	return metadata.Bag.Files, nil
}
