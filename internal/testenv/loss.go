package testenv

import (
	"fmt"
	"strings"
	"testing"
)

// Lose makes the host drop at random a share of the packets that arrive on an interface. 100 percent
// is a cut link whose interface stays up, and 0 mends it.
func (h Host) Lose(t testing.TB, name string, percent int) {
	t.Helper()
	nft := "/usr/sbin/nft" // not on an ordinary user's PATH
	if !exists(nft) {
		nft = Program(t, "nft")
	}
	chance := ""
	if percent < 100 {
		chance = fmt.Sprint("numgen random mod 100 < ", percent)
	}
	cmd := h.Command(t, nft, "-f", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`flush ruleset
add table inet loss
add chain inet loss input { type filter hook input priority 0; }
add rule inet loss input iifname %q %s drop
`, name, chance))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("nft: %v\n%s", err, output)
	}
}
