// Package bag reads rosbag2 recordings for their topics, types, offered QoS and message sizes.
//
// It takes SQLite and MCAP files, with any of their compressions, alone or in rosbag2's folders. It
// streams, so memory does not grow with the recording, and it never changes one.
package bag

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A Recording is what one or more bags hold.
type Recording struct {
	// Topics is sorted by name.
	Topics []*Topic
	// Warnings name what was missing or left out, such as the tail of a file that was cut short.
	Warnings []string
}

// A Topic sums up the messages on one topic.
type Topic struct {
	Name, Type string
	// Encoding is "cdr" for ROS 2.
	Encoding string
	// Offers has the QoS of each publisher that the recorder saw. Old recordings have none.
	Offers []Offer
	Sizes
	// LoanSize is the size of a POD type's C struct, if the recording holds its definition.
	LoanSize uint64
}

// Sizes describes serialized messages, without the recording's compression.
type Sizes struct {
	Count, Min, Max uint64
}

func (s *Sizes) add(size uint64) {
	if s.Count == 0 || size < s.Min {
		s.Min = size
	}
	s.Count, s.Max = s.Count+1, max(s.Max, size)
}

// Progress is told how many of the files' bytes have been dealt with. It is called often, and by one
// goroutine at a time.
type Progress func(done, total int64)

// Read sums up bags, each a rosbag2 folder, its metadata.yaml or one storage file. progress may be nil.
func Read(ctx context.Context, progress Progress, paths ...string) (*Recording, error) {
	r := newReader(progress)
	defer r.decompressors.close()
	var files []storageFile
	var described []topicMetadata
	for _, path := range paths {
		found, err := locate(path)
		if err != nil {
			return nil, err
		}
		files, described = append(files, found.files...), append(described, found.topics...)
		r.warnings = append(r.warnings, found.warnings...)
	}
	for _, file := range files {
		r.total += file.size
	}
	for _, r.file = range files {
		if err := r.readFile(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", r.file.path, err)
		}
		r.report(r.file.size)
		r.done += r.file.size
	}
	// Files that other tools wrote may leave the QoS to metadata.yaml.
	for _, topic := range described {
		if known := r.topics[topic.Name]; known == nil || len(known.Offers) == 0 {
			r.declare(topic.Name, topic.Type, topic.Encoding, topic.offers())
		}
	}
	topics := slices.SortedFunc(maps.Values(r.topics), func(a, b *Topic) int { return strings.Compare(a.Name, b.Name) })
	for _, topic := range topics {
		topic.LoanSize = r.loanSizes[topic.Type]
	}
	return &Recording{Topics: topics, Warnings: r.warnings}, nil
}

// A reader gathers topics from one file after another.
type reader struct {
	topics        map[string]*Topic
	loanSizes     map[string]uint64 // by type
	warnings      []string
	decompressors decompressors

	file                  storageFile
	progress              Progress
	done, reported, total int64
}

func newReader(progress Progress) *reader {
	return &reader{topics: map[string]*Topic{}, loanSizes: map[string]uint64{}, progress: progress}
}

// define takes a definition that the recorder stored. Recorders store what they can find, so one that
// is incomplete is no fault.
func (r *reader) define(typeName, encoding, text string) {
	if _, known := r.loanSizes[typeName]; known || encoding != "ros2msg" {
		return
	}
	if message, err := rosidl.ParseBundle(typeName, text); err == nil && text != "" {
		r.loanSizes[typeName] = message.CSize()
	}
}

func (r *reader) report(inFile int64) {
	if r.progress != nil {
		r.reported = max(r.reported, r.done+min(inFile, r.file.size)) // A database is not read in order.
		r.progress(r.reported, r.total)
	}
}

func (r *reader) warn(format string, args ...any) {
	r.warnings = append(r.warnings, r.file.path+": "+fmt.Sprintf(format, args...))
}

// declare returns the topic with a name. Every file of a split recording declares it again.
func (r *reader) declare(name, typeName, encoding, profiles string) *Topic {
	topic := r.topics[name]
	if topic == nil {
		topic = &Topic{Name: name, Type: typeName, Encoding: encoding}
		r.topics[name] = topic
	}
	if topic.Type != typeName {
		r.warn("%s has the type %s as well as %s; their sizes are taken together", name, typeName, topic.Type)
	}
	offers, err := parseOffers(profiles)
	if err != nil {
		r.warn("the QoS of %s is unreadable, and taken to be the default: %v", name, err)
	}
	topic.Offers = mergeOffers(topic.Offers, offers)
	return topic
}

// What the storage formats start with. Names say nothing reliable about a file.
var (
	mcapMagic   = []byte("\x89MCAP0\r\n")
	sqliteMagic = []byte("SQLite format 3\x00")
	ros1Magic   = []byte("#ROSBAG")
)

func (r *reader) readFile(ctx context.Context) error {
	file, err := os.Open(r.file.path)
	if err != nil {
		return err
	}
	defer file.Close()
	source := &trackedFile{ctx: ctx, file: file, size: r.file.size, report: r.report}
	in := newStream(source)
	head, err := in.Peek(len(sqliteMagic))
	compressed := isCompressed(head)
	if compressed {
		contents, openErr := newZstdReader(in, fileWorkers)
		if openErr != nil {
			return openErr
		}
		defer contents.Close()
		in = newStream(contents)
		head, err = in.Peek(len(sqliteMagic))
	}
	switch {
	case bytes.HasPrefix(head, mcapMagic):
		return r.readMCAP(ctx, in, !compressed && source.endsWith(mcapMagic))
	case bytes.HasPrefix(head, sqliteMagic) && compressed:
		return r.readCompressedSQLite(ctx, in)
	case bytes.HasPrefix(head, sqliteMagic):
		return r.readSQLite(ctx, source)
	case bytes.HasPrefix(head, ros1Magic):
		return errors.New("this is a ROS 1 bag: convert it to rosbag2 first")
	case len(head) == 0 && endedEarly(err):
		r.warn("nothing was written to this file")
		return nil
	case err != nil && !endedEarly(err):
		return err
	}
	return errors.New("this is neither an MCAP file nor an SQLite database")
}

func endedEarly(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
