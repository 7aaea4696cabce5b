package plan_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func systemOf(t failer, manifest string) *config.System {
	t.Helper()
	system, err := config.Parse("shm.toml", []byte(manifest))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, manifest)
	}
	return system
}

func planOf(t failer, manifest string) *plan.Plan {
	t.Helper()
	p, err := plan.New(systemOf(t, manifest))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, manifest)
	}
	return p
}

func pools(p *plan.Plan) string {
	var words []string
	for _, pool := range p.Pools {
		words = append(words, fmt.Sprintf("%dx%d", pool.Count, pool.Size))
	}
	return strings.Join(words, " ")
}

func TestPoolsOfOneTopic(t *testing.T) {
	for keys, want := range map[string]string{
		"max_size = 64":                                "24x128",
		"max_size = 65":                                "24x136",
		"max_size = 64, qos.depth = 1":                 "6x128",
		"max_size = 64, qos.depth = 1000":              "516x128",
		"max_size = 64, tools = 2":                     "48x128",
		"max_size = 64, loans = 8, held = 3":           "33x128",
		"max_size = 64, subscriptions = 0":             "2x128",
		"max_size = 64, publishers = 3":                "28x128",
		"max_size = 64, qos = 'action_status_default'": "6x128",
		"max_size = 64, subscriptions = 0, qos = { durability = 'transient_local', depth = 16 }": "17x128",
		"type = 'geometry_msgs/Twist'":                                       "24x120", // 48 bytes raw, 52 serialized
		"type = 'geometry_msgs/Twist', max_size = 8":                         "24x120",
		"type = 'std_msgs/String', bounds.data = 7":                          "24x80",
		"type = 'nowhere/Unknown', max_size = 64":                            "24x128",
		"type = 'sensor_msgs/Image', max_size = 1000":                        "24x1064",
		"image = '4x4 rgb8', bounds = { encoding = 4, header.frame_id = 3 }": "24x160",

		"max_size = 64, publishers = 2, qos.durability = 'transient_local'": "64x128",

		"transport = 'iceoryx', max_size = 64, qos.depth = 4":    "8x64",
		"transport = 'iceoryx', max_size = 64":                   "260x64",
		"transport = 'iceoryx', type = 'geometry_msgs/Twist'":    "260x48",
		"transport = 'iceoryx', max_size = 64, alignment = 64":   "260x120",
		"transport = 'iceoryx', max_size = 64, user_header = 13": "260x88",

		// These take no chunks, so they need no size, and the one pool is the least that RouDi accepts.
		"qos.history = 'keep_all'": "1x128",
		"publishers = 0":           "1x128",
	} {
		if got := pools(planOf(t, noAllowances+"topic = [{ name = '/a', "+keys+" }]")); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func TestPoolsOfSystems(t *testing.T) {
	const small = "{ name = '/small', max_size = 64 }"
	for name, test := range map[string]struct{ manifest, want string }{
		"a variable topic pays in the smaller pool too": {
			noAllowances + "topic = [" + small + ", { name = '/big', max_size = 100000 }]", "48x128 24x100064"},
		"a compressed image can be small": {
			noAllowances + "topic = [" + small + ", { name = '/jpeg', type = 'sensor_msgs/CompressedImage', image = '640x480 rgb8' }]", "48x128 24x922208"},
		"a robot description is no short string": {
			noAllowances + "topic = [{ name = '/arm/robot_description', type = 'std_msgs/String' }]", "24x1048656"},
		"min_size keeps it out": {
			noAllowances + "topic = [" + small + ", { name = '/big', min_size = 65, max_size = 100000 }]", "24x128 24x100064"},
		"near sizes share a pool when that is cheaper": {
			noAllowances + "topic = [" + small + ", { name = '/near', max_size = 80 }]", "48x144"},
		"a reply has a header": {
			noAllowances + "topic = [{ name = 'rr/aReply', type = 'std_srvs/srv/Empty_Response' }]", "24x88"},
		"endpoints off shared memory hold nothing": {
			noAllowances + "topic = [" + small + "]\nprocess = [{ name = 'a', shm = 'off', subscribes = '/small' }, { name = 'b', subscribes = { topic = '/small', qos.deadline = '1s' } }]", "2x128"},
		"the allowance grows with the nodes": {
			"plan = { nodes = 5, builtin = [{ max_size = 64, chunks = 1, per_node = 10 }, { max_size = 4096, chunks = 2 }] }\nprocess = [{ name = 'a', nodes = 2 }, { name = 'b', shm = 'off' }]", "71x128 2x4160"},
		"plain iceoryx needs no allowance": {
			"topic = [{ name = 'a', transport = 'iceoryx', max_size = 64 }]\nprocess = [{ name = 'p', publishes = 'a' }]", "260x64"},
		"a reader counts in each publisher's segment": {
			noAllowances + "segment = [{ writer = 'x' }, { writer = 'y' }]\ntopic = [" + small + "]\nprocess = [{ name = 'a', publishes = '/small' }, { name = 'b', segment = 'y', publishes = ['/small', '/small'] }]", "24x128 26x128"},
		"pools split to stay under 4 GiB": {
			noAllowances + "topic = [{ name = '/a', min_size = 100000000, max_size = 100000000 }, { name = '/b', min_size = 100000008, max_size = 100000008 }]", "24x100000064 24x100000072"},
	} {
		if got := pools(planOf(t, test.manifest)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestWhatCannotBePlanned(t *testing.T) {
	for keys, want := range map[string][2]string{
		"":                            {plan.RuleUnbounded, "neither a type nor a max_size"},
		"type = 'sensor_msgs/Image'":  {plan.RuleUnbounded, "bounds = { data = N }"},
		"type = 'sensor_msgs/Imagee'": {plan.RuleUnknownType, "sensor_msgs/msg/Image"},
		"max_size = '1 GB'":           {plan.RuleTooLarge, "/a needs 36 chunks of 953.7 MiB"},
		"max_size = '5 GB'":           {plan.RuleTooLarge, "under 4 GiB"},
		"type = 'std_msgs/String'\nbounds.dta = 1":                                {plan.RuleBadBound, `"data"`},
		"type = 'std_msgs/String'\nmin_size = '1 MB'":                             {plan.RuleBadBound, "at most 4105"},
		"type = 'nav_msgs/Path'\nbounds.poses = 999999999999":                     {plan.RuleTooLarge, "4 GiB"},
		"max_size = 8\nsubscriptions = 1000000\ntools = 1000000\nqos.depth = 999": {plan.RuleTooLarge, "under 4 GiB"},
	} {
		_, err := plan.New(systemOf(t, "[[topic]]\nname = '/a'\n"+keys))
		problems, ok := errors.AsType[*config.Error](err)
		if !ok || problems.Findings[0].Rule != want[0] || problems.Findings[0].Excerpt == "" || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestFitToGivenPools(t *testing.T) {
	system := systemOf(t, "plan.builtin = []\ntopic = [{ name = '/a', max_size = 64 }, { name = '/b', max_size = 2000 }, { name = '/c', min_size = 65, max_size = 900 }]")
	sizes, _ := plan.Measure(system)
	fitting := plan.Fit(system, sizes, []roudi.Segment{{Pools: []roudi.Pool{{Size: 128, Count: 5}, {Size: 1024, Count: 7}}}})
	var got []string
	for _, pool := range fitting.Pools {
		got = append(got, fmt.Sprint(pool.Count, pool.Needed, pool.Allowed, pool.Topics))
	}
	if want := []string{"5 48 72 [/a /b]", "7 48 72 [/b /c]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(fitting.Homeless, system.Topics[1:2]) {
		t.Errorf("homeless: %v", fitting.Homeless)
	}
}

func TestEveryPlanSuitsRouDiAndItsOwnSystem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system := config.New()
		for i := range rapid.IntRange(1, 80).Draw(t, "topics") {
			topic := system.AddTopic(fmt.Sprint("/t", i))
			topic.MaxSize = rapid.Uint64Range(1, 1<<20).Draw(t, "max")
			topic.MinSize = topic.MaxSize - rapid.Uint64Max(topic.MaxSize).Draw(t, "spread")
			topic.QoS.Depth = rapid.IntRange(1, 12).Draw(t, "depth")
		}
		p, err := plan.New(system)
		if err != nil {
			t.Fatal(err)
		}
		segments, findings := rouditoml.Check("roudi.toml", rouditoml.Marshal(p.Segments(), rouditoml.Comments{}))
		if len(findings) > 0 {
			t.Fatalf("%v", findings)
		}
		sizes, _ := plan.Measure(system)
		fitting := plan.Fit(system, sizes, segments)
		if len(fitting.Homeless) > 0 || slices.ContainsFunc(fitting.Pools, func(pool plan.Pool) bool { return pool.Allowed != uint64(pool.Count) }) {
			t.Fatalf("the plan does not fit its system: %+v", fitting)
		}
	})
}

func TestSavingsAreReal(t *testing.T) {
	const manifest = `topic = [{ name = "/a", max_size = "1 MB" }, { name = "/b", max_size = "4 MB" }]
process = [{ name = "slow", subscribes = { topic = "/b", qos.depth = 30 } }]`
	before := planOf(t, manifest)
	best := before.Savings(1)[0]
	if want := "lower the depth of slow's subscription of /b from 30 to 1"; best.Change != want || best.Location() != "shm.toml:2:62" {
		t.Fatalf("got %+v, want %q", best, want)
	}
	after := planOf(t, strings.Replace(manifest, "30", "1", 1))
	if saved := before.Bytes(config.StockDaemon) - after.Bytes(config.StockDaemon); saved < best.Bytes*999/1000 || saved > best.Bytes*11/10 {
		t.Errorf("promised %d bytes and saved %d", best.Bytes, saved)
	}
}

func TestDefaultPoolsFitTheirBudget(t *testing.T) {
	for budget, largest := range map[uint64]uint32{8 << 20: 16 << 10, 60 << 20: 1920 * 1080 * 4, 256 << 20: 3840 * 2160 * 4, 1 << 40: 3840 * 2160 * 4} {
		pools, err := plan.Default(budget)
		if err != nil {
			t.Fatal(err)
		}
		if used := plan.Footprint(config.OurDaemon, []roudi.Segment{{Pools: pools}}); used > budget || pools[len(pools)-1].Size < largest+64 {
			t.Errorf("in %d bytes: %v take %d", budget, pools, used)
		}
	}
	if _, err := plan.Default(1 << 20); err == nil || !strings.Contains(err.Error(), "1 MiB of /dev/shm is too little") {
		t.Errorf("got %v", err)
	}
}

func FuzzPlan(f *testing.F) {
	f.Add("[[topic]]\nname='/a'\nimage='640x480 rgb8'\nqos.depth=3\n[[process]]\nname='p'\npublishes='/a'\nnodes=9")
	f.Add("plan={nodes=3,builtin=[{max_size=9,chunks=1},{max_size=10,per_node=2}]}\nsegment=[{},{writer='root'}]")
	f.Add("topic=[{name='x',transport='iceoryx',type='std_msgs/Empty',alignment=1,user_header=1},{name='rq/aRequest',min_size=1,max_size=99}]")
	f.Fuzz(func(t *testing.T, manifest string) {
		system, err := config.Parse("f", []byte(manifest))
		if err != nil || len(system.Interfaces) > 0 {
			return
		}
		p, err := plan.New(system)
		if err != nil {
			return
		}
		if err := errors.Join(roudi.Validate(p.Segments()), p.WriteText(io.Discard, 0)); err != nil {
			t.Error(err)
		}
	})
}

// BenchmarkPlan goes from a manifest's text to the report. Every topic has a size of its own, which is
// the hardest case for the choice of pools.
func BenchmarkPlan(b *testing.B) {
	for _, topics := range []int{100, 1000, 10_000} {
		var manifest strings.Builder
		for i := range topics {
			size := 64 + 8*(i*7919%topics)
			fmt.Fprintf(&manifest, "[[topic]]\nname = \"/t%d\"\ntype = \"sensor_msgs/msg/Image\"\nbounds = { data = %d }\nmin_size = %d\nqos = { depth = %d }\n", i, size, size, 1+i%10)
			fmt.Fprintf(&manifest, "[[process]]\nname = \"p%d\"\ncommand = [\"node\"]\nnodes = 0\npublishes = [\"/t%d\"]\nsubscribes = [\"/t%d\"]\n", i, i, (i+1)%topics)
		}
		b.Run(fmt.Sprint(topics), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := planOf(b, manifest.String()).WriteText(io.Discard, 20); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
