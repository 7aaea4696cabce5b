package bridge

import (
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shmctl/shmctl/ddsbridge/internal/setup"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/suggest"
	"github.com/shmctl/shmctl/internal/textfile"
)

// A Config lists what crosses the bridge. The first rule that matches a service applies.
type Config struct {
	// Domain is the DDS domain. Nil means ROS_DOMAIN_ID, or 0.
	Domain *int     `toml:"domain"`
	Export []Export `toml:"export"`
	Import []Import `toml:"import"`
}

// An Export sends what is published on this machine to the network.
type Export struct {
	Service Pattern `toml:"service"`
	// Queue is how many samples may wait, in iceoryx and again for acknowledgement. Zero means DefaultQueue.
	Queue       int             `toml:"queue"`
	Reliability qos.Reliability `toml:"reliability"`
	// History is how many samples late subscribers on other machines get.
	History int `toml:"history"`
}

// An Import publishes on this machine what other bridges export.
type Import struct {
	Service Pattern `toml:"service"`
	// Queue is how many samples may wait to be published. Zero means DefaultQueue.
	Queue int `toml:"queue"`
}

// DefaultQueue is the length of a queue that the configuration leaves open.
const DefaultQueue = 64

// Those of iceoryx's default build.
const (
	maxQueue   = 256
	maxHistory = 16
)

// Load reads a configuration file.
func Load(path string) (Config, error) {
	const limit = 1 << 20
	text, err := textfile.Read(path, limit)
	if err != nil {
		return Config{}, err
	}
	c, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse reads a configuration from TOML.
func Parse(text []byte) (c Config, err error) {
	read, err := toml.Decode(string(text), &c)
	for _, table := range []string{"export", "import"} {
		if read.Type(table) == "Hash" {
			return c, fmt.Errorf("write [[%s]] with two brackets, once for each service", table)
		}
	}
	if err != nil {
		return c, errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}
	known := map[string][]string{
		"": {"domain", "export", "import"}, "export": {"service", "queue", "reliability", "history"}, "import": {"service", "queue"},
	}
	if unknown := read.Undecoded(); len(unknown) > 0 {
		key := unknown[0]
		last := len(key) - 1
		return c, fmt.Errorf("unknown key %q%s", key.String(), suggest.Hint(key[last], known[strings.Join(key[:last], ".")]))
	}
	return c, c.check()
}

func (c *Config) check() error {
	if len(c.Export)+len(c.Import) == 0 {
		return errors.New(`nothing is listed; add [[export]] or [[import]] with service = "NAME/INSTANCE/EVENT"`)
	}
	var errs []error
	if c.Domain != nil {
		_, err := setup.Domain(c.Domain)
		errs = append(errs, err)
	}
	require := func(table string, i int, ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf("[[%s]] number %d: %s", table, i+1, fmt.Sprintf(format, args...)))
		}
	}
	common := func(table string, i int, service Pattern, queue int) {
		require(table, i, service.parts[0] != nil, "service is missing")
		require(table, i, queue >= 0 && queue <= maxQueue, "queue must be from 1 to %d", maxQueue)
	}
	for i, e := range c.Export {
		common("export", i, e.Service, e.Queue)
		require("export", i, e.History >= 0 && e.History <= maxHistory, "history must be from 0 to %d", maxHistory)
		require("export", i, e.History == 0 || e.Reliability == qos.Reliable, "history needs reliability = \"reliable\"")
	}
	for i, m := range c.Import {
		common("import", i, m.Service, m.Queue)
	}
	return errors.Join(errs...)
}
