package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/shmctl/shmctl/launch/internal/supervise"
	"github.com/shmctl/shmctl/rmwshm/host"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Guard is the work of the process that outlives a launcher which is killed: when journal ends, it
// stops all that the launcher had started and removes its files.
func Guard(folder string, journal io.Reader) error {
	if matched, _ := filepath.Match("shmctl-??????????", filepath.Base(folder)); !matched {
		return fmt.Errorf("%s is not the folder of a run", folder)
	}
	machine, err := host.Open("")
	if err != nil {
		return err
	}
	supervise.Guard(journal)
	if _, absent := os.Stat(filepath.Join(folder, poolsFile)); absent == nil { // the daemon was this run's
		if address, unavailable := roudi.Claim(machine.Domain()); unavailable == nil {
			err = errors.Join(address.RemoveSegments(), address.Close())
		}
		defer os.Remove(recordPath(machine))
	}
	return errors.Join(err, tidy(machine, folder))
}
