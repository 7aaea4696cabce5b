package learn

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/launch"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// Run runs Command as "shmctl up" would, and watches until it has ended, by itself or with ctx. It has
// the settings and pools of existing, which may be nil and is changed.
func (o *Observation) Run(ctx context.Context, source *watch.Source, existing *config.System, streams launch.RunOptions) error {
	if existing != nil {
		if err := widen(existing); err != nil {
			return err
		}
	}
	prepared, err := launch.Prepare(ctx, launch.Options{System: existing, Command: o.Command, Shm: config.ShmAuto})
	if err != nil {
		return err
	}
	// What a system sends while it stops counts too.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan error, 1)
	go func() { watched <- o.Watch(watching, source) }()
	status, err := prepared.Run(ctx, streams)
	stop()
	// With the keyboard, the command gets Ctrl-C in our place.
	if interrupted := ctx.Err() != nil || status == 128+int(unix.SIGINT); err == nil && status != 0 && !interrupted {
		err = fmt.Errorf("%s ended with status %d", o.Command[0], status)
	}
	return errors.Join(err, <-watched)
}

// widen adds pools for messages of any size to a system's own, as far as there is room, so that it can
// run with topics that it does not list yet.
func widen(system *config.System) error {
	machine, err := host.Open("")
	if err != nil {
		return err
	}
	room, err := machine.Room()
	if err != nil {
		return err
	}
	system.Plan.Budget = 0
	planned, err := plan.New(system)
	if err != nil {
		return err
	}
	pools, _ := plan.Default((room - min(planned.Bytes(system.Daemon), room)) / 2) // none, if there is no room
	for _, pool := range pools {
		if have := system.Plan.Builtin; len(have) == 0 || uint64(pool.Size) > have[len(have)-1].MaxSize {
			system.Plan.Builtin = append(system.Plan.Builtin, config.Allowance{MaxSize: uint64(pool.Size), Chunks: int(pool.Count)})
		}
	}
	system.Plan.Nodes = max(system.Plan.Nodes, 1) // allowances are for systems with nodes
	return nil
}
